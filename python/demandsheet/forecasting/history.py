"""The history as the models get it at one origin: gaps read, events taken out, predecessors' sales handed over."""

from dataclasses import dataclass

from demandsheet.core.demand import Demand
from demandsheet.core.findings import Findings
from demandsheet.core.settings import Settings
from demandsheet.forecasting.events.cleaning import take_out
from demandsheet.forecasting.events.listing import Kind, known_at
from demandsheet.forecasting.events.promotions import Promotions
from demandsheet.forecasting.inputs import Inputs
from demandsheet.forecasting.lifecycle.launches import without_part_launches
from demandsheet.forecasting.lifecycle.succession import Succession, link_items


@dataclass(frozen=True)
class History:
    actual: Demand  # what a forecast is held against: without stock-outs and one-offs, but with promotions
    baseline: Demand  # without promotions too
    promotions: Promotions | None
    succession: Succession


def history_at(inputs: Inputs, origin: int, steps: int, settings: Settings, findings: Findings) -> History:
    """From the first `origin` periods alone. Coming promotions are looked up for `steps` periods."""
    sold = inputs.sold.before(origin)
    succession = link_items(sold, inputs.cycles, findings)
    cleaned, promotions = without_part_launches(sold, inputs.cycles, findings), None
    if inputs.events is not None:
        events = known_at(inputs.events, sold, inputs.sold.calendar)
        cleaned = take_out(cleaned, events, findings)
        if len(promoted := events[events["Kind"] == Kind.PROMOTION]):
            promotions = Promotions(cleaned, promoted, succession, steps, settings, findings)
    actual = succession.hand_over(cleaned)
    baseline = actual if promotions is None else succession.hand_over(promotions.baseline())
    return History(actual, baseline, promotions, succession)
