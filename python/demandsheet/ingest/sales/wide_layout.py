"""Wide tables: finding the row whose headings are periods."""

import re
from dataclasses import dataclass, replace

import numpy as np

from demandsheet.core.arrays import Ints, Mask, Texts
from demandsheet.core.calendar import Calendar
from demandsheet.core.errors import InputError
from demandsheet.core.settings import Settings
from demandsheet.ingest import headings
from demandsheet.ingest.header_table import HEAD_ROWS, Headed
from demandsheet.ingest.totals import is_total, sums_periods
from demandsheet.io.amounts import numeric_cells, refuse_unreadable, word_cells
from demandsheet.io.date_parser import QUARTER, WEEK, WEEKDAY, folded, month_number, read_label
from demandsheet.io.dates import Dates, date_cells, is_regular, own_period, read_dates, refuse_fiscal_order
from demandsheet.io.grid import Grid, cell_text

YEAR = re.compile(r"(19|20)\d\d")
COUNTED = re.compile(r"(?i)latest|current|(?:last|period|month|week|[dpmwt]_?)?\s*(-?)\s*(\d{1,3})")
FEWEST_PERIODS = 3  # that make a row of headings look like a calendar
SAMPLE_COLUMNS = 200


@dataclass(frozen=True)
class WideTable:
    table: Headed
    columns: list[int]  # those that hold a period each
    dates: Dates  # one row, or one for each row of the table where it has a column of years


def find_wide(grid: Grid, settings: Settings, before: int, loosely: bool = False) -> WideTable | None:
    """Looks above row `before`. `loosely` also takes headings that could be something else."""
    fewest = 1 if loosely else FEWEST_PERIODS
    for row in range(min(before, grid.height - 1, HEAD_ROWS)):
        labels, top = _with_years(grid, row)
        columns = np.flatnonzero(date_cells(labels)[0])
        if len(columns) < fewest or not _numbers_below(grid, row, columns):
            if wide := _by_year_column(grid, row, settings):
                return wide
            continue
        if top < row and len(_parts_of_year(grid.take([row + 1]).texts()[0])) > len(columns):
            continue  # a pivot table's quarters, with their months in the next row
        worded = word_cells(labels.take(columns=columns))[0]
        if not worded.all() and not are_periods(labels, columns, settings, loosely):
            columns = columns[worded]  # the numbers among them only look like dates
        if len(columns) < max(len(worded) / 2, fewest):
            continue
        if loosely and 2 * labels.filled.sum() < grid.take(slice(row, row + 5)).filled.sum(axis=1).max():
            continue  # a title that holds a date
        unsold = _unsold_columns(grid, top, row, columns)
        columns = _of_one_kind(labels, columns[~unsold[columns]])
        table = _table(grid, top, row, columns)
        dates = read_dates(labels.take(columns=columns), settings)
        _check_headings(table, labels, columns, dates, unsold)
        return WideTable(table, columns.tolist(), dates)
    return None


def _unsold_columns(grid: Grid, top: int, row: int, columns: Ints) -> Mask:
    """Those that a row next to the periods marks as forecast, budget or money. A mark holds up to the next one."""
    for beside in (row + 1, *range(row - 1, max(top - 2, -1), -1)):
        texts = grid.take([beside]).texts()[0]
        texts[: columns[0]] = ""
        latest = np.maximum.accumulate(np.where(texts != "", np.arange(grid.width), 0))
        measures = np.array([headings.measure(text) for text in texts])[latest]
        only_plans_marked = not texts[columns[0]] and any(text in headings.PLANNED for text in texts[columns])
        if only_plans_marked or (measures[columns] == "sold").any():
            return measures == "unsold"
    return np.zeros(grid.width, bool)


def _parts_of_year(texts: Texts) -> list[int]:
    return [at for at, text in enumerate(texts) if _is_part_of_year(text)]


def _is_part_of_year(text: str) -> bool:
    """Jan, Q1, week 7."""
    match = re.fullmatch(r"([^\W\d]+)\.?\s*(\d{1,2})?", folded(text))
    if not match:
        return False
    return match[1] in WEEK or match[1] in QUARTER if match[2] else month_number(match[1]) is not None


