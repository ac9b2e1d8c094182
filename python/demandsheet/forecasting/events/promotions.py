"""Past promotions out of the history, and their uplift into the forecast and the backtest."""

from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from demandsheet.core.arrays import Floats, Mask, Texts, known_mean, ratio
from demandsheet.core.bookings import Reading
from demandsheet.core.demand import Demand
from demandsheet.core.findings import Findings, Topic
from demandsheet.core.keys import CATEGORY
from demandsheet.core.settings import Settings
from demandsheet.forecasting.coverage import EventCoverage
from demandsheet.forecasting.events.cleaning import rescaled
from demandsheet.forecasting.events.features import describe_promotions
from demandsheet.forecasting.events.ordinary import ordinary_sales
from demandsheet.forecasting.events.uplift import PromotedPeriods, learn_uplifts
from demandsheet.forecasting.lifecycle.succession import Succession

ROUTINE = 0.3  # the share of last year on promotion from which more can be expected than the planner has listed
FEWEST_ORDINARY = 0.25  # the share of recent periods that must be ordinary for the promoted ones to be spared
FEWEST_SPELLS = 3  # of promotion in a year, for a routine
LEAST_NOISE = 1e-4
ALL_ITEMS = "all items"

PROMOTED = Topic(
    "promoted",
    "{count:of {period}} on promotion: {rows}.",
    "The models see the history without the uplift. Accuracy shows what was learned.",
    "Events",
)
NO_UPLIFT = Topic(
    "promotion_without_uplift",
    "No past promotion shows what the coming ones will add to these items: {rows}.",
    "They are forecast as usual. Give an Uplift in Events.",
    "Events",
    warning=True,
    remark="Promotion without an uplift",
)
GENERAL_UPLIFT = Topic(
    "uplift_of_all_items",
    "Neither these items nor their categories have a past promotion to learn from: {rows}.",
    "Their coming ones take the uplift of all items. Give an Uplift in Events if you know better.",
    "Events",
    remark="Uplift of all items",
)
AHEAD = Topic(
    "promotion_ahead",
    "Coming promotions change the forecast of {rows}.",
    "Accuracy shows by how much.",
    "Events",
    remark="Promotion ahead: up to {peak:+.0%}",
)
USUAL_EXPECTED = Topic(
    "usual_promotions_expected",
    "These items were often on promotion in the last year, and their listed ones end before the horizon does: {rows}.",
    "From then on they keep last year's average uplift. List the coming promotions; if all are listed, set "
    "Unlisted promotions to none.",
    "Events",
    remark="Usual promotions expected from {day}",
)
NOT_REPEATED = Topic(
    "promotion_not_repeated",
    "These items were on promotion a year before periods for which none is listed: {rows}.",
    "Those periods are forecast at ordinary sales. List the promotions that will run again.",
    "Events",
    remark="Last year's promotion is not repeated",
)


class Scaling(NamedTuple):
    """row × step."""

    factors: Floats
    variances: Floats  # how unsure each factor is, relative to its square
    unforeseen: Mask  # on promotion, with nothing to tell by how much

    @classmethod
    def none(cls, shape: tuple[int, ...]) -> "Scaling":
        return cls(np.ones(shape), np.zeros(shape), np.zeros(shape, dtype=bool))


