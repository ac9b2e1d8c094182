"""One branch's part of head office's plan. Every figure in it comes from that branch's rows alone."""

import re
import secrets
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from demandsheet.core.arrays import Ints
from demandsheet.core.findings import Findings, Topic
from demandsheet.planning.branches.notes import branch_notes
from demandsheet.planning.columns import shown_groups, shown_keys, with_groups, without_unused_keys
from demandsheet.planning.cycle.record import Record
from demandsheet.planning.finance.summary import BUDGET_COLUMNS, Months, summary_table
from demandsheet.planning.plan import Plan
from demandsheet.planning.plan_tables import period_table
from demandsheet.portfolio import place_items

# By the setting Branch money: the columns of Items that a branch does not get, and the headings that are then empty.
SECRET = {
    "none": (("Price", "Cost"), re.compile("Margin|(.* )?[Rr]evenue|Money at stake|Excess value")),
    "revenue": (("Cost",), re.compile("Margin")),
    "margin": ((), re.compile("")),
}
WELCOME = Topic(
    "branch_file",
    "This is the plan of branch {branch} for the cycle of {cycle}.",
    "Type over the numbers on Plan, say why under Note, save, and send the file back."
    " Comments, and what you type on other sheets, reach head office as notes. To correct or take back a number"
    " that you have sent, add a row to Overrides with {keys:some}, Date, and that number under Branch quantity.",
    "Plan",
)


@dataclass(frozen=True)
class Branch:
    name: str
    rows: Ints


def branches_of(plan: Plan) -> list[Branch]:
    index = plan.record.snapshot.index
    names = index["Branch"]
    groups = pd.Series(names).groupby(index.folded("Branch")).indices
    return [Branch(names[rows[0]], rows) for key, rows in sorted(groups.items()) if key]


def branch_plan(plan: Plan, branch: Branch, findings: Findings) -> Plan:
    """Head office's numbers, not forecast again, without its notes and the money that the branch is not to see."""
    rows, settings = branch.rows, plan.settings
    outlook, snapshot = plan.outlook.take(rows), plan.record.snapshot.take(rows)
    # Whatever is worked out below cannot give away a figure that it never had.
    secret, blank = SECRET[settings.branch_money]
    # A competitor's sales may be the whole market's, against which one branch's share means nothing.
    outlook = replace(outlook, items=outlook.items.assign(**dict.fromkeys((*secret, "Competitor sales"), np.nan)))
    if "Price" in secret:
        settings = replace(settings, portfolio_by="units")
    shown = plan.record.shown.iloc[rows].reset_index(drop=True)
    shown["Note"] = branch_notes(plan.record, shown)
    most_sold = None if plan.record.most_sold is None else plan.record.most_sold[rows]
    record = Record(
        plan.record.workbook, snapshot, shown, most_sold=most_sold, branch=branch.name, issue=secrets.token_hex(8)
    )
    index, keys = snapshot.index, shown_keys(snapshot.index)
    findings.note(WELCOME, branch=branch.name, cycle=snapshot.cycle, keys=[key for key in keys if key != "Branch"])
    backorders = plan.backorders.of_rows(rows)
    if secret:
        prices = outlook.items.groupby(backorders.position_of_row).first()
        backorders = replace(backorders, table=_at_prices(backorders.table, prices))
    portfolio = place_items(outlook.sold, outlook.items, settings, findings)
    months = Months.covering(outlook.sold.calendar, snapshot.calendar, settings.fiscal_start)
    # What the Summary finds is for head office to mend.
    summary = summary_table(snapshot, outlook.sold, outlook.items, months, Findings(), not_by="Branch")
    tables = {
        "Plan": without_unused_keys(shown),
        "Forecast": period_table(outlook, snapshot, settings.level),
        "Backorders": backorders.table,
        "Summary": summary.assign(Branch=branch.name).drop(columns=list(BUDGET_COLUMNS)),
        "Items": with_groups(index.frame(keys).join(outlook.items["Description"]), index.frame(shown_groups(index))),
    }
    tables = {sheet: table.drop(columns=list(filter(blank.fullmatch, table))) for sheet, table in tables.items()}
    return Plan(tables, settings, outlook, record, plan.overridden[rows], backorders, portfolio)


def _at_prices(backorders: pd.DataFrame, items: pd.DataFrame) -> pd.DataFrame:
    """Head office values excess stock at cost, and a shortage too where there is no price."""
    price = items["Price"].to_numpy(float)
    at_stake = backorders["Money at stake"].where(np.isfinite(price))
    return backorders.assign(
        **{"Money at stake": at_stake, "Excess value": (backorders["Excess units"] * price).round(2)}
    )
