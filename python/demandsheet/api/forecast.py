"""`demandsheet.forecast`."""

from pathlib import Path
from typing import Any

import pandas as pd

from demandsheet.api.keywords import showing_settings
from demandsheet.api.warning import warning_of_findings
from demandsheet.core.findings import Findings
from demandsheet.core.settings import FORECASTING, Settings
from demandsheet.forecasting.pipeline import forecast_sales
from demandsheet.forecasting.table import forecast_table
from demandsheet.ingest.opening import Source, open_grid
from demandsheet.ingest.sales.reader import read_sales
from demandsheet.ingest.schemas import DRIVERS, EVENTS, ITEMS, Spec
from demandsheet.ingest.tables import Table, read_table
from demandsheet.io.output import write_table
from demandsheet.models.registry import check_model
from demandsheet.workbook.replacing import check_result_path


@showing_settings(*FORECASTING)
@warning_of_findings
def forecast(
    sales: Source,
    horizon: int | None = None,
    *,
    events: Source | None = None,
    items: Source | None = None,
    drivers: Source | None = None,
    findings: Findings | None = None,
    **settings: Any,
) -> pd.DataFrame:
    """Forecast every item for `horizon` periods.

    `sales`, `events`, `items` and `drivers` are each a DataFrame or the path of a file. The result has a row per item
    and period: the keys, date (the period's first day), forecast (the mean, in the units of the sales), the range's
    two limits, any `quantiles`, and the model's name. `findings` gathers what was assumed, set aside or repaired.
    Raises `InputError` for a fault in the input.

    >>> months = pd.date_range("2024-01-01", periods=12, freq="MS")
    >>> sales = pd.DataFrame({"Item": "A", "Date": months, "Quantity": 100})
    >>> forecast(sales, 2, model="naive")[["item", "date", "forecast"]]
      item       date  forecast
    0    A 2025-01-01     100.0
    1    A 2025-02-01     100.0
    """
    chosen = Settings().updated({"horizon": horizon, **settings})
    check_model(chosen.model)
    findings = Findings() if findings is None else findings
    history = read_sales(open_grid(sales, chosen), chosen, findings)
    sources = (items, ITEMS), (events, EVENTS), (drivers, DRIVERS)
    tables = [open_table(source, spec, chosen, findings) for source, spec in sources]
    result = forecast_sales(history, chosen, findings, *tables).forecast
    return forecast_table(result.index, result.models, result.distribution, chosen)


@showing_settings(*FORECASTING)
@warning_of_findings
def write_forecast(
    sales: Source,
    output: str | Path | None,
    *,
    events: Source | None = None,
    items: Source | None = None,
    drivers: Source | None = None,
    force: bool = False,
    raw: bool = False,
    findings: Findings | None = None,
    **settings: Any,
) -> int:
    """Write the table of `forecast` to `output`, or as CSV to standard output. Returns the number of items.

    From Parquet to Parquet with a `scheduler`, the rows stay spread over the cluster and no process holds them all.
    """
    chosen, path = Settings().updated(settings), Path(output) if output else None
    check_model(chosen.model)
    findings = Findings() if findings is None else findings
    check_result_path(path, (sales, events, items, drivers), force, findings)
    sales_alone = events is None and items is None and drivers is None
    if chosen.scheduler and path and _is_parquet(sales) and _is_parquet(path) and sales_alone:
        from demandsheet.forecasting.distributed import forecast_in_pieces

        if count := forecast_in_pieces(Path(str(sales)), path, chosen, findings):
            return count
    table = forecast(sales, events=events, items=items, drivers=drivers, findings=findings, **settings)
    write_table(table, path, raw)
    return len(table) // chosen.horizon


def open_table(source: Source | None, spec: Spec, settings: Settings, findings: Findings) -> Table | None:
    """An input table from a file or a DataFrame, if one was given."""
    return None if source is None else read_table(open_grid(source, settings, spec.name), spec, settings, findings)


def _is_parquet(source: Source) -> bool:
    return not isinstance(source, pd.DataFrame) and Path(source).suffix.lower() == ".parquet"
