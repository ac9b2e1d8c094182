"""Cells as numbers. The decimal mark is settled once for all the cells given."""

import re
import unicodedata
from dataclasses import dataclass
from decimal import Decimal
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from demandsheet.core.arrays import Floats, Mask, Texts
from demandsheet.core.errors import InputError
from demandsheet.core.settings import Settings
from demandsheet.io.grid import CellError, Grid, cell_text

LARGEST = 1e15  # past it a spreadsheet drops digits
MANY_TEXTS = 100  # from so many it pays to convert them with Arrow
UNKNOWN = re.compile(r"#[\w/]+[!?]?|#+|n\.?/?a\.?|nan|null|none|\\n|<na>|\?+|\.", re.IGNORECASE)
DASHES = str.maketrans(dict.fromkeys("\u2212\u2013\u2014", "-"))
CURRENCY = re.compile(r"(?:[A-Z]{1,2})?\$|[€£¥₹]|\b(?:EUR|USD|GBP|CHF|kr\.?|zł)(?![a-z])")
UNIT = re.compile(r"(?<=[\d\s])(pcs?|pieces?|ea|each|units?|stk?|days?)\.?$", re.IGNORECASE)
# G stands for the group mark and D for the decimal mark.
# Spaces and apostrophes can only mark thousands. Groups of two are Indian.
NUMBER = r"(?:\d+|[1-9]\d{0,2}(?:[G\s'’]\d{3})+|[1-9]\d?(?:[G]\d\d)+[G]\d{3})(?:[D]\d*)?(?:[eE][-+]?\d+)?|[D]\d+"
WITH_POINT = re.compile(NUMBER.replace("G", ",").replace("D", "."))
WITH_COMMA = re.compile(NUMBER.replace("G", ".").replace("D", ","))
PLAIN = r"^-?[0-9]+(\.[0-9]+)?$"
ANSWERS = dict.fromkeys(("yes", "y", "true", "1", "ja", "oui", "si", "backorder"), 1.0)
ANSWERS |= dict.fromkeys(("no", "n", "false", "0", "nein", "non", "ok"), 0.0)
GROUPED_BY_POINT = r"^-?[1-9][0-9]{0,2}\.[0-9]{3}$"


@dataclass(frozen=True)
class Amounts:
    """Each array has the shape of the cells."""

    values: Floats  # NaN where there is no number
    errors: Mask  # error cells, and words such as n/a
    unreadable: Mask


class Readings(NamedTuple):
    """What each value is if the decimal mark is a point, and if it is a comma. NaN where it cannot be."""

    point: Floats
    comma: Floats

    @property
    def numeric(self) -> Mask:
        return np.isfinite(self.point) | np.isfinite(self.comma)


def _read_text(text: str) -> tuple[float, float]:
    text = UNIT.sub("", CURRENCY.sub("", unicodedata.normalize("NFKC", text).translate(DASHES)).strip()).strip()
    if text == "-":  # how accounting formats show 0
        return 0.0, 0.0
    divisor = 1
    if text.endswith("%"):
        text, divisor = text[:-1], 100
    if text.startswith("(") and text.endswith(")"):
        text, divisor = text[1:-1], -divisor
    elif text.startswith("-") or text.endswith("-"):
        text, divisor = text[1:] if text.startswith("-") else text[:-1], -divisor
    text = text.removeprefix("+").strip()
    point = float(re.sub(r"[,\s'’]", "", text)) if WITH_POINT.fullmatch(text) else np.nan
    comma = float(re.sub(r"[.\s'’]", "", text).replace(",", ".")) if WITH_COMMA.fullmatch(text) else np.nan
    return point / divisor, comma / divisor


def readings(values: Texts) -> Readings:
    """Each value under both decimal marks, with its currency, unit, % sign or brackets taken into account.

    >>> [each.tolist() for each in readings(np.array(["1,250", "(3)"], object))]
    [[1250.0, -3.0], [1.25, -3.0]]
    """
    both = np.full((len(values), 2), np.nan)
    kinds = list(map(type, values))
    numeric_kinds = {kind for kind in set(kinds) if issubclass(kind, Real | Decimal) and kind is not bool}
    numeric = np.fromiter(map(numeric_kinds.__contains__, kinds), bool, len(values))
    both[numeric] = values[numeric].astype(float)[:, None]
    written = np.flatnonzero(np.fromiter(map({str, np.str_}.__contains__, kinds), bool, len(values)))
    if len(written) > MANY_TEXTS:  # the usual spelling, all at once
        texts = pa.array(values[written], pa.string())
        plain = pc.and_not(pc.match_substring_regex(texts, PLAIN), pc.match_substring_regex(texts, GROUPED_BY_POINT))
        texts, done = texts.filter(plain), np.asarray(plain)
        both[written[done], 0] = point = np.asarray(texts.cast(pa.float64()))
        both[written[done], 1] = np.where(np.asarray(pc.match_substring(texts, ".")), np.nan, point)
        written = written[~done]
    for position in written:
        both[position] = _read_text(values[position])
    both[~(np.abs(both) <= LARGEST)] = np.nan
    return Readings(*both.T)


