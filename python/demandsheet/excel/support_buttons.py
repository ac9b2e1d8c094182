"""Help, and the Self-test, which tries in the user's own Excel what can only be tried there."""

import datetime
import shutil
from collections.abc import Callable, Iterator
from contextlib import closing
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from demandsheet.api.workbooks import template
from demandsheet.core.findings import Findings
from demandsheet.core.progress import report
from demandsheet.excel import diagnosis, dialects, installation
from demandsheet.excel.book import LiveBook
from demandsheet.excel.click import Click
from demandsheet.excel.diagnosis import Check, Verdict
from demandsheet.excel.faults import explain
from demandsheet.excel.functions.forecasts import DS_FORECAST
from demandsheet.io.grid import CellError, Grid
from demandsheet.workbook.book import Cell, Entry
from demandsheet.workbook.refresh import refresh_book
from demandsheet.workbook.report import writing_report

LABELS = ["00123", "=1+1", "1-2", "1E5", "TRUE", "'quoted", "Größe 日本"]
HISTORY = [[float(100 + 5 * period + 20 * (period % 3)) for period in range(24)]]


def help(click: Click) -> str:
    """Open a fresh copy of the tour."""
    folder = installation.settings_file().parent
    tour = folder / "demandsheet tour.xlsx"
    if tour.name not in [book.name for book in click.app.books]:
        folder.mkdir(exist_ok=True)
        shutil.copyfile(installation.TOUR, tour)
        click.app.books.open(tour)
    click.app.books[tour.name].activate()
    return ""


def self_test(click: Click) -> str:
    checks = [
        Check("Excel", Verdict.OK, f"Version {click.app.version} started Python, and answers it."),
        *chain(diagnosis.check_package(), diagnosis.check_interpreter(), diagnosis.check_addin()),
    ]
    with TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        try:
            checks += _check_in_excel(click, Path(folder, "demandsheet self-test.xlsx"))
        except Exception as fault:
            checks.append(Check("Sample workbook", Verdict.FAILED, explain(fault)))
    path = click.new_file("Self-test.xlsx")
    with writing_report(path, "demandsheet self-test") as written:
        written.table("Self-test", pd.DataFrame(checks, columns=["Check", "Result", "Finding"], dtype="str"))
    click.app.books.open(path)
    failed = [check.subject for check in checks if check.verdict is Verdict.FAILED]
    verdict = f"These checks failed: {', '.join(failed)}." if failed else "All checks passed."
    return f"{verdict}\n\nThe report is {path}."


def _check_in_excel(click: Click, path: Path) -> Iterator[Check]:
    template(path, sample=True)
    trials: dict[str, Callable[[LiveBook], str]] = {"Refresh": _try_refresh, "Cells": _try_cells}
    if not dialects.ON_MAC:
        trials["Worksheet functions"] = _try_functions
    with closing(click.app.books.open(path)) as opened:
        for subject, trial in trials.items():
            report(f"Self-test: {subject}")
            try:
                problem = trial(LiveBook(opened))
            except Exception as fault:
                problem = explain(fault)
            yield Check.of(subject, not problem, trial.__doc__ or "", problem)


def _try_refresh(book: LiveBook) -> str:
    """A refresh in Excel gives the same plan as the command."""
    by_command = _cells(book, "Plan")
    book.sheet("Forecast").range("A2:J9").clear_contents()
    plan = refresh_book(book, {}, Findings())
    written = [row[0] for row in _cells(book, "Forecast")[1:]]
    if _cells(book, "Plan") != by_command or written != plan.tables["Forecast"]["Item"].tolist():
        return "A refresh in Excel gave another plan than the command."
    return ""


def _try_cells(book: LiveBook) -> str:
    """Codes, dates, currency and error cells come back as they were written."""
    sent = [*LABELS, datetime.datetime(2025, 2, 1), 1.234567, CellError("#DIV/0!")]
    sheet = book.add_table("Cells", pd.DataFrame({"Sent": pd.Series(sent, dtype=object)}))
    for row, number_format in enumerate(("yyyy-mm-dd", "$0.00"), len(LABELS) + 2):
        book.dialect.set_number_format(sheet.range((row, 1)), number_format)
    received = [row[0] for row in _cells(book, sheet.name)[1:]]
    return "" if received == sent else f"Wrote {sent}, and read back {received}."


def _try_functions(book: LiveBook) -> str:
    """DS_FORECAST in a cell gives Python's numbers, IFERROR catches a fault, and DS_WHY explains it."""
    sheet = book.add_table("Functions", pd.DataFrame(HISTORY))
    formulas = ["=SUM(DS_FORECAST(A2:X2,3))", '=IFERROR(DS_FORECAST(A2:X2,-1),"caught")', "=DS_WHY(A6)"]
    for row, formula in enumerate(formulas, 4):
        book.put(sheet.name, {Cell(row, 0): Entry(formula=formula)})
    sheet.api.Calculate()
    total, caught, why = sheet.range("A5:A7").value
    expected = sum(DS_FORECAST(Grid.from_rows(HISTORY), Grid.from_rows([[3.0]])).rows[0])
    if isinstance(total, float) and np.isclose(total, expected) and caught == "caught" and "Horizon" in str(why):
        return ""
    return f"Expected {expected:g}, caught and a reason; found {total}, {caught} and {why}. Is the add-in loaded?"


def _cells(book: LiveBook, sheet: str) -> list[list[object]]:
    return book.read_selected(book.used(sheet)).rows()
