"""A table's headings, and the rows under them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from demandsheet.core.errors import InputError, Place
from demandsheet.core.findings import Findings, Topic, some
from demandsheet.ingest.headings import Names, plain
from demandsheet.io.amounts import numeric_cells, word_cells
from demandsheet.io.grid import Grid, column_letter

HEAD_ROWS = 40  # how far down the headings are looked for
SAMPLE_ROWS = 60
FULL_ROW = 0.7  # of the columns: a row of headings fills at least so many, and a title fewer

HEADINGS_RECUR = Topic("headings_recur", "The headings recur in {where}.", "Skipped.")


@dataclass(frozen=True)
class Headed:
    """A grid parted into headings and body. Columns go by their position in `body`."""

    headings: list[str]  # "" where a column has none
    body: Grid
    top: int  # the number on the sheet of the row of headings, from 0

    @classmethod
    def at(cls, grid: Grid, row: int) -> "Headed":
        """Row -1 is for a table without headings."""
        headings = list(grid.take([row]).texts()[0]) if row >= 0 else [""] * grid.width
        table = cls(headings, grid.take(slice(row + 1, None)), int(grid.row_numbers[max(row, 0)]))
        table._refuse_shifted()
        return table

    @cached_property
    def plain(self) -> list[str]:
        return [plain(heading) for heading in self.headings]

    @cached_property
    def sample(self) -> Grid:
        """Rows from all over the table, by which to tell what a column holds."""
        return self.body.take(
            np.unique(np.linspace(0, self.body.height, SAMPLE_ROWS, False).astype(int))[: self.body.height]
        )

    def holds_numbers(self, column: int) -> bool:
        cells = self.sample.column(column)
        cells = cells if cells.filled.any() else self.body.column(column)
        return bool(numeric_cells(cells).sum() > word_cells(cells).sum())

    def distinct_rows(self, *columns: int) -> int:
        """How many different values these columns hold together."""
        return int(self.body.take(columns=list(columns)).combinations().max(initial=-1)) + 1

    def named(self, names: Names, without: Sequence[int] = ()) -> list[int]:
        return names.best(["" if at in without else name for at, name in enumerate(self.plain)])

    def letter(self, column: int) -> str:
        return column_letter(int(self.body.column_numbers[column]))

    def name(self, column: int) -> str:
        """How a setting names this column."""
        heading = self.headings[column]
        return heading if heading and self.headings.count(heading) == 1 and "," not in heading else self.letter(column)

    def names(self, columns: Sequence[int]) -> str:
        return some(map(self.name, columns))

    def place(self, column: int = 0) -> Place:
        return Place(self.body.source, self.body.sheet, f"{self.letter(column)}{self.top + 1}")

    def find(self, name: str) -> int | None:
        """By heading, or else by letter."""
        letters = [self.letter(column) for column in range(self.body.width)]
        for wanted, among in ((name, self.headings), (plain(name), self.plain), (name.upper(), letters)):
            if wanted and wanted in among:
                return among.index(wanted)
        return None

    def without_repeats(self, findings: Findings) -> "Headed":
        """A printed report has its headings again on each page."""
        named = [at for at, heading in enumerate(self.headings) if heading][:3]
        again = np.arange(self.body.height)
        for column in named:
            values, index = self.body.take(again, [column]).distinct()
            same = [isinstance(value, str) and value.strip() == self.headings[column] for value in values]
            again = again[np.array(same)[index[:, 0]]]
        if len(named) < 2 or not len(again):
            return self
        findings.note(HEADINGS_RECUR, sheet=self.body.sheet, where=self.body.name_rows(again))
        return replace(self, body=self.body.take(np.delete(np.arange(self.body.height), again)))

    def _refuse_shifted(self) -> None:
        if self.body.line_lengths is None or self.headings[-1] or not any(self.headings):
            return
        last = max(at for at, heading in enumerate(self.headings) if heading)
        beyond = self.body.take(columns=slice(last + 1, None))
        if self.body.line_lengths[self.top] <= beyond.column_numbers[0] and beyond.filled.any():
            raise InputError(
                f"This line has more fields than there are headings. Put quotation marks around any value that holds "
                f"{self.body.delimiter!r}, or give the column a heading.",
                beyond.first(beyond.filled)[1],
            )
