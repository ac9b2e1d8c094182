"""Which rows of the Sales sheet an export replaces. A row goes only where the export plainly holds its successor.

An export's first and last date say little, since one late line stretches them. So it covers a day only inside a run of
days for which it brings most of the sheet's lines again. Elsewhere a line replaces its own earlier version, or is added
and marked as late. The mark keeps it from counting as cover when the export comes again.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from demandsheet.core.arrays import Ints, Mask
from demandsheet.ingest.ledger.entries import UNDATED, Entries, Overlap, numbered, pair, total

RUN_DAYS = 5  # in a row, that late lines do not fill by chance
RECOGNISED_CELLS = 3  # that make a shorter run certain
HOLE, BESIDE_HOLE = 2, 3  # days whose orders may all have been cancelled, and the full days around them
ABOUT = 0.2  # a day's units, give or take this share, in fewer lines: the export is summed
THIN_DAYS, THIN_SHARE = 10, 0.2  # lines on every day, too many to be late and too few or too unlike to be the same
FEW_LINES = 2
SAMPLE, NEARLY_ALL, BY_CHANCE = 10, 0.9, 0.5  # stray lines, and the shares of them that equal a line on the sheet


def overlap_of_totals(entries: Entries) -> Overlap:
    """A figure replaces that of its key and period. Where a period has a row per customer, say, that row's."""
    counted, partners = entries.counted, np.full(len(entries.new), -1)
    usual = counted & ~entries.late
    old, new = usual & entries.old, usual & entries.new
    periods = numbered(entries.sites, entries.days)
    brought = total(periods, new)
    covered = (2 * brought > total(periods, old & entries.in_export)) & (brought > FEW_LINES)
    told_apart = entries.references > 0
    whole = (entries.per_cell(new) > 0) & (covered | (entries.per_cell(new & told_apart) == 0))
    marked = entries.old & entries.late & counted, entries.new & entries.late
    pair(partners, *marked, entries.cells, entries.references, entries.units)
    pair(partners, marked[0] & entries.ordered, marked[1], entries.cells, entries.references, entries.units < 0)
    pair(partners, old, new, entries.cells, entries.references)
    gone = entries.old & counted & (whole | (partners >= 0))
    stays = _with_uncounted(entries, counted & ~gone)
    return Overlap(stays, entries.new & entries.late, partners, covered, np.zeros_like(covered))


def overlap_of_lines(entries: Entries, daily_totals: bool) -> Overlap:
    """With `daily_totals`, a row is all of its key's day, so it is a correction and never a late line."""
    partners, by_reference, in_sums = _same_lines(entries)
    counted, paired = entries.counted, partners >= 0
    marked = entries.late | (paired & entries.late[partners])
    old, new = counted & entries.old & ~marked, counted & entries.new & ~marked
    known = paired | in_sums

    had, has = entries.per_cell(old, entries.lines), entries.per_cell(new, entries.lines)
    sizes = np.abs(entries.units)
    had_units, has_units = entries.per_cell(old, sizes), entries.per_cell(new, sizes)
    recognised = (2 * entries.per_cell(old & known, entries.lines) >= had) & (had > 0)
    referenced = entries.references > 0
    by_number = (entries.per_cell(old & referenced) > 0) & (entries.per_cell(new & referenced) > 0)
    alike = np.where(
        by_number,
        (has == had) & np.isclose(has_units, had_units),  # the same lines, numbered anew
        (2 * has > had) | (np.abs(has_units - had_units) < ABOUT * had_units),
    )
    cells = _Cells(old & entries.in_export, new, recognised | alike, recognised)
    runs = _runs(entries, entries.sites, cells, lenient=True)
    if (rest := new & ~runs.inside & (had > 0)).any():  # one item's history may come with everyone's last month
        runs |= _runs(entries, entries.keys, cells.among(total(entries.keys, rest) > 0), lenient=False)
    thin = _thin(entries, cells, runs)

    # Where the sheet has no order numbers, stray lines may have been sent before. Those that can be checked decide.
    stray = new & ~(runs.inside | runs.fresh | thin) & (entries.per_cell(old & referenced) == 0)
    checked = stray & (had <= 1)
    resent = stray & bool(checked.sum() >= SAMPLE and known[checked].mean() >= NEARLY_ALL)
    if checked.sum() >= SAMPLE and known[checked].mean() < BY_CHANCE:
        by_chance = known & ~marked & (entries.per_cell(stray) > 0)
        known, partners = known & ~by_chance, np.where(by_chance, -1, partners)

    whole = (runs.interior & _key_is_there(entries, cells, runs.inside, has)) | thin
    # An export may begin or end within a day, so there a line goes only if another takes its place.
    summed = entries.per_cell(old & (entries.lines > 1)) > 0
    edge = ~whole & (runs.edge | (runs.beside & summed))
    renumbered = 2 * (by_reference & new).sum() < (new & by_number & runs.inside).sum()
    succeeded = (has >= had) | np.isclose(has_units, had_units)
    corrected = edge & succeeded & (renumbered | ~by_number) & (entries.per_cell(new & ~known) > 0)
    if daily_totals:
        corrected |= entries.per_cell(new & (entries.units >= 0)) > 0
    gone = counted & entries.old & (known | (whole & entries.in_export) | (corrected & ~marked))
    in_a_sum = new & ~known & (edge | resent) & summed & ~corrected & (entries.per_cell(old & ~gone) > 0)
    late = entries.new & counted & ~(known | whole | corrected | runs.edge | runs.fresh) & ~(daily_totals & (had == 0))
    late |= entries.new & marked & (~whole | (entries.lines > 1).any())
    stays = _with_uncounted(entries, counted & ~gone & ~in_a_sum)
    return Overlap(stays, late & stays, partners, runs.inside | thin, thin & gone & ~known)


