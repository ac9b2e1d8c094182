"""A branch file as it comes back, in any format: its cells, and the comments and number formats that go with them."""

import zipfile
import zlib
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

from lxml import etree

from demandsheet.core.errors import InputError, Place
from demandsheet.io.grid import Grid
from demandsheet.io.sheetfiles import SheetFile
from demandsheet.workbook.book import Cell
from demandsheet.workbook.state.asides import Aside
from demandsheet.workbook.xlsx.comments import words_on
from demandsheet.workbook.xlsx.package import Element, Package
from demandsheet.workbook.xlsx.stored import StoredSheet
from demandsheet.workbook.xlsx.stylesheet import Stylesheet

_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_OFFICE = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}"


class ReturnedFile:
    def __init__(self, path: Path) -> None:
        self._file, self._grids = SheetFile(path), dict[str, Grid]()
        self.names = self._file.names
        self.comments: list[Aside] = []  # with text boxes and pictures
        self.binary = False  # .xls or .xlsb, of which only the cells can be read
        self.as_written = False  # no program has saved it since we did
        self._parts: dict[str, str] = {}  # of an .xlsx
        self._percents: dict[str, set[tuple[int, int]]] = defaultdict(set)  # of an .ods
        try:
            self._package = Package(path.read_bytes()) if zipfile.is_zipfile(path) else None
            if self._package and "xl/workbook.xml" in self._package.parts:
                self._read_xlsx(self._package)
            elif self._package and "content.xml" in self._package.parts:
                self._read_ods(self._package.tree("content.xml"))
            else:
                self.binary = True
        except (zipfile.BadZipFile, zlib.error, etree.XMLSyntaxError) as fault:
            raise InputError(f"This workbook is damaged ({fault}). Have it sent again.", Place(str(path))) from None

    def read(self, sheet: str) -> Grid | None:
        if (name := self._file.find(sheet)) is None:
            return None
        if name not in self._grids:
            formats = None if self.binary else partial(self._percent_formats, name)
            self._grids[name] = replace(self._file.grid(name), percent_formats=formats)
        return self._grids[name]

    def formulas(self, sheet: str) -> set[Cell] | None:
        """The cells that have one, where that is known."""
        if self._package is None or sheet not in self._parts:
            return None
        return set(StoredSheet(self._package.read(self._parts[sheet])).formulas)

    def _percent_formats(self, sheet: str, cells: list[tuple[int, int]]) -> list[bool]:
        if self._package is None or sheet not in self._parts:
            return [cell in self._percents[sheet] for cell in cells]
        styles = Stylesheet(self._package.tree(self._package.relations("xl/workbook.xml", "styles")[0].part))
        return StoredSheet(self._package.read(self._parts[sheet])).has_formats(cells, styles.percent_numbers())

    def _read_xlsx(self, package: Package) -> None:
        links = {link.id: link for link in package.relations("xl/workbook.xml")}
        for sheet in package.tree("xl/workbook.xml").iterfind("{*}sheets/{*}sheet"):
            name, link = (
                sheet.get("name"),
                links.get(next((to for key, to in sheet.items() if key.endswith("}id")), "")),
            )
            if link and link.kind == "worksheet":
                self._parts[name] = link.part
                self.comments += [Aside(name, *cell, text, True) for cell, text in words_on(package, link.part)]
            elif link:
                self.comments.append(Aside(name, 0, 0, "(a sheet with a chart)", True))
        if "docProps/core.xml" in package.parts:
            about = package.tree("docProps/core.xml")
            self.as_written = (about.findtext("{*}modified") or "") == about.findtext("{*}created")

    def _read_ods(self, content: Element) -> None:
        for table in content.iter(f"{_TABLE}table"):
            name = table.get(f"{_TABLE}name")
            for rows, row in _spans(table.iter(f"{_TABLE}table-row"), "rows"):
                for columns, cell in _spans(iter(row), "columns"):
                    if cell.get(f"{_OFFICE}value-type") == "percentage":
                        self._percents[name] |= {(down, across) for down in rows for across in columns}
                    for comment in cell.iterfind(f"{_OFFICE}annotation"):
                        text = " ".join("".join(line.itertext()) for line in comment.iter("{*}p"))
                        self.comments.append(Aside(name, rows[0], columns[0], text.strip(), True))


def _spans(elements: Iterator[Element], kind: str) -> Iterator[tuple[range, Element]]:
    """The rows or the columns that each element stands for."""
    span = range(0)
    for element in elements:
        span = range(span.stop, span.stop + int(element.get(f"{_TABLE}number-{kind}-repeated", 1)))
        yield span, element
