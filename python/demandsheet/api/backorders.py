"""`demandsheet.backorders`."""

from pathlib import Path
from typing import Any

import pandas as pd

from demandsheet.api.warning import warning_of_findings
from demandsheet.core.errors import InputError
from demandsheet.core.findings import Findings
from demandsheet.core.progress import report
from demandsheet.core.settings import Settings
from demandsheet.ingest.opening import Source, open_grid
from demandsheet.io.output import write_table
from demandsheet.risk.options import RiskOptions
from demandsheet.risk.records import read_stock_records, usable_history
from demandsheet.workbook.replacing import check_result_path


@warning_of_findings
def backorders(
    items: Source,
    history: Source,
    *,
    output: str | Path | None = None,
    force: bool = False,
    raw: bool = False,
    findings: Findings | None = None,
    **settings: Any,
) -> pd.DataFrame:
    """Learn from `history`, past stock records with their outcome, which of `items` will go on backorder.

    Returns a row per item: its probability, a flag, and for a flagged one the reason. An `output` ending in .xlsx gets
    the full report; any other gets the table.
    """
    own = {name: settings.pop(name) for name in RiskOptions.declared() if name in settings}
    chosen, options, path = Settings().updated(settings), RiskOptions().updated(own), Path(output) if output else None
    findings = Findings() if findings is None else findings
    check_result_path(path, (items, history), force, findings)
    report("Reading")
    past = usable_history(
        read_stock_records(open_grid(history, chosen, "Outcomes"), chosen, options, findings), findings
    )
    current = read_stock_records(open_grid(items, chosen, "Items"), chosen, options, findings, "Items")
    if not len(current):
        raise InputError("There are no items under the headings. Give a row per item.", current.place)

    from demandsheet.planning.learned import learn_backorders  # after the checks: scikit-learn is slow to load

    learned = learn_backorders(past, current, chosen, options, findings)
    if path and path.suffix.lower() == ".xlsx":
        from demandsheet.workbook.learned import write_learned

        write_learned(learned, findings, path)
    elif path:
        write_table(learned.table, path, raw)
    return learned.table
