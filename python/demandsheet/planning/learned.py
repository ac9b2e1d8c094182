"""Judging items by what became of past stock records."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from demandsheet.core.findings import Findings, Topic
from demandsheet.core.settings import Settings
from demandsheet.inventory.levels import normal_safety_stock
from demandsheet.risk.columns import FORECAST, LEAD_DEVIATION, LEAD_TIME, ON_HAND, SAFETY_STOCK, SALES
from demandsheet.risk.features import DAYS_IN_MONTH
from demandsheet.risk.model import RiskModel
from demandsheet.risk.options import RiskOptions
from demandsheet.risk.reasons import reasons
from demandsheet.risk.records import StockRecords, shared_inputs
from demandsheet.risk.scores import Scored

PAPER_SERVICE_LEVEL = 0.9
NO_STOCK_DATA = "On hand is blank, so it cannot be called safe: count it."
FEW_BACKORDERS = 100
NEAR_GUESSING = 0.6

LEARNED_FROM = Topic(
    "learned_from",
    "Learned from {records:,} past records with {backorders:,} backorders. On those held out, PR-AUC is "
    "{scores[PR-AUC]:.3f} (guessing: {scores[Base rate]:.3f}) and ROC-AUC {scores[ROC-AUC]:.3f}.",
    "Flags start at a probability of {threshold:.1%}, which caught {scores[Recall]:.0%} of backorders.",
)
SAYS_LITTLE = Topic(
    "learned_little",
    "The history's inputs say little about its outcomes.",
    "Do not rely on the learned probability.",
    warning=True,
)
FEW = Topic(
    "learned_from_few",
    "The history has only {backorders} backorders.",
    "The probabilities are rough: add more past records.",
    warning=True,
)
UNCOUNTED = Topic(
    "learned_uncounted",
    "On hand is blank for {rows}.",
    "Flagged, with the probability at a typical stock.",
    warning=True,
)


@dataclass(frozen=True)
class Learned:
    """The items' probabilities, with the model and the records that the report explains them by."""

    table: pd.DataFrame  # the keys in use, probability, flag, reason: row for row with the items
    model: RiskModel
    history: StockRecords
    items: StockRecords
    threshold: float

    @property
    def held_out(self) -> Scored:
        return Scored(self.history.outcome == 1, self.model.held_out)


def learn_backorders(
    history: StockRecords, items: StockRecords, settings: Settings, options: RiskOptions, findings: Findings
) -> Learned:
    """`history` is as `usable_history` leaves it. An outcome that the items carry is never learned from."""
    history, items = shared_inputs(history, items, findings)
    history, items = with_safety_stock(history, history), with_safety_stock(items, history)
    model = RiskModel.learn(history, options, settings.workers)
    probability, threshold = model.probability(items), options.threshold(settings.miss_cost)

    uncounted = items.inputs[ON_HAND].isna().to_numpy()
    likely = (probability >= threshold) & ~uncounted
    reason = np.where(uncounted, NO_STOCK_DATA, "").astype(object)
    reason[likely] = reasons(model, history, items.take(likely))
    columns = {key.lower(): items.index[key] for key in items.index.keys}
    table = pd.DataFrame(columns | {"probability": probability, "flag": likely | uncounted, "reason": reason})
    learned = Learned(table, model, history, items, threshold)
    _note_quality(learned, findings)
    findings.note(UNCOUNTED, items.index.take(uncounted), sheet=items.place.sheet)
    return learned


def with_safety_stock(records: StockRecords, history: StockRecords) -> StockRecords:
    """The records' own, or else the paper's Equation 1, in which demand is steady and only the lead time varies."""
    inputs = records.inputs
    if SAFETY_STOCK in inputs:
        return replace(records, safety_stock=inputs[SAFETY_STOCK].to_numpy())
    spread = history.inputs[LEAD_TIME].std() if LEAD_TIME in inputs else 0.0
    name = records.nearest_quarter(SALES) or records.nearest_quarter(FORECAST)
    daily = inputs[name].to_numpy() / (records.spans[name].months * DAYS_IN_MONTH)
    deviation = np.asarray(inputs.get(LEAD_DEVIATION, spread))
    return replace(records, safety_stock=normal_safety_stock(daily, 0, 0, deviation, PAPER_SERVICE_LEVEL))


def _note_quality(learned: Learned, findings: Findings) -> None:
    scores, backorders = learned.held_out.measures(learned.threshold), int(learned.history.outcome.sum())
    sheet = learned.history.place.sheet
    findings.note(
        LEARNED_FROM,
        sheet=sheet,
        scores=scores,
        records=len(learned.history),
        backorders=backorders,
        threshold=learned.threshold,
    )
    if scores["ROC-AUC"] < NEAR_GUESSING:
        findings.note(SAYS_LITTLE, sheet=sheet)
    elif backorders < FEW_BACKORDERS:
        findings.note(FEW, sheet=sheet, backorders=backorders)
