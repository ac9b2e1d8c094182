"""An export as the Sales sheet holds it: without titles and totals, with real dates and numbers.

The sheet reads back to the same Demand under the same settings, so a column that a setting names keeps that name.
The others that matter are headed by their key or group, Date and Quantity. The user's own columns follow.
"""

import re
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from demandsheet.core.errors import InputError
from demandsheet.core.findings import Findings, Topic
from demandsheet.core.keys import CATEGORY, KEYS
from demandsheet.core.settings import Settings
from demandsheet.ingest.headings import IN_STOCK, LATE, LINE_COUNT, OUT_OF_STOCK, PROMOTION, SUMMED_TO, SUPPLIER, plain
from demandsheet.ingest.sales.details import detail_columns, read_catalogue
from demandsheet.ingest.sales.period_ends import as_headed
from demandsheet.ingest.sales.records import Records
from demandsheet.ingest.sales.roles import KNOWN_BY_HEADING, group_names, named_column
from demandsheet.ingest.sales.timeline import LINES, Coverage, refuse_strays, settle_timeline
from demandsheet.ingest.totals import is_total
from demandsheet.io.amounts import read_amounts
from demandsheet.io.date_parser import read_label
from demandsheet.io.grid import Grid, cell_text, joined_codes

MANY_ROWS = 100_000  # past it a sheet is slow to open, so it is made compact
DAY, UNITS = "\0day", "\0units"  # in a ledger, beside the columns that go on the sheet
CODE = re.compile(r"0\d.*|\d{16,}|.*[eE+%].*")  # looks like a number, and would be harmed as one

SUMMED = Topic(
    "lines_summed",
    "The export's {lines:,} order lines were summed per item and day, to {sums:,} rows.",
    "No unit is lost.{lost}",
    "Sales",
)


def first_ledger(
    records: Records, coverage: Coverage, settings: Settings, findings: Findings
) -> tuple[pd.DataFrame, bool]:
    """For an empty sheet, and whether to lay it out wide."""
    refuse_strays(records, coverage)
    settle_timeline(coverage, settings, Findings(), records.source)  # its faults are the export's, not the sheet's
    ledger = ledger_of(records, settings)
    if len(ledger) > MANY_ROWS and coverage.grain == LINES:
        ledger = summed_by_day(ledger, records, settings, findings)
    wide = not records.roles.dates or (
        len(ledger) > MANY_ROWS and coverage.grain != LINES and _constant_per_item(ledger, settings)
    )
    return ledger, wide


def item_headings(settings: Settings) -> list[str]:
    return list(settings.item or ["Item"])


def heading_of(name: str, settings: Settings) -> str:
    """That of a group, or of a key other than Item, on the sheet."""
    return (name in (*KEYS, CATEGORY) and named_column(settings, name)) or name


def key_headings(settings: Settings, among: tuple[str, ...] = KEYS) -> list[str]:
    """The columns that can name a planned row."""
    keys = (key for key in among[1:] if key in KNOWN_BY_HEADING or named_column(settings, key))
    return [*item_headings(settings), *(heading_of(key, settings) for key in keys)]


def group_headings(ledger: pd.DataFrame, settings: Settings) -> list[str]:
    groups, keys = [heading_of(name, settings) for name in group_names(settings)], key_headings(settings)
    return [heading for heading in ledger if (heading in groups or heading in SUPPLIER) and heading not in keys]


def mark_headings(ledger: pd.DataFrame, settings: Settings) -> list[str]:
    """The columns in which lines must agree to be summed."""
    named = (*key_headings(settings), *group_headings(ledger, settings), *settings.date, SUMMED_TO)
    flags = (IN_STOCK, OUT_OF_STOCK, PROMOTION)
    return [heading for heading in ledger if heading in named or any(heading in names for names in flags)]


def ledger_of(records: Records, settings: Settings) -> pd.DataFrame:
    """One row per record."""
    table, roles, across = records.table, records.roles, records.units.shape[1]
    columns: dict[str, NDArray[Any]] = {}

    def add(heading: str, column: int, as_text: bool = False) -> None:
        cells = table.body.column(column)
        columns[heading] = np.repeat(joined_codes(cells) if as_text else _typed(cells, records, settings), across)

    if len(settings.item) > 1:
        for heading, column in zip(settings.item, roles.items, strict=True):
            add(heading, column, as_text=True)
    else:
        columns[key_headings(settings)[0]] = records.codes.spellings[records.codes.spelled.ravel()]
    for name, column in (roles.keys | roles.groups).items():
        add(heading_of(name, settings), column, as_text=True)
    for heading, column in zip(settings.date, records.roles.dates, strict=True) if len(settings.date) > 1 else ():
        add(heading, column)
    columns[DAY] = records.days.ravel().astype("M8[s]")
    columns[UNITS] = records.units.ravel()
    if records.errors.any():
        cells = records.cells
        columns[UNITS] = np.where(records.errors, cells.values[cells.codes], records.units).ravel()
    taken = {plain(heading) for heading in (*columns, *settings.date, settings.quantity or "", "Date", "Quantity")}
    for column in records.other_columns:
        heading = table.headings[column] or f"Column {table.letter(column)}"
        if across > 1 and (is_total(heading) or read_label(heading) or table.headings.count(heading) > 1):
            continue  # figures of some periods, which newer sales would make wrong
        while heading in columns or plain(heading) in taken - {"day", "units"}:
            heading += " 2"
        add(heading, column)
    return pd.DataFrame(columns)