def _same_lines(entries: Entries) -> tuple[Ints, Mask, Mask]:
    """Each line's partner, those found by their order number, and the sums that were found with their lines."""
    partners, units, cells = np.full(len(entries.new), -1), entries.units, entries.cells
    single = entries.counted & (entries.lines == 1)
    old, new = single & entries.old, single & entries.new
    old, new = old & (entries.per_cell(new) > 0), new & (entries.per_cell(old) > 0)
    referenced = entries.references > 0
    by_reference = pair(partners, old & referenced, new, cells, entries.references, units)
    by_reference |= pair(partners, old & referenced, new, cells, entries.references, units < 0)
    pair(partners, old & entries.late & ~referenced, new, cells, units)
    in_sums = _in_sums(entries, entries.counted & (partners < 0) & ~entries.late)
    pair(partners, old & ~referenced & ~in_sums, new & ~in_sums, cells, units)
    pair(partners, old & ~in_sums, new & ~referenced & ~in_sums, cells, units)
    return partners, by_reference, in_sums


def _in_sums(entries: Entries, free: Mask) -> Mask:
    """A sum on the sheet is known again by the export's first lines of that day, which add up to it."""
    free = free & (entries.per_cell(free & entries.old & (entries.lines > 1)) > 0)
    old, new = free & entries.old, free & entries.new
    running = (
        pd.DataFrame({"lines": entries.lines[new], "units": entries.units[new]}).groupby(entries.cells[new]).cumsum()
    )
    lines, units = entries.per_cell(old, entries.lines)[new], entries.per_cell(old, entries.units)[new]
    reached, first = np.zeros_like(new), np.zeros_like(new)
    reached[new] = (running["lines"] == lines) & np.isclose(running["units"], units)
    first[new] = running["lines"] <= lines
    return (old | first) & (entries.per_cell(reached) > 0)


@dataclass(frozen=True)
class _Cells:
    """The rows that count as evidence, and what the export has of each row's key and day."""

    old: Mask
    new: Mask
    supplied: Mask  # about as much as the sheet
    recognised: Mask  # the very lines

    def among(self, rows: Mask) -> "_Cells":
        return _Cells(self.old & rows, self.new & rows, self.supplied, self.recognised)


@dataclass(frozen=True)
class _Runs:
    """Where each row's day lies."""

    interior: Mask
    edge: Mask  # a run's first or last day
    beside: Mask  # the sheet's day before or after a run
    fresh: Mask  # in a stretch that the sheet does not have

    @property
    def inside(self) -> Mask:
        return self.interior | self.edge

    def __or__(self, other: "_Runs") -> "_Runs":
        """What these runs leave open is taken from the others."""
        rest = ~self.inside
        return _Runs(self.interior | (other.interior & rest), self.edge | (other.edge & rest), self.beside, self.fresh)


