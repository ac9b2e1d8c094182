"""What a refresh or a merge would change, in units, money and cells: the report of a dry run."""

from collections.abc import Iterator
from contextlib import suppress

import numpy as np
import pandas as pd

from demandsheet.core.arrays import Floats, Ints, positions
from demandsheet.core.errors import InputError
from demandsheet.core.findings import SHOWN, Findings, some
from demandsheet.core.settings import Settings
from demandsheet.core.wording import amount, counted
from demandsheet.ingest.sales.reader import read_sales
from demandsheet.io.grid import Grid, cell_text
from demandsheet.planning.plan import Plan
from demandsheet.workbook.checksum import cell_hashes, row_hashes
from demandsheet.workbook.draft import Draft
from demandsheet.workbook.settings_sheet import book_settings
from demandsheet.workbook.sheet_cells import SheetCells, table_headings
from demandsheet.workbook.sheets import SHEETS, Owner, is_table
from demandsheet.workbook.state.record import read_record


def preview(draft: Draft, plan: Plan) -> str:
    cells = [line for sheet in SHEETS if is_table(sheet) and sheet in draft.written if (line := _cells(draft, sheet))]
    lines = [*_sold(draft, plan), *_planned(draft, plan), *(cells or ["No cell would change."])]
    return "\n  ".join([f"Dry run of {draft.name}. Nothing was written.", *lines])


def _sold(draft: Draft, plan: Plan) -> Iterator[str]:
    """Both sides are read alike, and priced alike, so that the difference is the export's alone."""
    if "Sales" not in draft.written:
        return
    prices, index = plan.outlook.items["Price"].to_numpy(float), plan.outlook.sold.index

    def totals(grid: Grid, settings: Settings) -> tuple[float, float]:
        demand = read_sales(grid, settings, Findings()).demand
        units = np.nansum(demand.quantity, axis=1)
        price = np.append(prices, np.nan)[index.match(demand.index.frame(index.keys)).group]  # a key may come or go
        return float(units.sum()), float(np.nansum(units * price))

    now = 0.0, 0.0
    with suppress(InputError):  # there are no sales yet
        now = totals(draft.before("Sales").grid, book_settings(draft, {}, Findings()))
    then = totals(draft.after("Sales").grid, plan.settings)
    yield _move("Units sold in finished periods", now[0], then[0])
    if not np.isnan(prices).all():
        yield _move("Their revenue", now[1], then[1])


def _planned(draft: Draft, plan: Plan) -> Iterator[str]:
    record, coming = read_record(draft.read("Record")), plan.record.snapshot
    if record is not None and record.snapshot.cycle != coming.cycle:
        yield f"The plan's first period: {record.snapshot.cycle} now, {coming.cycle} after"
    yield _move("Planned units", record.snapshot.plan.sum() if record else 0, plan.quantities.sum())
    for heading in "Revenue", "Margin":
        now, then = (_column(cells, heading) for cells in (draft.before("Forecast"), draft.after("Forecast")))
        if len(now) or len(then):
            yield _move(f"Planned {heading.lower()}", now.sum(), then.sum())


def _column(cells: SheetCells, heading: str) -> Floats:
    """Its numbers, without a total that the user has added."""
    if (at := cells.column(heading)) is None:
        return np.zeros(0)
    values = pd.Series(cells.grid.values[cells.grid.codes[~cells.calculated[:, at], at]])
    return pd.to_numeric(values, errors="coerce").dropna().to_numpy(float)


def _move(what: str, now: float, then: float) -> str:
    change = amount(then - now)
    told = "no change" if change == "0" else f"+{change}" if then > now else change
    return f"{what}: {amount(now)} now, {amount(then)} after ({told})"


def _cells(draft: Draft, sheet: str) -> str:
    """Cells are matched by their row's key and their heading, so one that only moves has not changed."""
    old, new = _shown(draft.before(sheet)), _shown(draft.after(sheet))
    old_headings, new_headings = (
        np.array(table_headings(grid.take(slice(1)).rows()[0]), object) for grid in (old, new)
    )
    columns = positions(old_headings, new_headings)
    shared = np.flatnonzero(columns >= 0)
    old, new = old.take(slice(1, None)), new.take(slice(1, None))
    before, after = cell_hashes(old), cell_hashes(new)
    keys = np.isin(old_headings[shared], SHEETS[sheet].keys)
    if not keys.any():  # on Sales, a row is known by its codes and its date
        keys = np.array([not _is_numeric(old.column(at)) for at in shared.tolist()], dtype=np.bool_)
    rows = _paired(before[:, shared], after[:, columns[shared]], keys)

    becomes = np.zeros_like(before)
    staying = np.flatnonzero(rows >= 0)
    becomes[np.ix_(staying, shared)] = after[np.ix_(rows[staying], columns[shared])]
    changed, removed = (before != 0) & (becomes != 0) & (before != becomes), (before != 0) & (becomes == 0)
    added = np.count_nonzero(after) - np.count_nonzero((before != 0) & ~removed)
    told = {"changed": "", "removed": ""}
    if SHEETS[sheet].owner is Owner.USER or sheet == "Plan":
        examples = (
            f"{old.address(row, at)} {_turn(old.cell(row, at), new.cell(rows[row], columns[at]))}"
            for row, at in np.argwhere(changed)[:SHOWN]
        )
        told = {"changed": f" ({some(examples, int(changed.sum()))})", "removed": f" ({old.addresses(removed)})"}
    counts = {"changed": changed.sum(), "removed": removed.sum(), "added": added}
    parts = [f"{counted(int(count), 'cell')} {verb}{told.get(verb, '')}" for verb, count in counts.items() if count]
    return f"{sheet}: {'; '.join(parts)}" if parts else ""


def _shown(cells: SheetCells) -> Grid:
    """With each formula in place of its result."""
    codes = cells.grid.codes.copy()
    for code, cell in enumerate(cells.formulas, len(cells.grid.values)):
        codes[cell] = code
    return Grid.from_codes(codes, np.append(cells.grid.values, np.array(list(cells.formulas.values()), object)))


def _is_numeric(column: Grid) -> bool:
    return all(isinstance(value, int | float) for value in column.distinct().values[1:])


def _paired(old: np.ndarray, new: np.ndarray, keys: np.ndarray) -> Ints:
    """The new row that each old one becomes, or −1: first one that is equal, then one with the same `keys`."""
    rows = np.full(len(old), -1)
    for compared in np.arange(len(keys)), np.flatnonzero(keys):
        left, free = np.flatnonzero(rows < 0), np.setdiff1d(np.arange(len(new)), rows)
        sides = [pd.Series(row_hashes(side[:, compared], compared)) for side in (old[left], new[free])]
        wanted, among = ((side + side.groupby(side).cumcount().astype(np.uint64)).to_numpy() for side in sides)
        rows[left] = np.append(free, -1)[positions(wanted, among)]
    return rows


def _turn(*values: object) -> str:
    return " to ".join(cell_text(round(each, 4) if isinstance(each, float) else each)[:40] for each in values)
