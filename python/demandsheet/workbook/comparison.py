"""The workbook of `compare`: the scores, each item's pick, and the deployment chart."""

from pathlib import Path

import numpy as np
import pandas as pd
from xlsxwriter.chart import Chart
from xlsxwriter.utility import xl_range_abs, xl_rowcol_to_cell

from demandsheet.core.arrays import Floats
from demandsheet.core.findings import Findings
from demandsheet.core.keys import KEYS
from demandsheet.forecasting.compare import Comparison
from demandsheet.workbook import style
from demandsheet.workbook.looks import column_look
from demandsheet.workbook.refresh import checks_table
from demandsheet.workbook.report import Placed, Report, writing_report
from demandsheet.workbook.style import Look

LINES = {"Actual": style.PALE_BLUE, "Forecast": style.AMBER, "Corrected plan": style.TEAL}
FACTS = ("Model", "Treatment", "Why", "Validation MASE", "WD", "Correction")
PICKER_ROW, FACTS_ROW, CHART_ROW, VALUES_ROW = 2, 3, 10, 30
ROW_CELL = "$J$3"  # the picked item's row in Picks
FORMATS = dict.fromkeys(("test_mape", "validation_mape"), style.FINE_PERCENT)
FORMATS |= dict.fromkeys(("test_mase", "validation_mase", "Validation MASE"), style.RATIO)
BOLD = Look(bold=True, colour=style.NAVY)


def write_comparison(comparison: Comparison, findings: Findings, path: Path) -> None:
    """Write the report atomically. The chart is left out where there is no validation part."""
    picks = _picks(comparison)
    validation = comparison.study.split.validation
    forecast = comparison.deployed
    corrected = forecast * picks["Correction"].to_numpy()[:, None]
    lines = np.stack([comparison.study.actuals[:, validation], forecast, corrected], axis=1)
    dates = comparison.demand.calendar.dates[validation].astype(str).tolist()
    with writing_report(path, "Model comparison") as report:
        _mark_chosen(report, report.table("Comparison", comparison.table, formats=FORMATS))
        listed = report.table("Picks", picks, formats=FORMATS)
        if dates:
            report.sheet("Deployment").activate()
            deployed = report.table("Deployed", _deployed(picks, lines, dates))
            _add_deployment(report, listed, deployed, lines, _best_seller(comparison))
        report.table("Checks", checks_table(findings))


def _picks(comparison: Comparison) -> pd.DataFrame:
    chosen, demand = comparison.table[comparison.table["chosen"]].reset_index(drop=True), comparison.demand
    names = demand.index.labels()
    return pd.DataFrame(
        {
            **{key: chosen[key.lower()] for key in demand.index.keys},
            "Model": chosen["model"],
            "Treatment": chosen["missing"],
            "Rule": chosen["rule"],
            "Validation MASE": chosen["validation_mase"],
            "WD": chosen["wd"],
            "Correction": 1 - chosen["wd"].fillna(0),
            **{f"Missing {part} periods": chosen[f"missing_{part}"] for part in comparison.study.split._fields},
            "Why": chosen["note"],
            # The picker finds the row by this number: Excel's look-ups confuse 00123 with 123, and * with anything.
            "In the picker": [f"#{number} {name}" for number, name in enumerate(names, start=1)],
        }
    )


def _best_seller(comparison: Comparison) -> int:
    """The row that the chart opens on: of the items with a pick, the one with the highest typical sales."""
    return int(np.where(comparison.choice.candidate < 0, -1, np.median(comparison.demand.quantity, axis=1)).argmax())


def _deployed(picks: pd.DataFrame, lines: Floats, dates: list[str]) -> pd.DataFrame:
    """A row per item and line of the chart."""
    codes = picks.filter(KEYS).loc[picks.index.repeat(len(LINES))].reset_index(drop=True)
    values = pd.DataFrame(lines.reshape(len(codes), len(dates)), columns=dates)
    return pd.concat([codes.assign(Line=list(LINES) * len(picks)), values], axis=1)


