"""Adding a newer export to the Sales sheet: it replaces what it plainly covers, and nothing else."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from demandsheet.core.errors import InputError
from demandsheet.core.findings import Findings, Topic
from demandsheet.core.settings import Settings
from demandsheet.ingest.headings import LATE, LINE_COUNT, SUMMED_TO, plain
from demandsheet.ingest.ledger.compacting import one_row_per_key, with_older_lines_summed
from demandsheet.ingest.ledger.entries import UNNUMBERED, Entries, Overlap, order_columns, references, side_by_side
from demandsheet.ingest.ledger.export_faults import refuse_faulty
from demandsheet.ingest.ledger.overlap import overlap_of_lines, overlap_of_totals
from demandsheet.ingest.ledger.reading import OldSales
from demandsheet.ingest.ledger.sales_sheet import (
    DAY,
    MANY_ROWS,
    UNITS,
    first_ledger,
    key_headings,
    laid_out,
    ledger_of,
    summed_by_day,
)
from demandsheet.ingest.ledger.whole_periods import in_periods, on_first_days
from demandsheet.ingest.sales.panel import figure
from demandsheet.ingest.sales.period_ends import TO_LAST_DAY
from demandsheet.ingest.sales.records import Records, read_records
from demandsheet.ingest.sales.roles import plural
from demandsheet.ingest.sales.timeline import LINES, Coverage, coverage_of, planning_calendar, refuse_strays
from demandsheet.io.dates import AmbiguousDates, own_period
from demandsheet.io.grid import SHEET_ROWS, Grid

ROOM = SHEET_ROWS - 1

WEEKS_MOVED = Topic(
    "weeks_moved",
    "The dates on Sales fall on the weekday on which the export's weeks end.",
    "They were moved to their weeks' first days.",
    "Sales",
    warning=True,
)
CHANGE = Topic(
    "export_taken",
    "The export added {added} units{late}, replaced {before} by {after}, and removed {removed}.",
    "Sales had {had} units, and now has {has}.",
    "Sales",
)
LACKING = Topic(
    "export_lacks",
    "In the time that it covers, the export lacks {units} units of {items:some}.",
    "They were kept. If they were cancelled, delete them on Sales.",
    "Sales",
)
IN_SUMS = Topic(
    "export_in_sums",
    "The export has {units} units on lines that are only part of a sum on Sales.",
    "They are taken as counted already.",
    "Sales",
)
GAP = Topic(
    "export_gap",
    "Nothing covers {first} to {last}, between the old sales and the new.",
    "Refresh with an export of that time too.",
    "Sales",
    warning=True,
)


def sales_sheet(grid: Grid, settings: Settings, findings: Findings) -> pd.DataFrame:
    records = read_records(grid, settings, findings)
    coverage = coverage_of(records)
    ledger, wide = first_ledger(records, coverage, settings, findings)
    return _fitted(ledger, wide, coverage, records, settings, findings)


def extend_sales(
    sheet: OldSales | None, new_grid: Grid, settings: Settings, findings: Findings, replacing: bool = False
) -> pd.DataFrame:
    """`replacing` takes the export even where it removes much, or looks cut off."""
    if sheet is None:
        return sales_sheet(new_grid, settings, findings)
    old, old_settings = sheet
    known = coverage_of(old)
    by_day = known.grain in (LINES, "day")
    new = _read_export(new_grid, known, settings if by_day else replace(settings, period=known.grain), findings)
    for key in sorted(old.roles.keys.keys() ^ new.roles.keys.keys()):
        having, lacking = (
            ("The Sales sheet", "this export") if key in old.roles.keys else ("This export", "the Sales sheet")
        )
        problem = f"{having} has {plural(key)}, and {lacking} has none. Export the sales as before."
        raise InputError(problem, new.source)
    fresh = coverage_of(new)
    if _holds_last_days(old, known, new, fresh, findings):
        old, known = replace(old, days=old.days - TO_LAST_DAY), replace(known, days=known.days - TO_LAST_DAY)
    refuse_strays(new, known + fresh)
    kept = _in_headings(ledger_of(old, old_settings), old_settings, settings, new)
    added, grain = _spelled_as(kept, ledger_of(new, settings)), _stands_for(fresh, known)
    if by_day:
        if grain not in (LINES, "day"):
            problem = f"The Sales sheet is by day, and this export is by {grain}. Export it as before."
            raise InputError(problem, new.source)
        periods, told_by = planning_calendar(known, settings), order_columns(kept, added)
        entries = side_by_side(kept, added, told_by, settings)
        overlap = overlap_of_lines(entries, daily_totals=known.grain == "day" and not fresh.order_lines)
    else:
        periods = known.own_calendar(known.grain)
        kept = on_first_days(kept, periods)
        added = in_periods(kept, added, periods, fresh.own_calendar(grain), settings, findings, new.source)
        told_by = _telling_apart(kept, added, settings)
        entries = side_by_side(kept, added, told_by, settings)
        overlap = overlap_of_totals(entries)
    if not replacing:
        shared = kept.columns.intersection(added.columns).drop([DAY, UNITS, LATE, *key_headings(settings)], "ignore")
        details = pd.concat([kept[shared], added[shared]], ignore_index=True)
        refuse_faulty(entries, overlap, details, periods, not by_day, np.datetime64(settings.today, "D"), new.source)
    _note_change(entries, overlap, findings)
    _note_gap(known, entries, findings)
    taken = _taken(kept, added, overlap, told_by)
    if by_day and (LINE_COUNT in kept or (known.grain == LINES and len(taken) > MANY_ROWS)):
        taken = summed_by_day(taken, new, settings, findings)
    ledger = pd.concat([kept[overlap.stays[entries.old]], taken], ignore_index=True)
    if LATE in ledger and ledger[LATE].isna().all():
        ledger = ledger.drop(columns=LATE)
    wide = not old.roles.dates and known.grain != LINES
    if wide and by_day and fresh.order_lines:  # which have no wide form
        wide, ledger = False, ledger[ledger[UNITS].notna()]
    return _fitted(ledger, wide, known + fresh if by_day else known, new, settings, findings)


def _fitted(
    ledger: pd.DataFrame, wide: bool, coverage: Coverage, records: Records, settings: Settings, findings: Findings
) -> pd.DataFrame:
    """Laid out, and made compact if the sheet would not hold it."""
    if len(frame := laid_out(ledger, wide, settings)) <= ROOM:
        return frame
    if coverage.grain != LINES:
        return laid_out(one_row_per_key(ledger, settings, findings), True, settings)
    if LINE_COUNT not in ledger or ledger[LINE_COUNT].isna().any():
        ledger = summed_by_day(ledger, records, settings, findings)
    planned = planning_calendar(coverage, settings)
    return laid_out(with_older_lines_summed(ledger, ROOM, planned, settings, findings), False, settings)


def _read_export(grid: Grid, known: Coverage, settings: Settings, findings: Findings) -> Records:
    """One month's 01/05/2025 does not show the order of its dates, but the sheet's calendar may."""
    try:
        return read_records(grid, settings, findings)
    except AmbiguousDates:
        orders = [replace(settings, date_order=order) for order in ("dmy", "mdy")]
        exported = (coverage_of(read_records(grid, order, Findings())).days for order in orders)
        fits = [own_period(np.union1d(known.days, days)) == known.grain for days in exported]
        if sum(fits) != 1:
            raise
        return read_records(grid, orders[fits.index(True)], findings)


def _in_headings(ledger: pd.DataFrame, read_with: Settings, settings: Settings, new: Records) -> pd.DataFrame:
    if read_with is settings:
        return ledger
    if len(settings.item) > 1 or len(settings.date) > 1:
        raise InputError(
            "The Sales sheet lacks the columns that --item or --date names. Export the sales as before.", new.source
        )
    names = {"Item": key_headings(settings)[0], "Branch": settings.branch, "Category": settings.category}
    return ledger.rename(columns={usual: name for usual, name in names.items() if name})


def _stands_for(fresh: Coverage, known: Coverage) -> str:
    """One or two dates do not show their period."""
    grain = known.grain
    if fresh.order_lines and not fresh.period and (grain == LINES or (len(fresh.days) < 3 and not known.order_lines)):
        return LINES
    if not (fresh.period or fresh.order_lines) and grain in ("week", "month"):  # corrections need not be in a row
        sheet = known.own_calendar(grain)
        on_its_days = (sheet.first_day(sheet.position(fresh.days)) == fresh.days).all()
        if on_its_days and (grain == "week" or 2 * fresh.counts.min() <= fresh.counts.max()) and len(fresh.days) > 1:
            return grain
    if fresh.period or len(fresh.days) > 2 or (len(fresh.days) == 2 and grain not in ("day", LINES)):
        return fresh.grain
    if grain in ("day", LINES):
        return grain if np.ptp(fresh.days) < np.timedelta64(28) or fresh.order_lines else fresh.grain
    dated_alike = grain == own_period(np.union1d(known.days[-6:], fresh.days))
    return grain if dated_alike or fresh.grain == "month" else fresh.grain


def _holds_last_days(old: Records, known: Coverage, new: Records, fresh: Coverage, findings: Findings) -> bool:
    """Whether the sheet has under Date the very days that the export says its weeks end on."""
    if not new.week_ending or old.week_ending or known.grain != "week" or old.period:
        return False
    if (fresh.days[0] + TO_LAST_DAY - known.own_calendar("week").start).astype(np.int64) % 7:
        return False
    findings.note(WEEKS_MOVED)
    return True


def _spelled_as(kept: pd.DataFrame, added: pd.DataFrame) -> pd.DataFrame:
    spelled = {plain(heading): heading for heading in kept if heading not in (DAY, UNITS)}
    added = added.rename(columns=lambda name: name if name in kept else spelled.get(plain(name), name))
    return added.loc[:, ~added.columns.duplicated()]


def _telling_apart(kept: pd.DataFrame, added: pd.DataFrame, settings: Settings) -> list[str]:
    """Where totals have several rows for a key and period: the order number, or the column in which they differ."""
    keys = [*(heading for heading in key_headings(settings) if heading in kept), DAY]
    shared = [heading for heading in kept if heading in added and heading not in (*keys, UNITS, LATE)]
    rows = kept[kept[LATE].isna()] if LATE in kept else kept
    if not shared or not rows.duplicated(keys).any():
        return []
    if (orders := order_columns(kept, added)) and orders[0] in kept:
        return orders
    worded = (heading for heading in shared if not pd.api.types.is_numeric_dtype(kept[heading]))
    return next(([heading] for heading in worded if not rows.duplicated([*keys, heading]).any()), [])


def _taken(kept: pd.DataFrame, added: pd.DataFrame, overlap: Overlap, told_by: list[str]) -> pd.DataFrame:
    """The export's rows that join the sheet, late lines first, with what was noted beside their earlier versions."""
    stays, late, partners = (each[len(kept) :] for each in (overlap.stays, overlap.late, overlap.partners))
    own = [heading for heading in kept if heading not in (*added, LATE, LINE_COUNT, SUMMED_TO)]
    if own and (partners >= 0).any():
        earlier = kept.iloc[partners].set_axis(added.index)
        same = earlier[UNITS].eq(added[UNITS]).to_numpy()  # a figure, such as a revenue, may rest on the units
        worded = {heading: not pd.api.types.is_numeric_dtype(kept[heading]) for heading in own}
        added = added.assign(**{name: earlier[name].where((partners >= 0) & (same | worded[name])) for name in own})
    if not late.any():
        return added[stays]
    marks = np.full(len(added), None, object)
    marks[late] = [said or UNNUMBERED for said in references(added[late], told_by)]
    added = added.assign(**{LATE: marks})
    return pd.concat([added[late], added[stays & ~late]])


