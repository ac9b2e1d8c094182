"""The Dashboard sheet. Every figure on it repeats a cell of the hidden View sheet."""

from typing import Any

from xlsxwriter.chart import Chart
from xlsxwriter.utility import xl_rowcol_to_cell

from demandsheet.inventory.status import Flag
from demandsheet.workbook import style
from demandsheet.workbook.dashboard import view as shape
from demandsheet.workbook.dashboard.view import View
from demandsheet.workbook.report import Report
from demandsheet.workbook.sheets import DASHBOARD, SERIES, VIEW
from demandsheet.workbook.staleness import OLD_SALES

COLUMN_PIXELS = 98
ROW_PIXELS = 20
FIRST, SPLIT, LAST = 1, 8, 12  # the left half's first column, the right half's, and the last
TILE_ROW, TOTAL_ROW, LIST_ROW, ITEM_ROW = 3, 7, 24, 37
CHART_ROWS = 15
LAST_ROW = ITEM_ROW + 4 + CHART_ROWS

AMOUNT = '[>=100000000]#,##0,,"M";#,##0'
TILE_FORMATS = (AMOUNT, AMOUNT, style.PERCENT, style.WHOLE, AMOUNT, AMOUNT)
ROLE_COLOURS = (style.AMBER, style.TEAL, style.BLUE, style.GREY)
DATE_AXIS = {"date_axis": True, "num_format": "d mmm yy", "label_position": "low", "major_tick_mark": "none"}
UNITS_AXIS = {"num_format": "[>=1000]#,##0;General", "line": {"none": True}, "min": 0}
ONE_LINE = {"x": 0.03, "y": 0.92, "width": 0.96, "height": 0.07}
LEGEND = {"position": "bottom", "font": {"size": 9, "color": style.GREY}, "layout": ONE_LINE}
STEPS = (
    "Paste your sales history on the Sales sheet.",
    "Fill in Items if you have prices, stock and lead times.",
    "Press Refresh on the ribbon, or run: demandsheet refresh",
)


def empty_view() -> View:
    view = View()
    view.set_text("Subtitle", "  ".join(f"{number}. {step}" for number, step in enumerate(STEPS, 1)))
    view.set_text("Total title", "All items")
    view.set_text("Left title", "Shortages, by money at stake")
    view.set_text("Right title", "Excess stock")
    labels = "Planned units", "Planned revenue", "Forecast error", "Short or at risk", "Money at stake", "Excess stock"
    view.set("Tile label", labels)
    view.set("Tile value", ["–"] * shape.TILES)
    return view


def view_cells(column: str, first: int = 0, rows: int = shape.ROWS) -> list[Any]:
    top = shape.cell_of(column, first)
    return [VIEW, top.row, top.column, top.row + rows - 1, top.column]


def matrix_chart(report: Report, title: str = "") -> Chart:
    plain = {"major_gridlines": {"visible": False}, "label_position": "low", "line": {"none": True}}
    x_axis = {"name": "Relative market share", "min": 0, "max": 1, "major_unit": 0.25, "reverse": True}
    y_axis = {"name": "Growth", "min": -1, "max": 1, "major_unit": 0.5, "num_format": "0%", "label_position": "high"}
    x_axis |= {"num_format": "0.00", "crossing": "max"}
    chart = report.chart("scatter", title, x_axis=plain | x_axis, y_axis=plain | y_axis)
    top = 0.1 if title else 0.04
    area = {"x": 0.15, "y": top, "width": 0.81, "height": 0.77 - top}
    chart.set_plotarea({"fill": {"color": style.PAPER}, "layout": area})

    def points(name: str, first: int = 0, rows: int = shape.ROWS) -> dict[str, Any]:
        share, growth = (view_cells(f"{name} {axis}", first, rows) for axis in ("share", "growth"))
        return {"categories": share, "values": growth}

    for role, colour in zip(shape.PLOTTED_ROLES, ROLE_COLOURS, strict=True):
        marker = {"type": "circle", "size": 5, "fill": {"color": colour}, "border": {"color": colour}}
        chart.add_series({"name": str(role), "marker": marker, **points(role)})
    for first in 0, 2:
        line = {"color": style.GREY, "width": 0.75, "dash_type": "dash"}
        chart.add_series({"name": "Limit", "line": line, "marker": {"type": "none"}, **points("Divider", first, 2)})
    # A series to each label: labels from cells are newer than some programs that open the workbook.
    label = {"series_name": True, "position": "right", "font": {"size": 8, "color": style.INK}}
    for row in range(shape.NAMED):
        name = "=" + shape.reference("Named item", row)
        chart.add_series({"name": name, "marker": {"type": "none"}, "data_labels": label, **points("Named", row, 1)})
    unlisted = list(range(len(ROLE_COLOURS), len(chart.series)))
    chart.set_legend(LEGEND | {"delete_series": unlisted})
    return chart


def _line(name: str, dates: str, column: str, colour: str, width: float = 2, dash: str = "solid") -> dict[str, Any]:
    line = {"color": colour, "width": width, "dash_type": dash}
    return {"name": name, "categories": view_cells(dates), "values": view_cells(column), "line": line}


