"""Tables of stock records: the history with its outcomes, and the items to judge by it."""

import re
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from demandsheet.core.arrays import Floats, Ints, Mask, Texts
from demandsheet.core.errors import InputError, Place
from demandsheet.core.findings import Findings, some
from demandsheet.core.settings import Settings
from demandsheet.ingest import headings
from demandsheet.ingest.header_table import Headed, headed
from demandsheet.ingest.tables import find_columns
from demandsheet.io.amounts import numeric_cells, read_amounts, refuse_unreadable
from demandsheet.io.date_parser import read_label
from demandsheet.io.grid import Grid, cell_text
from demandsheet.risk import roles
from demandsheet.risk.options import RiskOptions
from demandsheet.risk.roles import LEAD_TIME, ON_HAND, Window

FEWEST_OF_A_CLASS = 20
MOST_COLUMNS = 200
MOST_CATEGORIES = 50
UNRATED = -99  # in the public data's columns of supplier performance
ANSWERS = dict.fromkeys(("yes", "y", "true", "1", "ja", "oui", "si", "backorder"), 1.0)
ANSWERS |= dict.fromkeys(("no", "n", "false", "0", "nein", "non", "ok"), 0.0)
IDENTIFIER = re.compile(r"(.* )?(id|sku|index|key|uuid|number|row)|unnamed.*|")


@dataclass(frozen=True)
class Records:
    items: Texts
    branches: Texts
    inputs: pd.DataFrame  # numbers, or categories of text; a column with a role stands under the role's name
    windows: dict[str, Window]  # the inputs that are sales or forecasts
    outcome: Floats  # 1 for a backorder, 0 for none, NaN where it is not given
    safety_stock: Floats  # what the ranged inventory level is measured from; NaN where it is not known
    place: Place

    def __len__(self) -> int:
        return len(self.items)

    def nearest_quarter(self, kind: str) -> str:
        """The column of sales or of forecasts whose span is nearest to three months; "" if there is none."""
        spans = {name: window.months for name, window in self.windows.items() if window.kind == kind}
        return min(spans, key=lambda name: (abs(spans[name] - 3), name), default="")

    def take(self, rows: Ints | Mask) -> "Records":
        arrays = {name: getattr(self, name)[rows] for name in ("items", "branches", "outcome", "safety_stock")}
        return replace(self, inputs=self.inputs.iloc[rows].reset_index(drop=True), **arrays)


def read_records(grid: Grid, settings: Settings, options: RiskOptions, findings: Findings) -> Records:
    table = headed(grid).without_repeats(findings)
    if table.body.width > MOST_COLUMNS:
        raise InputError(f"There are {table.body.width:,} columns. Keep at most {MOST_COLUMNS}.", grid.place())
    return _Reader(table, settings, options, findings).read()


def usable_history(history: Records, findings: Findings) -> Records:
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
    if not history.windows:
        raise InputError(
            "The history needs a column of sales or forecasts, headed as Sales 3 months or Forecast 3 months.",
            history.place,
        )
    if not known.all():
        findings.add(f"{(~known).sum():,} past records have no outcome.", "Set aside.", sheet=history.place.sheet)
    return history.take(known)


def shared_inputs(history: Records, items: Records, findings: Findings) -> tuple[Records, Records]:
    """Both with the same columns in the same order: those that both have, and in which the history has values."""
    theirs = {headings.plain(name): name for name in items.inputs}
    filled = [name for name in history.inputs if history.inputs[name].notna().any()]
    if ON_HAND not in filled:
        raise InputError("The history's On hand is empty. Give the stock of each past record.", history.place)
    pairs = {name: theirs[headings.plain(name)] for name in filled if headings.plain(name) in theirs}
    lacking = [name for name in filled if name not in pairs]
    if needed := [name for name in lacking if name in (LEAD_TIME, *history.windows)]:
        raise InputError(
            f"The items lack {some(needed)}, which the history has. Add to the items, or take out of the history.",
            items.place,
        )
    if lacking:
        findings.add(f"Only the history has {some(lacking)}.", "Not learned from.", sheet=history.place.sheet)
    inputs = pd.DataFrame({name: _like(items, theirs, history.inputs[name]) for name, theirs in pairs.items()})
    windows = {name: window for name, window in history.windows.items() if name in pairs}
    return (
        replace(history, inputs=history.inputs[list(pairs)], windows=windows),
        replace(items, inputs=inputs, windows=windows),
    )


def _like(items: Records, name: str, past: pd.Series) -> pd.Series:
    column = items.inputs[name]
    if isinstance(past.dtype, pd.CategoricalDtype):
        labels = column.astype(object).map(lambda value: cell_text(value).casefold(), na_action="ignore")
        return labels.where(labels.isin(past.cat.categories)).astype(past.dtype)
    if isinstance(column.dtype, pd.CategoricalDtype):
        raise InputError(f"{name} holds text here, and numbers or Yes and No in the history. Match them.", items.place)
    return column


