"""Rows that share a code, and their sums."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from demandsheet.data.demand import Floats, Ints, Texts, code_key


def code_keys(codes: ArrayLike) -> Texts:
    """`code_key` of each, worked out once per distinct code."""
    rows, distinct = pd.factorize(np.asarray(codes, dtype=object))
    return np.array([code_key(code) for code in distinct], dtype=object)[rows]


def groups_of(*codes: Texts) -> Ints:
    """A number from 0 for each distinct combination of codes, in the codes' order, whatever the rows' is."""
    combined = np.zeros(len(codes[0]), dtype=np.int64)
    for texts in codes:
        numbers, distinct = pd.factorize(code_keys(texts), sort=True)
        combined = combined * len(distinct) + numbers
    return np.unique(combined, return_inverse=True)[1]


def group_sums(values: Floats, groups: Ints, count: int) -> Floats:
    """The sum of the rows of `values` in each of `count` groups."""
    width = values.shape[1]
    cells = (groups[:, None] * width + np.arange(width)).ravel()
    return np.bincount(cells, values.ravel(), count * width).reshape(count, width).astype(np.float64)
