"""From a plan to the two hidden sheets behind the Dashboard."""

from typing import NamedTuple

import pandas as pd

from demandsheet.core.findings import Findings
from demandsheet.planning.plan import Plan
from demandsheet.workbook.dashboard import curves, headlines
from demandsheet.workbook.dashboard.view import View


class Drawing(NamedTuple):
    series: pd.DataFrame
    view: View


def draw_dashboard(plan: Plan, findings: Findings, picked: str = "") -> Drawing:
    """`picked` is what stands in the item picker."""
    figures, stock = headlines.item_figures(plan), headlines.stock_figures(plan)
    of_rows = stock.drop(columns="Label").iloc[plan.backorders.position_of_row].reset_index(drop=True)
    series = curves.series_table(plan, figures.join(of_rows), findings)
    view = View()
    headlines.show_headlines(view, plan, figures, stock)
    headlines.show_lists(view, figures, stock)
    curves.show_totals(view, plan)
    curves.show_matrix(view, plan.portfolio.table, plan.settings)
    curves.show_picked(view, series, curves.Charted.of(plan), picked)
    return Drawing(series, view)
