"""The hidden Layout sheet: which sheets are ours, and what the last refresh put on them."""

from base64 import b64decode, b64encode
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import NamedTuple

import pandas as pd

from demandsheet.workbook.book import Book
from demandsheet.workbook.sheet_cells import SheetCells
from demandsheet.workbook.sheets import FIRST_SHEETS, LAYOUT, SHEETS, Owner

_SEPARATOR = "|"
_PIECE = 8_000  # characters: Excel takes no longer text within an array


class Written(NamedTuple):
    """What the last refresh put on a sheet."""

    rows: int
    headings: tuple[str, ...]  # on a sheet that the user fills, those that it has been given
    checksums: tuple[str, ...] = ()  # one for each heading; on a sheet that the user fills, one of the whole export
    row_checksums: bytes = b""
    fingerprint: str = ""  # of a sheet that the user fills, as the refresh left it


def empty_layout() -> dict[str, Written]:
    """As in the template."""
    listed = (name for name, sheet in SHEETS.items() if sheet.owner is Owner.USER or name not in FIRST_SHEETS)
    return {name: Written(0, SHEETS[name].headings) for name in listed}


def layout_table(layout: Mapping[str, Written]) -> pd.DataFrame:
    """`layout` is by the names on the tabs. The checksums of rows come last, in pieces."""
    rows: list[tuple[str, int | None, str, str, str]] = [
        (tab, each.rows, _SEPARATOR.join(each.headings), _SEPARATOR.join(each.checksums), each.fingerprint)
        for tab, each in layout.items()
    ]
    for tab, each in layout.items():
        text = b64encode(each.row_checksums).decode()
        rows += [(tab, None, "", text[start : start + _PIECE], "") for start in range(0, len(text), _PIECE)]
    return pd.DataFrame(rows, columns=SHEETS[LAYOUT].headings)


def read_layout(book: Book) -> dict[str, Written]:
    """By the sheets' own names, for the tabs that stand for them now."""
    texts = SheetCells.of(book, LAYOUT).grid.texts()[1:]
    rows = [[*row, ""][:5] for row in texts.tolist() if len(row) >= 4]  # format 1 has no fingerprints
    sheets, layout = {book.tab(sheet).casefold(): sheet for sheet in SHEETS}, {}
    for tab, count, *lists, left in rows:
        if count.isdecimal() and tab.casefold() in sheets:
            headings, checksums = (tuple(filter(None, joined.split(_SEPARATOR))) for joined in lists)
            pieces = "".join(row[3] for row in rows if row[:2] == [tab, ""])
            layout[sheets[tab.casefold()]] = Written(
                int(count), headings, checksums, _decoded(pieces, int(count)), left
            )
    return layout


def presumed(cells: SheetCells, coming: Iterable[str] = ()) -> Written:
    """Without a record of the last refresh, every full row under the usual headings is taken for ours."""
    return Written(cells.extent.rows - 1, (*SHEETS[cells.grid.sheet].headings, *coming))


def _decoded(text: str, rows: int) -> bytes:
    """Nothing, if someone has changed it."""
    with suppress(ValueError):
        if len(decoded := b64decode(text)) == 8 * rows:
            return decoded
    return b""
