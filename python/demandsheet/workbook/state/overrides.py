"""The Overrides sheet. It is the user's, so rows stay where they are and only the cells meant change."""

import numpy as np
import pandas as pd

from demandsheet.core.arrays import Ints, Mask
from demandsheet.core.errors import InputError
from demandsheet.core.findings import SHOWN, Findings, some
from demandsheet.core.settings import Settings
from demandsheet.ingest.schemas import OVERRIDES
from demandsheet.ingest.tables import read_table
from demandsheet.io.grid import Grid, column_letter
from demandsheet.planning.columns import FURTHER_KEYS
from demandsheet.planning.overrides.ledger import BLANK, Overrides

HEADINGS = [heading for heading in BLANK if heading not in FURTHER_KEYS]  # the others only where they are in use


class OverrideSheet(Overrides):
    def __init__(self, grid: Grid | None, settings: Settings, findings: Findings) -> None:
        self._grid = Grid.from_rows([HEADINGS]) if grid is None or not grid.filled.any() else grid
        self._table = table = read_table(self._grid, OVERRIDES, settings, findings)
        assert table.cells is not None, "the grid has headings"
        self._headed = table.cells
        self._as_read = table.frame[list(dict.fromkeys((*BLANK, *table.spec.scope)))].reset_index(drop=True)
        super().__init__(self._as_read.copy())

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
        before = self._as_read.reindex(self.entries.index).fillna(self.blank)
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
        """Where each heading stands on the sheet. One that is missing comes at the right."""
        numbers = self._headed.body.column_numbers
        columns = {heading: int(numbers[column]) for heading, column in self._table.columns.items()}
        needed = [*HEADINGS, *(key for key in FURTHER_KEYS if (self.entries[key] != "").any())]
        missing = [heading for heading in needed if heading not in columns]
        return columns | {heading: int(numbers[-1]) + 1 + place for place, heading in enumerate(missing)}

    def _sheet_rows(self) -> Ints:
        """Where each entry stands. New ones go below all that the table's columns hold."""
        grid = self._grid
        headed = grid.filled[0]
        last = grid.row_numbers[grid.filled[:, headed].any(axis=1)].max(initial=self._table.rows.max(initial=0))
        return np.append(self._table.rows, last + 1 + np.arange(len(self.entries) - len(self._as_read)))
