"""The workbook of `backorders`: the items, how far the model can be trusted, and what the history shows."""

from pathlib import Path

import numpy as np
import pandas as pd
from xlsxwriter.chart import Chart

from demandsheet.core.findings import Findings
from demandsheet.planning.learned import Learned
from demandsheet.risk import analysis
from demandsheet.risk.scores import Scored
from demandsheet.workbook import style
from demandsheet.workbook.refresh import checks_table
from demandsheet.workbook.report import Placed, Report, writing_report
from demandsheet.workbook.style import Look

RATES = ("Precision", "Recall", "Specificity", "Accuracy", "Base rate", "Mean probability", "False alarm rate")
FORMATS = dict.fromkeys((*RATES, "probability", "Rate", "Stated", "Observed"), style.FINE_PERCENT)
FORMATS |= {"W": style.WHOLE, "p-value": "[<0.001]0.0E+00;0.000", "flag": '"TRUE";;"FALSE"'}
HALF_PAGE = {"width": 470, "height": 340}
MOST_BARS = 25
REASON_WIDTH = 140


def write_learned(learned: Learned, findings: Findings, path: Path) -> None:
    """Write the report atomically. Its comparisons fit further models, so it takes longer than the table."""
    model, history = learned.model, learned.history
    ranges, least_rate = model.features.ranges, model.features.options.scenario_rate
    with writing_report(path, "Backorder risk") as report:
        ranked = learned.table.sort_values(["flag", "probability"], ascending=False)
        listed = report.table("Items", ranked, formats=FORMATS)
        listed.sheet.set_column(listed.beside - 2, listed.beside - 2, REASON_WIDTH)
        _add_performance(report, learned)
        _add_importance(report, analysis.importance(model, history))
        report.table(
            "Raw against ranged", analysis.raw_against_ranged(model, history, learned.threshold), formats=FORMATS
        )
        report.table("Scenarios", analysis.scenarios(history, ranges, least_rate), formats=FORMATS)
        report.table("Levels", ranges.table)
        factors = analysis.spearman_factors(history)
        report.table("Spearman", factors, formats=dict.fromkeys(factors.columns[1:], style.STATISTIC))
        report.table("Wilcoxon", analysis.wilcoxon_tests(history), formats=FORMATS)
        report.table("Checks", checks_table(findings))


def _add_performance(report: Report, learned: Learned) -> None:
    scored = {"History, held out": learned.held_out}
    known = ~np.isnan(outcome := learned.items.outcome)
    if len(np.unique(outcome[known])) == 2:
        scored["Items, by their own outcomes"] = Scored(
            outcome[known] == 1, learned.table["probability"].to_numpy()[known]
        )

    sheet = report.sheet("Performance")
    sheet.hide_gridlines(2)
    sheet.fit_to_pages(1, 1)

    def section(top: int, title: str, name: str, frame: pd.DataFrame) -> int:
        sheet.write_string(top, 0, title, report.format(Look(bold=True, colour=style.NAVY)))
        report.table("Performance", frame, name=name, top=top + 1, formats=FORMATS)
        return top + len(frame) + 3

    rows = [{"Scored on": label, **each.measures(learned.threshold)} for label, each in scored.items()]
    title = f"Scored on records that the trees never saw, with flags from a probability of {learned.threshold:.1%}"
    charts = section(0, title, "Scores", pd.DataFrame(rows))
    counts = learned.held_out.confusion(learned.threshold)
    confusion = {
        "Outcome": ["Went on backorder", "Did not"],
        "Flagged": [counts.caught, counts.false_alarms],
        "Not flagged": [counts.missed, counts.quiet],
    }
    top = section(charts + 18, "Confusion matrix of the held-out history", "Confusion", pd.DataFrame(confusion))
    section(top, "Stated probability against the observed rate", "Calibration", learned.held_out.reliability)
    sheet.set_column(0, 0, 30)
    sheet.set_column(1, 8, 14)

    curves = report.table("Curves", learned.held_out.curves, formats=FORMATS)
    sheet.insert_chart(charts, 0, _curve(report, "Precision-recall curve", curves, "Recall", "Precision"))
    sheet.insert_chart(charts, 4, _curve(report, "ROC curve", curves, "False alarm rate", "Recall"))


def _curve(report: Report, title: str, curves: Placed, across: str, up: str) -> Chart:
    axis = {"min": 0, "max": 1, "num_format": style.PERCENT}
    axes = {"x_axis": axis | {"name": across}, "y_axis": axis | {"name": up}}
    chart = report.chart("scatter", title, subtype="straight", legend=False, **axes)
    line = {"color": style.BLUE, "width": 2}
    chart.add_series({"name": title, "categories": curves.cells(across), "values": curves.cells(up), "line": line})
    chart.set_size(HALF_PAGE)
    return chart


def _add_importance(report: Report, importance: pd.DataFrame) -> None:
    table, last = report.table("Importance", importance), min(len(importance), MOST_BARS) - 1
    names = {"reverse": True, "label_position": "low"}
    chart = report.chart("bar", "PR-AUC lost when an input is shuffled", legend=False, y_axis=names)
    cells = {"categories": table.cells("Input", last=last), "values": table.cells("Importance", last=last)}
    chart.add_series(cells | {"name": "Importance", "fill": {"color": style.BLUE}, "gap": 50})
    chart.set_size({"width": 620, "height": 120 + 20 * last})
    table.sheet.insert_chart(1, table.beside, chart)
