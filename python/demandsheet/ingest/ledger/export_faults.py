"""Stopping at an export that has probably gone wrong: it removes much, or is foreign, filtered or cut off."""

import numpy as np
import pandas as pd

from demandsheet.core.arrays import Ints, Mask
from demandsheet.core.calendar import Calendar
from demandsheet.core.errors import InputError, Place
from demandsheet.core.findings import some
from demandsheet.core.keys import code_key, label
from demandsheet.core.periods import PERIODS
from demandsheet.ingest.ledger.entries import Entries, Overlap, numbered, total
from demandsheet.ingest.sales.panel import figure
from demandsheet.io.grid import cell_text

FAR_MORE = 2  # times the units supplied
CORRECTED_CELLS = 2  # that may fall by any amount, as a mistyped order does
LOST_LINES, FEW_LOST = 0.25, 10  # a share of a month's lines, and a number, that cancellations do not reach
FILTERED = 0.8  # of the lines lost, which are of kinds that the export lacks
THINNED = 0.03  # of the summed lines and their units, lost over most days
OTHER_UNIT = 10  # times the figures that it replaces, which no correction of them all reaches
KNOWN_ITEMS = 0.2  # of an export's
FEWEST_DAYS = 5  # with sales, in which a steady seller is expected
MOST_BLOCKS, FEWEST_BLOCKS = 6, 3  # earlier stretches of the same length, in each of which it sold
STEADY_UNITS, STEADY_FLOOR = 5, 0.25  # its mean, and its least as a share of that
CHANCE = 0.01  # that a steady seller or branch just has no order on these days
SEVERAL = 3
YEAR = PERIODS["day"].year


def refuse_faulty(
    entries: Entries,
    overlap: Overlap,
    details: pd.DataFrame,
    periods: Calendar,
    totals: bool,
    today: np.datetime64,
    place: Place,
) -> None:
    """`details` are the entries' other columns. `periods` are those of the sheet's `totals`, or else those planned."""
    fault = (
        _foreign(entries)
        or _removes_much(entries, overlap)
        or _filtered(entries, overlap, details)
        or _thinned(entries, overlap)
        or _doubled(entries)
        or _inflated(entries, overlap)
        or _cut_off(entries, overlap, periods, totals, today)
    )
    if fault:
        raise InputError(
            f"{fault} Nothing was changed. Export the sales in full, or add --replace if it is meant.", place
        )


def _dates(days: Ints) -> str:
    first, last = np.array([days.min(), days.max()]).astype("M8[D]")
    return f"on {first}" if first == last else f"from {first} to {last}"


def _foreign(entries: Entries) -> str:
    exported = np.unique(entries.items[entries.new & entries.counted])
    unknown = np.setdiff1d(exported, entries.items[entries.old])
    if len(unknown) <= (1 - KNOWN_ITEMS) * len(exported):
        return ""
    return (
        f"The Sales sheet knows {len(exported) - len(unknown):,} of this export's {len(exported):,} items, and not "
        f"{some(entries.item_names[unknown])}. They would be planned beside its own."
    )


def _removes_much(entries: Entries, overlap: Overlap) -> str:
    gone, taken = overlap.gone(entries), overlap.taken(entries)
    sold = np.maximum(entries.units, 0)
    if overlap.unlike.any():
        return (
            f"This export has lines for nearly every day {_dates(entries.days[overlap.unlike])}, but lacks "
            f"{overlap.unlike.sum():,} rows that Sales has then, so {figure(sold[overlap.unlike].sum())} units would "
            "be removed. If its lines are further sales, paste them under those on Sales."
        )
    doubted = gone if sold[gone].sum() > FAR_MORE * sold[taken].sum() else np.zeros_like(gone)
    if gone.any() and not doubted.any():
        months = numbered(entries.days.astype("M8[D]").astype("M8[M]").astype(np.int64))
        instead = taken & (total(numbered(entries.days), gone) > 0)
        for groups in (np.zeros_like(months), months):
            doubted = doubted | (gone & _shrinks(entries, groups, gone, instead))
    if not doubted.any():
        return ""
    supplied = sold[taken & np.isin(entries.days, entries.days[doubted])].sum()
    return (
        f"This export would remove {figure(sold[doubted].sum())} units {_dates(entries.days[doubted])}, and supplies "
        f"only {figure(supplied)} in their place."
    )


