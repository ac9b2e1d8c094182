"""What knowing promotions and stock-outs, and pooling branches, do to the error on withheld weeks.

python benchmarks/events.py --data ../shared [promotions] [stock-outs] [pooling]
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd

import demandsheet

HORIZON = 12
YEAR = 52
KEYS = ["item", "branch", "date"]
LARGEST_RMSSE = 10


def origins_of(sales: pd.DataFrame) -> np.ndarray:
    """The first withheld date of each trial. They follow each other to the end, from over a year into the data."""
    return np.sort(sales["date"].unique())[-HORIZON : YEAR + HORIZON // 2 : -HORIZON][::-1]


def forecast_from(sales: pd.DataFrame, origin: np.datetime64, **given) -> pd.DataFrame:
    return demandsheet.forecast(sales[sales["date"] < origin], horizon=HORIZON, workers=1, **given)


def score(forecast: pd.DataFrame, sales: pd.DataFrame, scored: pd.DataFrame) -> dict[str, float]:
    """The errors on the rows of `scored` that were forecast."""
    known = sales[sales["date"] < forecast["date"].min()]
    rows = scored[[*KEYS, "quantity"]].merge(forecast, on=KEYS)
    error, series = rows["forecast"] - rows["quantity"], KEYS[:-1]
    naive = known.assign(step=known.groupby(series)["quantity"].diff() ** 2).groupby(series)["step"].mean()
    squared = rows.assign(squared=error**2).groupby(series)["squared"].mean()
    return {
        "WMAPE": error.abs().sum() / rows["quantity"].sum(),
        "RMSSE": np.sqrt(squared / naive[naive > 0]).clip(upper=LARGEST_RMSSE).mean(),
        "Bias": error.sum() / rows["quantity"].sum(),
        "In 80% range": rows["quantity"].between(rows["lo_80"], rows["hi_80"]).mean(),
    }


def show(title: str, trials: dict[str, list[dict[str, float]]]) -> None:
    """Means over the origins. Cuts are against the first row."""
    print(f"\n| {title} | WMAPE | cut (least to most) | RMSSE | cut | Bias | In 80% range |\n{'|---' * 7}|")
    first = pd.DataFrame(next(iter(trials.values())))
    for name, results in trials.items():
        each = pd.DataFrame(results)
        mean, cut, cuts = each.mean(), 1 - each.mean() / first.mean(), 1 - each["WMAPE"] / first["WMAPE"]
        print(
            f"| {name} | {mean['WMAPE']:.3f} | {cut['WMAPE']:.1%} ({cuts.min():.0%} to {cuts.max():.0%}) "
            f"| {mean['RMSSE']:.3f} | {cut['RMSSE']:.1%} | {mean['Bias']:+.1%} | {mean['In 80% range']:.0%} |"
        )


def promotions(data: Path) -> None:
    """The promotions of the withheld weeks are known in advance, as a retailer's are; their sales are not."""
    juice = pd.read_csv(data / "orange_juice_weekly.csv.gz", parse_dates=["date"], dtype={"store": str})
    juice = juice.rename(columns={"item": "code", "brand": "item", "store": "branch"})
    sales = juice[[*KEYS, "quantity"]]
    trials: dict[str, list[dict[str, float]]] = {}
    for origin in origins_of(sales):
        regular = juice[juice["date"] < origin].groupby("code")["price"].quantile(0.9)
        weeks = juice.rename(columns={"item": "Item", "branch": "Branch", "date": "From"}).assign(
            To=juice["date"] + pd.Timedelta(days=6),
            Kind="promotion",
            Discount=(1 - juice["price"] / juice["code"].map(regular)).clip(lower=0),
        )
        deals, features = weeks[weeks["deal"] > 0], weeks[weeks["feature"] > 0]
        typed = pd.concat([deals.assign(Type="deal"), features.assign(Type="feature")])
        cuts = weeks[weeks["Discount"] >= 0.1].assign(Type="price cut")
        dated = ["Item", "Branch", "From", "To", "Kind"]
        known = {
            "nothing": None,
            "past deals only": deals.loc[deals["From"] < origin, dated],
            "the weeks with a deal": deals[dated],
            "the weeks with a feature advert": features[dated],
            "both, with their Type": typed[[*dated, "Type"]],
            "both, with Type and Discount": typed[[*dated, "Type", "Discount"]],
            "those, and every price cut of 10% or more": pd.concat([typed, cuts])[[*dated, "Type", "Discount"]],
        }
        for name, events in known.items():
            trials.setdefault(name, []).append(score(forecast_from(sales, origin, events=events), sales, sales))
    show("Orange juice: what is known", trials)


