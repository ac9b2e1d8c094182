"""Judging items by what became of past stock records."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from demandsheet.core.findings import Findings, some
from demandsheet.core.settings import Settings
from demandsheet.inventory.levels import normal_safety_stock
from demandsheet.risk.features import DAYS_IN_MONTH
from demandsheet.risk.model import RiskModel
from demandsheet.risk.options import RiskOptions
from demandsheet.risk.reasons import reasons
from demandsheet.risk.records import Records, shared_inputs
from demandsheet.risk.roles import FORECAST, LEAD_DEVIATION, LEAD_TIME, ON_HAND, SAFETY_STOCK, SALES
from demandsheet.risk.scores import Scored

PAPER_SERVICE_LEVEL = 0.9
NO_STOCK_DATA = "On hand is blank, so it cannot be called safe: count it."
FEW_BACKORDERS = 100
NEAR_GUESSING = 0.6


@dataclass(frozen=True)
class Learned:
    table: pd.DataFrame  # item, [branch], probability, flag, reason: row for row with the items
    model: RiskModel
    history: Records
    items: Records
    threshold: float

    @property
    def held_out(self) -> Scored:
        return Scored(self.history.outcome == 1, self.model.held_out)


def learn_backorders(
    history: Records, items: Records, settings: Settings, options: RiskOptions, findings: Findings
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
    columns = {"item": items.items} | ({"branch": items.branches} if (items.branches != "").any() else {})
    table = pd.DataFrame(columns | {"probability": probability, "flag": likely | uncounted, "reason": reason})
    learned = Learned(table, model, history, items, threshold)
    _note_quality(learned, findings)
    if uncounted.any():
        finding = f"On hand is blank for {some(items.items[uncounted])}."
        findings.add(
            finding, "Flagged, with the probability at a typical stock.", sheet=items.place.sheet, warning=True
        )
    return learned


def with_safety_stock(records: Records, history: Records) -> Records:
    """The records' own, or else the paper's Equation 1, in which demand is steady and only the lead time varies."""
    inputs = records.inputs
    if SAFETY_STOCK in inputs:
        return replace(records, safety_stock=inputs[SAFETY_STOCK].to_numpy())
    spread = history.inputs[LEAD_TIME].std() if LEAD_TIME in inputs else 0.0
    name = records.nearest_quarter(SALES) or records.nearest_quarter(FORECAST)
    daily = inputs[name].to_numpy() / (records.windows[name].months * DAYS_IN_MONTH)
    deviation = np.asarray(inputs.get(LEAD_DEVIATION, spread))
    return replace(records, safety_stock=normal_safety_stock(daily, 0, 0, deviation, PAPER_SERVICE_LEVEL))


def _note_quality(learned: Learned, findings: Findings) -> None:
    scores, backorders = learned.held_out.measures(learned.threshold), int(learned.history.outcome.sum())
    sheet = learned.history.place.sheet
    findings.add(
        f"Learned from {len(learned.history):,} past records with {backorders:,} backorders. On those held out, PR-AUC "
        f"is {scores['PR-AUC']:.3f} (guessing: {scores['Base rate']:.3f}) and ROC-AUC {scores['ROC-AUC']:.3f}.",
        f"Flags start at a probability of {learned.threshold:.1%}, which caught {scores['Recall']:.0%} of backorders.",
        sheet=sheet,
    )
    if scores["ROC-AUC"] < NEAR_GUESSING:
        finding = "The history's inputs say little about its outcomes."
        findings.add(finding, "Do not rely on the learned probability.", sheet=sheet, warning=True)
    elif backorders < FEW_BACKORDERS:
        finding = f"The history has only {backorders} backorders."
        findings.add(finding, "The probabilities are rough: add more past records.", sheet=sheet, warning=True)