def _add_demand_lines(chart: Chart, sales: str, forecast: str, plan: str) -> None:
    chart.add_series(_line("Sales", "Date", sales, style.NAVY))
    chart.add_series(_line("Plan", "Date", plan, style.AMBER, 2.5))
    chart.add_series(_line("Forecast", "Date", forecast, style.BLUE, 1.25, "dash"))


def _total_chart(report: Report) -> Chart:
    chart = report.chart("line", x_axis=DATE_AXIS, y_axis=UNITS_AXIS)
    _add_demand_lines(chart, "Total sales", "Total forecast", "Total plan")
    return chart


def _item_chart(report: Report) -> Chart:
    """The range is the area up to High, under a white one up to Low.

    Not stacked, since LibreOffice would then save the lines as stacked too. Low comes both before and after High,
    since programs differ in which area they draw in front.
    """
    chart = report.chart("area", x_axis=DATE_AXIS, y_axis=UNITS_AXIS | {"major_gridlines": {"visible": False}})
    for column, colour in ("Low", style.WHITE), ("High", style.PALE_BLUE), ("Low", style.WHITE):
        area = {"name": "Range", "categories": view_cells("Date"), "values": view_cells(column)}
        chart.add_series(area | {"fill": {"color": colour}, "border": {"none": True}})
    lines = report.chart("line", x_axis=DATE_AXIS)
    lines.add_series(_line("Without events", "Date", "Usual", style.GREY, 1, "round_dot"))
    _add_demand_lines(lines, "Sales", "Forecast", "Plan")
    chart.combine(lines)
    chart.set_plotarea({"layout": {"x": 0.08, "y": 0.04, "width": 0.89, "height": 0.78}})
    chart.set_legend(LEGEND | {"delete_series": [0, 2]})
    return chart


def _stock_chart(report: Report) -> Chart:
    chart = report.chart("line", x_axis=DATE_AXIS | {"line": {"color": style.GREY}}, y_axis={"line": {"none": True}})
    chart.add_series(_line("Projected stock, without new orders", "Stock date", "Stock", style.TEAL))
    chart.add_series(_line("Safety stock", "Stock date", "Safety stock", style.RED, 1.25, "dash"))
    return chart