def _days(entries: Entries, groups: Ints, cells: _Cells) -> tuple[pd.DataFrame, Ints]:
    """A row for each group and day with evidence, in order and indexed by a stamp; and each entry's stamp."""
    stamps = groups * (-4 * UNDATED) + entries.days - UNDATED
    share = np.where(cells.old, 1 / np.maximum(entries.per_cell(cells.old), 1), 0)  # so that a cell counts once
    counts = {
        "cells": share,
        "supplied": share * cells.supplied,
        "recognised": share * cells.recognised,
        "had": cells.old * entries.lines,
        "has": cells.new * entries.lines,
    }
    rows = cells.old | cells.new
    table = pd.DataFrame({name: values[rows] for name, values in counts.items()}).groupby(stamps[rows]).sum().round(6)
    spans = pd.Series(entries.spans[rows]).groupby(stamps[rows]).max()
    return table.assign(group=table.index // (-4 * UNDATED), span=spans), stamps


def _streaks(groups: Ints, states: Mask) -> Ints:
    return np.cumsum(np.append(True, (groups[1:] != groups[:-1]) | (states[1:] != states[:-1]))[: len(groups)]) - 1


def _bridged(groups: Ints, full: Mask) -> Mask:
    streaks = _streaks(groups, full)
    lengths, first = np.bincount(streaks), np.unique(streaks, return_index=True)[1]
    holes = np.zeros(len(lengths), bool)
    holes[1:-1] = (lengths[1:-1] <= HOLE) & (np.minimum(lengths[:-2], lengths[2:]) >= BESIDE_HOLE)
    holes[1:-1] &= groups[first[:-2]] == groups[first[2:]]
    return full | holes[streaks]


def _within(stamps: Ints, firsts: Ints, lasts: Ints) -> Mask:
    return np.searchsorted(firsts, stamps, "right") > np.searchsorted(lasts, stamps, "left")


def _ends(streaks: Ints, chosen: Mask) -> tuple[Ints, Ints]:
    changes = np.diff(streaks, prepend=-1, append=-1) != 0
    return np.flatnonzero(changes[:-1] & chosen), np.flatnonzero(changes[1:] & chosen)


def _runs(entries: Entries, groups: Ints, cells: _Cells, lenient: bool) -> _Runs:
    """`lenient` lets new days vouch for a short overlap. Among thousands of keys, that would happen by chance."""
    table, stamps = _days(entries, groups, cells)
    group, at = table["group"].to_numpy(), table.index.to_numpy()
    unknown, day = table["cells"].to_numpy() == 0, at % (-4 * UNDATED) + UNDATED
    on_sheet = entries.days[entries.old & entries.counted]
    streaks = _streaks(group, unknown)
    fresh = unknown & ((total(streaks, unknown) >= RUN_DAYS) | (day > on_sheet.max()) | (day < on_sheet.min()))
    fresh_rows = np.isin(stamps, at[fresh])
    telling = ~unknown | fresh
    table, group, at, day, fresh = table[telling], group[telling], at[telling], day[telling], fresh[telling]

    count, spans = table["cells"].to_numpy(), table["span"].to_numpy()
    full = _bridged(group, fresh | (2 * table["supplied"].to_numpy() > count))
    streaks = _streaks(group, full)
    again, recognised = (
        total(streaks, full & ~fresh, np.minimum(spans, table["had"].to_numpy())),
        total(streaks, full, table["recognised"].to_numpy()),
    )
    vouching = recognised + lenient * total(streaks, fresh)
    certain = (2 * recognised > total(streaks, full, count)) & (vouching >= RECOGNISED_CELLS)
    first, last = _ends(streaks, full & ((again >= RUN_DAYS) | certain))
    inside = _within(stamps, at[first], at[last])

    def opens_month(days: Ints) -> Mask:
        return days.astype("M8[D]") == days.astype("M8[D]").astype("M8[M]")

    # Exports of whole months are the rule, and they have all of their first and last day.
    edges = np.append(first[~opens_month(day[first]) | (spans[first] > 1)], last[~opens_month(day[last] + 1)])
    edge = np.isin(stamps, at[edges])
    near = np.append(first[again[first] >= BESIDE_HOLE] - 1, last[again[last] >= BESIDE_HOLE] + 1)
    beside = np.isin(stamps, at[near[(near >= 0) & (near < len(at))]])
    return _Runs(inside & ~edge, edge, beside & ~inside, fresh_rows)


def _thin(entries: Entries, cells: _Cells, runs: _Runs) -> Mask:
    """Rows in a stretch for which the export has lines day after day, though not those of the sheet."""
    outside = ~runs.inside & ~runs.fresh
    if not (cells.new & outside).any():
        return np.zeros_like(outside)
    table, stamps = _days(entries, entries.sites, cells)
    table = table[table["cells"] > 0]
    group, had, has = (table[name].to_numpy() for name in ("group", "had", "has"))
    at = table.index.to_numpy()
    present = _bridged(group, (has > 0) & np.isin(at, stamps[outside]))
    streaks = _streaks(group, present)
    many = total(streaks, present, has) >= THIN_SHARE * total(streaks, present, had)
    first, last = _ends(streaks, present & many & (total(streaks, present) >= THIN_DAYS))
    return _within(stamps, at[first], at[last])


def _key_is_there(entries: Entries, cells: _Cells, inside: Mask, has: np.ndarray) -> Mask:
    """Whether the export has most of the key's month, or lacks just a line or two after an earlier one."""
    months = numbered(entries.keys, entries.days.astype("M8[D]").astype("M8[M]").astype(np.int64))
    lacking = total(months, cells.old & inside & (has == 0), entries.lines)
    brought = cells.new & inside
    earliest = np.full(entries.keys.max() + 1, -UNDATED)
    np.minimum.at(earliest, entries.keys[brought], entries.days[brought])
    few = (lacking <= FEW_LINES) & (earliest[entries.keys] <= entries.days)
    return few | (lacking <= total(months, brought, entries.lines))


def _with_uncounted(entries: Entries, stays: Mask) -> Mask:
    """A blank or an error never replaces a figure, and a row without a date is taken once."""
    undated, partners = entries.days == UNDATED, np.full(len(stays), -1)
    again = pair(partners, entries.old & undated, entries.new & undated, entries.keys, entries.units)
    blank = ~entries.counted & ~undated & ~entries.late
    figured = entries.per_cell(stays & entries.new & ~entries.late) > 0
    vacant = entries.per_cell(entries.old & ~entries.late) == 0
    return stays | (undated & ~(again & entries.old)) | (blank & np.where(entries.new, vacant, ~figured))
