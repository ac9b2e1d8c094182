"""Other programs that open and save our workbooks."""

import shutil
import subprocess
import zipfile
from contextlib import contextmanager

import openpyxl
import pytest

needs_libreoffice = pytest.mark.skipif(not shutil.which("soffice"), reason="LibreOffice is not installed")

ALWAYS_RECALCULATE = """<?xml version="1.0" encoding="UTF-8"?>
<oor:items xmlns:oor="http://openoffice.org/2001/registry">
<item oor:path="/org.openoffice.Office.Calc/Formula/Load">
<prop oor:name="OOXMLRecalcMode"><value>0</value></prop></item>
</oor:items>"""


def saved_by_libreoffice(folder, *paths):
    """Copies in `folder`, after a full recalculation."""
    profile = folder / "profile"
    (profile / "user").mkdir(parents=True, exist_ok=True)
    (profile / "user" / "registrymodifications.xcu").write_text(ALWAYS_RECALCULATE)
    command = ["soffice", f"-env:UserInstallation={profile.as_uri()}", "--headless", "--convert-to", "xlsx"]
    subprocess.run([*command, "--outdir", folder, *paths], check=True, capture_output=True, timeout=600)
    return [folder / path.name for path in paths]


@contextmanager
def edited(path):
    book = openpyxl.load_workbook(path)
    yield book
    book.save(path)


def values(path, sheet, formulas=False):
    """A sheet's rows, by a reader that is not ours."""
    book = openpyxl.load_workbook(path, read_only=True, data_only=not formulas)
    try:
        return [list(row) for row in book[sheet].iter_rows(values_only=True)]
    finally:
        book.close()


def records(path, sheet, formulas=False):
    headings, *rows = values(path, sheet, formulas)
    return [dict(zip(headings, row, strict=False)) for row in rows if any(cell is not None for cell in row)]


def parts(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def write_parts(path, contents):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in contents.items():
            archive.writestr(name, content)
