"""Seasonal indices for a batch: what the catalogue and the category share, and what each item adds of its own."""

from dataclasses import dataclass
from itertools import repeat

import numpy as np

from demandsheet.core.arrays import Floats, Ints, Mask, Texts
from demandsheet.models.auto.cycles import Cycle, Pace
from demandsheet.models.auto.profiles import (
    FULL,
    SEASON_TRAITS,
    TINY,
    add_cycle,
    seasonal_ratios,
    shrunk_profile,
)
from demandsheet.models.recursions import Singles

FEWEST_ITEMS = 5  # in a catalogue or category that shares a season
FEWEST_FOR_SHAPES = 30
SHAPES = 3
MOST_CATEGORIES = 100
CYCLE_TRAITS = SEASON_TRAITS + 3


@dataclass(frozen=True)
class Window:
    """The latest periods before an origin, each item over its own mean."""

    values: Singles
    starts: Ints  # each item's first known period
    scales: Floats  # the means; NaN with nothing known
    whole: Mask  # sold in whole units

    @classmethod
    def before(cls, values: Floats, origin: int, pace: Pace) -> "Window":
        recent = values[:, max(origin - pace.window, 0) : origin]
        known = ~np.isnan(recent)
        counts = known.sum(axis=1)
        scales = np.where(known, recent, 0).sum(axis=1) / np.where(counts > 0, counts, np.nan)
        scaled = (recent / np.where(scales > 0, scales, 1)[:, None]).astype(np.float32, order="C")
        return cls(scaled, known.argmax(axis=1), scales, (np.abs(recent - np.rint(recent)) > 1e-6).sum(axis=1) == 0)


@dataclass(frozen=True)
class SharedSeason:
    """One cycle as a sample of the catalogue shows it. Profiles are shares above the average period."""

    profiles: Floats  # the main shapes in which items differ, then the catalogue's profile, then each category's
    left_out: Singles  # the same by period, each as the cycle's other repeats give it
    variances: Floats  # of the items' loadings on the shapes
    categories: dict[str, int]  # the row of `profiles`
    traits: tuple[float, float, float]  # the sample's size, and how well the rough and smooth bands repeat

    @classmethod
    def none(cls, cycle: Cycle, length: int) -> "SharedSeason":
        return cls(np.zeros((1, cycle.size)), np.zeros((1, length), np.float32), np.zeros(0), {}, (0.0, 0.0, 0.0))

    def rows(self, categories: Texts) -> Ints:
        catalogue = len(self.variances)
        return np.fromiter(map(self.categories.get, categories.tolist(), repeat(catalogue)), np.int64, len(categories))


@dataclass(frozen=True)
class Seasons:
    indices: Singles  # (shared, full, unshrunk) × item × period, past and future
    traits: Singles  # item × trait
    shared: tuple[SharedSeason, ...]


def find_seasons(
    window: Window, categories: Texts, pace: Pace, horizon: int, shared: tuple[SharedSeason, ...] | None
) -> Seasons:
    """With `shared` None, the batch is the sample and they are learned from it; with it empty, items are alone."""
    count, length = window.values.shape
    indices = np.ones((3, count, length + horizon), np.float32)
    traits = np.zeros((count, 2, CYCLE_TRAITS), np.float32)
    used = []
    for position, cycle in enumerate(pace.cycles):
        if length < cycle.size:
            used.append(SharedSeason.none(cycle, length))
            continue
        slots, widths = cycle.slots(length, horizon), np.array(cycle.widths, dtype=np.int64)
        recency = (cycle.memory ** (np.arange(length)[::-1] / cycle.length)).astype(np.float32)
        ratios, weights = seasonal_ratios(window.values, indices[FULL], window.starts, cycle.size, recency)
        if shared is None:
            full = (length - window.starts >= cycle.size) & weights.any(axis=1)
            season = _share(ratios[full], weights[full], categories[full], slots[:length], cycle)
        else:
            season = shared[position] if shared else SharedSeason.none(cycle, length)
        common = season.rows(categories), season.profiles, season.left_out, season.variances
        traits[:, position, :SEASON_TRAITS] = add_cycle(ratios, weights, window.starts, slots, widths, *common, indices)
        traits[:, position, SEASON_TRAITS:] = season.traits
        used.append(season)
    return Seasons(indices, traits.reshape(count, -1), tuple(used))


