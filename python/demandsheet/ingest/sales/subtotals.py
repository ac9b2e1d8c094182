"""Rows of a sales table that only repeat others: totals, subtotals, and a second block of the same items."""

import numpy as np
import pandas as pd

from demandsheet.core.arrays import Floats, Ints, Mask, Texts
from demandsheet.core.errors import InputError
from demandsheet.core.findings import Findings, Topic, worded
from demandsheet.ingest.header_table import HEADINGS_RECUR, Headed
from demandsheet.ingest.sales.roles import Roles
from demandsheet.ingest.totals import Likelihood, is_total
from demandsheet.io.amounts import numeric_cells, word_cells
from demandsheet.io.dates import date_cells
from demandsheet.io.grid import Grid, cell_text

ROUNDING = 1e-4
MOST_DOUBTFUL = 20  # labels that are each tried as an item, at the cost of a pass over the rows

DOUBTFUL = Topic(
    "totals_doubtful",
    "{labels:some} could be totals, but do not equal the rows they would sum.",
    "They count as items. Remove any that is a total.",
    "Sales",
    warning=True,
)
TOTALS = Topic(
    "sales_total_rows",
    "There are totals in {where}: {labels:some}.",
    "They repeat other rows, so they are not counted.",
    "Sales",
)
WRONG_TOTAL = Topic(
    "total_differs",
    "This total is {total:units}, but the rows above it add up to {rest:units}.",
    "The rows are used.",
    "Sales",
    warning=True,
)


def _matching(at_least: Likelihood, values: Texts) -> Mask:
    return np.array([is_total(value, at_least) for value in values])


def total_columns(table: Headed, columns: list[int], units: Floats) -> Mask:
    """Among columns that are items."""
    suspects = _matching("possible", np.array(table.headings, object)[columns])
    return _adding_up(np.arange(1, len(columns) + 1), suspects, units, units)


def total_rows(table: Headed, roles: Roles, units: Floats, findings: Findings) -> Mask:
    others = sorted(set(range(table.body.width)) - set(roles.quantities))
    labels = table.body.take(columns=others)
    # A column that names the row may say "Tools Total". Any other, a description perhaps, only "Total" or "All".
    keys = np.isin(others, [0, *roles.labels, *roles.dates]) | (not roles.items)
    values, index = labels.distinct()
    maybe, label, totals = _matching("possible", values), np.zeros(len(units), int), np.zeros(len(units), bool)
    if maybe.any():
        hinted = np.where(maybe, values, "")
        label = (index * np.where(keys, maybe[index], _matching("likely", hinted)[index])).max(axis=1)
        incomplete = ~table.body.take(columns=[*roles.items, *roles.dates]).filled.all(axis=1)
        totals |= _matching("sure", hinted)[index[:, keys]].any(axis=1) | ((label > 0) & incomplete)
    # Whatever proves to be an item counts towards the totals after it, so look again.
    suspects = label > 0
    proven = _adding_up(label, suspects, np.where(totals, 0, units), units) if maybe.any() else suspects
    for name in np.unique(label[suspects & ~totals & ~proven])[:MOST_DOUBTFUL]:
        proven |= _adding_up(label, suspects & (label != name), np.where(totals | proven, 0, units), units)
    totals |= proven
    if len(sold := np.flatnonzero(units * ~totals)) > 2 and not labels.filled[sold[-1], keys].any():
        totals[sold[-1]] = np.isclose(units[sold[-1]], units[sold[:-1]].sum())  # a bare sum under the last row
    if (doubtful := suspects & ~totals).any() and not roles.dates:
        findings.note(DOUBTFUL, labels=pd.unique(values[label[doubtful]]))
    if totals.any():
        names = [cell_text(name) or "no label" for name in pd.unique(values[label[totals]])]
        findings.note(TOTALS, where=labels.name_rows(totals), labels=names)
        _check_last_total(labels, units, totals, findings)
    return totals


