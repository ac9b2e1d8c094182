"""`rules` and `guide`, which name no model but pick one for each item."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from demandsheet.data.demand import Demand, Texts
from demandsheet.data.findings import Findings
from demandsheet.data.settings import Settings
from demandsheet.models.registry import MODELS, PICKERS, install_command, is_installed
from demandsheet.planning.compare import FALLBACK, SLOW_MOVER, compare_demand, slow_movers
from demandsheet.portfolio import place_items


class Picks(NamedTuple):
    """Row for row with the demand."""

    models: Texts
    treatments: Texts
    remarks: Texts  # why, where a picker chose


def pick_models(demand: Demand, items: pd.DataFrame, names: Texts, settings: Settings, findings: Findings) -> Picks:
    """Turn each row's `rules` or `guide` into a model and a treatment. Other rows keep theirs."""
    names = np.asarray(names, dtype=object)
    picks = Picks(names.copy(), np.full(len(names), settings.missing, object), np.full(len(names), "", object))
    if not (picking := np.isin(names, PICKERS)).any():
        return picks

    # Both were made for best sellers, and the MASE that the rules go by would reward a flat zero here.
    slow = picking & slow_movers(demand)
    picks.models[slow], picks.treatments[slow] = SLOW_MOVER
    picks.remarks[slow] = "By " + names[slow] + ": a slow mover"

    if (ruled := (names == "rules") & ~slow).any():
        comparison = compare_demand(demand.take(ruled), settings, findings)
        picks.models[ruled], picks.treatments[ruled] = comparison.models, comparison.treatments
        picks.remarks[ruled] = "By rules: " + comparison.reasons

    if (guided := (names == "guide") & ~slow).any():
        portfolio = place_items(demand, items, settings, findings)
        picks.models[guided], picks.treatments[guided] = np.array(portfolio.guide, dtype=object)[guided].T
        picks.remarks[guided] = "By guide: " + portfolio.roles[guided]
        for name in sorted(set(picks.models[guided])):
            if not is_installed(name):
                rows = guided & (picks.models == name)
                picks.models[rows], picks.treatments[rows] = FALLBACK
                picks.remarks[rows] += f", whose model {name} is not installed"
                findings.add(
                    f"The guide gives {name}, which needs {MODELS[name].needs}, to {demand.named(rows)}.",
                    f"These items take {FALLBACK.model}. To use {name}, run in demandsheet's folder: "
                    + install_command(MODELS[name].extra),
                    warning=True,
                )
    return picks
