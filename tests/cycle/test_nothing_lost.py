"""Random rounds of exports, typing, splits and merges on real files, against a plain list of all that was put in."""

import shutil
import tempfile
from collections import Counter
from itertools import count, product
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

import demandsheet
from tests.workbook.programs import edited, records

ROWS = list(product("AB", ("East", "West")))
HORIZON = 3
FIRST, PLANNED = pd.Period("2024-01", "M"), pd.Period("2025-01", "M")

EXPORTS = ["next", "late line", "overlapping", "one item", "again"]


def steps(random):
    """Each is a method of Company, with its argument."""
    often = {"type_in_copy": 4, "merge": 3, "export": 3, "type_in_office": 1, "split": 1}
    for action in random.choices(list(often), list(often.values()), k=12):
        arguments = {"export": random.choice(EXPORTS), "merge": random.choices(range(4), k=random.randint(1, 3))}
        yield action, arguments.get(action, (random.choice("AAB"), random.randrange(1, HORIZON)))


def lines(first, last):
    days = [day for day in pd.date_range(first.start_time, last.end_time) if day.day in (1, 15) or day.is_month_end]
    rows = [(f"{item}{branch}{day:%y%m%d}", item, branch, day, 20 + day.month) for day in days for item, branch in ROWS]
    return pd.DataFrame(rows, columns=["Order", "Item", "Branch", "Date", "Quantity"])


def units(sales):
    return sales.groupby(["Item", "Branch", pd.to_datetime(sales["Date"]).dt.to_period("M")])["Quantity"].sum()


class Company:
    """Only East types, so that people often meet in a cell. No two typed numbers are alike."""

    def __init__(self, folder):
        self.folder, self.book, self.month = folder, folder / "plan.xlsx", PLANNED
        self.sold = self.last_export = lines(FIRST, PLANNED - 1)
        self.numbers = count(101)
        self.issued = folder / "0" / "East.xlsx"
        self.files = {self.issued: []}  # each with the cell, the number typed in it, and the one that stood there
        self.due, self.merged = {}, set()  # number: its cell, for all that head office must have

    def type(self, path, item, step):
        with edited(path) as book:
            headings, *rows = book["Plan"].iter_rows()
            at = len(headings) - HORIZON + step
            cell = next(row for row in rows if (row[0].value, row[1].value) == (item, "East"))[at]
            seen, cell.value = cell.value, next(self.numbers)
        return (item, headings[at].value), cell.value, seen

    def type_in_office(self, where):
        cell, number, _ = self.type(self.book, *where)
        # Head office has the last word on all that it has received for the cell.
        self.due = {other: at for other, at in self.due.items() if at != cell} | {number: cell}

    def type_in_copy(self, where):
        path = shutil.copy(self.issued, self.folder / f"copy {len(self.files)}.xlsx")
        self.files[path] = [self.type(path, *where)]

    def split(self, _):
        self.issued, _ = demandsheet.split(self.book, self.folder / str(len(self.files)))
        self.files[self.issued] = []

    def merge(self, picks):
        paths = [list(self.files)[-1 - pick % len(self.files)] for pick in picks]
        assert not demandsheet.merge(self.book, paths, late=True).refused
        for cell, number, seen in (typed for path in paths for typed in self.files[path]):
            if number not in self.merged:
                self.due[number] = cell
                if seen in self.merged:  # a branch's number, knowingly typed over
                    self.due.pop(seen, None)
                self.merged.add(number)
        self.check()

    def export(self, kind):
        late = self.sold.iloc[[30]].assign(Order=f"late {len(self.sold)}", Quantity=7)
        late["Date"] += pd.Timedelta(days=self.month.month)
        new = lines(self.month, self.month)
        sales = {
            "next": new,
            "late line": pd.concat([late, new]),
            "overlapping": pd.concat(
                [self.sold[self.sold["Date"] >= (self.month - 1).start_time.replace(day=15)], new]
            ),
            "one item": self.sold[self.sold["Item"] == "A"],
            "again": self.last_export,
        }[kind]
        before = self.book.read_bytes()
        try:
            demandsheet.refresh(self.book, sales=sales)
        except demandsheet.InputError:
            assert kind == "one item"
            assert self.book.read_bytes() == before
            return
        self.sold, self.last_export = pd.concat([self.sold, sales]).drop_duplicates("Order"), sales
        self.month += 0 if kind in ("one item", "again") else 1
        self.check()

    def check(self):
        assert units(pd.DataFrame(records(self.book, "Sales"))).to_dict() == units(self.sold).to_dict()
        rows = records(self.book, "Overrides")
        kept = {
            row[heading]: (row["Item"], f"{row['Date']:%Y-%m-%d}")
            for row, heading in product(rows, ("Quantity", "Branch quantity"))
        }
        assert kept.items() >= self.due.items()
        plan = {row["Item"]: row for row in records(self.book, "Plan") if row["Branch"] == "East"}
        rivals = Counter(cell for number, cell in kept.items() if number)
        for number, (item, date) in self.due.items():
            if date in plan[item] and rivals[item, date] == 1:
                assert plan[item][date] == number


@pytest.fixture(scope="module")
def start(tmp_path_factory):
    folder = tmp_path_factory.mktemp("company")
    demandsheet.plan(lines(FIRST, PLANNED - 1), folder / "plan.xlsx", model="naive", period="month", horizon=HORIZON)
    demandsheet.split(folder / "plan.xlsx", folder / "0")
    return folder


@pytest.mark.filterwarnings("ignore::UserWarning")
@settings(max_examples=6, derandomize=True, deadline=None, database=None, phases=[Phase.generate])
@given(st.randoms(use_true_random=True).map(steps).map(list))
def test_no_sequence_loses_a_unit_of_history_or_a_typed_number(start, sequence):
    with tempfile.TemporaryDirectory() as folder:
        company = Company(shutil.copytree(start, Path(folder) / "company"))
        for action, argument in sequence:
            getattr(company, action)(argument)
        company.merge(range(len(company.files)))
