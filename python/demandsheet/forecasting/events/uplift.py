"""Learning what promotions add: sales = ordinary sales × (1 + share of the period × (e^(features · effects) − 1)).

The effects are fitted to all items, then to each category, item and branch in turn. Each is drawn toward the level
above it, by as much as its own promotions are few and noisy and the groups are seen to be alike.
"""

from dataclasses import dataclass, fields

import numpy as np

from demandsheet.core.arrays import Floats, Ints, Mask

MOST_STEPS = 10
# Steps of the fit, in log uplift: none is larger; above the second the curvature is renewed; below the third it ends.
LARGEST_STEP, LARGE_STEP, SMALL_STEP = 1.0, 0.2, 0.02
# How far, as a variance of log uplift, groups may differ: the candidates, and what is expected before any are seen.
SPREADS = np.geomspace(0.02, 1.5, 14) ** 2
USUAL_SPREAD = 0.3**2
TAILS = 5  # degrees of freedom
USUAL_SCATTER = 0.2**2  # as a relative variance, between two promotions of one item
FIRST_SPREAD = 25.0  # of all items' uplift around none: next to no assumption
SCATTER_PRIOR = 6.0  # the number of an item's promoted periods at which its own scatter counts half


@dataclass(frozen=True)
class PromotedPeriods:
    """One entry per past promoted period that has something to be measured against."""

    rows: Ints
    periods: Ints
    share: Floats
    features: Floats  # entry × feature; the first feature is 1
    sold: Floats
    ordinary: Floats
    size: Floats  # above 0 and steadier than `ordinary`, so that a chance lull does not inflate an uplift
    noise: Floats

    def take(self, chosen: Mask) -> "PromotedPeriods":
        return PromotedPeriods(*(getattr(self, each.name)[chosen] for each in fields(self)))


@dataclass(frozen=True)
class Uplifts:
    effects: Floats  # row × feature
    scatter: Floats  # per row, the relative variance of one promotion's sales beyond the ordinary noise
    doubt: Floats  # per row, the variance of the learned log uplift
    lowest: Floats  # per feature, the range seen, beyond which nothing is extrapolated
    highest: Floats

    def of(self, rows: Ints, features: Floats) -> Floats:
        """The uplift over a whole period: 0.5 is half as much again."""
        return np.expm1(_effect(features.clip(self.lowest, self.highest), self.effects[rows]))


def learn_uplifts(evidence: PromotedPeriods, levels: list[Ints], leeway: Floats) -> Uplifts:
    """`levels` gives each row's group, from wide to narrow. `leeway` is how much each feature's effect may vary."""
    count = len(levels[0])
    own_scatter, scatter = np.full(count, USUAL_SCATTER), USUAL_SCATTER
    for _ in range(2):  # the scatter weighs the evidence, and is itself known only after a fit
        effects, doubt, fitted = np.zeros((count, len(leeway))), np.zeros(count), 0.0
        for depth, groups in enumerate([np.zeros(count, dtype=np.int64), *_distinct(levels)]):
            fit = _fit_level(evidence, effects, groups, leeway, own_scatter[evidence.rows], is_top=depth == 0)
            effects = effects + fit.shifts[groups]
            # What a group's own promotions settle, they also settle of the doubt handed down to it.
            doubt = (fit.spread + doubt * fit.unsettled[groups]) * fit.unsettled[groups]
            fitted += fit.freedom
        residual, promoted = _residuals(evidence, _effect(evidence.features, effects[evidence.rows]))
        # Noisy items say little about the scatter of promotions, so they count for less.
        weight = (scatter / (scatter + evidence.noise)) ** 2
        spare = max(1 - fitted / len(residual), 1 / (len(residual) + 1))
        excess = np.bincount(evidence.rows, weight * (residual**2 - spare * evidence.noise), count)
        exposure = np.bincount(evidence.rows, weight * spare * promoted**2, count)
        scatter = (max(excess.sum(), 0) + USUAL_SCATTER / 2) / (exposure.sum() + 1 / 2)
        own_scatter = (excess.clip(min=0) + SCATTER_PRIOR * scatter) / (exposure + SCATTER_PRIOR)
    return Uplifts(effects, own_scatter, doubt, evidence.features.min(axis=0), evidence.features.max(axis=0))


