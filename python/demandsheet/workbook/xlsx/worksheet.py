"""Writing a sheet anew: a frame from A1, single entries over it, and all other cells as they were."""

import datetime
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from xlsxwriter.utility import xl_col_to_name

from demandsheet.core.arrays import Mask
from demandsheet.workbook import looks, style, validation
from demandsheet.workbook.book import Cell, Entry, Extent
from demandsheet.workbook.formulas import address, corners
from demandsheet.workbook.sheets import header_fill
from demandsheet.workbook.style import Look
from demandsheet.workbook.xlsx.cells import Speller
from demandsheet.workbook.xlsx.package import MAIN, Element, add_child, serialise
from demandsheet.workbook.xlsx.stored import StoredCell, StoredSheet, attributes_of
from demandsheet.workbook.xlsx.stylesheet import Stylesheet

BATCH_CELLS = 400_000
# A cell's address is optional in the format. Leaving it out halves a large file and the time to write it.
ADDRESSED_CELLS = 100_000
_DATED = (datetime.date, np.datetime64)
_PLACEHOLDER = "cells-go-here"
_BEFORE_VALIDATIONS = (
    "sheetData sheetCalcPr sheetProtection protectedRanges scenarios autoFilter sortState dataConsolidate"
    " customSheetViews mergeCells phoneticPr conditionalFormatting"
)


@dataclass
class Edits:
    """All that is to be written on one sheet."""

    frame: pd.DataFrame = field(default_factory=pd.DataFrame)
    replaces: Extent = Extent(0, 0)
    marked: Mask | None = None
    entries: dict[Cell, Entry] = field(default_factory=dict)

    @property
    def filled(self) -> Extent:
        return Extent(max(len(self.frame), 1) + 1, self.frame.shape[1]) if self.frame.shape[1] else Extent(0, 0)

    def clears(self, cell: Cell) -> bool:
        return any(cell.row < block.rows and cell.column < block.columns for block in (self.replaces, self.filled))


