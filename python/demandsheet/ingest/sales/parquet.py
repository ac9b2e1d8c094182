"""A long Parquet table read a row group at a time, for sales that are too many to hold."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.dataset

from demandsheet.core.errors import InputError
from demandsheet.core.findings import Findings
from demandsheet.core.keys import code_key
from demandsheet.core.settings import Settings
from demandsheet.ingest import headings
from demandsheet.ingest.sales.details import flag_columns
from demandsheet.ingest.sales.records import Records, read_records
from demandsheet.io.grid import Grid, cell_text

LOOKED_AT = 100_000
ITEM_HASH = "\0item"  # the same for every spelling of an item
ROW = "\0row"


@dataclass(frozen=True)
class RowGroup:
    fragment: Any
    first_row: int


@dataclass(frozen=True)
class LongParquet:
    """A file whose columns have been settled on its first rows."""

    source: str
    schema: pa.Schema
    rows: int
    settings: Settings  # with the columns named, so that every piece is read alike

    def read(self, group: RowGroup) -> pd.DataFrame:
        table = group.fragment.to_table(schema=self.schema)
        frame = _frame(table)
        hashes = np.zeros(len(frame), np.uint64)
        for column in self.settings.item:
            positions, codes = pd.factorize(frame[column])
            keys = np.array([*(code_key(cell_text(code)) for code in codes), ""], dtype=object)
            hashes = hashes * np.uint64(31) + pd.util.hash_array(keys)[positions]
        return frame.assign(**{ITEM_HASH: hashes, ROW: group.first_row + np.arange(len(frame))})

    def records(self, piece: pd.DataFrame, findings: Findings) -> Records:
        """Of any rows that `read` gave, in the file's order and under the file's row numbers."""
        piece = piece.sort_values(ROW, ignore_index=True)
        grid = Grid.from_frame(piece.drop(columns=[ITEM_HASH, ROW]), self.source)
        return read_records(replace(grid, row_numbers=np.append(0, piece[ROW] + 1)), self.settings, findings)


def _frame(table: pa.Table) -> pd.DataFrame:
    plain = [each.with_type(getattr(each.type, "value_type", each.type)) for each in table.schema]
    return table.cast(pa.schema(plain)).to_pandas(types_mapper=pd.ArrowDtype, ignore_metadata=True)


def open_long_parquet(path: Path, settings: Settings) -> tuple[LongParquet, list[RowGroup]] | None:
    """None where the pieces could be read in different ways, or where items depend on each other: through their
    promotions, or through which channels are the largest.
    """
    try:
        dataset = pyarrow.dataset.dataset(path, partitioning="hive")
        head = read_records(Grid.from_frame(_frame(dataset.head(LOOKED_AT))), settings, Findings())
    except (OSError, pa.ArrowException, InputError):
        return None  # the ordinary reader names the fault
    names, roles = dataset.schema.names, head.roles
    if settings.range or settings.channel or len(roles.dates) != 1 or len(roles.quantities) != 1 or not roles.items:
        return None
    header = [names[at] for at in head.table.body.column_numbers]
    date, quantity = header[head.roles.dates[0]], header[roles.quantities[0]]
    typed = pa.types.is_temporal(dataset.schema.field(date).type) and pd.api.types.is_numeric_dtype(
        pd.ArrowDtype(dataset.schema.field(quantity).type)
    )
    promoted = any(header[at] in headings.PROMOTION for at in flag_columns(head))
    if not typed or promoted:
        return None
    keys: dict[str, Any] = {key.lower(): header[at] for key, at in roles.keys.items()}
    named = replace(settings, item=tuple(header[at] for at in roles.items), date=(date,), quantity=quantity, **keys)
    fragments = [group for file in dataset.get_fragments() for group in file.split_by_row_group()]
    starts = np.cumsum([0, *(fragment.row_groups[0].num_rows for fragment in fragments)]).tolist()
    groups = [RowGroup(*pair) for pair in zip(fragments, starts, strict=False)]
    return LongParquet(str(path), dataset.schema, starts[-1], named), groups