class _Reader:
    def __init__(self, table: Headed, settings: Settings, options: RiskOptions, findings: Findings) -> None:
        self.table, self.settings, self.options, self.findings = table, settings, options, findings
        self.public = headings.plain(roles.PUBLIC_ON_HAND) in table.plain

    def read(self) -> Records:
        table = self.table
        item, branch = table.named(headings.ITEM)[:1], table.named(headings.BRANCH)[:1]
        named = table.find(self.options.outcome) if self.options.outcome else None
        outcome = table.named(roles.OUTCOME)[:1] if not self.options.outcome else [] if named is None else [named]
        columns = find_columns(table, roles.COLUMNS, (*item, *outcome))
        if ON_HAND not in columns:
            known = some(filter(None, table.headings))
            raise InputError(f"A column headed On hand (or national_inv) is needed. There are {known}.", table.place())

        windows = {}
        for at, heading in enumerate(table.headings):
            if at not in outcome and (window := roles.window_of(heading)):
                windows[window.heading] = window
                columns.setdefault(window.heading, []).append(at)
                if headings.plain(heading) == headings.plain(window.kind):
                    self.note(f"The heading {heading} names no span.", f"It was read as {window.heading}.")
        for name, positions in columns.items():
            if len(positions) > 1:
                problem = f"Columns {table.names(positions)} could each be {name}. Rename all but one."
                raise InputError(problem, table.place(positions[1]))

        inputs = {name: self.numbers(at) * self.scale(name, at) for name, (at,) in columns.items()}
        taken = {*item, *outcome, *(at for (at,) in columns.values())}
        others = {at: self.other(at) for at in range(table.body.width) if at not in taken}
        if unused := [at for at, values in others.items() if values is None]:
            self.note(f"Columns {table.names(unused)} hold codes, dates or free text.", "They are not learned from.")
        inputs |= {table.name(at): values for at, values in others.items() if values is not None}
        rows = np.array([f"Row {row + 1}" for row in table.body.row_numbers] if not item else [], dtype=object)
        return Records(
            items=self.texts(item[0]) if item else rows,
            branches=self.texts(branch[0]) if branch else np.full(table.body.height, "", dtype=object),
            inputs=pd.DataFrame(inputs),
            windows=windows,
            outcome=self.outcomes(outcome[0]) if outcome else np.full(table.body.height, np.nan),
            safety_stock=np.full(table.body.height, np.nan),
            place=table.body.place(),
        )

    def note(self, finding: str, action: str) -> None:
        self.findings.add(finding, action, sheet=self.table.body.sheet)

    def texts(self, at: int) -> Texts:
        return self.table.body.column(at).texts()[:, 0]

    def numbers(self, at: int) -> Floats:
        cells = self.table.body.column(at)
        amounts = read_amounts(cells, self.settings, self.table.sample)
        if not self.table.holds_numbers(at):
            refuse_unreadable(cells, amounts.unreadable, "a number")
        if (unknown := amounts.errors | amounts.unreadable).any():
            finding = f"{self.table.name(at)} is not a number in {cells.addresses(unknown)}."
            self.findings.add(finding, "Read as missing.", sheet=cells.sheet, warning=bool(amounts.unreadable.any()))
        values = amounts.values[:, 0]
        if self.table.plain[at].startswith("perf") and (values == UNRATED).any():
            self.note(f"{self.table.name(at)} holds {UNRATED}.", "Read as missing.")
            return np.where(values == UNRATED, np.nan, values)
        return values

    def scale(self, name: str, at: int) -> int:
        heading = self.table.headings[at]
        if name != LEAD_TIME or "day" in self.table.plain[at]:
            return 1
        if re.search("week|wks", self.table.plain[at]):
            return 7
        unit = self.options.lead_time_unit or ("weeks" if self.public else "days")
        self.note(f"The heading {heading} gives no unit.", f"It was read as {unit}.")
        return 7 if unit == "weeks" else 1

    def answers(self, at: int) -> tuple[Floats, Mask]:
        """Yes as 1 and No as 0, and the cells that hold something else."""
        values, index = self.table.body.column(at).distinct()
        read = np.array([ANSWERS.get(cell_text(value).casefold().removesuffix(".0"), np.nan) for value in values])
        return read[index][:, 0], np.isnan(read)[index] & (index > 0)

    def outcomes(self, at: int) -> Floats:
        answers, odd = self.answers(at)
        refuse_unreadable(self.table.body.column(at), odd, "Yes or No (or 1 or 0)")
        return answers

    def other(self, at: int) -> Floats | pd.Categorical | None:
        """A column with no role: answers, numbers or categories. None for what merely identifies a record."""
        cells, heading = self.table.body.column(at), self.table.headings[at]
        values, index = cells.distinct()
        is_code = bool(IDENTIFIER.fullmatch(" ".join(headings.words(heading))))
        if heading in headings.ITEM or heading in headings.DATE or heading in headings.ORDER_NUMBER or not heading:
            return None
        if len(values) <= len(ANSWERS) and not is_code and not (answers := self.answers(at))[1].any():
            return answers[0]
        if self.table.holds_numbers(at) and not is_code and heading not in headings.BRANCH:
            numbers = self.numbers(at)
            counter = len(numbers) > MOST_CATEGORIES and len(values) > len(numbers) and (numbers % 1 == 0).all()
            return None if counter else numbers
        if len(values) > MOST_CATEGORIES or (not numeric_cells(cells).any() and all(map(read_label, values[1:]))):
            return None
        labels = np.array([None, *(cell_text(value).casefold() for value in values[1:])], dtype=object)
        return pd.Categorical(labels[index[:, 0]])
