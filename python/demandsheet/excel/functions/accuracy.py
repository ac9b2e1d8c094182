"""Worksheet functions that score a forecast."""

from typing import Annotated

import numpy as np

from demandsheet.core.arrays import Floats
from demandsheet.core.errors import InputError
from demandsheet.core.findings import Findings, Topic
from demandsheet.evaluation import metrics
from demandsheet.excel.arguments import (
    ERROR_SHOWN,
    UNDEFINED,
    Spill,
    as_cells,
    is_given,
    is_line,
    numbers,
    single_value,
)
from demandsheet.excel.functions.declaration import BLANK
from demandsheet.io.grid import Grid

Actual = Annotated[Grid, "What was sold: a row, a column, or a block with an item per row. Numbers only."]
Forecasts = Annotated[Grid, "What was forecast for the same periods."]

SKIPPED = Topic("zero_actuals", "Periods with an actual of 0: {count:,}.", "Skipped.")


def DS_MAPE(actual: Actual, forecast: Forecasts) -> Spill:
    """Mean absolute percentage error. Periods with no sales are skipped; with none left it is #DIV/0!."""
    findings = Findings()
    pair = _paired(actual, forecast, findings)
    if skipped := metrics.mape_skipped(*pair).sum():
        findings.note(SKIPPED, count=skipped)
    return _per_row(metrics.mape(*pair), findings, "has no period with sales and a forecast")


def DS_MASE(
    actual: Actual,
    forecast: Forecasts,
    history: Annotated[Grid, "The sales that the forecast was made from, laid out like the actuals."],
    lag: Annotated[Grid, "The naive forecast's lag: 1 (default), or the season's length."] = BLANK,
) -> Spill:
    """Mean absolute error over the naive forecast's within the history. Below 1 beats it."""
    findings = Findings()
    pair = _paired(actual, forecast, findings)
    past = (
        numbers(history, findings).reshape(1, -1)
        if is_line(history) and pair.shape[1] == 1
        else numbers(history, findings)
    )
    if len(past) != pair.shape[1]:
        raise InputError(f"History needs a line for each of the {pair.shape[1]:,} items.", history.place(0))
    single_value(lag, "lag")
    steps = numbers(lag, findings).item() if is_given(lag) else 1.0
    if not (steps.is_integer() and 1 <= steps < past.shape[1]):
        raise InputError("Lag must be a whole number of at least 1, and shorter than the history.", lag.place(0))
    return _per_row(
        metrics.mase(pair[0], pair[1], past, int(steps)), findings, "has a constant history or nothing to score"
    )


def DS_WD(actual: Actual, forecast: Forecasts) -> Spill:
    """Within-mean difference: (forecasts - actuals) / forecasts, on their sums. Positive is over-forecast."""
    findings = Findings()
    return _per_row(metrics.wd(*_paired(actual, forecast, findings)), findings, "has forecasts that sum to 0")


def DS_WMAPE(actual: Actual, forecast: Forecasts) -> Spill:
    """The sum of the absolute errors over the sum of the actuals."""
    findings = Findings()
    return _per_row(metrics.wmape(*_paired(actual, forecast, findings)), findings, "sold nothing")


def _paired(actual: Grid, forecast: Grid, findings: Findings) -> Floats:
    """2 × item × period. One item's actuals may be a row and its forecasts a column."""
    both = [numbers(each, findings).reshape(1 if is_line(each) else each.height, -1) for each in (actual, forecast)]
    if both[0].shape != both[1].shape:
        sizes = f"{actual.height} by {actual.width} and {forecast.height} by {forecast.width}"
        raise InputError(f"Actual and forecast differ in size: {sizes}. Give the same periods.", forecast.place(0))
    return np.stack(both)


def _per_row(scores: Floats, findings: Findings, undefined_when: str) -> Spill:
    if np.isnan(scores).any():
        findings.note(ERROR_SHOWN, error=UNDEFINED, cause=f"an item {undefined_when}")
    return Spill(as_cells(scores[:, None]).tolist(), findings)
