"""Reading back our own wide tables (Plan, Record, Archive): a few named columns, and one per period.

Headings must be our own and in row 1. The reader of input tables would take a user's column under a nickname for ours.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from demandsheet.core.arrays import Floats, Mask
from demandsheet.core.calendar import DATE_HEADING
from demandsheet.core.errors import InputError
from demandsheet.core.keys import code_key
from demandsheet.io.amounts import readings
from demandsheet.io.grid import Grid

Sheets = Callable[[str], Grid | None]  # a sheet's cells by its name; None where there is no such sheet


@dataclass(frozen=True)
class Wide:
    """The rows below the headings. Columns that are neither named nor a period are the user's, and are left out."""

    body: Grid
    named: dict[str, int]  # heading: column of `body`
    periods: dict[str, int]

    @classmethod
    def read(
        cls, grid: Grid, names: Sequence[str], optional: Sequence[str] = (), period_heading: str = DATE_HEADING
    ) -> "Wide":
        """Those of `names` that are `optional` may be missing, and are then blank."""
        spellings = {code_key(name): name for name in names}
        named: dict[str, int] = {}
        periods: dict[str, int] = {}
        for column, text in enumerate(grid.take(slice(0, 1)).texts().ravel()):
            heading = spellings.get(code_key(text), text)
            if heading in named or heading in periods:
                raise InputError(f"Two columns are headed {heading}. Rename or delete one.", grid.place(0, column))
            if heading in names:
                named[heading] = column
            elif re.fullmatch(period_heading, heading):
                periods[heading] = column
        if missing := [name for name in names if name not in named and name not in optional]:
            raise InputError(f"Row 1 has lost the heading {missing[0]}. Put that column back.", grid.place())
        return cls(grid.take(slice(1, None)), named, periods)

    def take(self, rows: Mask) -> "Wide":
        return Wide(self.body.take(rows), self.named, self.periods)

    @property
    def cells(self) -> Grid:
        """The period columns."""
        return self.body.take(columns=list(self.periods.values()))

    @property
    def filled(self) -> Mask:
        """The rows that hold anything in our columns."""
        return self.body.filled[:, [*self.named.values(), *self.periods.values()]].sum(axis=1) > 0

    def column(self, heading: str) -> Grid:
        return self.body.column(self.named[heading])

    def texts(self, *headings: str) -> pd.DataFrame:
        columns = {name: self.column(name).texts()[:, 0] if name in self.named else "" for name in headings}
        return pd.DataFrame(columns, index=range(self.body.height), dtype=object)

    def numbers(self, remedy: str) -> pd.DataFrame:
        """The period columns, NaN where blank. A cell that is no number stops the work, so that it is not lost."""
        cells = self.cells
        numbers = plain_numbers(cells)
        if (unreadable := cells.filled & np.isnan(numbers)).any():
            value, place = cells.first(unreadable)
            raise InputError(f"This cell holds {str(value)!r} where a quantity belongs. {remedy}", place)
        return pd.DataFrame(numbers, columns=list(self.periods))


def plain_numbers(cells: Grid) -> Floats:
    """NaN for all but numbers and text that can be only one number: 1,200 and 10% are not for us to guess."""
    values, index = cells.distinct()
    point, comma = readings(values)
    doubtful = (np.abs(point - comma) > 0) | np.array([isinstance(value, str) and "%" in value for value in values])
    return np.where(doubtful, np.nan, np.fmax(point, comma))[index]


def period_headings(frame: pd.DataFrame) -> list[str]:
    return [heading for heading in frame.columns if re.fullmatch(DATE_HEADING, heading)]
