"""Seasonal profiles of single series, each believed only as far as its repeats agree."""

from typing import NamedTuple

import numpy as np

from demandsheet.core.arrays import Floats, Ints
from demandsheet.models.compiling import kernel
from demandsheet.models.recursions import Singles
from demandsheet.models.seasonality.averages import TINY, centred_averages, running_totals, slot_means, window_mean

LOW_SEASON = 0.5  # below this index a period says ever less about the level
END_WEIGHT = 0.6  # of a period that the centred average does not reach
LONE_PEAK = 12  # a slot mean whose square exceeds this many times its error's variance is believed by itself
FREAK_DISTANCE = 3  # from its slot's mean, in mean distances; a period beyond is drawn in
BASE_VARIANCE, CONSTANT_VARIANCE = 0.2, 10.0  # the priors of an item's loading on its base, and of its constant
LOWEST_SHARED_INDEX = 0.02
SHARED, FULL, UNSHRUNK = range(3)  # the kinds of index: the catalogue's part, with the item's own, and plain slot means


class ProfileFeatures(NamedTuple):
    """What one cycle is like in one item, as numbers of about unit size."""

    rough_band_repeats: float
    smooth_band_repeats: float
    shared_fit: float  # how much of the item's variance the shared season explains
    shared_loading: float
    amplitude: float


PROFILE_FEATURES = len(ProfileFeatures._fields)


@kernel
def adjust(values: Singles, indices: Singles) -> Singles:
    """`values` without their season. Where the index is near 0, the level so far stands in."""
    adjusted = np.empty(len(values), np.float32)
    sold = expected = 0.0
    for period in range(len(values)):
        value, index = values[period], indices[period]
        adjusted[period] = value / max(index, LOW_SEASON)
        if not np.isnan(value):
            sold, expected = 0.85 * sold + value + TINY, 0.85 * expected + index
            if index < LOW_SEASON:
                adjusted[period] += (1 - index / LOW_SEASON) * sold / max(expected, 0.1)
    return adjusted


@kernel
def seasonal_ratios(
    values: Singles, indices: Singles, starts: Ints, size: int, recency: Singles
) -> tuple[Singles, Singles]:
    """Each period's share above the centred average of one cycle, net of `indices`, and the weight it deserves."""
    count, length = values.shape
    ratios, weights = np.zeros((count, length), np.float32), np.zeros((count, length), np.float32)
    ones, half = np.ones(length, np.float32), size // 2
    for item in range(count):
        start = starts[item]
        adjusted = adjust(values[item, start:], indices[item, start:])
        known, totals = len(adjusted), running_totals(adjusted, ones)
        overall = window_mean(totals, known - known, known, 0.0)
        first, last = half, known - half - 1
        average = centred_averages(totals, size, 0.0, overall)
        reach = min(size, last - first)
        for period in range(known):
            trust = 1.0
            if last < first:
                level = overall
            elif first <= period <= last:
                level = average[period]
            else:  # the average does not reach the ends, so its slope carries it there
                edge, inner = (first, first + reach) if period < first else (last, last - reach)
                change = (average[edge] - average[inner]) * abs(period - edge) / max(reach, half)
                level = max(average[edge] + 0.8 * change, 0.5 * average[edge])
                trust = END_WEIGHT
            if level > 1e-3 and not np.isnan(adjusted[period]):
                ratios[item, start + period] = adjusted[period] / level - 1
                weights[item, start + period] = trust * recency[start + period] * level / (level + 0.5)
    return ratios, weights


