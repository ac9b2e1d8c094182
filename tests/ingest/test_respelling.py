"""Seeded properties: spelling never changes the panel, and no unit goes missing."""

import csv
import datetime
import random

import numpy as np
import pytest

from demandsheet import InputError
from demandsheet.core.findings import Findings
from demandsheet.ingest.ledger.extending import sales_sheet
from demandsheet.ingest.sales.selection import read_selection
from demandsheet.ingest.schemas import SPECS
from demandsheet.ingest.tables import read_table
from demandsheet.io.grid import CellError, Grid
from tests.ingest.exports import LONG, Read, as_grid, days, settings

ROUNDS = 400
CODES = ["007", "7", "NA", "A-1", "Käse, alt", "Mar-01", "1E5", "x y", "45292"]
DATE_FORMS = {
    "MS": ["%Y-%m-%d", "%b-%y", "%Y%m", "%d.%m.%Y", "%m/%d/%Y", "%B %Y"],
    "W-MON": ["%Y-%m-%d", "%G-W%V", "%d/%m/%Y", "%d-%b-%y"],
    "D": ["%Y%m%d", "%m/%d/%Y", "%d %b %Y"],
}
NUMBER_FORMS = [
    str,
    lambda units: f"{units:,.1f}",
    lambda units: f"{units:,.2f}".translate(str.maketrans(",.", ".,")),
    lambda units: f"({-units})" if units < 0 else str(units),
    lambda units: f"{-units}-" if units < 0 else f"{units} ",
]


@pytest.mark.parametrize("seed", range(60))
def test_any_spelling_gives_the_same_panel(tmp_path, seed):
    chance = random.Random(seed)
    every = chance.choice(list(DATE_FORMS))
    dates, items = days("2022-03-01", chance.randint(15, 40), every), chance.sample(CODES, chance.randint(2, 6))
    sold = {(item, day): chance.choice([0, 0, -3.5, 12, 1250, 40.5, 87, 23456]) for item in items for day in dates}
    expected = Read([LONG, *([*key, units] for key, units in sold.items())])

    form, number = chance.choice(DATE_FORMS[every]), chance.choice(NUMBER_FORMS)
    dates = dates[:: chance.choice([1, -1])]
    labels = [day.strftime(form) for day in dates]
    block = [[sold[item, day] for day in dates] for item in items]
    if chance.random() < 0.5:
        items, block = [*items, "Total"], [*block, np.sum(block, axis=0).tolist()]
    rows = [["SKU", *labels], *([item, *map(number, line)] for item, line in zip(items, block, strict=True))]
    layout = chance.choice(["wide", "across", "long"])
    if layout == "across":
        rows = [list(row) for row in zip(*rows, strict=True)]
        rows[0][0] = "Date"
    elif layout == "long":
        lines = [[row[0], label, units] for row in rows[1:] for label, units in zip(labels, row[1:], strict=True)]
        order = chance.sample(range(3), 3)
        rows = [[row[at] for at in order] for row in [["SKU", "Date", "Qty"], *chance.sample(lines, len(lines))]]
    with (tmp_path / "a.csv").open("w", encoding=chance.choice(["utf-8", "utf-8-sig", "utf-16"]), newline="") as file:
        csv.writer(file, delimiter=chance.choice(",;\t")).writerows([["Units sold"], []] * chance.randint(0, 1) + rows)

    on_sheet = sales_sheet(as_grid(tmp_path / "a.csv"), settings(), Findings())
    for read in (Read(tmp_path / "a.csv"), Read(on_sheet)):
        assert (read.sold, read.span, read.totals) == (expected.sold, expected.span, expected.totals)
        np.testing.assert_array_equal(read.demand.history(), expected.demand.history())


@pytest.mark.parametrize("seed", range(40))
def test_units_in_are_used_or_set_aside(seed):
    chance = random.Random(seed)
    dates = days("2024-02-07", chance.randint(40, 130), chance.choice(["D", "3D", "7D"]))
    rows = [
        [
            chance.choice([*"ABCabc" * 3, None]),
            chance.choice([*dates, None]),
            chance.choice([1, 2.5, 40, -7, -90, None, "n/a"]),
        ]
        for _ in range(400)
    ]
    read = Read([LONG, *rows], period=chance.choice([None, "week", "month"]), as_of=chance.choice([None, dates[-5]]))
    assert read.totals.units_in == sum(row[2] for row in rows if isinstance(row[2], int | float))
    assert read.demand.quantity.sum() + read.totals.set_aside == pytest.approx(read.totals.units_in)
    assert read.demand.quantity.min() >= 0


def test_any_cells_are_read_or_refused():
    chance, outcomes = random.Random(5), set()
    months = days(count=4)
    oddities = [
        None,
        "",
        "Total",
        "x Total",
        "Item",
        "Year",
        "Month",
        "Jan",
        "Q1",
        2024,
        202401,
        45292,
        0,
        -1,
        1e300,
        True,
    ]
    oddities += ["1,250", "01/02/2024", CellError("#N/A"), datetime.time(1), "Store", "Price", "Promo", "P1", *months]
    tables = [
        [[*LONG, "Branch"], *(["A", day, 3, "N"] for day in months)],
        [["Item", *months], ["A", 1, 2, 3, 4], ["B", 5, 6, 7, 8]],
        [["Item", "Year", "Jan", "Feb", "Mar"], ["A", 2024, 1, 2, 3]],
        [["Year", "Month", "A", "B"], *([2024, month, 1, 2] for month in (1, 2, 3))],
        [["Item", "Due", "Quantity", "From", "Uplift", "Price"], ["A", months[0], 5, months[1], "20%", 2]],
        [[1, 2, 3], [4, 5, 6]],
    ]
    readers = [
        Read,
        lambda rows: sales_sheet(Grid.from_rows(rows), settings(), Findings()),
        lambda rows: read_selection(Grid.from_rows(rows), settings(), Findings()),
        lambda rows: read_table(Grid.from_rows(rows), chance.choice(list(SPECS.values())), settings(), Findings()),
    ]
    for _ in range(ROUNDS):
        rows = [list(row) for row in chance.choice(tables)]
        for _ in range(chance.choice([1, 2, 4, 12])):
            row = chance.choice(rows)
            row[chance.randrange(len(row))] = chance.choice(oddities)
        rows = [row[: chance.choice([1, 2, 9, 9, 9, 9, 9, 9])] for row in rows[: chance.choice([1, 2, 9, 9, 9, 9])]]
        for reader in readers:
            try:
                reader(rows)
                outcomes.add("read")
            except InputError:
                outcomes.add("refused")
    assert outcomes == {"read", "refused"}
