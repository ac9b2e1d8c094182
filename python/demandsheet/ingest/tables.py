"""The one reader of every table but the sales: it finds a schema's columns, and reads their cells."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from demandsheet.core.arrays import Floats, Ints, Mask
from demandsheet.core.calendar import Calendar
from demandsheet.core.errors import NOWHERE, InputError, Place
from demandsheet.core.findings import Findings, Topic, some
from demandsheet.core.keys import KEYS, code_key
from demandsheet.core.settings import Settings
from demandsheet.ingest.header_table import HEAD_ROWS, Headed
from demandsheet.ingest.headings import Names, plain
from demandsheet.ingest.schemas import ANY_SCOPE, Column, Spec, blank_column
from demandsheet.ingest.totals import is_total
from demandsheet.io.amounts import read_amounts, read_answers, refuse_unreadable
from demandsheet.io.dates import read_dates
from demandsheet.io.grid import CellError, Grid, joined_codes

LARGEST_CHANGE = 10  # a cell that shows 1000% or more may hold a pasted number of percent

UNUSED_COLUMNS = Topic(
    "table_unused_columns", "Columns {names} are none of those that {table} has.", "They are not used."
)
TOTALS = Topic("table_totals", "There are totals in {where}.", "Skipped.")
UNITS_ROW = Topic("table_units_row", "Row {row} gives units of measure.", "It was skipped.")
NO_UNIT = Topic("heading_without_unit", "The heading {heading} gives no unit.", "It was read as {unit}.")
BARE_PERCENT = Topic("bare_percent", "{heading} is a bare number in {where}.", "{number:g} was read as {number:g}%.")
_MEND = "It counts as blank. Correct it."
ERROR_CELLS = Topic("table_error_cells", "{heading} holds an error ({value}) in {where}.", _MEND, warning=True)
UNKNOWN_CELLS = Topic("table_unknown_cells", "{heading} is not known ({value}) in {where}.", _MEND, warning=True)
UNREADABLE_CELLS = Topic(
    "table_unreadable_cells", "{heading} is not {wanted} ({value!r}) in {where}.", _MEND, warning=True
)


@dataclass(frozen=True)
class Table:
    """An input table as `read_table` gives it: typed values, and the cells that they came from."""

    spec: Spec  # with the columns of the named groups, and the further ones
    frame: pd.DataFrame  # every column of the spec; a blank is "", NaN or NaT
    cells: Headed | None = None  # row for row with the frame, the user's own columns included
    columns: dict[str, int] = field(default_factory=dict)  # where in `cells` each heading was found
    extra_columns: tuple[str, ...] = ()  # the headings of the spec's further columns

    @property
    def rows(self) -> Ints:
        """Each row's number on its sheet, from 0."""
        return self.cells.body.row_numbers if self.cells else np.zeros(0, np.int64)

    def place(self, row: int, column: str = "Item") -> Place:
        if self.cells is None:
            return replace(NOWHERE, sheet=self.spec.name)
        return self.cells.body.place(row, self.columns.get(column, 0))

    def addresses(self, chosen: Mask, column: str = "Item") -> list[str]:
        """Of the chosen rows' cells in that column."""
        return [self.place(row, column).cell for row in np.flatnonzero(chosen).tolist()]


def find_columns(table: Headed, columns: tuple[Column, ...], taken: tuple[int, ...] = ()) -> dict[str, list[int]]:
    """The columns that could be each of these. Its own heading is never taken for another column's nickname."""
    named = {each.heading: table.find(each.named) for each in columns if each.named}
    found = {heading: [] if at is None else [at] for heading, at in named.items()}
    for nicknames in (False, True):
        for each in columns:
            if not (each.named or found.get(each.heading)):
                without = [*taken, *(at for same in found.values() for at in same)]
                positions = table.named(each.names if nicknames else Names(each.heading), without)
                found[each.heading] = positions[:1] if each.first else positions
    return {each.heading: found[each.heading] for each in columns if found[each.heading]}


def _heading_row(grid: Grid, spec: Spec) -> int:
    """The first with most of the spec's headings. Where any heading may follow, a fuller row wins a tie."""
    head = grid.take(slice(HEAD_ROWS))
    known = [sum(any(text in column.names for text in row if text) for column in spec.columns) for row in head.texts()]
    filled = head.filled.sum(axis=1) * (spec.further is not None)
    return max(range(head.height), key=lambda row: (known[row], filled[row]))


def _lacking(spec: Spec, found: dict[str, list[int]]) -> list[str]:
    choices = {wanted: spec.scope if wanted == ANY_SCOPE else wanted.split(" or ") for wanted in spec.required}
    return [wanted for wanted, headings in choices.items() if found.keys().isdisjoint(headings)]


def _named_by_settings(table: Headed, spec: Spec, settings: Settings) -> dict[str, list[int]]:
    """An export that has the columns which --item, --branch and so on name for the sales means the same by them."""
    given = {key: getattr(settings, key.lower()) for key in KEYS if key in spec.scope}
    wanted = {key: (names,) if isinstance(names, str) else names for key, names in given.items()}
    return {
        heading: [table.plain.index(plain(name)) for name in names]
        for heading, names in wanted.items()
        if names and set(map(plain, names)) <= set(table.plain)
        if plain(heading) not in set(table.plain) - set(map(plain, names))
    }


