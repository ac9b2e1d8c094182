"""An export as a sheet of totals by week, month or quarter can take it: whole periods, and late lines."""

import numpy as np
import pandas as pd

from demandsheet.core.arrays import Mask
from demandsheet.core.calendar import Calendar
from demandsheet.core.errors import InputError, Place
from demandsheet.core.findings import Findings, Topic
from demandsheet.core.periods import PERIODS
from demandsheet.core.settings import Settings
from demandsheet.ingest.headings import LATE
from demandsheet.ingest.ledger.entries import SOLD, numbered, order_columns, references, side_by_side, total
from demandsheet.ingest.ledger.sales_sheet import DAY, UNITS, group_headings, key_headings, summed_ledger
from demandsheet.ingest.sales.panel import figure
from demandsheet.ingest.sales.timeline import Coverage

FEW_DAYS, FEW_LINES = 2, 2
WORKING_DAYS = 5
SMALL_PART = 3  # times less
SCATTERED = 3  # times fewer days with a line than in the export's fullest period

_SUMMED = "The Sales sheet is by {period}, so the export was summed to whole {period}s."
_PART = _SUMMED + " It holds only part of the {period} from {starts:some}, with {units} units."
WHOLE = Topic("export_in_periods", _SUMMED, "No unit is lost.", "Sales")
PART_KNOWN = Topic("export_part_known", _PART, "Sales keeps the figures that it had for the whole.", "Sales")
PART_LEFT = Topic(
    "export_part_left", _PART, "They were left out: export the whole {period} once it is over.", "Sales", warning=True
)
STRAY = Topic(
    "export_stray_total",
    "For the {period} from {starts:some}, the export has figures far below those on Sales.",
    f"They were added, and marked under {LATE}. If one is the new total, delete the old figure on Sales.",
    "Sales",
    warning=True,
)


def on_first_days(ledger: pd.DataFrame, periods: Calendar) -> pd.DataFrame:
    days = ledger[DAY].to_numpy("M8[D]")
    days[~np.isnat(days)] = periods.first_day(periods.position(days[~np.isnat(days)]))
    return ledger.assign(**{DAY: days.astype("M8[s]")})


def in_periods(
    kept: pd.DataFrame,
    added: pd.DataFrame,
    sheet: Calendar,
    own: Calendar,
    settings: Settings,
    findings: Findings,
    place: Place,
) -> pd.DataFrame:
    """`added`, whose rows stand for the periods of `own`, in those of `sheet`, as `kept` is."""
    period = sheet.period
    if PERIODS[own.period].per_year < PERIODS[period].per_year or (
        own.period == period and own.start not in sheet.covering(own.start, own.start).dates
    ):
        raise InputError(
            f"The Sales sheet is by {period} from {sheet.start}, and this export by {own.period} from {own.start}. "
            "They do not line up. Export the sales as before."
            + ' If its dates are the weeks\' last days, head them "Week ending".'
            * (own.period == period == "week"),
            place,
        )
    if own.period == period:
        dated = on_first_days(added, sheet)
        strays = _no_totals(kept, dated, sheet, settings)
        if (doubtful := strays & (pd.to_numeric(dated[UNITS], errors="coerce") > 0).to_numpy()).any():
            findings.note(STRAY, period=period, starts=np.unique(dated[DAY].to_numpy("M8[D]")[doubtful]))
        return _marked(dated, added, strays, [])
    late = _late(kept, added, sheet, settings) if own.period == "day" else np.zeros(len(added), bool)
    lates = _marked(on_first_days(added, sheet), added, late, order_columns(kept, added))[late]
    body = added[~late & added[DAY].notna()]
    keys = [heading for heading in key_headings(settings) if heading in added]
    details = [*group_headings(added, settings), *added.columns.intersection(["Description", "Price"])]
    columns = [*keys, *details, *(settings.date if len(settings.date) > 1 else ()), DAY, UNITS]
    parts = [lates[[*columns, LATE]]] if late.any() else []
    if len(body):
        whole, partial = _in_whole_periods(kept, body[columns], own, sheet, settings)
        if whole.empty and not parts:
            raise InputError(
                f"This export holds only part of the {period} from {partial[DAY].min().date()}, and the Sales sheet "
                f"is by {period}. Export whole {period}s.",
                place,
            )
        _note_partial(partial, kept, period, findings)
        parts.append(summed_ledger(whole, keys))
    return pd.concat([*parts, added.loc[added[DAY].isna(), columns]], ignore_index=True)


def _marked(ledger: pd.DataFrame, dated: pd.DataFrame, late: Mask, orders: list[str]) -> pd.DataFrame:
    """The mark holds what the sheet has no column for, so that the line is known when it comes again."""
    if not late.any():
        return ledger
    said, marks = references(dated[late], orders), np.full(len(ledger), None, object)
    marks[late] = np.where(said == "", SOLD, said) + " on " + dated[late][DAY].dt.strftime("%Y-%m-%d").to_numpy(object)
    return ledger.assign(**{LATE: marks})


def _no_totals(kept: pd.DataFrame, added: pd.DataFrame, sheet: Calendar, settings: Settings) -> Mask:
    """Stray rows that cannot be their period's new total: returns, and a small part of what the key always sells."""
    entries = side_by_side(kept, added, [], settings)
    new, old = entries.new & entries.counted, entries.old & entries.counted & ~entries.late & entries.in_export
    units, had = entries.units, entries.per_cell(old, entries.units)
    new &= had > 0
    if not (new & (SMALL_PART * units < had)).any():
        return np.zeros(len(added), bool)
    periods, at = numbered(entries.days), sheet.position(entries.days.astype("M8[D]"))
    skipped = np.setdiff1d(at[old], at[entries.new & entries.counted])
    stray = (2 * total(periods, new) < total(periods, old)) | np.isin(at + 1, skipped)
    least = pd.Series(units[old]).groupby(entries.keys[old]).quantile(0.25).reindex(entries.keys).to_numpy()
    small = (units > 0) & (SMALL_PART * units < np.minimum(had, least)) & (entries.per_cell(old) == 1)
    returned = (units < 0) & (total(periods, new & (units >= 0)) == 0)
    return (new & (returned | (stray & small & (entries.per_cell(new) == 1))))[entries.new]


