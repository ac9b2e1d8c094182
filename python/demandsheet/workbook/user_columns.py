"""Fitting a new table around what the user has added to its sheet.

The user's columns stay where they are, so that formulas which point at them stay true, and ours flow around them.
What is typed in such a column follows its row. Any other cell keeps its address, or else stops the refresh.
What was typed on a row that has gone, or over a result, becomes a note.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd

from demandsheet.core.arrays import Ints, Mask, Texts
from demandsheet.core.errors import InputError
from demandsheet.core.keys import code_key
from demandsheet.ingest.totals import is_total
from demandsheet.io.grid import Grid, cell_text
from demandsheet.workbook.book import Book, Cell, Entry, Extent, Move
from demandsheet.workbook.checksum import cell_hashes, changed_cells, checksum, format_1_hashes
from demandsheet.workbook.formulas import changed_headings, keeps_to_row, renamed, shifted
from demandsheet.workbook.layout import Written
from demandsheet.workbook.notes import ROW_GONE, TYPED_OVER, Note, notes_on
from demandsheet.workbook.sheet_cells import SheetCells, table_headings

_SPARE = re.compile(r"Column\d+")


@dataclass(frozen=True)
class Filling:
    """A table that is ready to go on its sheet, with all that must be written or kept beside it."""

    sheet: str
    frame: pd.DataFrame = field(default_factory=pd.DataFrame)
    replaces: Extent = Extent(0, 0)
    marked: Mask | None = None
    entries: dict[Cell, Entry] = field(default_factory=dict)
    notes: tuple[Note, ...] = ()  # what it leaves no place for
    typed_over: tuple[str, ...] = ()  # the headings of the results that had been changed by hand
    comments: dict[Cell, Move] = field(default_factory=dict)

    @cached_property
    def grid(self) -> Grid:
        return Grid.from_frame(self.frame, sheet=self.sheet)

    def write(self, book: Book) -> None:
        """A frame without columns leaves the table as it is."""
        if self.frame.shape[1]:
            book.move_comments(self.sheet, self.comments)
            book.fill(self.sheet, self.frame, self.replaces, self.marked)
        book.put(self.sheet, self.entries)


def in_place(cells: SheetCells, frame: pd.DataFrame) -> Filling:
    """For a frame that is the sheet itself with some cells changed. The others keep their formulas and formatting."""
    new = Grid.from_frame(frame).texts()
    rows, columns = min(len(new), cells.extent.rows), min(frame.shape[1], cells.extent.columns)
    same = new == ""
    same[:rows, :columns] = cells.grid.take(slice(rows), slice(columns)).texts() == new[:rows, :columns]
    # What stands beyond a column without a heading is no part of the table.
    width = next((at for at, heading in enumerate(new[0]) if not heading and same[:, at:].all()), frame.shape[1])
    if headings := [cell for cell in cells.formulas if cell.row == 0 and cell.column < width]:
        problem = "A table's heading cannot be a formula. Type the heading, or leave an empty column before this one."
        raise InputError(problem, cells.grid.place(*headings[0]))
    columns = min(columns, width)
    unchanged = map(Cell._make, np.argwhere(same[:rows, :columns] & cells.used[:rows, :columns]).tolist())
    entries = {cell: cells.entry(cell) for cell in unchanged if cell.row}
    table = frame.iloc[:, :width].set_axis(table_headings(frame.columns[:width]), axis=1)
    return Filling(cells.grid.sheet, table, Extent(cells.extent.rows, columns), entries=entries)


def around_users_cells(
    cells: SheetCells,
    written: Written,
    frame: pd.DataFrame,
    keys: tuple[str, ...],
    marked: Mask | None = None,
    takes_rows: bool = False,
) -> Filling:
    """`takes_rows` says that what was typed over the table, or straight under it, was read and need not be kept."""
    old = _OldTable(cells, written, keys, takes_rows)
    changed, typed = old.typed_over(written)
    notes = () if takes_rows else notes_on(cells, typed, TYPED_OVER)
    kept = old.users_columns()
    free = (position for position in range(frame.shape[1] + len(kept)) if position not in kept)
    positions = dict(zip(frame.columns, free, strict=False))
    width = max([*positions.values(), *(position for position in kept if position < old.width)]) + 1
    while width in kept:
        width += 1
    old.refuse_cells_in_the_way(Extent(max(len(frame), 1) + 1, width), kept)
    replaces = Extent(old.end, max(old.width, max(kept, default=0) + 1))
    if not kept:
        entries = old.loose_entries(replaces, kept)
        return Filling(cells.grid.sheet, frame, replaces, marked, entries, notes, tuple(changed))

    ours = {position: heading for heading, position in positions.items()}
    headings = _headings([ours.get(at) or (cells.headings[at] if at in kept else "") for at in range(width)], ours)
    followed, orphans = old.followed(kept, frame)
    entries = old.loose_entries(replaces, kept) | followed
    notes += notes_on(cells, orphans, ROW_GONE)
    entries |= {cell: cells.entry(cell) for at in kept if at >= width and cells.used[cell := Cell(0, at)]}
    changes = changed_headings(cells.headings[: old.width], headings)
    for cell, entry in entries.items():
        if entry.formula:
            formula = renamed(entry.formula, cells.grid.sheet, changes, inside=True)
            entries[cell] = replace(entry, formula=formula, value=None)
    theirs = np.full((len(frame), width), None, dtype=object) if len(ours) < width else np.empty((0, 0), object)
    for cell, entry in entries.items():
        if 0 < cell.row <= len(theirs) and cell.column < width:
            theirs[cell.row - 1, cell.column] = entry.value
    columns = {
        heading: frame[heading].array if at in ours else pd.Series(theirs[:, at], dtype=object)
        for at, heading in enumerate(headings)
    }
    if marked is not None:
        marked, narrow = np.zeros((len(frame), width), bool), marked
        marked[:, list(ours)] = narrow
    return Filling(cells.grid.sheet, pd.DataFrame(columns), replaces, marked, entries, notes, tuple(changed))


def has_users_cells(cells: SheetCells, written: Written, keys: tuple[str, ...]) -> bool:
    try:
        old = _OldTable(cells, written, keys, takes_rows=False)
    except InputError:
        return True
    return bool(old.loose.any() or old.typed_over(written)[0])


def _headings(wanted: list[str], ours: Iterable[int]) -> list[str]:
    """Where one of the user's headings is the same as one of ours, theirs gives way."""
    named = [heading or f"Column{at + 1}" for at, heading in enumerate(wanted)]
    order = sorted(range(len(named)), key=lambda at: at not in ours)
    settled = dict(zip(order, table_headings(named[at] for at in order), strict=True))
    return [settled[at] for at in range(len(named))]