def _further_columns(table: Headed, spec: Spec, taken: list[int]) -> dict[Column, list[int]]:
    """Those that the spec does not list but reads, each with the positions that could be it."""
    listed = {column.heading for column in spec.columns}
    columns: dict[str, Column] = {}
    found: dict[Column, list[int]] = {}
    for at, heading in enumerate(table.headings):
        column = spec.further(table, at) if spec.further and heading and at not in taken else None
        if column and column.heading not in listed:
            found.setdefault(columns.setdefault(code_key(column.heading), column), []).append(at)
    return found


def holds_table(grid: Grid, spec: Spec) -> bool:
    """Whether a sheet has the columns that the spec requires."""
    grid = grid.trimmed()
    return not _lacking(spec, find_columns(Headed.at(grid, _heading_row(grid, spec)), spec.columns))


def locate_table(
    grid: Grid, spec: Spec, settings: Settings, findings: Findings
) -> tuple[Headed, Spec, dict[str, list[int]]]:
    """The rows under the headings, the spec with its further columns, and where each column stands.

    Only an Item that --item spreads over several columns has more than one position. `grid` is not empty.
    """
    table = Headed.at(grid, _heading_row(grid, spec)).without_repeats(findings)
    as_in_sales = _named_by_settings(table, spec, settings)
    found = find_columns(table, spec.columns, tuple(at for same in as_in_sales.values() for at in same))
    found |= {heading: positions[:1] for heading, positions in as_in_sales.items()}
    if (lacking := _lacking(spec, found)) and (table.body.height or not found):
        raise InputError(
            f"{spec.name} needs a column headed {lacking[0]}. Its headings are {some(filter(None, table.headings))}.",
            table.place(),
        )
    further = _further_columns(table, spec, [at for same in (*found.values(), *as_in_sales.values()) for at in same])
    found |= {column.heading: positions for column, positions in further.items()}
    for heading, positions in found.items():
        if len(positions) > 1:
            raise InputError(
                f"Columns {table.names(positions)} could each be {heading}. Give that heading to just one of them.",
                table.place(positions[1]),
            )
    return table, replace(spec, columns=(*spec.columns, *further)), found | as_in_sales


def read_table(grid: Grid | None, spec: Spec, settings: Settings, findings: Findings) -> Table:
    """A table's rows under the spec's headings, whatever its own are called and wherever they stand.

    >>> from demandsheet.ingest.schemas import ITEMS
    >>> grid = Grid.from_rows([["Stock list"], ["SKU", "Lead time weeks"], [4711, "2"], ["Total", 2]])
    >>> read_table(grid, ITEMS, Settings(), Findings()).frame[["Item", "Lead time days"]].values.tolist()
    [['4711', 14.0]]
    """
    listed = spec.with_groups(settings.groups)
    if grid is None or not (grid := grid.trimmed()).height:
        return Table(listed, pd.DataFrame({column.heading: blank_column(column, 0) for column in listed.columns}))
    table, spec, found = locate_table(grid, listed, settings, findings)
    columns = {heading: positions[0] for heading, positions in found.items()}
    reader = _TableReader(table, spec, columns, settings, findings)
    frame = pd.DataFrame({column.heading: reader.read(column) for column in spec.columns})
    if len(found.get("Item", ())) > 1:
        frame["Item"] = joined_codes(reader.table.body.take(columns=found["Item"]))
    return Table(spec, frame, reader.table, columns, tuple(frame.columns[len(listed.columns) :]))


