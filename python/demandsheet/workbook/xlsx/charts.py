"""Bringing the Dashboard's charts up to date in the file, so that they show before anything is calculated."""

import re
from functools import cache
from html import escape
from typing import NamedTuple

from lxml import etree

from demandsheet.workbook.book import Cell
from demandsheet.workbook.formulas import corners
from demandsheet.workbook.xlsx.cells import Speller, encode, is_blank
from demandsheet.workbook.xlsx.package import Element, add_child, parse
from demandsheet.workbook.xlsx.saved_values import Lookup

_LABEL_PARTS = ("showLegendKey", "showVal", "showCatName", "showSerName", "showPercent", "showBubbleSize")


class _Step(NamedTuple):
    size: int
    unit: str
    days: int
    shown_as: str


_LABELS = 8
_STEPS = (
    *(_Step(size, "days", size, "d mmm") for size in (1, 2, 7, 14)),
    *(_Step(size, "months", size * 31, "mmm yyyy") for size in (1, 2, 3, 6, 12)),
)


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
        if updated:
            _spell_out_defaults(chart)
            for axis in list(chart.iter("{*}dateAx")):
                _share_axes(axis.getparent())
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
    axis[:] = [child for child in axis if not child.tag.endswith(("Unit", "noMultiLvlLbl", "extLst"))]
    for name, value in units.items():
        add_child(axis, name, val=value)


def _spell_out_defaults(chart: Element) -> None:
    """What is left unsaid is off in a file of Excel 2007's, but on once another program has saved that file."""
    for series in chart.iterfind(".//{*}lineChart/{*}ser"):
        if series.find("{*}smooth") is None and series.find("{*}extLst") is None:
            add_child(series, "smooth", val="0")
    for labels in chart.iter("{*}dLbls"):
        if etree.QName(labels[-1]).localname == "showSerName":
            said = {etree.QName(child).localname: child for child in labels}
            labels.extend([said[name] if name in said else add_child(labels, name, val="0") for name in _LABEL_PARTS])


def _share_axes(plot: Element) -> None:
    """Saving with openpyxl gives the range's band new axes without dates, which parts it from the lines."""
    lines = plot.findall("{*}lineChart/{*}axId")
    axes = {axis[0].get("val"): axis for axis in plot if axis.tag.endswith("Ax")}
    band = plot.findall("{*}areaChart/{*}axId")
    if band and len(band) == len(lines) and axes[band[0].get("val")].tag.endswith("catAx"):
        for own, shared in zip(band, lines, strict=True):
            if own.get("val") != shared.get("val"):
                plot.remove(axes[own.get("val")])
                own.set("val", shared.get("val"))