def _shrinks(entries: Entries, groups: Ints, gone: Mask, taken: Mask) -> Mask:
    """Whether each row's group loses most of its units, or many of its lines."""
    sold = np.maximum(entries.units, 0)
    losses = entries.per_cell(gone, sold) - entries.per_cell(taken, sold)
    rows = np.flatnonzero(gone & (losses > 0))
    rows = rows[np.unique(entries.cells[rows], return_index=True)[1]]
    largest = np.zeros_like(gone)
    largest[rows] = (
        pd.Series(losses[rows]).groupby(groups[rows]).rank(method="first", ascending=False) <= CORRECTED_CELLS
    )
    removed, supplied = total(groups, gone, sold), total(groups, taken, sold)
    far_more = removed - total(groups, largest, losses) > FAR_MORE * supplied + 1e-6
    lines = total(groups, gone, entries.lines)
    lost = lines - total(groups, taken, entries.lines)
    return far_more | ((lost > np.maximum(LOST_LINES * lines, FEW_LOST)) & (supplied < (1 - LOST_LINES / 2) * removed))


def _filtered(entries: Entries, overlap: Overlap, details: pd.DataFrame) -> str:
    """Cancellations fall anywhere. A filter takes every line of a kind, such as a country's, day after day."""
    gone, new = overlap.gone(entries), entries.counted & entries.new
    lost = (
        gone & (overlap.partners < 0) & (entries.per_cell(gone, entries.units) != entries.per_cell(new, entries.units))
    )
    if lost.sum() <= FEW_LOST:
        return ""

    def lacking(kinds: Ints) -> Mask:
        rows = lost & (kinds >= 0) & ~np.isin(kinds, kinds[new])
        rows &= 2 * total(kinds + 1, lost) > total(kinds + 1, gone)  # else they came again, as with a new status
        days = pd.Series(entries.days[rows]).groupby(kinds[rows]).nunique()
        return rows & bool(days.max() >= FEWEST_DAYS and rows.sum() >= FILTERED * lost.sum())

    # Lines that come again in another form, as after a renaming, are not lost.
    if (entries.per_cell(new, entries.lines) < entries.per_cell(gone, entries.lines))[lost].mean() < FILTERED:
        return ""
    for heading in details.nunique().sort_values().index:  # a country says more than its customers
        found, distinct = pd.factorize(details[heading])
        names = np.array([*map(cell_text, distinct), ""], object)
        kinds = np.where(names == "", -1, pd.factorize(np.array(list(map(code_key, names)), object))[0])[found]
        if (kinds[new] >= 0).any() and (rows := lacking(kinds)).any():
            what = f"lines with {heading} {some(pd.Series(names[found[rows]]).value_counts().index)}"
            break
    else:
        what, rows = "returns", lacking(np.where(entries.units < 0, 0, -1))
    if not rows.any():
        return ""
    return (
        f"This export looks filtered: it has no {what}, so {figure(abs(entries.units[rows].sum()))} units "
        f"{_dates(entries.days[rows])} would be removed."
    )


def _thinned(entries: Entries, overlap: Overlap) -> str:
    """Sums have lost the columns that would show a filter. It still shows by taking lines off most days."""
    gone, taken = overlap.gone(entries), overlap.taken(entries)
    if not (entries.lines[gone] > 1).any():
        return ""
    amounts = pd.DataFrame({"lines": entries.lines, "units": np.maximum(entries.units, 0)})
    had = amounts[gone].groupby(entries.days[gone]).sum()
    lost = had - amounts[taken].groupby(entries.days[taken]).sum().reindex(had.index, fill_value=0)
    days = had.index[(lost > 0).all(axis=1)].to_numpy()
    if len(days) < max(2 * FEWEST_DAYS, len(had) / 2) or (lost.sum() <= THINNED * had.sum()).any():
        return ""
    return (
        f"This export looks filtered: it has fewer lines than Sales on {len(days):,} days {_dates(days)}, so "
        f"{figure(lost['units'].sum())} units would be removed."
    )


def _doubled(entries: Entries) -> str:
    """An export that was written twice into one file. Lines that are often alike are so on the sheet too."""
    alike, sold = numbered(entries.cells, entries.references, entries.units), entries.counted & (entries.units > 0)
    old, new = sold & entries.old, sold & entries.new
    if new.sum() <= FEW_LOST or (total(alike, new)[new] % 2).any() or (entries.lines[old] > 1).any():
        return ""
    return "This export has each of its rows twice." if 2 * (total(alike, old)[old] > 1).sum() < old.sum() else ""


def _inflated(entries: Entries, overlap: Overlap) -> str:
    """As with pieces for dozens, or grams for kilos. A few corrections do not move the median."""
    gone, taken = overlap.gone(entries), overlap.taken(entries)
    had, has = entries.per_cell(gone, entries.units), entries.per_cell(taken, entries.units)
    rows = np.flatnonzero(gone & (had > 0) & (entries.days < entries.days[entries.counted & entries.old].max()))
    rows = rows[np.unique(entries.cells[rows], return_index=True)[1]]
    if len(rows) <= FEW_LOST or np.median(has[rows] / had[rows]) <= OTHER_UNIT:
        return ""
    return (
        f"This export has {figure(has[rows].sum())} units {_dates(entries.days[rows])} in place of "
        f"{figure(had[rows].sum())}, as if it counted in another unit."
    )


