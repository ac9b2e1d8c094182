"""Dating each stock count when it arrives, so that later sales are taken off it.

The hidden sheet Counts remembers each count and the date that we gave it, which tells a new count from an old one.
"""

from collections.abc import Container, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from demandsheet.core.arrays import Days, Floats, Ints, Mask
from demandsheet.core.demand import Demand
from demandsheet.core.errors import InputError
from demandsheet.core.findings import Findings
from demandsheet.core.keys import STOCK_KEYS
from demandsheet.core.series_index import SeriesIndex
from demandsheet.core.settings import Settings
from demandsheet.ingest.sales.reader import read_sales
from demandsheet.ingest.schemas import ITEMS
from demandsheet.ingest.tables import Table, read_table
from demandsheet.io.grid import Grid
from demandsheet.planning.positions import RECENT_DAYS, last_day_sold
from demandsheet.workbook.book import Book, Cell, Entry
from demandsheet.workbook.sheet_cells import SheetCells, table_headings
from demandsheet.workbook.sheets import COUNTS, SHEETS
from demandsheet.workbook.state.record import read_record
from demandsheet.workbook.state.wide import plain_numbers
from demandsheet.workbook.user_columns import Filling

if TYPE_CHECKING:
    from demandsheet.workbook.imports import Taken


COUNT, DATE = "On hand", "Counted on"
_NO_DAY = np.datetime64("NaT", "D")
_STOCK_TAKE = 0.05  # an export in which this share of the counts has changed is a new count of everything in it


@dataclass(frozen=True)
class Exported:
    """The counts in an export of items."""

    rows: Ints  # on the sheet
    counts: Floats
    repeated: Mask  # an earlier export gave them, so the sheet keeps its count and date


def exported_counts(book: Book, export: Table, rows: Ints, sheet: Table) -> Exported:
    """`rows` are the export's rows on the `sheet`, which is as it was before."""
    counts, keys = export.frame[COUNT].to_numpy(float), _keys(export.frame)
    on_sheet = pd.Series(sheet.frame[COUNT].to_numpy(float), _keys(sheet.frame)).reindex(keys)
    before = _remembered(book)["Exported"].reindex(keys).fillna(on_sheet).to_numpy(float)
    known = on_sheet.notna().to_numpy() & export.frame[DATE].isna().to_numpy()
    same = known & _same(counts, before)
    return Exported(rows, counts, same & ((known & ~same).sum() < _STOCK_TAKE * known.sum()))


class Counts:
    """The counts on Items, as the exports `taken` in this refresh leave that sheet."""

    def __init__(self, book: Book, taken: Sequence["Taken"], settings: Settings) -> None:
        self._book, self._inputs = book, {export.filling.sheet: export.filling for export in taken}
        self._stored, self._sales_cells = self._sheet("Items"), int(np.count_nonzero(self._sheet("Sales").codes))
        self._table = table = read_table(self._stored, ITEMS, settings, Findings())
        self._keys, self._counts = _keys(table.frame), table.frame[COUNT].to_numpy(float)
        self._shown = table.frame[DATE].to_numpy("M8[D]")
        memory = _remembered(book)
        if memory.empty and not np.isnan(self._counts).all():
            memory = _from_last_plan(book, settings)
        before = memory.reindex(self._keys)
        given, self._exported = before[DATE].to_numpy("M8[D]"), before["Exported"].to_numpy(float)
        for exported in filter(None, (export.counts for export in taken)):
            given = np.where(np.isin(table.rows, exported.rows[~exported.repeated]), _NO_DAY, given)
            latest = pd.Series(exported.counts, exported.rows).reindex(table.rows).to_numpy()
            self._exported = np.where(np.isnan(latest), self._exported, latest)
        self._ours = (np.isnat(self._shown) | (self._shown == given)) & ~self._dated_otherwise()
        old = _same(self._counts, before[COUNT].to_numpy(float)) & ~np.isnat(given)
        arrival = np.where(np.isnan(self._counts), _NO_DAY, self._day_of_arrival(memory, settings))
        self._days = np.where(self._ours, np.where(old, given, arrival), self._shown)

    @property
    def grid(self) -> Grid:
        """Items, to plan from. A count that came with the sales has no date yet, which means at their end."""
        if not (changes := self._changes(self._days)):
            return self._stored
        grid, (rows, columns) = self._stored, np.transpose(list(changes))
        found, days = pd.factorize(np.array(list(changes.values()), dtype=object))
        codes, at = grid.codes.copy(), (grid.row_numbers.searchsorted(rows), grid.column_numbers.searchsorted(columns))
        codes[at] = np.where(found < 0, 0, found + len(grid.values))
        return replace(grid, codes=codes, values=np.concatenate([grid.values, days]))

    def fillings(self, sold: Demand) -> list[Filling]:
        """The exports' sheets, Items with every count dated, and what the next refresh must know."""
        end, counted = last_day_sold(sold), ~np.isnan(self._counts)
        days = np.where(self._ours & counted & np.isnat(self._days), end, self._days)
        fillings = dict(self._inputs)
        if changes := self._changes(days):
            fillings["Items"] = _with_dates(
                fillings.get("Items", Filling("Items")), changes, self._book.formulas("Items")
            )
        ours = np.where(self._ours, days.astype(str), "")
        rows = pd.DataFrame({"Row": self._keys, COUNT: self._counts, DATE: ours, "Exported": self._exported})[counted]
        sales = pd.DataFrame({"Sales end": [str(end)], "Sales cells": self._sales_cells})
        memory = pd.concat([rows.reset_index(drop=True), sales], axis=1)
        return [*fillings.values(), Filling(COUNTS, memory, self._book.extent(COUNTS))]

    def _sheet(self, name: str) -> Grid:
        grid = self._inputs[name].grid if name in self._inputs else self._book.read(name) or Grid.from_rows([])
        return replace(grid, source=self._book.name)

    def _dated_otherwise(self) -> Mask:
        """The rows whose Counted on is no date, or that take theirs from a row for all the item's branches."""
        table, frame = self._table, self._table.frame
        if table.cells is None or DATE not in table.columns:
            return np.zeros(len(frame), bool)
        item, *others = STOCK_KEYS
        for_all = (frame[others] == "").all(axis=1) & frame[DATE].notna() & frame[COUNT].isna()
        shared = frame[item].isin(frame[item][for_all]).to_numpy()
        return np.asarray((table.cells.body.filled[:, table.columns[DATE]] | shared) & np.isnat(self._shown))

    def _day_of_arrival(self, memory: pd.DataFrame, settings: Settings) -> np.datetime64:
        """Today for a count that comes by itself. One that comes with sales, or beside old ones, is as of their end."""
        if memory["Sales cells"].max() != self._sales_cells:
            return _NO_DAY
        since = (pd.Timestamp(settings.today) - memory["Sales end"].max()).days
        return np.datetime64(settings.today) if 1 < since <= RECENT_DAYS else _NO_DAY

    def _changes(self, days: Days) -> dict[Cell, object]:
        """The cells under Counted on that do not show these days yet."""
        table = self._table
        if table.cells is None or DATE not in table.columns:
            return {}
        column = int(table.cells.body.column_numbers[table.columns[DATE]])
        differ = (days != self._shown) & ~(np.isnat(days) & np.isnat(self._shown))
        cells = (Cell(row, column) for row in table.rows[differ].tolist())
        return dict(zip(cells, days[differ].tolist(), strict=True))


