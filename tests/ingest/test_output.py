import csv
import errno
import gzip
import os
import sys

import numpy as np
import openpyxl
import pandas as pd
import pytest

from demandsheet import InputError
from demandsheet.io.atomic import replacing
from demandsheet.io.output import check_output, write_table

CODES = ["00123", "=1+1", "+4", "-2", "@SUM(A1)", "{=A1}", "'=x", 'a "b", c', "two\nlines", "x;=1", "Größe"]
GUARDED = ["00123", "'=1+1", "'+4", "'-2", "'@SUM(A1)", "{=A1}", "''=x", *CODES[7:]]
TABLE = pd.DataFrame({"item": CODES, "date": pd.Timestamp("2025-03-01"), "forecast": [np.nan, *range(-1, 9)]})


@pytest.mark.parametrize(("name", "separator"), [("a.csv", ","), ("a.TSV", "\t"), ("a.csv.gz", ",")])
@pytest.mark.parametrize("raw", [False, True])
def test_text_files_as_the_csv_module_reads_them(tmp_path, name, separator, raw):
    write_table(TABLE, tmp_path / name, raw)
    with (gzip.open if name.endswith("gz") else open)(tmp_path / name, "rt", encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file, delimiter=separator))
    assert [row["item"] for row in rows] == (CODES if raw else GUARDED)
    assert [row["forecast"] for row in rows[:3]] == ["", "-1", "0"]
    assert rows[0]["date"] == "2025-03-01"


def test_a_sheet_holds_no_formula(tmp_path):
    write_table(TABLE, tmp_path / "a.xlsx")
    cells = openpyxl.load_workbook(tmp_path / "a.xlsx").active["A"][1:]
    assert [(cell.value, cell.data_type) for cell in cells] == [(code, "s") for code in CODES]


def test_an_input_is_not_replaced_without_force(tmp_path):
    sales = tmp_path / "sales.csv"
    sales.write_text("x")
    with pytest.raises(InputError, match="--force"):
        check_output(tmp_path / "." / "sales.csv", [None, sales], force=False)
    check_output(sales, [sales], force=True)


def test_a_failed_write_leaves_the_old_file_and_no_draft(tmp_path):
    target = tmp_path / "plan.csv"
    target.write_text("old")
    with pytest.raises(OSError, match="No space left. Nothing was changed"), replacing(target) as draft:  # noqa: RUF043
        draft.write_text("half")
        raise OSError(errno.ENOSPC, "No space left")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_drafts_that_a_killed_process_left_are_cleared(tmp_path):
    names = ".demandsheet-0123456789ab.tmp", ".demandsheet-notes.tmp", ".demandsheet-ba9876543210.tmp"
    for name in names:
        (tmp_path / name).touch()
    for name in names[:2]:
        os.utime(tmp_path / name, (0, 0))
    write_table(TABLE, tmp_path / "a.csv")
    assert {path.name for path in tmp_path.iterdir()} == {"a.csv", *names[1:]}


@pytest.mark.skipif(sys.platform == "win32" or os.geteuid() != 0, reason="only root may give a file away")
def test_a_groups_rights_do_not_pass_to_another(tmp_path, monkeypatch):
    def refuse(*arguments):
        raise PermissionError

    (path := tmp_path / "a.csv").touch()
    path.chmod(0o664)
    os.chown(path, -1, 5678)
    monkeypatch.setattr(os, "chown", refuse)
    write_table(TABLE, path)
    assert path.stat().st_mode & 0o777 == 0o644
