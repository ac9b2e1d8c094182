"""The sheets of a workbook file as grids."""

import gc
import io
import posixpath
import re
import warnings
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np

from demandsheet.core.errors import InputError, Place
from demandsheet.core.findings import some
from demandsheet.core.limits import check_unpacked
from demandsheet.io.grid import UNCALCULATED, Grid, Merge, column_letter, column_number, is_percent

BLOCK = 1 << 22
DENSE_CELLS = 5_000_000  # a sheet larger than this, and nearly all empty, is read without its empty rows and columns
ODS = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
DIMENSION = re.compile(rb'<(?:\w+:)?dimension ref="(?:\w+:)?([A-Z]+)(\d+)"')
FILLED_CELL = re.compile(rb'<c [^>]*?r="([A-Z]+)(\d+)"[^>]*(?<!/)><(?!/)')
# The end of a formula that no value follows. An empty value is a saved one only in a cell of type "str".
NO_VALUE = re.compile(rb"</f>(?:<v ?/>|<v></v>)?</c>|<f [^>]*/>(?:<v ?/>|<v></v>)?</c>")


@dataclass
class _Survey:
    """What calamine does not tell about a sheet."""

    uncalculated: list[tuple[int, int]] = field(default_factory=list)
    sparse: bool = False


@contextmanager
def _readable(place: Place) -> Iterator[None]:
    import python_calamine as calamine

    try:
        yield
    except calamine.PasswordError:
        raise InputError("The workbook is encrypted. Save a copy without its password.", place) from None
    except (
        calamine.CalamineError,
        zipfile.BadZipFile,
        zlib.error,
        ElementTree.ParseError,
        EOFError,
        KeyError,
    ) as fault:
        raise InputError(
            f"This is not a workbook that can be read ({fault}). It may be damaged, encrypted or of another format "
            "than its name says: open it and save it again as .xlsx or .csv.",
            place,
        ) from None


