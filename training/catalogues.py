"""Made-up catalogues with the habits of real demand, from national totals down to spare parts.

Each catalogue draws its own character, and its items vary around that. Most effects multiply, so they are built as
logarithms.
"""

import numpy as np
from scipy.signal import lfilter

from demandsheet.core.arrays import Floats
from demandsheet.core.calendar import Calendar
from demandsheet.core.keys import CATEGORY
from demandsheet.core.periods import PERIODS
from demandsheet.core.series_index import SeriesIndex
from demandsheet.models.auto.time_scales import TIME_SCALES
from demandsheet.models.contract import Histories

KINDS = ("total", "product", "retail", "spare", "fashion")
KIND_SHARES = {
    "day": (0.05, 0.2, 0.35, 0.14, 0.26),
    "week": (0.08, 0.22, 0.4, 0.2, 0.1),
    "month": (0.38, 0.3, 0.09, 0.19, 0.04),
    "quarter": (0.6, 0.26, 0.04, 0.08, 0.02),
}
STEADY_SHARE = 0.1
# Ranges by kind: noise per period, the level's wander in a year, the size of the yearly season, units per period.
NOISE = {
    "total": (0.002, 0.08),
    "product": (0.03, 0.35),
    "retail": (0.1, 0.6),
    "spare": (0.05, 0.6),
    "fashion": (0.05, 0.3),
}
WANDER = {
    "total": (0.015, 0.2),
    "product": (0.02, 0.3),
    "retail": (0.06, 0.7),
    "spare": (0.05, 0.7),
    "fashion": (0.2, 0.8),
}
SWING = {
    "total": (0.01, 0.4),
    "product": (0.04, 0.5),
    "retail": (0.08, 0.7),
    "spare": (0.03, 0.4),
    "fashion": (0.03, 0.3),
}
UNITS = {"total": (3e3, 1e5), "product": (15, 5e3), "retail": (0.7, 100), "spare": (0.04, 2), "fashion": (3, 300)}


