"""`demandsheet.forecast`."""

from pathlib import Path
from typing import Any

import pandas as pd

from demandsheet.api.warning import warning_of_findings
from demandsheet.core.findings import Findings
from demandsheet.core.settings import Settings
from demandsheet.forecasting.pipeline import forecast_sales
from demandsheet.forecasting.table import forecast_table
from demandsheet.ingest.opening import Source, open_grid
from demandsheet.ingest.sales.reader import read_sales
from demandsheet.ingest.schemas import EVENTS, ITEMS
from demandsheet.ingest.tables import read_table
from demandsheet.io.output import write_table
from demandsheet.models.registry import check_model
from demandsheet.workbook.replacing import check_result_path


@warning_of_findings
def forecast(
    sales: Source,
    horizon: int | None = None,
    *,
    events: Source | None = None,
    items: Source | None = None,
    findings: Findings | None = None,
    **settings: Any,
) -> pd.DataFrame:
    """Forecast every item: a row per item and period, with the range and the model's name.

    Pass `findings` to learn what was assumed, set aside or repaired.
    """
    chosen = Settings().updated({"horizon": horizon, **settings})
    check_model(chosen.model)
    findings = Findings() if findings is None else findings
    history = read_sales(open_grid(sales, chosen), chosen, findings)
    item_table, event_table = (
        None if source is None else read_table(open_grid(source, chosen, name), spec, chosen, findings)
        for source, name, spec in ((items, "Items", ITEMS), (events, "Events", EVENTS))
    )
    result = forecast_sales(history, chosen, findings, item_table, event_table).forecast
    return forecast_table(result.index, result.models, result.distribution, chosen)


@warning_of_findings
def write_forecast(
    sales: Source,
    output: str | Path | None,
    *,
    events: Source | None = None,
    items: Source | None = None,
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
    check_result_path(path, (sales, events, items), force, findings)
    if chosen.scheduler and path and _is_parquet(sales) and _is_parquet(path) and events is None and items is None:
        from demandsheet.forecasting.distributed import forecast_in_pieces

        if count := forecast_in_pieces(Path(str(sales)), path, chosen, findings):
            return count
    table = forecast(sales, events=events, items=items, findings=findings, **settings)
    write_table(table, path, raw)
    return len(table) // chosen.horizon


def _is_parquet(source: Source) -> bool:
    return not isinstance(source, pd.DataFrame) and Path(source).suffix.lower() == ".parquet"
