"""`demandsheet.forecast`."""

from typing import Any

import pandas as pd

from demandsheet.data.files import Source, open_grid
from demandsheet.data.findings import Findings
from demandsheet.data.sales import read_sales
from demandsheet.data.settings import Settings
from demandsheet.data.specs import EVENTS, ITEMS
from demandsheet.data.tables import read_table
from demandsheet.models.registry import check_model
from demandsheet.planning.forecast import forecast_sales, forecast_table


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
    return forecast_table(forecast_sales(history, chosen, findings, item_table, event_table).forecast, chosen)
