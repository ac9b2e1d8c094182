"""`demandsheet.export`."""

from pathlib import Path

import pandas as pd

from demandsheet.api.warning import warning_of_findings
from demandsheet.core.errors import Place
from demandsheet.core.findings import Findings
from demandsheet.planning.finance.export import export_table
from demandsheet.workbook.file import FileBook
from demandsheet.workbook.fingerprints import edited_inputs
from demandsheet.workbook.settings_sheet import book_settings


@warning_of_findings
def export(workbook: str | Path, *, whole_units: bool = False, findings: Findings | None = None) -> pd.DataFrame:
    """The final plan: item, branch where there are any, date and quantity. The workbook is not changed.

    Every edit counts, even before a refresh. `whole_units` carries each item's fractions forward.
    """
    book = FileBook(Path(workbook))
    findings = Findings() if findings is None else findings
    settings, edited = book_settings(book, {}, findings), edited_inputs(book)
    return export_table(book.read, settings, findings, Place(book.name), whole_units, edited)
