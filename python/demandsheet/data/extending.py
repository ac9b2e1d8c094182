"""Adding a newer export to the Sales sheet: it replaces the periods that it covers, and no others."""

from dataclasses import replace

import numpy as np
import pandas as pd

from demandsheet.data.calendar import DAYS, PER_YEAR, Calendar
from demandsheet.data.dates import AmbiguousDates, own_period
from demandsheet.data.demand import code_key
from demandsheet.data.errors import InputError
from demandsheet.data.findings import Findings, some
from demandsheet.data.grid import Grid
from demandsheet.data.headings import plain
from demandsheet.data.panel import figure, portions
from demandsheet.data.records import Records, read_records
from demandsheet.data.sales_sheet import (
    DAY,
    MANY_ROWS,
    UNITS,
    key_headings,
    laid_out,
    ledger_of,
    sales_sheet,
    summed_by_day,
    summed_ledger,
)
from demandsheet.data.settings import Settings
from demandsheet.data.timeline import LINES, Coverage, coverage_of, planning_calendar, refuse_strays


def extend_sales(old_grid: Grid, new_grid: Grid, settings: Settings, findings: Findings) -> pd.DataFrame:
    if old_grid.trimmed().height < 2:
        return sales_sheet(new_grid, settings, findings)
    old, old_settings = _read_sheet(old_grid, settings)
    known = coverage_of(old)
    new = _read_export(new_grid, known, settings, findings)
    if bool(old.roles.branch) != bool(new.roles.branch):
        having, lacking = ("The Sales sheet", "this export") if old.roles.branch else ("This export", "the Sales sheet")
        raise InputError(f"{having} has branches, and {lacking} has none. Export the sales as before.", new.source)
    fresh = coverage_of(new)
    refuse_strays(new, known + fresh)
    kept, added = _in_headings(ledger_of(old, old_settings), old_settings, settings, new), ledger_of(new, settings)
    if known.grain in (LINES, "day"):
        span = _span_of_days(known, fresh, settings, new)
        if "Lines" in kept or (known.grain == LINES and len(added) > MANY_ROWS):
            added = summed_by_day(added, new, settings, findings)
    else:
        exported = fresh.own_calendar(_stands_for(fresh, known))
        span = _span_of_periods(known, fresh, exported, new)
        added = _in_periods(added, exported, span, settings, findings)
        own = known.own_calendar(known.grain)
        dated = kept[DAY].notna()
        kept.loc[dated, DAY] = own.first_day(own.position(kept.loc[dated, DAY])).astype("M8[s]")
    first, last = span.start, span.following(1).start - 1
    covered = kept[DAY].between(first, last)
    if (branch := settings.branch or "Branch") in kept:  # an export of one branch says nothing of the others
        codes = pd.Series(kept[branch].unique())
        covered &= kept[branch].isin(codes[codes.map(code_key).isin(set(map(code_key, new.codes.branches)))])
    _note_change(kept[covered], added, known, span, settings, findings)
    spelled = {plain(heading): heading for heading in kept}
    added = added.rename(
        columns=lambda name: name if name in kept or name[0] == "\0" else spelled.get(plain(name), name)
    )
    ledger = pd.concat([kept[~covered], added.loc[:, ~added.columns.duplicated()]], ignore_index=True)
    return laid_out(ledger, not old.date_columns and known.grain != LINES, settings)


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


def _read_sheet(grid: Grid, settings: Settings) -> tuple[Records, Settings]:
    """The columns that the settings name may be those of the new export alone."""
    try:
        return read_records(grid, settings, Findings()), settings
    except InputError as fault:
        unnamed = replace(settings, item=(), date=(), quantity=None, branch=None, category=None)
        try:
            return read_records(grid, unnamed, Findings()), unnamed
        except InputError:
            raise fault from None


def _in_headings(ledger: pd.DataFrame, read_with: Settings, settings: Settings, new: Records) -> pd.DataFrame:
    if read_with is settings:
        return ledger
    if len(settings.item) > 1 or len(settings.date) > 1:
        raise InputError(
            "The Sales sheet lacks the columns that --item or --date names. Export the sales as before.", new.source
        )
    names = {"Item": key_headings(settings)[0], "Branch": settings.branch, "Category": settings.category}
    return ledger.rename(columns={usual: name for usual, name in names.items() if name})


def _part_for_whole(start: np.datetime64, period: str, fresh: Coverage, new: Records) -> InputError:
    return InputError(
        f"This export runs from {fresh.days[0]} to {fresh.days[-1]}, so it holds only part of the {period} from "
        f"{start}, of which the workbook has more. Export whole {period}s.",
        new.source,
    )


def _stands_for(fresh: Coverage, known: Coverage) -> str:
    """One or two dates do not show their period."""
    grain = known.grain
    if fresh.period or len(fresh.days) > 2 or (len(fresh.days) == 2 and grain not in ("day", LINES)):
        return fresh.grain
    if grain in ("day", LINES):
        return grain if np.ptp(fresh.days) < np.timedelta64(28) or fresh.order_lines else fresh.grain
    dated_alike = grain == own_period(np.union1d(known.days[-6:], fresh.days))
    return grain if dated_alike or fresh.grain == "month" else fresh.grain


