"""Draws docs/dashboard.png from the sample workbook, with LibreOffice and pdftoppm: python -m templates.picture"""

import subprocess
import tempfile
from pathlib import Path

from pandas.tseries.offsets import MonthBegin

from demandsheet.api.workbooks import refresh, template
from demandsheet.ingest.sample import PROMOTED, sales
from demandsheet.workbook.book import Cell, Entry
from demandsheet.workbook.saving import editing
from demandsheet.workbook.sheets import DASHBOARD
from templates.dashboard import FIRST, ITEM_ROW

PICTURE = Path(__file__).parents[1] / "docs" / "dashboard"
PAGE_TOP = ("-r", "170", "-x", "60", "-y", "70", "-W", "1290", "-H", "1280")


def draw(folder: Path) -> None:
    path = folder / "sample.xlsx"
    template(path, sample=True)
    with editing(path) as book:
        book.put(DASHBOARD, {Cell(ITEM_ROW, FIRST + 1): Entry(PROMOTED)})
    refresh(path, as_of=sales()["Date"].max() + MonthBegin())  # or the sample would show as old
    profile = f"-env:UserInstallation={(folder / 'profile').as_uri()}"
    subprocess.run(["soffice", profile, "--headless", "--convert-to", "pdf", "--outdir", folder, path], check=True)
    subprocess.run(["pdftoppm", "-png", "-singlefile", *PAGE_TOP, path.with_suffix(".pdf"), PICTURE], check=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        draw(Path(scratch))
