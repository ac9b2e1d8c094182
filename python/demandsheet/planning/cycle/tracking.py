"""Looking back: how past cycles fared against what was then sold, and what has changed since the last one."""

import numpy as np
import pandas as pd

from demandsheet.core.arrays import Floats, Ints, differs, group_sums, pick, ratio
from demandsheet.core.bookings import Reading
from demandsheet.core.demand import Demand
from demandsheet.evaluation.metrics import bias, wmape
from demandsheet.forecasting.pipeline import Outlook
from demandsheet.planning.columns import shown_keys
from demandsheet.planning.cycle.snapshot import DECIMALS, Snapshot

TRACKING = (
    "Lag",
    "Compared",
    "Forecast WMAPE",
    "Forecast bias",
    "Plan WMAPE",
    "Plan bias",
    "Overrides",
    "WMAPE without overrides",
    "WMAPE with overrides",
    "Overrides helped",
)
CHANGES = ("Last cycle", "This cycle", "Change", "Change percent", "Revenue change", "Cause")
CHANGES_SHOWN = 100


def _steps_on(past: Snapshot, demand: Demand) -> Ints:
    """Where each of a past cycle's periods stands in the sales calendar; −1 throughout if it had another calendar."""
    steps = demand.calendar.position(past.calendar.dates)
    same = past.calendar.period == demand.calendar.period and demand.calendar.first_day(steps[0]) == past.calendar.start
    return steps if same else np.full(len(steps), -1)


def tracking_table(archived: list[Snapshot], outlook: Outlook) -> pd.DataFrame:
    """A row for all lags together, then one per lag. Lag 1 is a cycle's first period."""
    # What was sold in a stock-out or with a one-off, or is not known, says nothing about the forecast of demand.
    sold = outlook.sold
    known = np.where(np.maximum(sold.reading, outlook.forecast.demand.reading) <= Reading.ABSENT, sold.quantity, np.nan)
    by_lag: dict[int, list[Floats]] = {}
    for past in archived:
        past, index, actuals = past.summed_to(sold.index), sold.index, known
        if past.index.keys != index.keys:
            index, group = index.grouped(*past.index.keys)
            actuals = group_sums(known, group, len(index))
        rows, steps = index.find(past.index), _steps_on(past, sold)
        for step in np.flatnonzero((steps >= 0) & (steps < sold.calendar.length)):
            actual = pick(actuals[:, steps[step]], rows)
            cells = np.stack([actual, past.forecast[:, step], past.corrected[:, step], past.plan[:, step]])
            by_lag.setdefault(int(step) + 1, []).append(cells[:, np.isfinite(cells).all(axis=0)])
    lags = {str(lag): np.hstack(by_lag[lag]) for lag in sorted(by_lag)}
    if lags:
        lags = {"All": np.hstack(list(lags.values())), **lags}
    return pd.DataFrame([(lag, *_scores(*cells)) for lag, cells in lags.items()], columns=TRACKING)


def _scores(actual: Floats, forecast: Floats, corrected: Floats, plan: Floats) -> list[object]:
    touched = differs(plan, corrected)
    missed_without, missed_with = (np.abs(values - actual)[touched].sum() for values in (corrected, plan))
    verdict = "yes" if missed_with < missed_without else "no" if touched.any() else ""
    overall = [float(metric(actual, values)) for values in (forecast, plan) for metric in (wmape, bias)]
    overridden = [float(wmape(actual[touched], values[touched])) for values in (corrected, plan)]
    return [len(actual), *overall, int(touched.sum()), *overridden, verdict]


def changes_table(last: Snapshot | None, current: Snapshot, sold: Demand, price: Floats) -> pd.DataFrame:
    """The plan's largest moves over the periods that both cycles plan: by revenue, and without a price by units."""
    steps = _steps_on(last, sold) - sold.calendar.length if last else np.array([], dtype=np.int64)
    shared = (steps >= 0) & (steps < current.calendar.length)
    keys = shown_keys(current.index)
    if last is None or not shared.any():
        return pd.DataFrame(columns=[*keys, *CHANGES])

    last = last.summed_to(current.index)
    if last.index.keys != current.index.keys:
        price = pd.Series(price).groupby(current.index.grouped(*last.index.keys)[1]).mean().to_numpy()
        current = current.summed_to(last.index)
    rows, gone = last.index.find(current.index), np.flatnonzero(current.index.find(last.index) < 0)
    then, now = np.append(rows, gone), np.append(np.arange(len(rows)), np.full(len(gone), -1))
    before, base_before = (pick(np.nansum(part[:, shared], axis=1), then, 0) for part in (last.plan, last.corrected))
    after, base_after = (pick(part[:, steps[shared]].sum(axis=1), now, 0) for part in (current.plan, current.corrected))
    change, by_forecast = after - before, base_after - base_before
    by_overrides = np.abs(change - by_forecast) > np.abs(by_forecast)
    columns = (
        *(np.append(current.index[key], last.index[key][gone]) for key in keys),
        before,
        after,
        change,
        ratio(change, before),
        change * pick(price, now),
        np.select([then < 0, now < 0, by_overrides], ["New item", "No longer planned", "Overrides"], "Forecast"),
    )
    table = pd.DataFrame(dict(zip((*keys, *CHANGES), columns, strict=True)))[differs(after, before)].round(DECIMALS)
    ranked = table.sort_values(["Revenue change", "Change"], key=abs, ascending=False, kind="stable")
    # Items without a price get places of their own, or they would never be seen.
    return ranked.groupby(ranked["Revenue change"].isna()).head(CHANGES_SHOWN).reset_index(drop=True)
