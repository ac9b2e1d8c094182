"""What the add-in's VBA calls on Windows, as xlwings UDFs. Neither raises: a fault is part of the answer."""

import atexit
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import xlwings as xw

from demandsheet.core.errors import InputError
from demandsheet.core.findings import Findings
from demandsheet.core.progress import listening
from demandsheet.excel.cells import ERROR_NUMBERS, CellRows, from_excel
from demandsheet.excel.faults import explain, in_words, without_flags
from demandsheet.io.grid import CellError, Grid

NOTE_CHARACTERS = 2_000

if sys.platform == "win32":
    # At exit xlwings would end every Excel that shows no workbook, such as another program's.
    atexit.unregister(xw._xlwindows.cleanup)


@xw.func
@xw.arg("files", "raw")
@xw.ret("raw")
def press(button: str, files: Sequence[str] | None) -> CellRows:
    """The message to show, if any, and whether it reports a failure."""
    from demandsheet.excel.buttons import press

    book = xw.Book.caller()
    showing = None if book.name.lower().endswith(".xlam") else book
    return [list(press(button, book.app, showing, [Path(file) for file in files or ()]))]


@xw.func
@xw.arg("arguments", "raw")
@xw.ret("raw")
def calculate(name: str, arguments: Sequence[Sequence[Any]]) -> CellRows:
    """The cells to spill, with an error value as its number, and then a row that starts with the note for DS_WHY.

    Each argument is its values, and the sheet, row and column where they start.
    """
    try:
        from demandsheet.excel.functions import FUNCTIONS

        with listening(lambda stage, share_done: None):  # Excel takes no calls while it calculates
            spill = FUNCTIONS[name](*(_grid(*argument) for argument in arguments))
        rows = [[ERROR_NUMBERS[cell.text] if type(cell) is CellError else cell for cell in row] for row in spill.rows]
        note = _note(spill.findings)
    except Exception as fault:
        rows, note = [[ERROR_NUMBERS["#VALUE!"]]], explain(fault)
        if isinstance(fault, InputError) and not fault.place.sheet:  # a value typed into the formula is in no cell
            note = fault.problem
    return [*rows, [without_flags(note)[:NOTE_CHARACTERS], *[""] * (len(rows[0]) - 1)]]


def _grid(values: Any, sheet: str, row: int, column: int) -> Grid:
    return Grid.from_rows(from_excel(values), "", sheet, row - 1, column - 1)


def _note(findings: Findings) -> str:
    gravest_first = sorted(findings, key=lambda found: not found.warning)
    return " ".join(map(in_words, gravest_first)) or "Nothing to report."