class _OldTable:
    """Our table as it stands on the sheet now."""

    def __init__(self, cells: SheetCells, written: Written, keys: tuple[str, ...], takes_rows: bool) -> None:
        self.cells = cells
        first = {heading: at for at, heading in reversed(list(enumerate(cells.headings)))}
        self.columns = sorted(at for heading, at in first.items() if heading in written.headings)
        self.keys = {key: first[key] for key in keys if key in first and key in written.headings}
        if keys[0] not in first and cells.used.any():
            raise InputError(
                f"The table's headings, {keys[0]} among them, must be in row 1. "
                "Put them back, or delete the rows inserted above them.",
                cells.grid.place(0),
            )
        self.width = max(self.columns, default=-1) + 1
        while self.width < cells.extent.columns and cells.used[0, self.width]:
            self.width += 1
        self.rows = self._our_rows(written.rows, takes_rows)
        self.end = int(self.rows.max(initial=1)) + 1
        self.loose = cells.used.copy()  # all that is the user's
        self.loose[np.ix_([0, *self.rows], self.columns)] = False

    def _our_rows(self, count: int, takes_rows: bool) -> Ints:
        typed = (self.cells.grid.filled & ~self.cells.calculated)[:, self.columns].sum(axis=1)
        typed[0] = 0
        if count < len(typed) and typed[1 : count + 1].all() and not typed[count + 1 :].any():
            return np.arange(1, count + 1)
        # Rows were inserted, deleted or added. A note or a total has one typed cell, and a row of ours has several.
        rows = np.flatnonzero(typed > 1)
        named = self.cells.grid.take(rows, list(self.keys.values())[:1]).texts()
        rows = rows[[not any(map(is_total, texts)) for texts in named]] if count else rows[:0]
        gaps = np.flatnonzero(np.diff(rows[max(count - 1, 0) :]) > 1)
        return rows[: count + int(gaps[0] if len(gaps) else len(rows))] if takes_rows else rows[:count]

    def users_columns(self) -> set[int]:
        """Those in or against the table, and those apart from it with a heading or remarks, and no formulas."""
        cells, columns, touching = self.cells, set(), True
        for at in range(cells.extent.columns):
            in_use = self.loose[self.rows, at].any()
            if at in self.columns:
                continue
            touching = at < self.width or (touching and in_use)
            headed = bool(cells.headings[at]) and not _SPARE.fullmatch(cells.headings[at])
            if touching and not (in_use or headed):
                self.loose[0, at] = False
                continue
            beside = slice(max(at - 1, self.width), at + 2)
            if touching or ((headed or self._holds_remarks(at, beside)) and not cells.calculated[:, beside].any()):
                columns.add(at)
        return columns

    def _holds_remarks(self, at: int, beside: slice) -> bool:
        """Only words, and nothing next to them that they could be the labels of."""
        typed = self.cells.grid.take(self.rows, [at]).distinct().values[1:]
        alone = self.cells.used[:, beside].any(axis=0).sum() == 1
        return bool(len(typed) and alone) and all(isinstance(value, str) for value in typed)

    def typed_over(self, written: Written) -> tuple[list[str], Mask]:
        """The headings of the results that are not as they were written, and the cells, where those can be told."""
        cells, typed = self.cells, self.cells.calculated & ~self.loose
        headings = written.headings[: len(written.checksums)]
        columns = {at: cells.headings.index(name) for at, name in enumerate(headings) if name in cells.headings}
        hashes, differ = np.zeros((len(self.rows), len(headings)), np.uint64), np.zeros(len(headings), bool)
        hashed = cell_hashes if written.row_checksums else format_1_hashes
        for at, column in columns.items():
            hashes[:, [at]] = hashed(cells.grid.take(self.rows, [column]))
            differ[at] = checksum(hashes[:, [at]]) != written.checksums[at]
        keys = [at for at, heading in enumerate(headings) if heading in self.keys]
        if written.row_checksums and differ.any():
            changed, unknown = changed_cells(hashes, keys, written.row_checksums, differ)
            changed[unknown] = hashes[unknown] != 0
            for at, column in columns.items():
                typed[self.rows, column] |= changed[:, at]
        named = set(np.nonzero(typed)[1].tolist())
        if not written.row_checksums and not differ[keys].any():  # rows deleted or inserted change every column
            named |= {columns[at] for at in np.flatnonzero(differ).tolist()}
        return [cells.headings[at] for at in sorted(named)], typed

    def refuse_cells_in_the_way(self, table: Extent, kept: set[int]) -> None:
        in_the_way = self.loose[: table.rows, : table.columns].copy()
        rows = np.append(0, self.rows[self.rows < table.rows])
        in_the_way[np.ix_(rows, np.array([at for at in kept if at < in_the_way.shape[1]], int))] = False
        if in_the_way.any():
            raise self._blocked(Cell(*np.argwhere(in_the_way)[0]))

    def loose_entries(self, replaces: Extent, kept: set[int]) -> dict[Cell, Entry]:
        """The user's cells between our old rows, which the fill empties."""
        between = self.loose[: replaces.rows, : replaces.columns].copy()
        between[np.ix_(np.append(0, self.rows), np.array(sorted(kept), int))] = False
        return {cell: self.cells.entry(cell) for cell in map(Cell._make, np.argwhere(between).tolist())}

    def followed(self, kept: set[int], frame: pd.DataFrame) -> tuple[dict[Cell, Entry], Mask]:
        """The cells of the user's columns, each in the new row of its item; and those whose row has gone."""
        cells, entries, orphans = self.cells, {}, np.zeros(self.cells.extent, bool)
        # When a key comes or goes, the others decide: an item's first row takes the place of its first row.
        keys = {key: at for key, at in self.keys.items() if key in frame}
        old_keys = cells.grid.take(self.rows, list(keys.values()))
        new_rows = dict(zip(self.rows.tolist(), rows_in(frame[list(keys)], old_keys), strict=True))
        for at in sorted(kept):
            used = [Cell(row, at) for row in self.rows[cells.used[self.rows, at]].tolist()]
            if self._filled_down(used):
                first = cells.entry(used[0])
                for row in range(1, len(frame) + 1):
                    entries[Cell(row, at)] = replace(first, formula=shifted(first.formula, row - used[0].row))
                continue
            spills = any(cells.formulas.get(cell) == "=" for cell in used)
            for cell in used:
                entry = cells.entry(cell)
                row = cell.row if spills or not keeps_to_row(entry.formula, cell.row) else new_rows[cell.row]
                if row == 0:
                    orphans[cell] = True
                    continue
                target = Cell(row, at)
                if target in entries or (row != cell.row and row not in new_rows and self._is_loose(target)):
                    raise self._blocked(target)
                entries[target] = replace(entry, formula=shifted(entry.formula, row - cell.row))
        return entries, orphans

    def _is_loose(self, cell: Cell) -> bool:
        return cell.row < len(self.loose) and bool(self.loose[cell])

    def _filled_down(self, used: list[Cell]) -> bool:
        """Whether one formula was copied down the whole column, and so belongs in new rows too."""
        formulas = self.cells.formulas
        if not used or len(used) < len(self.rows) or not formulas.get(used[0]):
            return False
        return all(formulas.get(cell) == shifted(formulas[used[0]], cell.row - used[0].row) for cell in used)

    def _blocked(self, cell: Cell) -> InputError:
        return InputError(
            "The table now needs this cell, so what is in it would be lost. Move it to a sheet of your own, "
            "or to the right of the table with an empty column between.",
            self.cells.grid.place(*cell),
        )


def rows_in(new_keys: pd.DataFrame, old_keys: Grid) -> list[int]:
    """The row that each old one takes on the sheet, from 1 under the header; 0 for one that has gone."""
    new = row_identities(Grid.from_frame(new_keys).take(slice(1, None)))
    return (new.get_indexer(row_identities(old_keys)) + 1).tolist()


def cell_keys(grid: Grid, ending: str = "") -> Texts:
    """Each cell as codes are compared."""
    values, index = grid.distinct()
    return np.array([code_key(cell_text(value)) + ending for value in values], dtype=object)[index]


def row_identities(grid: Grid) -> pd.Index:
    """Rows that are alike are told apart by their order."""
    keys = pd.Series(cell_keys(grid, "\x1f").sum(axis=1), dtype=object)
    return pd.Index(keys + keys.groupby(keys).cumcount().astype(str).astype(object))
