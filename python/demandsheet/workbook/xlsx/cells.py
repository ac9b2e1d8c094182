"""Values as the XML of cells: one at a time, or a whole column at once."""

import datetime
import math
import numbers
import re
from dataclasses import dataclass
from html import escape

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pandas.api.extensions import ExtensionArray
from pandas.arrays import NumpyExtensionArray

from demandsheet.io.grid import CellError
from demandsheet.workbook.report import CELL_CHARACTERS

# What XML cannot hold or would alter, and an underscore that would be read as the start of such an escape.
_NEEDS_ESCAPE = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4})")
_ESCAPE = re.compile(r"_x([0-9A-Fa-f]{4})_")
_DAY = np.timedelta64(1, "D")
_EMPTY = "/>"
_NUMBERS = ("floating", "integer", "mixed-integer-float")
_REPEATING = ("string", "date", "datetime64", "categorical", "empty")  # so each distinct value is spelled once
_ERRORS = ("#NULL!", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#N/A")  # all that a file may hold


def encode(text: str) -> str:
    """Text as the format spells it, cut to a cell's length, which Excel counts in UTF-16 units."""
    if len(text) > CELL_CHARACTERS // 2 or not text.isascii():
        text = text.encode("utf-16-le", "replace")[: 2 * CELL_CHARACTERS].decode("utf-16-le", "ignore")
    return _NEEDS_ESCAPE.sub(lambda found: f"_x{ord(found[0]):04X}_", text)


def decode(spelled: str) -> str:
    return _ESCAPE.sub(lambda found: chr(int(found[1], 16)), spelled)


def is_blank(value: object) -> bool:
    if value is None or isinstance(value, str):
        return not value
    return not math.isfinite(value) if isinstance(value, float) else bool(pd.isna(value))


@dataclass(frozen=True)
class Speller:
    """Gives what follows a cell's address and style: its type, its content and its end."""

    day_zero: np.datetime64

    @classmethod
    def of_system(cls, from_1904: bool) -> "Speller":
        return cls(np.datetime64("1904-01-01" if from_1904 else "1899-12-30"))

    def number(self, value: object) -> str:
        """A number or a date, as a cell or a chart stores it."""
        if type(value) is datetime.date:
            value = (value - self.day_zero.astype(datetime.date)).days
        elif isinstance(value, datetime.date | np.datetime64):
            value = (pd.Timestamp(value).tz_localize(None).to_datetime64() - self.day_zero) / _DAY
        return repr(float(value)).removesuffix(".0")  # type: ignore[arg-type]

    def cell(self, value: object, formula: str = "", formula_attributes: str = "") -> str:
        if type(value) is str and value and not formula:  # by far the most common: columns of numbers do not come here
            return _text(value)
        code = formula and f"<f{formula_attributes}>{escape(formula.removeprefix('='), quote=False)}</f>"
        if isinstance(value, CellError):
            return f' t="e">{code}<v>{value if value.text in _ERRORS else "#N/A"}</v></c>'
        if formula and isinstance(value, str):
            return f' t="str">{code}<v>{escape(encode(value), quote=False)}</v></c>'
        if is_blank(value):
            return f">{code}</c>" if formula else _EMPTY
        if isinstance(value, bool | np.bool_):
            return f' t="b">{code}<v>{int(value)}</v></c>'
        if isinstance(value, numbers.Number | datetime.date | np.datetime64):
            return f">{code}<v>{self.number(value)}</v></c>"
        return _text(str(value))

    def columns(self, columns: list[ExtensionArray]) -> list[pa.Array]:
        """For columns of one length. Those of numbers are spelled in one go, since a plan may have hundreds."""
        contents = [_content(values) for values in columns]
        numeric = [at for at, content in enumerate(contents) if content in _NUMBERS]
        rows, spelled = len(columns[0]), {}
        if numeric:
            joined = _numbers(np.concatenate([columns[at].to_numpy(np.float64, na_value=np.nan) for at in numeric]))
            spelled = {at: joined.slice(order * rows, rows) for order, at in enumerate(numeric)}
        return [
            spelled[at] if at in spelled else self._others(values, contents[at]) for at, values in enumerate(columns)
        ]

    def _others(self, values: ExtensionArray, content: str) -> pa.Array:
        if content not in _REPEATING:  # not by their distinct values, among which True is 1
            return pa.array([_EMPTY if cell is None else self.cell(cell) for cell in values.tolist()], pa.string())
        positions, distinct = values.factorize()
        spelled = pa.array([*map(self.cell, distinct.tolist()), _EMPTY], pa.string())
        return spelled.take(positions % len(spelled))


def _content(values: ExtensionArray) -> str:
    """As pandas names it. It looks into a column of objects only when given the bare array."""
    return pd.api.types.infer_dtype(np.asarray(values) if isinstance(values, NumpyExtensionArray) else values)


def _text(value: str) -> str:
    text = escape(encode(value), quote=False)
    spacing = ' xml:space="preserve"' if text != text.strip() or "\n" in text else ""
    return f' t="inlineStr"><is><t{spacing}>{text}</t></is></c>'


def _numbers(values: np.ndarray) -> pa.Array:
    blank = ~np.isfinite(values)
    known = np.where(blank, 0, values)
    if np.abs(known).max(initial=0) < 2**53 and (known == np.rint(known)).all():
        known = known.astype(np.int64)  # far quicker to spell
    digits = pa.array(known, mask=blank).cast(pa.string())
    return pc.binary_join_element_wise("><v>", digits, "</v></c>", "").fill_null(_EMPTY)