def _note_change(entries: Entries, overlap: Overlap, findings: Findings) -> None:
    counted, units = entries.counted, entries.units
    gone, taken = overlap.gone(entries), overlap.taken(entries)
    paired = overlap.partners >= 0
    swapped = paired | ((entries.per_cell(gone & ~paired) > 0) & (entries.per_cell(taken & ~paired) > 0))
    added, late = units[taken & ~swapped].sum(), units[overlap.late & ~swapped].sum()
    before, after, removed = units[gone & swapped].sum(), units[taken & swapped].sum(), units[gone & ~swapped].sum()
    had = units[counted & entries.old].sum()
    figures = {"added": added, "before": before, "after": after, "removed": removed, "had": had}
    told: dict[str, Any] = {name: figure(value) for name, value in figures.items()}
    told |= {
        "has": figure(had + added + after - before - removed),
        "late": f" ({figure(late)} on late lines)" * bool(late),
    }
    findings.note(CHANGE, warning=round(before + removed - after, 6) > 0, **told)
    if (lacking := counted & entries.old & overlap.stays & overlap.covered & (units > 0)).any():
        items = entries.item_names[np.unique(entries.items[lacking])]
        findings.note(LACKING, units=figure(units[lacking].sum()), items=items)
    if (inside := counted & entries.new & ~overlap.stays).any():
        findings.note(IN_SUMS, units=figure(units[inside].sum()))


def _note_gap(known: Coverage, entries: Entries, findings: Findings) -> None:
    after = known.own_calendar(known.grain).following(1).start
    days = entries.days[entries.new & entries.counted].astype("M8[D]")
    if not len(days := days[days >= after]) or (first := days.min()) == after:
        return
    if known.grain not in (LINES, "day") or not known.explains(after, first - 1, "month"):
        findings.note(GAP, first=after, last=first - 1)
