"""What the Dashboard's charts draw: the totals, the picked item and the growth-share matrix."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from xlsxwriter.utility import xl_col_to_name

from demandsheet.core.arrays import Floats
from demandsheet.core.findings import Findings, Topic
from demandsheet.core.settings import Settings
from demandsheet.io.grid import Grid, cell_text
from demandsheet.planning.plan import Plan
from demandsheet.workbook.book import Entry
from demandsheet.workbook.dashboard import view as shape
from demandsheet.workbook.dashboard.view import View
from demandsheet.workbook.sheets import DASHBOARD, SERIES

SERIES_CELLS = 5_000_000  # beyond this, the hidden sheet would make the workbook slow to open
_PICKER_FULL = Topic(
    "picker_full",
    "The item picker has room for {room:,} of the {count:,} items.",
    "It offers the largest; all other sheets hold every item.",
    DASHBOARD,
)


class Charted(NamedTuple):
    """How many periods the charts show."""

    past: int
    ahead: int

    @classmethod
    def of(cls, plan: Plan) -> "Charted":
        calendar = plan.outlook.sold.calendar
        past = min(calendar.scale.charted, calendar.length)
        return cls(past, min(plan.quantities.shape[1], shape.ROWS - past))


def show_totals(view: View, plan: Plan) -> None:
    sold, (past, ahead) = plan.outlook.sold, Charted.of(plan)
    dates = sold.calendar.first_day(sold.calendar.length + np.arange(-past, ahead))
    view.set_dates("Date", dates)
    # Stock is known at the start, and then as each period ends.
    view.set_dates("Stock date", sold.calendar.first_day(sold.calendar.length + np.arange(ahead + 1)))
    view.set_text("Total title", f"All items: units per {sold.calendar.period}")
    sales = sold.quantity[:, -past:].sum(axis=0)
    view.set("Total sales", sales)
    # The lines ahead start from the last sales, so that no gap opens.
    for column, values in ("Total forecast", plan.outlook.forecast.mean), ("Total plan", plan.quantities):
        view.set(column, [sales[-1], *values[:, :ahead].sum(axis=0)], past - 1)


def series_table(plan: Plan, figures: pd.DataFrame, findings: Findings) -> pd.DataFrame:
    """A row per item that can be picked, the largest first."""
    forecast, (past, ahead) = plan.outlook.forecast, Charted.of(plan)
    low, high = forecast.distribution.interval(plan.settings.level)
    curves = {
        "Sales": plan.outlook.sold.quantity[:, -past:],
        "Forecast": forecast.mean[:, :ahead],
        "Low": low[:, :ahead],
        "High": high[:, :ahead],
        "Plan": plan.quantities[:, :ahead],
    }
    if np.isfinite(usual := _usual_sales(plan, past)).any():
        curves["Usual"] = usual
    if np.isfinite(plan.backorders.stock).any():
        curves["Stock"] = plan.backorders.stock[plan.backorders.position_of_row, :ahead]
    headings = [f"{name} {step + 1}" for name, values in curves.items() for step in range(values.shape[1])]
    order = figures.sort_values(["Revenue", "Units"], ascending=False, kind="stable").index[
        : SERIES_CELLS // len(headings)
    ]
    if len(order) < len(figures):
        findings.note(_PICKER_FULL, room=len(order), count=len(figures))
    shown = figures.loc[order].reset_index(drop=True)
    error = (shown["WMAPE"] * 100).map("  ·  Error (WMAPE): {:.0f}%".format).where(shown["WMAPE"].notna(), "")
    text = shown[["Model", "Demand class", "Role", "Flag", "Reason"]].astype("str").fillna("")
    facts = "Model: " + text["Model"] + "  ·  Demand: " + text["Demand class"] + "  ·  Role: " + text["Role"]
    words = shown[["Label", "Item", "On hand", "Safety stock"]].assign(
        Facts=facts + error.astype("str"), Verdict=text["Flag"] + ". " + text["Reason"]
    )
    numbers = np.hstack([values[order] for values in curves.values()])
    # Three or four digits are all that a chart can show, and fewer are quicker to write.
    small = np.nanmax(numbers, axis=1, keepdims=True) < 200
    return words.join(pd.DataFrame(np.where(small, numbers.round(2), numbers.round()), columns=headings))


def _usual_sales(plan: Plan, past: int) -> Floats:
    """The history that the models saw, where that is not what was sold. A line bridges the periods left out."""
    usual = plan.outlook.forecast.demand.history()[:, -past:]
    gapped = (np.isnan(usual) & plan.outlook.forecast.demand.launched[:, -past:]).any(axis=1)
    usual[gapped] = pd.DataFrame(usual[gapped].T).interpolate().to_numpy().T
    return np.where(np.isclose(usual, plan.outlook.sold.quantity[:, -past:]), np.nan, usual)


def picked_text(dashboard: Grid | None) -> str:
    """What stands to the right of the picker's label, wherever the planner has moved the two."""
    if dashboard is not None:
        for row, column in np.argwhere(dashboard.texts()[:, :-1] == shape.PICKER_LABEL):
            value = dashboard.cell(row, column + 1)
            return value if isinstance(value, str) else cell_text(value)
    return ""