def _share(ratios: Singles, weights: Singles, categories: Texts, slots: Ints, cycle: Cycle) -> SharedSeason:
    count = len(ratios)
    if count < FEWEST_ITEMS:
        return SharedSeason.none(cycle, len(slots))
    widths, weighted = np.array(cycle.widths, dtype=np.int64), weights * ratios
    variances = (weighted * ratios).sum(axis=1) / weights.sum(axis=1)
    say = 1 / (variances + 0.5 * np.median(variances) + np.float32(1e-4))  # noisy items count for less

    names, groups, sizes = np.unique(categories.astype(str), return_inverse=True, return_counts=True)
    large = np.flatnonzero((sizes >= FEWEST_ITEMS) & (sizes < count))
    large = large[np.argsort(-sizes[large], kind="stable")[:MOST_CATEGORIES]]
    members = np.vstack([say, say * (groups == large[:, None])])
    totals = members @ weights
    series = members @ weighted / (totals + np.float32(TINY))
    sampling = members**2 @ variances / members.sum(axis=1) ** 2
    rows = np.zeros(len(names), dtype=np.int64)
    rows[large] = 1 + np.arange(len(large))

    spreads, factors, factor_totals = np.zeros(0), series[:0], totals[:0]
    if count >= FEWEST_FOR_SHAPES and len(slots) >= 1.5 * cycle.size:
        rest = weighted - weights * series[rows[groups]]
        in_slot = (slots[:, None] == np.arange(cycle.size)).astype(np.float32)
        differences = rest @ in_slot / (weights @ in_slot + np.float32(0.05))
        shapes, spreads = _main_shapes(differences, say)
        loadings = shapes @ differences.T
        factor_totals = (loadings**2 * say) @ weights
        factors = (loadings * say) @ rest / (factor_totals + np.float32(TINY))

    series[1:] -= series[0]
    # Until a cycle has repeated, part of what the items agree on is taken to recur.
    agreed = np.clip(1 - sampling / ((totals * series**2).sum(axis=1) / totals.sum(axis=1) + TINY), 0, 1)
    beliefs = [0.3] * len(spreads) + (0.6 * agreed).tolist()
    found = [
        shrunk_profile(course, total / total.max(), slots, cycle.size, widths, belief)
        for course, total, belief in zip([*factors, *series], [*factor_totals, *totals], beliefs, strict=True)
    ]
    profiles, left_out, rough, smooth = map(np.array, zip(*found, strict=True))
    catalogue = len(spreads)
    profiles[catalogue + 1 :] += profiles[catalogue]
    left_out[catalogue + 1 :] += left_out[catalogue]
    named = {str(names[group]): catalogue + int(rows[group]) for group in large}
    traits = (float(np.log(count)) / 3, 2 * rough[catalogue], 2 * smooth[catalogue])
    return SharedSeason(profiles, left_out.astype(np.float32), spreads, named, traits)


def _main_shapes(differences: Singles, say: Singles) -> tuple[Singles, Floats]:
    """The principal components that stand above what noise alone would give (Marchenko and Pastur's edge)."""
    count, size = differences.shape
    strengths, shapes = np.linalg.eigh(differences.T @ (differences * say[:, None]) / say.sum())
    kept = min(SHAPES, size // 3)
    excess = strengths[-kept:] - strengths[:-kept].mean() * 1.2 * (1 + np.sqrt(size / count)) ** 2
    return shapes[:, -kept:].T[excess > 1e-6], excess[excess > 1e-6].astype(np.float64)
