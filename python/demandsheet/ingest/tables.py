"""The input tables beside the sales: Items, Orders, Events, Overrides, Budget, Drivers."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from demandsheet.core.arrays import Floats, Ints, Mask
from demandsheet.core.calendar import Calendar
from demandsheet.core.errors import NOWHERE, InputError, Place
from demandsheet.core.findings import Findings, some
from demandsheet.core.keys import KEYS
from demandsheet.core.settings import Settings
from demandsheet.ingest.header_table import HEAD_ROWS, Headed
from demandsheet.ingest.headings import TOTAL, Names, plain
from demandsheet.ingest.schemas import ANY_SCOPE, Column, Spec, blank_column
from demandsheet.io.amounts import read_amounts, refuse_unreadable
from demandsheet.io.dates import read_dates
from demandsheet.io.grid import CellError, Grid, joined_codes

LARGEST_CHANGE = 10  # a cell that shows 1000% or more may hold a pasted number of percent


@dataclass(frozen=True)
class Table:
    spec: Spec  # with the columns of the named groups, and the further ones
    frame: pd.DataFrame  # every column of the spec; a blank is "", NaN or NaT
    cells: Headed | None = None  # row for row with the frame, the user's own columns included
    columns: dict[str, int] = field(default_factory=dict)  # where in `cells` each heading was found
    extra_columns: tuple[str, ...] = ()  # the further columns of numbers in an open-ended table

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
    found = {each.heading: table.named(Names(each.heading), taken) for each in columns}
    for each in columns:
        if not found[each.heading]:
            found[each.heading] = table.named(each.names, [*taken, *(at for same in found.values() for at in same)])
    return {heading: positions for heading, positions in found.items() if positions}


def _heading_row(grid: Grid, spec: Spec) -> int:
    rows = grid.take(slice(HEAD_ROWS)).texts()
    counts = [sum(any(text in column.names for text in row if text) for column in spec.columns) for row in rows]
    return int(np.argmax(counts))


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


def _further_columns(table: Headed, spec: Spec, taken: list[int]) -> dict[str, list[int]]:
    """The headed columns of numbers that are none of the spec's."""
    found: dict[str, list[int]] = {}
    for at, name in enumerate(table.plain if spec.open_ended else ()):
        if name and at not in taken and table.holds_numbers(at):
            found.setdefault(table.headings[table.plain.index(name)], []).append(at)
    return found


def holds_table(grid: Grid, spec: Spec) -> bool:
    grid = grid.trimmed()
    return not _lacking(spec, find_columns(Headed.at(grid, _heading_row(grid, spec)), spec.columns))


def read_table(grid: Grid | None, spec: Spec, settings: Settings, findings: Findings) -> Table:
    """A table's rows under the spec's headings, whatever its own are called and wherever they stand."""
    spec = spec.with_groups(settings.groups)
    blank = {column.heading: blank_column(column, 0) for column in spec.columns}
    if grid is None or not (grid := grid.trimmed()).height:
        return Table(spec, pd.DataFrame(blank))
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
    spec = replace(spec, columns=(*spec.columns, *(Column(heading, "number") for heading in further)))
    found |= further
    for heading, positions in found.items():
        if len(positions) > 1:
            raise InputError(
                f"Columns {table.names(positions)} could each be {heading}. Give that heading to just one of them.",
                table.place(positions[1]),
            )
    columns = {heading: positions[0] for heading, positions in found.items()}
    reader = _Reader(table, spec, columns, settings, findings)
    frame = pd.DataFrame({column.heading: reader.read(column) for column in spec.columns})
    if "Item" in as_in_sales:
        frame["Item"] = joined_codes(reader.table.body.take(columns=as_in_sales["Item"]))
    return Table(spec, frame, reader.table, columns, tuple(further))


class _Reader:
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
            self.note(f"Columns {table.names(unused)} are none of those that {spec.name} has.", "They are not used.")

    def of_kind(self, *kinds: str) -> list[int]:
        listed = (column.heading for column in self.spec.columns if column.kind in kinds)
        return [self.columns[heading] for heading in listed if heading in self.columns]

    def note(self, finding: str, action: str, cell: str = "", warning: bool = False) -> None:
        self.findings.add(finding, action, sheet=self.spec.name, cell=cell, warning=warning)

    def entries(self) -> Mask:
        """The rows that hold something of ours, and are not totals."""
        body = self.table.body
        values, index = body.take(columns=[self.columns.get("Item", 0), 0][: body.width]).distinct()
        worded = np.array([isinstance(value, str) and bool(TOTAL.fullmatch(value)) for value in values])
        if (totals := worded[index].any(axis=1)).any():
            self.note(f"There are totals in {body.name_rows(totals)}.", "Skipped.")
        entries = (body.take(columns=list(self.columns.values())).filled.sum(axis=1) > 0) & ~totals
        figures = "".join(body.take(slice(1), self.of_kind("number", "share", "date", "end")).texts().ravel())
        named = body.take(slice(1), [self.columns[name] for name in self.spec.scope if name in self.columns])
        if figures and not any(map(str.isdecimal, figures)) and not any(map(str.isalnum, "".join(named.texts()[0]))):
            self.note(f"Row {body.row_numbers[0] + 1} gives units of measure.", "It was skipped.")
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
            self.left_blank(cells, errors, f"{column.heading} holds an error ({cells.first(errors)[0]})")
            cells = replace(cells, codes=np.where(errors, 0, cells.codes))
        if column.kind == "text":
            return cells.texts()[:, 0]
        if column.kind in ("date", "end"):
            return self.dates(cells, column)
        amounts = self.numbers(cells, column, self.table.headings[position])
        if (outside := (amounts < column.lowest) | (amounts > column.highest)).any():
            bounds = f"{column.lowest:g}" + (" or more" if np.isinf(column.highest) else f" to {column.highest:g}")
            self.unreadable(cells, outside, column, f"a number of {bounds}")
        return np.where(outside, np.nan, amounts)[:, 0]

    def left_blank(self, cells: Grid, where: Mask, problem: str) -> None:
        first = cells.first(where)[1].cell
        self.note(f"{problem} in {cells.addresses(where)}.", "It counts as blank. Correct it.", first, warning=True)

    def unreadable(self, cells: Grid, where: Mask, column: Column, wanted: str) -> None:
        if not self.spec.lenient:
            refuse_unreadable(cells, where, wanted)
        elif where.any():
            self.left_blank(cells, where, f"{column.heading} is not {wanted} ({cells.first(where)[0]!r})")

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
        if amounts.errors.any():
            self.left_blank(cells, amounts.errors, f"{column.heading} is not known ({cells.first(amounts.errors)[0]})")
        if column.in_weeks and column.scale(heading) == 1 and "days" not in plain(heading):
            self.note(f"The heading {heading} gives no unit.", f"It was read as {column.heading}.")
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
            self.note(
                f"{column.heading} is a bare number in {cells.addresses(bare)}.",
                f"{numbers[bare][0]:g} was read as {numbers[bare][0]:g}%.",
                cells.first(bare)[1].cell,
            )
        return bare