def _span_of_days(known: Coverage, fresh: Coverage, settings: Settings, new: Records) -> Calendar:
    """The days that an export replaces, on a sheet of order lines or days."""
    if (grain := _stands_for(fresh, known)) not in (LINES, "day"):
        raise InputError(f"The Sales sheet is by day, and this export is by {grain}. Export it as before.", new.source)
    both, first, last = known + fresh, fresh.days[0], fresh.days[-1]
    periods = planning_calendar(known, settings).covering(first, last)
    if periods.period in DAYS:  # monthly exports cut through weeks, whose other days simply stay
        return Calendar("day", first, 1).covering(first, last)
    period, begin, end = periods.period, periods.start, periods.following(1).start - 1
    before, after = (known.days >= begin) & (known.days < first), (known.days > last) & (known.days <= end)
    if after.any() and not both.explains(last + 1, end, period):
        raise _part_for_whole(periods.first_day([periods.length - 1])[0], period, fresh, new)
    # An export that carries on an unfinished period is joined to it, day by day.
    whole = known.explains(known.days[-1] + 1, periods.first_day([1])[0] - 1, period) and known.days[-1] >= first
    if before.any() and whole and not both.explains(begin, first - 1, period):
        raise _part_for_whole(begin, period, fresh, new)
    return Calendar("day", first, 1).covering(begin if whole else first, end)


def _span_of_periods(known: Coverage, fresh: Coverage, own: Calendar, new: Records) -> Calendar:
    """The whole periods that an export holds, on a sheet of totals by week, month or quarter."""
    sheet, period, grain = known.own_calendar(known.grain), known.grain, own.period
    if PER_YEAR[own.period] < PER_YEAR[period] or (
        grain == period and own.start not in sheet.covering(own.start, own.start).dates
    ):
        raise InputError(
            f"The Sales sheet is by {period} from {sheet.start}, and this export by {grain} from {own.start}. "
            "They do not line up. Export the sales as before.",
            new.source,
        )
    first, last = own.start, own.following(1).start - 1
    span = sheet.covering(first, last)
    begin, end, final = span.start, span.following(1).start - 1, span.first_day([span.length - 1])[0]

    def lacks(start: np.datetime64, stop: np.datetime64) -> bool:
        return not fresh.explains(start, stop, period) if own.period == "day" else bool(start <= stop)

    if lacks(begin, first - 1) and begin >= sheet.start:
        raise _part_for_whole(begin, period, fresh, new)
    if lacks(last + 1, end):
        if final < sheet.following(1).start:
            raise _part_for_whole(final, period, fresh, new)
        span = replace(span, length=span.length - 1)
    if lacks(begin, first - 1):
        span = Calendar(period, span.first_day([1])[0], span.length - 1)
    if span.length < 1:
        raise InputError(f"This export holds no whole {period}, and the Sales sheet is by {period}.", new.source)
    return span


def _in_periods(
    ledger: pd.DataFrame, own: Calendar, span: Calendar, settings: Settings, findings: Findings
) -> pd.DataFrame:
    """The export's rows by the sheet's periods, each dated on its first day."""
    undated, ledger = ledger[ledger[DAY].isna()], ledger[ledger[DAY].notna()]
    days = ledger[DAY].to_numpy("M8[D]")
    if own.period == span.period:
        return pd.concat([ledger.assign(**{DAY: span.first_day(span.position(days)).astype("M8[s]")}), undated])
    units, parts = pd.to_numeric(ledger[UNITS], errors="coerce"), []
    for portion in portions(days, own, span):
        moved = {
            DAY: span.first_day(portion.positions).astype("M8[s]"),
            UNITS: ledger[UNITS].where(units.isna(), units * portion.shares),
        }
        parts.append(
            ledger.assign(**moved)[(portion.shares > 0) & (portion.positions >= 0) & (portion.positions < span.length)]
        )
    keys = [heading for heading in key_headings(settings) if heading in ledger]
    details = [heading for heading in ledger if heading in (settings.category or "Category", "Description", "Price")]
    summed = summed_ledger(pd.concat(parts)[[*keys, *details, DAY, UNITS]], keys)
    left = units.sum() - pd.to_numeric(summed[UNITS], errors="coerce").sum()
    findings.add(
        f"The Sales sheet is by {span.period}, so the export was summed to whole {span.period}s.",
        f"Its other {figure(left)} units were left out: export them again when their {span.period} is over."
        if round(left, 6)
        else "No unit is lost.",
        sheet="Sales",
        warning=bool(round(left, 6)),
    )
    return pd.concat([summed, undated[summed.columns]])


def _note_change(
    replaced: pd.DataFrame, added: pd.DataFrame, known: Coverage, span: Calendar, settings: Settings, findings: Findings
) -> None:
    def units(ledger: pd.DataFrame) -> pd.Series:
        return pd.to_numeric(ledger[UNITS], errors="coerce")

    first, last = span.start, span.following(1).start - 1
    findings.add(
        f"The new export covers {first} to {last}, with {figure(units(added).sum())} units.",
        f"They replace the {figure(units(replaced).sum())} units that Sales had in that time. The rest is kept.",
        sheet="Sales",
    )
    item = key_headings(settings)[0]
    listed = set(map(code_key, added[item].unique()))
    if gone := [code for code in replaced.loc[units(replaced) > 0, item].unique() if code_key(code) not in listed]:
        findings.add(
            f"The new export lacks {some(gone)}, which had sales in the time that it covers.",
            "Those sales were removed. If the export was filtered, refresh again with a full one.",
            sheet="Sales",
            warning=True,
        )
    after = known.own_calendar(known.grain).following(1).start
    if after < first and (known.grain not in (LINES, "day") or not known.explains(after, first - 1, "month")):
        findings.add(
            f"Nothing covers {after} to {first - 1}, between the old sales and the new.",
            "Refresh with an export of that time too.",
            sheet="Sales",
            warning=True,
        )
