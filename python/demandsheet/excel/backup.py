"""Keeping a copy of a workbook that is open in Excel, before a button overwrites anything of the user's."""

import re
import shutil
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from demandsheet.core.findings import Topic
from demandsheet.excel import dialects
from demandsheet.excel.click import Click, documents_folder
from demandsheet.workbook.backups import keep_version
from demandsheet.workbook.draft import Draft
from demandsheet.workbook.fingerprints import overwrites_work
from demandsheet.workbook.xlsx.package import Package

_WORKBOOK_PART = "xl/workbook.xml"


@contextmanager
def with_way_back(click: Click) -> Iterator[Draft]:
    """Yield the workbook. What is written to it reaches Excel after the copy is safe."""
    draft = Draft(click.book)
    yield draft
    if overwrites_work(draft):
        _keep(click)
    draft.commit()


NO_COPY = Topic("no_copy", "Excel would not save a copy.", "The backup is the file as last saved.", warning=True)


def _keep(click: Click) -> None:
    book, saved = click.book.book, click.book.path
    if dialects.ON_MAC:  # where Excel cannot save a copy, so the file as last saved has to do
        if saved:
            keep_version(saved, click.findings)
        return

    def write(copy: Path) -> None:
        try:
            book.api.SaveCopyAs(str(copy))
        except Exception:  # a policy may forbid it, and pywin32's error class exists only on Windows
            if saved is None:
                raise
            shutil.copyfile(saved, copy)
            click.findings.note(NO_COPY)
        else:
            _calculate_automatically(copy)

    name = book.name
    if saved is None and not name.lower().endswith((".xlsx", ".xlsm", ".xlsb")):  # never saved
        name += ".xlsm" if book.api.HasVBProject else ".xlsx"
    keep_version(saved or documents_folder() / name, click.findings, write)


def _calculate_automatically(copy: Path) -> None:
    """Calculation is off while a button runs. Saved so, the copy would turn it off for whoever opens it."""
    if zipfile.is_zipfile(copy) and _WORKBOOK_PART in (package := Package(copy.read_bytes())).parts:
        package.replace(_WORKBOOK_PART, re.sub(rb' calcMode="manual"', b"", package.read(_WORKBOOK_PART)))
        with copy.open("wb") as file:
            package.write(file)
