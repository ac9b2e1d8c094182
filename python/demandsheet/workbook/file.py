"""The back end that works on the file, without Excel."""

import zipfile
import zlib
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path

import pandas as pd
from lxml import etree

from demandsheet.core.arrays import Mask
from demandsheet.core.errors import InputError, Place
from demandsheet.core.progress import report
from demandsheet.io.atomic import replacing
from demandsheet.io.grid import Grid
from demandsheet.io.sheetfiles import SheetFile
from demandsheet.workbook.book import Cell, Entry, Extent, Move
from demandsheet.workbook.formulas import changed_headings
from demandsheet.workbook.sheets import DASHBOARD, HIDDEN, LAYOUT, SHEETS, VIEW, new_tab_name, tab_name
from demandsheet.workbook.xlsx import saved_values
from demandsheet.workbook.xlsx.adding import copy_sheet
from demandsheet.workbook.xlsx.cells import Speller
from demandsheet.workbook.xlsx.charts import ChartCaches
from demandsheet.workbook.xlsx.comments import comment_texts, move_comments
from demandsheet.workbook.xlsx.package import MAIN, RELATION_ID, Package, pack
from demandsheet.workbook.xlsx.stored import StoredSheet
from demandsheet.workbook.xlsx.stylesheet import Stylesheet
from demandsheet.workbook.xlsx.table import TablePart, rename_in
from demandsheet.workbook.xlsx.worksheet import Edits, SheetWriter

TEMPLATE = Path(__file__).parents[1] / "templates" / "planning.xlsx"
ENDINGS = (".xlsx", ".xlsm")
_PARTS_WITH_FORMULAS = ("/worksheets/", "/tables/", "/workbook.xml")


