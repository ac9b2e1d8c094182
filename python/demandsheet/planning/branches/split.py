"""One branch's part of head office's plan. Every figure in it comes from that branch's rows alone."""

import secrets
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from demandsheet.data.demand import Ints
from demandsheet.data.findings import Findings
from demandsheet.data.groups import code_keys
from demandsheet.evaluation.results import Backtest
from demandsheet.planning.backorders import Backorders
from demandsheet.planning.cycle.record import Record, record_table
from demandsheet.planning.finance.summary import BUDGET_COLUMNS, Months, summary_table
from demandsheet.planning.forecast import Outlook
from demandsheet.planning.plan import Plan
from demandsheet.planning.plan_tables import period_table
from demandsheet.portfolio import place_items


@dataclass(frozen=True)
class Branch:
    name: str
    rows: Ints


def branches_of(plan: Plan) -> list[Branch]:
    names = plan.record.snapshot.branches
    groups = pd.Series(names).groupby(code_keys(names)).indices
    return [Branch(names[rows[0]], rows) for key, rows in sorted(groups.items()) if key]


def branch_plan(plan: Plan, branch: Branch, findings: Findings) -> Plan:
    """Head office's numbers, not forecast again."""
    rows, settings = branch.rows, plan.settings
    outlook, snapshot = _part(plan.outlook, rows), plan.record.snapshot.take(rows)
    shown = plan.record.shown.iloc[rows].reset_index(drop=True)
    record = Record(plan.record.workbook, snapshot, shown, branch=branch.name, issue=secrets.token_hex(8))
    findings.add(
        f"This is the plan of branch {branch.name} for the cycle of {snapshot.cycle}.",
        "Type over the numbers on Plan, say why under Note, save, and send the file back."
        " Only Plan and Overrides are merged, and the other sheets do not follow what you type.",
        sheet="Plan",
    )
    backorders = Backorders(plan.backorders.table.iloc[rows].reset_index(drop=True), plan.backorders.stock[rows])
    portfolio = place_items(outlook.sold, outlook.items, settings, findings)
    months = Months.covering(outlook.sold.calendar, snapshot.calendar, settings.fiscal_start)
    # What the Summary finds is for head office to mend.
    summary = summary_table(snapshot, outlook.sold, outlook.items, months, Findings(), views=("Overall", "Category"))
    tables = {
        "Plan": shown,
        "Forecast": period_table(outlook, snapshot),
        "Backorders": backorders.table,
        "Summary": summary.assign(Branch=branch.name).drop(columns=list(BUDGET_COLUMNS)),
        "Items": shown[["Item", "Branch"]].join(outlook.items[["Description", "Category"]]),
        "Record": record_table(record),
    }
    return Plan(tables, settings, outlook, record, plan.overridden[rows], backorders, portfolio)


def _part(outlook: Outlook, rows: Ints) -> Outlook:
    whole = outlook.forecast
    forecast = replace(
        whole,
        demand=whole.demand.take(rows),
        **{name: getattr(whole, name)[rows] for name in ("mean", "low", "high", "corrected")},
        backtest=Backtest(whole.backtest.origins, whole.backtest.forecasts[rows], whole.backtest.actuals[rows]),
        report=whole.report.iloc[rows].reset_index(drop=True),
    )
    # A competitor's sales may be the whole market's, against which one branch's share means nothing.
    items = outlook.items.iloc[rows].reset_index(drop=True).assign(**{"Competitor sales": np.nan})
    return Outlook(forecast, items, outlook.sold.take(rows))
