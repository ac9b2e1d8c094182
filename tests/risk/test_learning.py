"""The learned model through the Python call."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

import demandsheet
from demandsheet.core.findings import Findings
from demandsheet.ingest import sample

OUTCOME = "Went on backorder"
RECORDS = sample.outcomes()
HISTORY, LATER = RECORDS[:1200], RECORDS[1200:]
HAPPENED = (LATER[OUTCOME] == "Yes").to_numpy()


def judge(items=LATER, history=HISTORY, **settings):
    return demandsheet.backorders(items, history, **{"workers": 1, "learner": "forest"} | settings)


@pytest.fixture(scope="module")
def by_forest():
    return judge()


def test_the_default_ranks_later_backorders_and_explains_each_flag():
    table = judge(learner=None)
    assert list(table) == ["item", "probability", "flag", "reason"]
    assert table["item"].tolist() == LATER["Item"].tolist()
    assert roc_auc_score(HAPPENED, table["probability"]) > 0.93
    assert (table["flag"] == (table["probability"] >= 1 / 11)).all()
    assert ((table["reason"] != "") == table["flag"]).all()
    assert table["reason"][table["flag"]].str.contains("too little stock").mean() > 0.7


@pytest.mark.parametrize(
    "settings",
    [
        {"balance": "none", "inputs": "raw"},
        {"balance": "weights", "inputs": "ranged"},
        {"balance": "oversample"},
        {"balance": "smote"},
        {"preset": "paper", "inputs": "raw", "balance": "smote"},
        {"preset": "paper", "inputs": "ranged", "learner": "boosting"},
    ],
    ids=str,
)
def test_every_choice_is_calibrated_to_the_real_rate(settings):
    probability = judge(**settings)["probability"]
    assert roc_auc_score(HAPPENED, probability) > 0.8
    assert probability.mean() == pytest.approx(HAPPENED.mean(), abs=0.02)


def test_undersampling_a_large_history_is_undone():
    random = np.random.default_rng(0)
    on_hand = random.integers(0, 100, 12_000)
    risk = np.where(on_hand < 5, 0.3, 0.005)
    history = pd.DataFrame({"On hand": on_hand, "Sales 1 month": 10, OUTCOME: random.random(len(risk)) < risk})
    probability = judge(history[:2000], history)["probability"]
    for rows in (on_hand < 5, on_hand >= 5):
        assert probability[rows[:2000]].mean() == pytest.approx(history[OUTCOME][rows].mean(), rel=0.1, abs=0.002)


def test_the_public_columns_and_plain_ones_give_the_same_answer(by_forest):
    def public(frame):
        names = {"Item": "sku", "On hand": "national_inv", "Lead time days": "lead_time", "Safety stock": "min_bank"}
        weeks = frame.assign(**{"Lead time days": frame["Lead time days"] / 7}).rename(columns=names)
        return weeks.rename(columns=lambda name: name.lower().replace(" ", "_").replace("transit", "transit_qty"))

    assert judge(public(LATER))["probability"].to_numpy() == pytest.approx(by_forest["probability"])
    assert judge(history=public(HISTORY))["probability"].to_numpy() == pytest.approx(by_forest["probability"])


def test_neither_ids_nor_the_items_own_outcomes_nor_threads_change_the_answer(by_forest):
    def leaking(frame):
        rank = (frame[OUTCOME] == "Yes").rank(method="first")
        return frame.assign(**{"Record id": frame[OUTCOME].map({"Yes": 7.5, "No": 2.5}).rank() + rank, "Line": rank})

    table = judge(leaking(LATER).assign(**{OUTCOME: "No"}), leaking(HISTORY), workers=2)
    pd.testing.assert_frame_equal(table, by_forest)


def test_a_column_of_the_companys_own_is_learned_from_and_named():
    random = np.random.default_rng(1)
    supplier = random.choice(["Acme", "Brix", "Coil"], 600)
    went = random.random(600) < np.where(supplier == "Brix", 0.6, 0.01)
    history = HISTORY[:600].assign(Supplier=supplier, **{OUTCOME: went})
    table = judge(LATER[:3].assign(Supplier=["BRIX", "Acme", "New"]), history, miss_cost=3)
    assert table["flag"][:2].tolist() == [True, False]
    assert "Supplier being brix" in table["reason"][0]


def test_an_item_seen_many_times_is_not_scored_on_itself():
    findings = Findings()
    noise = HISTORY[:300].assign(**{OUTCOME: np.random.default_rng(2).random(300) < 0.3})
    judge(LATER[:5], pd.concat([noise] * 4, ignore_index=True), findings=findings)
    assert any("say little" in found.finding and found.warning for found in findings)


def test_costs_set_the_threshold(by_forest):
    table = judge(miss_cost=2, false_alarm_cost=2)
    assert (table["flag"] == (by_forest["probability"] >= 0.5)).all()


def test_an_uncounted_item_is_never_shown_as_safe_and_stops_no_other():
    findings = Findings()
    table = judge(LATER[:4].assign(**{"On hand": [None, "ask Jo", 9000, 9000]}), findings=findings)
    assert table["flag"].tolist() == table["reason"].str.contains("On hand is blank").tolist() == [1, 1, 0, 0]
    assert any("not a number ('ask Jo') in B3" in found.finding and found.warning for found in findings)


@pytest.mark.parametrize(
    ("items", "history", "needed"),
    [
        (LATER, HISTORY[HISTORY[OUTCOME] == "No"], "0 records that went on backorder.*at least 20"),
        (LATER, HISTORY[:60], "at least 20"),
        (LATER, HISTORY.drop(columns=OUTCOME), "Went on backorder.*--outcome"),
        (LATER, HISTORY.replace({OUTCOME: {"Yes": "maybe"}}), "cell M.*'maybe' is not Yes or No"),
        (LATER, HISTORY.drop(columns="On hand"), "headed On hand"),
        (LATER, HISTORY[["Item", "On hand", OUTCOME]], "sales or forecasts"),
        (LATER.drop(columns="Forecast 3 month"), HISTORY, "lack Forecast 3 months"),
        (LATER.assign(**{"On hand": "plenty"}), HISTORY, "cell B2: 'plenty' is not a number"),
        (LATER[:0], HISTORY, "no items"),
    ],
    ids=range(9),
)
def test_a_history_that_will_not_do_says_what_is_needed(items, history, needed):
    with pytest.raises(demandsheet.InputError, match=needed):
        judge(items, history)
