"""Addresses, and the edits to a formula's text that Excel would make when cells move or headings change."""

import re
from collections.abc import Callable, Mapping

from xlsxwriter.utility import xl_cell_to_rowcol, xl_col_to_name, xl_rowcol_to_cell

from demandsheet.workbook.book import Cell

# Texts, quoted sheet names and table columns are matched first, so that nothing inside them counts as an address.
_QUOTED = r""""[^"]*"|'[^']*'"""
_BRACKETS = r"\[(?:'.|[^\[\]']|\[(?:'.|[^\[\]'])*\])*\]"
_ADDRESS = re.compile(
    rf"{_QUOTED}|{_BRACKETS}|(?<![\w.$])(?:"
    r"(?P<column>\$?[A-Z]{1,3})(?P<row>\$?\d+)|(?P<columns>\$?[A-Z]{1,3}:\$?[A-Z]{1,3})|(?P<rows>\$?\d+:\$?\d+)"
    r")(?![\w(!\[.])"
)
_TABLE_COLUMN = re.compile(r"\[(@?)((?:'.|[^\[\]'])+)\]")


def address(cell: Cell) -> str:
    """Cell(0, 0) is A1."""
    return xl_rowcol_to_cell(cell.row, cell.column)


def cell_at(name: str) -> Cell:
    """A1 is Cell(0, 0)."""
    return Cell(*xl_cell_to_rowcol(name))


def corners(cells: str) -> list[Cell]:
    """The first and last cell of a range such as A1:C9, or of a single cell."""
    names = cells.split(":")
    return [cell_at(names[0]), cell_at(names[-1])]


def shifted(formula: str, rows: int, columns: int = 0) -> str:
    """The formula as it reads when copied that far down and to the right."""

    def row(name: str) -> str:
        return name if name[0] == "$" else str(int(name) + rows)

    def column(name: str) -> str:
        return name if name[0] == "$" or not columns else xl_col_to_name(cell_at(f"{name}1").column + columns)

    def both_ends(span: str, move: Callable[[str], str]) -> str:
        return ":".join(map(move, span.split(":")))

    def moved(found: re.Match[str]) -> str:
        if found["row"]:
            return column(found["column"]) + row(found["row"])
        if found["columns"]:
            return both_ends(found["columns"], column)
        return both_ends(found["rows"], row) if found["rows"] else found[0]

    return _ADDRESS.sub(moved, formula)


def keeps_to_row(formula: str, row: int) -> bool:
    """Whether every relative address in the formula lies in that row, counted from 0."""
    named = (name for found in _ADDRESS.finditer(formula) for name in (found["row"] or found["rows"] or "").split(":"))
    return all(int(name) == row + 1 for name in named if name.isdigit())


def is_constant(formula: str) -> bool:
    """Whether it is only arithmetic on numbers, as people type a figure that they have yet to add up."""
    return bool(re.fullmatch(r"=[-+*/^%().\d\s]+", formula))


def renamed(formula: str, table: str, headings: Mapping[str, str | None], inside: bool = False) -> str:
    """The formula after a table's columns got new `headings`; None stands for a column that is gone.

    `inside` the table, a reference need not name it.
    """

    def reference(found: re.Match[str]) -> str:
        if not found["columns"] or not (found["table"].casefold() == table.casefold() or inside > bool(found["table"])):
            return found[0]
        if any(headings.get(name, name) is None for _, name in _TABLE_COLUMN.findall(found["columns"])):
            return "#REF!"
        return _TABLE_COLUMN.sub(lambda column: f"[{column[1]}{headings.get(column[2], column[2])}]", found[0])

    return re.sub(rf"{_QUOTED}|(?P<table>[\w.]*)(?P<columns>{_BRACKETS})", reference, formula)


def changed_headings(old: list[str], new: list[str]) -> dict[str, str | None]:
    """For `renamed`. As in Excel, a reference stays with its column when the heading changes."""
    before, after = ([heading for heading in each if heading[:4].isdigit()] for each in (old, new))
    # The first period's column goes on to the first period; any other is known by its heading while that exists.
    changing: dict[str, str | None] = dict.fromkeys(before) | dict(zip(before, after, strict=False))
    now = {at: heading for at, heading in enumerate(new) if heading not in old and heading not in changing.values()}
    changing |= {each: now.get(at) for at, each in enumerate(old) if each not in new and each not in changing}
    return {heading: becomes for heading, becomes in changing.items() if becomes != heading}
