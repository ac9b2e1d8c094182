"""What one cell might mean as a date or a period. The column then settles which: see `dates`."""

import datetime
import re
import unicodedata
from collections.abc import Callable
from functools import cache, lru_cache, partial
from numbers import Real
from typing import Any, NamedTuple

from demandsheet.io.months import ENGLISH, OTHER_LANGUAGES

WEEK = {"w", "wk", "week", "kw", "cw", "woche", "s", "sem", "semaine", "semana", "settimana", "v", "vecka", "uge"}
QUARTER = {"q", "qtr", "quarter", "quartal", "kwartaal", "t", "trim", "trimestre"}
FILLERS = {"st", "nd", "rd", "th", "er", "of", "de", "m", "month"}
FILLERS |= {"sales", "qty", "quantity", "units", "demand", "act", "actual", "actuals"}
END_PREFIX = re.compile(r"w[/.]?e\b|(week|wk|month|quarter|qtr|period)[ -]end(ing|ed|s)?\b")
PERIOD_PREFIX = re.compile(rf"^({END_PREFIX.pattern}|w/?c\b|(week|wk) (of|commencing|starting|beginning)\b)[\s.:]*")
FISCAL_YEAR, FISCAL_PART = r"fy ?'?(?P<year>\d\d|\d{4})", r"(?P<mark>[pq]) ?(?P<number>\d\d?)"
FISCAL = (
    re.compile(rf"{FISCAL_YEAR}\W*{FISCAL_PART}"),
    re.compile(rf"{FISCAL_PART}\W*{FISCAL_YEAR}"),
    re.compile(r"(?P<year>\d{4})\W*(?P<mark>p)(?P<number>\d\d?)"),
)
WEEKDAY = re.compile(r"(mon|tues?|wed|wednes|thu|thurs?|fri|sat|satur|sun)(day)?")
ZONE = r"(Z|UTC|[A-Z]{1,3}[DEMS]T)?\s*([-+]\d\d?(:?\d\d)?)?"
TIME = rf"(?i)(,?\s+|T)\d{{1,2}}:\d\d(:\d\d([.,]\d+)?)?\s*([ap]\.?m\.?)?\s*{ZONE}\s*$"
LONGEST_LABEL = 80
CENTURY_PIVOT = 69  # as in POSIX: the year 68 is 2068, and 69 is 1969
SERIALS = (10_000, 80_000)  # 1927 to 2119
EPOCHS = {"1900": datetime.date(1899, 12, 30), "1904": datetime.date(1904, 1, 1)}
ORDERS = ("dmy", "mdy", "ymd")


class Label(NamedTuple):
    """`kind` is day, week, month or quarter; or, where the column decides: serial, ordered (01/02/2025) and
    numbered (202501, a month or a week). `days` has the first day under each reading that is possible."""

    kind: str
    days: dict[str, datetime.date]
    fiscal: bool = False  # dated as if the fiscal year began in January


def folded(text: str) -> str:
    """In lower case and without accents."""
    if text.isascii():
        return text.lower()
    return "".join(sign for sign in unicodedata.normalize("NFKD", text.casefold()) if not unicodedata.combining(sign))


@cache
def _month_names(languages: tuple[str, ...]) -> dict[str, set[int]]:
    names: dict[str, set[int]] = {}
    beginnings: dict[str, set[int]] = {}
    for language in languages:
        for month, spellings in enumerate(folded(language).split(), start=1):
            for word in spellings.split("/"):
                names.setdefault(word, set()).add(month)
                for length in range(3, len(word)):
                    beginnings.setdefault(word[:length], set()).add(month)
    return beginnings | names


def month_number(word: str) -> int | None:
    """The month that a folded name, or its beginning, stands for."""
    if len(word) < 3:
        return None
    months = _month_names((ENGLISH,)).get(word) or _month_names(OTHER_LANGUAGES).get(word, set())
    return next(iter(months)) if len(months) == 1 else None


def _year(digits: str) -> int:
    if len(digits) == 2:
        return int(digits) + (2000 if int(digits) < CENTURY_PIVOT else 1900)
    if len(digits) != 4:
        raise ValueError(digits)
    return int(digits)


def _possible(kind: str, **readings: Callable[[], datetime.date]) -> Label | None:
    days = {}
    for name, reading in readings.items():
        try:
            days[name] = reading()
        except (ValueError, OverflowError):
            continue
    return Label(kind, days) if days else None


def _day(year: str, month: str | int, day: str = "1") -> datetime.date:
    return datetime.date(_year(year), int(month), int(day))


def _week(year: str, week: str, weekday: str = "1") -> datetime.date:
    return datetime.date.fromisocalendar(_year(year), int(week), int(weekday))


def _numbered(year: str, number: str) -> Label | None:
    if not ("1900" <= year <= "2199" or year == "9999") or not 1 <= int(number) <= 53:
        return None
    found = _possible("numbered", month=lambda: _day(year, number), week=lambda: _week(year, number))
    return found or Label("week", {})


