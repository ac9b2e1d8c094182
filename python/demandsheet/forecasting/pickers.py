"""`rules` and `guide`, which name no model but pick one for each item."""

import numpy as np
import pandas as pd

from demandsheet.core.arrays import Texts
from demandsheet.core.demand import Demand
from demandsheet.core.findings import Findings, Topic
from demandsheet.core.settings import Settings
from demandsheet.evaluation.classes import is_slow
from demandsheet.forecasting.compare import FALLBACK, SLOW_MOVER, compare_demand
from demandsheet.forecasting.workers import Workers
from demandsheet.models.registry import MODELS, PICKERS, install_command, is_installed
from demandsheet.portfolio import place_items

PICKED = Topic(
    "picked",
    "The {picker} picked the model for {rows}.",
    "Accuracy shows each pick, and why.",
    "Accuracy",
    remark="By {picker}: {why}",
)
NOT_INSTALLED = Topic(
    "guide_model_not_installed",
    "The guide gives {model}, which needs {needs}, to {rows}.",
    f"These items take {FALLBACK.model}. To use {{model}}, run in demandsheet's folder: {{command}}",
    warning=True,
    remark="{model} is not installed",
)


def pick_models(
    demand: Demand, items: pd.DataFrame, asked: Texts, settings: Settings, workers: Workers, findings: Findings
) -> tuple[Texts, Texts]:
    """Each row's model and treatment, with `rules` and `guide` turned into the ones that they pick."""
    models, treatments = asked.copy(), np.full(len(asked), settings.missing, object)
    if set(asked).isdisjoint(PICKERS):
        return models, treatments

    # Both were made for best sellers, and the MASE that the rules go by would reward a flat zero here.
    slow, why = np.isin(asked, PICKERS) & is_slow(demand.history()), np.full(len(asked), "a slow mover", object)
    models[slow], treatments[slow] = SLOW_MOVER
    if (ruled := (asked == "rules") & ~slow).any():
        comparison = compare_demand(demand.take(ruled), settings, findings, workers)
        models[ruled], treatments[ruled], why[ruled] = comparison.models, comparison.treatments, comparison.reasons
    if (guided := (asked == "guide") & ~slow).any():
        portfolio = place_items(demand, items, settings, findings)
        models[guided], treatments[guided] = np.array(portfolio.guide, dtype=object)[guided].T
        why[guided] = portfolio.roles[guided]
    for picker in PICKERS:
        findings.note(PICKED, demand.index.take(asked == picker), picker=picker, why=why[asked == picker])

    for name in sorted(name for name in set(models[guided]) if not is_installed(name)):
        rows, entry = guided & (models == name), MODELS[name]
        models[rows], treatments[rows] = FALLBACK
        findings.note(
            NOT_INSTALLED, demand.index.take(rows), model=name, needs=entry.needs, command=install_command(entry.extra)
        )
    return models, treatments