@kernel
def _add_band(
    band: Singles, weights: Singles, slots: Ints, freedom: float, belief: float, profile: Floats, left_out: Floats
) -> float:
    """Add the band's shrunk slot means to `profile`, and to `left_out` the same without the period itself.

    Returns the share of the band's variance that repeats; `belief` is that share before any repeat is seen.
    """
    size = len(profile)
    sums = np.zeros((size, 4))
    variance = total = 0.0
    for period in range(len(band)):
        slot, weight = slots[period], weights[period]
        weighted = weight * band[period]
        sums[slot, 0] += weight
        sums[slot, 1] += weighted
        sums[slot, 2] += weight * weight
        sums[slot, 3] += weighted * weighted
        variance += weighted * band[period]
        total += weight
    agreement = pairs = squares = within = within_weight = 0.0
    for slot in range(size):
        weight = sums[slot, 0] + TINY
        agreement += sums[slot, 1] ** 2 - sums[slot, 3]
        pairs += sums[slot, 0] ** 2 - sums[slot, 2]
        squares += sums[slot, 2]
        within -= sums[slot, 1] ** 2 / weight
        within_weight += sums[slot, 0] - sums[slot, 2] / weight
    within = max(within + variance, 0.0) / (within_weight + TINY)
    variance /= total + TINY
    repeats = max(pairs, 0.0) / (squares + TINY)
    seen = min(repeats / 0.7, 1.0) ** 2
    signal = agreement / (pairs + TINY) - 0.5 * within / np.sqrt(freedom * repeats + 0.1) if repeats > 1e-3 else 0.0
    signal = seen * min(max(signal, 0.0), variance) + (1 - seen) * belief * variance
    noise = seen * within + (1 - seen) * (1 - belief) * variance + TINY
    for slot in range(size):
        weight, spread = sums[slot, 0] + TINY, sums[slot, 2] + TINY
        mean, error = sums[slot, 1] / weight, noise * spread / weight**2
        # A lone peak far beyond the noise is real, however flat the rest of the cycle is.
        own = signal + seen * max(mean * mean - LONE_PEAK * error - noise, 0.0)
        profile[slot] += mean * own / (own + error)
        sums[slot, 3] = own
    for period in range(len(band)):
        slot, weight = slots[period], weights[period]
        others, own = sums[slot, 0] - weight, sums[slot, 3]
        error = noise * max(sums[slot, 2] - weight * weight, 0.0)
        if others > 0.02 * weight + TINY:
            left_out[period] += (
                (sums[slot, 1] - weight * band[period]) * others * own / (own * others**2 + error + TINY)
            )
        else:  # seen once, so nothing can be left out
            left_out[period] += band[period] * own / (own + noise)
    return signal / (signal + noise)


@kernel
def shrunk_profile(
    ratios: Singles, weights: Singles, slots: Ints, size: int, widths: Ints, belief: float
) -> tuple[Floats, Floats, float, float]:
    """The profile; each period's value of it from the other repeats; how well its rough and smooth bands repeat."""
    length = len(ratios)
    profile, left_out = np.zeros(size), np.zeros(length)
    totals = running_totals(ratios, weights)
    rest, band = ratios.copy(), np.empty(length, np.float32)
    rough = smooth = 0.0
    freedom = float(size)
    for position in range(len(widths) + 1):
        smoother_freedom = size / (2 * widths[position] + 1) if position < len(widths) else 1.0
        for period in range(length):
            smoother = 0.0
            if position < len(widths):
                smoother = window_mean(totals, period - widths[position], period + widths[position] + 1, 0.0)
            band[period], rest[period] = rest[period] - smoother, smoother
        smooth = _add_band(band, weights, slots, freedom - smoother_freedom, belief, profile, left_out)
        rough, freedom = smooth if position == 0 else rough, smoother_freedom
    return profile, left_out, rough, smooth


