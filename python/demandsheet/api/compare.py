"""`demandsheet.compare`."""

from pathlib import Path
from typing import Any

import pandas as pd

from demandsheet.api.forecast import open_table
from demandsheet.api.keywords import showing_settings
from demandsheet.api.warning import warning_of_findings
from demandsheet.core.findings import Findings
from demandsheet.core.settings import COMPARING, Settings
from demandsheet.forecasting.compare import compare_sales
from demandsheet.ingest.opening import Source, open_grid
from demandsheet.ingest.sales.reader import read_sales
from demandsheet.ingest.schemas import EVENTS
from demandsheet.io.output import write_table
from demandsheet.workbook.replacing import check_result_path


@showing_settings(*COMPARING)
@warning_of_findings
def compare(
    sales: Source,
    *,
    events: Source | None = None,
    output: str | Path | None = None,
    force: bool = False,
    raw: bool = False,
    findings: Findings | None = None,
    **settings: Any,
) -> pd.DataFrame:
    """Score `models` under `treatments` on an 8:2:1 split of the sales, and choose one candidate per item.

    Returns a row per item and candidate, with errors as fractions. An `output` ending in .xlsx gets the full report
    with the deployment chart; any other gets the table. The history is cleaned of `events` as for a forecast.

    >>> months = pd.date_range("2023-01-01", periods=22, freq="MS")
    >>> sales = pd.DataFrame({"Item": "A", "Date": months, "Quantity": range(100, 122)})
    >>> compare(sales, models="naive,moving_average", treatments="zero")[["model", "validation_mase", "chosen"]]
                model  validation_mase  chosen
    0           naive              1.0    True
    1  moving_average              3.5   False
    """
    chosen, path = Settings().updated(settings), Path(output) if output else None
    findings = Findings() if findings is None else findings
    check_result_path(path, (sales, events), force, findings)
    history = read_sales(open_grid(sales, chosen), chosen, findings)
    comparison = compare_sales(history, chosen, findings, open_table(events, EVENTS, chosen, findings))
    if path and path.suffix.lower() == ".xlsx":
        from demandsheet.workbook.comparison import write_comparison

        write_comparison(comparison, findings, path)
    elif path:
        write_table(comparison.table, path, raw)
    return comparison.table
