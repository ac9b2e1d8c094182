"""A selected range, or a function's argument, as sales: a row, column or block, with or without labels and dates."""

import re
from dataclasses import dataclass, replace

import numpy as np

from demandsheet.core.arrays import Ints, Mask
from demandsheet.core.calendar import Calendar
from demandsheet.core.errors import InputError
from demandsheet.core.findings import Findings, Topic
from demandsheet.core.series_index import SeriesIndex
from demandsheet.core.settings import Settings
from demandsheet.ingest.header_table import HEAD_ROWS, Headed
from demandsheet.ingest.headings import YEAR
from demandsheet.ingest.sales.codes import Codes
from demandsheet.ingest.sales.reader import Sales, build_sales, sales_from
from demandsheet.ingest.sales.records import Records, read_records
from demandsheet.ingest.sales.roles import Roles
from demandsheet.ingest.sales.timeline import Timeline
from demandsheet.ingest.sales.wide_layout import COUNTED, are_periods, counted_back
from demandsheet.ingest.totals import is_total
from demandsheet.io.amounts import read_amounts, refuse_unreadable, word_cells
from demandsheet.io.date_parser import folded, month_number
from demandsheet.io.dates import date_cells
from demandsheet.io.grid import Grid

ANY_START = np.datetime64("2001-01-01")  # a Monday, for periods without dates
WELL_FILLED = 0.8  # of the periods. With fewer, a blank stands for 0

SPARE_ROOM = Topic(
    "range_ends_blank",
    "The range ends in blank cells.",
    "They are taken as periods still to come. Type 0 for no sales.",
)
UNDATED = Topic(
    "range_undated", "The range has no dates.", "Its periods are taken for {period}s, counted from {start}."
)


@dataclass(frozen=True)
class Selection:
    """The sales in a range, and how they lay there, so that a result can lie the same way."""

    sales: Sales
    down: bool  # the periods run down, so each item is a column
    labelled: bool
    dated: bool
    rows: Ints  # for each item's line in the range, its row of the demand; -1 for a blank line or a total


def read_selection(grid: Grid, settings: Settings, findings: Findings) -> Selection:
    """Without dates, the periods count back from `settings.last_period`, or else on from `ANY_START`."""
    words = word_cells(grid)
    if grid.width == 3 and words[:, 0].all() and not words[:, 1:].any() and _are_day_numbers(grid):
        return _dated(_under_headings(grid, ["Item", "Date", "Quantity"]), words, settings, findings)
    if grid.width > 1 and _holds_codes(grid.column(0), grid.column(1)):
        words[:, 0] = grid.filled[:, 0]
    elif grid.height > 1 and _holds_codes(grid.take([0]), grid.take([1])):
        words[0] = grid.filled[0]
    if not (grid.filled & ~words).any():
        raise InputError("There are no numbers here. Give a range that holds sales.", grid.place())
    head = grid.take(slice(HEAD_ROWS))
    worded = replace(head, codes=head.codes * words[:HEAD_ROWS])
    dates = worded.values[np.unique(worded.codes[date_cells(worded)])]
    dated = len(dates) >= 3 or any(not isinstance(date, str) for date in dates)  # MAR-01 may be an item
    if (
        dated
        or settings.date
        or _has_year_column(head)
        or any(_numbered(line, grid, settings) for line in (grid.take([0]), grid.column(0)))
    ):
        return _dated(grid, words, settings, findings)
    return _undated(grid, words, settings, findings)


def _are_day_numbers(lines: Grid) -> bool:
    """A formula such as FILTER hands over its dates as plain numbers."""
    dates = date_cells(lines.take(slice(HEAD_ROWS)))
    return lines.height > 2 and bool(dates[:, 1].all() and not dates[:, 2].any())


def _under_headings(grid: Grid, headings: list[str]) -> Grid:
    return replace(grid.holding([headings, *grid.rows()]), row_numbers=np.append(-1, grid.row_numbers))


def _holds_codes(edge: Grid, beside: Grid) -> bool:
    """Digits are a code where they have leading zeros, or are text while the cells beside them are true numbers."""
    codes, others = edge.distinct().values[1:], beside.distinct().values[1:]
    if any(isinstance(code, str) and re.fullmatch(r"0\d+", code) for code in codes):
        return True
    return all(isinstance(code, str) for code in codes) and any(isinstance(other, int | float) for other in others)


def _has_year_column(head: Grid) -> bool:
    return any(isinstance(cell, str) and cell in YEAR for cell in head.take([0]).rows()[0])


def _numbered(line: Grid, grid: Grid, settings: Settings) -> bool:
    """202401, 202402 and so on, or day numbers a week or a month apart."""
    if 1 in grid.codes.shape:
        return False
    line = replace(grid.take([0]), codes=line.codes.reshape(1, -1), column_numbers=np.arange(line.codes.size))
    if not date_cells(line.take(columns=[-2, -1])).any():
        return False
    columns = np.flatnonzero(date_cells(line)[0])
    return 2 * len(columns) > line.width and are_periods(line, columns, settings)


def _numbering(count: int) -> list[str]:
    return [str(number) for number in range(1, count + 1)]


