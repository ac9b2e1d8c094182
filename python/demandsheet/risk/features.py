"""From stock records to the numbers that the trees learn from."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from demandsheet.core.arrays import Floats
from demandsheet.core.periods import PERIODS
from demandsheet.risk.columns import FORECAST, LEAD_TIME, ON_HAND, ON_ORDER, OWED, SAFETY_STOCK, SALES
from demandsheet.risk.options import RiskOptions
from demandsheet.risk.ranges import Ranges
from demandsheet.risk.records import StockRecords

Matrix = NDArray[np.float32]
DAYS_IN_MONTH = PERIODS["month"].mean_days


@dataclass(frozen=True)
class Features:
    """What is settled on the history, so that any records are encoded alike. The outcomes play no part in it."""

    options: RiskOptions
    ranges: Ranges
    typical: dict[str, float]  # each numeric input's median, which stands in for a blank
    often_blank: list[str]  # inputs whose being blank may itself say something

    @classmethod
    def of(cls, history: StockRecords, options: RiskOptions) -> Self:
        numbers = history.inputs.select_dtypes("number")
        blank = numbers.isna().any()
        return cls(options, Ranges.of(history, options), numbers.median().to_dict(), list(blank.index[blank]))

    def matrix(self, records: StockRecords) -> Matrix:
        inputs = records.inputs
        numbers = {name: inputs[name].fillna(median).to_numpy() for name, median in self.typical.items()}
        if self.options.inputs == "ranged":
            numbers |= {name: levels.cat.codes.to_numpy() for name, levels in self.ranges.apply(records).items()}
        columns = [*numbers.values(), *(inputs[name].isna().to_numpy() for name in self.often_blank)]
        for _, labels in inputs.select_dtypes("category").items():
            columns += [labels.cat.codes.to_numpy() == code for code in range(len(labels.cat.categories))]
        if self.options.inputs == "ratios":
            columns += _ratios(numbers, records)
        # Extra trees and SMOTE draw between a column's ends, so its long tail must be pulled in.
        return np.arcsinh(np.stack(columns, axis=1, dtype=np.float32))


def monthly_rates(inputs: pd.DataFrame | dict[str, Floats], records: StockRecords, kind: str) -> dict[float, Floats]:
    """Units a month in each span of that kind, by its number of months, shortest first."""
    spans = sorted((span.months, name) for name, span in records.spans.items() if span.kind == kind)
    return {months: np.asarray(inputs[name]) / months for months, name in spans}


def _against(first: Floats, second: Floats) -> Floats:
    """A ratio that stays between -1 and 1, and is sound for zeros and negative stock."""
    return (first - second) / (np.abs(first) + np.abs(second) + 1)


def _ratios(numbers: dict[str, Floats], records: StockRecords) -> list[Floats]:
    """Stock against demand, and demand against itself: what a tree would need many splits to approximate."""
    on_hand = numbers[ON_HAND]
    position = on_hand + numbers.get(ON_ORDER, 0) - numbers.get(OWED, 0)
    ratios, near = [], []
    for kind in (FORECAST, SALES):
        if not (rates := monthly_rates(numbers, records, kind)):
            continue
        ratios += [_against(on_hand, rate * months) for months, rate in rates.items()]
        ratios += [_against(rates[short] * long, rates[long] * long) for short, long in pairwise(rates)]
        quarter = 3 * rates[records.spans[records.nearest_quarter(kind)].months]
        near.append(quarter)
        ratios += [_against(position, quarter), on_hand - quarter]
        ratios += [_against(numbers[name], quarter) for name in (ON_ORDER, SAFETY_STOCK) if name in numbers]
        if LEAD_TIME in numbers:
            ratios.append(_against(position, quarter / 3 * numbers[LEAD_TIME] / DAYS_IN_MONTH))
    month = np.abs(np.mean(near, axis=0)) / 3
    ratios.append((position - month) / np.sqrt(month + 1))  # the cover in Poisson deviations
    if len(near) == 2:
        ratios.append(_against(*near))
    if SAFETY_STOCK in numbers:
        ratios.append(_against(on_hand, numbers[SAFETY_STOCK]))
    return ratios
