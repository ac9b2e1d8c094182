"""Tables of stock records: the history with its outcomes, and the items to judge by it."""

import re
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from demandsheet.core.arrays import Floats, Ints, Mask
from demandsheet.core.errors import InputError, Place
from demandsheet.core.findings import Findings, Topic, some
from demandsheet.core.keys import KEYS
from demandsheet.core.series_index import SeriesIndex
from demandsheet.core.settings import Settings
from demandsheet.ingest.header_table import Headed
from demandsheet.ingest.headings import plain
from demandsheet.ingest.tables import NO_UNIT, read_table
from demandsheet.io.amounts import numeric_cells, refuse_unreadable, word_cells
from demandsheet.io.date_parser import read_label
from demandsheet.io.grid import Grid, cell_text
from demandsheet.risk.columns import (
    LEAD_TIME,
    ON_HAND,
    OUTCOME,
    PUBLIC_ON_HAND,
    STOCK_FIGURES,
    DemandSpan,
    names_a_record,
    records_spec,
    span_of,
)
from demandsheet.risk.options import RiskOptions

FEWEST_OF_A_CLASS = 20
MOST_COLUMNS = 200
MOST_CATEGORIES = 50

NO_SPAN = Topic("heading_without_span", "The heading {heading} names no span.", "It was read as {span}.")
NOT_INPUTS = Topic(
    "records_not_inputs", "Columns {names} hold codes, dates or free text.", "They are not learned from."
)
NO_OUTCOME = Topic("records_without_outcome", "{count:,} past records have no outcome.", "Set aside.")
HISTORY_ONLY = Topic("inputs_of_history_only", "Only the history has {names:some}.", "Not learned from.")


@dataclass(frozen=True)
class StockRecords:
    """A row per item and moment. Quantities are in units, and lead times in days."""

    index: SeriesIndex
    inputs: pd.DataFrame  # numbers, or categories of text; a column with a meaning stands under our heading for it
    spans: dict[str, DemandSpan]  # the inputs that are sales or forecasts
    outcome: Floats  # 1 for a backorder, 0 for none, NaN where it is not given
    safety_stock: Floats  # what the ranged inventory level is measured from; NaN where it is not known
    place: Place

    def __len__(self) -> int:
        return len(self.index)

    def nearest_quarter(self, kind: str) -> str:
        """The column of sales or of forecasts whose span is nearest to three months; "" if there is none."""
        spans = {name: span.months for name, span in self.spans.items() if span.kind == kind}
        return min(spans, key=lambda name: (abs(spans[name] - 3), name), default="")

    def take(self, rows: Ints | Mask) -> "StockRecords":
        arrays = {name: getattr(self, name)[rows] for name in ("outcome", "safety_stock")}
        return replace(
            self, index=self.index.take(rows), inputs=self.inputs.iloc[rows].reset_index(drop=True), **arrays
        )


def read_stock_records(
    grid: Grid, settings: Settings, options: RiskOptions, findings: Findings, name: str = "Outcomes"
) -> StockRecords:
    """A record per row of the table called `name`, with lead times in days. Without an Item, it is named by its row."""
    if (width := grid.trimmed().width) > MOST_COLUMNS:
        raise InputError(f"There are {width:,} columns. Keep at most {MOST_COLUMNS}.", grid.place())
    table = read_table(grid, records_spec(name, options.outcome), settings, findings)
    if (cells := table.cells) is None:
        raise InputError("There is nothing in it. Give a table with a row of headings.", grid.place())
    frame, inputs, spans, unused = table.frame, dict[str, Any](), {}, []
    figures = [column.heading for column in STOCK_FIGURES if column.heading in table.columns]
    for heading in table.extra_columns:
        if span := span_of(as_given := cells.headings[table.columns[heading]]):
            spans[heading] = span
            if plain(as_given) == plain(span.kind):
                findings.note(NO_SPAN, sheet=name, heading=as_given, span=heading)
    for heading in (*figures, *spans):
        if not cells.holds_numbers(at := table.columns[heading]):
            refuse_unreadable(cells.body.column(at), word_cells(cells.body.column(at)), "a number")
        inputs[heading] = frame[heading].to_numpy()
    if LEAD_TIME in inputs:
        inputs[LEAD_TIME] = inputs[LEAD_TIME] * _days_in_unit(cells, table.columns[LEAD_TIME], options, name, findings)
    for heading in sorted(table.columns.keys() - {"Item", OUTCOME, *inputs}, key=table.columns.__getitem__):
        if (values := _own_input(frame[heading], cells.body.column(table.columns[heading]))) is None:
            unused.append(table.columns[heading])
        else:
            inputs[heading] = values
    if unused:
        findings.note(NOT_INPUTS, sheet=name, names=cells.names(unused))
    if "Item" not in table.columns:
        frame = frame.assign(Item=[f"Row {row + 1}" for row in table.rows])
    index, unknown = SeriesIndex.of(frame[list(KEYS)]), np.full(len(frame), np.nan)
    return StockRecords(index, pd.DataFrame(inputs), spans, frame[OUTCOME].to_numpy(), unknown, cells.body.place())