class Dashboard:
    def __init__(self, report: Report) -> None:
        self.report, self.sheet, self.values = report, report.sheet(DASHBOARD), empty_view().frame

    def build(self) -> None:
        sheet = self.sheet
        sheet.hide_gridlines(2)
        sheet.hide_row_col_headers()
        sheet.set_column_pixels(0, 0, 16)
        sheet.set_column_pixels(FIRST, LAST, COLUMN_PIXELS)
        sheet.set_portrait()
        sheet.fit_to_pages(1, 1)
        sheet.print_area(0, 0, LAST_ROW, LAST)
        sheet.set_row_pixels(0, 46)
        sheet.write_string(0, FIRST, "Demand plan", self._format(bold=True, font_size=22, font_color=style.NAVY))
        self._text(1, FIRST, LAST, "Subtitle", font_color=style.GREY)
        alarm = self.report.book.add_format({"bold": True, "font_color": style.WHITE, "bg_color": style.RED})
        is_old = f'=LEFT({xl_rowcol_to_cell(1, FIRST, True, True)},{len(OLD_SALES)})="{OLD_SALES}"'
        sheet.conditional_format(1, FIRST, 1, LAST, {"type": "formula", "criteria": is_old, "format": alarm})
        sheet.set_row_pixels(2, 10)
        self._tiles()
        self._heading(TOTAL_ROW, FIRST, SPLIT - 1, "Total title")
        self._heading(TOTAL_ROW, SPLIT, LAST, words="Portfolio: share and growth")
        self._charts(TOTAL_ROW + 1, _total_chart(self.report), matrix_chart(self.report))
        self._lists()
        self._picked_item()

    def _format(self, **properties: Any) -> Any:
        return self.report.book.add_format({"font_color": style.INK, "valign": "vcenter", "align": "left"} | properties)

    def _repeat(self, row: int, first: int, last: int, column: str, position: int, **properties: Any) -> None:
        cell_format, source = self._format(**properties), shape.reference(column, position)
        if last > first:
            self.sheet.merge_range(row, first, row, last, "", cell_format)
        value = self.values[column][position] or ""
        self.sheet.write_formula(row, first, f'=IF({source}="","",{source})', cell_format, value)

    def _text(self, row: int, first: int, last: int, name: str, **properties: Any) -> None:
        self._repeat(row, first, last, "Text", shape.TEXTS.index(name), **properties)

    def _heading(self, row: int, first: int, last: int, name: str = "", words: str = "") -> None:
        look = {"bold": True, "font_size": 12, "font_color": style.NAVY, "valign": "bottom"}
        look |= {"bottom": 1, "bottom_color": style.NAVY, "indent": int(first == SPLIT) * 3}
        self.sheet.set_row_pixels(row, 36)
        if name:
            self._text(row, first, last, name, **look)
        else:
            self.sheet.merge_range(row, first, row, last, words, self._format(**look))

    def _tiles(self) -> None:
        for offset, pixels in enumerate((26, 38, 26)):
            self.sheet.set_row_pixels(TILE_ROW + offset, pixels)
        card = {"bg_color": style.PAPER, "align": "center", "left": 5, "right": 5}
        card |= {"left_color": style.WHITE, "right_color": style.WHITE}
        small = card | {"font_color": style.GREY, "font_size": 10}
        for tile, number_format in enumerate(TILE_FORMATS):
            first = FIRST + 2 * tile
            large = card | {"bold": True, "font_size": 22, "font_color": style.NAVY, "num_format": number_format}
            self._repeat(TILE_ROW, first, first + 1, "Tile label", tile, **small, bold=True, valign="bottom")
            self._repeat(TILE_ROW + 1, first, first + 1, "Tile value", tile, **large)
            self._repeat(TILE_ROW + 2, first, first + 1, "Tile note", tile, **small, valign="top", shrink=True)
        for column in FIRST + 6, FIRST + 8:  # the two tiles on shortages
            value = xl_rowcol_to_cell(TILE_ROW + 1, column)
            red = self.report.book.add_format({"font_color": style.RED})
            self.sheet.conditional_format(value, {"type": "formula", "criteria": f"=N({value})>0", "format": red})

    def _charts(self, row: int, left: Chart, right: Chart) -> None:
        for chart, first, end in (left, FIRST, SPLIT), (right, SPLIT, LAST + 1):
            chart.set_size({"width": (end - first) * COLUMN_PIXELS - 4, "height": (CHART_ROWS + 1) * ROW_PIXELS - 6})
            self.sheet.insert_chart(row, first, chart, {"x_offset": 2, "y_offset": 4})

    def _lists(self) -> None:
        self._heading(LIST_ROW, FIRST, SPLIT - 1, "Left title")
        self._heading(LIST_ROW, SPLIT, LAST, "Right title")
        number = {"align": "right", "num_format": style.WHOLE}
        units = number | {"num_format": "[=0]0;[<10]0.0;#,##0"}
        left = [{}, {}, {"align": "right", "num_format": "d mmm yyyy"}, units, number]
        sides = (FIRST, shape.LEFT_LIST, left), (SPLIT, shape.RIGHT_LIST, [{"indent": 3}, units, number])
        for position in range(shape.LISTED + 1):
            line = {"bottom": 1, "bottom_color": style.RULE, "font_size": 10}
            line |= {} if position else {"bold": True, "font_color": style.GREY}
            for start, columns, looks in sides:
                for offset, (column, look) in enumerate(zip(columns, looks, strict=True)):
                    last = start + 2 + offset  # the item takes three columns
                    self._repeat(
                        LIST_ROW + 1 + position, last if offset else start, last, column, position, **line, **look
                    )
        flags = LIST_ROW + 2, FIRST + 3, LIST_ROW + 1 + shape.LISTED, FIRST + 3
        for flag, colour in (Flag.SHORT, style.RED), (Flag.AT_RISK, style.AMBER):
            marked = self.report.book.add_format({"font_color": colour, "bold": True})
            self.sheet.conditional_format(
                *flags, {"type": "cell", "criteria": "==", "value": f'"{flag}"', "format": marked}
            )

    def _picked_item(self) -> None:
        sheet, book, row = self.sheet, self.report.book, ITEM_ROW
        sheet.set_row_pixels(row, 26)
        sheet.write_string(row, FIRST, shape.PICKER_LABEL, self._format(bold=True, font_color=style.NAVY))
        # As text, so that a code such as 00123 stays as it is picked.
        box = self._format(
            num_format=style.TEXT, bg_color=style.PALE_AMBER, border=1, border_color=style.RULE, indent=1
        )
        sheet.merge_range(row, FIRST + 1, row, FIRST + 4, "Pick an item, or type its code", box)
        book.define_name(shape.PICKER_NAME, f"={DASHBOARD}!{xl_rowcol_to_cell(row, FIRST + 1, True, True)}")
        book.define_name("ItemList", f"=OFFSET({SERIES}!$A$1,1,0,MAX(1,COUNTA({SERIES}!$A:$A)-1),1)")
        choice = {"validate": "list", "source": "=ItemList", "show_error": False}
        sheet.data_validation(row, FIRST + 1, row, FIRST + 1, choice)
        self._heading(row + 1, FIRST, SPLIT - 1, "Picked label")
        self._heading(row + 1, SPLIT, LAST, words="Projected stock")
        sheet.set_row_pixels(row + 2, 44)
        note = {"font_color": style.GREY, "font_size": 10, "text_wrap": True}
        self._text(row + 2, FIRST, SPLIT - 1, "Picked facts", **note)
        self._text(row + 2, SPLIT, LAST, "Picked stock", **note, indent=3)
        self._charts(row + 3, _item_chart(self.report), _stock_chart(self.report))