def read_retail(data: Path) -> pd.DataFrame:
    """Up to the last week whose stock status was observed."""
    retail = pd.read_csv(data / "vn2_weekly.csv.gz", parse_dates=["date"], dtype={"Store": str, "Product": str})
    retail = retail.assign(item=retail["Product"], branch=retail["Store"])
    return retail.loc[retail["date"] <= "2024-04-08", [*KEYS, "quantity", "in_stock"]]


def stock_outs(data: Path) -> None:
    """Scored on the withheld weeks in stock, the only ones whose demand is known."""
    retail = read_retail(data)
    scored, blind = retail[retail["in_stock"]], retail.drop(columns="in_stock")
    launches = retail[retail["quantity"] > 0].groupby(KEYS[:2])["date"].min().rename("launch")
    ways = {
        "every zero is demand": (blind, "zero"),
        "guessed from runs of zeros": (blind, "auto"),
        "known from the in-stock column": (retail, "auto"),
    }
    everything: dict[str, list[dict[str, float]]] = {name: [] for name in ways}
    affected: dict[str, list[dict[str, float]]] = {name: [] for name in ways}
    for origin in origins_of(retail):
        recent = retail[retail["date"].between(origin - np.timedelta64(182, "D"), origin, inclusive="left")]
        recent = recent[recent["date"] > recent.join(launches, on=KEYS[:2])["launch"]]
        weeks = recent.assign(out=~recent["in_stock"]).groupby(KEYS[:2], as_index=False)["out"].sum()
        hit = scored.merge(weeks.loc[weeks["out"] >= 4, KEYS[:2]])
        for name, (sales, missing) in ways.items():
            forecast = forecast_from(sales, origin, missing=missing)
            everything[name].append(score(forecast, retail, scored))
            affected[name].append(score(forecast, retail, hit))
    show("VN2, all rows: stock-outs", everything)
    show("VN2, rows out of stock in 4 or more of the last 26 weeks", affected)


def pooling(data: Path) -> None:
    """Scored on the slow rows of the products that several stores sell."""
    retail = read_retail(data)
    stocked = retail[retail["in_stock"]]
    trials: dict[str, list[dict[str, float]]] = {"each on its own": [], "pooled where better": []}
    for origin in origins_of(retail):
        selling = stocked[stocked["date"] < origin].assign(sold=lambda rows: rows["quantity"] > 0)
        rates = selling.groupby(KEYS[:2], as_index=False)["sold"].mean()
        slow = rates[(rates["sold"] <= 1 / 1.32) & rates.duplicated("item", keep=False)]
        for name, choice in zip(trials, ("off", "auto"), strict=True):
            trials[name].append(score(forecast_from(retail, origin, pool_branches=choice), retail, stocked.merge(slow)))
    show("VN2, slow rows: branches", trials)


def main() -> None:
    studies = {"promotions": promotions, "stock-outs": stock_outs, "pooling": pooling}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--data", type=Path, required=True, help="the folder that holds data/")
    parser.add_argument("studies", nargs="*", metavar="STUDY", help=", ".join(studies))
    arguments = parser.parse_args()
    for name in arguments.studies or studies:
        studies[name](arguments.data / "data")


if __name__ == "__main__":
    main()
