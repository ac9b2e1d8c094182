"""What a spreadsheet shows before it has calculated: the saved values of formulas and charts."""

import re
from collections.abc import Callable
from functools import cache
from html import escape
from typing import NamedTuple

from lxml import etree

from demandsheet.workbook.book import Cell, Entry
from demandsheet.workbook.formulas import cell_at, corners
from demandsheet.workbook.xlsx.cells import Speller, encode, is_blank
from demandsheet.workbook.xlsx.package import Element, Package, add_child, parse

Lookup = Callable[[Cell], object]

# In the order of the schema, the children of `workbook` that `calcPr` comes after.
_BEFORE_CALCULATION = ("sheets", "functionGroups", "externalReferences", "definedNames")


class _Step(NamedTuple):
    size: int
    unit: str
    days: int
    shown_as: str


_LABELS = 8
_STEPS = (
    *(_Step(size, "days", size, "d mmm") for size in (1, 2, 7, 14)),
    *(_Step(size, "months", size * 31, "mmm yy") for size in (1, 2, 3, 6, 12)),
)


def mirrored(formulas: dict[Cell, str], source: str, value_at: Lookup) -> dict[Cell, Entry]:
    """New values for the formulas that only repeat a cell of the sheet `source`."""
    repeats = re.compile(rf"""=IF\((?P<cell>'?{source}'?!(?P<address>[$\w]+))="","",(?P=cell)\)""")
    entries = {}
    for cell, formula in formulas.items():
        if found := repeats.fullmatch(formula):
            value = value_at(cell_at(found["address"]))
            entries[cell] = Entry("" if is_blank(value) else value, formula)
    return entries


class ChartCaches:
    """Renews the copies that charts keep of the cells on the sheet `source`."""

    def __init__(self, source: str, value_at: Lookup, speller: Speller) -> None:
        self._range = re.compile(rf"'?{source}'?!(\$?[A-Z]+\$?\d+(:\$?[A-Z]+\$?\d+)?)")
        self._value_at, self._speller = value_at, speller
        self._points = cache(self._spell_points)  # many series share their dates

    def update(self, chart: Element) -> bool:
        """Says whether the chart takes any of those cells."""
        updated = False
        for reference in chart.iter("{*}numRef", "{*}strRef"):
            if found := self._range.fullmatch(reference[0].text or ""):
                kind = "numCache" if reference.tag.endswith("numRef") else "strCache"
                points = self._points(found[1], kind == "numCache")
                saved = parse(f'<{kind} xmlns="{etree.QName(reference).namespace}">{points}</{kind}>'.encode())
                saved[:0] = reference.findall("*/{*}formatCode")
                reference[1:] = [saved]
                updated = True
        for axis in chart.iter("{*}dateAx") if updated else ():
            _space_labels(axis)
        return updated

    def _spell_points(self, cells: str, numeric: bool) -> str:
        first, last = corners(cells)
        rows, columns = range(first.row, last.row + 1), range(first.column, last.column + 1)
        values = [self._value_at(Cell(row, column)) for row in rows for column in columns]
        points = [
            f'<pt idx="{at}"><v>{self._speller.number(value) if numeric else escape(encode(str(value)))}</v></pt>'
            for at, value in enumerate(values)
            if not is_blank(value) and not (numeric and isinstance(value, str))
        ]
        return f'<ptCount val="{len(values)}"/>{"".join(points)}'


def _space_labels(axis: Element) -> None:
    """Label round dates. Left to itself, LibreOffice crowds the axis with days such as 22 March."""
    categories = axis.getparent().find("*/{*}ser/{*}cat/{*}numRef")
    days = [] if categories is None else [float(day.text) for day in categories.iter("{*}v")]
    if not days or axis.find("{*}numFmt") is None:
        return
    step = next(step for step in _STEPS if max(days) - min(days) <= _LABELS * step.days or step is _STEPS[-1])
    axis.find("{*}numFmt").attrib.update({"formatCode": step.shown_as, "sourceLinked": "0"})
    # These end the axis, in the schema's order. Counting in days keeps every point apart, whatever the period.
    units = {"baseTimeUnit": "days", "majorUnit": str(step.size), "majorTimeUnit": step.unit}
    axis[:] = [child for child in axis if not child.tag.endswith(("Unit", "extLst"))]
    for name, value in units.items():
        add_child(axis, name, val=value)


def recalculate_on_opening(package: Package, workbook_part: str, changed: set[str]) -> None:
    """Have the user's formulas, and the pivots on the `changed` sheets and tables, update when the file is opened."""
    workbook = package.tree(workbook_part)
    if (calculation := workbook.find("{*}calcPr")) is None:
        before = [child for name in _BEFORE_CALCULATION for child in workbook.findall(f"{{*}}{name}")][-1]
        calculation = add_child(workbook, "calcPr")
        before.addnext(calculation)
    if calculation.get("fullCalcOnLoad") not in ("1", "true"):
        calculation.set("fullCalcOnLoad", "1")
        package.replace(workbook_part, workbook)
    # Excel rebuilds a missing chain, but calls a file damaged whose chain lists a cell that has no formula.
    for chain in package.relations(workbook_part, "calcChain"):
        package.remove(workbook_part, chain)
    names = workbook.iterfind("{*}definedNames/{*}definedName")
    changed = changed | {name.get("name") for name in names if changed & set(re.findall(r"\w+", name.text or ""))}
    for pivots in package.relations(workbook_part, "pivotCacheDefinition"):
        cache = package.tree(pivots.part)
        sources = {source.get(key) for source in cache.iter("{*}worksheetSource") for key in ("sheet", "name")}
        if sources & changed and cache.get("refreshOnLoad") not in ("1", "true"):
            cache.set("refreshOnLoad", "1")
            package.replace(pivots.part, cache)
