import random

import pytest
from openpyxl.formula.translate import Translator

from demandsheet.workbook.formulas import changed_headings, keeps_to_row, renamed, shifted

OPERANDS = ["A5", "$B$7", "C$9", "$D11", "AB20:AC30", "E:F", "$E:$F", "7:9", "Own!G8", "'Q1 A1'!H6", '"A1"', "1E5"]


def test_shifting_agrees_with_openpyxl():
    chance = random.Random(1)
    for _ in range(200):
        formula = "=LOG10({})+SUM({},{})".format(*chance.choices(OPERANDS, k=3))
        rows, columns = chance.randint(-4, 50), chance.randint(0, 30)
        assert shifted(formula, rows, columns) == Translator(formula, "A1").translate_formula(None, rows, columns)


def test_a_table_column_is_no_address():
    assert shifted("=Plan[[#This Row],[Q1]]+Q1", 2) == "=Plan[[#This Row],[Q1]]+Q3"


@pytest.mark.parametrize(("formula", "keeps"), [("=F5*$H$1", True), ("=SUM(F:F)", True), ("=SUM(F2:F9)", False)])
def test_keeping_to_a_row(formula, keeps):
    assert keeps_to_row(formula, 4) == keeps


def test_references_roll_with_the_periods():
    changes = changed_headings(["Item", "2025-01-01", "2025-02-01", "2025-03-01"], ["Item", "2025-02-01", "2025-03-01"])
    formula = '=SUM(Plan[[#This Row],[2025-01-01]:[2025-02-01]])&"Plan[2025-01-01]"&OldPlan[2025-01-01]'
    assert renamed(formula, "Plan", changes) == formula.replace(
        "[2025-01-01]:[2025-02-01]", "[2025-02-01]:[2025-03-01]"
    )
    assert renamed("=[@[2025-01-01]]", "Plan", changes, inside=True) == "=[@[2025-02-01]]"
    assert renamed("=SUM(Plan[2025-03-01])", "Plan", changes) == "=SUM(#REF!)"


def test_references_keep_their_period_when_a_key_comes_or_goes():
    plain, by_channel = ["Item", "Note", "2025-01-01"], ["Item", "Channel", "Note", "2025-02-01"]
    assert changed_headings(plain, by_channel) == {"2025-01-01": "2025-02-01"}
    assert changed_headings(by_channel, plain) == {"2025-02-01": "2025-01-01", "Channel": None}
