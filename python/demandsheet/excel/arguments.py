"""A worksheet function's arguments as settings, sales and numbers, and its result laid out to match them."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from demandsheet.core.arrays import Floats, Texts
from demandsheet.core.errors import InputError
from demandsheet.core.findings import Findings, Topic
from demandsheet.core.settings import Settings
from demandsheet.evaluation.results import Forecast
from demandsheet.excel.cells import CellRows
from demandsheet.forecasting.pipeline import forecast_sales
from demandsheet.ingest.sales.selection import read_selection
from demandsheet.io.amounts import read_amounts, refuse_unreadable
from demandsheet.io.grid import CellError, Grid

UNDEFINED = CellError("#DIV/0!")
NOT_AVAILABLE = CellError("#N/A")

NO_VALUE = Topic("cells_without_value", "These cells hold no value: {cells}.", "Taken as unknown.")
ERROR_SHOWN = Topic("error_shown", "{error} stands where {cause}.")


@dataclass(frozen=True)
class Spill:
    rows: CellRows  # of floats, text, True, False and CellError
    findings: Findings


def is_given(argument: Grid) -> bool:
    return bool(argument.filled.any())


def single_value(argument: Grid, name: str) -> Any:
    if argument.codes.size > 1:
        raise InputError(f"{name} takes one value, not a range.", argument.place(0))
    if isinstance(value := argument.cell(0, 0), CellError):
        raise InputError(f"{name} is {value}. Correct the cell or formula that it comes from.", argument.place(0))
    return int(value) if isinstance(value, float) and value.is_integer() else value


def settings_from(**arguments: Grid) -> Settings:
    settings = Settings()
    for name, argument in arguments.items():
        lists = isinstance(getattr(settings, name), tuple)
        value = argument.texts().ravel().tolist() if lists else single_value(argument, name)
        settings = settings.updated({name: value}, argument.place(0))
    return settings


def numbers(argument: Grid, findings: Findings) -> Floats:
    """NaN for blank cells and error cells."""
    amounts = read_amounts(argument, Settings())
    refuse_unreadable(argument, amounts.unreadable, "a number")
    if amounts.errors.any():
        findings.note(NO_VALUE, cells=argument.addresses(amounts.errors))
    return amounts.values


def is_line(argument: Grid) -> bool:
    return 1 in argument.codes.shape


def as_cells(values: ArrayLike, unknown: object = UNDEFINED) -> np.ndarray:
    """Numbers or text, with `unknown` for NaN."""
    array = np.asarray(values)
    if array.dtype.kind not in "fiu":
        return array.astype(object)
    cells = array.astype(float).astype(object)
    cells[~np.isfinite(array)] = unknown
    return cells


class SalesRange:
    """Sales in a range. Results follow its layout: an item keeps its row, with labels and dates if it had them."""

    def __init__(self, cells: Grid, **settings: Grid) -> None:
        self.findings = Findings()
        self.settings = settings_from(**settings)
        self.selection = read_selection(cells, self.settings, self.findings)
        self.demand = self.selection.sales.demand

    @cached_property
    def forecast(self) -> Forecast:
        return forecast_sales(self.selection.sales, self.settings, self.findings).forecast

    def numbers_per_item(self, argument: Grid, name: str, lowest: float = -np.inf, blank: float = np.nan) -> Floats:
        cells = self._beside_items(argument, name)
        values = np.where(cells.filled, numbers(cells, self.findings), blank)
        if (values < lowest).any():
            value, place = cells.first(values < lowest)
            raise InputError(f"{name} must be at least {lowest:g}, not {value}.", place)
        return self._by_row(values.ravel())

    def setting_per_item(self, argument: Grid, name: str) -> Floats:
        values, index = self._beside_items(argument, name).distinct()
        parsed = [getattr(self.settings.updated({name: value}, argument.place(0)), name) for value in values]
        return self._by_row(np.array(parsed)[index].ravel())

    def texts_per_item(self, argument: Grid, name: str) -> Texts:
        return self._by_row(self._beside_items(argument, name).texts().ravel())

    def spill(self, values: np.ndarray, headings: ArrayLike, unknown: object = UNDEFINED) -> Spill:
        """`values` has a row, or one value, for each row of the demand."""
        block = as_cells(values, unknown).reshape(len(self.demand), -1)
        rows = self.selection.rows
        return self.spill_lines(np.where(rows[:, None] < 0, "", block[rows]), rows, headings)

    def spill_lines(self, lines: np.ndarray, rows: np.ndarray, headings: ArrayLike) -> Spill:
        """`rows` says which row of the demand each of the `lines` is about."""
        index = self.demand.index
        codes = {key: index[key] for key in index.keys[not self.selection.labelled :]}
        block = np.column_stack([*(np.where(rows < 0, "", texts[rows]) for texts in codes.values()), lines])
        if self.selection.dated:
            block = np.vstack([np.array([*codes, *np.asarray(headings, dtype=str).tolist()], dtype=object), block])
        return Spill((block.T if self.selection.down else block).tolist(), self.findings)

    def _beside_items(self, argument: Grid, name: str) -> Grid:
        """One cell for all items, or one per line of the history, with or without a heading."""
        size, lines = argument.codes.size, len(self.selection.rows)
        if not is_line(argument) or size not in (1, lines, lines + self.selection.dated):
            raise InputError(f"{name} needs one value, or one for each of the {lines:,} items.", argument.place(0))
        if size > lines:
            return argument.take(rows=slice(1, None)) if argument.height > 1 else argument.take(columns=slice(1, None))
        return argument

    def _by_row(self, values: np.ndarray) -> np.ndarray:
        rows = self.selection.rows
        by_row = np.empty(len(self.demand), dtype=values.dtype)
        by_row[rows[rows >= 0]] = np.broadcast_to(values, len(rows))[rows >= 0]
        return by_row