def _with_dates(filling: Filling, changes: dict[Cell, object], formulas: Container[Cell]) -> Filling:
    """`changes` lie in one column. A formula of the user's stays."""
    column, changes = next(iter(changes)).column, {cell: day for cell, day in changes.items() if cell not in formulas}
    if column >= filling.frame.shape[1]:  # as text, which reads the same whatever the cell's format
        texts = {cell: Entry(day and str(day)) for cell, day in changes.items()}
        return replace(filling, entries=filling.entries | texts)
    frame, days = filling.frame.copy(), filling.frame.iloc[:, column].to_numpy(object, copy=True)
    days[[cell.row - 1 for cell in changes]] = list(changes.values())
    frame.isetitem(column, days)
    entries = {cell: entry for cell, entry in filling.entries.items() if cell not in changes}
    return replace(filling, frame=frame, entries=entries)


def _keys(frame: pd.DataFrame) -> pd.Index:
    """Each row's stock position as plain text. Rows that share one are numbered, those with a count first."""
    ids = pd.Series(SeriesIndex.of(frame.filter(STOCK_KEYS)).ids, dtype="str")
    counted_first = ids.iloc[np.argsort(frame[COUNT].isna().to_numpy(), kind="stable")]
    number = counted_first.groupby(counted_first).cumcount().sort_index().astype("str")
    return pd.Index(ids.str.replace("|", "||").str.replace("\x1f", " | ") + " #" + number)


def _same(counts: Floats, others: Floats) -> Mask:
    return np.isclose(counts, others, rtol=1e-12, atol=0)


def _remembered(book: Book) -> pd.DataFrame:
    """By the row's key. Empty before the first refresh of this format."""
    headings, cells = SHEETS[COUNTS].headings, SheetCells.of(book, COUNTS)
    whole = tuple(cells.headings) == headings
    rows = (cells.grid if whole else Grid.from_rows([headings])).take(slice(1, None))
    memory = pd.DataFrame(index=rows.column(0).texts()[:, 0])
    for at, heading in enumerate(headings[1:], 1):
        if heading in (DATE, "Sales end"):
            memory[heading] = pd.to_datetime(rows.column(at).texts()[:, 0], format="%Y-%m-%d", errors="coerce")
        else:
            memory[heading] = plain_numbers(rows.column(at))[:, 0]
    return memory[~memory.index.duplicated()]


def _from_last_plan(book: Book, settings: Settings) -> pd.DataFrame:
    """Format 1 kept no dates. Its last refresh took the undated counts on Backorders as of the end of the sales."""
    memory = _remembered(book)
    if (record := read_record(book.read("Record"))) is None:
        return memory
    frame = read_table(book.read("Items"), ITEMS, settings, Findings()).frame
    counts = pd.Series(frame[COUNT].to_numpy(float), _keys(frame))[frame[DATE].isna().to_numpy()]
    shown = SheetCells.of(book, "Backorders")
    if (at := shown.column(COUNT)) is not None:
        rows = shown.grid.take(slice(1, None))
        table = pd.DataFrame(rows.texts(), columns=table_headings(shown.headings))
        table[COUNT] = plain_numbers(rows.column(at))[:, 0]
        used = table[COUNT].set_axis(_keys(table)).reindex(counts.index)
        counts = counts[~((used - counts).abs() > 1e-3)]  # the others were typed since
    if counts.dropna().empty:
        return memory
    # Sales may have been pasted since, and then the plan's first day is the best that is known.
    first, following = record.snapshot.calendar.first_day(np.arange(2))
    day = first - 1
    with suppress(InputError):  # the settings may name columns that only a new export has
        end = last_day_sold(read_sales(book.read("Sales") or Grid.from_rows([]), settings, Findings()).demand)
        day = end if first <= end < following - 1 else day
    return memory.reindex(counts.index).assign(**{COUNT: counts, DATE: pd.Timestamp(day)})
