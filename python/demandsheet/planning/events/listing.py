"""The events of the Events table and of Sales, checked and matched to the rows that they concern."""

from enum import StrEnum

import numpy as np
import pandas as pd

from demandsheet.data.calendar import Calendar
from demandsheet.data.demand import Demand, Mask
from demandsheet.data.errors import InputError
from demandsheet.data.findings import Findings, some
from demandsheet.data.tables import Table
from demandsheet.planning.scopes import Scopes

BLANKS = {"Item": "", "Category": "", "Branch": "", "Type": "", "Uplift": np.nan, "Discount": np.nan}


class Kind(StrEnum):
    PROMOTION = "promotion"
    STOCK_OUT = "stock-out"
    ONE_OFF = "one-off"


SPELLINGS = {
    "promotion": Kind.PROMOTION,
    "promo": Kind.PROMOTION,
    "stockout": Kind.STOCK_OUT,
    "outofstock": Kind.STOCK_OUT,
    "oneoff": Kind.ONE_OFF,
}


def list_events(
    demand: Demand, table: Table | None, from_sales: pd.DataFrame | None, findings: Findings
) -> pd.DataFrame | None:
    """One line per event and row of `demand`, the most general events first. None without any events.

    The columns are row, first and stop (days since 1970, the stop not included), Kind, Type, Uplift and Discount.
    """
    parts = []
    if from_sales is not None and len(from_sales):
        parts.append(_match(_completed(from_sales), demand))
    if table is not None and len(table.frame):
        events = _checked(table, demand.calendar, findings)
        matched = _match(events, demand)
        _report_unused(table, events, matched, demand.calendar, findings)
        parts.append(_with_lasting_stock_outs(table, matched, demand, findings))
    if not parts:
        return None
    # Of two figures for one day the later line's counts: the narrower event's, then the larger, in any sheet order.
    lines = pd.concat(parts, ignore_index=True).sort_values(
        ["scope", "Uplift", "Discount"], ascending=[False, True, True]
    )
    return lines.drop(columns=["event", "scope"])


def _completed(events: pd.DataFrame) -> pd.DataFrame:
    absent = {heading: blank for heading, blank in BLANKS.items() if heading not in events}
    return events.assign(**absent).reset_index(drop=True)


def _checked(table: Table, calendar: Calendar, findings: Findings) -> pd.DataFrame:
    events = _completed(table.frame)

    def refuse(wrong: pd.Series, column: str, problem: str) -> None:
        if wrong.any():
            row = int(wrong.to_numpy().argmax())
            raise InputError(problem.format(events[column][row]), table.place(row, column))

    words = events["Kind"].str.casefold().str.replace(r"[\W_]", "", regex=True)
    kinds = words.mask((words == "") & events["Uplift"].notna(), "promotion").map(SPELLINGS)
    refuse(kinds.isna() & (words == ""), "Kind", "This event has no Kind. Give promotion, stock-out or one-off.")
    refuse(kinds.isna(), "Kind", "An event's Kind must be promotion, stock-out or one-off, not {!r}.")
    refuse(events["From"].isna(), "From", "This event has no From date. Give its first day.")
    refuse(events["To"] < events["From"], "To", "This event ends on {:%Y-%m-%d}, before it begins. Correct From or To.")
    refuse(events["Uplift"] < -1, "Uplift", "An Uplift of {:.0%} is below zero sales. Half as much again is 50%.")
    off_scale = (events["Discount"] < 0) | (events["Discount"] >= 1)
    refuse(off_scale, "Discount", "A Discount is from 0% to under 100%, not {:.0%}. A fifth off the price is 20%.")

    # Results name a period by its first day, and so do people who list events for weekly or monthly sales.
    first = events["From"].to_numpy(dtype="M8[D]")
    last = events["To"].fillna(events["From"]).to_numpy(dtype="M8[D]")
    names_periods = _begins_period(first, calendar) & _begins_period(last, calendar)
    if names_periods.any() and calendar.period != "day":
        _add_finding(
            table,
            names_periods,
            f"These events begin and end on the first day of a {calendar.period}",
            f"Their dates are taken to name whole {calendar.period}s.",
            findings,
        )
    last = np.where(names_periods, calendar.first_day(calendar.position(last) + 1) - 1, last)
    return events.assign(Kind=kinds, To=last)