def _dated(grid: Grid, words: Mask, settings: Settings, findings: Findings) -> Selection:
    """The sales reader does the work, once lines without labels have been given some."""
    table, labelled = grid, True
    bare = not settings.date and date_cells(grid.take([0], [0]))[0, 0]
    if bare and not words[1:].any() and (words[0, 1:].any() or _numbered(grid.take([0]), grid, settings)):
        names = np.where(grid.filled[1:].any(axis=1), _numbering(grid.height - 1), "")
        rows = [[name, *row] for name, row in zip(["Item", *names], grid.rows(), strict=True)]
        table = replace(grid.holding(rows), column_numbers=np.append(-1, grid.column_numbers))
        labelled = False
    elif bare and not words[:, 1:].any():
        table = _under_headings(grid, ["Date", *(f"Item {name}" for name in _numbering(grid.width - 1))])
        labelled = False
    records = read_records(table, settings, findings)
    sales, body = sales_from(records, settings, findings), records.table.body
    if not records.roles.dates:
        numbers = grid.row_numbers[grid.row_numbers > records.table.top]
        found, rows_found = body.row_numbers, records.codes.rows[:, 0]
    elif not records.roles.labels:
        dated = body.column_numbers[records.roles.dates]
        numbers = grid.column_numbers[~np.isin(grid.column_numbers, dated)]
        found, rows_found = body.column_numbers[records.roles.quantities], records.codes.rows[0]
    else:
        return Selection(sales, False, True, True, np.arange(len(sales.demand)))
    rows_of = dict(zip(found.tolist(), rows_found.tolist(), strict=True))
    lines = np.array([rows_of.get(number, -1) for number in numbers.tolist()])
    return Selection(sales, bool(records.roles.dates), labelled, True, lines)


def _name_periods(labels: Grid) -> bool:
    return all(COUNTED.fullmatch(text) or month_number(folded(text)) for text in labels.texts().ravel() if text)


def _without_spare_room(cells: Grid, down: bool, findings: Findings) -> Grid:
    """A range often leaves blank cells for the periods to come."""
    filled = cells.filled.sum(axis=1 if down else 0) > 0
    periods = np.flatnonzero(filled)
    if not len(periods) or filled[-1] or filled[periods[0] : periods[-1] + 1].mean() <= WELL_FILLED:
        return cells
    findings.note(SPARE_ROOM)
    history = slice(periods[-1] + 1)
    return cells.take(history) if down else cells.take(columns=history)


def _undated(grid: Grid, words: Mask, settings: Settings, findings: Findings) -> Selection:
    if grid.height == 1 or grid.width == 1:
        down = grid.width == 1
        top, left = int(down and words[0, 0]), int(not down and words[0, 0])
    else:
        top = int(words[0, 1:].any() and (words | ~grid.filled)[0, 1:].all())
        named = words[top:].sum(axis=0) > (grid.filled & ~words)[top:].sum(axis=0)
        left = int(np.argmin(named))
        if top and not left and grid.height > 1 and _name_periods(grid.take([0], slice(1, None))):
            left = int(not _name_periods(grid.take([0], [0])) or not grid.filled[0, 0])
        down = bool(top) and not _name_periods(grid.take([0], slice(left, None)))
        down = down and (not left or _name_periods(grid.take(slice(1, None), [0])))
        if grid.width == 2 and grid.height > 3 and list(grid.texts()[top:, 0]) == _numbering(grid.height - top):
            down, left = True, 1  # the periods' numbers beside one item's sales
    cells = grid.take(slice(top, None), slice(left, None))
    if not settings.last_period:
        cells = _without_spare_room(cells, down, findings)
    amounts = read_amounts(cells, settings)
    refuse_unreadable(cells, amounts.unreadable, "a number")
    labelled = bool(top if down else left)
    used = cells.filled.sum(axis=0 if down else 1) > 0
    names = np.array(_numbering(len(used)), np.object_)
    if labelled:
        typed = grid.take([0], slice(left, None)).texts()[0] if down else grid.take(slice(top, None), [0]).texts()[:, 0]
        used = (used | (typed != "")) & [not is_total(name) for name in typed]
        names = np.where(typed != "", typed, names)
    if not used.any() or not cells.codes.size:
        raise InputError("There are no sales here, only labels or totals.", grid.place(0))
    rows = np.where(used, np.cumsum(used) - 1, -1)

    length = cells.height if down else cells.width
    calendar = (
        counted_back(length, settings)
        if settings.last_period
        else Calendar(settings.period or "month", ANY_START, length)
    )
    findings.note(UNDATED, period=calendar.period, start=calendar.start)
    cell_rows = np.broadcast_to(rows[None, :] if down else rows[:, None], cells.codes.shape)
    days = np.broadcast_to(calendar.dates[:, None] if down else calendar.dates[None, :], cells.codes.shape)
    records = Records(
        Headed([""] * cells.width, cells, int(grid.row_numbers[0])),
        Roles(list(range(cells.width))),
        Codes(SeriesIndex.of({"Item": names[used]}), cell_rows, names[used], cell_rows),
        days,
        np.where(cell_rows < 0, np.nan, amounts.values),
        amounts.errors,
        calendar.period,
    )
    sales = build_sales(records, Timeline(calendar, False, calendar, calendar.last_day), settings, findings)
    return Selection(sales, down, labelled, False, rows)