def _adding_up(label: Ints, suspects: Mask, counted: Floats, units: Floats) -> Mask:
    """The suspects whose label, in most places, carries the sum of the rows back or on to another suspect."""
    marks = np.where(suspects, label, 0)
    starts = np.flatnonzero(np.diff(marks, prepend=0))
    stops = np.append(starts[1:], len(marks))[marks[starts] > 0]
    starts = starts[marks[starts] > 0]
    if not len(starts):
        return suspects
    before = np.concatenate([[0], np.cumsum(np.where(suspects, 0, counted))])
    running = np.concatenate([[0], np.cumsum(units)])
    own, here = running[stops] - running[starts], before[starts]
    edges = np.concatenate([[0], here, before[-1:]])
    below = np.where(np.append(starts[1:], len(marks)) - stops > 1, edges[2:] - here, np.nan)
    sums = (here - edges[:-2], below, here, before[-1], _since_same_label(marks[starts], here))
    matches = np.any([np.abs(total - own) <= ROUNDING * np.abs(own) for total in sums], axis=0) & (own != 0)
    # A subtotal of subtotals follows the last of them directly, and reaches back to an earlier one.
    nested = np.flatnonzero((here == edges[:-2]) & (own != 0))
    matches[nested] |= np.isin(np.round(here - own, 3)[nested], np.round(edges, 3))
    size = label.max() + 1
    proven = 2 * np.bincount(marks[starts], matches, size) > np.bincount(marks[starts], own != 0, size)
    return suspects & proven[label]


def _since_same_label(labels: Ints, running: Floats) -> Floats:
    return running - pd.Series(running).groupby(labels).shift(fill_value=0).to_numpy()


def _check_last_total(labels: Grid, units: Floats, totals: Mask, findings: Findings) -> None:
    last, rest = int(np.flatnonzero(units)[-1]) if units.any() else 0, units[~totals].sum()
    if not totals[last] or totals[:last].any() or abs(units[last] - rest) <= ROUNDING * abs(rest):
        return
    if min(abs(rest / units[last] - times) for times in (2, 3)) < ROUNDING:
        said = worded(WRONG_TOTAL.finding, total=units[last], rest=rest)
        raise InputError(f"{said} Some are subtotals with no such label. Remove those.", labels.place(last))
    findings.note(WRONG_TOTAL, cell=labels.address(last, 0), total=units[last], rest=rest)


def repeated_headings(table: Headed, periods: list[int], grid: Grid, findings: Findings) -> Mask:
    """In a wide table, the rows that head a new page. A second table under the first stops the run."""
    body = table.body
    cells = body.take(columns=periods[:3])
    top = grid.take(grid.row_numbers == table.top, np.isin(grid.column_numbers, cells.column_numbers)).texts()
    texts = cells.texts()
    same = (texts == top).all(axis=1)
    dated = word_cells(cells).sum(axis=1) == cells.width
    dated[dated] = date_cells(cells.take(dated)).all(axis=1)
    item_heading = bool(table.headings[0]) and periods[0] > 0 and body.column(0).texts()[:, 0] == table.headings[0]
    again = same | dated | item_heading
    if not again.any():
        return again
    first = int(np.argmax(again))
    rows = numeric_cells(body.take(columns=periods)).any(axis=1) & ~again
    items = body.take(columns=slice(periods[0])).combinations()
    later = items[first:][rows[first:]]
    if (again & ~same).any() or 2 * np.isin(later, items[:first]).sum() > len(later):
        cells_above = f"{table.letter(0)}{table.top + 1}:{table.letter(periods[-1])}{body.row_numbers[first]}"
        raise InputError(
            "A second table starts here, with other periods or with the same items again. Name the one that holds "
            f"the units sold, as --range {cells_above} for the first.",
            body.place(first, periods[0]),
        )
    findings.note(HEADINGS_RECUR, sheet="Sales", where=body.name_rows(again))
    return again