def _from_digits(digits: str) -> Label | None:
    if len(digits) == 6:
        return _numbered(digits[:4], digits[4:]) or _numbered(digits[2:], digits[:2])
    if len(digits) in (8, 14) and digits[:2] in ("19", "20", "99"):
        return _possible("day", only=lambda: _day(digits[:4], digits[4:6], digits[6:8])) or _from_eight(digits)
    return _from_eight(digits) if len(digits) == 8 else None


def _from_eight(digits: str) -> Label | None:
    return _from_numbers([digits[:2], digits[2:4], digits[4:]]) if digits[4:6] in ("19", "20") else None


def _from_numbers(numbers: list[str]) -> Label | None:
    if len(numbers) == 2:
        return next((_numbered(year, other) for year, other in (numbers, numbers[::-1]) if len(year) == 4), None)
    if len(numbers) != 3:
        return None
    first, second, third = numbers
    if len(first) == 4:
        return _possible("day", only=lambda: _day(first, second, third))
    return _possible(
        "ordered",
        dmy=lambda: _day(third, second, first),
        mdy=lambda: _day(third, first, second),
        ymd=lambda: _day(first, second, third),
    )


def _from_marked(word: str, numbers: list[str], position: int) -> Label | None:
    """A week or a quarter, whose mark stands before the number at `position`, or else after its own."""
    if word in WEEK and len(numbers) == 3 and position == 1:
        return _possible("day", only=lambda: _week(*numbers))
    if len(numbers) != 2:
        return None
    year_first = len(numbers[0]) == 4 or (position == 1 and len(numbers[1]) != 4 and len(numbers[0]) == 2)
    year, number = numbers if year_first else numbers[::-1]
    if word in QUARTER:
        return _possible("quarter", only=lambda: _day(year, 3 * int(number) - 2))
    found = _possible("week", only=lambda: _week(year, number))
    return found or (Label("week", {}) if number == "53" else None)


def _from_month(month: int, numbers: list[str], position: int) -> Label | None:
    if len(numbers) == 1:
        return _possible("month", only=lambda: _day(numbers[0], month))
    if len(numbers) != 2:
        return None
    if len(numbers[0]) == 4:
        return _possible("day", only=lambda: _day(numbers[0], month, numbers[1]))
    if len(numbers[1]) == 4 or position == 0:
        return _possible("day", only=lambda: _day(numbers[1], month, numbers[0]))
    day_first = partial(_day, numbers[1], month, numbers[0])
    return _possible("ordered", dmy=day_first, mdy=day_first, ymd=lambda: _day(numbers[0], month, numbers[1]))


def _from_fiscal(year: str, mark: str, number: str) -> Label | None:
    kind, month = ("quarter", 3 * int(number) - 2) if mark == "q" else ("month", int(number))
    label = _possible(kind, only=lambda: _day(year, month))
    return label and label._replace(fiscal=True)


@lru_cache(maxsize=8192)
def _from_text(text: str) -> Label | None:
    text = PERIOD_PREFIX.sub("", folded(re.sub(TIME, "", text).strip())) if len(text) < LONGEST_LABEL else ""
    for spelling in FISCAL:
        if fiscal := spelling.fullmatch(text):
            return _from_fiscal(**fiscal.groupdict())
    if re.fullmatch(r"[0-9]{5}([.,][0-9]+)?|[0-9]{6,8}\.0+", text):
        return read_label(float(text.replace(",", ".")))
    if re.fullmatch(r"[0-9]+", text):
        return _from_digits(text)
    if short := re.fullmatch(r"([01][0-9])/([0-9]{2})", text):
        return _possible("month", only=lambda: _day(short[2], short[1]))
    if not re.fullmatch(r"\w[\w\s,./'’\u2013-]*", text):
        return None
    parts = re.findall(r"[0-9]+|[^\W\d_]+", text)
    parts = [part for part in parts if part not in FILLERS and not WEEKDAY.fullmatch(part)]
    numbers = [part for part in parts if part.isdecimal()]
    words = [part for part in parts if not part.isdecimal()]
    if not words:
        return _from_numbers(numbers)
    if len(words) > 1 or not numbers:
        return None
    if words[0] in WEEK or words[0] in QUARTER:
        return _from_marked(words[0], numbers, parts.index(words[0]))
    month = month_number(words[0]) if max(map(len, numbers)) in (2, 4) else None
    return _from_month(month, numbers, parts.index(words[0])) if month else None


def read_label(value: Any) -> Label | None:
    """None for what is no date. A week 53 that its year lacks is a week with no reading."""
    if isinstance(value, str):
        return _from_text(value)
    if isinstance(value, datetime.date):
        return Label("day", {"only": datetime.date(value.year, value.month, value.day)})
    if isinstance(value, Real) and not isinstance(value, bool):
        number = float(value)
        if SERIALS[0] <= number < SERIALS[1]:
            return Label("serial", {name: epoch + datetime.timedelta(int(number)) for name, epoch in EPOCHS.items()})
        return _from_digits(str(int(number))) if number.is_integer() and number > 0 else None
    if getattr(value, "freqstr", "").startswith("Q"):  # a pandas quarter spells its fiscal year
        return Label("quarter", {"only": value.start_time.date()})
    # What is left may be a pandas Period or a numpy date, which spell themselves well. A week is "first/last".
    return None if value is None else _from_text(str(value).split("/")[0])