def is_unknown(value: Any) -> bool:
    return isinstance(value, CellError) or (isinstance(value, str) and UNKNOWN.fullmatch(value.strip()) is not None)


def numeric_cells(cells: Grid) -> Mask:
    """Where there is a number in any spelling."""
    values, index = cells.distinct()
    return readings(values).numeric[index]


def word_cells(cells: Grid) -> Mask:
    """Where there is something other than a number, a blank or an error."""
    values, index = cells.distinct()
    worded = ~readings(values).numeric
    worded[worded] = [value is not None and not is_unknown(value) for value in values[worded]]
    return worded[index]


def _marks_shown(read: Readings) -> dict[str, Mask]:
    """The decimal marks that some values leave no doubt about, and those values."""
    shown = {"point": read.numeric & np.isnan(read.comma), "comma": read.numeric & np.isnan(read.point)}
    return {mark: values for mark, values in shown.items() if values.any()}


def _decimal_mark(cells: Grid, index: NDArray[np.int32], read: Readings, peers: Grid | None) -> str:
    shown = _marks_shown(read)
    if len(shown) == 2:
        (point, there), (comma, here) = cells.first(shown["point"][index]), cells.first(shown["comma"][index])
        raise InputError(
            f"{comma!r} has a decimal comma, but {point!r} in {there.cell} has a decimal point. Write them one way.",
            here,
        )
    doubtful = read.numeric & (read.point != read.comma)
    if not shown and not doubtful.any():
        return "point"
    if not shown and peers is not None:
        shown = _marks_shown(readings(peers.distinct().values))
    if len(shown) == 1:
        return next(iter(shown))
    # Commas between the fields go with decimal points, unless 1.250 stands beside 980.
    thousands = np.abs(read.point[doubtful]) > np.abs(read.comma[doubtful])
    if cells.delimiter == "," and (thousands.all() or not (np.abs(read.point[~doubtful]) > 0).any()):
        return "point"
    value, place = cells.first(doubtful[index])
    point, comma = _read_text(value)
    raise InputError(
        f"{value!r} is ambiguous. Set --decimal point to read it as {point:g}, or --decimal comma for {comma:g}.", place
    )


def read_amounts(cells: Grid, settings: Settings, peers: Grid | None = None) -> Amounts:
    """`peers` are other numbers of the same file, which settle the decimal mark where these cells do not."""
    values, index = cells.distinct()
    read = readings(values)
    # The setting settles doubt. It does not overrule a column that shows its mark, since it serves every sheet.
    if settings.decimal and list(_marks_shown(read)) != [{"point": "comma", "comma": "point"}[settings.decimal]]:
        mark = settings.decimal
    else:
        mark = _decimal_mark(cells, index, read, peers)
    amounts = read.point if mark == "point" else read.comma
    unreadable = np.isnan(amounts)
    unreadable[0] = False
    errors = unreadable.copy()
    errors[unreadable] = [is_unknown(value) for value in values[unreadable]]
    return Amounts(amounts[index], errors[index], (unreadable & ~errors)[index])


def read_answers(cells: Grid) -> Floats:
    """Yes as 1 and No as 0; NaN for anything else."""
    values, index = cells.distinct()
    return np.array([ANSWERS.get(cell_text(value).casefold().removesuffix(".0"), np.nan) for value in values])[index]


def refuse_unreadable(cells: Grid, unreadable: Mask, wanted: str) -> None:
    """Raise `InputError` for the first of the `unreadable` cells, which should have been what is `wanted`."""
    if unreadable.any():
        value, place = cells.first(unreadable)
        others = f" The cells like it are {cells.addresses(unreadable)}." if unreadable.sum() > 1 else ""
        raise InputError(f"{str(value)[:60]!r} is not {wanted}. Correct it, or clear the cell.{others}", place)