class Promotions:
    """What has been learned of a panel's promotions, and what they mean for the `steps` periods after it."""

    def __init__(
        self,
        demand: Demand,
        events: pd.DataFrame,
        succession: Succession,
        steps: int,
        settings: Settings,
        findings: Findings,
    ) -> None:
        self._demand, self._steps, self._settings, self._findings = demand, steps, settings, findings
        calendar, index = demand.calendar, demand.index
        self._cells = cells = EventCoverage.of(events, replace(calendar, length=calendar.length + steps))
        self._in_horizon = cells.periods < calendar.length + settings.horizon
        self._past, self._share = cells.periods < calendar.length, cells.share
        # One row's calendar says nothing of how far ahead another's is filled in.
        self._steps_listed = np.zeros(len(demand), dtype=np.int64)
        last_periods = calendar.position((events["stop"].to_numpy() - 1).astype("M8[D]"))
        np.maximum.at(self._steps_listed, events["row"].to_numpy(), last_periods + 1 - calendar.length)
        given = events["Uplift"].to_numpy(dtype=np.float64)
        self._given = cells.weighted(given)
        self._open_share = (self._share - cells.share_with(~np.isnan(given))).round(12)

        lineage = index.with_columns({"Item": succession.inherited(index["Item"])})
        self._levels = [index.numbers(CATEGORY), lineage.numbers(CATEGORY, "Item"), np.arange(len(demand))]
        peers = [index.numbers("Item"), index.numbers(CATEGORY, *index.keys[1:])]
        peers += self._levels[:1] if index.keys[1:] else []
        self._features = describe_promotions(demand, events, cells, peers, findings)
        self._noise = np.full(len(demand), np.nan)
        self._evidence = self._measure()
        learnable = len(self._evidence.rows) > 0
        self._uplifts = learn_uplifts(self._evidence, self._levels, self._features.leeway) if learnable else None

    def baseline(self) -> Demand:
        """The history as it would have been without promotions.

        A promoted period is divided by its uplift. Where that would leave a figure much less sure than an ordinary
        period's, and there are enough of those, it is left out instead.
        """
        demand, past = self._demand, self._past
        rows, periods = self._cells.rows[past], self._cells.periods[past]
        measured = np.isfinite(self._noise[rows])
        # What a promotion did is a better measure of it than what it was expected to do.
        factors = np.where(measured, self._learned()[past], np.nan_to_num(self._planned()[past], nan=1))
        added_noise = self._variances(factors, past, with_doubt=False)
        unsure = (added_noise > self._noise[rows]) & (self._ordinary_share()[rows] >= FEWEST_ORDINARY) | (factors <= 0)
        baseline = rescaled(demand, rows[~unsure], periods[~unsure], 1 / factors[~unsure])
        reading = demand.reading.copy()
        reading[rows[unsure], periods[unsure]] = Reading.EXCLUDED
        self._note(PROMOTED, self._rows_with(past), count=len(rows), period=demand.calendar.period)
        return replace(baseline, reading=reading)

    def ahead(self) -> Scaling:
        """What the coming promotions multiply the forecast by."""
        demand, coming = self._demand, ~self._past & self._in_horizon
        planned = self._planned()
        self._note(NO_UPLIFT, self._rows_with(coming & np.isnan(planned)))
        self._note(GENERAL_UPLIFT, self._rows_with(coming & (self._open_share > 0)) & (self._sources() == ALL_ITEMS))
        unforeseen = self._spread(np.isnan(planned) * 1.0, 0.0) > 0
        planned = np.where(np.isnan(planned), 1 + self._given, planned)
        variances = self._variances(planned, np.ones_like(coming), with_doubt=True)
        end = demand.calendar.length
        scaling = Scaling(
            self._spread(planned, 1.0)[:, end:].copy(),
            self._spread(variances, 0.0)[:, end:].copy(),
            unforeseen[:, end:],
        )
        lifted = self._rows_with(coming & (planned != 1))
        highest, lowest = (
            pick(scaling.factors[lifted, : self._settings.horizon], axis=1) - 1 for pick in (np.max, np.min)
        )
        self._note(AHEAD, lifted, peak=np.where(highest > 0, highest, lowest))
        self._expect_unlisted(scaling)
        return scaling

    def details(self) -> dict[str, np.ndarray]:
        """Columns for Accuracy: each promoted row's uplift over a whole period, and whose promotions gave it."""
        if self._uplifts is None:
            return {}
        rows, count = self._cells.rows, len(self._demand)
        promoted = np.bincount(rows, minlength=count)
        uplift = ratio(np.bincount(rows, self._uplift, count), promoted)
        return {"Uplift": uplift, "Uplift learned from": np.where(promoted > 0, self._sources(), "")}

    def _sources(self) -> Texts:
        """Each row's narrowest group that has past promotions."""
        category, item, row = (np.isin(groups, groups[self._evidence.rows]) for groups in self._levels)
        return np.select(
            [row, item, category & (self._demand.index[CATEGORY] != "")],
            ["itself", "its other branches or predecessors", "its category"],
            ALL_ITEMS if self._uplifts else "",
        ).astype(object)

    def _measure(self) -> PromotedPeriods:
        rows, periods = self._cells.rows[self._past], self._cells.periods[self._past]
        promoted, own = np.unique(rows, return_inverse=True)
        values = self._demand.take(promoted).history()
        sold = values[own, periods]
        values[own, periods] = np.nan
        ordinary, typical = ordinary_sales(values, self._demand.calendar), known_mean(values)
        self._noise[promoted] = np.maximum(ordinary.noise, LEAST_NOISE)
        expected = ordinary.sales[own, periods]
        share, features = self._share[self._past], self._features.values[self._past]
        size = typical[own] + np.maximum(expected - typical[own], 0) / (1 + self._noise[rows]) ** 2
        evidence = PromotedPeriods(rows, periods, share, features, sold, expected, size, self._noise[rows])
        return evidence.take(np.isfinite(sold + expected + evidence.noise) & (expected > 0))

    @cached_property
    def _uplift(self) -> Floats:
        """What was learned for each cell, over a whole period. NaN with nothing to learn from."""
        if self._uplifts is None:
            return np.full(len(self._share), np.nan)
        return self._uplifts.of(self._cells.rows, self._features.values)

    def _learned(self) -> Floats:
        return 1 + self._share * np.nan_to_num(self._uplift)

    def _planned(self) -> Floats:
        """Each cell's factor: by the uplift given, else the learned one. NaN with neither."""
        return np.maximum(1 + self._given + np.where(self._open_share > 0, self._open_share * self._uplift, 0), 0)

    def _variances(self, factors: Floats, cells: Mask, *, with_doubt: bool) -> Floats:
        """The relative variance that the promotion adds to each of `cells`."""
        if self._uplifts is None:
            return np.zeros(len(factors))
        rows = self._cells.rows[cells]
        promoted = 1 - (1 - self._share[cells]) / np.maximum(factors, 1e-9)
        # A promotion that is said to do less than the usual ones is less unsure too.
        promoted *= np.fmin(np.abs(ratio(factors - 1, self._learned()[cells] - 1)), 1)
        doubt = self._uplifts.doubt[rows] * (self._open_share[cells] > 0) * with_doubt
        return promoted.clip(0, 1) ** 2 * (self._uplifts.scatter[rows] + doubt)

    def _spread(self, values: Floats, elsewhere: float) -> Floats:
        """item × period, over the history and the horizon."""
        panel = np.full((len(self._demand), self._demand.calendar.length + self._steps), elsewhere)
        panel[self._cells.rows, self._cells.periods] = values
        return panel

    def _rows_with(self, cells: Mask) -> Mask:
        return np.bincount(self._cells.rows[cells], minlength=len(self._demand)) > 0

    def _last_year(self, values: Floats, elsewhere: float) -> Floats:
        """`values` over the last year's periods, NaN where the sales are unknown."""
        calendar = self._demand.calendar
        year = slice(max(calendar.length - calendar.scale.year, 0), calendar.length)
        return np.where(np.isnan(self._demand.history()[:, year]), np.nan, self._spread(values, elsewhere)[:, year])

    def _ordinary_share(self) -> Floats:
        return known_mean(self._last_year(np.zeros(len(self._share)), 1.0))

    def _expect_unlisted(self, scaling: Scaling) -> None:
        """Where promotions are routine, an empty calendar means that they are not listed yet, not that they end."""
        demand, wanted = self._demand, self._settings.unlisted_promotions
        unlisted = np.arange(self._steps) >= self._steps_listed[:, None]
        on_promotion = 1 - self._ordinary_share()
        promoted = (on_promotion > 0) & unlisted[:, -1]
        if wanted == "none" or not promoted.any() or self._uplifts is None:
            return
        if wanted == "auto" and not self._is_routine(on_promotion[on_promotion > 0].mean()):
            self._point_out_unrepeated()
            return
        learned = self._learned()
        factors = self._last_year(learned, 1.0)[promoted]
        variances = self._variances(learned, np.ones_like(self._past), with_doubt=False)
        usual = known_mean(factors)
        squares = known_mean(factors**2 * (1 + self._last_year(variances, 0.0)[promoted]))
        for values, expected in (scaling.factors, usual), (scaling.variances, np.maximum(squares / usual**2 - 1, 0)):
            values[promoted] = np.where(unlisted[promoted], expected[:, None], values[promoted])
        within = promoted & (self._steps_listed < self._settings.horizon)
        days = demand.calendar.first_day(demand.calendar.length + self._steps_listed[within])
        self._note(USUAL_EXPECTED, within, day=days, warning=wanted == "auto")

    def _point_out_unrepeated(self) -> None:
        """A yearly promotion has gone from the season, so forgetting to list it again loses the peak."""
        calendar = self._demand.calendar
        steps = self._cells.periods + calendar.scale.year - calendar.length
        unlisted = steps >= self._steps_listed[self._cells.rows]
        self._note(NOT_REPEATED, self._rows_with(self._past & unlisted & (steps < self._settings.horizon)))

    def _note(self, topic: Topic, rows: Mask, **arguments: Any) -> None:
        self._findings.note(topic, self._demand.index.take(rows), **arguments)

    def _is_routine(self, share_of_year: float) -> bool:
        """One long campaign is no routine."""
        starts = np.diff(np.nan_to_num(self._last_year(np.ones(len(self._share)), 0.0)), prepend=0) > 0
        return share_of_year >= ROUTINE and starts.sum() >= FEWEST_SPELLS * starts.any(axis=1).sum()
