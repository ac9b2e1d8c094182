"""Item and branch codes: which spellings are one, and the order in which they are listed."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from demandsheet.core.arrays import Floats, Ints, Texts
from demandsheet.core.findings import Findings, some
from demandsheet.core.keys import code_key
from demandsheet.ingest.header_table import Headed
from demandsheet.ingest.headings import TOTAL
from demandsheet.ingest.sales.roles import Roles
from demandsheet.io.grid import Grid, first_rows, joined_codes

ROUNDED = re.compile(r"\d[.,]\d+E\+\d+")


@dataclass(frozen=True)
class Codes:
    items: Texts  # one per row of the panel, as are the branches
    branches: Texts
    rows: Ints  # each record's row of the panel, or -1 if it has no item
    spellings: Texts  # of the items, as typed
    spelled: Ints  # each record's spelling


def _joined(cells: Grid) -> tuple[Ints, Texts]:
    """A number for each row, and the code that each number stands for."""
    numbers = cells.combinations()
    return numbers, joined_codes(cells.take(first_rows(numbers)))


def _merged(spellings: Texts, weights: Floats, what: str, findings: Findings) -> tuple[Ints, Texts]:
    """Each spelling's place among the sorted codes, and each code in the spelling that sold the most."""
    keys = [f"{key:0>20}\1{key}" if key.isdecimal() else key for key in map(code_key, spellings)]
    places, _ = pd.factorize(pd.array(keys, dtype="str"), sort=True)
    codes = np.empty(places.max() + 1, object)
    codes[places] = spellings
    shared: dict[int, dict[str, float]] = {}
    for at in np.flatnonzero(np.bincount(places)[places] > 1):
        sold = shared.setdefault(places[at], {})
        sold[spellings[at]] = sold.get(spellings[at], 0) + weights[at]
    for place, sold in shared.items():
        codes[place] = min((-round(abs(units), 6), spelling) for spelling, units in sold.items())[1]
    if merged := sorted(" = ".join(sorted(sold)) for sold in shared.values() if len(sold) > 1):
        findings.add(
            f"These {what} codes differ only in letter case or spacing: {some(merged)}.",
            "Each is one code, as in Excel's look-ups.",
            sheet="Sales",
        )
    return places, codes


def read_codes(table: Headed, roles: Roles, units: Floats, findings: Findings) -> Codes:
    body, sold = table.body, np.nan_to_num(units)
    if roles.items:
        numbers, spellings = _joined(body.take(columns=roles.items))
        spelled = np.broadcast_to(numbers[:, None], units.shape)
        weights = np.bincount(numbers, sold.sum(axis=1)).astype(float)
    else:
        names = [table.headings[at] for at in roles.quantities] if roles.dates else [""]
        names = ["Sales" if not name or TOTAL.fullmatch(name) else name for name in names]
        spellings, spelled = np.array(names, object), np.broadcast_to(np.arange(len(names)), units.shape)
        weights = np.zeros(len(names))
    item_of, items = _merged(spellings, weights, "item", findings)
    numbers, names_typed = _joined(body.take(columns=roles.branch))
    branch_of, branches = _merged(names_typed, np.bincount(numbers, sold.sum(axis=1)).astype(float), "branch", findings)
    pairs = item_of[spelled[:, : 1 if roles.items else None]] * len(branches) + branch_of[numbers][:, None]
    found, present = pd.factorize(pairs.ravel(), sort=True)
    nameless = int((items[present // len(branches)] == "").sum())  # they sort first
    present = present[nameless:]
    _note_lookalikes(items, findings)
    return Codes(
        items[present // len(branches)],
        branches[present % len(branches)],
        np.broadcast_to(np.maximum(found - nameless, -1).reshape(pairs.shape), units.shape),
        spellings,
        spelled,
    )


def _note_lookalikes(items: Texts, findings: Findings) -> None:
    if rounded := list(filter(ROUNDED.fullmatch, items)):
        findings.add(
            f"A spreadsheet has rounded the item codes {some(rounded)}, so several items may share one.",
            "Use the original export, without saving it from a spreadsheet.",
            sheet="Sales",
            warning=True,
        )
    alike: dict[str, list[str]] = {}
    for item in filter(str.isdecimal, items):
        alike.setdefault(item.lstrip("0"), []).append(item)
    if groups := [" and ".join(codes) for codes in alike.values() if len(codes) > 1]:
        findings.add(
            f"Some item codes differ only in leading zeros: {some(groups)}.",
            "They are kept apart. If they are one item, spell them alike.",
            sheet="Sales",
            warning=True,
        )
