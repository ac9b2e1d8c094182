"""What forecasting a panel yields."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from demandsheet.core.arrays import Floats, Ints, Texts
from demandsheet.core.calendar import Calendar
from demandsheet.core.demand import Demand
from demandsheet.core.distribution import Distribution
from demandsheet.core.distribution.estimate import Estimate
from demandsheet.core.series_index import SeriesIndex
from demandsheet.evaluation.accuracy import Accuracy, measure_accuracy
from demandsheet.evaluation.backtest import Backtest
from demandsheet.evaluation.calibration import distribution_of
from demandsheet.evaluation.correction import correction_factor


@dataclass(frozen=True)
class Forecast:
    """Row for row with `demand`. What follows from the backtest is worked out when it is first asked for."""

    demand: Demand  # what the models saw: events out, predecessors' sales in
    actual: Demand  # what the backtest is held against: the same, with promotions
    estimate: Estimate  # row × step, finite and at least 0
    backtest: Backtest
    models: Texts
    treatments: Texts
    details: pd.DataFrame  # what the models, and the promotions, tell of each row
    correction_mode: str = "off"
    on_sale_days: Floats | None = None  # as in `Distribution`
    part_of: tuple["Forecast", Ints] | None = None  # the catalogue that calibrates these rows, and their places in it

    @property
    def index(self) -> SeriesIndex:
        return self.demand.index

    @property
    def mean(self) -> Floats:
        return self.estimate.mean

    @property
    def calendar(self) -> Calendar:
        """The periods forecast."""
        return self.demand.calendar.following(self.mean.shape[1])

    @cached_property
    def distribution(self) -> Distribution:
        if self.part_of:
            return self.part_of[0].distribution.take(self.part_of[1])
        return replace(distribution_of(self.demand, self.estimate, self.backtest), on_sale_days=self.on_sale_days)

    @cached_property
    def accuracy(self) -> Accuracy:
        return measure_accuracy(self.actual, self.backtest)

    @cached_property
    def correction(self) -> Floats:
        """Each row's factor from the forecast to the corrected plan."""
        return correction_factor(self.accuracy.wd, self.backtest, self.actual.history(), self.correction_mode)

    @property
    def corrected(self) -> Floats:
        return self.mean * self.correction[:, None]

    def take(self, rows: Ints) -> "Forecast":
        parts = {
            name: getattr(self, name).take(rows)
            for name in ("demand", "actual", "estimate", "backtest", "models", "treatments")
        }
        return replace(self, **parts, details=self.details.iloc[rows].reset_index(drop=True), part_of=(self, rows))

    def total(self, index: SeriesIndex, group: Ints) -> Distribution:
        """The distribution of the sum over each group, as `SeriesIndex.grouped` gives them.

        It is learned from the summed history and backtest, so it allows for the members' errors moving together.
        """
        if np.array_equal(group, np.arange(len(group))):
            return self.distribution
        summed = self.demand.total(index, group), self.estimate.total(group), self.backtest.total(group)
        if self.on_sale_days is None:
            return distribution_of(*summed)
        days = np.tile([np.inf, -np.inf], (len(index), 1))
        with np.errstate(invalid="ignore"):  # NaN, for no limit, spreads to the group
            np.minimum.at(days[:, 0], group, self.on_sale_days[:, 0])
            np.maximum.at(days[:, 1], group, self.on_sale_days[:, 1])
        return replace(distribution_of(*summed), on_sale_days=days)
