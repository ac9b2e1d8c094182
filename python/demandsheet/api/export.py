"""`demandsheet.export`."""

from pathlib import Path

import pandas as pd

from demandsheet.api.warning import warning_of_findings
from demandsheet.core.findings import Findings
from demandsheet.workbook.export import export_table
from demandsheet.workbook.file import FileBook
from demandsheet.workbook.settings_sheet import book_settings


@warning_of_findings
def export(workbook: str | Path, *, whole_units: bool = False, findings: Findings | None = None) -> pd.DataFrame:
    """The final plan: item, branch and channel where there are any, date and quantity. The workbook is not changed.

    Every edit counts, even before a refresh. `whole_units` carries each item's fractions forward.
    """
    book = FileBook(Path(workbook))
    findings = Findings() if findings is None else findings
    return export_table(book, book_settings(book, {}, findings), findings, whole_units)
