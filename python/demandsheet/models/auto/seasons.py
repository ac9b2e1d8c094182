"""Seasonal indices for a batch: what the catalogue and the category share, and what each item adds of its own."""

from dataclasses import dataclass

import numpy as np

from demandsheet.data.demand import Floats, Ints, Texts
from demandsheet.models.auto.cycles import Cycle, Pace
from demandsheet.models.auto.profiles import (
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
CYCLE_TRAITS = SEASON_TRAITS + 3


@dataclass(frozen=True)
class Window:
    """The latest periods before an origin, each item over its own mean."""

    values: Singles
    starts: Ints  # each item's first known period
    scales: Floats  # the means; NaN with nothing known

    @classmethod
    def before(cls, values: Floats, origin: int, pace: Pace) -> "Window":
        recent = values[:, max(origin - pace.window, 0) : origin]
        known = ~np.isnan(recent)
        counts = known.sum(axis=1)
        scales = np.where(known, recent, 0).sum(axis=1) / np.where(counts > 0, counts, np.nan)
        scaled = (recent / np.where(scales > 0, scales, 1)[:, None]).astype(np.float32, order="C")
        return cls(scaled, known.argmax(axis=1), scales)


@dataclass(frozen=True)
class SharedSeason:
    """One cycle as a sample of the catalogue shows it. Profiles are shares above the average period."""

    profiles: Floats  # the catalogue's, then each category's
    categories: dict[str, int]  # the row of `profiles`
    shapes: Floats  # the main ways in which items differ from their profile
    variances: Floats  # of the items' loadings on those
    traits: tuple[float, float, float]  # the sample's size, and how well the rough and smooth bands repeat

    @classmethod
    def none(cls, cycle: Cycle) -> "SharedSeason":
        return cls(np.zeros((1, cycle.size)), {}, np.zeros((0, cycle.size)), np.zeros(0), (0.0, 0.0, 0.0))

    def bases(self, categories: Texts) -> Floats:
        if not self.categories:
            return self.profiles.repeat(len(categories), axis=0)
        return self.profiles[[self.categories.get(category, 0) for category in categories]]


@dataclass(frozen=True)
class Seasons:
    indices: Singles  # (shared, full, unshrunk) × item × period, past and future
    traits: Singles  # item × trait
    shared: tuple[SharedSeason, ...]


def find_seasons(
    window: Window, categories: Texts, pace: Pace, horizon: int, shared: tuple[SharedSeason, ...] | None
) -> Seasons:
    """Without `shared`, the batch is the sample and they are learned from it."""
    count, length = window.values.shape
    indices = np.ones((3, count, length + horizon), np.float32)
    traits = np.zeros((count, 2, CYCLE_TRAITS), np.float32)
    used = []
    for position, cycle in enumerate(pace.cycles):
        if length < cycle.size:
            used.append(SharedSeason.none(cycle))
            continue
        slots, widths = cycle.slots(length, horizon), np.array(cycle.widths, dtype=np.int64)
        recency = (cycle.memory ** (np.arange(length)[::-1] / cycle.length)).astype(np.float32)
        ratios, weights = seasonal_ratios(window.values, indices[1], window.starts, cycle.size, recency)
        if shared is None:
            full = (length - window.starts >= cycle.size) & weights.any(axis=1)
            season = _share(ratios[full], weights[full], categories[full], slots[:length], cycle)
        else:
            season = shared[position]
        bases = season.bases(categories)
        traits[:, position, :SEASON_TRAITS] = add_cycle(
            ratios, weights, window.starts, slots, widths, bases, season.shapes, season.variances, indices
        )
        traits[:, position, SEASON_TRAITS:] = season.traits
        used.append(season)
    return Seasons(indices, traits.reshape(count, -1), tuple(used))


def _share(ratios: Singles, weights: Singles, categories: Texts, slots: Ints, cycle: Cycle) -> SharedSeason:
    count = len(ratios)
    if count < FEWEST_ITEMS:
        return SharedSeason.none(cycle)
    widths, weighted = np.array(cycle.widths, dtype=np.int64), weights * ratios
    variances = (weighted * ratios).sum(axis=1) / weights.sum(axis=1)
    say = 1 / (variances + 0.5 * np.median(variances) + np.float32(1e-4))  # noisy items count for less

    names, groups, sizes = np.unique(categories.astype(str), return_inverse=True, return_counts=True)
    large = np.flatnonzero((sizes >= FEWEST_ITEMS) & (sizes < count))
    members = np.vstack([say, say * (groups == large[:, None])])
    totals = members @ weights
    series = members @ weighted / (totals + np.float32(TINY))
    sampling = members**2 @ variances / members.sum(axis=1) ** 2
    series[1:] -= series[0]
    totals /= totals.max(axis=1, keepdims=True)
    # Until a cycle has repeated, part of what the items agree on is taken to recur.
    agreed = np.clip(1 - sampling / ((totals * series**2).sum(axis=1) / totals.sum(axis=1) + TINY), 0, 1)
    found = [
        shrunk_profile(series[row], totals[row], slots, cycle.size, widths, 0.7 * float(agreed[row]))
        for row in range(len(series))
    ]
    profiles = np.array([profile for profile, *_ in found])
    profiles[1:] += profiles[0]
    rows = np.zeros(len(names), dtype=np.int64)
    rows[large] = 1 + np.arange(len(large))

    shapes, spreads = np.zeros((0, cycle.size)), np.zeros(0)
    if count >= FEWEST_FOR_SHAPES and len(slots) >= 1.8 * cycle.size:
        in_slot = (slots[:, None] == np.arange(cycle.size)).astype(np.float32)
        seen = weights @ in_slot
        differences = (weighted @ in_slot - seen * profiles[rows[groups]]) / (seen + 0.05)
        shapes, spreads = _main_shapes(differences, say)
    traits = (float(np.log(count)) / 3, 2 * found[0][2], 2 * found[0][3])
    return SharedSeason(profiles, {str(names[group]): int(rows[group]) for group in large}, shapes, spreads, traits)


def _main_shapes(differences: Floats, say: Singles) -> tuple[Floats, Floats]:
    """The principal components that stand above what noise alone would give (Marchenko and Pastur's edge)."""
    count, size = differences.shape
    strengths, shapes = np.linalg.eigh(differences.T @ (differences * say[:, None]) / say.sum())
    kept = min(SHAPES, size // 3)
    excess = strengths[-kept:] - strengths[:-kept].mean() * 1.2 * (1 + np.sqrt(size / count)) ** 2
    return np.ascontiguousarray(shapes[:, -kept:].T[excess > TINY]), excess[excess > TINY]
