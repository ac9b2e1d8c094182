"""The comparison of models and treatments, with each item's pick."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from demandsheet.core.arrays import Floats, Texts
from demandsheet.core.demand import Demand
from demandsheet.core.errors import InputError
from demandsheet.core.findings import Findings, Topic
from demandsheet.core.settings import Settings
from demandsheet.evaluation import metrics
from demandsheet.evaluation.classes import is_slow
from demandsheet.evaluation.selection import Choice, Rule, Split, choose
from demandsheet.forecasting.history import history_at
from demandsheet.forecasting.inputs import gather_inputs
from demandsheet.forecasting.modelling import Method
from demandsheet.forecasting.study import Study, run_study
from demandsheet.forecasting.workers import Workers, working
from demandsheet.ingest.sales.reader import Sales
from demandsheet.ingest.tables import Table
from demandsheet.models.registry import MODELS, PICKERS, check_model, install_command, is_installed

USUAL_MODELS = ("naive", "arima", "lstm")
USUAL_TREATMENTS = ("zero", "mean")
FALLBACK = Method("auto", "auto")
SLOW_MOVER = Method("sba", "zero")
FEWEST_PERIODS = 6  # the shortest history with a period in each part

REASONS = {
    Rule.ALL_OUT: "Every candidate is out",
    Rule.BEST_IN_TEST: "Lowest test errors",
    Rule.LOWEST_VALIDATION_MASE: "Lowest validation MASE",
    Rule.LOWEST_VALIDATION_WD: "Validation WD nearest 0",
}

TOO_SHORT = Topic(
    "too_short_to_compare",
    f"A comparison needs {FEWEST_PERIODS} periods, and the sales have {{periods}}.",
    f"Every item takes {FALLBACK.model}.",
    warning=True,
)
SPLIT = Topic(
    "comparison_split",
    "The comparison splits the {periods} {period}s: {spans:some}.",
    "Each later period is forecast one step ahead.",
)
ALL_OUT = Topic("all_out", "Every candidate is out for {rows}.", f"These items take {FALLBACK.model}.", warning=True)
LEFT_OUT = Topic(
    "model_not_compared",
    "The comparison left out {model}, which needs {needs}.",
    "To include it, run in demandsheet's folder: {command}",
    warning=True,
)


@dataclass(frozen=True)
class Comparison:
    demand: Demand
    study: Study
    choice: Choice

    @property
    def models(self) -> Texts:
        return self._names[self.choice.candidate, 0]

    @property
    def treatments(self) -> Texts:
        return self._names[self.choice.candidate, 1]

    @property
    def reasons(self) -> Texts:
        return np.array([REASONS[rule] for rule in Rule], dtype=object)[self.choice.rule]

    @property
    def deployed(self) -> Floats:
        """item × validation period: the pick's forecasts, NaN where every candidate is out."""
        picked = self.study.deployed[np.arange(len(self.demand)), self.choice.candidate]
        return np.where(self.choice.candidate[:, None] < 0, np.nan, picked)

    @cached_property
    def table(self) -> pd.DataFrame:
        """A row per item and candidate, and one for `auto` where all are out. Each item has one chosen row."""
        demand, study, count = self.demand, self.study, len(self.study.candidates)
        picked = np.where(self.choice.candidate < 0, count, self.choice.candidate)
        row, position = np.nonzero(np.column_stack([np.ones((len(demand), count), dtype=bool), picked == count]))
        chosen = position == picked[row]
        names = self._names[position]

        def by_candidate(figures: np.ndarray, of_fallback: object = np.nan) -> np.ndarray:
            return np.column_stack([figures, np.full(len(demand), of_fallback)])[row, position]

        reasons = self.reasons
        reasons[is_slow(demand.history())] += f". A slow mover: planning by rules gives it {SLOW_MOVER.model}"
        missing, sold_nothing = demand.missing, study.actuals == 0
        return pd.DataFrame(
            {
                **{name.lower(): demand.index[name][row] for name in demand.index.keys},
                "model": names[:, 0],
                "missing": names[:, 1],
                **{name: by_candidate(figures) for name, figures in vars(study.scores).items()},
                "wd": by_candidate(metrics.wd(study.actuals[:, None, study.split.validation], study.deployed)),
                "chosen": chosen,
                "rule": np.where(chosen, np.array(["all out", "1", "2", "3"])[self.choice.rule[row]], ""),
                "note": np.where(chosen, reasons[row], by_candidate(self._why_out(), "")),
                **{f"missing_{name}": missing[:, part].sum(axis=1)[row] for name, part in _parts(study.split)},
                **{
                    f"{name}_mape_skipped": sold_nothing[:, part].sum(axis=1)[row]
                    for name, part in _parts(study.split)[1:]
                },
            }
        )

    @property
    def _names(self) -> Texts:
        """candidate × (model, treatment). The fallback is last, where a choice of -1 finds it."""
        return np.array([*self.study.candidates, FALLBACK], dtype=object)

    def _why_out(self) -> Texts:
        study = self.study
        unscored = np.isnan(study.actuals[:, study.split.validation]).all(axis=1, keepdims=True)
        notes = {
            "": study.scores.standing,
            "Out: too little history in the training part, or a forecast far above any past sale": ~study.complete,
            "Out: no demand is known in the validation part": unscored,
            "Out: it forecast nothing, and the item sold": np.isnan(study.scores.wd),
            "Out: its validation WD is beyond 100%": ~study.scores.standing,
        }
        first_that_holds = np.argmax(np.broadcast_arrays(*notes.values()), axis=0)
        return np.array(list(notes), dtype=object)[first_that_holds]


