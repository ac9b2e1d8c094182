"""`demandsheet.export`."""

from pathlib import Path

import pandas as pd

from demandsheet.data.errors import Place
from demandsheet.data.findings import Findings
from demandsheet.planning.finance.export import export_table
from demandsheet.workbook.file import FileBook
from demandsheet.workbook.settings_sheet import book_settings


def export(workbook: str | Path, *, whole_units: bool = False, findings: Findings | None = None) -> pd.DataFrame:
    """The final plan: item, branch where there are any, date and quantity. The workbook is not changed.

    Numbers typed over the plan count even before a refresh. `whole_units` carries each item's fractions forward.
    """
    book = FileBook(Path(workbook))
    return export_table(book.read, book_settings(book, {}), findings or Findings(), Place(book.name), whole_units)
