"""What printed reports and pivot tables do to their rows: labels given once, and notes among the figures."""

import re
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from demandsheet.core.arrays import Days, Ints, Mask
from demandsheet.core.findings import Findings, Topic
from demandsheet.ingest import headings
from demandsheet.ingest.header_table import Headed

REMARK = re.compile(r"^\W*$|: |(\S+ ){5}")  # a rule, a caption or a sentence
LABELLED_SHARE = 0.6  # of the rows, at most, where each group is labelled once
REPEATED_SHARE = 0.2  # of those labels, at most, that are the same as the one before

GROUPED = Topic(
    "sales_grouped",
    "The sales are grouped under the names in {where}.",
    "Each is taken as the {heading} of the rows below it.",
    "Sales",
)
FILLED_DOWN = Topic(
    "labels_filled_down",
    "{columns} is given only on the first row of each group.",
    "It was taken to hold for the rows below.",
    "Sales",
    warning=True,
)
NO_FIGURES = Topic("rows_without_figures", "There are no figures in {where}.", "Taken as no sales.", "Sales")
NOTES = Topic("rows_of_notes", "There are no sales in {where}.", "Taken as notes.", "Sales")


def _given_once(codes: NDArray[np.int32]) -> bool:
    given = codes[codes > 0]
    sparse = 0 < len(given) <= LABELLED_SHARE * len(codes)
    return bool(sparse and codes[0] and (np.diff(given) == 0).sum() <= REPEATED_SHARE * len(given))


def _latest(given: Mask) -> Ints:
    """For each row, the last of the `given` ones up to it."""
    return np.maximum.accumulate(np.where(given, np.arange(len(given)), 0))


def under_group_headings(table: Headed, dates: list[int], findings: Findings) -> Headed:
    """An accounting report names the item on a row of its own, over its dated rows."""
    body = table.body
    if not body.height or not body.codes[0, 0] or body.codes[0, 1:].any() or 0 in dates:
        return table
    dated, alone = body.filled[:, dates[0]], body.filled[:, 0] & ~body.filled[:, 1:].any(axis=1)
    if body.filled[dated, 0].any():
        return table
    codes = body.codes.copy()
    codes[dated, 0] = codes[_latest(alone)[dated], 0]
    heading = table.headings[0] or ("Group" if table.named(headings.ITEM) else "Item")
    findings.note(GROUPED, where=body.name_rows(alone), heading=heading, warning=heading == "Item")
    return replace(table, headings=[heading, *table.headings[1:]], body=replace(body, codes=codes).take(~alone))


def filled_down(
    table: Headed, keys: list[int], labels: list[int], optional: list[int], rows: Mask, findings: Findings
) -> Headed:
    """A pivot table, or merged cells saved as text, give a key only on the first of its rows.

    Its rows then all differ in their `labels`. Where they would not, a blank is a blank, in the `optional`
    keys first.
    """
    body = table.body
    sparse = [column for column in keys if _given_once(body.codes[rows, column])]
    for columns in (sparse, [column for column in sparse if column not in optional]):
        if not columns:
            break
        codes, listed = body.codes.copy(), rows | body.take(columns=keys).filled.any(axis=1)
        for column in columns:
            latest = _latest(listed & (codes[:, column] > 0))
            codes[listed, column] = codes[latest[listed], column]
        filled = replace(body, codes=codes)
        if filled.take(rows, labels).rows_differ():
            findings.note(FILLED_DOWN, columns=table.names(columns))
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
            findings.note(NO_FIGURES, where=body.name_rows(unsold))
    else:
        notes = empty & (np.isnat(days).all(axis=1) | (footer & (body.filled.sum(axis=1) <= 2)))
    if notes.any():
        findings.note(NOTES, where=body.name_rows(notes))
    return notes