def compare_sales(sales: Sales, settings: Settings, findings: Findings, events: Table | None = None) -> Comparison:
    """On the history that a forecast would be made from."""
    inputs = gather_inputs(sales, settings, findings, events=events)
    demand = history_at(inputs, inputs.sold.calendar.length, 1, settings, findings).baseline
    with working(settings, len(demand)) as workers:
        return compare_demand(demand, settings, findings, workers)


def compare_demand(demand: Demand, settings: Settings, findings: Findings, workers: Workers) -> Comparison:
    """Score each of the settings' models under each of their treatments, and apply the three rules."""
    names = _model_names(settings.models, findings)
    usual = USUAL_TREATMENTS if settings.missing == "auto" else (settings.missing,)
    fills = _treatment_names(settings.treatments or usual)
    study = run_study(demand, [Method(name, fill) for name in names for fill in fills], workers)
    choice = choose(study.scores)
    if demand.calendar.length < FEWEST_PERIODS:
        findings.note(TOO_SHORT, periods=demand.calendar.length)
        return Comparison(demand, study, choice)

    dates = demand.calendar.dates
    spans = [f"{name} {len(dates[part])} from {dates[part][0]}" for name, part in _parts(study.split)]
    findings.note(SPLIT, periods=len(dates), period=demand.calendar.period, spans=spans)
    findings.note(ALL_OUT, demand.index.take(choice.rule == Rule.ALL_OUT))
    return Comparison(demand, study, choice)


def _parts(split: Split) -> list[tuple[str, slice]]:
    return list(split._asdict().items())


def _distinct(names: Sequence[str]) -> list[str]:
    return list(dict.fromkeys(name.strip().lower() for name in names))


def _model_names(asked: Sequence[str], findings: Findings) -> list[str]:
    """A model asked for by name must be installed. Of the usual ones, those that are not are left out."""
    names = _distinct(asked)
    for name in names:
        check_model(name)
        if name in PICKERS:
            raise InputError(f"{name} picks among models and cannot be compared. Choose from {', '.join(MODELS)}.")
    for name in () if names else USUAL_MODELS:
        if is_installed(name):
            names.append(name)
        else:
            findings.note(LEFT_OUT, model=name, needs=MODELS[name].needs, command=install_command(MODELS[name].extra))
    return names


def _treatment_names(asked: Sequence[str]) -> list[str]:
    known = Settings.declared()["missing"].choices
    names = _distinct(asked)
    for name in names:
        if name not in known:
            raise InputError(f"There is no treatment {name!r}. Choose from {', '.join(known)}.")
    return names
