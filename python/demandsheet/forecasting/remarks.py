"""What a planner should know of a row's history and model."""

import numpy as np

from demandsheet.core.arrays import Mask, Texts
from demandsheet.core.demand import Demand
from demandsheet.core.findings import Findings, Topic
from demandsheet.forecasting.lifecycle.lifespan import Lifespans
from demandsheet.forecasting.modelling import SUBSTITUTE, Modelled

SUBSTITUTED = Topic(
    "substituted",
    "The model {model} could not forecast these items: {rows}.",
    f"They are forecast by {SUBSTITUTE}, and shown under that name.",
    "Accuracy",
    remark="{cause} {model}",
)
UNSOLD = Topic(
    "unsold",
    "These items have no sales in any finished period: {rows}.",
    "Their forecast is 0. To plan a new item, fill in Replaces or Similar to in Items.",
    "Sales",
    remark="No sales to forecast from",
)
STOPPED = Topic(
    "stopped",
    "These items seem to have stopped selling: {rows}.",
    "They stay in the plan. Give an End in Items, or a stock-out in Events if they could not be supplied.",
    "Sales",
    remark="Stopped selling",
)
SHORT = Topic(
    "short_history",
    "These items have under {fewest} {period}s of history: {rows}.",
    "Their forecasts are rough. Similar to in Items lends them another item's history.",
    "Sales",
    remark="Short history",
)


def note_substitutes(demand: Demand, asked: Texts, modelled: Modelled, findings: Findings) -> None:
    replaced = (modelled.models != asked) & demand.has_sold
    causes = np.where(modelled.ran_away, "Far above any past sale under", "Too little history for")
    for model in sorted(set(asked[replaced])):
        rows = replaced & (asked == model)
        findings.note(SUBSTITUTED, demand.index.take(rows), model=model, cause=causes[rows], warning=model != "auto")


def note_histories(demand: Demand, stopped: Mask, lifespans: Lifespans | None, findings: Findings) -> None:
    """What has never sold, has little history or has stopped, unless the planner has ended it anyway."""
    period, has_sold = demand.calendar.period, demand.has_sold
    going_on = np.ones(len(demand), dtype=bool) if lifespans is None else ~lifespans.ending
    short = np.isfinite(demand.history()).sum(axis=1) < demand.calendar.scale.short_history
    findings.note(UNSOLD, demand.index.take(~has_sold & going_on))
    findings.note(STOPPED, demand.index.take(stopped & going_on))
    findings.note(
        SHORT, demand.index.take(short & has_sold & going_on), fewest=demand.calendar.scale.short_history, period=period
    )
