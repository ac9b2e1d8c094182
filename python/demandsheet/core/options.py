"""How a setting is declared, and how its typed value is understood. Imports nothing heavy: `--help` reads it."""

import calendar
import datetime
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields, replace
from difflib import get_close_matches
from typing import Any, Self

from demandsheet.core.errors import NOWHERE, InputError, Place

Parser = Callable[[Any], Any]  # raises ValueError, whose text completes "... must be"


@dataclass(frozen=True)
class Option:
    name: str
    default: Any
    parse: Parser
    group: str
    meaning: str
    in_workbook: bool

    @property
    def label(self) -> str:
        return self.name.replace("_", " ").capitalize()

    @property
    def flag(self) -> str:
        return "--" + self.name.replace("_", "-")

    @property
    def help(self) -> str:
        choices = f" One of {', '.join(self.choices)}." if self.choices else ""
        default = "" if self.default in (None, ()) else f" Default: {self.default}."
        return self.meaning.replace("Blank:", "Default:") + choices + default

    @property
    def choices(self) -> tuple[str, ...]:
        return self.parse.allowed if isinstance(self.parse, choice) else ()


def option(default: Any, parse: Parser, group: str, meaning: str, *, in_workbook: bool = True) -> Any:
    about = {"parse": parse, "group": group, "meaning": meaning, "in_workbook": in_workbook}
    return field(default=default, metadata=about)


@dataclass(frozen=True)
class Options:
    """The base of a set of settings whose fields are declared with `option`."""

    @classmethod
    def declared(cls) -> dict[str, Option]:
        return {each.name: Option(each.name, each.default, **each.metadata) for each in fields(cls)}

    @classmethod
    def of_groups(cls, *groups: str) -> list[Option]:
        """Those with one of these groups or names; without any, all."""
        return [each for each in cls.declared().values() if not groups or {each.group, each.name} & set(groups)]

    def updated(self, given: Mapping[str, Any], place: Place = NOWHERE) -> Self:
        """These settings with `given` laid over them, by keyword or label. A blank value changes nothing."""
        declared, changes = self.declared(), {}
        for label, value in given.items():
            name = "_".join(label.lower().replace("-", " ").split())
            if name not in declared:
                near = "".join(f" Did you mean {match}?" for match in get_close_matches(name, declared, 1))
                raise InputError(f"There is no setting {label!r}.{near}", place)
            if value is None or (isinstance(value, str) and not value.strip()):
                continue
            try:
                changes[name] = declared[name].parse(value)
            except ValueError as wanted:
                raise InputError(f"{declared[name].label} must be {wanted}, not {value!r}.", place) from None
        return replace(self, **changes)


def text(value: Any) -> str:
    return str(int(value) if isinstance(value, float) and value.is_integer() else value).strip()


def names(value: Any) -> tuple[str, ...]:
    """Several names, as a list or with commas between them."""
    listed = value if isinstance(value, list | tuple) else [value]
    return tuple(name.strip() for entry in listed for name in text(entry).split(",") if name.strip())


class choice:
    def __init__(self, *allowed: str) -> None:
        self.allowed = allowed

    def __call__(self, value: Any) -> str:
        if (word := text(value).lower()) not in self.allowed:
            raise ValueError(f"one of {', '.join(self.allowed)}")
        return word


def _float(value: Any) -> float:
    """NaN for what is no number, so that it fails every range check."""
    try:
        return float(text(value).replace(",", "."))
    except ValueError:
        return float("nan")


def _ungrouped(value: Any) -> str:
    """1,000 and 2,500 without the commas between their thousands."""
    typed = text(value)
    return typed.replace(",", "") if re.fullmatch(r"[1-9]\d{0,2}(,\d{3})+(\.\d*)?", typed) else typed


def number(lowest: float, highest: float) -> Parser:
    def parse(value: Any) -> float:
        amount, with_decimal_comma = _float(_ungrouped(value)), _float(value)
        if amount != with_decimal_comma and with_decimal_comma % 1 > 0:
            raise ValueError(f"written as {amount:g} or as {with_decimal_comma:g}")
        if not lowest <= amount <= highest:
            raise ValueError(f"a number from {lowest:g} to {highest:g}")
        return amount

    return parse


def whole(lowest: int, highest: int) -> Parser:
    def parse(value: Any) -> int:
        if not ((digits := _ungrouped(value)).isdecimal() and lowest <= int(digits) <= highest):
            raise ValueError(f"a whole number from {lowest} to {highest}")
        return int(digits)

    return parse


@dataclass(frozen=True)
class share:
    """A fraction, which people write as 0.8, 80 or 80%."""

    lowest: float
    highest: float

    def __call__(self, value: Any) -> float:
        amount = _float(text(value).removesuffix("%"))
        if text(value).endswith("%") or amount > 1:
            amount = round(amount / 100, 12)
        if not self.lowest <= amount <= self.highest:
            raise ValueError(f"a share from {self.lowest * 100:g}% to {self.highest * 100:g}%")
        return amount


def percentiles(value: Any) -> tuple[float, ...]:
    """Several shares. In a list such as 1,50,99 the 1 is one percent."""
    try:
        shares = (share(0.001, 0.999)(f"{each}%" if each == "1" else each) for each in names(value))
        return tuple(sorted(set(shares)))
    except ValueError:
        raise ValueError("percentages from 0.1 to 99.9, as 10,50,90") from None


def month(value: Any) -> int:
    word = text(value).lower()
    for position in range(1, 13):
        spellings = (str(position), f"{position:02}", calendar.month_name[position], calendar.month_abbr[position])
        if word in map(str.lower, spellings):
            return position
    raise ValueError("a month, as 4 or April")


def day(value: Any) -> datetime.date:
    try:
        return datetime.datetime.fromisoformat(text(value)).date()
    except ValueError:
        raise ValueError("a date, as 2025-01-31") from None
