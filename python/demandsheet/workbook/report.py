"""New workbooks in the house style: styled tables and native charts, over XlsxWriter."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path
from typing import Any

import pandas as pd
import xlsxwriter
from xlsxwriter.chart import Chart
from xlsxwriter.format import Format
from xlsxwriter.worksheet import Worksheet

from demandsheet.core.errors import InputError, Place
from demandsheet.io.atomic import replacing
from demandsheet.io.grid import SHEET_COLUMNS, SHEET_ROWS
from demandsheet.io.output import WRITTEN_ON
from demandsheet.workbook import looks, style
from demandsheet.workbook.style import Look

CELL_CHARACTERS = 32_767
_LABELS = {"name": style.FONT, "size": 9, "color": style.GREY}


def check_size(frame: pd.DataFrame, place: Place, remedy: str) -> None:
    """Refuse a table that, with its header, does not fit on a sheet."""
    for needed, room, what in (len(frame), SHEET_ROWS - 1, "rows"), (frame.shape[1], SHEET_COLUMNS, "columns"):
        if needed > room:
            raise InputError(f"This takes {needed:,} {what}, and a sheet holds {room:,}. {remedy}", place)


@dataclass(frozen=True)
class Placed:
    """A table on its sheet."""

    sheet: Worksheet
    frame: pd.DataFrame
    top: int = 0

    def cells(self, heading: str, first: int = 0, last: int | None = None) -> list[Any]:
        """A column's rows `first` to `last` inclusive, as a chart series takes its `values` or `categories`."""
        column = list(self.frame.columns).index(heading)
        last = max(len(self.frame) - 1, 0) if last is None else last
        return [self.sheet.name, self.top + 1 + first, column, self.top + 1 + last, column]

    @property
    def beside(self) -> int:
        """The first column for a chart or another table to the right of this one."""
        return self.frame.shape[1] + 1


class Report:
    """A workbook under construction. `book` is XlsxWriter's own, for whatever is not wrapped here."""

    def __init__(self, title: str = "") -> None:
        self._file = BytesIO()
        options = {"in_memory": True, "strings_to_formulas": False, "strings_to_urls": False}
        self.book = xlsxwriter.Workbook(self._file, options)
        self.book.set_properties({"title": title, "created": WRITTEN_ON})
        self._formats: dict[Look, Format] = {}

    def format(self, look: Look) -> Format:
        if look not in self._formats:
            self._formats[look] = self.book.add_format(look.properties)
        return self._formats[look]

    def sheet(self, name: str) -> Worksheet:
        """The sheet of that name, added and set up for printing if it is new."""
        if (sheet := self.book.get_worksheet_by_name(name)) is None:
            sheet = self.book.add_worksheet(name)
            sheet.set_landscape()
            sheet.set_paper(9)  # A4
            sheet.fit_to_pages(1, 0)
            sheet.set_margins(0.4, 0.4, 0.5, 0.6)
            sheet.set_footer("&L&8&F, &A&R&8Page &P of &N")
        return sheet

    def table(
        self,
        sheet_name: str,
        frame: pd.DataFrame,
        *,
        name: str = "",
        top: int = 0,
        formats: Mapping[str, str] | None = None,
        header_fill: str = style.NAVY,
    ) -> Placed:
        """Write `frame` as an Excel table. `formats` gives number formats by heading, where the usual will not do."""
        check_size(frame, Place(sheet=sheet_name), "Write a .csv or .parquet file instead.")
        sheet, columns = self.sheet(sheet_name), []
        for position, (label, values) in enumerate(frame.items()):
            heading = str(label)
            look = looks.column_look(heading, values, sheet_name)
            if formats and heading in formats:
                look = Look(formats[heading], "right", "center")
            body = self.format(look)
            header = self.format(style.header_look(look, header_fill))
            columns.append({"header": heading, "header_format": header, "format": body})
            width = looks.column_width(heading, values, sheet_name)
            sheet.set_column(position, position, width, body if top == 0 else None)
            _write_column(sheet, top + 1, position, values, body)
        table = {"name": re.sub(r"\W", "_", name or sheet_name), "columns": columns, "style": style.TABLE_STYLE}
        sheet.add_table(top, 0, top + max(len(frame), 1), len(columns) - 1, table)
        for row, height in enumerate([style.HEADER_HEIGHT, *looks.row_heights(frame)], top):
            sheet.set_row(row, height)
        if top == 0:
            sheet.freeze_panes(1, int(frame.columns[0] in ("Item", "item")))
            sheet.repeat_rows(0)
        return Placed(sheet, frame, top)

    def chart(
        self,
        kind: str,
        title: str = "",
        *,
        subtype: str = "",
        x_axis: Mapping[str, Any] | None = None,
        y_axis: Mapping[str, Any] | None = None,
        legend: bool = True,
    ) -> Chart:
        """An empty chart in the house style: `add_series` to it, then `insert_chart` it on a sheet."""
        chart = self.book.add_chart({"type": kind} | ({"subtype": subtype} if subtype else {}))
        title_font = {"name": style.FONT, "size": 12, "bold": True, "color": style.NAVY}
        chart.set_title({"name": title, "name_font": title_font} if title else {"none": True})
        axis = {"num_font": _LABELS, "name_font": _LABELS | {"bold": False}, "line": {"color": style.RULE}}
        grid = {"major_gridlines": {"visible": True, "line": {"color": style.RULE, "width": 0.5}}}
        chart.set_x_axis(axis | (grid if kind == "bar" else {}) | dict(x_axis or {}))
        chart.set_y_axis(axis | ({} if kind == "bar" else grid) | dict(y_axis or {}))
        chart.set_legend({"position": "bottom", "font": _LABELS} if legend else {"none": True})
        chart.set_chartarea({"border": {"none": True}})
        chart.set_size({"width": 640, "height": 380})
        return chart

    def finish(self) -> bytes:
        self.book.close()
        return self._file.getvalue()


@contextmanager
def writing_report(path: Path, title: str = "") -> Iterator[Report]:
    """Yield a report, which is written to `path` atomically once the block has ended without an error."""
    report = Report(title)
    yield report
    content = report.finish()
    with replacing(path) as draft:
        draft.write_bytes(content)


def _write_column(sheet: Worksheet, top: int, column: int, values: pd.Series, cell_format: Format) -> None:
    for row, (value, blank) in enumerate(zip(values.tolist(), values.isna(), strict=True), top):
        if blank or value in ("", float("inf"), float("-inf")):
            continue
        if isinstance(value, str):  # `write` would take {=...} for a formula
            sheet.write_string(row, column, value[:CELL_CHARACTERS], cell_format)
        else:
            sheet.write(row, column, value, cell_format)
