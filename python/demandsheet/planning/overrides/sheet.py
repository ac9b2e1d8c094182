"""The Overrides sheet as a ledger. It is the user's, so rows stay where they are and only the cells meant change."""

import numpy as np
import pandas as pd

from demandsheet.core.arrays import Ints, Mask, Texts, pick, positions
from demandsheet.core.calendar import Calendar
from demandsheet.core.errors import InputError
from demandsheet.core.findings import SHOWN, Findings, some
from demandsheet.core.settings import Settings
from demandsheet.ingest.schemas import OVERRIDES
from demandsheet.ingest.tables import read_table
from demandsheet.io.grid import Grid, column_letter
from demandsheet.planning.cycle.snapshot import DECIMALS, row_keys

BLANK: dict[str, object] = {
    "Item": "",
    "Category": "",
    "Branch": "",
    "Date": pd.NaT,
    "Quantity": np.nan,
    "Percent": np.nan,
    "By": "",
    "Reason": "",
    "Period": "",
    "Branch quantity": np.nan,
}


def periods_of(entries: pd.DataFrame, calendar: Calendar) -> Texts:
    """A blank Period is the one that the plan has."""
    return entries["Period"].str.lower().replace("", calendar.period).to_numpy(object)


def cell_keys(entries: pd.DataFrame, calendar: Calendar) -> Texts:
    """Entries for the same item, branch and period get the same key, whichever day of the period they name."""
    days, periods = entries["Date"].to_numpy("M8[D]"), periods_of(entries, calendar)
    own = (periods == calendar.period) & ~np.isnat(days)
    days[own] = calendar.first_day(calendar.position(days[own]))
    return row_keys(entries["Item"], entries["Branch"]) + "\x1f" + periods + days.astype(str).astype(object)


def number_keys(cells: pd.DataFrame, calendar: Calendar, heading: str = "Quantity") -> Texts:
    """The same for the same number in the same cell."""
    numbers = cells[heading].to_numpy(float).round(DECIMALS) + 0.0
    return cell_keys(cells, calendar) + "\x1f" + numbers.astype(str).astype(object)


def has_amount(entries: pd.DataFrame) -> Mask:
    return (entries["Quantity"].notna() | entries["Percent"].notna()).to_numpy()


def is_request(entries: pd.DataFrame) -> Mask:
    """The rows that only hold a branch's number, and plan nothing."""
    return ~has_amount(entries) & entries["Branch quantity"].notna().to_numpy()


