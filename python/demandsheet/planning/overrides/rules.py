"""Laying the overrides over the corrected forecast, and saying which of them could not be."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from demandsheet.core.arrays import Floats, Ints, Mask, differs, pick
from demandsheet.core.findings import SHOWN, Findings, Topic, some
from demandsheet.core.keys import CATEGORY, KEYS, label
from demandsheet.core.scopes import UNMATCHED
from demandsheet.core.wording import amount
from demandsheet.planning.cycle.snapshot import DECIMALS, Snapshot
from demandsheet.planning.overrides.ledger import Overrides, further_groups, is_request, periods_of, scopes_of


class Hindrance(NamedTuple):
    """Why some overrides do not act as written."""

    topic: Topic
    heading: str  # the column to look at


def _hindrance(code: str, finding: str, action: str, heading: str, warning: bool = True) -> Hindrance:
    finding = f"Overrides {finding} ({{count:,}}): {{listed}}."
    return Hindrance(Topic(f"override_{code}", finding, action, "Overrides", warning), heading)


KEPT = "They are kept, and not applied."
NO_SCOPE = _hindrance(
    "no_scope", "do not say what they are for", f"{KEPT} Fill in an Item, a Category or a Branch.", "Item"
)
NO_DATE = _hindrance("no_date", "have no Date", f"{KEPT} Give a day in the period meant.", "Date")
NO_AMOUNT = _hindrance(
    "no_amount", "have neither a Quantity nor a Percent, or both", f"{KEPT} Fill in one of the two.", "Quantity"
)
NEGATIVE = _hindrance(
    "negative", "would plan less than 0", f"{KEPT} Give 0 or more units, or -100% or more.", "Quantity"
)
PAST = _hindrance(
    "past", "lie before the plan's first period", "They are kept, and can be deleted.", "Date", warning=False
)
OTHER_PERIOD = _hindrance(
    "other_period",
    "were made for periods of another length",
    f"{KEPT} Enter them again in the new periods, or set Period back on Settings.",
    "Period",
)
NO_MATCH = _hindrance(
    "no_match", "match no item, category or branch of the plan", f"{KEPT} Correct or delete them.", "Item"
)
LATER = _hindrance("later", "lie beyond the horizon", "They are kept, and apply once the plan reaches them.", "Date")
OUTVOTED = _hindrance(
    "outvoted", "disagree with a lower row for the same period", "The lower row stands. Delete one.", "Date"
)
UNMET = _hindrance(
    "unmet",
    "give a total that the narrower overrides within them do not allow",
    "The narrower ones stand, and the rest gets no more than is left. Change one or the other.",
    "Quantity",
)
CONFLICT = _hindrance(
    "conflict",
    "are in conflict: a branch wants another quantity than the one that stands",
    "To accept it, type it on Plan. To refuse, clear Branch quantity, or delete the row if it has no other number.",
    "Branch quantity",
)


@dataclass(frozen=True)
class Overridden:
    quantities: Floats  # item × step
    entry: Ints  # item × step: the override that decided the cell, or −1
    direct: Mask  # item × step: that override names this very row
    outcomes: dict[Hindrance, Mask]  # per override


def apply_overrides(base: Floats, snapshot: Snapshot, entries: pd.DataFrame) -> Overridden:
    """A wider quantity is shared in proportion around its rows' own; a wider percent moves those without one."""
    calendar, named = snapshot.calendar, scopes_of(entries)
    scopes = snapshot.index.match(named)
    quantity, percent, asked = (entries[name].to_numpy(float) for name in ("Quantity", "Percent", "Branch quantity"))
    days = entries["Date"].to_numpy("M8[D]")
    steps = calendar.position(np.where(np.isnat(days), calendar.start, days))
    faults = {
        NO_SCOPE: (named == "").all(axis=1).to_numpy(),
        NO_DATE: np.isnat(days),
        PAST: steps < 0,
        NO_AMOUNT: np.isnan(quantity) == np.isnan(percent),
        NEGATIVE: (quantity < 0) | (percent < -1),
        OTHER_PERIOD: periods_of(entries, calendar) != calendar.period,
        NO_MATCH: scopes.scope == UNMATCHED,
        LATER: steps >= calendar.length,
    }
    remarks = (named.drop(columns="Branch") == "").all(axis=1).to_numpy() & np.isnan(quantity) & np.isnan(percent)
    usable = ~remarks & ~is_request(entries)
    outcomes = {}
    for outcome, faulty in faults.items():
        outcomes[outcome], usable = usable & faulty, usable & ~faulty

    steps = np.where(usable, steps, -1)
    shared = scopes.share_out(base, steps, quantity, percent)
    standing = pd.Series(np.arange(len(steps))).groupby([scopes.scope, scopes.group, steps]).transform("max")
    outcomes[OUTVOTED] = usable & (differs(quantity, quantity[standing]) | differs(percent, percent[standing]))
    outcomes[UNMET] = shared.unmet
    outcomes[CONFLICT] = ~faults[PAST] & np.isfinite(asked) & differs(asked, quantity)

    scope = pick(scopes.scope, shared.entry.ravel(), UNMATCHED).reshape(base.shape)
    stated = (scope == 0) & np.isfinite(pick(quantity, shared.entry.ravel())).reshape(base.shape)
    return Overridden(
        np.where(stated, shared.values, shared.values.round(DECIMALS)), shared.entry, scope == 0, outcomes
    )


def report_overrides(overridden: Overridden, overrides: Overrides, findings: Findings) -> None:
    """Note each entry that was not applied as it was written, with its cell."""
    for (topic, heading), concerned in overridden.outcomes.items():
        if len(entries := np.flatnonzero(concerned)):
            listed, cell = describe(overrides.entries.iloc[entries]), overrides.addresses(entries, heading)
            findings.note(topic, cell=cell, count=len(entries), listed=listed)


def describe(entries: pd.DataFrame) -> str:
    """The first few, as "A1 in North on 2026-03-01 (120)"."""
    groups = [CATEGORY, *further_groups(entries)]
    return some((_described(entry, groups) for entry in entries.head(SHOWN).to_dict("records")), len(entries))


def _described(entry: dict[str, Any], groups: list[str]) -> str:
    item, *others = (entry[key] for key in KEYS)
    what = item or " / ".join(filter(None, map(entry.get, groups))) or ("all items" if any(others) else "no item")
    name = label(what, *others)
    day = f" on {entry['Date']:%Y-%m-%d}" if pd.notna(entry["Date"]) else ""
    amounts = [amount(entry["Quantity"])] if pd.notna(entry["Quantity"]) else []
    amounts += [f"{entry['Percent'] * 100:+g}%"] if pd.notna(entry["Percent"]) else []
    if pd.notna(asked := entry["Branch quantity"]) and differs(asked, entry["Quantity"]):
        amounts.append(f"the branch wants {amount(asked)}")
    return f"{name}{day} ({'; '.join(amounts)})" if amounts else name + day
