"""The tour: a macro-free workbook in which every worksheet function is at work on generated sales."""

import re
from typing import NamedTuple

import numpy as np
import pandas as pd
from xlsxwriter.worksheet import Worksheet

from addin.wrappers import descriptions
from addin.xlam import ribbon_buttons
from demandsheet.excel.cells import ERRORS, CellRows
from demandsheet.excel.entry import calculate
from demandsheet.ingest import sample
from demandsheet.io.grid import Grid
from demandsheet.workbook import style
from demandsheet.workbook.report import Report
from demandsheet.workbook.style import Look

ITEMS = ["GA-101", "GA-104", "HE-101", "WO-101", "WO-105", "SP-103"]
HISTORY, ONE_ITEM, ACTUAL, EARLIER = "Sales!A1:AK7", "Sales!B2:AK2", "Sales!AF2:AK4", "Sales!B2:AE4"
LAST_YEAR = "Sales!T2:Y4"
SAVED_DIGITS = 3


class Example(NamedTuple):
    sheet: str
    function: str
    arguments: tuple[str, ...]
    about: str
    number_format: str = style.UNITS

    @property
    def formula(self) -> str:
        return f"={self.function}({', '.join(self.arguments)})"


SCORED = "The last six months, against the same months a year earlier as the forecast; a row for each of three items."
EXAMPLES = (
    Example("Forecast", "DS_FORECAST", (ONE_ITEM, "6"), "One item's numbers in, six numbers out."),
    Example("Forecast", "DS_FORECAST", (HISTORY, "6"), "With codes and dates in the range, the result has them too."),
    Example("Forecast", "DS_INTERVAL", (ONE_ITEM, "6", "0.9"), "The low and the high end of a 90% range."),
    Example("Forecast", "DS_PLAN", (HISTORY, "6", '"full"'), "The forecast with all its past bias taken out."),
    Example("Prepare", "DS_IMPUTE", ("Gaps!A1:M3", '"mean"'), "The blanks on the Gaps sheet, filled."),
    Example("Prepare", "DS_BUCKET", ("Lines!A1:C41", '"month"'), "The order lines on the Lines sheet, by month."),
    Example("Accuracy", "DS_COMPARE", ("Sales!A1:AK4", '"naive,ets,theta"'), "The best of three models.", style.RATIO),
    Example("Accuracy", "DS_MAPE", (ACTUAL, LAST_YEAR), SCORED, style.FINE_PERCENT),
    Example("Accuracy", "DS_WMAPE", (ACTUAL, LAST_YEAR), SCORED, style.FINE_PERCENT),
    Example("Accuracy", "DS_WD", (ACTUAL, LAST_YEAR), SCORED, style.FINE_PERCENT),
    Example("Accuracy", "DS_MASE", (ACTUAL, LAST_YEAR, EARLIER), SCORED, style.RATIO),
    Example("Portfolio", "DS_RMS", (HISTORY,), "Each item's share, against the best seller.", style.RATIO),
    Example("Portfolio", "DS_MGR", (HISTORY,), "Growth over the year before.", style.FINE_PERCENT),
    Example("Portfolio", "DS_BCG", (HISTORY,), "The role that share and growth give."),
    Example("Portfolio", "DS_CLASS", (HISTORY,), "How steadily each item sells."),
    Example("Stock", "DS_SAFETY_STOCK", (HISTORY, "Items!C2:C7", "0.95"), "For a 95% chance of not running out."),
    Example(
        "Stock", "DS_BACKORDER", (HISTORY, "Items!B2:B7", "Items!C2:C7"), "The chance of running out.", style.PERCENT
    ),
)
MISTAKE = Example("Errors", "DS_FORECAST", (ONE_ITEM, "-3"), "This mistake is meant: it gives a real error value.")


def data_sheets() -> dict[str, pd.DataFrame]:
    sold = sample.sales().query("Item in @ITEMS and Branch == 'West'")
    wide = sold.pivot(index="Item", columns="Date", values="Quantity").iloc[:, -36:].astype(float)
    wide = wide.rename(columns=lambda date: f"{date:%Y-%m-%d}").reset_index()
    gaps = wide.iloc[:2, :13].copy()
    gaps.iloc[0, [4, 9]] = gaps.iloc[1, 6] = np.nan
    days = pd.date_range("2025-01-01", "2025-04-30", periods=40).normalize()
    lines = pd.DataFrame({"Item": ITEMS[:2] * 20, "Date": days, "Quantity": [3.0, 12, 5, 8, 2] * 8})
    stock = sample.items().query("Branch == 'West'").set_index("Item").loc[wide["Item"], ["Lead time days"]]
    stock.insert(0, "On hand", (wide.iloc[:, -12].to_numpy() * [3, 1.2, 1.6, 0.8, 2, 1]).round() + 1)
    return {"Sales": wide, "Items": stock.astype(float).reset_index(), "Gaps": gaps, "Lines": lines}


