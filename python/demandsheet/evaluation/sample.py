"""The bounded sample of rows from which whatever holds across items is learned."""

from zlib import crc32

import numpy as np

from demandsheet.core.arrays import Ints, Mask
from demandsheet.core.series_index import SeriesIndex

SAMPLE_ROWS = 2_000
SAMPLE_CELLS = 1_000_000


class Sampler:
    """The rows' codes alone decide, so neither row order nor a cluster changes a result."""

    def __init__(self, index: SeriesIndex) -> None:
        hashes = np.array([crc32(row.encode()) for row in index.ids], dtype=np.int64)
        self._order = np.lexsort((index.ids, hashes))

    def rows(self, periods: int, among: Mask | None = None) -> Ints:
        """The sample for a history of that many periods."""
        order = self._order if among is None else self._order[among[self._order]]
        return order[: min(SAMPLE_ROWS, SAMPLE_CELLS // max(periods, 1))]
