"""From the codes in the sales to the planned rows: which spellings are one, their order, and their groups."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from demandsheet.core.arrays import Floats, Ints, Mask, Texts
from demandsheet.core.findings import Findings, Topic
from demandsheet.core.keys import code_key
from demandsheet.core.series_index import SeriesIndex
from demandsheet.ingest.header_table import Headed
from demandsheet.ingest.sales.roles import Roles
from demandsheet.ingest.totals import is_total
from demandsheet.io.grid import Grid, cell_text, first_rows, joined_codes

ROUNDED = re.compile(r"\d[.,]\d+E\+\d+")
LARGEST_CHANNELS, OTHER = 20, "Other"

MERGED = Topic(
    "codes_merged",
    "These {key} codes differ only in letter case or spacing: {codes:some}.",
    "Each is one code, as in Excel's look-ups.",
    "Sales",
)
OTHER_CHANNELS = Topic(
    "other_channels",
    f"The {LARGEST_CHANNELS} largest channels are planned apart, and the rest are not: {{codes:some}}.",
    f"They are planned together as {OTHER}.",
    "Sales",
)
ROUNDED_CODES = Topic(
    "codes_rounded",
    "A spreadsheet has rounded the item codes {codes:some}, so several items may share one.",
    "Use the original export, without saving it from a spreadsheet.",
    "Sales",
    warning=True,
)
LEADING_ZEROS = Topic(
    "codes_differ_in_zeros",
    "Some item codes differ only in leading zeros: {codes:some}.",
    "They are kept apart. If they are one item, spell them alike.",
    "Sales",
    warning=True,
)


@dataclass(frozen=True)
class Codes:
    index: SeriesIndex  # the rows of the panel
    rows: Ints  # each record's row of the panel, or -1 if it has no item
    spellings: Texts  # of the items, as typed
    spelled: Ints  # each record's spelling
    small_channels: tuple[str, ...] = ()  # those in Other, largest first

    @property
    def pooled(self) -> Mask:
        """The rows of the panel that hold many customers, so that several records for one period are no repeat."""
        return self.index.folded("Channel") == code_key(OTHER)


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
        findings.note(MERGED, key=what, codes=merged)
    return places, codes


def _largest(places: Ints, codes: Texts, weights: Floats) -> tuple[Ints, Texts, tuple[str, ...]]:
    """As `_merged` gives them, with a blank and the channels that sold little as Other at the end; and the latter."""
    named = np.flatnonzero([code_key(code) not in ("", code_key(OTHER)) for code in codes])
    by_size = named[np.argsort(-np.bincount(places, weights).round(6)[named], kind="stable")]
    kept, rest = np.sort(by_size[:LARGEST_CHANNELS]), by_size[LARGEST_CHANNELS:]
    moved = np.full(len(codes), len(kept))
    moved[kept] = np.arange(len(kept))
    return moved[places], np.append(codes[kept], OTHER), tuple(codes[rest])


def read_codes(table: Headed, roles: Roles, sold: Floats, findings: Findings) -> Codes:
    """`sold` are each record's units so far, which decide among spellings and among channels."""
    body, by_line = table.body, sold.sum(axis=1)
    if roles.items:
        numbers, spellings = _joined(body.take(columns=roles.items))
        spelled, weights = numbers[:, None], np.bincount(numbers, by_line).astype(float)
    else:
        names = [table.headings[at] for at in roles.quantities] if roles.dates else [""]
        spellings = np.array(["Sales" if not name or is_total(name) else name for name in names], object)
        spelled, weights = np.arange(len(names))[None, :], np.zeros(len(names))
    places, items = _merged(spellings, weights, "item", findings)
    _note_lookalikes(items, findings)
    codes, combined = {"Item": items}, places[spelled]
    small: tuple[str, ...] = ()
    for key, column in roles.keys.items():
        numbers, typed = _joined(body.column(column))
        weights = np.bincount(numbers, by_line).astype(float)
        places, codes[key] = _merged(typed, weights, key.lower(), findings)
        if key == "Channel":
            places, codes[key], small = _largest(places, codes[key], weights)
        combined = combined * len(codes[key]) + places[numbers][:, None]
    found, present = pd.factorize(combined.ravel(), sort=True)
    parts = np.unravel_index(present, [len(each) for each in codes.values()])
    nameless = int((items[parts[0]] == "").sum())  # they sort first
    columns = {key: codes[key][part[nameless:]] for key, part in zip(codes, parts, strict=True)}
    rows, count = np.maximum(found - nameless, -1).reshape(combined.shape), len(present) - nameless
    columns |= {group: commonest(body.column(at), rows, count) for group, at in roles.groups.items()}
    rows, spelled = np.broadcast_to(rows, sold.shape), np.broadcast_to(spelled, sold.shape)
    return Codes(SeriesIndex.of(columns), rows, spellings, spelled, small)


def commonest(cells: Grid, rows: Ints, count: int) -> Texts:
    """For each of the panel's `count` rows. Order lines carry remarks such as "damaged" in its place now and then."""
    values, index = cells.distinct()
    texts, spelling = np.unique(np.array([cell_text(value) for value in values], object), return_inverse=True)
    said = spelling[index]
    found, pairs = pd.factorize((rows * len(texts) + said)[(rows >= 0) & (said > 0)])
    pairs = pairs[np.lexsort((-pairs, np.bincount(found)))]
    result = np.full(count, "", object)
    result[pairs // len(texts)] = texts[pairs % len(texts)]
    return result


def _note_lookalikes(items: Texts, findings: Findings) -> None:
    if rounded := list(filter(ROUNDED.fullmatch, items)):
        findings.note(ROUNDED_CODES, codes=rounded)
    alike: dict[str, list[str]] = {}
    for item in filter(str.isdecimal, items):
        alike.setdefault(item.lstrip("0"), []).append(item)
    if groups := [" and ".join(codes) for codes in alike.values() if len(codes) > 1]:
        findings.note(LEADING_ZEROS, codes=groups)
