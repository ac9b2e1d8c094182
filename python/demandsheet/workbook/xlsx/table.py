"""An Excel table's part, which has to agree with its cells: Excel calls a file damaged where it does not."""

import re
from html import escape, unescape
from itertools import count

from demandsheet.workbook.book import Cell, Extent
from demandsheet.workbook.formulas import address, changed_headings, corners, renamed
from demandsheet.workbook.xlsx.cells import decode, encode
from demandsheet.workbook.xlsx.package import Element, add_child

_CALCULATED = "{*}calculatedColumnFormula"
_FORMULA_TEXT = re.compile(
    rb"(<(?:\w+:)?(?:f|formula[12]?|definedName|calculatedColumnFormula|totalsRowFormula)\b[^>]*>)([^<]*\[[^<]*)"
)


class TablePart:
    def __init__(self, part: str, root: Element) -> None:
        self.part, self.root = part, root
        self.name: str = root.get("displayName")
        self.first, self.last = corners(root.get("ref"))
        self.headings = [decode(column.get("name")) for column in root.find("{*}tableColumns")]

    def resize(self, headings: list[str], extent: Extent) -> None:
        root, last = self.root, Cell(extent.rows - 1, extent.columns - 1)
        cells = f"A1:{address(last)}"
        # A totals row stays the table's while it still lies right under the rows; else its cells are ordinary ones.
        if root.get("totalsRowCount") == "1" and self.last.row == extent.rows:
            root.set("ref", f"A1:{address(Cell(extent.rows, last.column))}")
        else:
            root.attrib.pop("totalsRowCount", None)
            root.set("ref", cells)
        root.attrib.pop("headerRowCount", None)
        # The new rows are neither filtered nor sorted.
        for state in root.findall("{*}sortState"):
            root.remove(state)
        for filters in root.findall("{*}autoFilter"):
            filters.set("ref", cells)
            filters[:] = []
        self._set_columns(headings)

    def _set_columns(self, headings: list[str]) -> None:
        """A column keeps its id, by which a slicer knows it, and its part in the totals row."""
        columns, changes = self.root.find("{*}tableColumns"), changed_headings(self.headings, headings)
        old = dict(zip(self.headings, columns, strict=True))
        known = {now: old[heading] for heading, now in changes.items() if old[heading].find(_CALCULATED) is None}
        known |= {heading: column for heading, column in old.items() if heading not in changes}
        unused_ids = count(max(int(column.get("id")) for column in columns) + 1)
        columns[:] = []
        for heading in headings:
            if heading in known:
                columns.append(known[heading])
            else:
                add_child(columns, "tableColumn", id=str(next(unused_ids)))
            columns[-1].set("name", encode(heading).replace("\n", "_x000a_").replace("\t", "_x0009_"))
        columns.set("count", str(len(headings)))


def rename_in(xml: bytes, changes: dict[str, dict[str, str | None]]) -> bytes:
    """A part with its formulas following each table's new headings. One that names a lost column damages the file."""
    if b"[" not in xml:
        return xml

    def rewritten(found: re.Match[bytes]) -> bytes:
        formula = changed = unescape(found[2].decode())
        for table, headings in changes.items():
            changed = renamed(changed, table, headings)
        return found[0] if changed == formula else found[1] + escape(changed, quote=False).encode()

    return _FORMULA_TEXT.sub(rewritten, xml)
