"""The models' numbers and codes, worded for the Accuracy sheet."""

from calendar import day_name, month_name
from collections.abc import Callable
from itertools import combinations
from typing import Any

import pandas as pd

from demandsheet.core.calendar import Calendar

SMALLEST_TREND = 0.02
SMALLEST_SEASON = 0.16  # from the trough to the peak

PLS_MEMBERS = {"arma": "ARMA", "holt_winters": "Holt-Winters", "decomposition": "Decomposition"}
HEADINGS = {
    "alpha": "Alpha",
    "season_form": "Season form",
    "adf_p_value": "ADF p-value",
    "kpss_p_value": "KPSS p-value",
    "normality_p_value": "Normality p-value",
    "ljung_box_p_value": "Ljung-Box p-value",
    "pls_components": "PLS components",
    "pls_intercept": "PLS intercept",
    **{f"{code}_coefficient": f"{name} coefficient" for code, name in PLS_MEMBERS.items()},
    **{f"{code}_rmse": f"{name} RMSE" for code, name in PLS_MEMBERS.items()},
    **{
        f"correlation_{one}_{other}": f"Correlation {name}, {partner}"
        for (one, name), (other, partner) in combinations({**PLS_MEMBERS, "actual": "actual"}.items(), 2)
    },
}


def worded_details(details: pd.DataFrame, history: Calendar) -> pd.DataFrame:
    """`Forecast.details` under the sheet's headings, in the same order. A column with no wording stays as it is.

    >>> import numpy as np
    >>> details = pd.DataFrame({"growth": [0.25, -0.01, np.nan], "Uplift": 1.5})
    >>> worded_details(details, Calendar("month", np.datetime64("2024-01-01"), 24))
               Trend  Uplift
    0  up 25% a year     1.5
    1           none     1.5
    2            NaN     1.5
    """
    within = "in four weeks" if history.period == "day" else "a year"
    names = _period_names(history.following(history.season))

    def trend(growth: float) -> str:
        return (
            f"{'up' if growth > 0 else 'down'} {abs(growth):.0%} {within}" if abs(growth) >= SMALLEST_TREND else "none"
        )

    def season(peak: float, peak_step: float, trough: float, trough_step: float) -> str:
        text = f"high {names[int(peak_step)]} ({peak:+.0%}), low {names[int(trough_step)]} ({trough:+.0%})"
        return text if peak - trough >= SMALLEST_SEASON else "none"

    members = [f"member_{rank}{part}" for rank in (1, 2, 3) for part in ("", "_share")]
    sentences: list[tuple[str, Callable[..., str], list[str]]] = [
        ("Main members", _main_members, members),
        ("Trend", trend, ["growth"]),
        ("Season", season, ["peak", "peak_step", "trough", "trough_step"]),
        ("ARIMA order", _arima_order, ["arima_order", "arima_constant"]),
    ]
    table, headings = details.round({"alpha": 2}), dict(HEADINGS)
    for heading, word, (first, *others) in sentences:
        if first in table:
            given = table.loc[table[first].notna(), [first, *others]]
            table[first] = pd.Series(map(word, *(given[name].tolist() for name in given)), given.index, dtype="str")
            table, headings[first] = table.drop(columns=others), heading
    return table.rename(columns=headings)


def _main_members(*codes_and_shares: Any) -> str:
    pairs = zip(codes_and_shares[::2], codes_and_shares[1::2], strict=True)
    text = ", ".join(f"{code} {share:.0%}" for code, share in pairs if code)
    return text.replace("holt_winters", "Holt-Winters").replace("long_range", "long-range").replace("_", " ")


def _arima_order(order: str, constant: str) -> str:
    return f"{order} with {constant}" if constant else order


def _period_names(calendar: Calendar) -> list[str]:
    days = calendar.dates.tolist()
    if calendar.period == "day":
        return [f"on {day_name[day.weekday()]}" for day in days]
    if calendar.period == "week":
        return [f"in the week of {day.day} {month_name[day.month]}" for day in days]
    lead = "in" if calendar.period == "month" else "in the quarter from"
    return [f"{lead} {month_name[day.month]}" for day in days]
