"""Worksheet functions that prepare a history, forecast it, or choose a model for it."""

from typing import Annotated

import numpy as np
import pandas as pd

from demandsheet.core.errors import InputError
from demandsheet.excel.arguments import NOT_AVAILABLE, SalesRange, Spill, as_cells, single_value
from demandsheet.excel.functions.declaration import BLANK, Horizon, Missing, Model, Period, Sales
from demandsheet.forecasting.gaps import fill_gaps, recorded
from demandsheet.io.grid import Grid, cell_text


def DS_FORECAST(
    history: Sales, horizon: Horizon = BLANK, model: Model = BLANK, missing: Missing = BLANK, period: Period = BLANK
) -> Spill:
    """Forecasts each item for the periods after its history."""
    sales = SalesRange(history, horizon=horizon, model=model, missing=missing, period=period)
    return sales.spill(sales.forecast.mean, sales.forecast.calendar.dates)


def DS_INTERVAL(
    history: Sales,
    horizon: Horizon = BLANK,
    level: Annotated[Grid, "The share of outcomes that the range should hold. Default 80%."] = BLANK,
    bound: Annotated[Grid, '"low", "high" or "both" (default).'] = BLANK,
    model: Model = BLANK,
    missing: Missing = BLANK,
    period: Period = BLANK,
) -> Spill:
    """The range in which demand is likely to lie.

    With both bounds, one item gets two lines, low then high. In a block each item keeps its line: lows, then highs.
    """
    wanted = cell_text(single_value(bound, "bound")).lower() or "both"
    if wanted not in ("low", "high", "both"):
        raise InputError(f"Bound must be low, high or both, not {wanted!r}.", bound.place(0))
    sales = SalesRange(history, horizon=horizon, level=level, model=model, missing=missing, period=period)
    (low, high), dates = sales.forecast.distribution.interval(sales.settings.level), sales.forecast.calendar.dates
    if wanted != "both":
        return sales.spill(low if wanted == "low" else high, dates)
    if len(sales.selection.rows) == 1:
        return sales.spill_lines(as_cells(np.vstack([low, high])), np.zeros(2, dtype=int), dates)
    return sales.spill(np.hstack([low, high]), [f"{side} {date}" for side in ("Low", "High") for date in dates])


def DS_PLAN(
    history: Sales,
    horizon: Horizon = BLANK,
    correction: Annotated[Grid, 'How much bias to take out: "auto" (default: what persists), "full" or "off".'] = BLANK,
    model: Model = BLANK,
    missing: Missing = BLANK,
    period: Period = BLANK,
) -> Spill:
    """The forecast, corrected for the bias that it showed on past periods."""
    sales = SalesRange(history, horizon=horizon, correction=correction, model=model, missing=missing, period=period)
    return sales.spill(sales.forecast.corrected, sales.forecast.calendar.dates)


def DS_IMPUTE(history: Sales, missing: Missing = BLANK, period: Period = BLANK) -> Spill:
    """The history with its missing periods filled.

    "auto" gives a slow mover 0, and a steady seller its mean, also for a likely stock-out. "drop" gives #N/A, which
    charts pass over. Blanks before an item's launch stay blank.
    """
    sales = SalesRange(history, missing=missing, period=period)
    filled = fill_gaps(sales.demand, sales.settings.missing)
    cells = np.where(filled.gaps, as_cells(filled.values, NOT_AVAILABLE), as_cells(filled.values, ""))
    return sales.spill(cells, sales.demand.calendar.dates)


def DS_BUCKET(
    sales: Annotated[Grid, "Dated sales: order lines under their headings, or a table with dates along one side."],
    period: Annotated[Grid, '"day", "week", "month" or "quarter". Default: as the forecast would choose.'] = BLANK,
) -> Spill:
    """Sums dated sales per item and period, into a table that the other functions take.

    An unfinished last period is left out. A period with no record stays blank: to forecast order lines as the command
    does, give DS_FORECAST the lines themselves.
    """
    history = SalesRange(sales, period=period)
    if not history.selection.dated:
        raise InputError("There are no dates here. Include them in the range.", sales.place(0))
    demand = history.demand
    return history.spill(recorded(demand), demand.calendar.dates, "")


def DS_COMPARE(
    history: Sales,
    models: Annotated[
        Grid, 'Models, as a range or as "naive,ets". Default: naive, arima, and lstm if installed.'
    ] = BLANK,
    treatments: Annotated[Grid, 'Treatments of missing periods. Default "zero,mean".'] = BLANK,
    detail: Annotated[Grid, "TRUE for the table of all candidates, under headings."] = BLANK,
    period: Period = BLANK,
) -> Spill:
    """Each item's best model on an 8:2:1 split: the model, its treatment, validation MAPE, MASE and WD, and why."""
    from demandsheet.forecasting.compare import compare_sales

    sales = SalesRange(history, models=models, treatments=treatments, period=period)
    table = compare_sales(sales.selection.sales, sales.settings, sales.findings).table
    if cell_text(single_value(detail, "detail")).lower() in ("true", "1"):
        return Spill([list(table.columns), *_table_cells(table).tolist()], sales.findings)
    picks = table.loc[table["chosen"], ["model", "missing", "validation_mape", "validation_mase", "wd", "note"]]
    return sales.spill(_table_cells(picks), ["Model", "Treatment", "MAPE", "MASE", "WD", "Rule"])


def _table_cells(table: pd.DataFrame) -> np.ndarray:
    return np.column_stack([as_cells(values.to_numpy()) for _, values in table.items()])