class OverrideSheet:
    def __init__(self, grid: Grid | None, settings: Settings, findings: Findings) -> None:
        self._grid = Grid.from_rows([list(BLANK)]) if grid is None or not grid.filled.any() else grid
        self._table = table = read_table(self._grid, OVERRIDES, settings, findings)
        assert table.cells is not None, "the grid has headings"
        self._headed = table.cells
        self._as_read = table.frame[list(BLANK)].reset_index(drop=True)
        self.entries = self._as_read.copy()

    def find(self, cells: pd.DataFrame, calendar: Calendar) -> Ints:
        """The entry that stands for each cell (the lowest on the sheet), or −1."""
        candidates = np.flatnonzero(~is_request(self.entries))
        candidates = candidates[np.argsort(has_amount(self.entries)[candidates], kind="stable")][::-1]
        keys = cell_keys(self.entries.iloc[candidates], calendar)
        return pick(candidates, positions(cell_keys(cells, calendar), keys), -1)

    def confirms(self, cells: pd.DataFrame, calendar: Calendar) -> Mask:
        """The cells whose Quantity a row gives too."""
        return positions(number_keys(cells, calendar), number_keys(self.entries, calendar)) >= 0

    def asking(self, cells: pd.DataFrame, calendar: Calendar) -> Ints:
        """The entries whose Branch quantity is the Quantity of one of these cells."""
        asked = number_keys(self.entries, calendar, "Branch quantity")
        return np.flatnonzero(positions(asked, number_keys(cells, calendar)) >= 0)

    def naming(self, cells: pd.DataFrame, calendar: Calendar) -> Ints:
        """Every entry for one of these cells."""
        return np.flatnonzero(positions(cell_keys(self.entries, calendar), cell_keys(cells, calendar)) >= 0)

    def append(self, rows: pd.DataFrame) -> None:
        if len(rows):
            whole = pd.DataFrame({heading: rows.get(heading, blank) for heading, blank in BLANK.items()})
            self.entries = pd.concat([self.entries, whole.astype(self.entries.dtypes)], ignore_index=True)

    def change(self, entries: Ints, values: dict[str, object]) -> None:
        for heading, value in values.items() if len(entries) else ():
            self.entries.loc[entries, heading] = value.to_numpy() if isinstance(value, pd.Series) else value

    def remove(self, entries: Ints) -> None:
        """The row is emptied, not deleted: closing the gap would shift the user's own formulas and columns."""
        self.change(entries, BLANK)

    def name_period(self, period: str) -> None:
        """Before the plan changes its period: a month's quantity must not be taken for a week's."""
        unnamed = (self.entries["Period"] == "") & self.entries["Date"].notna()
        self.change(np.flatnonzero(unnamed), {"Period": period})

    def cells_beside(self, entries: Ints) -> Mask:
        """The cells that are filled in, but for the headings and what these entries have under them."""
        grid, body = self._grid, self._headed.body
        rows = np.isin(grid.row_numbers, self._table.rows[entries])
        ours = rows[:, None] & np.isin(grid.column_numbers, body.column_numbers[list(self._table.columns.values())])
        return grid.filled & ~ours & (grid.row_numbers != self._headed.top)[:, None]

    def addresses(self, entries: Ints, heading: str) -> str:
        letter = column_letter(self._columns()[heading])
        return some((f"{letter}{row + 1}" for row in self._sheet_rows()[entries[:SHOWN]]), len(entries))

    def changed_table(self) -> pd.DataFrame | None:
        """The whole sheet with the changes made, or None without any."""
        before = self._as_read.reindex(self.entries.index).fillna(BLANK)
        changed = (self.entries != before) & (self.entries.notna() | before.notna())
        if not changed.any(axis=None):
            return None
        if self._headed.top:
            raise InputError("The headings must be in row 1. Delete the rows above them.", self._headed.place())
        grid, columns, rows = self._grid, self._columns(), self._sheet_rows()
        height = max(rows.max(), grid.row_numbers.max(initial=0)) + 1
        cells = np.full((height, max(*columns.values(), grid.column_numbers.max(initial=0)) + 1), None, dtype=object)
        cells[np.ix_(grid.row_numbers, grid.column_numbers)] = grid.values[grid.codes]
        for heading, column in columns.items():
            values = self.entries.loc[changed[heading], heading]
            cells[rows[values.index], column] = values.astype(object).where(values.notna() & (values != ""), None)
            cells[0, column] = cells[0, column] or heading
        headed = np.flatnonzero(pd.notna(cells[0]))[-1] + 1
        return pd.DataFrame(cells[1:, :headed], columns=[heading or "" for heading in cells[0, :headed]], dtype=object)

    def _columns(self) -> dict[str, int]:
        """Where each heading stands on the sheet. One that the user has deleted comes back at the right."""
        numbers = self._headed.body.column_numbers
        columns = {heading: int(numbers[column]) for heading, column in self._table.columns.items()}
        missing = [heading for heading in BLANK if heading not in columns]
        return columns | {heading: int(numbers[-1]) + 1 + place for place, heading in enumerate(missing)}

    def _sheet_rows(self) -> Ints:
        """Where each entry stands. New ones go below all that the table's columns hold."""
        grid = self._grid
        headed = grid.filled[0]
        last = grid.row_numbers[grid.filled[:, headed].any(axis=1)].max(initial=self._table.rows.max(initial=0))
        return np.append(self._table.rows, last + 1 + np.arange(len(self.entries) - len(self._as_read)))
