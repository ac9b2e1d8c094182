"""Sales that end long before the day of planning."""

import numpy as np

from demandsheet.data.calendar import PER_YEAR
from demandsheet.data.findings import Findings
from demandsheet.data.wording import counted
from demandsheet.planning.plan import Plan

OLD_SALES = "Old sales:"  # by which the Dashboard knows to show its subtitle in red
_LATE_PERIODS, _LATE_DAYS = 2, 31  # an export may lag by that much, whichever is longer


def old_sales(plan: Plan) -> str:
    """A sentence, or "" where the sales are recent."""
    sold = plan.outlook.sold
    days = int((np.datetime64(plan.settings.today, "D") - sold.last_day) / np.timedelta64(1, "D"))
    if days <= max(_LATE_PERIODS * 372 / PER_YEAR[sold.calendar.period], _LATE_DAYS):
        return ""
    age = counted(days // 7, "week") if days < 92 else counted(int(days / 30.4), "month")
    return f"{OLD_SALES} they end on {sold.last_day}, {age} before the day of planning."


def warn_of_old_sales(plan: Plan, findings: Findings) -> None:
    if told := old_sales(plan):
        findings.add(
            told, "The plan starts in the past. Add the newer sales, and refresh.", sheet="Sales", warning=True
        )