def show_picked(view: View, series: pd.DataFrame, window: Charted, picked: str) -> None:
    """Formulas that follow the picker, each with the value that it has now."""
    # EXACT, since MATCH takes * for a wildcard. It finds the first row whose label or code is the one picked.
    labels, codes = (f"{SERIES}!${letter}$2:${letter}${len(series) + 1}" for letter in "AB")
    name, beyond = shape.PICKER_NAME, len(series) + 2
    matches = f"(EXACT({labels},{name})+EXACT(UPPER({codes}),UPPER({name}))>0)"
    formula = f"=MAX(2,MOD({beyond}-SUMPRODUCT(MAX({matches}*({beyond}-ROW({labels})))),{beyond}))"
    row = int(np.argmax((series["Label"] == picked) | (series["Item"].str.upper() == picked.upper())))
    view.set_text("Picked row", Entry(row + 2, formula))
    item, row_cell = series.iloc[row], shape.reference("Text", shape.TEXTS.index("Picked row"))

    def looked_up(heading: str) -> Entry:
        letter = xl_col_to_name(series.columns.get_loc(heading))
        return Entry(0 if pd.isna(item[heading]) else item[heading], f"=INDEX({SERIES}!${letter}:${letter},{row_cell})")

    def curve(name: str, length: int) -> list[Entry]:
        return [looked_up(f"{name} {step + 1}") for step in range(length)]

    for text, heading in ("Picked label", "Label"), ("Picked facts", "Facts"), ("Picked stock", "Verdict"):
        view.set_text(text, looked_up(heading))
    sales = curve("Sales", window.past)
    view.set("Sales", sales)
    for step, sold in enumerate(sales if "Usual 1" in series else ()):
        usual = looked_up(heading := f"Usual {step + 1}")
        formula = f"=IF(ISNUMBER({usual.formula[1:]}),{usual.formula[1:]},{sold.formula[1:]})"
        view.set("Usual", [Entry((sold if pd.isna(item[heading]) else usual).value, formula)], step)
    for column in "Forecast", "Low", "High", "Plan":
        view.set(column, [sales[-1], *curve(column, window.ahead)], window.past - 1)
    if "Stock 1" in series:
        view.set("Stock", [looked_up("On hand"), *curve("Stock", window.ahead)])
        view.set("Safety stock", [looked_up("Safety stock")] * (window.ahead + 1))


def show_matrix(view: View, portfolio: pd.DataFrame, settings: Settings) -> None:
    """Each role's best sellers. Points beyond the axes are drawn on their edge."""
    points = portfolio.assign(share=portfolio["RMS"].clip(0, 1), growth=portfolio["MGR"].clip(-1, 1))
    points = points[points["Role"].isin(shape.PLOTTED_ROLES)]
    for role, members in points.groupby("Role"):
        for axis in "share", "growth":
            view.set(f"{role} {axis}", members[axis].head(shape.ROWS))
    named: list[pd.Series] = []
    for _, point in points.head(5 * shape.NAMED).iterrows():
        apart = (abs(point.share - other.share) > 0.15 or abs(point.growth - other.growth) > 0.2 for other in named)
        if len(named) < shape.NAMED and all(apart):
            named.append(point)
    for column, field in ("Named item", "Item"), ("Named share", "share"), ("Named growth", "growth"):
        view.set(column, [point[field] for point in named])
    view.set("Divider share", [settings.high_share, settings.high_share, 0, 1])
    view.set("Divider growth", [-1, 1, settings.high_growth, settings.high_growth])