class SheetFile:
    """A workbook, read once into memory so that the file is not held open."""

    def __init__(self, path: Path | str) -> None:
        import python_calamine as calamine

        self.source = str(path)
        self._parts: dict[str, str] = {}
        self._names_inside: list[str] = []
        self._date_system = "1900"
        with _readable(Place(self.source)):
            self._data = Path(path).read_bytes()
            if self._data.startswith(b"PK"):
                self._index()
            self._book = calamine.CalamineWorkbook.from_filelike(io.BytesIO(self._data))
        sheets = [sheet for sheet in self._book.sheets_metadata if sheet.typ == calamine.SheetTypeEnum.WorkSheet]
        self.names = [sheet.name for sheet in sheets]
        self.visible = [sheet.name for sheet in sheets if sheet.visible == calamine.SheetVisibleEnum.Visible]

    def _index(self) -> None:
        with zipfile.ZipFile(io.BytesIO(self._data)) as archive:
            check_unpacked(sum(part.file_size for part in archive.infolist()), Place(self.source))
            self._names_inside = archive.namelist()
            if "xl/workbook.xml" not in self._names_inside:
                return
            book = ElementTree.fromstring(archive.read("xl/workbook.xml"))
            links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
        targets = {link.get("Id"): posixpath.join("xl", link.get("Target", "")).lstrip("/") for link in links}
        for sheet in book.iterfind("{*}sheets/{*}sheet"):
            link = next((value for name, value in sheet.items() if name.endswith("}id")), None)
            self._parts[sheet.get("name", "")] = posixpath.normpath(targets.get(link, ""))
        if any(about.get("date1904") in ("1", "true") for about in book.iterfind("{*}workbookPr")):
            self._date_system = "1904"

    def find(self, name: str) -> str | None:
        """The sheet's own spelling of its name."""
        return next((own for own in self.names if own.strip().casefold() == name.strip().casefold()), None)

    def grid(self, name: str) -> Grid:
        if (own := self.find(name)) is None:
            raise InputError(f"There is no sheet {name!r}. The sheets are {some(self.names)}.", Place(self.source))
        with _readable(Place(self.source, own)), _collector_paused():
            survey = self._survey(own)
            grid = self._closed_up(own) if survey.sparse else self._read(self._book, own, survey.uncalculated)
        formats = partial(self._percent_formats, own) if own in self._parts else None
        return replace(grid, source=self.source, sheet=own, date_system=self._date_system, percent_formats=formats)

    def _percent_formats(self, name: str, cells: list[tuple[int, int]]) -> list[bool]:
        """Calamine reads no formats."""
        import openpyxl

        with warnings.catch_warnings(action="ignore"):
            sheet = openpyxl.load_workbook(io.BytesIO(self._data), read_only=True)[name]
            sheet.reset_dimensions()
            filled = (cell for row in sheet.rows for cell in row if cell.value is not None)
            shown = {(cell.row - 1, cell.column - 1) for cell in filled if is_percent(cell.number_format)}
        return [cell in shown for cell in cells]

    def _survey(self, name: str) -> _Survey:
        survey, oversized, height, width = _Survey(), None, 0, 0
        if name not in self._parts:
            return survey
        with zipfile.ZipFile(io.BytesIO(self._data)) as archive, archive.open(self._parts[name]) as part:
            room = max(DENSE_CELLS, archive.getinfo(self._parts[name]).file_size)
            rest = b""
            while block := part.read(BLOCK):
                block, _, rest = (rest + block).rpartition(b"</row>")
                rest = rest[-BLOCK:]
                if oversized is None:
                    used = DIMENSION.search(block or rest, 0, 5_000)
                    oversized = used is not None and (column_number(used[1].decode()) + 1) * int(used[2]) > room
                if oversized and (cells := FILLED_CELL.findall(block)):
                    height = max(height, int(cells[-1][1]))
                    width = max(width, *(column_number(column.decode()) + 1 for column in {cell[0] for cell in cells}))
                if b"</f>" in block or b"<f " in block:
                    survey.uncalculated += _uncalculated(block)
        survey.sparse = height * width > room
        return survey

    def _read(self, book: Any, name: str, uncalculated: Iterable[tuple[int, int]]) -> Grid:
        is_ods = "content.xml" in self._names_inside
        sheet = book.get_sheet_by_name(name, load_merged_cells=not is_ods)
        rows: list[list[Any]] = sheet.to_python(skip_empty_area=False, preserve_errors=True, empty_as_none=True)
        for row, column in uncalculated:
            rows.extend([] for _ in range(row + 1 - len(rows)))
            rows[row].extend([None] * (column + 1 - len(rows[row])))
            rows[row][column] = UNCALCULATED
        if is_ods:
            with zipfile.ZipFile(io.BytesIO(self._data)) as archive:
                merged = list(_merged_in_ods(archive.read("content.xml"), name))
        else:
            merged = [Merge(top, bottom, left) for (top, left), (bottom, _) in sheet.merged_cell_ranges if top < bottom]
        return replace(Grid.from_rows(rows), merged=tuple(merged))

    def _closed_up(self, name: str) -> Grid:
        """Without the empty rows and columns: calamine would reserve every cell up to a stray value in a far corner."""
        import python_calamine as calamine

        with zipfile.ZipFile(io.BytesIO(self._data)) as archive:
            parts = {part: archive.read(part) for part in archive.namelist()}
        filled = FILLED_CELL.findall(xml := parts[self._parts[name]])
        rows = np.unique([int(row) - 1 for _, row in filled])
        columns = np.unique([column_number(column.decode()) for column, _ in filled])
        if len(rows) * len(columns) > max(DENSE_CELLS, len(xml)):
            raise InputError("Values lie all over this sheet. Copy the table to a new one.", Place(self.source, name))

        def moved(cell: re.Match[bytes]) -> bytes:
            column = column_letter(int(columns.searchsorted(column_number(cell[1].decode()))))
            address = f"{column}{rows.searchsorted(int(cell[2]) - 1) + 1}".encode()
            return xml[cell.start() : cell.start(1)] + address + xml[cell.end(2) : cell.end()]

        parts[self._parts[name]] = closed = FILLED_CELL.sub(moved, xml)
        with zipfile.ZipFile(copy := io.BytesIO(), "w") as archive:
            for part, content in parts.items():
                archive.writestr(part, content)
        copy.seek(0)
        grid = self._read(calamine.CalamineWorkbook.from_filelike(copy), name, _uncalculated(closed))
        return replace(grid, row_numbers=rows[: grid.height], column_numbers=columns[: grid.width])


def _uncalculated(xml: bytes) -> Iterator[tuple[int, int]]:
    for ending in NO_VALUE.finditer(xml):
        cell = xml[xml.rfind(b"<c ", 0, ending.start()) : ending.end()]
        address = re.search(rb'\br="([A-Z]{1,3})(\d{1,7})"', cell)
        if address and not re.match(rb'<c [^>]*t="str".*<v', cell, re.DOTALL):
            yield int(address[2]) - 1, column_number(address[1].decode())


def _merged_in_ods(xml: bytes, name: str) -> Iterator[Merge]:
    """Calamine lists merged cells for every format but this."""
    if b"number-rows-spanned" not in xml:
        return
    sheet, row = None, 0
    for event, element in ElementTree.iterparse(io.BytesIO(xml), ("start", "end")):
        if (event, element.tag) == ("start", f"{ODS}table"):
            sheet, row = element.get(f"{ODS}name"), 0
        elif (event, element.tag) == ("end", f"{ODS}table-row"):
            column = 0
            for cell in element if sheet == name else ():
                if (span := int(cell.get(f"{ODS}number-rows-spanned", 1))) > 1:
                    yield Merge(row, row + span - 1, column)
                column += int(cell.get(f"{ODS}number-columns-repeated", 1))
            row += int(element.get(f"{ODS}number-rows-repeated", 1))
            element.clear()


@contextmanager
def _collector_paused() -> Iterator[None]:
    """Python's cycle collector would walk the growing list of rows again and again."""
    running = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if running:
            gc.enable()
