import datetime
import random

import numpy as np
import pandas as pd
import pytest
from babel.dates import format_date
from babel.numbers import format_decimal

from demandsheet import InputError
from demandsheet.io.amounts import read_amounts
from demandsheet.io.dates import read_dates
from demandsheet.io.grid import CellError, Grid
from tests.ingest.exports import days, settings


def column(values):
    return Grid.from_rows([[value] for value in values])


def numbers(values, **given):
    return read_amounts(column(values), settings(**given)).values[:, 0].tolist()


def dates(values, **given):
    return read_dates(column(values), settings(**given)).days[:, 0].tolist()


def test_true_is_not_the_number_one():
    rows = Grid.from_rows([[True, 1, 0.0, False, " ", float("nan")]]).rows()[0]
    assert list(map(repr, rows)) == ["True", "1", "0.0", "False", "None", "None"]


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["40-", "(12)", "−3", "+5", " 7 ", "-"], [-40, -12, -3, 5, 7, 0]),
        (["1.234,5", "1.250"], [1234.5, 1250]),
        (["1,234.5", "1,250", 2.5], [1234.5, 1250, 2.5]),
        (["0,500", "1,250"], [0.5, 1.25]),
        (["1,234,567", "1,250"], [1234567, 1250]),
        (["1'250", "1\u202f250", "12,34,567"], [1250, 1250, 1234567]),
        (["$1,200.50", "(€3.00)", "12 pcs", "1.5E+3", "20%"], [1200.5, -3, 12, 1500, 0.2]),
    ],
)
def test_spellings_of_numbers(cells, expected):
    assert numbers(cells) == expected


@pytest.mark.parametrize("locale", ["en_US", "de_DE", "fr_FR", "de_CH", "sv_SE", "en_IN", "pt_BR"])
def test_numbers_as_each_locale_writes_them(locale):
    values = np.random.default_rng(1).normal(0, 10.0 ** np.arange(7).repeat(40)).round(2).tolist()
    assert numbers([format_decimal(value, locale=locale) for value in values]) == values


def test_a_doubtful_mark_stops_the_run_until_it_is_set():
    with pytest.raises(InputError, match=r"A2.*--decimal"):
        numbers(["980", "1,250"])
    assert numbers(["980", "1,250"], decimal="point") == [980, 1250]
    assert numbers(["980", "1,250"], decimal="comma") == [980, 1.25]


def test_two_decimal_marks_in_one_column_are_refused():
    with pytest.raises(InputError, match=r"A2.*A1"):
        numbers(["1.5", "2,5"])


def test_errors_are_unknown_and_other_text_is_unreadable():
    cells = [CellError("#REF!"), "#N/A", "n/a", "12 kg", "1,2,3", "inf", "1e400", True, "1.2k", None]
    amounts = read_amounts(column(cells), settings())
    assert amounts.errors[:, 0].tolist() == [True] * 3 + [False] * 7
    assert amounts.unreadable[:, 0].tolist() == [False] * 3 + [True] * 6 + [False]


MONTH_FORMS = "%b-%y|%B %Y|%Y-%m|%Y%m|%m/%Y|%m.%Y|%YM%m|%Y %b|%b '%y|%y-%b|%d/%m/%Y|%m/%d/%Y|%d.%m.%y|Sales %b %Y|%m%Y"
DAY_FORMS = (
    "%Y-%m-%d|%Y%m%d|%d/%m/%Y|%m/%d/%y|%d-%b-%y|%b %d, %Y|%A, %B %d, %Y|%Y-%m-%dT23:30:00+02:00|%d.%m.%Y 08:15|"
    "%m/%d/%Y 1:05:09 PM|%y-%m-%d|%d%b%Y|%G-W%V-%u|%d%m%Y"
)
WEEK_FORMS = "%G-W%V|%GW%V|W%V %G|Week %V, %G|KW %V/%G|%G%V|%G-%V|%V.%G|wk%V-%g"


@pytest.mark.parametrize(
    ("form", "every", "count"),
    [(form, "MS", 26) for form in MONTH_FORMS.split("|")]
    + [(form, "D", 400) for form in DAY_FORMS.split("|")]
    + [(form, "W-MON", 110) for form in WEEK_FORMS.split("|")],
)
def test_spellings_of_dates(form, every, count):
    expected = days("2019-11-01", count, every)
    assert dates([day.strftime(form) for day in expected]) == expected


@pytest.mark.parametrize("form", ["Q{q} {year}", "{year}-Q{q}", "{year}Q{q}", "{q}Q{short}", "Q{q}-{short}"])
def test_spellings_of_quarters(form):
    expected = days(count=9, every="QS")
    labels = [form.format(q=day.month // 3 + 1, year=day.year, short=day.year % 100) for day in expected]
    assert dates(labels) == expected


@pytest.mark.parametrize("locale", ["de", "fr", "es", "it", "pt", "nl", "pl", "sv", "da", "cs"])
@pytest.mark.parametrize("form", ["LLL yy", "LLLL yyyy", "d MMMM yyyy"])
def test_month_names(locale, form):
    assert dates([format_date(day, form, locale=locale) for day in days()]) == days()


def test_day_numbers_in_both_of_excels_systems():
    new_year = datetime.date(2024, 1, 1)
    assert dates([45292, "45292.75"]) == [new_year, new_year]
    assert dates([43830], date_system="1904") == [new_year]


def test_pandas_periods():
    assert dates(list(pd.period_range("2024-01", periods=4, freq="Q"))) == days(count=4, every="QS")


def test_many_time_stamps():
    stamps = pd.date_range("2024-01-01", periods=3000, freq="37min")
    expected = [stamp.date() for stamp in stamps]
    assert dates(list(stamps)) == dates(list(stamps.strftime("%d/%m/%Y %H:%M"))) == expected


def test_day_or_month_first_is_asked_when_both_fit():
    labels = [f"01/{month:02}/2024" for month in range(1, 13)]  # twelve months, or twelve days
    with pytest.raises(InputError, match="--date-order"):
        dates(labels)
    assert dates(labels, date_order="dmy") == days(count=12)


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["13/01/2024", "14/01/2024", "01/15/2024"], "A3.*01/15/2024"),
        (["2021-W52", "2021-W53"], "A2.*52 weeks"),
        ([*(f"{year}{month:02}" for year in (2023, 2024) for month in range(1, 13)), "202413"], "A25"),
        ([*(datetime.date(2024, month, month + 1) for month in (1, 2, 3)), "25/01/2024"], "swapped day and month"),
    ],
)
def test_dates_that_do_not_fit_the_column(cells, message):
    with pytest.raises(InputError, match=message):
        dates(cells)


def test_any_text_is_read_or_refused():
    pieces = [
        "2024",
        "01",
        "13",
        "53",
        "0",
        "9999",
        "W",
        "Q",
        "Jan",
        "mär",
        "-",
        "/",
        ".",
        ",",
        " ",
        ":",
        "T",
        "(",
        ")",
    ]
    pieces += ["e", "%", "²", "٣", "'", "\0", "45292", "00", "m", "+", "1" * 30, "\n", "ß", "½"]
    chance = random.Random(7)
    read = 0
    for _ in range(4000):
        cells = ["".join(chance.choices(pieces, k=chance.randint(1, 6))) for _ in range(chance.randint(1, 2))]
        for parse in (numbers, dates):
            try:
                read += len(parse(cells)) == len(cells)
            except InputError as fault:
                assert fault.place.cell
    assert read > 7000
