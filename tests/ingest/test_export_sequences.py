"""Whatever exports arrive, in whatever order, Sales holds each unit that they delivered exactly once.

The answer comes from a ledger kept here by line, which knows what an export cannot say: which line is which.
"""

import datetime
from collections import Counter
from typing import NamedTuple

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, Phase, given
from hypothesis import settings as examples
from hypothesis import strategies as st

from demandsheet import InputError
from demandsheet.core.findings import Findings
from demandsheet.ingest.ledger import extending, sales_sheet
from demandsheet.ingest.sales.records import read_records
from demandsheet.io.grid import Grid
from tests.ingest.exports import settings, with_export

START, MONTHS = datetime.date(2024, 1, 1), 5
KEYS = [(item, branch) for item in "ABC" for branch in ("North", "South")]
SETTINGS = settings(period="month")
STEPS = st.lists(
    st.tuples(
        st.sampled_from(["next", "late", "overlap", "corrected", "item", "branch", "zeros", "again"]),
        st.integers(0, 999),
    ),
    min_size=1,
    max_size=6,
)


class Line(NamedTuple):
    Order: str
    Item: str
    Branch: str
    Date: datetime.date
    Quantity: int


def month_start(number):
    return (pd.Timestamp(START) + pd.DateOffset(months=number)).date()


class Firm:
    def __init__(self, seed, busy):
        self.random, self.busy, self.lines, self.months = np.random.default_rng(seed), busy, {}, 0
        for _ in range(MONTHS):
            self.trade_a_month()

    def sell(self, key, day, units):
        line = Line(f"SO{len(self.lines)}", *key, day, int(units))
        self.lines[line.Order] = line
        return line

    def trade_a_month(self):
        self.months += 1
        days = pd.bdate_range(month_start(self.months - 1), month_start(self.months), inclusive="left").date
        return [
            self.sell(key, day, self.random.integers(1, 30))
            for day in days
            for key in KEYS
            for _ in range(max(self.random.poisson(self.busy), key[0] == "A"))
        ]

    def since(self, day):
        return sorted((line for line in self.lines.values() if line.Date >= day), key=lambda line: line.Date)


def as_export(lines, layout):
    frame = pd.DataFrame(lines).astype({"Date": "M8[s]"})
    if layout in ("long", "wide"):
        frame["Date"] = frame["Date"].dt.to_period("M").dt.start_time
        frame = frame.groupby(["Item", "Branch", "Date"], as_index=False)["Quantity"].sum()
    if layout == "wide":
        frame = frame.pivot(index=["Item", "Branch"], columns="Date", values="Quantity").reset_index()
    return Grid.from_frame(frame.drop(columns="Order") if layout == "unnumbered" else frame)


def held(sheet):
    records, units = read_records(Grid.from_frame(sheet), SETTINGS, Findings()), Counter()
    rows, months = records.codes.rows[records.usable], records.days[records.usable].astype("M8[M]")
    for row, month, amount in zip(rows, months, records.units[records.usable], strict=True):
        units[records.codes.index["Item"][row], records.codes.index["Branch"][row], str(month)] += amount
    return units


def delivered(lines):
    units = Counter()
    for line in lines:
        units[line.Item, line.Branch, f"{line.Date:%Y-%m}"] += line.Quantity
    return units


def next_export(firm, step, number, totals, last):
    """Totals are of whole months, and a late line reaches them as its month's new total."""
    earlier = START + datetime.timedelta(number % (28 * firm.months - 20))
    earlier = earlier.replace(day=1) if totals else earlier
    if step == "late":
        late = firm.sell(KEYS[number % len(KEYS)], earlier, 100 + len(firm.lines))
        with_it = [line for line in firm.lines.values() if delivered([line]).keys() == delivered([late]).keys()]
        return [*(with_it if totals else [late]), *firm.trade_a_month()]
    if step == "corrected":
        first = month_start(number % firm.months)
        usual = [line for line in firm.since(first) if line.Quantity < 100]
        wrong = usual[number % len(usual)]
        firm.lines[wrong.Order] = wrong._replace(Quantity=wrong.Quantity + 1)
        return firm.since(first)
    if step in ("next", "overlap"):
        month = firm.trade_a_month()
        return month if step == "next" else firm.since(earlier)
    if step == "zeros":
        return [line._replace(Quantity=0) for line in firm.since(earlier)]
    if step == "again":
        return last
    return [line for line in firm.since(earlier) if (line.Item == "B" if step == "item" else line.Branch == "South")]


@pytest.mark.parametrize(
    ("first", "later", "limits"),
    [
        ("numbered", "numbered", {}),
        ("unnumbered", "unnumbered", {}),
        ("numbered", "numbered", {"MANY_ROWS": 50}),
        ("numbered", "numbered", {"MANY_ROWS": 50, "ROOM": 400}),
        ("long", "long", {}),
        ("wide", "wide", {}),
        ("wide", "long", {}),
        ("long", "numbered", {}),
        ("wide", "numbered", {}),
    ],
)
@examples(
    max_examples=5, derandomize=True, deadline=None, phases=[Phase.generate], suppress_health_check=list(HealthCheck)
)
@given(seed=st.integers(0, 999), busy=st.sampled_from([0.4, 2]), steps=STEPS)
def test_no_unit_is_lost_or_counted_twice(first, later, limits, seed, busy, steps):
    with pytest.MonkeyPatch.context() as patch:
        for name, limit in limits.items():
            patch.setattr(extending if name == "ROOM" else sales_sheet, name, limit)
        firm = Firm(seed, busy)
        lines = firm.since(START)
        sheet = extending.sales_sheet(as_export(lines, first), SETTINGS, Findings())
        for step, number in steps:
            export = next_export(firm, step, number, later in ("long", "wide"), lines)
            try:
                sheet = with_export(Grid.from_frame(sheet), as_export(export, later), SETTINGS, Findings())
                assert step != "zeros"
                lines = export
            except InputError as fault:
                assert step == "zeros" or (step in ("item", "branch") and "only part" in str(fault)), fault
            assert held(sheet) == delivered(firm.lines.values()), step
            assert len(sheet) <= extending.ROOM
