"""How much of each year's sales the best sellers make up, and which of them stay at the top."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from demandsheet.core.arrays import Floats, Texts
from demandsheet.portfolio.matrix import cumulative_shares

TOPS = (10, 20, 30, 40, 50)


class Concentration(NamedTuple):
    top_shares: pd.DataFrame  # Year, Top 10 ... Top 50, Recurring, Rest of top 10
    recurring: pd.DataFrame  # Item, Years in top 10, Every year, Latest rank, Latest share


def measure_concentration(items: Texts, sales: Floats, years: list[str]) -> Concentration:
    """`sales` is item × year. Of items that sold the same, the one listed first ranks higher."""
    order = np.argsort(-sales, axis=0, kind="stable")
    ranks = np.argsort(order, axis=0) + 1
    running = cumulative_shares(np.take_along_axis(sales, order, axis=0))
    totals = sales.sum(axis=0)
    shares = np.divide(sales, totals, out=np.zeros_like(sales), where=totals > 0)

    years_at_top = ((ranks <= TOPS[0]) & (sales > 0)).sum(axis=1)
    recurs = years_at_top >= 2
    always = recurs & (years_at_top == len(years))
    tops = {f"Top {count}": running[min(count, len(items)) - 1] for count in TOPS}
    steady = shares[always].sum(axis=0) if len(years) > 1 else np.full(1, np.nan)
    rest = np.maximum(tops["Top 10"] - steady, 0)
    rows = np.flatnonzero(recurs)
    rows = rows[np.lexsort((ranks[rows, -1], -years_at_top[rows]))]
    recurring = {
        "Item": items[rows],
        "Years in top 10": years_at_top[rows],
        "Every year": np.where(always[rows], "yes", "no"),
        "Latest rank": ranks[rows, -1],
        "Latest share": shares[rows, -1],
    }
    return Concentration(
        pd.DataFrame({"Year": years, **tops, "Recurring": steady, "Rest of top 10": rest}), pd.DataFrame(recurring)
    )
