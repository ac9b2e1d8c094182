"""Seasonal profiles of single series, each believed only as far as its repeats agree."""

import numpy as np

from demandsheet.data.demand import Floats, Ints
from demandsheet.models.contract import kernel
from demandsheet.models.recursions import Singles

TINY = 1e-9
LOW_SEASON = 0.5  # below this index a period says ever less about the level
SEASON_TRAITS = 5


@kernel
def running_totals(values: Singles, weights: Singles) -> Floats:
    """Cumulative weighted values and weights, from which any window's mean follows. NaN counts for nothing."""
    totals = np.empty((len(values) + 1, 2))
    total = weight = totals[0, 0] = totals[0, 1] = 0.0
    for period in range(len(values)):
        if not np.isnan(values[period]):
            total += weights[period] * values[period]
            weight += weights[period]
        totals[period + 1, 0], totals[period + 1, 1] = total, weight
    return totals


@kernel
def window_mean(totals: Floats, low: int, high: int, otherwise: float) -> float:
    last = len(totals) - 1
    low, high = min(max(low, 0), last), min(max(high, 0), last)
    weight = totals[high, 1] - totals[low, 1]
    return (totals[high, 0] - totals[low, 0]) / weight if weight > TINY else otherwise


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
    ones, average = np.ones(length, np.float32), np.empty(length)
    half, even = size // 2, 1 - size % 2
    for item in range(count):
        start = starts[item]
        adjusted = adjust(values[item, start:], indices[item, start:])
        known, totals = len(adjusted), running_totals(adjusted, ones)
        overall = window_mean(totals, known - known, known, 0.0)
        first, last = half, known - half - 1
        for period in range(first, last + 1):
            low, high = period - half, period + half + 1
            seen = totals[high - even, 1] - totals[low, 1] + totals[high, 1] - totals[low + even, 1]
            total = totals[high - even, 0] - totals[low, 0] + totals[high, 0] - totals[low + even, 0]
            average[period] = total / seen if seen > 0 else overall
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
                trust = 0.6
            if level > 1e-3 and not np.isnan(adjusted[period]):
                ratios[item, start + period] = adjusted[period] / level - 1
                weights[item, start + period] = trust * recency[start + period] * level / (level + 0.5)
    return ratios, weights


@kernel
def slot_means(ratios: Singles, weights: Singles, slots: Ints, size: int) -> Floats:
    """Each slot's weighted mean and its weight, as two rows."""
    means = np.zeros((2, size))
    for period in range(len(ratios)):
        means[0, slots[period]] += weights[period] * ratios[period]
        means[1, slots[period]] += weights[period]
    for slot in range(size):
        means[0, slot] /= means[1, slot] + TINY
    return means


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
        own = signal + seen * max(mean * mean - 12 * error - noise, 0.0)
        profile[slot] += mean * own / (own + error)
        sums[slot, 3] = own
    for period in range(len(band)):
        slot, weight = slots[period], weights[period]
        others, own = sums[slot, 0] - weight, sums[slot, 3]
        error = noise * max(sums[slot, 2] - weight * weight, 0.0)
        left_out[period] += (sums[slot, 1] - weight * band[period]) * others * own / (own * others**2 + error + 1e-12)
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
def _fit_shapes(means: Floats, base: Floats, shapes: Floats, variances: Floats) -> tuple[Floats, float, float]:
    """The mix of shared shapes that best gives an item's slot means, its loading on `base`, and the share explained."""
    size = len(base)
    residual, loadings = np.empty(size), np.zeros(len(shapes) + 2)
    total = seen = before = noise = 0.0
    for slot in range(size):
        residual[slot] = means[0, slot] - base[slot]
        total, seen = total + means[1, slot], seen + (means[1, slot] > 0)
        before += means[1, slot] * means[0, slot] ** 2
    mix = base.copy()
    for sweep in range(4):
        noise = TINY
        for slot in range(size):
            noise += means[1, slot] * residual[slot] ** 2
        if sweep == 3 or seen < 3:
            break
        # Neighbouring weeks or days err alike, so they are worth fewer observations than they number.
        error = noise / (seen - 2) * np.sqrt(max(size / 12, 1.0))
        for term in range(len(loadings)):  # a constant, the base, then the shapes
            cross = squares = 0.0
            for slot in range(size):
                value = 1.0 if term == 0 else base[slot] if term == 1 else shapes[term - 2, slot]
                cross += means[1, slot] * value * residual[slot]
                squares += means[1, slot] * value * value
            prior = error / (10.0 if term == 0 else 0.3 if term == 1 else variances[term - 2])
            change = (cross - prior * loadings[term]) / (squares + prior)
            loadings[term] += change
            for slot in range(size):
                value = 1.0 if term == 0 else base[slot] if term == 1 else shapes[term - 2, slot]
                residual[slot] -= change * value
                mix[slot] += change * value * (term > 0)
    return mix, 1 + loadings[1], max(1 - noise / (before + TINY), -1.0)


@kernel
def add_cycle(
    ratios: Singles,
    weights: Singles,
    starts: Ints,
    slots: Ints,
    widths: Ints,
    bases: Floats,
    shapes: Floats,
    variances: Floats,
    indices: Singles,
) -> Singles:
    """Multiply one cycle into `indices` (shared, full and unshrunk × item × period), and describe it."""
    count, length = ratios.shape
    size = bases.shape[1]
    traits = np.zeros((count, SEASON_TRAITS), np.float32)
    for item in range(count):
        start = starts[item]
        own, weight, place = ratios[item, start:].copy(), weights[item, start:], slots[start:]
        means = slot_means(own, weight, place, size)
        distance = total = 0.0
        for period in range(len(own)):
            distance += weight[period] * abs(own[period] - means[0, place[period]])
            total += weight[period]
        shared, loading, explained = _fit_shapes(means, bases[item], shapes, variances)
        for period in range(len(own)):  # one freak period must not become a season
            mean = means[0, place[period]]
            limit = 3 * distance / (total + TINY) * max(1 + mean, 1.0)
            own[period] = min(max(own[period], mean - limit), mean + limit) - shared[place[period]]
        profile, left_out, rough, smooth = shrunk_profile(own, weight, place, size, widths, 0.0)
        shared_mean = full_mean = swing = 0.0
        for slot in range(size):
            shared_mean += max(1 + shared[slot], 0.02) / size
            full_mean += max(1 + shared[slot] + profile[slot], 0.0) / size
            swing += (shared[slot] + profile[slot]) ** 2 / size
        for period in range(start, len(slots)):
            slot = slots[period]
            extra = left_out[period - start] if period < length else profile[slot]
            full = max(1 + shared[slot] + extra, 0.0) / max(full_mean, 0.1)
            indices[0, item, period] *= max(1 + shared[slot], 0.02) / shared_mean
            indices[1, item, period] *= full
            indices[2, item, period] *= 1 + means[0, slot] if means[1, slot] > 0 and len(own) >= size else full
        traits[item, 0], traits[item, 1], traits[item, 2] = 2 * rough, 2 * smooth, 2 * explained
        traits[item, 3], traits[item, 4] = min(max(loading - 1, -2.0), 2.0), np.sqrt(np.sqrt(swing)) * 2
    return traits
