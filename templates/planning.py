"""Builds the empty planning workbook. From the repository's root: python -m templates.planning"""

import pandas as pd
from xlsxwriter.worksheet import Worksheet

from demandsheet.core.options import day, share
from demandsheet.inventory.status import Flag
from demandsheet.io.grid import SHEET_ROWS
from demandsheet.models.registry import MODEL_NAMES
from demandsheet.workbook import style, validation
from demandsheet.workbook.file import TEMPLATE
from demandsheet.workbook.layout import empty_layout, layout_table
from demandsheet.workbook.report import Report
from demandsheet.workbook.settings_sheet import workbook_options
from demandsheet.workbook.sheets import DASHBOARD, LAYOUT, SHEETS, VIEW, Owner, header_fill
from demandsheet.workbook.style import Look
from templates.dashboard import Dashboard, empty_view, matrix_chart

CHOICES = {("Items", "Model"): MODEL_NAMES, ("Events", "Kind"): ("promotion", "stock-out", "one-off")}
HINTS = {
    "Sales": "Paste your sales history here: a row per item and date, a column per period, or order lines.",
    "Items": "Optional. A row per item; leave Branch blank where a row serves all branches.",
    "Orders": "Optional. Supply that is already on order.",
    "Events": "Optional. Promotions, stock-outs and one-off orders, past or future, for an item or a category.",
    "Drivers": "Optional. Prices, costs and, in further columns, any numbers that move demand. Blank means all.",
    "Overrides": "A Quantity or a Percent, for an item or a category. Numbers typed over Plan are moved here.",
    "Budget": "Optional. Budgeted revenue, for an item or a category.",
    "Outcomes": "Optional. Paste past stock records here, with their own headings and whether each went on backorder.",
}
RESULTS_ONLY = {
    "validate": "custom",
    "value": "=FALSE",
    "error_type": "warning",
    "error_title": "This is a result",
    "error_message": "The next refresh writes over it. Type over the Plan sheet, or add a column at the right.",
}
QUANTITIES_ONLY = {
    "validate": "custom",
    "value": f"={validation.RULE}",
    "error_type": "warning",
    "error_title": validation.TITLE,
    "error_message": validation.MESSAGE,
}
FLAG_LOOKS = {
    Flag.SHORT: {"font_color": style.RED, "bg_color": style.PALE_RED, "bold": True},
    Flag.AT_RISK: {"font_color": style.AMBER, "bg_color": style.PALE_AMBER, "bold": True},
    Flag.ORDER: {"font_color": style.BLUE, "bold": True},
    Flag.EXCESS: {"font_color": style.TEAL},
    Flag.NO_STOCK_DATA: {"font_color": style.GREY},
    Flag.NO_LEAD_TIME: {"font_color": style.GREY},
}


def add_planning_sheets(report: Report) -> None:
    for name, about in SHEETS.items():
        sheet = report.sheet(name)
        if name == DASHBOARD:
            Dashboard(report).build()
        elif name == VIEW:
            _add_view(sheet)
        elif name == "Settings":
            _add_settings(report)
        elif name == LAYOUT:
            report.table(name, layout_table(empty_layout()))
        elif about.headings:
            report.table(name, pd.DataFrame(columns=about.headings, dtype=object), header_fill=header_fill(name))
        if about.owner is Owner.HIDDEN:
            sheet.hide()
        elif about.owner is Owner.PRODUCT and about.headings and name != "Plan":
            sheet.data_validation(1, 0, SHEET_ROWS - 1, len(about.headings) - 1, RESULTS_ONLY)
        sheet.ignore_errors({"number_stored_as_text": f"A1:C{SHEET_ROWS}"})  # item codes
        sheet.set_tab_color(header_fill(name))
    report.sheet("Sales").freeze_panes(1, 0)
    report.sheet("Sales").repeat_rows(0)
    report.sheet("Plan").freeze_panes(1, 2)
    report.sheet("Plan").data_validation(validation.GRID, QUANTITIES_ONLY)
    for name, hint in HINTS.items():
        report.sheet(name).data_validation("A1", {"validate": "any", "input_title": name, "input_message": hint})
    for (name, heading), choices in CHOICES.items():
        column = SHEETS[name].headings.index(heading)
        report.sheet(name).data_validation(1, column, SHEET_ROWS - 1, column, _one_of(choices))
    for flag, look in FLAG_LOOKS.items():
        _highlight(report, report.sheet("Backorders"), SHEETS["Backorders"].headings.index("Flag"), flag, look)
    warning = {"type": "formula", "criteria": '=$E2="yes"', "format": report.book.add_format({"bg_color": "#FFF8E5"})}
    report.sheet("Checks").conditional_format(1, 0, SHEET_ROWS - 1, 4, warning)
    chart = matrix_chart(report, "Growth-share matrix")
    chart.set_size({"width": 620, "height": 460})
    report.sheet("Portfolio").insert_chart(1, len(SHEETS["Portfolio"].headings) + 1, chart, {"object_position": 2})


def _add_view(sheet: Worksheet) -> None:
    """Not a table, in which Excel would copy each formula down its whole column."""
    for column, (heading, values) in enumerate(empty_view().frame.items()):
        sheet.write_column(0, column, [heading, *values])


def _one_of(choices: tuple[str, ...]) -> dict[str, object]:
    return {"validate": "list", "source": list(choices), "error_type": "warning"}


def _highlight(report: Report, sheet: Worksheet, column: int, text: str, look: dict[str, object]) -> None:
    rule = {"type": "cell", "criteria": "==", "value": f'"{text}"', "format": report.book.add_format(look)}
    sheet.conditional_format(1, column, SHEET_ROWS - 1, column, rule)


def _add_settings(report: Report) -> None:
    options = workbook_options()
    table = {"Setting": [each.label for each in options], "Value": "", "Meaning": [each.meaning for each in options]}
    sheet = report.table("Settings", pd.DataFrame(table), header_fill=header_fill("Settings")).sheet
    sheet.set_column(1, 1, 20)
    for row, option in enumerate(options, 1):
        dated = option.parse is day
        number_format = (
            style.DATE if dated else style.FINE_PERCENT if isinstance(option.parse, share) else style.GENERAL
        )
        look = report.format(Look(number_format, "left", "center", 1, fill=style.PAPER))
        sheet.write(row, 1, option.default if option.default != () else None, look)
        if choices := MODEL_NAMES if option.name == "model" else option.choices:
            sheet.data_validation(row, 1, row, 1, _one_of(choices))


def build() -> bytes:
    report = Report("Demand plan")
    add_planning_sheets(report)
    return report.finish()


if __name__ == "__main__":
    TEMPLATE.write_bytes(build())