@dataclass(frozen=True)
class _Level:
    shifts: Floats  # group × feature: the difference from the level above
    spread: float
    unsettled: Floats  # per group, the share of the spread that its evidence leaves open
    freedom: float  # how many numbers were in effect fitted


def _distinct(levels: list[Ints]) -> list[Ints]:
    """Only the levels that divide the rows further than the one before."""
    counts = [1] + [groups.max() + 1 for groups in levels]
    return [groups for groups, count, above in zip(levels, counts[1:], counts, strict=False) if count > above]


def _effect(features: Floats, effects: Floats) -> Floats:
    return np.einsum("ck,ck->c", features, effects)


def _residuals(evidence: PromotedPeriods, log_uplifts: Floats) -> tuple[Floats, Floats]:
    """The relative errors, and the share of each period's expected sales that falls in the promotion."""
    within = evidence.share * np.exp(log_uplifts.clip(-7, 7))
    factor = 1 - evidence.share + within
    return (evidence.sold / factor - evidence.ordinary) / evidence.size, within / factor


def _fit_level(
    evidence: PromotedPeriods, above: Floats, groups: Ints, leeway: Floats, scatter: Floats, *, is_top: bool
) -> _Level:
    """Penalised quasi-likelihood by Fisher scoring, which fits means, not medians, and needs no logarithm of 0."""
    seen, group = np.unique(groups[evidence.rows], return_inverse=True)
    features = np.ascontiguousarray(evidence.features.T)
    inherited, sizes = _effect(evidence.features, above[evidence.rows]), np.sqrt((features**2).mean(axis=1))
    shifts, information = np.zeros((len(seen), len(leeway))), np.empty((len(seen), len(leeway), len(leeway)))
    variances, moved = np.append(FIRST_SPREAD, leeway[1:] ** 2), np.inf
    for step in range(MOST_STEPS):
        residual, promoted = _residuals(evidence, inherited + _effect(evidence.features, shifts[group]))
        weight = promoted / (evidence.noise + scatter * promoted**2)
        score = np.column_stack([np.bincount(group, weighted) for weighted in weight * residual * features])
        if moved > LARGE_STEP:
            slopes = weight * promoted * evidence.ordinary / evidence.size * features
            for first, second in zip(*np.triu_indices(len(leeway)), strict=True):
                total = np.bincount(group, slopes[first] * features[second])
                information[:, first, second] = information[:, second, first] = total
            if step == 0 and not is_top:
                variances = _likeliest_spreads(score * leeway, information.diagonal(0, 1, 2) * leeway**2) * leeway**2
            covariance = np.linalg.inv(information + np.diag(1 / variances))
        change = np.einsum("gkl,gl->gk", covariance, score - shifts / variances)
        lengths = np.abs(change * sizes).max(axis=1, keepdims=True)
        shifts += change / np.maximum(lengths / LARGEST_STEP, 1)
        if (moved := lengths.max()) < SMALL_STEP:
            break
    all_shifts, unsettled = np.zeros((groups.max() + 1, len(leeway))), np.ones(groups.max() + 1)
    all_shifts[seen], unsettled[seen] = shifts, 1 / (1 + variances[0] * information[:, 0, 0])
    return _Level(all_shifts, variances[0], unsettled, float(np.einsum("gkl,gkl", covariance, information)))


def _likeliest_spreads(score: Floats, information: Floats) -> Floats:
    """Empirical Bayes: per feature, the spread under which the groups' departures from the level above are likeliest.

    Departures follow Student's t, or one large order in a slow mover's promotion would set all items apart.
    """
    surprise = np.divide(score**2, information, out=np.zeros_like(score), where=information > 0)
    misfits = np.log(SPREADS / USUAL_SPREAD)[:, None] ** 2 / 2 + np.zeros(score.shape[1])
    for misfit, spread in zip(misfits, SPREADS, strict=True):
        room = 1 + spread * information
        misfit += (np.log(room) + (TAILS + 1) * np.log1p(surprise / room / TAILS)).sum(axis=0)
    return SPREADS[misfits.argmin(axis=0)]
