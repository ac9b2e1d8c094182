"""Where the headings, the dates and the quantities of a sales table are."""

import re
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from demandsheet.core.errors import InputError
from demandsheet.core.findings import Findings, Topic
from demandsheet.core.settings import Settings
from demandsheet.ingest import headings
from demandsheet.ingest.header_table import FULL_ROW, HEAD_ROWS, Headed
from demandsheet.ingest.headings import plain, words
from demandsheet.ingest.sales.period_ends import from_last_days, said_to_end
from demandsheet.ingest.sales.pivot_cleanup import under_group_headings
from demandsheet.ingest.sales.wide_layout import counted_back, find_undated, find_wide
from demandsheet.io.amounts import numeric_cells, read_amounts
from demandsheet.io.dates import Dates, date_cells, read_dates, refuse_fiscal_order
from demandsheet.io.grid import Grid, first_rows

PARTS_OF_YEAR = (headings.MONTH, headings.WEEK, headings.QUARTER)
KNOWN = (headings.ITEM, headings.DATE, headings.QUANTITY, headings.SALES, headings.YEAR, *PARTS_OF_YEAR)
DATE_WORDS = {"date", "datum", "month", "monat", "week", "period"}  # under which a number may be a date
SEARCHED_COLUMNS = 100
COLUMNS_NAMED = 25  # in a message
LARGEST_COUNT = 10_000  # of a numbered period

TITLE = Topic("sales_title", "Above the table: {where}.", "Taken as a title.", "Sales")


@dataclass(frozen=True)
class Layout:
    """A wide table has `periods`, and any other has `date_columns`."""

    table: Headed
    date_columns: list[int]
    period_columns: list[int]
    periods: Dates | None = None


def holds_sales(grid: Grid) -> bool:
    """Whether a sheet has what looks like a sales table."""
    try:
        return find_layout(grid, Settings(last_period=Settings().today), Findings()).table.body.height > 0
    except InputError as fault:
        return bool(fault.place.cell)  # a fault in one cell of a table that was found


def find_layout(grid: Grid, settings: Settings, findings: Findings) -> Layout:
    """A wide table, if a row of headings runs like a calendar; else a long one, with its columns of dates."""
    grid = grid.trimmed()
    if grid.height < 2:
        raise InputError("There are no sales here. Give rows of item, date and quantity under headings.", grid.place())
    row, surely = _heading_row(grid, settings)
    wide = None if settings.date else find_wide(grid, settings, row + 1 if surely else HEAD_ROWS)
    if wide is None:
        table = Headed.at(grid, row)
        if dates := _date_columns(table, settings):
            _note_titles(grid, table, findings)
            return Layout(under_group_headings(table.without_repeats(findings), dates, findings), dates, [])
        wide = find_wide(grid, settings, HEAD_ROWS, loosely=True) or find_undated(grid, settings)
    if wide is None:
        raise InputError(
            "No days, weeks, months or quarters of a year were found, in a column or as headings. The columns are "
            f"{table.names(range(grid.width))}. Name the date column with --date, or the table's cells with --range.",
            grid.place(),
        )
    _note_titles(grid, wide.table, findings)
    head = grid.take(np.abs(grid.row_numbers - wide.table.top + 1) <= 1)  # the headings, and two rows above
    labels = grid.take(grid.row_numbers == wide.table.top, wide.columns)
    beside = head.take(columns=slice(wide.columns[-1] + 1)).texts().ravel()
    ended = said_to_end(filter(None, beside), labels)
    return Layout(wide.table, [], wide.columns, from_last_days(wide.dates, ended, settings.period))


def _note_titles(grid: Grid, table: Headed, findings: Findings) -> None:
    if (above := grid.row_numbers < table.top).any():
        findings.note(TITLE, where=grid.name_rows(above))


def _heading_row(grid: Grid, settings: Settings) -> tuple[int, bool]:
    """The row of a long table's headings, or -1, and whether their names leave no doubt."""
    head = grid.take(slice(HEAD_ROWS))
    given = {plain(name) for name in (*settings.item, *settings.date, settings.quantity or "") if len(name) > 1}
    counts, figures = head.filled.sum(axis=1), numeric_cells(head)
    scores = [
        sum(plain(text) in given or any(text in names for names in KNOWN) for text in row[~numbers] if text)
        for row, numbers in zip(
            head.take(columns=slice(SEARCHED_COLUMNS)).texts(), figures[:, :SEARCHED_COLUMNS], strict=True
        )
    ]
    full = counts >= FULL_ROW * np.quantile(counts, 0.75, method="higher")
    best, first = int(np.argmax(np.array(scores) * 2 + full)), int(np.argmax(full))
    if scores[best] >= 2 or (
        scores[best] and full[best] and not figures[:best].all(axis=1).any() and best <= first + 2
    ):
        return best, scores[best] >= 2
    cells = head.take(slice(first, first + 2))
    if not date_cells(cells).all(axis=0).any():
        return first, False
    return (first - 1 if first and counts[first - 1] >= counts[first] - 1 else -1), False


