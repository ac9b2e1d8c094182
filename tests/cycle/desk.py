"""A workbook held as lists of rows, and the things that a planner does to one."""

import copy
import datetime

import pandas as pd

from demandsheet.core.findings import Findings
from demandsheet.core.settings import Settings
from demandsheet.io.grid import Grid
from demandsheet.planning.branches.split import branch_plan, branches_of
from demandsheet.workbook.state.branch_file import issued_record, read_returned
from demandsheet.workbook.state.plan import fills, plan_sheets
from demandsheet.workbook.state.record import read_record, record_table

OVERRIDES = ["Item", "Category", "Branch", "Date", "Quantity", "Percent", "By", "Reason", "Period", "Branch quantity"]
JANUARY, FEBRUARY, MARCH = "2026-01-01", "2026-02-01", "2026-03-01"
# Steady sales and the naive model, so that every expected figure can be worked out by hand.
LEVELS = {
    ("A", "North"): 100,
    ("A", "South"): 50,
    ("B", "North"): 300,
    ("B", "South"): 150,
    ("007", "North"): 20,
    ("007", "South"): 10,
}
ITEMS = [["Item", "Category", "Price", "Cost"], ["A", "Tools", 10, 6], ["B", "Tools", 2, 1], ["007", "Toys", 5, 4]]


def sales_rows(levels=LEVELS, first="2024-01-01", last="2025-12-01", step="MS"):
    days = [day.date() for day in pd.date_range(first, last, freq=step)]
    return [[item, branch, day, level] for (item, branch), level in levels.items() for day in days]


class Desk:
    name = "plan.xlsx"

    def __init__(self, sheets=None, **settings):
        self.sheets = sheets or {
            "Sales": [["Item", "Branch", "Date", "Quantity"], *sales_rows()],
            "Items": [list(row) for row in ITEMS],
            "Overrides": [list(OVERRIDES)],
        }
        self.settings = {"model": "naive", "horizon": 3, "correction": "off", "as_of": "2030-01-01", **settings}
        self.findings = Findings()

    def read(self, sheet):
        return Grid.from_rows(self.sheets[sheet], self.name, sheet) if sheet in self.sheets else None

    def write(self, sheet, frame):
        self.sheets[sheet] = Grid.from_frame(frame).rows()

    def refresh(self, returned=(), stop_after=None, **settings):
        """`stop_after` plays a live refresh that fails after so many writes."""
        self.settings |= settings
        self.findings = Findings()
        self.plan = plan_sheets(self.read, Settings().updated(self.settings), self.findings, returned)
        for sheet, frame in list(fills(self.plan, atomic=stop_after is None))[:stop_after]:
            self.write(sheet, frame)
        return self

    def table(self, sheet):
        heading, *rows = self.sheets[sheet]
        return pd.DataFrame(rows, columns=heading, dtype=object).dropna(how="all").infer_objects()

    def row(self, item, branch="North"):
        return next(row for row in self.sheets["Plan"] if row[:2] == [item, branch])

    def shown(self, item, heading, branch="North"):
        return self.row(item, branch)[self.sheets["Plan"][0].index(heading)]

    def type(self, item, heading, value, branch="North"):
        self.row(item, branch)[self.sheets["Plan"][0].index(heading)] = value
        return self

    def override(self, date, **cells):
        cells = {name.capitalize(): value for name, value in cells.items()}
        cells["Date"] = date and datetime.date.fromisoformat(date)
        self.sheets["Overrides"].append([cells.get(heading) for heading in self.sheets["Overrides"][0]])
        return self

    def overrides(self, *headings):
        table = self.table("Overrides")
        table["Date"] = table["Date"].map(lambda day: f"{day:%Y-%m-%d}", na_action="ignore")
        rows = table[list(headings or ("Item", "Branch", "Date", "Quantity"))].astype(object)
        return [tuple(row) for row in rows.where(rows.notna(), None).to_numpy()]

    def take_back(self, item, date, number, **cells):
        """In a branch's file."""
        self.override(date, item=item, **cells).sheets["Overrides"][-1][-1] = number
        return self

    def copy(self):
        return Desk(copy.deepcopy(self.sheets))

    def sell(self, month, levels=LEVELS):
        self.sheets["Sales"] += sales_rows(levels, month, month)
        return self

    def warnings(self):
        return [found for found in self.findings if found.warning]

    def told(self, words):
        """The one finding that has these words."""
        (found,) = (found for found in self.findings if words in found.finding)
        return found

    def branch(self, name):
        branch = next(each for each in branches_of(self.plan) if each.name == name)
        desk = Desk({"Overrides": [list(OVERRIDES)]})
        part = branch_plan(self.plan, branch, Findings())
        for sheet, frame in (part.tables | {"Record": record_table(part.record)}).items():
            desk.write(sheet, frame)
        return desk

    def receive(self, branch, late=False):
        self.findings = Findings()
        record = issued_record(branch.read, "sent.xlsx", read_record(self.read("Record")), late)
        return read_returned(branch.read, "sent.xlsx", record, Settings(), self.findings)

    def merge(self, *branches, late=False):
        return self.refresh([self.receive(branch, late) for branch in branches])
