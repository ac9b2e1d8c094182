"""What the history says about backorders, as the report's tables."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import stats
from sklearn.metrics import average_precision_score

from demandsheet.risk.columns import FORECAST, LEAD_TIME, ON_HAND, SALES
from demandsheet.risk.model import FOLDS, RiskModel
from demandsheet.risk.ranges import Ranges
from demandsheet.risk.records import StockRecords
from demandsheet.risk.scores import Scored

ENOUGH_BACKORDERS = 400  # the compared models are fitted on as many folds as it takes to score this many
SHUFFLED_RECORDS = 8_000


def _enough_folds(history: StockRecords) -> int:
    return min(int(np.ceil(ENOUGH_BACKORDERS * FOLDS / history.outcome.sum())), FOLDS)


def raw_against_ranged(model: RiskModel, history: StockRecords, threshold: float) -> pd.DataFrame:
    """The model in use, then forest and boosting on raw and on ranged inputs, all scored on the same records."""
    folds = _enough_folds(history)
    scored, used, rows = model.folds < folds, model.features.options, []
    rivals = [replace(used, learner=name, inputs=kind) for name in ("forest", "boosting") for kind in ("raw", "ranged")]
    for options in dict.fromkeys([used, *rivals]):
        rival = model if options == used else RiskModel.learn(history, options, model.workers, folds)
        measures = Scored(history.outcome[scored] == 1, rival.held_out[scored]).measures(threshold)
        label = options.learner + (" (in use)" if options == used else "")
        rows.append({"Learner": label, "Inputs": options.inputs, **measures, "Records": int(scored.sum())})
    return pd.DataFrame(rows)


def importance(model: RiskModel, history: StockRecords) -> pd.DataFrame:
    """The PR-AUC lost on held-out records when one input is shuffled, and with it the ratios made from it."""
    random = np.random.default_rng(0)
    losses = []
    for fold in range(_enough_folds(history)):
        part = history.take(model.folds == fold)
        kept = np.where(part.outcome == 1, 1, min(SHUFFLED_RECORDS / len(part), 1))
        rows = random.random(len(part)) < kept
        sample, donors = part.take(rows), part.inputs.iloc[random.integers(len(part), size=rows.sum())]
        trials = [sample.inputs, *(sample.inputs.assign(**{name: donors[name].array}) for name in sample.inputs)]
        probabilities = (model.probability(replace(sample, inputs=each), slice(fold, fold + 1)) for each in trials)
        scores = [average_precision_score(sample.outcome, each, sample_weight=1 / kept[rows]) for each in probabilities]
        losses.append(scores[0] - np.array(scores[1:]))
    table = pd.DataFrame({"Input": history.inputs.columns, "Importance": np.mean(losses, axis=0)})
    return table.sort_values("Importance", ascending=False)


def _main_inputs(history: StockRecords) -> dict[str, str]:
    """The paper's four, each with the column that stands for it."""
    named = {"Inventory": ON_HAND, "Lead time": LEAD_TIME} | {k: history.nearest_quarter(k) for k in (SALES, FORECAST)}
    return {label: name for label, name in named.items() if name in history.inputs}


def spearman_factors(history: StockRecords) -> pd.DataFrame:
    """Rank correlations of the four main inputs. They are reported only: a constant factor cannot change a tree."""
    columns = history.inputs[list(_main_inputs(history).values())]
    return columns.corr(method="spearman").reset_index(names="Input")


def wilcoxon_tests(history: StockRecords) -> pd.DataFrame:
    """Rank-sum tests of each numeric input, backorders against the rest. Two-sided, and corrected for ties."""
    rows = []
    for name, values in history.inputs.select_dtypes("number").items():
        backorders, others = (values[history.outcome == each].dropna() for each in (1, 0))
        testable = len(backorders) and len(others) and values.nunique() > 1
        statistic, p_value = stats.mannwhitneyu(backorders, others, method="asymptotic") if testable else (np.nan,) * 2
        higher = statistic / max(len(backorders) * len(others), 1)
        rows.append((name, backorders.median(), others.median(), statistic, p_value, higher))
    headings = ["Input", "Median of backorders", "Median of the rest", "W", "p-value", "Chance a backorder's is higher"]
    return pd.DataFrame(rows, columns=headings)


def scenarios(history: StockRecords, ranges: Ranges, least_rate: float) -> pd.DataFrame:
    """The combinations of levels in which at least `least_rate` of the records went on backorder."""
    main = _main_inputs(history)
    levels = ranges.apply(history)[list(main.values())].set_axis(list(main), axis=1)
    outcomes = levels.assign(outcome=history.outcome).groupby(list(main), observed=True)["outcome"]
    table = pd.DataFrame(
        {"Records": outcomes.size(), "Backorders": outcomes.sum().astype(int), "Rate": outcomes.mean()}
    )
    table = table[table["Rate"] >= least_rate].sort_values(["Backorders", "Rate"], ascending=False)
    return table.reset_index().astype(dict.fromkeys(main, str))
