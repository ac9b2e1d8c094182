"""A sheet as the file holds it. Its cells are scanned as text: a tree of millions of them would not fit in memory."""

import re
from collections.abc import Iterator
from functools import cached_property
from html import unescape
from typing import NamedTuple

from demandsheet.io.grid import column_number
from demandsheet.workbook.book import Cell, Extent
from demandsheet.workbook.formulas import corners, shifted
from demandsheet.workbook.xlsx.package import parse

_OPENING = re.compile(rb"<(\w+:|)sheetData\b[^>]*?(/?)>")
_ROW = re.compile(r"<row\b([^>]*?)(?:/>|>(.*?)</row>)", re.DOTALL)
_CELL = re.compile(r"<c\b([^>]*?)(?:/>|>(.*?)</c>)", re.DOTALL)
_FORMULA = re.compile(r"<f\b([^>]*?)(?:/>|>(.*?)</f>)", re.DOTALL)
_ATTRIBUTE = re.compile(r"""([\w:]+)\s*=\s*["']([^"']*)["']""")
_COLUMN = re.compile(r"""\br=["']([A-Z]+)""")


class StoredCell(NamedTuple):
    opening: str  # its attributes
    content: str

    @property
    def attributes(self) -> dict[str, str]:
        return attributes_of(self.opening)

    @property
    def formula_attributes(self) -> dict[str, str]:
        return attributes_of(found[1]) if (found := _FORMULA.search(self.content)) else {}

    @property
    def saved_value(self) -> str:
        """Its content without the formula."""
        return _FORMULA.sub("", self.content)


class StoredRow(NamedTuple):
    number: int  # from 0
    opening: str
    content: str

    def cells(self) -> dict[int, StoredCell]:
        cells, column = {}, -1
        for opening, content in _CELL.findall(self.content):
            column = column_number(named[1]) if (named := _COLUMN.search(opening)) else column + 1
            cells[column] = StoredCell(opening, content)
        return cells


def attributes_of(opening: str) -> dict[str, str]:
    return dict(_ATTRIBUTE.findall(opening))


class StoredSheet:
    """`shell` is the tree of everything but the cells."""

    def __init__(self, xml: bytes) -> None:
        if not (opening := _OPENING.search(xml)):
            raise ValueError("a sheet has no cells part")
        prefix, start = opening[1], opening.end()
        end = start if opening[2] else xml.rindex(b"</%ssheetData" % prefix)
        self.shell = parse(xml[:start] + xml[end:])
        self._body = xml[start:end]
        if prefix:
            self._body = self._body.replace(b"<" + prefix, b"<").replace(b"</" + prefix, b"</")

    def rows(self) -> Iterator[StoredRow]:
        number = -1
        for found in _ROW.finditer(self._body.decode()):
            number = int(attributes_of(found[1]).get("r", number + 2)) - 1
            yield StoredRow(number, found[1], found[2] or "")

    def has_formats(self, cells: list[tuple[int, int]], numbers: set[int]) -> list[bool]:
        """Whether each of these cells, given by row and column, has one of these cell formats."""
        wanted = {row for row, _ in cells}
        found = {
            (row.number, column)
            for row in self.rows()
            if row.number in wanted
            for column, stored in row.cells().items()
            if int(stored.attributes.get("s", 0)) in numbers
        }
        return [cell in found for cell in cells]

    @cached_property
    def extent(self) -> Extent:
        """The stated dimension alone will not do: not every program keeps it up to date."""
        stated = self.shell.find("{*}dimension")
        last = Cell(0, 0) if stated is None else corners(stated.get("ref"))[1]
        letters = set(re.findall(rb' r="([A-Z]+)', self._body))
        last_row = _ROW.match(self._body[self._body.rfind(b"<row") :].decode())
        rows = int(attributes_of(last_row[1]).get("r", 0) or self._body.count(b"<row")) if last_row else 0
        columns = max([last.column, *(column_number(name.decode()) for name in letters)]) + 1
        return Extent(max(rows, last.row + 1), columns)

    @cached_property
    def formulas(self) -> dict[Cell, str]:
        """Shared formulas are spelled out, since the cell that holds their text may move."""
        if b"<f" not in self._body:
            return {}
        formulas: dict[Cell, str] = {}
        shared: dict[str, Cell] = {}
        for row in self.rows():
            for column, stored in row.cells().items() if "<f" in row.content else ():
                if not (found := _FORMULA.search(stored.content)):
                    continue
                cell, about, text = Cell(row.number, column), attributes_of(found[1]), unescape(found[2] or "")
                if about.get("t") == "array":
                    first, last = corners(about["ref"])
                    rows, columns = range(first.row, last.row + 1), range(first.column, last.column + 1)
                    formulas |= {Cell(down, across): "=" for down in rows for across in columns}
                elif about.get("t") == "shared" and text:
                    shared[about["si"]] = cell
                elif about.get("t") == "shared":
                    first = shared[about["si"]]
                    text = shifted(formulas[first][1:], cell.row - first.row, cell.column - first.column)
                formulas[cell] = f"={text}"
        return formulas
