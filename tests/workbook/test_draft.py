"""A draft foresees what the file will hold, which is what fingerprints and dry runs rest on."""

import datetime

import numpy as np
import openpyxl
import pandas as pd
from hypothesis import given, settings
from hypothesis import strategies as st
from openpyxl.comments import Comment

from demandsheet.core.findings import Findings
from demandsheet.io.grid import Grid
from demandsheet.workbook.book import Cell, Entry, Move
from demandsheet.workbook.checksum import cell_hashes
from demandsheet.workbook.draft import Draft
from demandsheet.workbook.file import FileBook
from demandsheet.workbook.fingerprints import edited_inputs
from demandsheet.workbook.saving import editing
from demandsheet.workbook.sheet_cells import SheetCells
from demandsheet.workbook.sheets import LAYOUT
from demandsheet.workbook.tables import Arrangement

VALUES = [None, 0, 1, True, "1", 1 / 3, -2.5, 4006381333931, 4006381333932, "=A1", "Größe", datetime.date(2025, 3, 1)]
values = st.sampled_from(VALUES[:-1])
dates = st.sampled_from([None, VALUES[-1]])  # in a column of their own: a single cell keeps its column's format
cells = st.builds(Cell, st.integers(1, 8), st.integers(1, 5))


@settings(derandomize=True, max_examples=20, deadline=None)
@given(st.lists(st.tuples(dates, values, values), max_size=6), st.dictionaries(cells, st.builds(Entry, values)))
def test_a_saved_sheet_is_as_foreseen_and_counts_as_unedited(tmp_path_factory, rows, entries):
    path, book = tmp_path_factory.mktemp("draft") / "plan.xlsx", FileBook.from_template()
    draft = Draft(book)
    draft.fill("Sales", pd.DataFrame(rows, columns=list("abc"), dtype=object), draft.extent("Sales"))
    draft.put("Sales", entries)
    Arrangement(draft, [], Findings()).write({})
    assert LAYOUT in draft.written
    foreseen = draft.after("Sales").grid
    draft.commit()
    book.save(path)
    saved = SheetCells.of(FileBook(path), "Sales").grid
    assert np.argwhere(saved.filled).tolist() == np.argwhere(foreseen.filled).tolist()
    assert saved.texts()[saved.filled].tolist() == foreseen.texts()[foreseen.filled].tolist()
    with editing(path) as book:  # so that the cells must tell, and not the file
        book.put("Notes", {Cell(1, 4): Entry("Seen")})
    assert edited_inputs(FileBook(path)) == []


def test_values_differ_unless_only_in_a_fractions_last_digits():
    assert len(set(cell_hashes(Grid.from_rows([VALUES]))[0])) == len(VALUES)
    assert len(set(cell_hashes(Grid.from_rows([[1 / 3, 0.333333333333333]]))[0])) == 1


def test_comments_move_only_with_the_other_writes(workbook):
    commented = openpyxl.load_workbook(workbook)
    commented["Sales"]["A2"].comment = Comment("Checked", "Planner")
    commented.save(workbook)
    draft = Draft(book := FileBook(workbook))
    draft.move_comments("Sales", {Cell(1, 0): Move(Cell(2, 0))})
    rows = draft.read("Sales").rows()
    book.fill("Sales", table := pd.DataFrame(rows[1:], columns=rows[0]), book.extent("Sales"))  # makes any due move
    draft.fill("Sales", table, draft.extent("Sales"))
    assert list(book.comments("Sales")) == [Cell(1, 0)]
    draft.commit()
    assert list(book.comments("Sales")) == [Cell(2, 0)]


def test_a_file_is_as_refreshed_until_any_part_of_it_changes(workbook):
    assert FileBook(workbook).is_as_refreshed
    with editing(workbook) as book:
        book.put("Notes", {Cell(1, 4): Entry("Called the supplier")})
    assert (FileBook(workbook).is_as_refreshed, edited_inputs(FileBook(workbook))) == (False, [])
    with editing(workbook) as book:
        book.put("Items", {Cell(1, 4): Entry(7)})
    assert edited_inputs(FileBook(workbook)) == ["Items"]
