import datetime

import pytest

from demandsheet import InputError
from demandsheet.core.settings import Settings


@pytest.mark.parametrize(
    ("label", "typed", "name", "value"),
    [
        ("Service level", "90%", "service_level", 0.9),
        ("service-level", 90, "service_level", 0.9),
        ("LEVEL", "0,95", "level", 0.95),
        ("horizon", 6.0, "horizon", 6),
        ("Horizon", " ", "horizon", 12),
        ("Fiscal start", "april", "fiscal_start", 4),
        ("As of", datetime.datetime(2025, 3, 4), "as_of", datetime.date(2025, 3, 4)),
        ("item", ["Store, Product", "Size"], "item", ("Store", "Product", "Size")),
        ("Period", " Week ", "period", "week"),
    ],
)
def test_values_as_people_type_them(label, typed, name, value):
    assert getattr(Settings().updated({label: typed}), name) == value


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"horizon": 0}, "whole number from 1"),
        ({"horizon": 2.5}, "whole number"),
        ({"level": "nan"}, "from 50%"),
        ({"as_of": "03/04/2025"}, "2025-01-31"),
        ({"horizn": 3}, "Did you mean horizon"),
    ],
)
def test_a_bad_value_says_what_is_wanted(given, message):
    with pytest.raises(InputError, match=message):
        Settings().updated(given)
