"""Sales that end long before the day of planning."""

import numpy as np

from demandsheet.core.findings import Findings, Topic
from demandsheet.core.periods import DAYS_IN_YEAR, PERIODS
from demandsheet.core.wording import counted
from demandsheet.planning.plan import Plan

OLD_SALES = "Old sales:"  # by which the Dashboard knows to show its subtitle in red
_LATE_PERIODS, _LATE_DAYS = 2, 31  # an export may lag by that much, whichever is longer
_OLD = Topic(
    "old_sales",
    "The sales {ending}.",
    "The plan starts in the past. Add the newer sales, and refresh.",
    "Sales",
    warning=True,
)


def old_sales(plan: Plan) -> str:
    """A sentence, or "" where the sales are recent."""
    return f"{OLD_SALES} they {ending}." if (ending := _ending(plan)) else ""


def warn_of_old_sales(plan: Plan, findings: Findings) -> None:
    if ending := _ending(plan):
        findings.note(_OLD, ending=ending)


def _ending(plan: Plan) -> str:
    sold = plan.outlook.sold
    days = int((np.datetime64(plan.settings.today, "D") - sold.last_day) / np.timedelta64(1, "D"))
    if days <= max(_LATE_PERIODS * 372 / PERIODS[sold.calendar.period].per_year, _LATE_DAYS):
        return ""
    unit = "week" if days < 92 else "month" if days < 731 else "year"
    length = PERIODS[unit].mean_days if unit in PERIODS else DAYS_IN_YEAR
    return f"end on {sold.last_day}, {counted(int(days / length), unit)} before the day of planning"
