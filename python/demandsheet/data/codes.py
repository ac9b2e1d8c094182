"""Item and branch codes: which spellings are one, and the order in which they are listed."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from demandsheet.data.demand import Floats, Ints, Texts, code_key
from demandsheet.data.findings import Findings, some
from demandsheet.data.grid import CellError, Grid, cell_text, first_rows
from demandsheet.data.headed import Headed
from demandsheet.data.roles import Roles

JOINER = " | "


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
    rows = cells.take(first_rows(numbers)).rows()
    parts = (["" if isinstance(cell, CellError) else cell_text(cell) for cell in row] for row in rows)
    return numbers, np.array([JOINER.join(row) if any(row) else "" for row in parts], object)


def _merged(spellings: Texts, weights: Floats, what: str, findings: Findings) -> tuple[Ints, Texts]:
    """Each spelling's place among the sorted codes, and each code in the spelling that sold the most."""
    by_key: dict[str, dict[str, float]] = {}
    keys = list(map(code_key, spellings))
    for key, spelling, weight in zip(keys, spellings, weights.tolist(), strict=True):
        same = by_key.setdefault(key, {})
        same[spelling] = same.get(spelling, 0) + weight
    ordered = sorted(by_key, key=lambda key: (key.zfill(20) if key.isdecimal() else key, key))
    groups = [by_key[key] for key in ordered]
    codes = [min(same, key=lambda spelling: (-round(abs(same[spelling]), 6), spelling)) for same in groups]
    if merged := [" = ".join(sorted(same)) for same in groups if len(same) > 1]:
        findings.add(
            f"{len(merged):,} {what} codes are spelled in more than one letter case: {some(merged)}.",
            "Each is one code, as in Excel's look-ups.",
            sheet="Sales",
        )
    places = {key: place for place, key in enumerate(ordered)}
    return np.array([places[key] for key in keys], np.int64), np.array(codes, object)


def read_codes(table: Headed, roles: Roles, wide: bool, units: Floats, findings: Findings) -> Codes:
    body, sold = table.body, np.nan_to_num(units)
    if roles.items:
        numbers, spellings = _joined(body.take(columns=roles.items))
        spelled = np.broadcast_to(numbers[:, None], units.shape)
        weights = np.bincount(numbers, sold.sum(axis=1)).astype(float)
    else:
        names = ["Sales"] if wide else [table.headings[at] or "Sales" for at in roles.quantities]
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
