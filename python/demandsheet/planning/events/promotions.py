"""Past promotions out of the history, and their uplift into the forecast and the backtest."""

from dataclasses import replace

import numpy as np
import pandas as pd

from demandsheet.data.demand import Demand, Floats, Mask, Reading, Texts
from demandsheet.data.groups import groups_of
from demandsheet.data.settings import Settings
from demandsheet.data.wording import counted
from demandsheet.evaluation.backtest import following
from demandsheet.evaluation.metrics import known_mean, ratio
from demandsheet.evaluation.results import Backtest
from demandsheet.planning.events.cleaning import rescaled
from demandsheet.planning.events.coverage import Coverage
from demandsheet.planning.events.ordinary import ordinary_sales
from demandsheet.planning.events.traits import describe_promotions
from demandsheet.planning.events.uplift import Evidence, Uplifts, learn_uplifts
from demandsheet.planning.remarks import Remarks
from demandsheet.planning.scaling import Scaling

ROUTINE = 0.3  # the share of last year on promotion from which more can be expected than the planner has listed
FEWEST_ORDINARY = 0.25  # the share of recent periods that must be ordinary for the promoted ones to be spared
FEWEST_SPELLS = 3  # of promotion in a year, for a routine
LEAST_NOISE = 1e-4
ALL_ITEMS = "all items"


