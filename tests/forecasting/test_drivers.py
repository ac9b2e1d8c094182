import numpy as np
import pandas as pd
import pytest

import demandsheet
from tests.forecasting.outlooks import dates, outlook_of, sales_of

SALES = {"A/North": np.full(12, 10), "A/South": np.full(12, 10), "B/North": np.full(12, 10)}


def driven(drivers, name, items=None):
    """row × month, from January 2021 to March 2022."""
    result = outlook_of(SALES, items, drivers=drivers, model="naive")
    return result.forecast.demand.drivers.at(np.arange(15))[name]


def test_a_price_holds_until_its_next_row_and_the_narrower_row_stands():
    drivers = [
        {"Item": "a", "Date": "2021-04-16", "Price": 12},
        {"Item": "A", "Date": "2022-02-01", "Price": 14},
        {"Item": "A", "Branch": "South", "Date": "2021-07-01", "To": "2021-07-31", "Price": 6},
    ]
    north, south, other = driven(drivers, "Price", [{"Item": "A", "Price": 10}])
    assert north == pytest.approx([10] * 3 + [11] + [12] * 9 + [14] * 2)
    assert south == pytest.approx(np.where(np.arange(15) == 6, 6, north))
    assert np.isnan(other).all()


def test_another_driver_holds_only_for_its_span_by_its_days():
    drivers = [
        {"Branch": "North", "Date": "2021-06-01", "Display": 1},
        {"Item": "B", "Date": "2022-02-01", "To": "2022-02-07", "Display": 2},
    ]
    display = driven(drivers, "Display")
    assert np.argwhere(display).tolist() == [[0, 5], [2, 5], [2, 13]]
    assert display[2, [5, 13]] == pytest.approx([1, 0.5])


@pytest.mark.parametrize("seed", range(4))
def test_prices_agree_with_counting_days(seed):
    random, days = np.random.default_rng(seed), pd.date_range("2021-01-01", "2022-03-31")
    changes = pd.Series(random.integers(5, 20, 8), random.choice(days, 8, replace=False))
    drivers = [{"Item": "B", "Date": day, "Price": price} for day, price in changes.items()]
    expected = changes.reindex(days).ffill().resample("MS").mean()
    np.testing.assert_allclose(driven(drivers, "Price")[2], expected)


def test_rows_that_match_nothing_are_named_and_faulty_ones_refused():
    rows = [
        {"Item": "A", "Date": "2021-02-01", "To": None, "Price": 3},
        {"Item": "Z", "Date": "2021-02-01", "Price": 3},
    ]
    assert [found.cell for found in outlook_of(SALES, drivers=rows).findings if found.code == "drivers_unmatched"] == [
        "A3"
    ]
    with pytest.raises(demandsheet.InputError, match=r"C3.*ends before"):
        outlook_of(SALES, drivers=[rows[0], rows[0] | {"To": "2021-01-05"}])


def test_drivers_reach_a_model_that_uses_them_from_a_file(tmp_path):
    shown = np.random.default_rng(0).random((20, 40)) < 0.3
    shown[:, 36:] = [False, True, False, True]
    sales = sales_of(
        {f"P{row}": np.random.default_rng(row).poisson(100 + 100 * each[:36]) for row, each in enumerate(shown)}
    )
    rows, months = np.nonzero(shown)
    drivers = pd.DataFrame({"Item": [f"P{row}" for row in rows], "Date": dates(40)[months], "Display": 1})
    drivers.to_csv(tmp_path / "drivers.csv", sep=";", index=False)
    table = demandsheet.forecast(sales, 4, drivers=tmp_path / "drivers.csv", model="pooled_tree")
    assert table.groupby("date")["forecast"].mean().tolist() == pytest.approx([100, 200, 100, 200], rel=0.15)
