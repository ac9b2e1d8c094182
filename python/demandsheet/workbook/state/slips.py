"""Typed numbers that are more likely a slip of the hand than a plan. They stop the work until a row confirms them."""

import datetime
from collections import Counter

import numpy as np

from demandsheet.core.arrays import Floats, Mask
from demandsheet.core.errors import InputError
from demandsheet.core.wording import amount
from demandsheet.ingest.tables import LARGEST_CHANGE
from demandsheet.io.grid import Grid
from demandsheet.planning.columns import shown_keys
from demandsheet.planning.cycle.snapshot import DECIMALS, Snapshot

TIMES_THE_MOST = 20  # of what the item has sold or is planned to sell in a period
ALWAYS_POSSIBLE = 250  # units: one order may bring as many of an item that hardly sells
SMALLEST_SHARE = 1 / 500  # 1.200 for 1,200 is a thousandth
DAY_ZERO = {"1900": datetime.date(1899, 12, 30), "1904": datetime.date(1904, 1, 1)}


def check_reshuffled(cells: Grid, numbers: Floats, recorded: Floats, typed: Mask) -> None:
    """Sorting or shifting one column alone gives its rows one another's numbers."""
    for step in np.flatnonzero(typed.sum(axis=0) > 1).tolist():
        rows = np.flatnonzero(typed[:, step])
        now, then = (Counter(values[rows, step].round(DECIMALS).tolist()) for values in (numbers, recorded))
        moved = now & then
        if moved.total() == len(rows) or (len(moved) > 2 and moved.total() >= len(rows) * 2 / 3):
            raise InputError(
                f"This cell and others in its column ({len(rows) - 1:,}) have one another's numbers, as if the column"
                " had been sorted or shifted alone. Undo that, or clear those cells, which puts their numbers back."
                " If it is meant, enter them on Overrides too.",
                cells.place(rows[0], step),
            )


def check_proportion(cells: Grid, numbers: Floats, recorded: Floats, most: Floats, typed: Mask, plan: Snapshot) -> None:
    """`most` is each row's largest quantity, sold or planned."""
    most = most[:, None]
    years = int(plan.cycle[:4]), datetime.date.today().year  # a date typed without its year gets the present one
    zero = DAY_ZERO[cells.date_system]
    first, last = ((datetime.date(year, 1, 1) - zero).days for year in (min(years) - 1, max(years) + 3))
    dated = (numbers >= first) & (numbers < last) & (numbers % 1 == 0) & (numbers % 500 != 0)
    fraction = (numbers < 1) & (recorded >= 4)
    if cells.percent_formats is None:  # in a file whose formats cannot be read, 1.5 may show as 150%
        fraction |= (numbers < LARGEST_CHANGE) & (numbers % 1 != 0) & (recorded >= 4 * numbers)
    slips = {
        "is the day number of {day}, which a spreadsheet makes of an entry such as 10/12": dated
        & ((numbers > 2 * most) | (2 * numbers < recorded)),
        "is out of all proportion to the item, which has at most {most} in a period": numbers
        > np.maximum(TIMES_THE_MOST * most, ALWAYS_POSSIBLE),
        "is out of all proportion to the {recorded} that stood here; a percent needs the cell to show its % sign": (
            (numbers > 0) & ((numbers < SMALLEST_SHARE * recorded) | fraction)
        ),
    }
    for problem, where in slips.items():
        if (where := where & typed).any():
            row, step = np.argwhere(where)[0]
            number = numbers[row, step]
            day = zero + datetime.timedelta(min(number, last))
            problem = problem.format(day=day, most=amount(most[row, 0]), recorded=amount(recorded[row, step]))
            others = f" The cells like it are {cells.addresses(where)}." if where.sum() > 1 else ""
            raise InputError(
                f"{number:.15g} {problem}. Correct it, or clear the cell. If it is meant, add a row to Overrides with"
                f" the same {', '.join(shown_keys(plan.index))}, Date and Quantity.{others}",
                cells.place(row, step),
            )
