"""What a planner should know of an item's forecast: a Remark on its row, and one finding for all such items."""

from dataclasses import dataclass, field, replace

import numpy as np

from demandsheet.data.demand import Demand, Mask, Texts
from demandsheet.data.findings import Findings
from demandsheet.evaluation.results import Forecast

SHORT_HISTORY = {"day": 28, "week": 13, "month": 6, "quarter": 4}


@dataclass
class Remarks:
    """Collects the remarks of every step of a forecast."""

    demand: Demand
    findings: Findings
    _made: list[tuple[Mask, str | Texts]] = field(default_factory=list)

    def add(self, rows: Mask, remark: str | Texts) -> None:
        """`remark` is one text for all of `rows`, or one for each of them."""
        if rows.any():
            self._made.append((rows, remark))

    def tell(
        self, rows: Mask, remark: str | Texts, finding: str, action: str, *, sheet: str = "Items", warning: bool = False
    ) -> None:
        """A remark, and a finding that goes on to name the rows."""
        if rows.any():
            self.add(rows, remark)
            self.findings.add(f"{finding}: {self.demand.named(rows)}.", action, sheet=sheet, warning=warning)

    def written_into(self, forecast: Forecast) -> Forecast:
        if not self._made:
            return forecast
        texts = forecast.report["Remark"].to_numpy(dtype=object, copy=True)
        for rows, remark in self._made:
            texts[rows] = np.where(texts[rows] == "", "", texts[rows] + "; ") + remark
        return replace(forecast, report=forecast.report.assign(Remark=texts))


def remark_on_substitutes(asked: Texts, forecast: Forecast, remarks: Remarks) -> None:
    used = forecast.report["Model"].to_numpy(dtype=object)
    replaced = (used != asked) & forecast.demand.quantity.any(axis=1)
    for wanted, given in sorted(set(zip(asked[replaced], used[replaced], strict=True))):
        rows = replaced & (asked == wanted) & (used == given)
        remarks.findings.add(
            f"The model {wanted} could not forecast these items: {remarks.demand.named(rows)}.",
            f"They are forecast by {given}, and shown under that name.",
            sheet="Accuracy",
            warning=wanted != "auto",
        )


def remark_on_histories(demand: Demand, stopped: Mask, ended: Mask, remarks: Remarks) -> None:
    """Flag what has never sold, has little history or has stopped, unless the planner has `ended` it anyway."""
    history, period = demand.history(), demand.calendar.period
    unsold = ~demand.quantity.any(axis=1)
    remarks.tell(
        unsold & ~ended,
        "No sales to forecast from",
        "These items have no sales in any finished period",
        "Their forecast is 0. To plan a new item, fill in Replaces or Similar to in Items.",
        sheet="Sales",
    )
    remarks.tell(
        stopped & ~ended,
        "Stopped selling",
        "These items seem to have stopped selling",
        "They stay in the plan. Give an End in Items, or a stock-out in Events if they could not be supplied.",
        sheet="Sales",
    )
    remarks.tell(
        (np.isfinite(history).sum(axis=1) < SHORT_HISTORY[period]) & ~unsold & ~ended,
        "Short history",
        f"These items have under {SHORT_HISTORY[period]} {period}s of history",
        "Their forecasts are rough. Similar to in Items lends them another item's history.",
        sheet="Sales",
    )