class SheetWriter:
    """All that touches the shared stylesheet happens on construction, so `pieces` may run on another thread."""

    def __init__(self, stored: StoredSheet, edits: Edits, styles: Stylesheet, speller: Speller, sheet: str):
        self._stored, self._edits, self._speller, self._sheet = stored, edits, speller, sheet
        self._columns = [values for _, values in edits.frame.items()]
        self._looks = [looks.column_look(str(values.name), values, sheet) for values in self._columns]
        self._styles = [styles.number(look) for look in self._looks]
        self._exceptions: dict[int, tuple[Mask, int]] = {}  # column: the rows that look otherwise, and their style
        for column, (look, values) in enumerate(zip(self._looks, self._columns, strict=True)):
            if edits.marked is not None and edits.marked[:, column].any():
                self._exceptions[column] = edits.marked[:, column], styles.number(style.marked(look))
            elif (odd := _unlike_their_column(values, look)).any():
                number_format = style.GENERAL if look.number_format == style.DATE else style.DATE
                self._exceptions[column] = odd, styles.number(replace(look, number_format=number_format))
        self._singles: dict[int, dict[int, str]] = defaultdict(dict)  # row: column: a whole cell
        self._row_attributes: dict[int, str] = {}
        for column, (heading, look) in enumerate(zip(edits.frame.columns, self._looks, strict=True)):
            header = styles.number(style.header_look(look, header_fill(sheet)))
            self._singles[0][column] = f'<c r="{address(Cell(0, column))}" s="{header}"{speller.cell(heading)}'
            self._row_attributes[0] = f' ht="{style.HEADER_HEIGHT}" customHeight="1"'
        self._place_entries(self._keep_others())
        self._free_cleared_cells()
        self._move_links()
        if edits.marked is not None:  # only the plan has marks
            _validate_grid(stored.shell)

    def size_columns(self, unchanged: set[int]) -> None:
        """Set the width and format of the frame's columns, but for the user's and those that are `unchanged`."""
        users = {cell.column for cell, entry in self._edits.entries.items() if entry.origin}
        wanted = {
            column + 1: {
                "width": str(looks.column_width(str(values.name), values, self._sheet)),
                "style": str(self._styles[column]),
            }
            for column, values in enumerate(self._columns)
            if column not in unchanged and column not in users
        }
        if wanted:
            _set_columns(self._stored.shell, wanted)

    def pieces(self) -> Iterator[bytes | memoryview]:
        before, after = self._around_cells()
        yield before
        frame = self._edits.frame
        yield self._single_row(0)
        batch = max(BATCH_CELLS // max(frame.shape[1], 1), 1)
        for first in range(0, len(frame), batch):
            yield self._frame_rows(first, min(first + batch, len(frame)))
        for row in sorted(self._singles.keys() | self._row_attributes.keys()):
            if row > len(frame):
                yield self._single_row(row)
        yield after

    def _keep_others(self) -> dict[Cell, StoredCell]:
        """Carry over the cells that are not replaced, and return those that the entries build on."""
        edits, used = self._edits, self._stored.extent
        wanted = {entry.origin for entry in edits.entries.values() if entry.origin}
        wanted |= {cell for cell in edits.entries if not edits.clears(cell)}
        if not wanted and edits.clears(Cell(used.rows - 1, used.columns - 1)):
            return {}
        found, cleared_rows = {}, max(edits.replaces.rows, edits.filled.rows)
        for row in self._stored.rows():
            if row.number >= cleared_rows:
                self._row_attributes[row.number] = _spelled(attributes_of(row.opening), but=("r", "spans"))
            for column, stored in row.cells().items():
                if (cell := Cell(row.number, column)) in wanted:
                    found[cell] = stored
                if not edits.clears(cell):
                    self._singles[cell.row][column] = self._copied(stored, cell, cell)
        return found

    def _free_cleared_cells(self) -> None:
        """A merge or a filter that was made for the old rows would hide some of the new ones."""
        shell = self._stored.shell
        for span in shell.findall("{*}mergeCells/{*}mergeCell") + shell.findall("{*}autoFilter"):
            if self._edits.clears(corners(span.get("ref"))[0]):
                span.getparent().remove(span)
        for merges in shell.findall("{*}mergeCells"):
            merges.set("count", str(len(merges)))
            if not len(merges):
                shell.remove(merges)

    def _move_links(self) -> None:
        """A hyperlink is stored apart from its cell."""
        if links := self._stored.shell.findall("{*}hyperlinks/{*}hyperlink"):
            entries = self._edits.entries.items()
            moved = {address(entry.origin): cell for cell, entry in entries if entry.origin and not entry.formula}
            for link in links:
                if link.get("ref") in moved:
                    link.set("ref", address(moved[link.get("ref")]))

    def _place_entries(self, stored: dict[Cell, StoredCell]) -> None:
        for cell, entry in self._edits.entries.items():
            old = stored.get(entry.origin or cell)
            if old and entry.origin:
                xml = self._copied(old, entry.origin, cell, entry)
            else:
                number = old.attributes.get("s", 0) if old else self._column_style(cell.column)
                xml = f'<c r="{address(cell)}" s="{number}"{self._speller.cell(entry.value, entry.formula)}'
            self._singles[cell.row][cell.column] = xml

    def _column_style(self, column: int) -> int:
        if column < len(self._styles):
            return self._styles[column]
        spans = self._stored.shell.iterfind("{*}cols/{*}col")
        return next((int(span.get("style", 0)) for span in spans if _covers(span, column + 1)), 0)

    def _copied(self, stored: StoredCell, origin: Cell, cell: Cell, entry: Entry | None = None) -> str:
        """A stored cell at its new place: its own text, so that no value is converted on the way."""
        attributes, content = stored.attributes | {"r": address(cell)}, stored.content
        about, formula = stored.formula_attributes, self._stored.formulas.get(origin, "")
        if entry and entry.formula:
            formula = entry.formula
        if len(formula) > 1:
            array = f' t="array" ref="{about["ref"] if cell == origin else address(cell)}"' if "ref" in about else ""
            code = self._speller.cell(None, formula, array if about.get("t") == "array" else "")
            content = code.removeprefix(">").removesuffix("</c>")
            if entry and entry.value is None:
                attributes.pop("t", None)
            else:
                content += stored.saved_value
        return f"<c{_spelled(attributes)}>{content}</c>"

    def _single_row(self, row: int) -> bytes:
        cells = self._singles.get(row, {})
        content = "".join(cells[column] for column in sorted(cells))
        return f'<row r="{row + 1}"{self._row_attributes.get(row, "")}>{content}</row>'.encode()

    def _frame_rows(self, first: int, end: int) -> memoryview:
        frame = self._edits.frame
        numbers = pa.array(np.arange(first + 2, end + 2)).cast(pa.string())
        singles: dict[int, dict[int, str]] = defaultdict(dict)  # column: row within the batch: a whole cell
        for row in self._singles.keys() & range(first + 1, end + 1):
            for column, xml in self._singles[row].items():
                singles[column][row - 1 - first] = xml

        def sparse(column: int) -> pa.Array:
            return pa.array(map(singles[column].get, range(end - first)), pa.string(), size=end - first)

        heights = pa.array(
            [f' ht="{height}" customHeight="1"' for height in looks.row_heights(frame.iloc[first:end])], pa.string()
        )
        pieces: list[str | pa.Array] = ['<row r="', numbers, '"', heights if len(heights) else "", ">"]
        for column, spelled in enumerate(self._speller.columns([each.array[first:end] for each in self._columns])):
            look = f' s="{self._styles[column]}"'
            if column in self._exceptions:
                odd, number = self._exceptions[column]
                look = pc.if_else(odd[first:end], f' s="{number}"', look)
            start = [f'<c r="{xl_col_to_name(column)}', numbers, '"'] if frame.size <= ADDRESSED_CELLS else ["<c"]
            cell = [*start, look, spelled]
            if column in singles:
                cell = [pc.coalesce(sparse(column), pc.binary_join_element_wise(*cell, ""))]
            pieces += cell
        pieces += [sparse(column).fill_null("") for column in sorted(singles) if column >= frame.shape[1]]
        rows = pc.binary_join_element_wise(*pieces, "</row>", "")
        _, offsets, text = rows.buffers()
        return memoryview(text)[: np.frombuffer(offsets, np.int32)[len(rows)]]

    def _around_cells(self) -> list[bytes]:
        shell, filled = self._stored.shell, self._edits.filled
        rows = max([filled.rows - 1, 0, *(row for row, cells in self._singles.items() if cells)])
        columns = max([filled.columns - 1, 0, *(max(cells) for cells in self._singles.values() if cells)])
        for dimension in shell.findall("{*}dimension"):
            dimension.set("ref", f"A1:{address(Cell(rows, columns))}")
        data = shell.find("{*}sheetData")
        data.text = _PLACEHOLDER
        before, _, after = serialise(shell).partition(f">{_PLACEHOLDER}<".encode())
        # Our cells have no prefix, so their namespace has to be the default one.
        return [before + (f' xmlns="{MAIN}">' if data.prefix else ">").encode(), b"<" + after]


def _validate_grid(shell: Element) -> None:
    """For a Plan sheet that lacks the template's rule. A cell can have only one, so the user's own come first."""
    if shell.find(".//{*}dataValidation") is not None:
        return
    shell[:] = [child for child in shell if child not in shell.findall("{*}dataValidations")]
    rules = add_child(shell, "dataValidations", count="1")
    list(shell.iterchildren(*(f"{{*}}{name}" for name in _BEFORE_VALIDATIONS.split())))[-1].addnext(rules)
    about = {"type": "custom", "errorStyle": "warning", "allowBlank": "1", "showErrorMessage": "1"}
    words = {"errorTitle": validation.TITLE, "error": validation.MESSAGE}
    rule = add_child(rules, "dataValidation", **about, **words, sqref=validation.GRID)
    add_child(rule, "formula1").text = validation.RULE


def _unlike_their_column(values: pd.Series, look: Look) -> Mask:
    """Dates among other values, and other values among dates. Only its format tells a date from a number."""
    if values.dtype != object or pd.api.types.infer_dtype(values) == "string":
        return np.zeros(len(values), bool)
    cells = values.to_numpy()
    odd = pd.notna(cells)
    odd[odd] = [isinstance(cell, _DATED) != (look.number_format == style.DATE) for cell in cells[odd]]
    return odd


def _spelled(attributes: dict[str, str], but: tuple[str, ...] = ()) -> str:
    return "".join(f' {name}="{value}"' for name, value in attributes.items() if name not in but)


def _covers(span: Element, number: int) -> bool:
    return int(span.get("min")) <= number <= int(span.get("max"))


def _set_columns(shell: Element, wanted: dict[int, dict[str, str]]) -> None:
    """Give columns, by number from 1, these attributes. Each gets an element of its own, split off any span."""
    if (spans := shell.find("{*}cols")) is None:
        spans = add_child(shell, "cols")
        shell.find("{*}sheetData").addprevious(spans)
    last, beyond = max(wanted), []
    single: dict[int, dict[str, str]] = {}
    for span in spans:
        first, end = int(span.get("min")), int(span.get("max"))
        single |= {number: dict(span.attrib) for number in range(first, min(end, last) + 1)}
        if end > last:
            span.set("min", str(max(first, last + 1)))
            beyond.append(span)
    spans[:] = []
    for number in sorted(single.keys() | wanted.keys()):
        own = wanted[number] | {"customWidth": "1"} if number in wanted else {}
        add_child(spans, "col", **single.get(number, {}) | own | {"min": str(number), "max": str(number)})
    spans.extend(beyond)
