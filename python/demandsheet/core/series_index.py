"""The planned rows: their keys and groups. It alone tells rows apart, groups them, and matches a scope to them."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from demandsheet.core.arrays import Ints, Rows, Texts, positions
from demandsheet.core.keys import CATEGORY, KEYS, USUAL_GROUPS, code_key, label
from demandsheet.core.scopes import UNMATCHED, Scopes

_BETWEEN = "\x1f"


def code_keys(codes: ArrayLike) -> Texts:
    """`code_key` of each, worked out once per distinct code."""
    rows, distinct = pd.factorize(np.asarray(codes, dtype=object))
    return np.array([code_key(code) for code in distinct], dtype=object)[rows]


@dataclass(frozen=True, eq=False)
class SeriesIndex:
    """One entry per row, with a column of codes for each key and each group. A blank code is "".

    Codes that differ only in letter case or surrounding spaces are the same code.

    >>> index = SeriesIndex.of({"Item": ["A", "A", "B"], "Branch": ["North", "South", "North"]})
    >>> index.numbers("Branch")
    array([0, 1, 0])
    >>> index.find(pd.DataFrame({"Item": ["b", "C"], "Branch": "north"}))
    array([ 2, -1])
    """

    _codes: Mapping[str, Texts]
    _folded: Mapping[str, Texts]

    @classmethod
    def of(cls, columns: Mapping[str, ArrayLike] | pd.DataFrame, groups: Iterable[str] | None = None) -> "SeriesIndex":
        """From columns by heading. Without `groups`, a mapping's other columns are all groups, and a table's none."""
        if groups is None:
            groups = () if isinstance(columns, pd.DataFrame) else columns
        codes = {name: np.asarray(columns[name], dtype=object) for name in (*KEYS, *groups) if name in columns}
        count = len(columns) if isinstance(columns, pd.DataFrame) else len(next(iter(codes.values())))
        codes = dict.fromkeys((*KEYS, CATEGORY), np.full(count, "", dtype=object)) | codes
        return cls(codes, {name: code_keys(values) for name, values in codes.items()})

    @classmethod
    def join(cls, parts: Sequence["SeriesIndex"]) -> "SeriesIndex":
        names = dict.fromkeys(name for part in parts for name in part._codes)
        return cls.of({name: np.concatenate([part[name] for part in parts]) for name in names})

    def __len__(self) -> int:
        return len(self._codes[KEYS[0]])

    def __getitem__(self, name: str) -> Texts:
        """A key's or a group's codes as they are spelled; blanks for a group that the rows do not have."""
        return self._codes[name] if name in self._codes else np.full(len(self), "", dtype=object)

    def folded(self, name: str) -> Texts:
        """The same as they are compared."""
        return self._folded[name] if name in self._folded else self[name]

    def has(self, name: str) -> bool:
        return bool((self[name] != "").any())

    @property
    def keys(self) -> tuple[str, ...]:
        """The names of the keys in use. Item always is."""
        return (KEYS[0], *filter(self.has, KEYS[1:]))

    @property
    def groups(self) -> tuple[str, ...]:
        """The names of the groups, Category first."""
        return tuple(name for name in self._codes if name not in KEYS)

    @cached_property
    def ids(self) -> Texts:
        """A text per row that is the same in any table, batch or process."""
        return self._joined(KEYS)

    def take(self, rows: Rows) -> "SeriesIndex":
        codes, folded = ({name: values[rows] for name, values in each.items()} for each in (self._codes, self._folded))
        return SeriesIndex(codes, folded)

    def with_columns(self, columns: Mapping[str, ArrayLike]) -> "SeriesIndex":
        codes = {name: np.asarray(values, dtype=object) for name, values in columns.items()}
        return SeriesIndex({**self._codes, **codes}, {**self._folded, **{n: code_keys(c) for n, c in codes.items()}})

    def frame(self, names: Iterable[str] | None = None) -> pd.DataFrame:
        """These columns as a table; by default, the keys in use."""
        wanted = self.keys if names is None else names
        return pd.DataFrame({name: pd.array(self[name], dtype="str") for name in wanted})

    def labels(self) -> Iterator[str]:
        return map(label, *(self[name] for name in KEYS))

    def find(self, wanted: "SeriesIndex | pd.DataFrame") -> Ints:
        """The first row with the same keys as each of `wanted`, or −1."""
        return positions((wanted if isinstance(wanted, SeriesIndex) else SeriesIndex.of(wanted)).ids, self.ids)

    def numbers(self, *names: str) -> Ints:
        """A number from 0 for each combination of these columns, in the codes' order, whatever the rows' is."""
        combined = np.zeros(len(self), dtype=np.int64)
        for name in names:
            numbers, distinct = pd.factorize(self.folded(name), sort=True)
            combined = pd.factorize(combined * len(distinct) + numbers, sort=True)[0]
        return combined

    def determines(self, key: str, group: str) -> bool:
        """Whether rows with the same `key` are all in the same `group`."""
        return bool(self.numbers(key, group).max(initial=0) == self.numbers(key).max(initial=0))

    def grouped(self, *names: str) -> tuple["SeriesIndex", Ints]:
        """A row for each combination of these columns, in the order in which they first occur, and each row's place
        among them. Other keys are blank; a group keeps the first code in the alphabet that any member has."""
        group = pd.factorize(self.numbers(*names))[0]
        first = np.unique(group, return_index=True)[1]
        columns = {name: self[name][first] for name in names}
        for name in self.groups:
            rank, codes = pd.factorize(self[name], sort=True)
            lowest, given = np.full(len(first), len(codes)), self[name] != ""
            np.minimum.at(lowest, group[given], rank[given])
            columns.setdefault(name, np.append(codes, "")[lowest])
        return SeriesIndex.of(columns), group

    def match(self, entries: pd.DataFrame) -> Scopes:
        """The rows that each entry speaks of. Each of its columns is a key or a group, and a blank means all.

        An entry that has just the keys of a row is for that row alone. Beside an Item, a Category says nothing more,
        and nor does a Supplier where the rows have none. Any other group that the rows lack matches none of them.
        """
        asked, names = SeriesIndex.of(entries, entries.columns), self._narrow_to_wide
        names = [*names, *(name for name in asked.groups if name not in names)]
        given = np.column_stack([asked.folded(name) != "" for name in names])
        remarks = [name == CATEGORY or (name in USUAL_GROUPS and not self.has(name)) for name in names]
        given &= ~np.outer(given[:, 0], remarks)
        only_keys = given[:, 0] & ~given[:, [name not in KEYS for name in names]].any(axis=1)
        group = np.where(only_keys, self.find(asked), UNMATCHED)
        scope, members = np.where(group >= 0, 0, UNMATCHED), {0: positions(self.ids, self.ids)}

        wider = np.flatnonzero(group < 0)
        patterns, pattern = np.unique(~given[wider], axis=0, return_inverse=True)
        for place, blanks in enumerate(patterns, start=1):
            columns, chosen = (
                [name for name, blank in zip(names, blanks, strict=True) if not blank],
                wider[pattern == place - 1],
            )
            own = self._joined(columns)
            group[chosen] = positions(asked.take(chosen)._joined(columns), own)
            scope[chosen[group[chosen] >= 0]], members[place] = place, positions(own, own)
        return Scopes(scope, group, members)

    @cached_property
    def _narrow_to_wide(self) -> list[str]:
        """Item, the groups that sort items, the other keys, and then the groups that sort those. Finer groups lead."""
        groups = sorted(self.groups, key=lambda name: -len(set(self.folded(name))))
        of_items = [name for name in groups if name == CATEGORY or self.determines(KEYS[0], name)]
        return [KEYS[0], *of_items, *KEYS[1:], *(name for name in groups if name not in of_items)]

    def _joined(self, names: Sequence[str]) -> Texts:
        """Blanks after the second code are left off. The learning sample goes by these texts, so a further key would
        otherwise change every forecast."""
        if not names:
            return np.full(len(self), "", dtype=object)
        rows = zip(*(self.folded(name).tolist() for name in names), strict=True)
        return np.array(
            [f"{first}{_BETWEEN}{_BETWEEN.join(rest).rstrip(_BETWEEN)}" for first, *rest in rows], dtype=object
        )