def result(example: Example, data: dict[str, pd.DataFrame]) -> CellRows:
    """What Python answers when Excel calculates the example: the cells, then the row with the note."""
    return calculate(example.function, [(_argument(text, data), "", 1, 1) for text in example.arguments])


def build_tour() -> bytes:
    report, data = Report("demandsheet tour"), data_sheets()
    _add_start(report)
    tops: dict[str, int] = {}
    for example in EXAMPLES:
        rows = result(example, data)[:-1]
        top = tops.get(example.sheet, 1)
        _add_example(report, example.sheet, top, example.formula, example.about, rows, example.number_format)
        tops[example.sheet] = top + len(rows) + 4
    error, (why,) = result(MISTAKE, data)
    _add_example(report, "Errors", 1, MISTAKE.formula, MISTAKE.about, [error])
    _add_example(report, "Errors", 6, "=DS_WHY(B4)", "The reason. It also tells what a good result assumed.", [[why]])
    for name, frame in data.items():
        report.table(name, frame, header_fill=style.TEAL).sheet.set_tab_color(style.TEAL)
    return report.finish()


def _argument(text: str, data: dict[str, pd.DataFrame]) -> object:
    if not (reference := re.fullmatch(r"(\w+)!(.+)", text)):
        return text.strip('"') if text.startswith('"') else float(text)
    return Grid.from_frame(data[reference[1]]).within(reference[2]).rows()


def _sheet(report: Report, name: str, first_width: int = 14) -> Worksheet:
    sheet = report.sheet(name)
    sheet.hide_gridlines(2)
    sheet.set_column(0, 0, 2)
    sheet.set_column(1, 1, first_width)
    sheet.set_column(2, 20, 13)
    return sheet


def _add_start(report: Report) -> None:
    sheet = _sheet(report, "Start", 22)
    sheet.set_column(2, 2, 120)
    heading, name = report.format(Look(bold=True, colour=style.WHITE, fill=style.NAVY)), report.format(Look(bold=True))
    sheet.write(
        1, 1, "A tour of demandsheet", report.book.add_format({"bold": True, "font_size": 18, "font_color": style.NAVY})
    )
    notes = (
        "All data here is made up. Change the numbers on the green sheets, and the results follow.",
        "The buttons work on Windows and macOS. The functions need Excel for Windows, and spill in Excel 2021 or 365.",
    )
    sheet.write_column(2, 1, notes, report.format(Look(colour=style.GREY)))
    sheet.write_row(5, 1, ("Button", "What it does"), heading)
    buttons = ribbon_buttons()
    for row, button in enumerate(buttons, 6):
        sheet.write(row, 1, button.label, name)
        sheet.write(row, 2, button.meaning)
    sheet.write_row(len(buttons) + 7, 1, ("Function", "What it gives"), heading)
    shown_on = {example.function: example.sheet for example in EXAMPLES}
    for row, function in enumerate(descriptions(), len(buttons) + 8):
        sheet.write_url(row, 1, f"internal:{shown_on.get(function.name, 'Errors')}!A1", string=function.name)
        sheet.write(row, 2, function.summary)


def _add_example(
    report: Report, name: str, top: int, formula: str, about: str, rows: CellRows, number_format: str = style.GENERAL
) -> None:
    """The formula as text, a line about it, and the formula itself, saved with its result for Protected View."""
    sheet = _sheet(report, name)
    sheet.write_string(top, 1, formula, report.format(Look(bold=True, colour=style.NAVY)))
    sheet.write_string(top + 1, 1, about, report.format(Look(colour=style.GREY)))
    has_header = rows[0][0] == "Item"
    for row, cells in enumerate(rows):
        for column, cell in enumerate(cells):
            align = "left" if isinstance(rows[-1][column], str) else "right"
            look = Look(number_format, align, indent=1, bold=has_header and row == 0, fill=style.PAPER)
            value = ERRORS[cell] if type(cell) is int else round(cell, SAVED_DIGITS) if type(cell) is float else cell
            if row == column == 0:
                last = (top + 1 + len(rows), len(cells))
                sheet.write_dynamic_array_formula(top + 2, 1, *last, formula, report.format(look), value)
            else:
                sheet.write(top + 2 + row, 1 + column, value, report.format(look))
