"""What printed reports and pivot tables do to their rows: labels given once, and notes among the figures."""

import re
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from demandsheet.data.dates import Days
from demandsheet.data.demand import Mask
from demandsheet.data.findings import Findings
from demandsheet.data.headed import Headed

REMARK = re.compile(r"^\W*$|: |(\S+ ){5}")  # a rule, a caption or a sentence


def _given_once(codes: NDArray[np.int32]) -> bool:
    given = codes[codes > 0]
    return bool(0 < len(given) <= 0.6 * len(codes) and codes[0] and 5 * (np.diff(given) == 0).sum() <= len(given))


def filled_down(
    table: Headed, keys: list[int], labels: list[int], branch: list[int], rows: Mask, findings: Findings
) -> Headed:
    """A pivot table, or merged cells saved as text, give a key only on the first of its rows.

    Its rows then all differ in their `labels`. Where they would not, a blank is a blank.
    """
    body = table.body
    sparse = [column for column in keys if _given_once(body.codes[rows, column])]
    for columns in (sparse, [column for column in sparse if column not in branch]):
        if not columns:
            break
        codes, listed = body.codes.copy(), rows | body.take(columns=keys).filled.any(axis=1)
        for column in columns:
            latest = np.maximum.accumulate(np.where(listed & (codes[:, column] > 0), np.arange(body.height), 0))
            codes[listed, column] = codes[latest[listed], column]
        filled = replace(body, codes=codes)
        if filled.take(rows, labels).rows_differ():
            findings.add(
                f"{table.names(columns)} is given only on the first row of each group.",
                "It was taken to hold for the rows below.",
                sheet="Sales",
                warning=True,
            )
            return replace(table, body=filled)
    return table


def note_rows(table: Headed, wide: bool, figures: Mask, empty: Mask, days: Days, findings: Findings) -> Mask:
    """Rows without figures that are remarks, where others are items that sold nothing."""
    body = table.body
    if not empty.any() or not figures.any():
        return np.zeros(body.height, bool)
    apart = np.diff(body.row_numbers, prepend=table.top) > 1
    footer = np.logical_or.accumulate(apart & (np.arange(body.height) > np.flatnonzero(figures)[-1]))
    if wide:
        alone = empty & (body.filled.sum(axis=1) == 1)
        sentences = [bool(REMARK.search(text)) for text in map("".join, body.take(alone).texts())]
        notes = empty & footer
        notes[alone] |= np.array(sentences, bool)
        if (unsold := empty & ~notes).any():
            findings.add(f"There are no figures in {body.name_rows(unsold)}.", "Taken as no sales.", sheet="Sales")
    else:
        notes = empty & (np.isnat(days).all(axis=1) | (footer & (body.filled.sum(axis=1) <= 2)))
    if notes.any():
        findings.add(f"There are no sales in {body.name_rows(notes)}.", "Taken as notes.", sheet="Sales")
    return notes
