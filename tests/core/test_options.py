import pytest

from demandsheet.core.errors import InputError
from demandsheet.core.settings import Settings


@pytest.mark.parametrize(
    ("name", "typed", "meant"),
    [
        ("miss_cost", "1,000", 1000),
        ("miss_cost", "1,000.5", 1000.5),
        ("miss_cost", "2,5", 2.5),
        ("miss_cost", "0,125", 0.125),
        ("miss_cost", 2.125, 2.125),
        ("excess_days", "1,095", 1095),
        ("service_level", "99,500%", 0.995),
    ],
)
def test_a_comma_parts_thousands_or_decimals(name, typed, meant):
    assert getattr(Settings().updated({name: typed}), name) == meant


def test_a_comma_that_may_do_either_is_refused():
    with pytest.raises(InputError, match=r"written as 2500 or as 2\.5, not '2,500'"):
        Settings().updated({"miss_cost": "2,500"})