@kernel
def _fit_loadings(
    ratios: Singles, weights: Singles, base: Singles, shapes: Singles, variances: Floats, size: int
) -> tuple[Floats, float]:
    """An item's ridge regression on `base` and the `shapes`, in that order, and the share of its variance explained.

    The regressors come from the other repeats of the cycle, so what did not recur earns no loading.
    """
    count = len(shapes) + 2  # the constant comes last
    products, row = np.zeros((count + 1, count + 1)), np.ones(count + 1)
    seen = before = 0.0
    for period in range(len(ratios)):
        row[0], row[count] = base[period], ratios[period] - base[period]
        for shape in range(len(shapes)):
            row[1 + shape] = shapes[shape, len(shapes[0]) - len(ratios) + period]
        for first in range(count + 1):
            weighted = weights[period] * row[first]
            for second in range(first + 1):
                products[first, second] += weighted * row[second]
        seen, before = seen + (weights[period] > 0), before + weights[period] * ratios[period] ** 2
    loadings, noise = np.zeros(count), products[count, count]
    for _ in range(4 if seen > 3 else 0):
        # Neighbouring periods err alike, so they are worth fewer observations than they number.
        error = max(noise, TINY) / (seen - 2) * 1.5 * np.sqrt(max(size / 12, 1.0))
        for term in range(count):
            pull = products[count, term]
            for other in range(count):
                pull -= products[max(term, other), min(term, other)] * loadings[other]
            variance = BASE_VARIANCE if term == 0 else CONSTANT_VARIANCE if term == count - 1 else variances[term - 1]
            prior = error / variance
            change = (pull - prior * loadings[term]) / (products[term, term] + prior)
            loadings[term] += change
            noise -= change * (2 * pull - change * products[term, term])
    loadings[0] += 1
    return loadings, max(1 - noise / (before + TINY), -1.0)


@kernel
def add_cycle(
    ratios: Singles,
    weights: Singles,
    starts: Ints,
    slots: Ints,
    widths: Ints,
    rows: Ints,
    profiles: Floats,
    left_out: Singles,
    variances: Floats,
    indices: Singles,
) -> Singles:
    """Multiply one cycle into `indices` (shared, full and unshrunk × item × period), and describe it.

    The first rows of `profiles` and `left_out` are the shapes, one per variance; `rows` names each item's base.
    """
    count, length = ratios.shape
    size, shapes = profiles.shape[1], len(variances)
    features, shared = np.zeros((count, PROFILE_FEATURES), np.float32), np.zeros(size)
    for item in range(count):
        start, base = starts[item], rows[item]
        own, weight, place = ratios[item, start:].copy(), weights[item, start:], slots[start:]
        means = slot_means(own, weight, place, size)
        distance = total = 0.0
        for period in range(len(own)):
            distance += weight[period] * abs(own[period] - means[0, place[period]])
            total += weight[period]
        loadings, explained = _fit_loadings(own, weight, left_out[base, start:], left_out[:shapes], variances, size)
        for slot in range(size):
            shared[slot] = loadings[0] * profiles[base, slot]
            for shape in range(shapes):
                shared[slot] += loadings[1 + shape] * profiles[shape, slot]
        for period in range(len(own)):  # one freak period must not become a season
            mean = means[0, place[period]]
            limit = FREAK_DISTANCE * distance / (total + TINY) * max(1 + mean, 1.0)
            own[period] = min(max(own[period], mean - limit), mean + limit) - shared[place[period]]
        profile, own_left_out, rough, smooth = shrunk_profile(own, weight, place, size, widths, 0.0)
        shared_mean = full_mean = swing = 0.0
        for slot in range(size):
            shared_mean += max(1 + shared[slot], LOWEST_SHARED_INDEX) / size
            full_mean += max(1 + shared[slot] + profile[slot], 0.0) / size
            swing += (shared[slot] + profile[slot]) ** 2 / size
        for period in range(start, len(slots)):
            slot = slots[period]
            common, extra = shared[slot], profile[slot]
            if period < length:
                common, extra = loadings[0] * left_out[base, period], own_left_out[period - start]
                for shape in range(shapes):
                    common += loadings[1 + shape] * left_out[shape, period]
            full = max(1 + common + extra, 0.0) / max(full_mean, 0.1)
            indices[SHARED, item, period] *= max(1 + common, LOWEST_SHARED_INDEX) / shared_mean
            indices[FULL, item, period] *= full
            indices[UNSHRUNK, item, period] *= 1 + means[0, slot] if means[1, slot] > 0 and len(own) >= size else full
        described = ProfileFeatures(
            rough_band_repeats=2 * rough,
            smooth_band_repeats=2 * smooth,
            shared_fit=2 * explained,
            shared_loading=min(max(loadings[0] - 1, -2.0), 2.0),
            amplitude=2 * np.sqrt(np.sqrt(swing)),
        )
        for position, feature in enumerate(described):
            features[item, position] = feature
    return features