def _begins_period(days: np.ndarray, calendar: Calendar) -> Mask:
    return calendar.first_day(calendar.position(days)) == days


def _match(events: pd.DataFrame, demand: Demand) -> pd.DataFrame:
    scopes = Scopes.match(events, demand)
    entries = pd.DataFrame({"event": np.arange(len(events)), "scope": scopes.scope, "group": scopes.group})
    pairs = pd.concat(
        entries[entries["scope"] == scope].merge(pd.DataFrame({"group": groups, "row": np.arange(len(demand))}))
        for scope, groups in scopes.members.items()
    )
    lines = events[["Kind", "Type", "Uplift", "Discount"]].assign(
        first=events["From"].to_numpy(dtype="M8[D]").astype(np.int64),
        stop=events["To"].to_numpy(dtype="M8[D]").astype(np.int64) + 1,
    )
    return pairs.join(lines, on="event").drop(columns="group")


def _with_lasting_stock_outs(table: Table, lines: pd.DataFrame, demand: Demand, findings: Findings) -> pd.DataFrame:
    """A stock-out without a To still lasts where nothing has been sold in a later period."""
    calendar, rows = demand.calendar, lines["row"].to_numpy()
    sold = np.column_stack([demand.quantity, demand.unfinished]) > 0
    latest_sale = calendar.length - sold[:, ::-1].argmax(axis=1)
    begins = calendar.position(lines["first"].to_numpy().astype("M8[D]"))
    undated = table.frame["To"].isna().to_numpy()[lines["event"]] & (lines["Kind"] == Kind.STOCK_OUT).to_numpy()
    lasting = undated & (latest_sale[rows] <= begins) & (begins < calendar.length - 1)
    _add_finding(
        table,
        np.isin(np.arange(len(table.frame)), lines["event"][lasting]),
        "These stock-outs have no To, and no sale in a later period",
        "They are taken to last still. Give a To if they are over.",
        findings,
    )
    end = calendar.first_day([calendar.length])[0].astype(np.int64)
    return lines.assign(stop=np.where(lasting, end, lines["stop"]))


def _report_unused(
    table: Table, events: pd.DataFrame, lines: pd.DataFrame, calendar: Calendar, findings: Findings
) -> None:
    unmatched = ~np.isin(np.arange(len(events)), lines["event"])
    _add_finding(
        table,
        unmatched,
        "These events match no item, category or branch",
        "They have no effect. Check the spelling.",
        findings,
        warning=True,
    )
    general = (events[["Item", "Category", "Branch"]] == "").all(axis=1).to_numpy()
    _add_finding(table, general, "These events name no item, category or branch", "They hold for every item.", findings)
    early = events["To"].to_numpy(dtype="M8[D]") < calendar.start
    _add_finding(table, early & ~unmatched, "These events end before the sales begin", "They have no effect.", findings)
    promoted = (events["Kind"] == Kind.PROMOTION).to_numpy()
    ahead = calendar.position(events["From"].to_numpy(dtype="M8[D]")) >= calendar.length
    _add_finding(
        table,
        ~promoted & ~unmatched & ahead,
        "These stock-outs and one-offs lie after the last finished period",
        "They will be taken out once they are history. To plan a one-off order, add it to Overrides.",
        findings,
    )
    _add_finding(
        table,
        ~promoted & events["Uplift"].notna().to_numpy(),
        "These stock-outs and one-offs have an Uplift",
        "Only a promotion's Uplift is used.",
        findings,
    )


def _add_finding(
    table: Table, chosen: Mask, finding: str, action: str, findings: Findings, *, warning: bool = False
) -> None:
    if rows := np.flatnonzero(chosen).tolist():
        cells = some((table.place(row, "From").cell for row in rows), len(rows))
        place = table.place(rows[0], "From")
        findings.add(
            f"{finding}: see {cells}.", action, sheet=place.sheet or "Events", cell=place.cell, warning=warning
        )
