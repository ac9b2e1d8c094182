"""What a branch has sent back: its numbers, those that it takes back, and its words."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from demandsheet.core.arrays import Mask, differs
from demandsheet.core.keys import KEYS, code_key
from demandsheet.core.series_index import code_keys
from demandsheet.planning.cycle.record import Record, notes_for
from demandsheet.planning.overrides.ledger import Overrides, among, is_request
from demandsheet.planning.overrides.rules import apply_overrides


@dataclass(frozen=True)
class Returned:
    """A branch file that has come back."""

    name: str
    record: Record
    cells: pd.DataFrame  # the keys, Date, Period, Quantity, Reason: where it differs from what was sent out
    taken_back: pd.DataFrame  # the keys, Date, Period, Quantity: numbers of the branch's that no longer hold
    notes: pd.DataFrame  # the keys (Item may be ""), Note, and whether it was Typed under Note; several to a row
    overrule: bool = False  # its numbers replace those that stand


def numbers_sent(
    record: Record, entries: pd.DataFrame, typed: pd.DataFrame, notes: pd.DataFrame
) -> tuple[pd.DataFrame, pd.DataFrame, Mask]:
    """From a branch file's overrides, typed cells and typed notes: `Returned.cells`, `Returned.taken_back`, and the
    overrides that have a part in either."""
    issued, calendar = record.snapshot, record.snapshot.calendar
    retracting = entries["Branch quantity"].notna() & differs(entries["Branch quantity"], entries["Quantity"])
    retracting &= (entries[list(issued.index.keys)] != "").all(axis=1) | (issued.index.find(entries) >= 0)
    retracting &= entries["Date"].notna() & (code_keys(entries["Branch"]) == code_key(record.branch))
    taken_back = entries.loc[retracting, [*KEYS, "Date"]]
    taken_back = taken_back.assign(Period=calendar.period, Quantity=entries["Branch quantity"][retracting])
    on_plan = typed[~among(typed, taken_back, calendar)]

    # Rows that the branch has entered on its Overrides sheet count as the numbers that they lead to.
    ledger = Overrides(entries)
    ledger.append(on_plan)
    result = apply_overrides(issued.plan, issued, ledger.entries)
    led_to = (result.entry >= 0) & (result.entry < len(entries)) & differs(result.quantities, issued.plan)
    cells = issued.cells(led_to, result.quantities)
    cells["Reason"] = entries["Reason"].to_numpy(object)[result.entry[led_to]]
    # A note that came with the file is not the branch's reason.
    cells = pd.concat([cells, on_plan.assign(Reason=notes_for(on_plan, notes))], ignore_index=True)

    confirming = among(entries, on_plan, calendar)
    for entry in np.flatnonzero(confirming & (entries["Reason"] != "")):
        cells.loc[among(cells, entries.iloc[[entry]], calendar), "Reason"] = entries["Reason"].iloc[entry]
    acting = np.isin(np.arange(len(entries)), result.entry[led_to]) | confirming
    return cells, taken_back, acting | (retracting.to_numpy() & is_request(entries))