def _days_in_unit(table: Headed, at: int, options: RiskOptions, sheet: str, findings: Findings) -> int:
    if "day" in table.plain[at]:
        return 1
    if re.search("week|wks", table.plain[at]):
        return 7
    unit = options.lead_time_unit or ("weeks" if plain(PUBLIC_ON_HAND) in table.plain else "days")
    findings.note(NO_UNIT, sheet=sheet, heading=table.headings[at], unit=unit)
    return 7 if unit == "weeks" else 1


def _own_input(column: pd.Series, cells: Grid) -> Floats | pd.Categorical | None:
    """Numbers or categories. None for what merely identifies a record: a counter, a code, a date or free text."""
    values = cells.distinct().values
    if column.dtype == float:
        counter = MOST_CATEGORIES < len(column) < len(values) and (column % 1 == 0).all()
        return None if counter else column.to_numpy()
    if names_a_record(str(column.name)) or len(values) > MOST_CATEGORIES:
        return None
    dates = not numeric_cells(cells).any() and all(map(read_label, values[1:]))
    return None if dates else pd.Categorical(column.str.casefold().where(column != "").astype(object))


def usable_history(history: StockRecords, findings: Findings) -> StockRecords:
    """The records that have an outcome, if they are enough to learn from."""
    known = ~np.isnan(history.outcome)
    if not known.any():
        raise InputError(
            "The history needs a column headed Went on backorder, with Yes or No for each record. "
            "If it has another heading, name it with --outcome.",
            history.place,
        )
    backorders, others = int((history.outcome == 1).sum()), int((history.outcome == 0).sum())
    if min(backorders, others) < FEWEST_OF_A_CLASS:
        raise InputError(
            f"The history has {backorders:,} records that went on backorder and {others:,} that did not. Learning "
            f"needs both outcomes, at least {FEWEST_OF_A_CLASS} of each and better 200: add more past records.",
            history.place,
        )
    if not history.spans:
        raise InputError(
            "The history needs a column of sales or forecasts, headed as Sales 3 months or Forecast 3 months.",
            history.place,
        )
    if not known.all():
        findings.note(NO_OUTCOME, sheet=history.place.sheet, count=int((~known).sum()))
    return history.take(known)


def shared_inputs(history: StockRecords, items: StockRecords, findings: Findings) -> tuple[StockRecords, StockRecords]:
    """Both with the same columns in the same order: those that both have, and in which the history has values."""
    theirs = {plain(name): name for name in items.inputs}
    filled = [name for name in history.inputs if history.inputs[name].notna().any()]
    if ON_HAND not in filled:
        raise InputError("The history's On hand is empty. Give the stock of each past record.", history.place)
    pairs = {name: theirs[plain(name)] for name in filled if plain(name) in theirs}
    lacking = [name for name in filled if name not in pairs]
    if needed := [name for name in lacking if name in (LEAD_TIME, *history.spans)]:
        raise InputError(
            f"The items lack {some(needed)}, which the history has. Add to the items, or take out of the history.",
            items.place,
        )
    if lacking:
        findings.note(HISTORY_ONLY, sheet=history.place.sheet, names=lacking)
    inputs = pd.DataFrame({name: _like(items, theirs, history.inputs[name]) for name, theirs in pairs.items()})
    spans = {name: span for name, span in history.spans.items() if name in pairs}
    return (
        replace(history, inputs=history.inputs[list(pairs)], spans=spans),
        replace(items, inputs=inputs, spans=spans),
    )


def _like(items: StockRecords, name: str, past: pd.Series) -> pd.Series:
    column = items.inputs[name]
    if isinstance(past.dtype, pd.CategoricalDtype):
        labels = column.astype(object).map(lambda value: cell_text(value).casefold(), na_action="ignore")
        return labels.where(labels.isin(past.cat.categories)).astype(past.dtype)
    if isinstance(column.dtype, pd.CategoricalDtype):
        raise InputError(f"{name} holds text here, and numbers or Yes and No in the history. Match them.", items.place)
    return column
