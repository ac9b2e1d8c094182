"""The keys and groups as columns. Planning's own tables have every key; a sheet shows a further one where in use."""

import pandas as pd

from demandsheet.core.arrays import Texts
from demandsheet.core.keys import CATEGORY, KEYS
from demandsheet.core.series_index import SeriesIndex
from demandsheet.ingest.schemas import scope_columns

FURTHER_KEYS = tuple(column.heading for column in scope_columns(*KEYS) if column.optional)  # than Item and Branch


def row_ids(table: pd.DataFrame) -> Texts:
    """`SeriesIndex.ids` of a table that has the keys as columns."""
    return SeriesIndex.of(table).ids


def shown_keys(*indexes: SeriesIndex) -> tuple[str, ...]:
    """Item, Branch, and the further keys that any of these indexes uses."""
    return tuple(key for key in KEYS if key not in FURTHER_KEYS or any(index.has(key) for index in indexes))


def shown_groups(index: SeriesIndex) -> tuple[str, ...]:
    """Category, and the others that are in use."""
    return tuple(name for name in index.groups if name == CATEGORY or index.has(name))


def with_groups_of(scopes: pd.DataFrame, index: SeriesIndex) -> SeriesIndex:
    """With a blank column for each group that only these entries name."""
    named = (name for name in scopes.columns if name not in (*KEYS, *index.groups) and (scopes[name] != "").any())
    return index.with_columns({name: index[name] for name in named})


def without_unused_keys(table: pd.DataFrame) -> pd.DataFrame:
    """A table that has every key, as a sheet shows it."""
    return table.drop(columns=[key for key in FURTHER_KEYS if (table[key] == "").all()])


def with_groups(table: pd.DataFrame, groups: pd.DataFrame) -> pd.DataFrame:
    """With these at its end, so that no column moves when a group comes into use.

    >>> list(with_groups(pd.DataFrame(columns=["Plan"]), pd.DataFrame(columns=["Brand", "plan"])))
    ['Plan', 'Brand', 'plan group']
    """
    taken = set(table.columns.str.casefold())
    return table.join(groups.rename(columns=lambda name: f"{name} group" if name.casefold() in taken else name))
