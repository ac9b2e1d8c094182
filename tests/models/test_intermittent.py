import pytest

from demandsheet.models.contract import Schedule
from demandsheet.models.intermittent import Adida, Croston, Sba, Tsb
from tests.panels import histories_of


def rate(model, values):
    return model.predict(histories_of(values), Schedule.at(len(values), horizon=1)).mean.item()


@pytest.mark.parametrize(("model", "published"), [(Croston(), 0.256128), (Sba(), 0.243322)])
def test_published_example_of_nine_sales(model, published):
    values = [1]
    for zeros, size in zip([1, 0, 10, 2, 7, 5, 5, 10], [1, 1, 2, 1, 1, 1, 1, 1], strict=True):
        values += [0] * zeros + [size]
    assert rate(model, values) == pytest.approx(published, abs=1e-6)


def test_first_interval_counts_from_the_start():
    assert rate(Croston(), [0, 0, 0, 8]) == 2


def test_tsb_lets_a_dead_item_fade_where_croston_does_not():
    values = [5] * 20 + [0] * 30
    assert rate(Croston(), values) == 5
    assert rate(Tsb(), values) == pytest.approx(5 * 0.9**30)


def test_adida_spreads_a_regular_order_over_its_interval():
    assert rate(Adida(), [0, 0, 12, 0] * 8) == pytest.approx(3)