class _TableReader:
    def __init__(
        self, table: Headed, spec: Spec, columns: dict[str, int], settings: Settings, findings: Findings
    ) -> None:
        self.spec, self.columns, self.settings, self.findings = spec, columns, settings, findings
        self.table = replace(table, body=table.body.unmerged(self.of_kind("text", "date", "end")))
        self.table = replace(table, body=self.table.body.take(self.entries()))
        unused = [
            at for at in np.flatnonzero(self.table.body.filled.any(axis=0)).tolist() if at not in columns.values()
        ]
        if unused:
            self.note(UNUSED_COLUMNS, names=table.names(unused), table=spec.name)

    def of_kind(self, *kinds: str) -> list[int]:
        listed = (column.heading for column in self.spec.columns if column.kind in kinds)
        return [self.columns[heading] for heading in listed if heading in self.columns]

    def note(self, topic: Topic, cell: str = "", **arguments: Any) -> None:
        self.findings.note(topic, sheet=self.spec.name, cell=cell, **arguments)

    def note_cells(self, topic: Topic, cells: Grid, where: Mask, column: Column, **arguments: Any) -> None:
        if where.any():
            value, place = cells.first(where)
            self.note(topic, place.cell, heading=column.heading, value=value, where=cells.addresses(where), **arguments)

    def entries(self) -> Mask:
        """The rows that hold something of ours, and are not totals."""
        body = self.table.body
        values, index = body.take(columns=[self.columns.get("Item", 0), 0][: body.width]).distinct()
        worded = np.array([is_total(value) for value in values])
        if (totals := worded[index].any(axis=1)).any():
            self.note(TOTALS, where=body.name_rows(totals))
        entries = (body.take(columns=list(self.columns.values())).filled.sum(axis=1) > 0) & ~totals
        figures = "".join(body.take(slice(1), self.of_kind("number", "share", "date", "end")).texts().ravel())
        named = body.take(slice(1), [self.columns[name] for name in self.spec.scope if name in self.columns])
        if figures and not any(map(str.isdecimal, figures)) and not any(map(str.isalnum, "".join(named.texts()[0]))):
            self.note(UNITS_ROW, row=body.row_numbers[0] + 1)
            entries[0] = False
        return entries

    def read(self, column: Column) -> NDArray[Any]:
        if column.heading not in self.columns:
            return blank_column(column, self.table.body.height)
        position = self.columns[column.heading]
        cells = self.table.body.column(position)
        if not self.spec.lenient:
            cells.refuse_uncalculated()
        values, index = cells.distinct()
        errors = np.array([isinstance(value, CellError) for value in values])[index]
        if errors.any():
            self.note_cells(ERROR_CELLS, cells, errors, column)
            cells = replace(cells, codes=np.where(errors, 0, cells.codes))
        if column.kind == "text":
            return cells.texts()[:, 0]
        if column.kind in ("date", "end"):
            return self.dates(cells, column)
        if column.kind == "answer":
            answers = read_answers(cells)
            refuse_unreadable(cells, cells.filled & np.isnan(answers), "Yes or No (or 1 or 0)")
            return answers[:, 0]
        amounts = self.numbers(cells, column, self.table.headings[position])
        if (outside := (amounts < column.lowest) | (amounts > column.highest)).any():
            bounds = f"{column.lowest:g}" + (" or more" if np.isinf(column.highest) else f" to {column.highest:g}")
            self.unreadable(cells, outside, column, f"a number of {bounds}")
        return np.where(outside, np.nan, amounts)[:, 0]

    def unreadable(self, cells: Grid, where: Mask, column: Column, wanted: str) -> None:
        if not self.spec.lenient:
            refuse_unreadable(cells, where, wanted)
        self.note_cells(UNREADABLE_CELLS, cells, where, column, wanted=wanted)

    def dates(self, cells: Grid, column: Column) -> NDArray[np.datetime64]:
        dates = read_dates(cells, self.settings, peers=self.table.body.take(columns=self.of_kind("date", "end")))
        self.unreadable(cells, dates.unreadable, column, "a date such as 2025-01-31")
        days = dates.days[:, 0]
        if column.kind == "end" and dates.period:
            known = ~np.isnat(days)
            calendar = Calendar(dates.period, days[known][0], 0)
            days[known] = calendar.first_day(calendar.position(days[known]) + 1) - 1
        return days.astype("M8[s]")

    def numbers(self, cells: Grid, column: Column, heading: str) -> Floats:
        amounts = read_amounts(cells, self.settings, self.table.body.take(columns=self.of_kind("number", "share")))
        self.unreadable(cells, amounts.unreadable, column, "a number")
        self.note_cells(UNKNOWN_CELLS, cells, amounts.errors, column)
        if column.in_weeks and column.scale(heading) == 1 and "days" not in plain(heading):
            self.note(NO_UNIT, heading=heading, unit=column.heading)
        if column.kind != "share":
            return amounts.values * column.scale(heading)
        return np.where(self.bare_percents(cells, amounts.values, column), amounts.values / 100, amounts.values)

    def bare_percents(self, cells: Grid, numbers: Floats, column: Column) -> Mask:
        """The numbers that count percent, as 20 does. Those under 1 are fractions, and a % sign settles any."""
        size = np.abs(numbers)
        written = np.char.find(cells.texts().astype(str), "%") >= 0
        if column.part:
            bare = ~written & (size >= 2)
        elif cells.sheet and cells.percent_formats is None:  # a sheet stores 300% as 3, and its format is not known
            bare = ~written & ((numbers >= LARGEST_CHANGE) | (numbers < -1))
        else:
            large = size >= 1 if cells.sheet or cells.delimiter else size > 1  # a program's 1.0 is a fraction
            bare = large & ~cells.shown_as_percent(large)
            if (doubtful := (bare & (size < 2)) | (~bare & ~written & (size >= LARGEST_CHANGE))).any():
                number = numbers[doubtful][0]
                raise InputError(
                    f"{column.heading} could mean {number:g}% or {number * 100:g}%. Write the one that you mean, with"
                    " its % sign" + (", and an apostrophe before the larger." if abs(number) >= 2 else "."),
                    cells.first(doubtful)[1],
                )
        if bare.any():
            self.note_cells(BARE_PERCENT, cells, bare, column, number=numbers[bare][0])
        return bare