def _typed(cells: Grid, records: Records, settings: Settings) -> NDArray[Any]:
    """Text that is all numbers becomes numbers."""
    values, index = cells.distinct()
    if not any(isinstance(value, bool) or (isinstance(value, str) and CODE.fullmatch(value)) for value in values):
        try:
            amounts = read_amounts(cells, settings, records.cells)
        except InputError:
            return values[index[:, 0]]
        if not (amounts.errors | amounts.unreadable).any():
            return amounts.values[:, 0]
    return values[index[:, 0]]


def summed_by_day(ledger: pd.DataFrame, records: Records, settings: Settings, findings: Findings) -> pd.DataFrame:
    """The column Lines counts the order lines in each sum, and tells the reader that they are order lines."""
    table = records.table
    carried = read_catalogue(records, settings, Findings())
    details = [table.headings[column] for heading, column in detail_columns(records).items() if heading in carried]
    keys = mark_headings(ledger, settings)
    ledger = ledger.assign(**{LINE_COUNT: ledger[LINE_COUNT].fillna(1) if LINE_COUNT in ledger else 1})
    others = [name for name in ledger if name not in keys and (plain(name) in map(plain, details) or name == LATE)]
    summed = summed_ledger(ledger[[*keys, DAY, UNITS, LINE_COUNT, *others]], keys)
    lost = [column for column in records.other_columns if table.headings[column] not in summed]
    told = f" The columns {table.names(lost)} were not copied." if lost else ""
    findings.note(SUMMED, lines=len(ledger), sums=len(summed), lost=told)
    return summed


def summed_ledger(ledger: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
    """Per day and `keys`. Late lines and rows without a number stay as they are."""
    units = pd.to_numeric(ledger[UNITS], errors="coerce")
    apart = units.isna() | (ledger[LATE].notna() if LATE in ledger else False)
    groups = ledger.assign(**{UNITS: units})[~apart].groupby([*keys, DAY], sort=False, dropna=False)
    added = [heading for heading in (UNITS, LINE_COUNT) if heading in ledger]
    summed = groups.last().assign(**groups[added].sum().round(9)).reset_index()
    return pd.concat([summed, ledger[apart]], ignore_index=True) if apart.any() else summed


def _constant_per_item(ledger: pd.DataFrame, settings: Settings) -> bool:
    labels = ledger.drop(columns=[DAY, UNITS])
    keys = [heading for heading in key_headings(settings) if heading in ledger]
    return len(keys) == labels.shape[1] or len(labels.drop_duplicates()) == len(labels[keys].drop_duplicates())


def laid_out(ledger: pd.DataFrame, wide: bool, settings: Settings) -> pd.DataFrame:
    """Wide has a column for each period. It cannot hold a row with no date, nor a column that a setting names."""
    if not wide or settings.date or settings.quantity or ledger[DAY].isna().any():
        if len(settings.date) > 1:
            ledger = ledger.drop(columns=DAY)
        elif settings.date:
            ledger = ledger.assign(**{DAY: as_headed(ledger[DAY].to_numpy("M8[D]"), settings.date[0]).astype("M8[s]")})
        return ledger.rename(columns={DAY: (*settings.date, "Date")[0], UNITS: settings.quantity or "Quantity"})
    labels = ledger.drop(columns=[DAY, UNITS])
    periods, days = pd.factorize(ledger[DAY], sort=True)
    keys = [heading for heading in (*key_headings(settings), LATE) if heading in ledger]
    lines = labels.groupby(keys, sort=False, dropna=False).ngroup().to_numpy()
    if not pd.Index(lines * len(days) + periods).is_unique:  # an item has several rows, one per customer perhaps
        lines = Grid.from_frame(labels).combinations()[1:]
        repeats = pd.Series(lines).groupby(lines * len(days) + periods).cumcount().to_numpy()
        lines = pd.factorize(lines * (repeats.max() + 1) + repeats)[0]
    units = np.full((lines.max() + 1, len(days)), np.nan, ledger[UNITS].dtype)
    units[lines, periods] = ledger[UNITS]
    figures = pd.DataFrame(units, columns=[cell_text(day) for day in days]).infer_objects()
    return pd.concat([labels.groupby(lines).last(), figures], axis=1)
