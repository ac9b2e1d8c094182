"""Which items run out, when and by how much, and what to order. Days are counted from the first day forecast."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from demandsheet.core.arrays import Floats, Mask
from demandsheet.core.distribution import Distribution
from demandsheet.core.distribution.span import SpanDistribution
from demandsheet.inventory.levels import ROUNDING, round_up
from demandsheet.inventory.supply import Receipts, Supply


@dataclass(frozen=True)
class Position:
    """What is known of each item's stock and supplier. Only `on_hand` and `lead_days` may be NaN."""

    on_hand: Floats  # below 0, demand already owed
    counted: Floats  # the day of the count
    sold_since: Floats  # units taken off a count made before the sales end
    start: Floats  # the day on which `on_hand` holds, and the first on which a new order can be placed
    lead_days: Floats
    lead_deviation: Floats
    service_level: Floats
    minimum_order: Floats
    pack_size: Floats  # 0 where any amount can be ordered
    unexplained: Floats | float = 0.0  # units sold since the count beyond all that was known to be there


@dataclass(frozen=True)
class Projection:
    """Row for row with the items. NaN where the stock or the lead time is needed and unknown."""

    stock: Floats  # item × period, as each period ends
    planned: Floats  # demand within the lead time
    arriving: Floats  # open orders due within the lead time
    chance: Floats  # of running out before a new order could arrive
    units_short: Floats  # expected, at the worst moment within the lead time
    runs_out: Floats  # NaN also where the plan never uses up the stock
    safety_stock: Floats
    reorder_point: Floats
    order_quantity: Floats
    order_by: Floats  # NaN also where nothing needs ordering
    order_is_due: Mask  # before the next period's plan
    excess: Floats


def project(position: Position, receipts: Receipts, demand: Distribution, excess_days: int) -> Projection:
    rows, start, whole = np.arange(len(position.on_hand)), position.start, demand.statistics.whole
    cumulative = demand.cumulative
    supply = Supply.of(position.on_hand, start, receipts)
    arrival = start + position.lead_days
    counted = ~np.isnan(position.on_hand)
    known = counted & ~np.isnan(arrival)

    planned = cumulative.between(rows, start, arrival)
    reorder_point = demand.over(rows, start, arrival, position.lead_deviation).quantile(position.service_level)
    chance, units_short = _shortage(position, supply, demand)

    # A plan of 0.02 a month takes no unit off the shelf today: counted items run short at half a unit.
    slack = np.where(whole, 0.5, ROUNDING)
    horizon, review = cumulative.edges[-1], float(np.diff(cumulative.edges).max())
    runs_out = np.where(position.on_hand < 0, start, supply.first_day_below(cumulative, -slack, start))

    # The order must arrive when the stock falls to the safety stock, and last until the next plan's order can.
    # What arrives when nothing more is planned would never be sold, so it only makes good the shortage.
    sells_on = cumulative.between(rows, arrival, np.fmax(arrival, horizon) + review) > 0
    cushion = np.where(sells_on, reorder_point - planned, 0.0)
    needed = supply.first_day_below(cumulative, cushion - slack, arrival)
    order_is_due = known & (needed < arrival + review)
    wanted = np.fmax(cumulative.between(rows, start, start + excess_days), reorder_point)
    excess = np.maximum(position.on_hand - round_up(wanted, whole), 0)
    ordering = order_is_due | (known & (needed < horizon) & (excess == 0))
    needed = np.where(ordering, needed, np.nan)
    lacking = np.where(ordering, cushion - supply.lowest_stock(cumulative, needed, needed + review), 0.0)
    lacking = np.where(whole & ordering, np.rint(lacking).clip(min=1), lacking)
    quantity = order_size(lacking, position.minimum_order, position.pack_size)

    in_time = receipts.days < arrival[receipts.rows]
    return Projection(
        stock=supply.closing_stock(cumulative),
        planned=planned,
        arriving=np.bincount(receipts.rows, receipts.units * in_time, len(rows)).astype(float),
        chance=np.where(position.on_hand < 0, 1.0, np.where(known, chance, np.nan)),
        units_short=np.where(known, units_short, np.where(position.on_hand < 0, -position.on_hand, np.nan)),
        runs_out=np.where(counted & (runs_out <= np.fmax(horizon, arrival)), runs_out, np.nan),
        safety_stock=round_up(np.maximum(reorder_point - planned, 0), whole),
        reorder_point=reorder_point,
        order_quantity=np.where(known, quantity, np.nan),
        order_by=needed - position.lead_days,
        order_is_due=order_is_due,
        excess=np.where(order_is_due, 0.0, excess),
    )


def order_size(lacking: Floats, minimum_order: Floats, pack_size: Floats) -> Floats:
    """The least order that covers `lacking`, in whole packs and no smaller than the minimum."""
    units = np.where(lacking > 0, np.maximum(lacking, minimum_order), 0.0)
    packs = np.ceil(units / np.where(pack_size > 0, pack_size, 1) - ROUNDING).clip(min=units > 0)
    return np.where(pack_size > 0, packs * pack_size, units)


def _shortage(position: Position, supply: Supply, distribution: Distribution) -> tuple[Floats, Floats]:
    """The chance and the expected units. Stock can be lowest just before each receipt, or as the lead time ends."""
    rows = supply.rows
    start = position.start[rows]
    arrival = start + position.lead_days[rows]
    moment = np.minimum(supply.ends, arrival)
    deviation = np.where(supply.ends >= arrival, position.lead_deviation[rows], 0.0)
    demand = distribution.over(rows, start, moment, deviation)
    matters = supply.is_first | (supply.begins < arrival)
    short = np.where(matters, demand.shortfall(supply.units), 0.0)
    return _chance_of_any(supply, demand, matters), supply.per_item(np.maximum, short)


def _chance_of_any(supply: Supply, demand: SpanDistribution, matters: Mask) -> Floats:
    """Running totals share their past, so each moment is taken given that the one before it passed safely."""
    later = np.flatnonzero(matters & ~supply.is_first)
    safe = np.where(matters, 1 - demand.exceeds(supply.units), 1.0)
    deviation = np.sqrt(demand.variance) + 1e-12
    both = _both_below(safe[later - 1], safe[later], deviation[later - 1] / deviation[later])
    safe[later] = np.minimum(both / np.maximum(safe[later - 1], 1e-12), 1)
    return 1 - supply.per_item(np.multiply, safe)


def _both_below(first: Floats, second: Floats, correlation: Floats) -> Floats:
    """The chance of two events whose own chances are given, joined as correlated normals (Owen's T function)."""
    h, k = (special.ndtri(np.clip(chance, 1e-12, 1 - 1e-12)) + 1e-10 for chance in (first, second))
    rho = np.minimum(correlation, 1 - 1e-9)
    spread = np.sqrt(1 - rho**2)
    wedges = special.owens_t(h, (k - rho * h) / (h * spread)) + special.owens_t(k, (h - rho * k) / (k * spread))
    return np.clip((first + second) / 2 - wedges - 0.5 * (h * k < 0), 0, np.minimum(first, second))