def _late(kept: pd.DataFrame, added: pd.DataFrame, sheet: Calendar, settings: Settings) -> Mask:
    """The lines of periods for which the export has far fewer days and units than the sheet leads one to expect."""
    entries = side_by_side(kept, added, [], settings)
    new, old = entries.new & entries.counted, entries.old & entries.counted & ~entries.late & entries.in_export
    days = np.unique(entries.days[new]).astype("M8[D]")
    periods = sheet.covering(days[0], days[-1])
    at = periods.position(entries.days.astype("M8[D]"))
    old &= (at >= 0) & (at < periods.length)
    had, has = (np.bincount(at[rows], np.abs(entries.units[rows]), periods.length) for rows in (old, new))
    bounds = np.clip(periods.first_day(np.arange(periods.length + 1)), days[0], days[-1] + 1)
    spanned, filled = np.diff(bounds).astype(np.int64), np.bincount(periods.position(days), minlength=periods.length)
    few, body = filled <= FEW_DAYS, int(filled.argmax())
    per_day = np.bincount(at[new], minlength=periods.length) / np.maximum(filled, 1)
    little = 2 * has * periods.days < had * spanned
    scattered = SCATTERED * filled * spanned[body] < filled[body] * spanned
    apart = np.append((filled[1:] == 0) & (had[1:] > 0), False)  # the export then skips a period with sales
    alone = few[body] & (per_day <= FEW_LINES) & (2 * has < had)  # an export of nothing but late lines
    late = (had > 0) & ((scattered & (few | little)) | (few & (apart | alone | (2 * per_day < per_day[body]))))
    # A slow seller's whole period looks the same, but then the sheet has about as much of it.
    theirs = old & (total(numbered(entries.keys, at), new) > 0)
    own = np.bincount(at[theirs], np.abs(entries.units[theirs]), periods.length)
    late &= (2 * has < own) | (apart & ~np.isclose(has, own)) | ((2 * has > 3 * own) & (np.arange(periods.length) == 0))
    on_sheet = np.isin(periods.dates.astype(np.int64), entries.days[entries.old & entries.counted])
    late |= on_sheet & (had == 0) & few
    return (new & late[np.clip(at, 0, periods.length - 1)])[entries.new]


def _in_whole_periods(
    kept: pd.DataFrame, body: pd.DataFrame, own: Calendar, sheet: Calendar, settings: Settings
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The rows by the sheet's periods: those of whole periods, and those at the ends of a stretch that are not."""
    days, units = body[DAY].to_numpy("M8[D]"), pd.to_numeric(body[UNITS], errors="coerce")
    parts = []
    for portion in sheet.portions(days, own):
        moved = {
            DAY: sheet.first_day(portion.positions).astype("M8[s]"),
            UNITS: body[UNITS].where(units.isna(), units * portion.shares),
        }
        parts.append(body.assign(**moved)[portion.shares > 0])
    rows = pd.concat(parts)
    distinct, counts = np.unique(days, return_counts=True)
    coverage, positions = Coverage(distinct, counts, True, None), own.position(distinct)
    firsts, lasts = own.first_day(positions), own.first_day(positions + 1) - 1

    entries = side_by_side(kept, rows, [], settings)

    def lacks(start: np.datetime64, stop: np.datetime64) -> bool:
        """Days without a line may be a holiday. They are not taken for one if the sheet has more for the period."""
        if own.period != "day" or stop < start:
            return bool(start <= stop)
        within = entries.counted & entries.in_export & (entries.days == sheet.covering(start, stop).start.astype(int))
        less = entries.units[within & entries.new].sum() < entries.units[within & entries.old].sum() - 1e-6
        open_days = np.isin(np.arange(7), (distinct.astype(np.int64) + 3) % 7) | (np.arange(7) < WORKING_DAYS)
        return bool(less and np.busday_count(start, stop + 1, open_days)) or not coverage.explains(
            start, stop, sheet.period
        )

    held, partial = np.unique(sheet.position(rows[DAY])), []
    for position in held.tolist():
        begin, after = sheet.first_day([position, position + 1])
        opens = position - 1 not in held and lacks(begin, firsts[lasts >= begin][0] - 1)
        if opens or (position + 1 not in held and lacks(lasts[firsts < after][-1] + 1, after - 1)):
            partial.append(position)
    is_partial = np.isin(sheet.position(rows[DAY]), partial)
    return rows[~is_partial], rows[is_partial]


def _note_partial(partial: pd.DataFrame, kept: pd.DataFrame, period: str, findings: Findings) -> None:
    there = partial[DAY].isin(kept.loc[kept[UNITS].notna(), DAY].unique())
    if partial.empty:
        findings.note(WHOLE, period=period)
    for topic, rows in ((PART_KNOWN, partial[there]), (PART_LEFT, partial[~there])):
        if len(rows):
            units, starts = pd.to_numeric(rows[UNITS], errors="coerce").sum(), np.unique(rows[DAY].to_numpy("M8[D]"))
            findings.note(topic, period=period, starts=starts, units=figure(units))