def _with_years(grid: Grid, row: int) -> tuple[Grid, int]:
    """The row's cells, each joined to the year that stands over it, and the row of those years."""
    labels = grid.take([row])
    for top in range(row - 1, max(row - 3, -1), -1):
        above = grid.take([top]).texts()[0]
        if not (years := [at for at, text in enumerate(above) if YEAR.fullmatch(text)]):
            continue
        texts = labels.texts()[0]
        parts = _parts_of_year(texts)
        if len(parts) < FEWEST_PERIODS:
            parts = [at for at, text in enumerate(texts) if at >= years[0] and re.fullmatch(r"\d\d?", text)]
            if len(parts) < FEWEST_PERIODS or max(map(int, texts[parts])) not in (12, 52, 53):
                continue
        over = np.array(years)[np.maximum(np.searchsorted(years, parts, "right") - 1, 0)]
        cells = labels.rows()[0]
        for at, year in zip(parts, above[over], strict=True):
            cells[at] = f"{year} {texts[at]}"
        return labels.holding([cells]), top
    return labels, row


def _numbers_below(grid: Grid, row: int, columns: Ints) -> bool:
    below = grid.take(slice(row + 1, None), columns)
    below = below.take(
        np.flatnonzero(below.filled.any(axis=1))[:HEAD_ROWS], slice(None, None, len(columns) // SAMPLE_COLUMNS + 1)
    )
    return bool(numeric_cells(below).sum() >= max(1, word_cells(below).sum()))


def are_periods(labels: Grid, columns: Ints, settings: Settings, loosely: bool = False) -> bool:
    """Numbers are periods only when they run like a calendar. Item codes can run like days."""
    try:
        dates = read_dates(labels.take(columns=columns), settings)
    except InputError:
        return len(columns) >= 12 and all(len(text) == 6 for text in labels.texts()[0, columns])
    days = np.unique(dates.days)
    if len(days) < FEWEST_PERIODS:
        return loosely and dates.period is not None
    return is_regular(days) and (loosely or own_period(days) is not None)


def _of_one_kind(labels: Grid, columns: Ints) -> Ints:
    """Quarters among months are subtotals."""
    kinds = [label and label.kind for label in map(read_label, labels.values[labels.codes[0, columns]])]
    quarters = np.array([kind == "quarter" for kind in kinds])
    return columns if quarters.all() else columns[~quarters]


def _table(grid: Grid, top: int, row: int, columns: Ints) -> Headed:
    """Headings may run over several rows: those of the years, and remarks with no item and no figures below."""
    last = row
    while last + 2 < grid.height and _is_remark(grid.take([last + 1]), columns):
        last += 1
    stacked = grid.take(slice(top, last + 1)).texts().T
    names = [
        next((text for text in cells if text in headings.ITEM), " ".join(filter(None, cells))) for cells in stacked
    ]
    table = Headed.at(grid, row)
    return replace(table, headings=names, body=table.body.take(slice(last - row, None)))


def _is_remark(cells: Grid, columns: Ints) -> bool:
    words = {folded(text) for text in cells.texts()[0, columns]} - {""}
    if not words:
        return not cells.filled[0, 0] and columns[0] > 0
    named = len(words) == 1 and any(
        word in headings.QUANTITY or word in headings.SALES or headings.measure(word) == "sold" for word in words
    )
    return named or all(WEEKDAY.fullmatch(word) for word in words)


def _shape(heading: str) -> str:
    return re.sub(r"[^\W\d]", "a", re.sub(r"\d", "9", heading))


def _check_headings(table: Headed, labels: Grid, columns: Ints, dates: Dates, unsold: Mask) -> None:
    """A column of figures among the periods is a total, or else a period that would be lost."""
    between = np.zeros((1, labels.width), bool)
    between[0, max(columns[0] - 1, 0) : columns[-1] + 2] = True
    between[0, columns] = between[0, unsold] = False
    for at in np.flatnonzero(between).tolist():
        name = table.headings[at]
        misspelt = columns[0] < at < columns[-1] or _shape(name) == _shape(table.headings[columns[0]])
        between[0, at] = misspelt and not (read_label(name) or sums_periods(name)) and table.holds_numbers(at)
    if between.any():
        value, place = labels.first(between)
        raise InputError(
            f"This column stands among the periods, but its heading {cell_text(value)!r} is not one. Correct the "
            "heading, or remove the column if it does not hold units sold.",
            place,
        )
    refuse_fiscal_order(dates.days[0], labels.place(0, columns[0]))
    _, first = np.unique(dates.days[0], return_index=True)
    if len(first) < len(columns):
        again = columns[np.setdiff1d(np.arange(len(columns)), first)[0]]
        raise InputError(
            f"The period {cell_text(labels.cell(0, again))} heads more than one column. Keep one column of units for "
            "each period, or name those cells with --range.",
            labels.place(0, again),
        )


def _by_year_column(grid: Grid, row: int, settings: Settings) -> WideTable | None:
    """Item, Year, Jan, Feb and so on."""
    texts = grid.take([row]).texts()[0]
    year = next((at for at, text in enumerate(texts) if text in headings.YEAR or text in headings.FISCAL_YEAR), None)
    if year is None or len(columns := _parts_of_year(texts)) < FEWEST_PERIODS:
        return None
    table = Headed.at(grid, row)
    years = table.body.unmerged([year]).column(year)
    values, index = years.distinct()
    usable: Mask = np.array([bool(YEAR.fullmatch(cell_text(value))) for value in values])
    figures = numeric_cells(table.body.take(columns=columns)).any(axis=1, keepdims=True)
    totals = np.array([is_total(cell_text(value), "possible") for value in values])
    refuse_unreadable(years, figures & years.filled & ~(usable | totals)[index], "a year")
    kept = _of_one_kind(grid.take([row]).holding([[f"2025 {text}" for text in texts]]), np.array(columns))
    mark = "FY" if texts[year] in headings.FISCAL_YEAR and not texts[kept[0]].isalpha() else ""
    labels = Grid.from_rows(
        [f"{mark}{cell_text(value)} {part}" for part in texts[kept]] if is_year else []
        for value, is_year in zip(values, usable, strict=True)
    )
    if not labels.width:
        return None
    cells = replace(table.body.take(columns=kept), codes=labels.codes[index[:, 0]], values=labels.values)
    dates = read_dates(cells, settings)
    refuse_fiscal_order(dates.days[usable[index[:, 0]].argmax()], table.place(kept[0]))
    return WideTable(table, kept.tolist(), dates)


def counted_back(count: int, settings: Settings) -> Calendar:
    """The calendar of `count` periods without dates, which ends in `last_period`."""
    period, last = settings.period or "month", np.datetime64(settings.last_period, "D")
    ending = Calendar.around(period, last, settings.fiscal_start)
    return Calendar(period, ending.first_day([1 - count])[0], count)


def find_undated(grid: Grid, settings: Settings) -> WideTable | None:
    """Headings that only count the periods: P1, P2; latest, last -1; Jan, Feb."""
    for row in range(min(grid.height - 1, HEAD_ROWS)):
        texts = grid.take([row]).texts()[0]
        counted = {at: match for at, text in enumerate(texts) if (match := COUNTED.fullmatch(text))}
        steps = np.diff([int(match[1] + match[2]) if match[2] else 0 for match in counted.values()])
        months = {at: month for at, text in enumerate(texts) if (month := month_number(folded(text).strip(".")))}
        # Under other headings, 10, 11, 12 are an item's sales.
        heads = row == 0 or any(text in headings.ITEM for text in texts) or "1" in texts[list(counted)]
        if not heads and all(map(str.isdecimal, texts[list(counted)])):
            counted = {}
        if len(counted) >= FEWEST_PERIODS and abs(steps[0]) == 1 and (steps == steps[0]).all():
            columns, forwards = list(counted), steps[0] > 0
        elif len(months) >= FEWEST_PERIODS and (np.diff(list(months.values())) % 12 == 1).all():
            columns, forwards = list(months), True
        else:
            continue
        if not _numbers_below(grid, row, np.array(columns)):
            continue
        table = Headed.at(grid, row)
        latest = texts[columns[-1] if forwards else columns[0]]
        if settings.last_period is None:
            raise InputError(
                f"The periods have no dates. Say when the latest one ({latest}) was, as --last-period 2025-12-01, "
                "and set --period unless they are months.",
                table.place(columns[0]),
            )
        calendar = counted_back(len(columns), settings)
        days = calendar.dates[None, :: 1 if forwards else -1]
        assumed = f"{calendar.period}s, of which {latest} is the latest"
        return WideTable(table, columns, Dates(days, np.isnat(days), calendar.period, assumed))
    return None
