"""The recipes of CONTRIBUTING.md, followed in a copy of the package."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import demandsheet

PLANT = '    plant: str | None = option(None, text, "read", "The column that names the plant.")\n'
CAPACITY = 'Spec("Capacity", (*SCOPE, DATE, Column("Limit", "number", lowest=0)), required=("Date", "Limit"))'
USE = """
import demandsheet, openpyxl, pandas as pd, pytest

def type_on(path, sheet, **cells):
    book = openpyxl.load_workbook(path)
    headings = [cell.value for cell in book[sheet][1]]
    for heading, value in cells.items():
        book[sheet].cell(2, headings.index(heading) + 1).value = value
    book.save(path)

months = pd.date_range("2024-01-01", periods=12, freq="MS")
rows = pd.MultiIndex.from_product([["A"], ["N", "S"], ["P1", "P2"], months], names=["Item", "Branch", "Works", "Date"])
sales = rows.to_frame(index=False).assign(Quantity=10)
items = pd.DataFrame({"Item": "A", "Branch": "N", "Plant": ["P1", "P2"], "On hand": [100, 150]})
given = {"items": items, "model": "naive", "horizon": 1, "as_of": "2025-01-01"}

assert not any("Plant" in demandsheet.plan(sales, **given).tables[sheet] for sheet in ("Plan", "Backorders"))
plan = demandsheet.plan(sales, "plan.xlsx", plant="Works", **given)
assert plan.tables["Backorders"]["On hand"].tolist()[:2] == [100, 150]
type_on("plan.xlsx", "Plan", **{"2025-01-01": 15})
demandsheet.refresh("plan.xlsx")
north, south = demandsheet.split("plan.xlsx", "branches")
type_on(south, "Plan", **{"2025-01-01": 20})
demandsheet.merge("plan.xlsx", south)
exported = demandsheet.export("plan.xlsx")[["branch", "plant", "quantity"]].values.tolist()
assert exported == [["N", "P1", 15], ["N", "P2", 10], ["S", "P1", 20], ["S", "P2", 10]]

type_on("plan.xlsx", "Capacity", Plant="P1", Date="2025-01-01", Limit="lots")
with pytest.raises(demandsheet.InputError, match="sheet Capacity, cell E2: 'lots' is not a number"):
    demandsheet.refresh("plan.xlsx")
"""


def test_a_further_key_and_a_further_input_sheet_take_a_few_lines(tmp_path):
    package = shutil.copytree(Path(demandsheet.__file__).parent, tmp_path / "demandsheet")

    def add(file, lines, before):
        text = (package / file).read_text(encoding="utf-8")
        assert text.count(before) == 1
        (package / file).write_text(text.replace(before, lines + before), encoding="utf-8")

    add("core/keys.py", 'KEYS += ("Plant",)\nSTOCK_KEYS += ("Plant",)\n', before="CATEGORY = ")
    add("core/settings.py", PLANT, before="    category: ")
    add("ingest/schemas.py", f"{CAPACITY}, ", before="OVERRIDES, BUDGET)")

    environment = os.environ | {"PYTHONPATH": str(tmp_path)}
    rebuild = [sys.executable, "-m", "templates.planning"]
    subprocess.run(rebuild, env=environment, cwd=Path(__file__).parents[2], check=True)
    subprocess.run([sys.executable, "-c", USE], env=environment, cwd=tmp_path, check=True)
