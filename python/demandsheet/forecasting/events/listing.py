"""The events of the Events table and of Sales, checked and matched to the rows that they concern."""

from collections.abc import Sequence
from enum import StrEnum
from typing import Any

import numpy as np
import pandas as pd

from demandsheet.core.arrays import Mask
from demandsheet.core.calendar import Calendar
from demandsheet.core.demand import Demand
from demandsheet.core.errors import InputError
from demandsheet.core.findings import Findings, Topic
from demandsheet.core.keys import KEYS
from demandsheet.forecasting.coverage import days_named
from demandsheet.ingest.tables import Table

BLANKS = {"Type": "", "Uplift": np.nan, "Discount": np.nan}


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


def _of_events(code: str, finding: str, action: str, warning: bool = False) -> Topic:
    return Topic(code, f"These {finding}: see {{cells:some}}.", action, "Events", warning)


WHOLE_PERIODS = _of_events(
    "events_name_periods",
    "events begin and end on the first day of a {period}",
    "Their dates are taken to name whole {period}s.",
)
LASTING = _of_events(
    "stock_outs_last",
    "stock-outs have no To, and no sale in a later period",
    "They are taken to last still. Give a To if they are over.",
)
UNMATCHED = _of_events(
    "events_unmatched",
    "events match no item, category or branch",
    "They have no effect. Check the spelling.",
    warning=True,
)
GENERAL = _of_events("events_for_all", "events name no item, category or branch", "They hold for every item.")
EARLY = _of_events("events_before_sales", "events end before the sales begin", "They have no effect.")
NOT_YET = _of_events(
    "events_not_yet_history",
    "stock-outs and one-offs lie after the last finished period",
    "They will be taken out once they are history. To plan a one-off order, add it to Overrides.",
)
IDLE_UPLIFT = _of_events(
    "uplift_unused", "stock-outs and one-offs have an Uplift", "Only a promotion's Uplift is used."
)


def list_events(
    demand: Demand, table: Table | None, from_sales: pd.DataFrame | None, findings: Findings
) -> pd.DataFrame | None:
    """One line per event and row of `demand`, the most general events first. None without any events.

    The columns are row, first and stop (days since 1970, the stop not included), Kind, Type, Uplift, Discount, open
    (a stock-out without a To) and booked (it comes from a column of the sales).
    """
    parts = []
    if from_sales is not None and len(from_sales):
        parts.append(_match(_completed(from_sales), KEYS, demand).assign(open=False, booked=True))
    if table is not None and len(table.frame):
        events = _checked(table, demand.calendar, findings)
        lines = _match(events, table.spec.scope, demand).assign(booked=False)
        lines["open"] = table.frame["To"].isna().to_numpy()[lines["entry"]] & (lines["Kind"] == Kind.STOCK_OUT)
        _note_unused(table, events, lines, demand, findings)
        parts.append(lines)
    if not parts:
        return None
    # Of two figures for one day the later line's counts: the narrower event's, then the larger, in any sheet order.
    lines = pd.concat(parts, ignore_index=True).sort_values(
        ["booked", "scope", "Uplift", "Discount"], ascending=[False, False, True, True]
    )
    return lines.drop(columns=["entry", "scope"])


def known_at(events: pd.DataFrame, sold: Demand, latest: Calendar) -> pd.DataFrame:
    """The events as they stood when `sold`, a part of the `latest` calendar, was all the history.

    Those on Events were planned. Those in a column of the sales came with their rows, which ran as far ahead of the
    history as they do now.
    """
    booked, first = events["booked"].to_numpy(), events["first"].to_numpy()
    end, latest_end = (int(calendar.last_day.astype(np.int64)) + 1 for calendar in (sold.calendar, latest))
    ahead = int(events["stop"].to_numpy().max(where=booked, initial=latest_end)) - latest_end
    events = events.assign(stop=np.where(_lasting(events, sold), end, events["stop"]))
    return events[~booked | (first < end + ahead)]


def _lasting(events: pd.DataFrame, sold: Demand) -> Mask:
    """A stock-out without a To still lasts where nothing has been sold in a later period."""
    lasting = events["open"].to_numpy(copy=True)
    rows, calendar = events["row"].to_numpy()[lasting], sold.calendar
    selling = np.column_stack([sold.quantity[rows], sold.unfinished[rows]]) > 0
    latest_sale = calendar.length - selling[:, ::-1].argmax(axis=1)
    begins = calendar.position(events["first"].to_numpy()[lasting].astype("M8[D]"))
    lasting[lasting] = (latest_sale <= begins) & (begins < calendar.length - 1)
    return lasting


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

    last = (days_named(events["From"], events["To"], calendar)[1] - 1).astype("M8[D]")
    widened = last > events["To"].fillna(events["From"]).to_numpy(dtype="M8[D]")
    _note(WHOLE_PERIODS, table, widened, findings, period=calendar.period)
    return events.assign(Kind=kinds, To=last)


def _match(events: pd.DataFrame, scope: Sequence[str], demand: Demand) -> pd.DataFrame:
    lines = events[["Kind", "Type", "Uplift", "Discount"]].assign(
        first=events["From"].to_numpy(dtype="M8[D]").astype(np.int64),
        stop=events["To"].to_numpy(dtype="M8[D]").astype(np.int64) + 1,
    )
    return demand.index.match(events.filter(scope)).pairs().join(lines, on="entry")


def _note_unused(table: Table, events: pd.DataFrame, lines: pd.DataFrame, demand: Demand, findings: Findings) -> None:
    calendar, entries = demand.calendar, np.arange(len(events))
    matched, promoted = np.isin(entries, lines["entry"]), (events["Kind"] == Kind.PROMOTION).to_numpy()
    ahead = calendar.position(events["From"].to_numpy(dtype="M8[D]")) >= calendar.length
    concerned = {
        UNMATCHED: ~matched,
        GENERAL: (events.filter(table.spec.scope) == "").all(axis=1).to_numpy(),
        EARLY: matched & (events["To"].to_numpy(dtype="M8[D]") < calendar.start),
        NOT_YET: matched & ~promoted & ahead,
        IDLE_UPLIFT: ~promoted & events["Uplift"].notna().to_numpy(),
        LASTING: np.isin(entries, lines["entry"][_lasting(lines, demand)]),
    }
    for topic, chosen in concerned.items():
        _note(topic, table, chosen, findings)


def _note(topic: Topic, table: Table, chosen: Mask, findings: Findings, **arguments: Any) -> None:
    if cells := table.addresses(chosen, "From"):
        findings.note(topic, sheet=table.place(0).sheet, cell=cells[0], cells=cells, **arguments)
