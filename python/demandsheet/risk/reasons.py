"""Why an item is flagged: the inputs whose ordinary values would lower its probability most."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from demandsheet.core.arrays import Floats
from demandsheet.core.wording import amount
from demandsheet.risk.columns import FORECAST, ON_HAND, ON_ORDER, SAFETY_STOCK, SALES
from demandsheet.risk.features import monthly_rates
from demandsheet.risk.model import RiskModel
from demandsheet.risk.records import StockRecords

CAUSES = 2
LEAST_EFFECT = 0.15  # the share of the probability that a cause must account for


def reasons(model: RiskModel, history: StockRecords, flagged: StockRecords) -> list[str]:
    """Such as: 0 on hand, a forecast of 36 in 3 months. The risk comes from Past due being 4 (usually 0)."""
    if not len(flagged):
        return []
    safe = history.take(history.outcome == 0)
    usual = {name: _usual(values) for name, values in safe.inputs.items()}
    # Stock is ordinary in proportion to demand: 15 units are plenty for one item and nothing for another.
    demand = _monthly_demand(safe)
    cover = (safe.inputs[ON_HAND][demand > 0] / demand[demand > 0]).median()
    usual[ON_HAND] = np.fmax(np.ceil(cover * _monthly_demand(flagged)), usual[ON_HAND])
    causes = [name for name in flagged.inputs if name not in (*flagged.spans, ON_ORDER, SAFETY_STOCK)]

    def with_usual(name: str) -> StockRecords:
        column = pd.Series(usual[name], flagged.inputs.index, flagged.inputs[name].dtype)
        return replace(flagged, inputs=flagged.inputs.assign(**{name: column}))

    first = slice(1)  # one fold's trees are enough to rank causes
    lowered = np.column_stack([model.probability(with_usual(name), first) for name in causes])
    effects = 1 - lowered / model.probability(flagged, first)[:, None]
    values = {name: flagged.inputs[name].tolist() for name in causes}
    answers = {name for name in causes if set(history.inputs[name].dropna().unique()) == {0, 1}}
    sentences = []
    for row, fact in enumerate(_facts(flagged)):
        strongest = [causes[at] for at in np.argsort(-effects[row])[:CAUSES] if effects[row, at] >= LEAST_EFFECT]
        named = " and ".join(_cause(name, values[name][row], usual[name], name in answers) for name in strongest)
        sentences.append(f"{fact} The risk comes from {named or 'no single input: items like it have run out before'}.")
    return sentences


def _usual(values: pd.Series) -> Any:
    if isinstance(values.dtype, pd.CategoricalDtype):
        return next(iter(values.mode()), None)
    return values.quantile(interpolation="lower")


def _monthly_demand(records: StockRecords) -> Floats:
    rates = [rate for kind in (FORECAST, SALES) for rate in monthly_rates(records.inputs, records, kind).values()]
    return np.nan_to_num(rates).mean(axis=0)


def _facts(records: StockRecords) -> list[str]:
    parts = [[f"{amount(units)} on hand" for units in records.inputs[ON_HAND].tolist()]]
    if ON_ORDER in records.inputs:
        parts.append([f" and {amount(units)} on order" * (units > 0) for units in records.inputs[ON_ORDER].tolist()])
    for kind, lead_in in ((FORECAST, "a forecast of"), (SALES, "sales of")):
        if name := records.nearest_quarter(kind):
            span, units = name.removeprefix(kind), records.inputs[name].tolist()
            parts.append([f", {lead_in} {amount(each)} in{span}" if pd.notna(each) else "" for each in units])
    return ["".join(row) + "." for row in zip(*parts, strict=True)]


def _cause(name: str, value: object, usual: object, is_answer: bool) -> str:
    if name == ON_HAND:
        return "too little stock for its demand"

    def spelled(each: object) -> str:
        if pd.isna(each):
            return "blank"
        return ("Yes" if each else "No") if is_answer else amount(each) if isinstance(each, float) else str(each)

    return f"{name} being {spelled(value)} (usually {spelled(usual)})"
