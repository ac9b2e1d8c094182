"""Raw cells and their addresses, as every front end hands them over."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from demandsheet.core.arrays import Ints, Mask, Texts
from demandsheet.core.errors import InputError, Place
from demandsheet.core.findings import SHOWN, some

SHEET_ROWS = 1_048_576
SHEET_COLUMNS = 16_384
ALL = slice(None)
INVISIBLE = " \0\u200b\ufeff"

Index = NDArray[Any] | np.bool_ | Sequence[int] | slice
# For cells given by row and column on their sheet, from 0: whether the number format shows a percent.
PercentFormats = Callable[[list[tuple[int, int]]], list[bool]]


@dataclass(frozen=True)
class CellError:
    """A cell that holds an error, such as #N/A."""

    text: str

    def __str__(self) -> str:
        return self.text


UNCALCULATED = CellError("a formula with no saved value")


def column_letter(number: int) -> str:
    """0 is A, 26 is AA."""
    return (column_letter(number // 26 - 1) if number >= 26 else "") + chr(ord("A") + number % 26)


@lru_cache(SHEET_COLUMNS)
def column_number(letters: str) -> int:
    """A is 0, AA is 26."""
    return sum((ord(letter) - ord("A") + 1) * 26**power for power, letter in enumerate(letters.upper()[::-1])) - 1


def cell_text(value: Any) -> str:
    """A cell as text: the number 4711 and the text 4711 are the same."""
    if isinstance(value, str):
        return value.strip().strip(INVISIBLE)
    if value is None:
        return ""
    if isinstance(value, float) and value.is_integer() and abs(value) < 1e21:
        return str(int(value))
    return str(value).removesuffix(" 00:00:00")


def is_percent(number_format: str) -> bool:
    """A % sign that is quoted or escaped is only a label, and multiplies nothing."""
    return "%" in re.sub(r'"[^"]*"|[\\_*].', "", number_format)


class Distinct(NamedTuple):
    """`values[codes]` gives the cells back. The first value is the blank."""

    values: Texts
    codes: NDArray[np.int32]


class Merge(NamedTuple):
    """Cells merged down one column, by their numbers on the sheet."""

    top: int
    bottom: int
    column: int


@dataclass(frozen=True, eq=False)
class Grid:
    """Cells as codes into a list of values, so that a value is parsed once however often it occurs."""

    codes: NDArray[np.int32]  # row × column; 0 is a blank
    values: Texts
    row_numbers: Ints  # where each row and column stands on its sheet, from 0
    column_numbers: Ints
    source: str = ""
    sheet: str = ""
    delimiter: str = ""  # of a text file
    line_lengths: Ints | None = None  # the fields on each line of a text file, where they differ
    guessed_encoding: str = ""
    date_system: str = "1900"
    merged: tuple[Merge, ...] = ()
    percent_formats: PercentFormats | None = None  # asked only about the few cells whose meaning depends on it

    @classmethod
    def from_codes(
        cls, codes: NDArray[np.int32], values: Texts, source: str = "", sheet: str = "", top: int = 0, left: int = 0
    ) -> "Grid":
        height, width = codes.shape
        return cls(codes, values, np.arange(top, top + height), np.arange(left, left + width), source, sheet)

    @classmethod
    def from_rows(
        cls, rows: Iterable[Sequence[Any]], source: str = "", sheet: str = "", top: int = 0, left: int = 0
    ) -> "Grid":
        """`top` and `left` count the rows and columns before the first cell. None, NaN and "" are blank."""
        rows = list(rows)
        lengths = np.fromiter(map(len, rows), np.int64, len(rows))
        found, values = _encoded(np.fromiter(chain.from_iterable(rows), object, lengths.sum()))
        codes = np.zeros((len(rows), lengths.max(initial=0)), np.int32)
        codes[np.arange(codes.shape[1]) < lengths[:, None]] = found
        return cls.from_codes(codes, values, source, sheet, top, left)

    @classmethod
    def from_frame(cls, frame: pd.DataFrame, source: str = "", sheet: str = "") -> "Grid":
        """The frame under a row of headings. An index that is more than a row count comes first."""
        if isinstance(frame.columns, pd.MultiIndex):
            frame = frame.set_axis(_flattened(frame.columns), axis=1)
        if any(frame.index.names) or not pd.api.types.is_integer_dtype(frame.index):
            names = [name or "" for name in frame.index.names]
            frame = frame.reset_index(names=names, allow_duplicates=True)
        codes = np.zeros((len(frame) + 1, frame.shape[1]), np.int32, order="F")
        codes[0], values = _encoded(np.fromiter(frame.columns, object, frame.shape[1]))
        parts, count = [values], len(values)
        for position, (_, column) in enumerate(frame.items()):
            found, values = _encoded(column)
            codes[1:, position] = np.where(found > 0, found + (count - 1), 0)
            parts.append(values[1:])
            count += len(values) - 1
        return cls.from_codes(codes, np.concatenate(parts), source, sheet)

    @property
    def height(self) -> int:
        return self.codes.shape[0]

    @property
    def width(self) -> int:
        return self.codes.shape[1]

    @property
    def filled(self) -> Mask:
        return self.codes != 0

    def rows(self) -> list[list[Any]]:
        """The cells, with None for a blank."""
        return self.values[self.codes].tolist()

    def cell(self, row: int, column: int) -> Any:
        return self.values[self.codes[row, column]]

    def take(self, rows: Index = ALL, columns: Index = ALL) -> "Grid":
        return replace(
            self,
            codes=self.codes[:, columns][rows],
            row_numbers=self.row_numbers[rows],
            column_numbers=self.column_numbers[columns],
        )

    def column(self, position: int) -> "Grid":
        return self.take(columns=slice(position, position + 1))

    def holding(self, rows: Iterable[Sequence[Any]]) -> "Grid":
        """Other values at the same addresses."""
        other = Grid.from_rows(rows)
        return replace(self, codes=other.codes, values=other.values)

    def only(self, rows: Mask) -> "Grid":
        """With the other rows blank."""
        return self if rows.all() else replace(self, codes=self.codes * rows[:, None])

    def trimmed(self) -> "Grid":
        """Without its blank rows and columns."""
        filled = self.filled
        rows, columns = filled.any(axis=1), filled.any(axis=0)
        return self.take(ALL if rows.all() else rows, ALL if columns.all() else columns)

    def unmerged(self, columns: Sequence[int]) -> "Grid":
        """With a merged cell's value on every row that it spans. For labels: a quantity must count once."""
        if not self.merged:
            return self
        codes, positions = self.codes.copy(), {int(self.column_numbers[column]): column for column in columns}
        for merge in self.merged:
            first, stop = np.searchsorted(self.row_numbers, [merge.top, merge.bottom + 1])
            if merge.column in positions and first < stop:
                codes[first:stop, positions[merge.column]] = codes[first, positions[merge.column]]
        return replace(self, codes=codes)

    def within(self, cells: str) -> "Grid":
        """The part inside a range such as A5:M300, A:M or 5:300."""
        corner = r"\$?([A-Z]{1,3})?\$?(\d{1,9})?"
        if not (match := re.fullmatch(f"{corner}:{corner}", cells.upper().replace(" ", ""))):
            raise InputError(f"{cells!r} is not a range. Give it as A5:M300.", self.place())
        left, top, right, bottom = match.groups()
        rows, columns = self.row_numbers + 1, self.column_numbers
        return self.take(
            (rows >= int(top or 1)) & (rows <= int(bottom or 10**9)),
            (columns >= column_number(left or "A")) & (columns <= column_number(right or "ZZZZ")),
        )

    def distinct(self) -> Distinct:
        if self.codes.size * 16 < len(self.values):
            used = np.union1d(self.codes, [0]).astype(np.int32)
            return Distinct(self.values[used], np.searchsorted(used, self.codes).astype(np.int32))
        present = np.zeros(len(self.values), bool)
        present[self.codes] = present[0] = True
        return Distinct(self.values[present], (np.cumsum(present, dtype=np.int32) - 1)[self.codes])

    def texts(self) -> Texts:
        values, index = self.distinct()
        return np.array([cell_text(value) for value in values], dtype=object)[index]

    def combinations(self) -> Ints:
        """A number for each row, counted from 0 in order of appearance, that is the same for equal rows."""
        numbers = np.zeros(self.height, np.int64)
        for column in self.codes.T:
            numbers = pd.factorize(numbers * len(self.values) + column)[0]
        return numbers

    def rows_differ(self) -> bool:
        return bool(self.combinations().max(initial=-1) + 1 == self.height)

    def address(self, row: int, column: int) -> str:
        return f"{column_letter(int(self.column_numbers[column]))}{self.row_numbers[row] + 1}"

    def place(self, row: int | None = None, column: int = 0) -> Place:
        return Place(self.source, self.sheet, "" if row is None else self.address(row, column))

    def first(self, cells: Mask) -> tuple[Any, Place]:
        """The value and the place of the first of these cells."""
        row, column = divmod(int(np.argmax(cells)), self.width)
        return self.cell(row, column), self.place(row, column)

    def shown_as_percent(self, cells: Mask) -> Mask:
        """Which of these cells have a % sign, in their text or by their number format."""
        shown = np.zeros_like(cells)
        shown[cells] = [isinstance(value, str) and "%" in value for value in self.values[self.codes[cells]]]
        if self.percent_formats and (asked := cells & ~shown).any():
            rows, columns = np.nonzero(asked)
            places = zip(self.row_numbers[rows].tolist(), self.column_numbers[columns].tolist(), strict=True)
            shown[asked] = self.percent_formats(list(places))
        return shown

    def refuse_uncalculated(self) -> None:
        values, index = self.distinct()
        if (cells := np.array([value is UNCALCULATED for value in values])).any():
            raise InputError(
                "This formula has no saved value. Open the file in Excel or LibreOffice, save it, and run again.",
                self.first(cells[index])[1],
            )

    def name_rows(self, rows: Index) -> str:
        numbers = self.row_numbers[rows] + 1
        return f"row{'s' * (len(numbers) > 1)} {some(numbers, len(numbers))}"

    def addresses(self, cells: Mask) -> str:
        """The first few of these cells, and how many more there are."""
        found = np.flatnonzero(cells)
        return some((self.address(*divmod(int(at), self.width)) for at in found[:SHOWN]), len(found))


def joined_codes(cells: Grid) -> Texts:
    """One code for each row, from the columns that together name it. An error cell names nothing."""
    values, index = cells.distinct()
    parts = np.array(["" if isinstance(value, CellError) else cell_text(value) for value in values], object)[index]
    return parts[:, 0] if cells.width == 1 else np.array([" | ".join(row) if any(row) else "" for row in parts], object)


def first_rows(numbers: Ints) -> Ints:
    """Where each number first occurs, for numbers counted from 0 in order of appearance."""
    return np.flatnonzero(np.diff(np.maximum.accumulate(numbers), prepend=-1))


def _flattened(columns: pd.MultiIndex) -> list[str]:
    """One heading for each column, from the levels in which the columns differ."""
    levels = [[cell_text(name) for name in columns.get_level_values(level)] for level in range(columns.nlevels)]
    full = np.all(np.array(levels) != "", axis=0)  # the others were an index: ("item", "")
    same = [len(set(np.array(names)[full])) == 1 for names in levels[:-1]] + [False]
    return [
        " ".join(name for name, shared in zip(names, same, strict=True) if name and not (shared and whole))
        for names, whole in zip(zip(*levels, strict=True), full, strict=True)
    ]


def _encoded(cells: Any) -> tuple[NDArray[np.int32], Texts]:
    """Codes and their values, with 0 and None for the blanks."""
    try:
        found, distinct = pd.factorize(cells)
    except TypeError:  # what cannot be hashed: a list in a frame, or calamine's error cell
        hashable = (cell if cell.__hash__ else CellError(str(getattr(cell, "value", cell))) for cell in cells)
        cells = np.fromiter(hashable, object, len(cells))
        found, distinct = pd.factorize(cells)
    values = np.concatenate([np.array([None]), np.asarray(distinct.astype(object))])
    renumbered = np.arange(len(values), dtype=np.int32)
    if distinct.dtype.kind in "iufbM":
        return renumbered[found + 1], values
    renumbered[[isinstance(value, str) and not value.strip() for value in values]] = 0
    codes = renumbered[found + 1]
    # Python holds True equal to 1, so the two were given one code.
    for code in np.flatnonzero([isinstance(value, int | float) and value in (0, 1) for value in values]):
        alike = np.flatnonzero(codes == code)
        other = alike[[(type(cell) is bool) != (type(values[code]) is bool) for cell in np.asarray(cells)[alike]]]
        if len(other):
            codes[other] = len(values)
            values = np.append(values, np.asarray(cells)[other[:1]])
    return codes, values
