"""Splitting against refreshing, and three planning cycles on real sales with stores as branches.

python benchmarks/branches.py --data ../shared [timing] [cycles]
"""

import argparse
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd

import demandsheet

BRANCHES = 50
ITEMS = 10_000
MONTHS = 36
PAST_CYCLES = 8  # as many as the Archive holds at this size


def timed(call: Callable[[], object]) -> str:
    wall, cpu = time.perf_counter(), time.process_time()
    call()
    return f"{time.perf_counter() - wall:.1f} | {time.process_time() - cpu:.1f}"


def generated(months: int) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Made-up monthly sales and item data: every branch sells the same range."""
    random, rows = np.random.default_rng(0), np.arange(ITEMS)
    codes = pd.DataFrame({"Item": [f"P{row // BRANCHES:04}" for row in rows]})
    codes["Branch"] = [f"Store {row % BRANCHES:02}" for row in rows]
    season = 1 + 0.3 * np.sin(np.arange(months) * np.pi / 6)
    dates = pd.date_range("2021-01-01", periods=months, freq="MS").strftime("%Y-%m-%d")
    sales = pd.DataFrame(random.poisson(random.lognormal(3, 1.2, (ITEMS, 1)) * season), columns=dates)
    items = {"Category": [f"C{row // BRANCHES % 10}" for row in rows], "Price": 9.5, "Cost": 6.0}
    items |= {"On hand": random.integers(0, 200, ITEMS), "Lead time days": 30}
    return codes.join(sales), codes.assign(**items)


def timing(folder: Path) -> None:
    sales, items = generated(MONTHS + PAST_CYCLES)
    book, first = folder / "generated.xlsx", sales.iloc[:, : 2 + MONTHS]
    demandsheet.plan(first, book, items=items)
    print(f"\n| {ITEMS:,} items in {BRANCHES} branches, 12 months ahead | wall s | CPU s |\n|---|---|---|")
    print(f"| refresh | {timed(lambda: demandsheet.refresh(book))} |", flush=True)
    print(f"| split | {timed(lambda: demandsheet.split(book, folder / 'generated'))} |")
    print(f"| merge of all files | {timed(lambda: demandsheet.merge(book, folder / 'generated'))} |")
    print(f"| export | {timed(lambda: demandsheet.export(book))} |", flush=True)
    for month in sales.columns[2 + MONTHS :]:
        demandsheet.refresh(book, sales=sales[["Item", "Branch", month]], model="naive")
    print(f"| refresh after {PAST_CYCLES} cycles | {timed(lambda: demandsheet.refresh(book, model='auto'))} |")


def type_over(path: Path, random: np.random.Generator, count: int) -> dict[tuple[str, str, str], float]:
    """Type random numbers into random cells of Plan, with openpyxl."""
    book, typed = openpyxl.load_workbook(path), {}
    headings, *rows = book["Plan"].iter_rows()
    for _ in range(count):
        row, column = rows[random.integers(len(rows))], random.integers(5, len(headings))
        row[column].value = int(random.integers(1, 500)) / 4 + 0.125
        typed[row[0].value, row[1].value, headings[column].value] = row[column].value
    book.save(path)
    return typed


def cycles(data: Path, folder: Path) -> None:
    columns = {"Product": "Item", "Store": "Store", "date": "Date", "quantity": "Quantity", "Division": "Category"}
    sales = pd.read_csv(data / "data" / "vn2_weekly.csv.gz")[list(columns)].rename(columns=columns)
    weeks, book, random = sorted(sales["Date"].unique())[-3:], folder / "vn2.xlsx", np.random.default_rng(1)
    demandsheet.plan(sales[sales["Date"] < weeks[0]], book)
    typed: dict[tuple[str, str, str], float] = {}
    print("\n| vn2 cycle | branch files | typed | Overrides rows | right | still ahead | right on Plan |")
    print("|---|---|---|---|---|---|---|")
    office: set[tuple[str, str, str]] = set()
    for week in weeks:
        ours = type_over(book, random, 20)
        typed, office = typed | ours, office | set(ours)
        demandsheet.refresh(book)
        files = demandsheet.split(book, folder / week)
        for file in sorted(files, key=lambda path: -path.stat().st_size)[:2]:
            typed |= {cell: value for cell, value in type_over(file, random, 20).items() if cell not in office}
        demandsheet.merge(book, files)
        demandsheet.refresh(book, sales=sales[sales["Date"] == week])

        sheets = pd.read_excel(book, ["Overrides", "Plan"], dtype={"Item": str, "Branch": str}, engine="openpyxl")
        kept = {
            (row.Item, row.Branch, f"{row.Date:%Y-%m-%d}"): row.Quantity for row in sheets["Overrides"].itertuples()
        }
        shown = sheets["Plan"].set_index(["Item", "Branch"]).iloc[:, 3:].stack().to_dict()
        ahead = {cell: value for cell, value in typed.items() if cell[2] > week}
        on_overrides = sum(kept.get(cell) == value for cell, value in typed.items())
        on_plan = sum(shown[cell] == value for cell, value in ahead.items())
        print(f"| {week} | {len(files)} | {len(typed)} | {len(kept)} | {on_overrides} | {len(ahead)} | {on_plan} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("parts", nargs="*", default=["timing", "cycles"])
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        if "timing" in arguments.parts:
            timing(Path(folder))
        if "cycles" in arguments.parts:
            cycles(arguments.data, Path(folder))


if __name__ == "__main__":
    main()
