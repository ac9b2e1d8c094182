"""The comparison, and the models `rules` and `guide`."""

import numpy as np
import pandas as pd
import pytest

from demandsheet import InputError
from demandsheet.core.findings import Findings
from demandsheet.core.settings import Settings
from demandsheet.forecasting.compare import compare_sales
from demandsheet.forecasting.modelling import run_model
from demandsheet.forecasting.pickers import pick_models
from demandsheet.forecasting.workers import Workers
from demandsheet.ingest.sales.reader import Sales
from demandsheet.models import registry
from demandsheet.models.contract import Schedule
from tests.panels import demand_of, mixed_sales, texts

PLAIN = Settings(models=("naive", "arima"))


@pytest.fixture
def without_tensorflow(monkeypatch):
    monkeypatch.setattr(registry, "find_spec", lambda name: None)


@pytest.fixture
def with_tensorflow(monkeypatch):
    monkeypatch.setattr(registry, "find_spec", lambda name: name)


def compared(demand, settings, findings):
    return compare_sales(Sales(demand), settings, findings)


def warnings_in(findings):
    return " ".join(f"{found.finding} {found.action}" for found in findings if found.warning)


def test_scores_worked_by_hand():
    # Training is the first 8 periods, with a mean of 12 and changes of 4; the test part's second period is unknown.
    demand = demand_of([10, 14, 10, 14, 10, 14, 10, 14, 20, np.nan, 16])
    table = compared(demand, Settings(models=("naive",), treatments=("zero", "mean", "drop")), Findings()).table
    np.testing.assert_allclose(table["test_mape"], 6 / 20)
    np.testing.assert_allclose(table["test_mase"], 6 / 4)
    np.testing.assert_allclose(table["validation_mase"], [16 / 4, 4 / 4, 4 / 4])
    np.testing.assert_allclose(table["wd"], [np.nan, -4 / 12, 4 / 20])
    assert table["chosen"].tolist() == [False, True, False]
    assert table["note"][0] == "Out: it forecast nothing, and the item sold"
    assert table.filter(like="missing_").iloc[0].tolist() == [0, 1, 0]


def test_parameters_come_from_the_training_part_under_each_treatment():
    values = mixed_sales(3, 66)
    values[0, [5, 30, 61]] = np.nan
    demand, walk = demand_of(values), Schedule(np.arange(60, 66), np.full(6, 48), 1)
    study = compared(demand, PLAIN, Findings()).study
    for position, method in enumerate(study.candidates):
        expected = run_model(method, demand, walk, Workers())[:, :, 0]
        np.testing.assert_array_equal(study.deployed[:, position], expected)


def test_each_item_has_one_chosen_row_and_takes_auto_when_all_are_out():
    values = mixed_sales(4, 44)
    values[1, :40] = np.nan  # launched after the training part
    values[2] = 0  # nothing forecast, nothing sold: still in
    findings = Findings()
    table = compared(demand_of(values), PLAIN, findings).table
    chosen = table[table["chosen"]]
    assert chosen["item"].tolist() == ["P0000", "P0001", "P0002", "P0003"]
    assert (chosen["model"] == "auto").tolist() == [False, True, False, False]
    assert len(table) == 4 * 4 + 1
    assert "P0001" in warnings_in(findings)


@pytest.mark.parametrize("length", [1, 2, 3, 5])
def test_too_short_to_split(length):
    findings = Findings()
    table = compared(demand_of(np.ones((2, length))), PLAIN, findings).table
    assert table[table["chosen"]]["model"].tolist() == ["auto", "auto"]
    assert "needs 6 periods" in warnings_in(findings)


def test_without_tensorflow_it_compares_the_rest_and_says_so(without_tensorflow):
    demand, findings = demand_of(mixed_sales(1, 33)), Findings()
    assert set(compared(demand, Settings(), findings).table["model"]) == {"naive", "arima"}
    assert "left out lstm" in warnings_in(findings)
    with pytest.raises(InputError, match=r"pip install .*\[lstm\]"):
        compared(demand, Settings(models=("naive", "lstm")), findings)


@pytest.mark.parametrize("given", [{"models": "naive,arma"}, {"models": "rules"}, {"treatments": "median"}])
def test_unknown_candidates_are_refused(given):
    with pytest.raises(InputError, match="Choose"):
        compared(demand_of(np.ones(22)), Settings().updated(given), Findings())


def picks_of(demand, names, findings):
    return pick_models(demand, pd.DataFrame(index=range(len(demand))), texts(names), PLAIN, Workers(), findings)


def test_rules_takes_the_comparisons_pick_but_sba_for_slow_movers():
    demand = demand_of(mixed_sales(4, 55))
    comparison = compared(demand, PLAIN, Findings())
    models, treatments = picks_of(demand, ["rules", "rules", "rules", "theta"], Findings())
    assert models.tolist() == [*comparison.models[:2], "sba", "theta"]
    assert treatments.tolist() == [*comparison.treatments[:2], "zero", "auto"]


def one_of_each_role():
    years = [(80, 100), (90, 90), (10, 20), (20, 10), (np.nan, 30)]
    return demand_of([*np.repeat(years, 12, axis=1), np.tile([0, 0, 3], 8)])


def test_guide_follows_table_10(with_tensorflow):
    models, treatments = picks_of(one_of_each_role(), ["guide"] * 6, Findings())
    assert models.tolist() == ["arima", "naive", "naive", "lstm", "auto", "sba"]
    assert treatments.tolist() == ["zero", "zero", "mean", "mean", "auto", "zero"]


def test_guide_without_tensorflow_says_what_it_took_instead(without_tensorflow):
    findings = Findings()
    models, _ = picks_of(one_of_each_role(), ["guide"] * 6, findings)
    assert models[3] == "auto"
    assert ["lstm is not installed"] in [list(found.remarks()) for found in findings if found.rows]
    assert "[lstm]" in warnings_in(findings)