def _cut_off(entries: Entries, overlap: Overlap, periods: Calendar, totals: bool, today: np.datetime64) -> str:
    """Judged on the sales as they would then stand, so that one branch's export may follow another's."""
    rows = entries.counted & overlap.stays
    before = entries.days[entries.counted & entries.old].max()
    days = np.unique(entries.days[rows])
    end = periods.first_day(periods.position([today]))[0] if totals else today
    days = days[days < end.astype(np.int64)]
    if not len(days) or days[-1] <= before:
        return ""
    start = periods.first_day(periods.position(days[-1:].astype("M8[D]")))[0].astype(np.int64)
    known = int((days <= before).sum())
    last = 1 if totals else max(FEWEST_DAYS, int((days >= max(start, before + 1)).sum()))
    whole = max(last, min(len(days) - known, known // FEWEST_BLOCKS))
    # What an export of several periods lacks throughout is steady only in the time before it.
    tests = {(length, min(until, len(days) - length)) for length in (last, whole) for until in (len(days), known)}
    period = periods.period if totals else ""
    return next(filter(None, (_absent(entries, rows, days, *test, period) for test in sorted(tests))), "")


def _absent(entries: Entries, rows: Mask, days: Ints, length: int, until: int, period: str) -> str:
    """Who sold steadily in stretches of `length` of the `days[:until]`, and not in the last. Totals have a `period`."""
    if (blocks := min(MOST_BLOCKS, until // length)) < FEWEST_BLOCKS:
        return ""
    bounds = np.append(days[until - length * blocks : until : length], [days[-length], days[-1] + 1])
    sold = np.where(rows, np.maximum(entries.units, 0), 0)
    slack = (days[-1] - days[-2]) // 2 if period else 0
    last_year = (entries.days >= bounds[-2] - YEAR - slack) & (entries.days <= days[-1] - YEAR + slack)
    between = (entries.days >= days[until]) & (entries.days < bounds[-2])
    recent = rows & (entries.days >= bounds[0]) & (entries.days < bounds[-1]) & ~between
    earlier = recent & (entries.days < bounds[-2]) & (sold > 0)
    block = np.searchsorted(bounds, entries.days[recent], "right") - 1

    def missing(groups: Ints) -> tuple[Ints, int, bool]:
        """The steady groups that are absent, how many are steady, and whether fewer sell than ever."""
        count = groups.max() + 1
        units = np.bincount(groups[recent] * (blocks + 1) + block, sold[recent], count * (blocks + 1)).reshape(
            count, -1
        )
        mean = units[:, :-1].mean(axis=1)
        steady = (mean >= STEADY_UNITS) & (units[:, :-1].min(axis=1) >= STEADY_FLOOR * mean)
        selling_days = np.bincount(pd.unique(entries.days[earlier] * count + groups[earlier]) % count, minlength=count)
        steady &= (1 - selling_days / (blocks * length)) ** length < CHANCE
        older = np.bincount(groups, sold * (entries.days < bounds[-2] - YEAR - slack)) > 0
        steady &= ~older | (np.bincount(groups, sold * last_year) > 0)  # else its season ends here
        absent = units[:, -1] == 0
        if steady.sum() < SEVERAL and (units[:, -1].any() or count == 1):  # a 0 that is written down is believed
            absent &= np.bincount(groups[recent][block == blocks], minlength=count) == 0
        selling = (units > 0).sum(axis=0)
        return np.flatnonzero(steady & absent), int(steady.sum()), bool(selling[-1] < selling[:-1].min())

    when = (
        f"in the {period}{'s' * (length > 1)} from {days[-length].astype('M8[D]')}"
        if period
        else _dates(days[-length:])
    )
    sites, _, _ = missing(entries.sites)
    # A branch of one or two items that writes down a 0 has run out of them.
    written = pd.Series(entries.keys[recent][block == blocks]).groupby(entries.sites[recent][block == blocks]).nunique()
    sites = np.setdiff1d(sites, written.index[written < SEVERAL])
    if len(sites) and len(entries.site_names) > 1:
        return f"This export looks cut off: it has no sales {when} for {some(entries.site_names[sites])}."
    keys, steady, fewer = missing(entries.keys)
    if not (len(keys) and fewer and 2 * len(keys) >= steady):
        return ""
    first = np.unique(entries.keys, return_index=True)[1][keys]
    places = entries.site_names[entries.sites[first]], entries.channel_names[entries.channels[first]]
    names = map(label, entries.item_names[entries.items[first]], *places)
    return (
        f"This export looks cut off: it has no sales {when} for {len(keys):,} of the {steady:,} steady sellers "
        f"({some(names)})."
    )
