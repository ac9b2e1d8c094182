"""The choices of the learned backorder model. Imports nothing heavy: `--help` reads it."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from demandsheet.core.options import Options, Parser, choice, names, number, option, share, text


def edges(count: int) -> Parser:
    def parse(value: Any) -> tuple[float, ...]:
        wanted = f"{count} rising numbers of at least 0, with commas between them"
        try:
            given = tuple(map(number(0, 1e15), names(value)))
        except ValueError:
            raise ValueError(wanted) from None
        if len(given) != count or any(first >= second for first, second in pairwise(given)):
            raise ValueError(wanted)
        return given

    return parse


@dataclass(frozen=True)
class RiskOptions(Options):
    """The flags and keywords that `backorders` takes beside the settings."""

    learner: str = option(
        "blend",
        choice("blend", "forest", "extra_trees", "boosting"),
        "learning",
        "What learns. The blend is the mean of extra trees and two boosted models.",
    )
    inputs: str = option(
        "ratios",
        choice("ratios", "raw", "ranged"),
        "learning",
        "What it learns from: the columns with ratios of stock to demand, the columns alone, or their levels.",
    )
    balance: str = option(
        "undersample",
        choice("undersample", "none", "weights", "oversample", "smote"),
        "learning",
        "How the few backorders are balanced against the rest.",
    )
    preset: str = option(
        "tuned", choice("tuned", "paper"), "learning", "The trees' sizes and numbers: our own, or the paper's."
    )
    false_alarm_cost: float = option(1.0, number(0.01, 10_000), "learning", "What a false alarm costs.")
    outcome: str | None = option(None, text, "learning", "The history's column that says what went on backorder.")
    lead_time_unit: str | None = option(
        None, choice("days", "weeks"), "learning", "The unit of a lead time whose heading names none."
    )

    inventory_edges: tuple[float, ...] = option(
        (), edges(2), "levels", "The most stock above the safety stock that is low, and medium, as 10,100."
    )
    lead_time_edges: tuple[float, ...] = option(
        (), edges(3), "levels", "The most days that are fast, moderate and slow. Default: 10,40,120."
    )
    sales_edges: tuple[float, ...] = option(
        (), edges(4), "levels", "The most monthly sales that are very low, low, moderate and high, as 0,5,20,100."
    )
    forecast_edges: tuple[float, ...] = option((), edges(4), "levels", "The same for the monthly forecast.")
    scenario_rate: float = option(0.2, share(0, 1), "levels", "The least backorder rate that makes a scenario.")

    def threshold(self, miss_cost: float) -> float:
        """The probability from which a flag costs less, on average, than staying silent."""
        return self.false_alarm_cost / (self.false_alarm_cost + miss_cost)