def _mark_chosen(report: Report, scores: Placed) -> None:
    chosen = xl_rowcol_to_cell(1, scores.cells("chosen")[2], col_abs=True)
    highlight = report.book.add_format({"bg_color": style.PALE_BLUE})
    rule = {"type": "formula", "criteria": f"={chosen}", "format": highlight}
    scores.sheet.conditional_format(1, 0, len(scores.frame), scores.frame.shape[1] - 1, rule)


def _column(table: Placed, heading: str) -> str:
    sheet, *corners = table.cells(heading)
    return f"{sheet}!{xl_range_abs(*corners)}"


def _shown(lookup: str) -> str:
    return f'=IF(ISBLANK({lookup}),"",{lookup})'


def _add_deployment(report: Report, picks: Placed, deployed: Placed, lines: Floats, first: int) -> None:
    """The picker, the picked item's facts and lines as formulas saved with their values, and the chart."""
    sheet, dates = report.sheet("Deployment"), deployed.frame.columns[-lines.shape[2] :]
    sheet.hide_gridlines(2)
    sheet.set_column(0, len(LINES), 18)
    sheet.write_string(0, 0, "The chosen model over the validation part", report.format(BOLD))
    caution = "The correction comes from these same periods, so it fits them better than it will the next."
    sheet.write_string(1, 0, caution, report.format(Look(colour=style.GREY)))

    labels, picker = _column(picks, "In the picker"), xl_rowcol_to_cell(PICKER_ROW, 1)
    entry = report.format(Look(style.TEXT, bold=True, fill=style.PALE_AMBER))
    sheet.write_string(PICKER_ROW, 0, "Item", report.format(BOLD))
    sheet.merge_range(PICKER_ROW, 1, PICKER_ROW, 3, "", entry)
    sheet.write_string(PICKER_ROW, 1, picks.frame["In the picker"][first], entry)
    sheet.data_validation(picker, {"validate": "list", "source": f"={labels}"})
    number = f'IFERROR(VALUE(MID({picker},2,FIND(" ",{picker})-2)),1)'
    sheet.write_formula(ROW_CELL, f"={number}", report.format(Look(";;;")), first + 1)

    for row, heading in enumerate(FACTS, start=FACTS_ROW):
        values = picks.frame[heading]
        look = Look(FORMATS.get(heading) or column_look(heading, values).number_format, "left")
        formula = _shown(f"INDEX({_column(picks, heading)},{ROW_CELL})")
        sheet.write_string(row, 0, heading, report.format(BOLD))
        sheet.write_formula(row, 1, formula, report.format(look), "" if pd.isna(values[first]) else values[first])

    header = report.format(Look(align="right", bold=True, colour=style.WHITE, fill=style.NAVY))
    sheet.write_row(VALUES_ROW, 0, ["Date", *LINES], header)
    for step, date in enumerate(dates):
        sheet.write_string(VALUES_ROW + 1 + step, 0, date, report.format(Look(align="right")))
        for line, value in enumerate(lines[first, :, step].tolist()):
            formula = _shown(f"INDEX({_column(deployed, date)},({ROW_CELL}-1)*{len(LINES)}+{line + 1})")
            saved = "" if np.isnan(value) else value
            sheet.write_formula(VALUES_ROW + 1 + step, 1 + line, formula, report.format(Look(style.UNITS)), saved)

    sheet.insert_chart(CHART_ROW, 0, _chart(report, sheet.name, len(dates)))


def _chart(report: Report, sheet: str, periods: int) -> Chart:
    """Actuals are bars, since a line would draw an unknown period as 0."""

    def cells(column: int) -> list[str | int]:
        return [sheet, VALUES_ROW + 1, column, VALUES_ROW + periods, column]

    axis = {"name": "Units", "num_format": "General", "min": 0}
    bars, lines = report.chart("column", "Actual, forecast and corrected plan", y_axis=axis), report.chart("line")
    for column, (name, colour) in enumerate(LINES.items(), start=1):
        series = {"name": name, "categories": cells(0), "values": cells(column)}
        if name == "Actual":
            bars.add_series(series | {"fill": {"color": colour}, "gap": 60})
        else:
            marker = {"type": "circle", "size": 5, "fill": {"color": colour}, "border": {"color": colour}}
            lines.add_series(series | {"line": {"color": colour, "width": 2}, "marker": marker})
    bars.combine(lines)
    bars.set_size({"width": 820, "height": 380})
    return bars
