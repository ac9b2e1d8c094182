"""`demandsheet.compare`."""

from pathlib import Path
from typing import Any

import pandas as pd

from demandsheet.api.warning import warning_of_findings
from demandsheet.core.findings import Findings
from demandsheet.core.settings import Settings
from demandsheet.forecasting.compare import compare_sales
from demandsheet.ingest.opening import Source, open_grid
from demandsheet.ingest.sales.reader import read_sales
from demandsheet.ingest.schemas import EVENTS
from demandsheet.ingest.tables import read_table
from demandsheet.io.output import write_table
from demandsheet.workbook.replacing import check_result_path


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
    with the deployment chart; any other gets the table. Stock-outs and one-offs in `events` are left out.
    """
    chosen, path = Settings().updated(settings), Path(output) if output else None
    findings = Findings() if findings is None else findings
    check_result_path(path, (sales, events), force, findings)
    history = read_sales(open_grid(sales, chosen), chosen, findings)
    table = None if events is None else read_table(open_grid(events, chosen, "Events"), EVENTS, chosen, findings)
    comparison = compare_sales(history, chosen, findings, table)
    if path and path.suffix.lower() == ".xlsx":
        from demandsheet.workbook.comparison import write_comparison

        write_comparison(comparison, findings, path)
    elif path:
        write_table(comparison.table, path, raw)
    return comparison.table