class FileBook:
    """Reads give the file as it was opened. Writes are gathered, and take effect together in `save`."""

    atomic = True

    def __init__(self, source: Path, path: Path | None = None) -> None:
        """`path` is where the workbook will be saved, if not over `source`."""
        self.path = path or source
        self.name = str(self.path)
        if not source.is_file():
            raise InputError("There is no such file. Check its name and folder.", Place(str(source)))
        self._cells = SheetFile(source)  # first, since it refuses what is encrypted or too large
        self._grids: dict[str, Grid] = {}
        self._stored: dict[str, StoredSheet] = {}
        self._edits: dict[str, Edits] = {}
        self._moves: dict[str, Mapping[Cell, Move]] = {}
        with self._intact():
            self._package = Package(source.read_bytes())
            self._workbook_part = self._package.relations("", "officeDocument")[0].part
            workbook = self._package.tree(self._workbook_part)
            if etree.QName(workbook).namespace != MAIN:
                raise InputError("This is a Strict Open XML file. Save it as an Excel Workbook.", Place(self.name))
            parts = {link.id: link.part for link in self._package.relations(self._workbook_part, "worksheet")}
            sheets = {sheet.get("name"): sheet.get(RELATION_ID) for sheet in workbook.iterfind("{*}sheets/{*}sheet")}
            self._parts = {name: parts[link] for name, link in sheets.items() if link in parts}
        self._tabs = list(sheets)  # with those that hold only a chart
        from_1904 = any(each.get("date1904") in ("1", "true") for each in workbook.iterfind("{*}workbookPr"))
        self._speller = Speller.of_system(from_1904)

    @classmethod
    def from_template(cls) -> "FileBook":
        return cls(TEMPLATE, Path("workbook"))

    @property
    def sheets(self) -> list[str]:
        return list(self._parts)

    def has(self, sheet: str) -> bool:
        return self.tab(sheet) in self._parts

    def tab(self, sheet: str) -> str:
        return tab_name(sheet, self._parts)

    def add_sheet(self, sheet: str, after: str) -> None:
        template, name = FileBook(TEMPLATE), new_tab_name(sheet, self._tabs)
        source = template._package, template._part(sheet)
        with self._intact():
            part = copy_sheet(*source, self._package, self._workbook_part, name, self.tab(after), sheet in HIDDEN)
        self._parts[name] = part
        self._tabs.append(name)
        frame = pd.DataFrame(columns=SHEETS[sheet].headings, dtype=object)
        self.fill(sheet, frame, Extent(0, 0))
        self._stored.pop(sheet, None)
        self._grids[sheet] = Grid.from_frame(frame, self.name, sheet)
        self.settle(sheet, self._grids[sheet])

    def settle(self, sheet: str, cells: Grid) -> None:
        rows, columns = cells.row_numbers, cells.column_numbers
        self._grids[sheet] = replace(
            self.read(sheet) or cells, codes=cells.codes, values=cells.values, row_numbers=rows, column_numbers=columns
        )
        with self._intact():
            self._apply()

    def extent(self, sheet: str) -> Extent:
        return self._sheet(sheet).extent

    def read(self, sheet: str) -> Grid | None:
        if self.has(sheet) and sheet not in self._grids:
            grid, percent_formats = self._cells.grid(self.tab(sheet)), partial(self._percent_formats, sheet)
            self._grids[sheet] = replace(grid, source=self.name, sheet=sheet, percent_formats=percent_formats)
        return self._grids.get(sheet)

    def _percent_formats(self, sheet: str, cells: list[tuple[int, int]]) -> list[bool]:
        with self._intact():
            styles = Stylesheet(self._package.tree(self._package.relations(self._workbook_part, "styles")[0].part))
        return self._sheet(sheet).has_formats(cells, styles.percent_numbers())

    def formulas(self, sheet: str) -> dict[Cell, str]:
        return self._sheet(sheet).formulas

    def comments(self, sheet: str) -> dict[Cell, str]:
        with self._intact():
            return comment_texts(self._package, self._part(sheet))

    def move_comments(self, sheet: str, moves: Mapping[Cell, Move]) -> None:
        self._moves[sheet] = moves

    def fill(self, sheet: str, frame: pd.DataFrame, replaces: Extent, marked: Mask | None = None) -> None:
        self._edits[sheet] = Edits(frame, replaces, marked)
        if moves := self._moves.pop(sheet, None):
            with self._intact():
                move_comments(self._package, self._part(sheet), moves)

    def put(self, sheet: str, entries: Mapping[Cell, Entry]) -> None:
        if entries:
            self._edits.setdefault(sheet, Edits()).entries.update(entries)

    def show_only(self, *sheets: str) -> None:
        """Hide every other sheet, and open on the first of these."""
        workbook = self._package.tree(self._workbook_part)
        for position, sheet in enumerate(workbook.iterfind("{*}sheets/{*}sheet")):
            sheet.set("state", "visible" if sheet.get("name") in sheets else "hidden")
            if sheet.get("name") == sheets[0]:
                view = workbook.find("{*}bookViews/{*}workbookView")
                previous = self.sheets[int(view.get("activeTab", 0))]
                view.set("activeTab", str(position))
        self._package.replace(self._workbook_part, workbook)
        # Two selected tabs would be edited as a group.
        for name, selected in (previous, "0"), (sheets[0], "1"):
            self._sheet(name).shell.find("{*}sheetViews/{*}sheetView").set("tabSelected", selected)
            self._edits.setdefault(name, Edits())

    def save(self, path: Path) -> None:
        with replacing(path) as draft:
            self.write(draft)

    def write(self, path: Path) -> None:
        """Not atomic: that is `save`."""
        report("Writing the workbook")
        with self._intact():
            refreshed = LAYOUT in self._edits
            self._grids.clear()
            self._apply()
            if refreshed:
                self._package.replace(self._part(LAYOUT), self._package.read(self._part(LAYOUT)) + self._stamp())
        with path.open("wb") as file:
            self._package.write(file)

    @property
    def is_as_refreshed(self) -> bool:
        """A refresh ends the part of Layout with an XML comment, which holds a checksum of all the other parts."""
        with self._intact():
            return self.has(LAYOUT) and self._package.read(self._part(LAYOUT)).endswith(self._stamp())

    def _stamp(self) -> bytes:
        return b"<!-- %08x -->" % self._package.checksum(but=self._part(LAYOUT))

    def _apply(self) -> None:
        package = self._package
        tables = {sheet: table for sheet in self._edits if (table := self._table(sheet))}
        self._follow_headings(tables)
        if VIEW in self._edits:
            self._save_dashboard_values()
        styles_part = package.relations(self._workbook_part, "styles")[0].part
        styles = Stylesheet(package.tree(styles_part))
        writers = {}
        for sheet, edits in sorted(self._edits.items(), key=lambda pair: -pair[1].frame.size):
            writer = SheetWriter(self._sheet(sheet), edits, styles, self._speller, sheet)
            headings, unchanged = list(edits.frame.columns), set()
            if sheet in tables:
                table = TablePart(tables[sheet].part, package.tree(tables[sheet].part))
                if table.last.row > 1:  # the widths of a table that was in use may be the user's choice
                    unchanged = {at for at, heading in enumerate(table.headings) if headings[at : at + 1] == [heading]}
                table.resize(headings, edits.filled)
                package.replace(table.part, table.root)
            if sheet not in HIDDEN:
                writer.size_columns(unchanged)
            writers[self._part(sheet)] = writer
        if styles.changed:
            package.replace(styles_part, styles.root)
        with ThreadPoolExecutor(2) as threads:  # Arrow and zlib release the GIL
            packed = threads.map(lambda writer: pack(writer.pieces()), writers.values())
            for part, content in zip(writers, packed, strict=True):
                package.replace(part, content)
        changed = {*map(self.tab, self._edits), *(table.name for table in tables.values())}
        saved_values.recalculate_on_opening(package, self._workbook_part, changed)
        self._edits.clear()
        self._stored.clear()

    def _part(self, sheet: str) -> str:
        return self._parts[self.tab(sheet)]

    def _sheet(self, sheet: str) -> StoredSheet:
        if sheet not in self._stored:
            with self._intact():
                self._stored[sheet] = StoredSheet(self._package.read(self._part(sheet)))
        return self._stored[sheet]

    def _table(self, sheet: str) -> TablePart | None:
        """The table that the sheet's new rows belong to."""
        edits = self._edits[sheet]
        links = self._package.relations(self._part(sheet), "table")
        tables = [TablePart(link.part, self._package.tree(link.part)) for link in links]
        covered = [table for table in tables if edits.clears(table.first)]
        if len(covered) > 1:
            raise InputError(
                f"The tables {covered[0].name} and {covered[1].name} are both in the way of the new rows. "
                "Move one to a sheet of its own.",
                Place(self.name, sheet),
            )
        return covered[0] if covered else None

    def _follow_headings(self, tables: dict[str, TablePart]) -> None:
        new = {table.name: (table.headings, list(self._edits[sheet].frame.columns)) for sheet, table in tables.items()}
        changes = {name: changed for name, pair in new.items() if (changed := changed_headings(*pair))}
        sheets = {self._part(sheet): sheet for sheet in self._stored}
        for part in self._package.parts if changes else ():
            if part.endswith(".xml") and any(kind in part for kind in _PARTS_WITH_FORMULAS):
                xml = self._package.read(part)
                if (renamed := rename_in(xml, changes)) != xml:
                    self._package.replace(part, renamed)
                    self._stored.pop(sheets.get(part, ""), None)

    def _save_dashboard_values(self) -> None:
        view = self._edits[VIEW]
        rows = [list(view.frame.columns), *view.frame.to_numpy(object).tolist()]

        def value_at(cell: Cell) -> object:
            if cell in view.entries:
                return view.entries[cell].value
            return rows[cell.row][cell.column] if cell.row < len(rows) and cell.column < len(rows[0]) else None

        self.put(DASHBOARD, saved_values.mirrored(self.formulas(DASHBOARD), VIEW, value_at))
        caches = ChartCaches(VIEW, value_at, self._speller)
        for part in self._chart_parts:
            chart = self._package.tree(part)
            if caches.update(chart):
                self._package.replace(part, chart)

    @cached_property
    def _chart_parts(self) -> list[str]:
        links = self._package.relations
        drawings = [drawing for part in self._parts.values() for drawing in links(part, "drawing")]
        return [chart.part for drawing in drawings for chart in links(drawing.part, "chart")]

    @contextmanager
    def _intact(self) -> Iterator[None]:
        try:
            yield
        except (zipfile.BadZipFile, zlib.error, etree.XMLSyntaxError) as fault:
            problem = f"This is not a whole .xlsx workbook ({fault}). Open it in Excel and save it again."
            raise InputError(problem, Place(self.name)) from fault
