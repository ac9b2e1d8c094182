"""`demandsheet.compare`."""

from pathlib import Path
from typing import Any

import pandas as pd

from demandsheet.data.files import Source, open_grid
from demandsheet.data.findings import Findings
from demandsheet.data.output import write_table
from demandsheet.data.sales import read_sales
from demandsheet.data.settings import Settings
from demandsheet.planning.compare import compare_demand
from demandsheet.workbook.replacing import check_result_path


def compare(
    sales: Source,
    *,
    output: str | Path | None = None,
    force: bool = False,
    raw: bool = False,
    findings: Findings | None = None,
    **settings: Any,
) -> pd.DataFrame:
    """Score `models` under `treatments` on an 8:2:1 split of the sales, and choose one candidate per item.

    Returns a row per item and candidate, with errors as fractions. An `output` ending in .xlsx gets the full report
    with the deployment chart; any other gets the table.
    """
    chosen, path = Settings().updated(settings), Path(output) if output else None
    findings = Findings() if findings is None else findings
    check_result_path(path, (sales,), force)
    comparison = compare_demand(read_sales(open_grid(sales, chosen), chosen, findings).demand, chosen, findings)
    if path and path.suffix.lower() == ".xlsx":
        from demandsheet.workbook.comparison import write_comparison

        write_comparison(comparison, findings, path)
    elif path:
        write_table(comparison.table, path, raw)
    return comparison.table
