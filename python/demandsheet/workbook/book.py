"""What a back end does: read this sheet, fill this table. One works on the file, one in a live Excel."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Protocol

import pandas as pd

from demandsheet.core.arrays import Mask
from demandsheet.io.grid import Grid


class Cell(NamedTuple):
    """Counted from 0, so A1 is Cell(0, 0)."""

    row: int
    column: int


class Extent(NamedTuple):
    """A block of cells that starts in A1. `rows` includes the header."""

    rows: int
    columns: int


class Move(NamedTuple):
    """Of a comment."""

    to: Cell | None  # None takes it off the sheet
    postscript: str = ""  # what the comment was about, where its new cell no longer shows that


@dataclass(frozen=True)
class Entry:
    """One cell's content. A `value` that is text stays text, whatever it starts with; None empties the cell."""

    value: object = None
    formula: str = ""  # in English, starting with "="; `value` is then its result, where that is known
    # Where the user had it, for a back end that can bring its formatting along. If such a cell lies within the frame
    # that was filled in, the frame holds its value too.
    origin: Cell | None = None


class Book(Protocol):
    """A workbook. Whoever uses it reads all that is needed before the first write."""

    @property
    def name(self) -> str:
        """What messages call the workbook."""

    @property
    def path(self) -> Path | None:
        """Its file, if it has one on this machine."""

    @property
    def atomic(self) -> bool:
        """Whether all writes take effect together or not at all."""

    @property
    def is_as_refreshed(self) -> bool:
        """Whether it is certain, without reading a cell, that nothing has changed since the last refresh."""

    def has(self, sheet: str) -> bool: ...

    def tab(self, sheet: str) -> str:
        """The name on the sheet's tab; see `sheets.tab_name`."""

    def add_sheet(self, sheet: str, after: str) -> None:
        """Add one of `SHEETS` with its empty table. From then on, `sheet` means this one to every other call."""

    def settle(self, sheet: str, cells: Grid) -> None:
        """Let later reads see what was written on this sheet, which is `cells`."""

    def extent(self, sheet: str) -> Extent:
        """From A1 to the end of the used range, which may be overstated."""

    def read(self, sheet: str) -> Grid | None:
        """The sheet's values. None where there is no such sheet."""

    def formulas(self, sheet: str) -> dict[Cell, str]:
        """The sheet's formulas, each starting with "=". The further cells of an array formula hold just "="."""

    def comments(self, sheet: str) -> dict[Cell, str]:
        """The text of each comment that `move_comments` can move."""

    def move_comments(self, sheet: str, moves: Mapping[Cell, Move]) -> None:
        """They move with the sheet's next `fill`."""

    def fill(self, sheet: str, frame: pd.DataFrame, replaces: Extent, marked: Mask | None = None) -> None:
        """Empty `replaces`, write `frame` from A1 with its headings, and resize the sheet's table, if it has one.

        Other cells stay. Text stays text. Columns look as `looks.column_look` says, and the cells that are true in
        `marked`, which has the frame's shape, as `style.marked` says. A table keeps at least one row, if blank.
        """

    def put(self, sheet: str, entries: Mapping[Cell, Entry]) -> None:
        """Write single cells, after any `fill` of the same sheet. They keep their formatting."""
