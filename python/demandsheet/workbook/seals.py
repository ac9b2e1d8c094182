"""Seals on a branch file's sheets, by which the cells that someone has changed there are found."""

import json
from typing import Any

import numpy as np
import pandas as pd

from demandsheet.core.arrays import Mask
from demandsheet.io.grid import Grid
from demandsheet.planning.cycle.record import Record
from demandsheet.workbook.book import Cell
from demandsheet.workbook.checksum import cell_hashes, changed_cells, column_checksums, row_checksums
from demandsheet.workbook.file import FileBook
from demandsheet.workbook.formulas import address
from demandsheet.workbook.returned import ReturnedFile
from demandsheet.workbook.sheets import DASHBOARD, HIDDEN, SHEETS
from demandsheet.workbook.state.asides import Aside, asides_in

_READ_ANYWAY = {"Plan", "Overrides", *HIDDEN}
# Format 1 has no seals. There, only what stands to the right of these columns is known to be the branch's.
_LAST_HEADINGS = {
    "Backorders": "Learned reason",
    "Forecast": "Category",
    "Summary": "Covered",
    "Items": "Category",
    "Checks": "Needs a look",
}


def seals_for(tables: dict[str, pd.DataFrame], template: FileBook) -> dict[str, str]:
    """For the template with these tables filled in. A sheet with nothing but headings needs none."""
    grids = {sheet: Grid.from_frame(table) for sheet, table in tables.items() if sheet not in _READ_ANYWAY}
    dashboard, settings = template.read(DASHBOARD), template.read("Settings")
    assert dashboard is not None and settings is not None, "the template has every sheet"
    formulas = set(map(address, template.formulas(DASHBOARD)))
    labels = {aside.address for aside in asides_in(dashboard, dashboard.filled)} - formulas
    seals = {sheet: _seal(sheet, grid) for sheet, grid in (grids | {"Settings": settings}).items()}
    return seals | {DASHBOARD: json.dumps({"formulas": sorted(formulas), "labels": sorted(labels)})}


def asides_of(file: ReturnedFile, record: Record) -> list[Aside]:
    """Its comments, and the cells that were changed on other sheets than Plan and Overrides."""
    asides = list(file.comments)
    for sheet in file.names:
        if sheet in _READ_ANYWAY or (grid := file.read(sheet)) is None or not grid.filled.any():
            continue
        seal = record.seals.get(sheet, "")
        if sheet == DASHBOARD:
            asides += _on_dashboard(grid, json.loads(seal), file.formulas(sheet)) if seal else []
        elif seal:
            asides += asides_in(grid, _changed(sheet, grid, json.loads(seal)))
        elif sheet in _LAST_HEADINGS:
            last = grid.take([0]).texts()[0] == _LAST_HEADINGS[sheet]
            beyond = last.any() & (np.arange(grid.width) > last.argmax())
            asides += asides_in(grid, _without_used_headings(grid.filled & beyond))
        elif sheet != "Settings":
            headed = sheet in SHEETS and bool(SHEETS[sheet].headings)
            asides += asides_in(grid, grid.filled & (grid.row_numbers >= headed)[:, None])
    return asides


def _keys(sheet: str, headings: list[str]) -> list[int]:
    return [at for at, heading in enumerate(headings) if heading in SHEETS[sheet].keys]


def _seal(sheet: str, grid: Grid) -> str:
    """A checksum of each row and of each column, neither of which sorting changes."""
    hashes, headings = cell_hashes(grid.take(slice(1, None))), grid.take([0]).texts()[0].tolist()
    columns = dict(zip(headings, column_checksums(hashes), strict=True))
    return json.dumps({"columns": columns, "rows": row_checksums(hashes, _keys(sheet, headings)).hex()})


def _changed(sheet: str, grid: Grid, seal: dict[str, Any]) -> Mask:
    """The cells that were typed over, and all of a row or a column that was added."""
    headings = grid.take([0]).texts()[0].tolist()
    ours = np.array([headings.index(heading) if heading in headings else -1 for heading in seal["columns"]])
    hashes = np.pad(cell_hashes(grid.take(slice(1, None))), ((0, 0), (0, 1)))[:, ours]  # a lost column is blank
    differ = np.not_equal(column_checksums(hashes), list(seal["columns"].values()))
    typed, added = changed_cells(hashes, _keys(sheet, list(seal["columns"])), bytes.fromhex(seal["rows"]), differ)
    typed[added] = differ
    changed = grid.filled.copy()
    changed[:, ours[ours >= 0]] &= np.pad(typed, ((1, 0), (0, 0)))[:, ours >= 0]
    return _without_used_headings(changed)


def _without_used_headings(changed: Mask) -> Mask:
    """A heading is told with the cells under it."""
    changed[0] &= ~changed[1:].any(axis=0)
    return changed


def _on_dashboard(grid: Grid, seal: dict[str, list[str]], formulas: set[Cell] | None) -> list[Aside]:
    """Cells that were empty, and formulas that were typed over."""
    intact = set(seal["formulas"] if formulas is None else map(address, formulas))
    ours = {*seal["labels"], *intact.intersection(seal["formulas"])}
    return [aside for aside in asides_in(grid, grid.filled) if aside.address not in ours]
