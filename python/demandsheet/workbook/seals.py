"""Seals on a branch file's sheets, by which the cells that someone has changed there are found."""

import json
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from demandsheet.data.demand import Mask
from demandsheet.data.grid import Grid, cell_text
from demandsheet.planning.branches.asides import Aside, asides_in
from demandsheet.planning.cycle.record import Record
from demandsheet.workbook.book import Cell
from demandsheet.workbook.file import FileBook
from demandsheet.workbook.formulas import address
from demandsheet.workbook.returned import ReturnedFile
from demandsheet.workbook.sheets import DASHBOARD, HIDDEN, SHEETS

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
    seals = {sheet: _seal(grid) for sheet, grid in (grids | {"Settings": settings}).items()}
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
            asides += asides_in(grid, _changed(grid, json.loads(seal)))
        elif sheet in _LAST_HEADINGS:
            last = grid.take([0]).texts()[0] == _LAST_HEADINGS[sheet]
            beyond = last.any() & (np.arange(grid.width) > last.argmax())
            asides += asides_in(grid, _without_used_headings(grid, grid.filled & beyond))
        elif sheet != "Settings":
            headed = sheet in SHEETS and bool(SHEETS[sheet].headings)
            asides += asides_in(grid, grid.filled & (grid.row_numbers >= headed)[:, None])
    return asides


def _hashes(grid: Grid) -> np.ndarray:
    """Of each cell, and 0 for a blank. Numbers count to about seven digits, which every program saves."""
    values, index = grid.distinct()
    numeric = np.array([isinstance(value, Real) for value in values])
    texts = np.array([" ".join(cell_text(value).split()) for value in values[~numeric]], dtype=object)
    hashes = np.zeros(len(values), np.uint64)
    hashes[numeric] = pd.util.hash_array(values[numeric].astype(np.float32).astype(float) + 0.0) + np.uint64(1)
    hashes[~numeric] = np.where(texts == "", 0, pd.util.hash_array(texts))
    return hashes[index]


def _row_hashes(cells: np.ndarray) -> np.ndarray:
    return (cells * (2 * np.arange(cells.shape[1], dtype=np.uint64) + 1)).sum(axis=1).astype("<u4")


def _seal(grid: Grid) -> str:
    """A hash of each row and of each column, neither of which sorting changes."""
    cells = _hashes(grid.take(slice(1, None)))
    columns = dict(zip(grid.take([0]).texts()[0], cells.sum(axis=0).tolist(), strict=True))
    return json.dumps({"columns": columns, "rows": _row_hashes(cells).tobytes().hex()}, separators=(",", ":"))


def _changed(grid: Grid, seal: dict[str, Any]) -> Mask:
    """Where a changed row meets a changed column, and all of a column that was added."""
    headings = grid.take([0]).texts()[0].tolist()
    ours = [headings.index(heading) if heading in headings else -1 for heading in seal["columns"]]
    cells = np.pad(_hashes(grid.take(slice(1, None))), ((0, 0), (0, 1)))[:, ours]
    rows = ~np.isin(_row_hashes(cells), np.frombuffer(bytes.fromhex(seal["rows"]), "<u4"))
    changed = grid.filled.copy()
    for column, now, then in zip(ours, cells.sum(axis=0).tolist(), seal["columns"].values(), strict=True):
        if column >= 0:
            changed[:, column] &= np.append(False, rows & (now != then))
    return _without_used_headings(grid, changed)


def _without_used_headings(grid: Grid, changed: Mask) -> Mask:
    """A heading is told with the cells under it."""
    changed[0] &= ~changed[1:].any(axis=0)
    return changed


def _on_dashboard(grid: Grid, seal: dict[str, list[str]], formulas: set[Cell] | None) -> list[Aside]:
    """Cells that were empty, and formulas that were typed over."""
    intact = set(seal["formulas"] if formulas is None else map(address, formulas))
    ours = {*seal["labels"], *intact.intersection(seal["formulas"])}
    return [aside for aside in asides_in(grid, grid.filled) if aside.address not in ours]
