"""From the Drivers table, whose rows hold for a scope and a span of days, to each row's value in each period."""

from dataclasses import replace

import numpy as np
import pandas as pd

from demandsheet.core.arrays import Floats, ratio
from demandsheet.core.calendar import Calendar
from demandsheet.core.demand import Demand
from demandsheet.core.drivers import COST, PRICE, Drivers
from demandsheet.core.errors import InputError
from demandsheet.core.findings import Findings, Topic
from demandsheet.core.limits import check_panel
from demandsheet.forecasting.coverage import EventCoverage, days_named
from demandsheet.ingest.tables import Table

LASTING = (PRICE, COST)  # these hold until their next row; the others only for their span
EVER = np.iinfo(np.int32).max

UNMATCHED = Topic(
    "drivers_unmatched",
    "These rows of Drivers match nothing in the plan: see {cells:some}.",
    "They have no effect. Check the spelling.",
    "Drivers",
    warning=True,
)
READ = Topic(
    "drivers_read",
    "Drivers gives {names:some}.",
    "The pooled models forecast with them, and the others without. Money is at the Price and Cost on Items.",
    "Drivers",
)


def read_drivers(sold: Demand, items: pd.DataFrame, table: Table | None, steps: int, findings: Findings) -> Drivers:
    """For the history and `steps` periods more. A period's value is the mean over its days.

    Where the table gives none, Price and Cost are those of `items`, and other drivers are 0.
    """
    listed = {name: items[name].to_numpy(float)[:, None] for name in LASTING}
    values = {name: amounts for name, amounts in listed.items() if np.isfinite(amounts).any()}
    if table is None or table.frame.empty:
        return Drivers(values)
    frame, calendar = table.frame.reset_index(drop=True), replace(sold.calendar, length=sold.calendar.length + steps)
    _check(table, frame)
    scopes = sold.index.match(frame[list(table.spec.scope)])
    if cells := table.addresses(~scopes.matched):
        findings.note(UNMATCHED, cell=cells[0], cells=cells)
    first, stop = days_named(frame["Date"], frame["To"], calendar)
    lines = scopes.pairs().join(pd.DataFrame({"first": first, "stop": stop, "open": frame["To"].isna()}), on="entry")

    names = [name for name in (*LASTING, *table.extra_columns) if frame[name].notna().any()]
    check_panel(len(sold) * len(names), calendar.length, calendar.period, table.place(0))
    for name in names:
        given = lines.assign(value=frame[name].to_numpy(float)[lines["entry"]]).dropna(subset="value")
        otherwise = values.get(name, np.full((len(sold), 1), np.nan if name in LASTING else 0.0))
        values[name] = _by_period(_until_the_next(given) if name in LASTING else given, otherwise, calendar)
    if names:
        findings.note(READ, names=names)
    return Drivers(values)


def _check(table: Table, frame: pd.DataFrame) -> None:
    faults = (
        (frame["Date"].isna(), "Date", "This row has no Date. Give the day from which it holds."),
        (frame["To"] < frame["Date"], "To", "This row ends before it begins. Correct Date or To."),
    )
    for wrong, column, problem in faults:
        if wrong.any():
            raise InputError(problem, table.place(int(wrong.argmax()), column))


def _until_the_next(lines: pd.DataFrame) -> pd.DataFrame:
    lines = lines.sort_values(["first", "entry"])
    following = lines[lines["open"]].groupby(["row", "scope"])["first"].shift(-1, fill_value=EVER)
    return lines.assign(stop=following.reindex(lines.index).fillna(lines["stop"]).astype(np.int64))


def _by_period(lines: pd.DataFrame, otherwise: Floats, calendar: Calendar) -> Floats:
    """On any day the narrowest line holds; of those, one with a To; and then the latest."""
    lines = lines.sort_values(["scope", "open", "first", "entry"], ascending=[False, False, True, True])
    cells, panel = EventCoverage.of(lines, calendar), otherwise.repeat(calendar.length, axis=1)
    given, share, rest = cells.weighted(lines["value"].to_numpy()), cells.share, otherwise[cells.rows, 0]
    panel[cells.rows, cells.periods] = np.where(np.isnan(rest), ratio(given, share), given + (1 - share) * rest)
    return panel
