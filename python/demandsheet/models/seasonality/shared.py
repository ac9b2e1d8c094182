"""Seasonal indices for a batch: what the catalogue and the category share, and what each item adds of its own."""

from dataclasses import dataclass
from itertools import repeat
from typing import NamedTuple

import numpy as np

from demandsheet.core.arrays import Floats, Ints, Texts
from demandsheet.models.recursions import Singles
from demandsheet.models.seasonality.averages import TINY
from demandsheet.models.seasonality.profiles import (
    FULL,
    PROFILE_FEATURES,
    ProfileFeatures,
    add_cycle,
    seasonal_ratios,
    shrunk_profile,
)

FEWEST_ITEMS = 5  # in a catalogue or category that shares a season
FEWEST_FOR_SHAPES = 30
SHAPES = 3
MOST_CATEGORIES = 100
MOST_CYCLES = 2
# Until a cycle has repeated, these shares are taken to recur: of a shape, and of what the items agree on.
SHAPE_BELIEF, AGREED_BELIEF = 0.3, 0.6


class Cycle(NamedTuple):
    """A pattern that repeats."""

    length: float  # in periods
    widths: tuple[int, ...]  # half-widths of the averages that split it into ever smoother bands
    memory: float  # the weight of each repeat, relative to the next

    @property
    def size(self) -> int:
        return round(self.length)

    def slots(self, known: int, horizon: int) -> Ints:
        """Each period's place in the cycle, counted from the first one forecast, so that long years cause no drift."""
        return np.rint(np.arange(-known, horizon) % self.length).astype(np.int64) % self.size


class SampleFeatures(NamedTuple):
    """What one cycle is like in the catalogue, as numbers of about unit size."""

    sample_size: float = 0.0
    shared_rough_band_repeats: float = 0.0
    shared_smooth_band_repeats: float = 0.0


CYCLE_FEATURES = ProfileFeatures._fields + SampleFeatures._fields


@dataclass(frozen=True)
class SharedSeason:
    """One cycle as a sample of the catalogue shows it. Profiles are shares above the average period."""

    profiles: Floats  # the main shapes in which items differ, then the catalogue's profile, then each category's
    left_out: Singles  # the same by period, each as the cycle's other repeats give it
    variances: Floats  # of the items' loadings on the shapes
    categories: dict[str, int]  # the row of `profiles`
    features: SampleFeatures

    @classmethod
    def none(cls, cycle: Cycle, length: int) -> "SharedSeason":
        return cls(np.zeros((1, cycle.size)), np.zeros((1, length), np.float32), np.zeros(0), {}, SampleFeatures())

    def rows(self, categories: Texts) -> Ints:
        catalogue = len(self.variances)
        return np.fromiter(map(self.categories.get, categories.tolist(), repeat(catalogue)), np.int64, len(categories))


@dataclass(frozen=True)
class SeasonalIndices:
    indices: Singles  # (shared, full, unshrunk) × item × period, past and future
    features: Singles  # item × `CYCLE_FEATURES` for each of `MOST_CYCLES`
    shared: tuple[SharedSeason, ...]


def find_seasons(
    values: Singles,
    starts: Ints,
    categories: Texts,
    cycles: tuple[Cycle, ...],
    horizon: int,
    shared: tuple[SharedSeason, ...] | None,
) -> SeasonalIndices:
    """For `values` (item × period, each over its mean and known from `starts`) and the `horizon` after them.

    With `shared` None, the batch is the sample and they are learned from it; with it empty, items are alone.
    """
    count, length = values.shape
    indices = np.ones((3, count, length + horizon), np.float32)
    features = np.zeros((count, MOST_CYCLES, len(CYCLE_FEATURES)), np.float32)
    used = []
    for position, cycle in enumerate(cycles):
        if length < cycle.size:
            used.append(SharedSeason.none(cycle, length))
            continue
        slots, widths = cycle.slots(length, horizon), np.array(cycle.widths, dtype=np.int64)
        recency = (cycle.memory ** (np.arange(length)[::-1] / cycle.length)).astype(np.float32)
        ratios, weights = seasonal_ratios(values, indices[FULL], starts, cycle.size, recency)
        if shared is None:
            full = (length - starts >= cycle.size) & weights.any(axis=1)
            season = _share(ratios[full], weights[full], categories[full], slots[:length], cycle)
        else:
            season = shared[position] if shared else SharedSeason.none(cycle, length)
        common = season.rows(categories), season.profiles, season.left_out, season.variances
        features[:, position, :PROFILE_FEATURES] = add_cycle(ratios, weights, starts, slots, widths, *common, indices)
        features[:, position, PROFILE_FEATURES:] = season.features
        used.append(season)
    return SeasonalIndices(indices, features.reshape(count, -1), tuple(used))


def _share(ratios: Singles, weights: Singles, categories: Texts, slots: Ints, cycle: Cycle) -> SharedSeason:
    count = len(ratios)
    if count < FEWEST_ITEMS:
        return SharedSeason.none(cycle, len(slots))
    widths, weighted = np.array(cycle.widths, dtype=np.int64), weights * ratios
    variances = (weighted * ratios).sum(axis=1) / weights.sum(axis=1)
    item_weights = 1 / (variances + 0.5 * np.median(variances) + np.float32(1e-4))  # noisy items count for less

    names, groups, sizes = np.unique(categories.astype(str), return_inverse=True, return_counts=True)
    large = np.flatnonzero((sizes >= FEWEST_ITEMS) & (sizes < count))
    large = large[np.argsort(-sizes[large], kind="stable")[:MOST_CATEGORIES]]
    members = np.vstack([item_weights, item_weights * (groups == large[:, None])])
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
        shapes, spreads = _main_shapes(differences, item_weights)
        loadings = shapes @ differences.T
        factor_totals = (loadings**2 * item_weights) @ weights
        factors = (loadings * item_weights) @ rest / (factor_totals + np.float32(TINY))

    series[1:] -= series[0]
    agreed = np.clip(1 - sampling / ((totals * series**2).sum(axis=1) / totals.sum(axis=1) + TINY), 0, 1)
    beliefs = [SHAPE_BELIEF] * len(spreads) + (AGREED_BELIEF * agreed).tolist()
    found = [
        shrunk_profile(course, total / total.max(), slots, cycle.size, widths, belief)
        for course, total, belief in zip([*factors, *series], [*factor_totals, *totals], beliefs, strict=True)
    ]
    profiles, left_out, rough, smooth = map(np.array, zip(*found, strict=True))
    catalogue = len(spreads)
    profiles[catalogue + 1 :] += profiles[catalogue]
    left_out[catalogue + 1 :] += left_out[catalogue]
    named = {str(names[group]): catalogue + int(rows[group]) for group in large}
    features = SampleFeatures(
        sample_size=float(np.log(count)) / 3,
        shared_rough_band_repeats=2 * rough[catalogue],
        shared_smooth_band_repeats=2 * smooth[catalogue],
    )
    return SharedSeason(profiles, left_out.astype(np.float32), spreads, named, features)


def _main_shapes(differences: Singles, item_weights: Singles) -> tuple[Singles, Floats]:
    """The principal components that stand above what noise alone would give (Marchenko and Pastur's edge)."""
    count, size = differences.shape
    strengths, shapes = np.linalg.eigh(differences.T @ (differences * item_weights[:, None]) / item_weights.sum())
    kept = min(SHAPES, size // 3)
    excess = strengths[-kept:] - strengths[:-kept].mean() * 1.2 * (1 + np.sqrt(size / count)) ** 2
    return shapes[:, -kept:].T[excess > 1e-6], excess[excess > 1e-6].astype(np.float64)
