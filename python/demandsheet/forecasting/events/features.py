"""What tells one promoted period from another: its type, its discount, and how widely the promotion runs."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from demandsheet.core.arrays import Floats, Ints, Mask, ratio
from demandsheet.core.demand import Demand
from demandsheet.core.findings import Findings, Topic
from demandsheet.core.series_index import code_keys
from demandsheet.forecasting.coverage import EventCoverage

MOST_TYPES = 8  # rarer types count as a promotion of the usual sort
# How far each feature's effect on the log uplift may be expected to lie from none.
TYPE_LEEWAY = 0.7
DISCOUNT_LEEWAY = 3.0
REACH_LEEWAY = 0.25

UNLEARNED_TYPES = Topic(
    "promotion_types_unlearned",
    f"These types of promotion have no past, or are not among the {MOST_TYPES} commonest: {{types:some}}.",
    "They count as the item's usual promotion.",
    "Events",
)
UNLEARNED_DISCOUNT = Topic(
    "discount_unlearned",
    "Coming promotions have a Discount, but the past ones show no two different discounts to learn from.",
    "The Discount has no effect. Fill it in for past promotions too, or give an Uplift.",
    "Events",
)


class PromotionFeatures(NamedTuple):
    values: Floats  # cell × feature: first a 1, then each feature less its past mean
    leeway: Floats


def describe_promotions(
    demand: Demand, promotions: pd.DataFrame, coverage: EventCoverage, peers: list[Ints], findings: Findings
) -> PromotionFeatures:
    """`peers` are groupings of the rows. A feature that is not given is taken to be the item's usual one."""
    past = coverage.periods < demand.calendar.length
    candidates = [(values, TYPE_LEEWAY) for values in _types(promotions, coverage, past, findings)]
    candidates.append((_depth(promotions, coverage, past, findings), DISCOUNT_LEEWAY))
    candidates += [(_reach(demand, coverage, groups), REACH_LEEWAY) for groups in peers]
    columns, leeway = [np.ones(len(past))], [1.0]
    for values, room in candidates:
        seen = past & np.isfinite(values)
        if seen.any() and np.ptp(values[seen]) > 1e-6:
            centred, rows = values - values[seen].mean(), coverage.rows[seen]
            usual = ratio(np.bincount(rows, centred[seen], len(demand)), np.bincount(rows, minlength=len(demand)))
            columns.append(np.where(np.isnan(values), np.nan_to_num(usual)[coverage.rows], centred))
            leeway.append(room)
    return PromotionFeatures(np.column_stack(columns), np.array(leeway))


def _types(promotions: pd.DataFrame, coverage: EventCoverage, past: Mask, findings: Findings) -> list[Floats]:
    """For each common type, the share of a cell's promoted days that are of it."""
    type_of_event, names = pd.factorize(code_keys(promotions["Type"]), sort=True)
    if names.tolist() == [""]:
        return []
    commonest = np.argsort(-np.bincount(type_of_event), kind="stable")
    days = {}
    for each in commonest[names[commonest] != ""][:MOST_TYPES]:
        covered = coverage.share_with(type_of_event == each)
        if covered[past].any():
            days[each] = covered
    if unlearned := [name for each, name in enumerate(names) if name and each not in days]:
        findings.note(UNLEARNED_TYPES, types=unlearned)
    typed = coverage.share_with(np.isin(type_of_event, list(days)))
    return [ratio(covered, typed) for covered in days.values()]


def _depth(promotions: pd.DataFrame, coverage: EventCoverage, past: Mask, findings: Findings) -> Floats:
    """Less the logarithm of the price, so that its effect is a price elasticity."""
    depths = -np.log1p(-promotions["Discount"].to_numpy(dtype=np.float64))
    depth = ratio(coverage.weighted(depths), coverage.share_with(~np.isnan(depths)))
    if np.isfinite(depth[~past]).any() and len(np.unique(depth[past & np.isfinite(depth)].round(6))) < 2:
        findings.note(UNLEARNED_DISCOUNT)
    return depth


def _reach(demand: Demand, coverage: EventCoverage, groups: Ints) -> Floats:
    """The share of the others in a row's group that are on promotion in the same period."""
    width = coverage.periods.max(initial=demand.calendar.length) + 1
    slots = groups[coverage.rows] * width + coverage.periods
    # Rows that have yet to sell count for nothing, since a run on an earlier day would not have known of them.
    slot_of_cell, selling = np.unique(slots, return_inverse=True)[1], demand.has_sold
    others = np.bincount(slot_of_cell, selling[coverage.rows])[slot_of_cell] - selling[coverage.rows]
    launches = np.sort((groups * width + np.minimum(demand.launch, width - 1))[selling])
    launched = np.searchsorted(launches, slots, side="right") - np.searchsorted(launches, slots - coverage.periods)
    return np.minimum(ratio(others, np.maximum(launched - selling[coverage.rows], 0)), 1)
