"""The workbook at full size: time and memory, a recalculation in LibreOffice, and a real workbook's other parts.

python benchmarks/workbook.py --data ../shared [timing] [recalculation] [foreign]
"""

import argparse
import shutil
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from costs import run_command
from python_calamine import CalamineWorkbook

from demandsheet.workbook.saving import editing

sys.path.insert(0, str(Path(__file__).parents[1]))
from tests.workbook.format_rules import check_workbook
from tests.workbook.programs import parts, saved_by_libreoffice

ITEMS, MONTHS = 10_000, 72
RETAIL = Path("data", "online_retail_order_lines.csv.gz")


def measured(*arguments: object) -> str:
    cost = run_command(arguments)
    return f"{cost.wall:.1f} | {cost.cpu:.1f} | {cost.megabytes:.0f}"


def write_generated(path: Path) -> None:
    random, months = np.random.default_rng(0), pd.date_range("2019-01-01", periods=MONTHS, freq="MS")
    rates = random.lognormal(3, 1.2, (ITEMS, 1)) * (1 + 0.3 * np.sin(np.arange(MONTHS) * np.pi / 6))
    rows = pd.MultiIndex.from_product([[f"P{item:05}" for item in range(ITEMS)], months], names=["item", "date"])
    pd.DataFrame({"quantity": random.poisson(rates).ravel()}, rows).to_csv(path)


def timing(data: Path, folder: Path) -> None:
    write_generated(folder / "monthly.csv")
    measured("template", "--sample", "-o", folder / "warm.xlsx")  # so that compiling is not counted
    print("\n| input | command | wall s | CPU s | peak MB |\n|---|---|---|---|---|")
    inputs = {"Online Retail order lines": data / RETAIL, f"{ITEMS:,} items × {MONTHS} months": folder / "monthly.csv"}
    for name, sales in inputs.items():
        book = folder / f"{sales.stem}.xlsx"
        for command in ("forecast", sales, "-o", folder / "out.csv"), ("plan", sales, "-o", book), ("refresh", book):
            print(f"| {name} | {command[0]} | {measured(*command)} |", flush=True)


def cells(path: Path) -> dict[str, pd.DataFrame]:
    book = CalamineWorkbook.from_path(path)
    options = {"skip_empty_area": False, "preserve_errors": True}
    sheets = {name: book.get_sheet_by_name(name, load_merged_cells=False) for name in book.sheet_names}
    return {name: pd.DataFrame(sheet.to_python(**options)) for name, sheet in sheets.items()}


def compare(label: str, before: dict[str, pd.DataFrame], after: dict[str, pd.DataFrame]) -> None:
    compared = different = 0
    for name, sheet in before.items():
        old, new = (frame.fillna("").to_numpy(object).ravel() for frame in sheet.align(after[name]))
        unlike = [(one, other) for one, other in zip(old, new, strict=True) if one != other]
        numbers = (isinstance(one, float) and isinstance(other, float) for one, other in unlike)
        different += sum(not (both and np.isclose(*pair, 1e-12)) for both, pair in zip(numbers, unlike, strict=True))
        compared += int((old != "").sum())
    print(f"| {label} | {compared:,} | {different:,} |", flush=True)


def recalculation(data: Path, folder: Path) -> None:
    book = folder / "retail.xlsx"
    measured("plan", data / RETAIL, "-o", book)
    planned = cells(book)
    print("\n| Online Retail workbook | cells | changed |\n|---|---|---|")
    compare("recalculated by LibreOffice", planned, cells(saved_by_libreoffice(folder / "copy", book)[0]))
    measured("refresh", book)
    # These two tell how the export was read, which a refresh does not do again.
    compare("refreshed", {name: planned[name] for name in planned.keys() - {"Checks", "Layout"}}, cells(book))


def foreign(data: Path, folder: Path) -> None:
    """Refill the table that a real workbook's pivots, slicers and charts rest on, with one row more."""
    path = Path(shutil.copyfile(data / "real-files" / "dashboard_pivots_macros.xlsm", folder / "dashboard.xlsm"))
    before = parts(path)
    with editing(path) as book:
        sheet = book.sheets[0]
        _, headings, *rows = book.read(sheet).rows()
        book.fill(sheet, pd.DataFrame([*rows, rows[0]], columns=headings), book.extent(sheet))
    check_workbook(path)
    after = parts(path)
    changed = [name for name in before if before[name] != after.get(name)]
    print(f"\n{len(before) - len(changed)} of {len(before)} parts are unchanged. The others: {', '.join(changed)}.")


def main() -> None:
    runs = {run.__name__: run for run in (timing, recalculation, foreign)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("parts", nargs="*", default=list(runs))
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        for name in arguments.parts:
            runs[name](arguments.data, Path(folder))


if __name__ == "__main__":
    main()