class Maker:
    """One catalogue of `count` items and `length` periods."""

    def __init__(self, random: np.random.Generator, period: str, count: int, length: int) -> None:
        self.random, self.period, self.count, self.length = random, period, count, length
        self.kind = KINDS[random.choice(len(KINDS), p=KIND_SHARES[period])]
        self.time = np.arange(length)
        self.year = PERIODS[period].per_year
        # Short periods belong to short-lived goods, whose level moves as much in a season as others' in a year.
        self.era = self.year / self.between(1, {"day": 5, "week": 2}.get(period, 1))
        self.groups = random.integers(max(count // 12, 1), size=count)
        self.variety = random.uniform(0.2, 0.8)
        # Holidays and campaigns fall a little earlier or later each year.
        self.slip = np.rint(self.wave(self.year / 6, 1)[0] * self.year / 52 * max(random.uniform(-0.3, 1.1), 0))

    def between(self, low: float, high: float, rows: int | None = None) -> Floats:
        """Log-uniform: one number, or a column."""
        return np.exp(self.random.uniform(np.log(low), np.log(high), None if rows is None else (rows, 1)))

    def varied(self, typical: Floats | float, rows: int) -> Floats:
        return typical * np.exp(self.random.normal(0, self.variety, (rows, 1)))

    def some(self, share: float, rows: int) -> Floats:
        """A column of 0 and 1. The share itself differs between catalogues."""
        return 1.0 * (self.random.random((rows, 1)) < self.random.beta(1.5 * share, 1.5 * (1 - share)))

    def normal(self, rows: int) -> Floats:
        return self.random.standard_normal((rows, self.length), dtype=np.float32)

    def rare(self, chance: Floats | float, rows: int) -> Floats:
        return self.random.random((rows, self.length), dtype=np.float32) < chance

    def wave(self, memory: float, rows: int) -> Floats:
        """Noise of variance 1 that takes `memory` periods to forget."""
        keep = np.exp(-1 / memory)
        shocks = self.normal(rows) * np.sqrt(1 - keep**2)
        shocks[:, 0] /= np.sqrt(1 - keep**2)
        return lfilter([1], [1, -keep], shocks)

    def course(self, size: float, rows: int) -> Floats:
        """The level: a walk, swings that return, a drift that may bend, and jumps."""
        era, steady = self.era, self.kind == "total"
        shocks = self.normal(rows) * np.exp(self.random.uniform(0, 0.6) * self.wave(2 * era, rows))
        momentum = self.random.uniform(0, 0.7 if steady else 0.3)
        walk = lfilter([1 - momentum], [1, -momentum], shocks).cumsum(axis=1) / np.sqrt(era)
        level = walk * self.between(0.15, 1.2, rows) * self.some(0.8, rows)
        level += self.wave(self.between(0.08, 1.5) * era, rows) * self.between(0.2, 1.3, rows) * self.some(0.6, rows)
        slope = self.wave(self.between(0.4, 6) * era, rows) * self.between(0.15, 1.2, rows) * self.some(0.55, rows)
        lean = {"total": 0.65, "product": 0.15, "spare": -0.35}.get(self.kind, -0.1)
        drift = self.random.normal(lean + self.random.normal(0, 0.3), 0.6, (rows, 1)) * self.varied(
            1.2 if steady else 0.5, rows
        )
        # Growth tends to level off; decline does not.
        drift = drift * np.where(drift > 0, 1.2 * np.exp(-self.time / (self.between(4, 100, rows) * era)), 1)
        level += (slope + drift * self.some(0.8 if steady else 0.5, rows)).cumsum(axis=1) / era
        jumps = self.rare(self.between(0.05, 0.6) / era, rows) * self.normal(rows) * 2 * self.some(0.4, rows)
        level += lfilter([1], [1, -np.exp(-1 / era / self.between(0.5, 20))], jumps)
        if self.random.random() < 0.3:  # the business cycle
            turn, keep = 2 * np.pi / (self.random.uniform(2.5, 8) * era), np.exp(-1 / (2 * era))
            cycle = lfilter([1], [1, -2 * keep * np.cos(turn), keep**2], self.normal(rows))
            level += cycle / (cycle.std() + 1e-9) * self.between(0.2, 1.2, rows)
        level = (level - level.mean(axis=1, keepdims=True)) * np.minimum(self.varied(size, rows), 0.9)
        # Growth is mostly nearer to a straight line than to compound interest.
        bend = self.random.uniform(0.3, 1.5, (rows, 1)) * (2 if self.kind == "spare" else 1)
        return np.where(level > 0, np.log1p(np.abs(level) * bend) / bend, level)

    def pattern(self, cycle: float, rows: int) -> Floats:
        """Repeating shapes of about unit size: smooth waves, roughness and peaks."""
        size, random = round(cycle), self.random
        phase = np.arange(size) / size
        shape = np.zeros((rows, size))
        decay = self.between(0.7, 3, rows)
        for harmonic in range(1, min(size // 2, 6) + 1):
            turn = 2 * np.pi * (harmonic * phase + random.random((rows, 1)))
            shape += np.cos(turn) * random.rayleigh(1, (rows, 1)) / harmonic**decay
        shape += random.normal(0, 1, (rows, size)) * self.between(0.1, 1, rows) * min(1, (12 / size) ** 0.5)
        for _ in range(random.integers(5 if size > 12 else 3)):
            before = (random.integers(size, size=(rows, 1)) - np.arange(size)) % size
            height = random.normal(1.2, 1.5, (rows, 1)) * (1.5 if size > 12 else 1)
            shape += height * np.exp(-before / self.between(0.3, max(size / 16, 0.4), rows))
        shape = (shape - shape.mean(axis=1, keepdims=True)) / shape.std(axis=1, keepdims=True)
        time = self.time + self.slip if cycle > 12 else self.time
        return np.clip(shape, -5, 5)[:, (time % cycle * size / cycle).astype(int)]

    def season(self, cycle: float, size: float) -> Floats:
        count, random = self.count, self.random
        shared, grouped, own = np.sqrt(random.dirichlet((0.3, 0.2, 2) if random.random() < 0.25 else (2, 0.5, 0.5)))
        loading = random.normal(1, random.uniform(0.1, 0.6), (count, 1))
        shape = shared * loading * self.pattern(cycle, 1) + own * self.pattern(cycle, count)
        shape += grouped * self.pattern(cycle, self.groups.max() + 1)[self.groups]
        if random.random() < 0.8:  # the pattern changes over the years
            memory, rows = self.between(2, 15) * self.era, count if random.random() < 0.7 else 1
            for _ in range(2):
                shape += self.between(0.12, 0.6) * self.pattern(cycle, rows) * self.wave(memory, rows)
            shape *= np.exp(self.between(0.05, 0.3) * self.wave(memory, count))
        strength = np.minimum(self.varied(size, count), 0.8) * self.some(0.75 if self.kind == "total" else 0.9, count)
        return np.clip(shape * strength, -4, 2.5)

    def noise(self) -> Floats:
        count, random = self.count, self.random
        size = np.minimum(self.varied(self.between(*NOISE[self.kind]), count), 0.8)
        shocks = self.normal(count) + random.uniform(0, 0.7) * self.normal(1)
        if random.random() < 0.3:
            shocks += random.uniform(0.3, 1.5) * self.normal(self.groups.max() + 1)[self.groups]
        shocks *= np.exp(random.uniform(0, 0.4) * self.wave(self.between(0.2, 3) * self.era, count))
        shocks[:, 1:] += random.uniform(-0.3, 0.5, (count, 1)) * shocks[:, :-1]
        shocks += self.rare(self.between(0.005, 0.05), count) * (4 * self.normal(count) + 1) * self.some(0.4, count)
        return np.clip(shocks * size, -4, 2.5)

    def promotions(self) -> Floats:
        count, chance = self.count, self.between(0.02, 0.25)
        together = self.rare(chance, self.groups.max() + 1)[self.groups] if self.random.random() < 0.7 else None
        begun = self.rare(chance, count) if together is None else together
        lasting = self.random.integers(1, {"day": 8, "week": 3}.get(self.period, 2))
        running = lfilter(np.ones(lasting), [1], begun * self.rare(1 / lasting, 1)) > 0
        depth = 0.3 * self.normal(count) + 0.35 * self.normal(self.groups.max() + 1)[self.groups]
        lift = self.varied(self.between(0.3, 1.5), count) * np.exp(depth)
        return np.minimum(running * lift, 3)

    def life(self) -> tuple[Floats, Floats]:
        """The effect of launches and of being phased out, and the launch periods."""
        count, random, era = self.count, self.random, self.era
        late = self.some(0.6 if self.kind == "fashion" else 0.25, count)
        launch = np.floor(late * random.uniform(0, self.length - 2, (count, 1)))
        age = np.maximum(self.time - launch, 0) + 1
        if self.kind == "total":
            return np.ones((count, self.length)), launch
        if self.kind == "fashion":  # a quick rise, now and then a revival, and a long decline
            begun = launch - (1 - late) * random.uniform(0, 2, (count, 1)) * era
            pushes = self.rare(self.between(0.1, 1.5) / era, count) * random.exponential(0.5, (count, self.length))
            keep = np.exp(-1 / (self.between(0.02, 0.1) * era))
            age = np.maximum(self.time - begun, 0) + 1
            decline = (age / (self.varied(self.between(0.3, 2), count) * era)) ** random.uniform(0.9, 1.8, (count, 1))
            rise = np.log1p(-np.exp(-age / (self.between(0.02, 0.4, count) * era))) * random.uniform(1, 3, (count, 1))
            revival = lfilter(
                [1], [1, -np.exp(-1 / (self.between(0.1, 1) * era))], lfilter([1 - keep], [1, -keep], pushes)
            )
            return np.exp(np.clip(rise - decline + revival, -12, 3)), launch
        rising = 1 - np.exp(-age / (self.between(0.03, 0.7, count) * era))
        burst = 1 + self.between(0.3, 3, count) * np.exp(-age / (self.between(0.1, 1.5, count) * era))
        effect = np.where(late * self.some(0.4, count), rising, 1) * np.where(late * self.some(0.4, count), burst, 1)
        end = launch + random.uniform(0.1, 1, (count, 1)) * (self.length - launch)
        fading = np.exp(-np.maximum(self.time - end, 0) / (self.between(0.01, 1, count) * era))
        effect *= np.where(self.some({"product": 0.08, "spare": 0.26}.get(self.kind, 0.15), count), fading, 1)
        if self.kind != "product" or random.random() < 0.2:  # spells off the shelf
            off = self.wave(self.between(0.1, 1) * era, count) > random.uniform(1, 2.5, (count, 1))
            effect *= 1 - off * self.some(0.35 if self.kind == "spare" else 0.2, count)
        return effect, launch

    def sales(self, rate: Floats) -> Floats:
        """Whole units around `rate`, sold singly, in lumps, or on a customer's regular reorder."""
        count, random = self.count, self.random
        lumpy = self.some(0.5 if self.kind == "spare" else 0.25, count)
        orders = random.poisson(np.minimum(rate, 1e7))
        if self.kind == "spare":
            regular = np.diff(np.floor(rate.cumsum(axis=1) + random.random((count, 1))), prepend=0)
            orders = np.where(self.some(0.08, count), regular, orders)
        shape = self.between(0.3, 4, count)
        extra = np.rint(random.gamma(orders * shape + 1e-9, self.varied(self.between(0.3, 15), count) / shape))
        packs = np.where(self.some(0.12, count), random.choice([2, 4, 6, 10, 12, 50], (count, 1)), 1)
        return (orders + lumpy * extra) * packs

    def histories(self) -> Histories:
        count, random = self.count, self.random
        values = self.steady_sales() if random.random() < STEADY_SHARE else self.changing_sales()
        if random.random() < 0.12:
            values[self.rare(self.between(0.01, 0.15), count)] = np.nan
        categories = self.groups.astype(str) if random.random() < 0.5 else np.full(count, "")
        calendar = Calendar(self.period, np.datetime64("2001-01-01"), self.length)
        return Histories(
            values, calendar, SeriesIndex.of({"Item": np.arange(count).astype(str), CATEGORY: categories.astype(str)})
        )

    def steady_sales(self) -> Floats:
        """A mature business: a level or a straight line, a lasting season, plain noise, new items like the old."""
        count, random = self.count, self.random
        sloped = self.some(0.1 if self.kind == "spare" or self.period == "day" else 0.4, count)
        rate = 1 + sloped * random.uniform(-0.6, 2, (count, 1)) * self.time / self.length
        for cycle in TIME_SCALES[self.period].cycles:
            if random.random() < (0.15 if self.kind == "spare" else 0.75):
                rows = int(random.choice([1, self.groups.max() + 1, count], p=[0.45, 0.35, 0.2]))
                shape = self.pattern(cycle.length, rows)[np.arange(count) if rows == count else self.groups % rows]
                rate = rate * np.exp(np.clip(shape * self.between(0.1, 0.6) * random.normal(1, 0.2, (count, 1)), -3, 2))
        rate = rate * np.exp(self.normal(count) * self.between(*NOISE[self.kind]) * self.between(0.3, 1, count))
        rate *= self.between(*UNITS[self.kind]) * np.exp(random.normal(0, 0.6, (count, 1)))
        launch = self.some(0.25, count) * random.uniform(0.3, 0.9, (count, 1)) * self.length
        return np.where(self.time < launch, np.nan, rate if self.kind == "total" else self.sales(rate))

    def changing_sales(self) -> Floats:
        count, random, kind = self.count, self.random, self.kind
        wander = self.between(*WANDER[kind])
        level = self.course(wander, count)
        level += self.course(wander * self.between(0.15, 1), 1) * random.normal(1, 0.4, (count, 1))
        season = np.zeros_like(level)
        if random.random() < (0.35 if kind == "spare" else 0.85):
            season += self.season(self.year, self.between(*SWING[kind]))
        if self.period == "day" and random.random() < 0.9:
            season += self.season(7, self.between(0.05, 0.6))
        effects = self.noise() + np.clip(level, -6, 3)
        if random.random() < {"retail": 0.5, "product": 0.2}.get(kind, 0):
            effects += self.promotions()
        # A season may add a fixed amount instead of a share.
        additive = self.some(0.15, count) * np.exp(-np.clip(level, -0.7, 2))
        life, launch = self.life()
        rate = np.exp(effects) * np.maximum(1 + np.expm1(season) * np.where(additive, additive, 1), 0) * life
        if random.random() < (0.3 if self.period == "day" else 0.08):  # closed at the same time in each cycle
            cycle = 7 if self.period == "day" else self.year
            shut = (self.time + random.integers(60)) % cycle < max(cycle * self.between(0.02, 0.4), 1)
            rate *= 1 - shut * self.some(0.6, count)
        rate *= self.between(*UNITS[kind]) * np.exp(random.normal(0, 0.9, (count, 1)))
        values = rate if kind == "total" or (kind == "product" and random.random() < 0.25) else self.sales(rate)
        return np.where(self.time < launch, np.nan, values)


def history_length(random: np.random.Generator, period: str) -> int:
    """Mostly a few years, sometimes a few periods."""
    time = TIME_SCALES[period]
    low, high = (2, 2.2 * time.span) if random.random() < 0.07 else (2.2 * time.span, 1.25 * time.season_window)
    share = random.random() ** (1 if period == "day" else 0.75)
    return round(low * (high / low) ** share)