class Promotions:
    """What has been learned of a panel's promotions. `lineage` is the code that a row shares with its forebears."""

    def __init__(
        self, demand: Demand, events: pd.DataFrame, lineage: Texts, settings: Settings, remarks: Remarks
    ) -> None:
        self._demand, self._settings, self._remarks = demand, settings, remarks
        calendar = demand.calendar
        self._cells = cells = Coverage.of(events, replace(calendar, length=calendar.length + settings.horizon))
        self._past, self._share = cells.periods < calendar.length, cells.share
        # One row's calendar says nothing of how far ahead another's is filled in.
        self._steps_listed = np.zeros(len(demand), dtype=np.int64)
        last_periods = calendar.position((events["stop"].to_numpy() - 1).astype("M8[D]"))
        np.maximum.at(self._steps_listed, events["row"].to_numpy(), last_periods + 1 - calendar.length)
        given = events["Uplift"].to_numpy(dtype=np.float64)
        self._given = cells.weighted(given)
        self._open_share = (self._share - cells.share_with(~np.isnan(given))).round(12)

        self._levels = [groups_of(demand.categories), groups_of(demand.categories, lineage), np.arange(len(demand))]
        peers = [groups_of(demand.items), groups_of(demand.categories, demand.branches)]
        peers += self._levels[:1] if demand.has_branches else []
        self._traits = describe_promotions(demand, events, cells, peers, remarks.findings)
        self._noise = np.full(len(demand), np.nan)
        self._evidence = self._gather_evidence()
        self._uplifts = self._learn(calendar.length)

    def baseline(self) -> Demand:
        """The history as it would have been without promotions.

        A promoted period is divided by its uplift. Where that would leave a figure much less sure than an ordinary
        period's, and there are enough of those, it is left out instead.
        """
        demand, past = self._demand, self._past
        rows, periods = self._cells.rows[past], self._cells.periods[past]
        measured = np.isfinite(self._noise[rows])
        # What a promotion did is a better measure of it than what it was expected to do.
        factors = np.where(
            measured, self._learned(self._uplifts)[past], np.nan_to_num(self._planned(self._uplifts)[past], nan=1)
        )
        added_noise = self._variances(factors, past, self._uplifts, with_doubt=False)
        unsure = (added_noise > self._noise[rows]) & (self._ordinary_share()[rows] >= FEWEST_ORDINARY) | (factors <= 0)
        baseline = rescaled(demand, rows[~unsure], periods[~unsure], 1 / factors[~unsure])
        reading = demand.reading.copy()
        reading[rows[unsure], periods[unsure]] = Reading.EXCLUDED
        if len(rows):
            self._remarks.findings.add(
                f"{counted(len(rows), demand.calendar.period)} on promotion: {demand.named(self._rows_with(past))}.",
                "The models see the history without the uplift. Accuracy shows what was learned.",
                sheet="Events",
            )
        return replace(baseline, reading=reading)

    def ahead(self) -> Scaling:
        """What the coming promotions multiply the forecast by."""
        demand, coming = self._demand, ~self._past
        planned = self._planned(self._uplifts)
        self._remarks.tell(
            self._rows_with(coming & np.isnan(planned)),
            "Promotion without an uplift",
            "No past promotion shows what the coming ones will add to these items",
            "They are forecast as usual. Give an Uplift in Events.",
            sheet="Events",
            warning=True,
        )
        self._remarks.tell(
            self._rows_with(coming & (self._open_share > 0)) & (self._sources() == ALL_ITEMS),
            "Uplift of all items",
            "Neither these items nor their categories have a past promotion to learn from",
            "Their coming ones take the uplift of all items. Give an Uplift in Events if you know better.",
            sheet="Events",
        )
        planned = np.where(np.isnan(planned), 1 + self._given, planned)
        variances = self._variances(planned, np.ones_like(coming), self._uplifts, with_doubt=True)
        end = demand.calendar.length
        scaling = Scaling(self._spread(planned, 1.0)[:, end:].copy(), self._spread(variances, 0.0)[:, end:].copy())
        lifted = self._rows_with(coming & (planned != 1))
        peaks = scaling.factors[lifted].max(axis=1, initial=0) - 1
        peaks = np.where(peaks > 0, peaks, scaling.factors[lifted].min(axis=1, initial=1) - 1)
        self._remarks.add(lifted, np.array([f"Promotion ahead: up to {peak:+.0%}" for peak in peaks], dtype=object))
        self._expect_unlisted(scaling)
        return scaling

    def replayed(self, backtest: Backtest, baseline: Demand, history: Demand) -> Backtest:
        """The baseline's backtest as it would have been with the promotions planned, against `history`.

        An origin's uplifts are learned from the promotions before it. A period whose uplift could not have been known
        (the very first promotion, or one in a history that was handed over) is not scored.
        """
        origins, horizon, end = backtest.origins, backtest.forecasts.shape[2], history.calendar.length
        ordinary = np.where(baseline.history() == history.history(), 1.0, np.nan)
        forecasts = backtest.forecasts.copy()
        for part in np.array_split(np.arange(len(origins)), 2):
            if len(part):
                factors = self._spread(self._planned(self._learn(origins[part[0]])), -1.0)[:, :end]
                forecasts[:, part] *= following(np.where(factors < 0, ordinary, factors), origins[part], horizon)
        return replace(backtest, forecasts=forecasts, actuals=following(history.history(), origins, horizon))

    def report(self) -> dict[str, np.ndarray]:
        """Columns for Accuracy: each promoted row's uplift over a whole period, and whose promotions gave it."""
        if self._uplifts is None:
            return {}
        rows, count = self._cells.rows, len(self._demand)
        promoted = np.bincount(rows, minlength=count)
        uplift = ratio(np.bincount(rows, self._uplifts.of(rows, self._traits.values), count), promoted)
        return {"Uplift": uplift, "Uplift learned from": np.where(promoted > 0, self._sources(), "")}

    def _sources(self) -> Texts:
        """Each row's narrowest group that has past promotions."""
        category, item, row = (np.isin(groups, groups[self._evidence.rows]) for groups in self._levels)
        return np.select(
            [row, item, category & (self._demand.categories != "")],
            ["itself", "its other branches or forebears", "its category"],
            ALL_ITEMS if self._uplifts else "",
        ).astype(object)

    def _gather_evidence(self) -> Evidence:
        rows, periods = self._cells.rows[self._past], self._cells.periods[self._past]
        promoted, own = np.unique(rows, return_inverse=True)
        values = self._demand.take(promoted).history()
        sold = values[own, periods]
        values[own, periods] = np.nan
        ordinary, typical = ordinary_sales(values, self._demand.calendar), known_mean(values)
        self._noise[promoted] = np.maximum(ordinary.noise, LEAST_NOISE)
        expected = ordinary.sales[own, periods]
        share, traits = self._share[self._past], self._traits.values[self._past]
        size = typical[own] + np.maximum(expected - typical[own], 0) / (1 + self._noise[rows]) ** 2
        evidence = Evidence(rows, periods, share, traits, sold, expected, size, self._noise[rows])
        return evidence.take(np.isfinite(sold + expected + evidence.noise) & (expected > 0))

    def _learn(self, known: int) -> Uplifts | None:
        evidence = self._evidence.take(self._evidence.periods < known)
        return learn_uplifts(evidence, self._levels, self._traits.leeway) if len(evidence.rows) else None

    def _learned(self, uplifts: Uplifts | None) -> Floats:
        if uplifts is None:
            return np.ones(len(self._share))
        return 1 + self._share * uplifts.of(self._cells.rows, self._traits.values)

    def _planned(self, uplifts: Uplifts | None) -> Floats:
        """Each cell's factor: by the uplift given, else the learned one. NaN with neither."""
        learned = np.nan if uplifts is None else uplifts.of(self._cells.rows, self._traits.values)
        return np.maximum(1 + self._given + np.where(self._open_share > 0, self._open_share * learned, 0), 0)

    def _variances(self, factors: Floats, cells: Mask, uplifts: Uplifts | None, *, with_doubt: bool) -> Floats:
        """The relative variance that the promotion adds to each of `cells`."""
        if uplifts is None:
            return np.zeros(len(factors))
        rows = self._cells.rows[cells]
        promoted = 1 - (1 - self._share[cells]) / np.maximum(factors, 1e-9)
        doubt = uplifts.doubt[rows] * (self._open_share[cells] > 0) * with_doubt
        return promoted.clip(0, 1) ** 2 * (uplifts.scatter[rows] + doubt)

    def _spread(self, values: Floats, elsewhere: float) -> Floats:
        """item × period, over the history and the horizon."""
        panel = np.full((len(self._demand), self._demand.calendar.length + self._settings.horizon), elsewhere)
        panel[self._cells.rows, self._cells.periods] = values
        return panel

    def _rows_with(self, cells: Mask) -> Mask:
        return np.bincount(self._cells.rows[cells], minlength=len(self._demand)) > 0

    def _last_year(self, values: Floats, elsewhere: float) -> Floats:
        """`values` over the last year's periods, NaN where the sales are unknown."""
        calendar = self._demand.calendar
        year = slice(max(calendar.length - int(calendar.per_year), 0), calendar.length)
        return np.where(np.isnan(self._demand.history()[:, year]), np.nan, self._spread(values, elsewhere)[:, year])

    def _ordinary_share(self) -> Floats:
        return known_mean(self._last_year(np.zeros(len(self._share)), 1.0))

    def _expect_unlisted(self, scaling: Scaling) -> None:
        """Where promotions are routine, an empty calendar means that they are not listed yet, not that they end."""
        demand, wanted = self._demand, self._settings.unlisted_promotions
        unlisted = np.arange(self._settings.horizon) >= self._steps_listed[:, None]
        on_promotion = 1 - self._ordinary_share()
        promoted = (on_promotion > 0) & unlisted[:, -1]
        if wanted == "none" or not promoted.any() or self._uplifts is None:
            return
        if wanted == "auto" and not self._is_routine(on_promotion[on_promotion > 0].mean()):
            self._point_out_unrepeated()
            return
        learned = self._learned(self._uplifts)
        factors = self._last_year(learned, 1.0)[promoted]
        variances = self._variances(learned, np.ones_like(self._past), self._uplifts, with_doubt=False)
        usual = known_mean(factors)
        squares = known_mean(factors**2 * (1 + self._last_year(variances, 0.0)[promoted]))
        for values, expected in (scaling.factors, usual), (scaling.variances, np.maximum(squares / usual**2 - 1, 0)):
            values[promoted] = np.where(unlisted[promoted], expected[:, None], values[promoted])
        days = demand.calendar.first_day(demand.calendar.length + self._steps_listed[promoted])
        self._remarks.tell(
            promoted,
            "Usual promotions expected from " + days.astype(str).astype(object),
            "These items were often on promotion in the last year, and their listed ones end before the horizon does",
            "From then on they keep last year's average uplift. List the coming promotions; if all are listed, set "
            "Unlisted promotions to none.",
            sheet="Events",
            warning=wanted == "auto",
        )

    def _point_out_unrepeated(self) -> None:
        """A yearly promotion has gone from the season, so forgetting to list it again loses the peak."""
        calendar = self._demand.calendar
        steps = self._cells.periods + int(calendar.per_year) - calendar.length
        unlisted = steps >= self._steps_listed[self._cells.rows]
        self._remarks.tell(
            self._rows_with(self._past & unlisted & (steps < self._settings.horizon)),
            "Last year's promotion is not repeated",
            "These items were on promotion a year before periods for which none is listed",
            "Those periods are forecast at ordinary sales. List the promotions that will run again.",
            sheet="Events",
        )

    def _is_routine(self, share_of_year: float) -> bool:
        """One long campaign is no routine."""
        starts = np.diff(np.nan_to_num(self._last_year(np.ones(len(self._share)), 0.0)), prepend=0) > 0
        return share_of_year >= ROUTINE and starts.sum() >= FEWEST_SPELLS * starts.any(axis=1).sum()
