"""The overrides as a ledger. It is the user's, so entries keep their places and only the values meant change."""

import numpy as np
import pandas as pd

from demandsheet.core.arrays import Ints, Mask, Texts, pick, positions
from demandsheet.core.calendar import Calendar
from demandsheet.core.keys import CATEGORY, KEYS
from demandsheet.planning.columns import row_ids
from demandsheet.planning.cycle.snapshot import DECIMALS

BLANK: dict[str, object] = {  # an entry's further columns are groups
    **dict.fromkeys((KEYS[0], CATEGORY, *KEYS[1:]), ""),
    "Date": pd.NaT,
    "Quantity": np.nan,
    "Percent": np.nan,
    "By": "",
    "Reason": "",
    "Period": "",
    "Branch quantity": np.nan,
}


def further_groups(entries: pd.DataFrame) -> list[str]:
    return [heading for heading in entries.columns if heading not in BLANK]


def scopes_of(entries: pd.DataFrame) -> pd.DataFrame:
    """The columns that say what each entry is for."""
    return entries[[*KEYS, CATEGORY, *further_groups(entries)]]


def periods_of(entries: pd.DataFrame, calendar: Calendar) -> Texts:
    """A blank Period is the one that the plan has."""
    return entries["Period"].str.lower().replace("", calendar.period).to_numpy(object)


def cell_keys(entries: pd.DataFrame, calendar: Calendar) -> Texts:
    """Entries for the same scope and period get the same key, whichever day of the period they name."""
    days, periods = entries["Date"].to_numpy("M8[D]"), periods_of(entries, calendar)
    own = (periods == calendar.period) & ~np.isnat(days)
    days[own] = calendar.first_day(calendar.position(days[own]))
    keys = row_ids(entries) + "\x1f" + periods + days.astype(str).astype(object)
    for name in further_groups(entries):  # unlike a Category, these narrow an Item down
        keys = keys + entries[name].to_numpy(object)
    return keys


def number_keys(cells: pd.DataFrame, calendar: Calendar, heading: str = "Quantity") -> Texts:
    """The same for the same number in the same cell."""
    numbers = cells[heading].to_numpy(float).round(DECIMALS) + 0.0
    return cell_keys(cells, calendar) + "\x1f" + numbers.astype(str).astype(object)


def among(cells: pd.DataFrame, others: pd.DataFrame, calendar: Calendar) -> Mask:
    """The cells for which one of the others has the same Quantity."""
    return positions(number_keys(cells, calendar), number_keys(others, calendar)) >= 0


def has_amount(entries: pd.DataFrame) -> Mask:
    return (entries["Quantity"].notna() | entries["Percent"].notna()).to_numpy()


def is_request(entries: pd.DataFrame) -> Mask:
    """The rows that only hold a branch's number, and plan nothing."""
    return ~has_amount(entries) & entries["Branch quantity"].notna().to_numpy()


class Overrides:
    """`entries` has the columns of `BLANK`, and one for each further group."""

    def __init__(self, entries: pd.DataFrame) -> None:
        self.entries = entries
        self.blank = BLANK | dict.fromkeys(further_groups(entries), "")

    def addresses(self, entries: Ints, heading: str) -> str:
        """Where the user finds these entries' values, for a message."""
        return ""

    def find(self, cells: pd.DataFrame, calendar: Calendar) -> Ints:
        """The entry that stands for each cell (the lowest on the sheet), or −1."""
        candidates = np.flatnonzero(~is_request(self.entries))
        candidates = candidates[np.argsort(has_amount(self.entries)[candidates], kind="stable")][::-1]
        keys = cell_keys(self.entries.iloc[candidates], calendar)
        return pick(candidates, positions(cell_keys(cells, calendar), keys), -1)

    def asking(self, cells: pd.DataFrame, calendar: Calendar) -> Ints:
        """The entries whose Branch quantity is the Quantity of one of these cells."""
        asked = number_keys(self.entries, calendar, "Branch quantity")
        return np.flatnonzero(positions(asked, number_keys(cells, calendar)) >= 0)

    def naming(self, cells: pd.DataFrame, calendar: Calendar) -> Ints:
        """Every entry for one of these cells."""
        return np.flatnonzero(positions(cell_keys(self.entries, calendar), cell_keys(cells, calendar)) >= 0)

    def append(self, rows: pd.DataFrame) -> None:
        if len(rows):
            whole = pd.DataFrame({heading: rows.get(heading, blank) for heading, blank in self.blank.items()})
            self.entries = pd.concat([self.entries, whole.astype(self.entries.dtypes)], ignore_index=True)

    def change(self, entries: Ints, values: dict[str, object]) -> None:
        for heading, value in values.items() if len(entries) else ():
            self.entries.loc[entries, heading] = value.to_numpy() if isinstance(value, pd.Series) else value

    def remove(self, entries: Ints) -> None:
        """The row is emptied, not deleted: closing the gap would shift the user's own formulas and columns."""
        self.change(entries, self.blank)

    def name_period(self, period: str) -> None:
        """Before the plan changes its period: a month's quantity must not be taken for a week's."""
        unnamed = (self.entries["Period"] == "") & self.entries["Date"].notna()
        self.change(np.flatnonzero(unnamed), {"Period": period})
