"""The growth-share (BCG) matrix and the ABC classes, as functions of arrays with one value per item."""

from enum import StrEnum
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from demandsheet.core.arrays import Floats, Texts
from demandsheet.core.settings import Settings

DIGITS = 12  # so that 1.1 over 1.0 is growth of exactly 10%, and falls on the stated side of that threshold


class Role(StrEnum):
    """A quadrant of the growth-share matrix (Henderson, 1970). A new item has no growth rate yet."""

    STAR = "Star"
    CASH_COW = "Cash cow"
    PROBLEM_CHILD = "Problem child"
    DOG = "Dog"
    NEW = "New"


class Guide(NamedTuple):
    """The model and the treatment of missing periods that a role calls for."""

    model: str
    treatment: str

    def __str__(self) -> str:
        return self.model if self.model == "auto" else f"{self.model} + {self.treatment}"


GUIDES: dict[str, Guide] = {
    Role.STAR: Guide("arima", "zero"),
    Role.CASH_COW: Guide("naive", "zero"),
    Role.PROBLEM_CHILD: Guide("naive", "mean"),
    Role.DOG: Guide("lstm", "mean"),
    Role.NEW: Guide("auto", "auto"),
}


def relative_market_share(
    sales: ArrayLike, categories: ArrayLike | None = None, competitor_sales: ArrayLike | None = None
) -> Floats:
    """RMS: sales over the best seller's in the category, or over the leading competitor's where those are above 0.

    An item with a blank category is set against the best seller of all.
    """
    own = np.asarray(sales, dtype=np.float64)
    leader = np.full(own.shape, np.fmax.reduce(own, axis=None, initial=0.0))
    if categories is not None:
        named = np.asarray(categories, dtype=object)
        leader = np.where(named == "", leader, pd.Series(own).groupby(named).transform("max").to_numpy())
    if competitor_sales is not None:
        rival = np.asarray(competitor_sales, dtype=np.float64)
        leader = np.where(rival > 0, rival, leader)
    return np.divide(own, leader, out=own * 0.0, where=leader > 0)


def market_growth_rate(this_year: ArrayLike, last_year: ArrayLike) -> Floats:
    """MGR: the change over last year's sales, so 133 after 100 is 0.33. NaN without sales last year."""
    now, before = np.broadcast_arrays(np.asarray(this_year, np.float64), np.asarray(last_year, np.float64))
    return np.divide(now - before, before, out=np.full(now.shape, np.nan), where=before > 0)


def portfolio_roles(share: ArrayLike, growth: ArrayLike, settings: Settings) -> Texts:
    """The role that each pair of RMS and MGR gives."""
    high_share = _rounded(share) >= settings.high_share
    growing = _rounded(growth) > settings.high_growth
    return np.select(
        [np.isnan(_rounded(growth)), high_share & growing, high_share, growing],
        [Role.NEW.value, Role.STAR.value, Role.CASH_COW.value, Role.PROBLEM_CHILD.value],
        Role.DOG.value,
    ).astype(object)


def growth_bands(growth: ArrayLike, settings: Settings) -> Texts:
    """Each MGR in words; blank where it is undefined."""
    rate, edge = _rounded(growth), settings.high_growth
    return np.select(
        [rate > edge, rate >= 0, rate >= -edge, rate < -edge],
        ["high growth", "moderate growth", "moderate decline", "high decline"],
        "",
    ).astype(object)


def cumulative_shares(ranked_sales: Floats) -> Floats:
    """The share of all sales that the first 1, 2, 3 ... items make up; 0 where nothing was sold."""
    running = np.cumsum(ranked_sales, axis=0)
    return np.divide(running, running[-1:], out=np.zeros_like(running), where=running[-1:] > 0)


def abc_classes(ranked_sales: Floats, settings: Settings) -> Texts:
    """Classes of items listed best seller first. The item that crosses a class's share still belongs to it."""
    share_above = _rounded(np.concatenate([[0.0], cumulative_shares(ranked_sales)[:-1]]))
    return np.select(
        [ranked_sales <= 0, share_above < settings.class_a, share_above < settings.class_b], ["C", "A", "B"], "C"
    ).astype(object)


def _rounded(values: ArrayLike) -> Floats:
    return np.asarray(values, dtype=np.float64).round(DIGITS)