def required_column(table: Headed, name: str, flag: str) -> int:
    if (column := table.find(name)) is None:
        columns = ", ".join(table.name(at) for at in range(min(table.body.width, COLUMNS_NAMED)))
        raise InputError(f"There is no column {name!r}. Set {flag} to one of {columns}.", table.body.place())
    return column


def _date_columns(table: Headed, settings: Settings) -> list[int]:
    if settings.date:
        return [required_column(table, name, "--date") for name in settings.date]

    def holds_dates(column: int, numbers_too: bool = True) -> bool:
        cells = table.sample.column(column)
        dates = date_cells(cells) if numbers_too else date_cells(cells) & ~numeric_cells(cells)
        return 2 * dates.sum() > cells.filled.sum()

    named, year = table.named(headings.DATE), table.named(headings.YEAR)[:1]
    day, week, month, quarter = (
        table.named(names)[:1] for names in (headings.DAY, headings.WEEK, headings.MONTH, headings.QUARTER)
    )
    found = list(filter(holds_dates, named)) or list(filter(holds_dates, day + week + month))[:1]
    if not found and year and month and day and table.holds_numbers(day[0]):
        return year + month + day
    if not found and year and (part := week + month + quarter + day + named) and not holds_dates(part[0]):
        return year + part[:1]
    if not found:
        items = table.named(headings.ITEM) + [table.find(name) for name in settings.item]
        others = [at for at in range(min(table.body.width, SEARCHED_COLUMNS)) if at not in items]
        found = [at for at in others if holds_dates(at, bool(DATE_WORDS & set(words(table.headings[at]))))]
        found = [at for at in found if at not in quarter] or found
    fiscal = table.named(headings.FISCAL_YEAR)[:1]
    if not found and fiscal and (part := table.named(headings.FISCAL_PERIOD) + quarter):
        return fiscal + part[:1]
    if len(found) > 1 and (created := [at for at in table.named(headings.CREATED) if at in found]):
        found = created if 2 * table.distinct_rows(created[0]) > max(map(table.distinct_rows, found)) else found
    if len(found) > 1:
        raise InputError(f"Columns {table.names(found)} all hold dates. Name one with --date.", table.place(found[0]))
    return found or named[:1] or ((month + week + quarter + day)[:1] if settings.last_period else [])


def date_labels(table: Headed, columns: list[int]) -> Grid:
    """One cell for each row's date. A year and its month, week or quarter are joined."""
    cells = table.body.take(columns=columns)
    if len(columns) == 1:
        return cells
    numbers = cells.combinations()
    parts = cells.take(first_rows(numbers)).texts()
    named = [table.headings[column] for column in columns]
    is_year = [
        (heading in headings.YEAR or heading in headings.FISCAL_YEAR, np.mean(np.char.str_len(texts.astype(str)) == 4))
        for heading, texts in zip(named, parts.T, strict=True)
    ]
    year = is_year.index(max(is_year))
    order = [year, *sorted(set(range(len(columns))) - {year}, key=lambda at: named[at] in headings.DAY)]
    fiscal, part = named[year] in headings.FISCAL_YEAR, named[order[1]]
    quarterly = part in headings.QUARTER or "quarter" in words(part)
    mark = "W" if part in headings.WEEK else "Q" if quarterly else "P" if fiscal else ""

    def label(year: str, part: str, *day: str) -> str:
        year = re.sub(r"^(?=\d)", "FY", year) if fiscal else re.sub(r"^(?=\d\d$)", "20", year)
        return " ".join([year, mark + str(int(part)) if part.isdecimal() else part, *day])

    joined = Grid.from_rows([label(*row) if all(row) else None] for row in parts[:, order])
    return replace(cells.column(order[1]), codes=joined.codes[numbers], values=joined.values)


def read_date_labels(cells: Grid, settings: Settings, joined: bool) -> Dates:
    """With `last_period`, the labels may just count the periods. `joined` ones came from several columns."""
    dates = read_dates(cells, settings)
    if joined and dates.period == "month" and len(in_order := pd.unique(dates.days[:, 0].astype("M8[s]"))) > 12:
        refuse_fiscal_order(in_order, cells.place(0))
    if settings.last_period is None or not np.isnat(dates.days).all():
        return dates
    counts = read_amounts(cells, settings).values
    if not (known := (counts % 1 == 0) & (np.abs(counts) < LARGEST_COUNT)).any():
        return dates
    calendar = counted_back(1, settings)
    days = dates.days.copy()
    days[known] = calendar.first_day(counts[known] - counts[known].max())
    assumed = f"{calendar.period}s, of which {counts[known].max():g} is the latest"
    return Dates(days, dates.unreadable & ~known, calendar.period, assumed)
