"""Forecasting on a cluster in pieces that share no item, so that no process holds all the rows.

Each piece takes the ordinary path together with the rows of the learning sample. What is learned across items depends
on that sample alone, so every piece learns the same, and the numbers are those of a run on one machine.
"""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import reduce
from operator import add
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from demandsheet.data.demand import Texts, row_key
from demandsheet.data.findings import Findings
from demandsheet.data.output import write_parts
from demandsheet.data.panel import Totals, note_totals
from demandsheet.data.parquet import ITEM_HASH, ROW, LongParquet, open_long_parquet
from demandsheet.data.records import Records
from demandsheet.data.sales import build_sales
from demandsheet.data.settings import Settings
from demandsheet.data.timeline import Coverage, Timeline, coverage_of, refuse_strays, settle_timeline, stray_days
from demandsheet.evaluation.chunks import sample_rows
from demandsheet.evaluation.cluster import connected, results_of
from demandsheet.models.registry import PICKERS
from demandsheet.planning.forecast import forecast_sales, forecast_table

PIECE_ROWS = 3_000_000


@dataclass(frozen=True)
class Survey:
    coverage: Coverage
    rows: int  # of the panel
    candidates: Texts  # the only keys of this piece that can be in the sample


@dataclass(frozen=True)
class Account:
    totals: Totals
    findings: Findings
    sampled: pd.DataFrame  # this piece's rows of the sample


def forecast_in_pieces(source: Path, output: Path, settings: Settings, findings: Findings) -> int | None:
    """The number of items written; or None, with nothing done, where the sales must be read whole."""
    alone = replace(settings, scheduler=None, workers=1, as_of=settings.today)
    if settings.model in PICKERS or (opened := open_long_parquet(source.resolve(), alone)) is None:
        findings.add(
            "These sales cannot be read in pieces, so this process read them whole.",
            "Pieces need a long table with a date type, numbers and no promotion column, and a model other than "
            f"{' or '.join(PICKERS)}.",
        )
        return None
    sales, groups = opened
    with connected(str(settings.scheduler)) as client:
        import dask.dataframe
        from distributed import futures_of

        rows = dask.dataframe.from_map(sales.read, groups, meta=sales.read(groups[0]).iloc[:0])
        with client.as_current():
            by_item = client.persist(rows.shuffle(ITEM_HASH, npartitions=-(-sales.rows // PIECE_ROWS), force=True))
        pieces = sorted(futures_of(by_item), key=lambda piece: piece.key)

        def on_each(stage: str, work: Callable[..., Any], *shared: Any) -> Iterator[Any]:
            return results_of([client.submit(work, piece, sales, *shared, pure=False) for piece in pieces], stage)

        found = list(on_each("Reading the sales", _survey))
        pieces = [piece for piece, survey in zip(pieces, found, strict=True) if survey]
        surveys = list(filter(None, found))
        coverage = reduce(add, (survey.coverage for survey in surveys))
        list(on_each("Checking the dates", _refuse_strays, coverage))
        timeline = settle_timeline(coverage, alone, findings)
        candidates = np.concatenate([survey.candidates for survey in surveys])
        sampled = candidates[sample_rows(candidates, timeline.calendar.length)]
        accounts = list(on_each("Counting the units", _account, timeline, sampled))
        _note_once([account.findings for account in accounts], findings)
        _note_totals([account.totals for account in accounts], findings)
        sample = client.submit(pd.concat, [account.sampled for account in accounts], pure=False)
        told: list[Findings] = []

        def tables() -> Iterator[pd.DataFrame]:
            for table, of_piece in on_each("Forecasting", _forecast, timeline, sample):
                told.append(of_piece)
                yield table

        write_parts(tables(), output)
        _note_once(told, findings)
    return sum(survey.rows for survey in surveys)


def _keys(records: Records) -> Texts:
    return np.array(list(map(row_key, records.codes.items, records.codes.branches)), dtype=object)


def _survey(piece: pd.DataFrame, sales: LongParquet) -> Survey | None:
    if piece.empty:
        return None
    keys = _keys(records := sales.records(piece, Findings()))
    return Survey(coverage_of(records), len(keys), keys[sample_rows(keys, periods=1)])


def _refuse_strays(piece: pd.DataFrame, sales: LongParquet, coverage: Coverage) -> None:
    if (
        len(strays := stray_days(coverage))
        and np.isin((records := sales.records(piece, Findings())).days, strays).any()
    ):
        refuse_strays(records, coverage)


def _account(piece: pd.DataFrame, sales: LongParquet, timeline: Timeline, sampled: Texts) -> Account:
    records = sales.records(piece, findings := Findings())
    totals = build_sales(records, timeline, sales.settings, findings).totals
    chosen = np.append(pd.Index(_keys(records)).isin(sampled), False)[records.codes.rows[:, 0]]
    return Account(totals, findings, piece[piece[ROW].isin(records.table.body.row_numbers[chosen] - 1)])


def _forecast(
    piece: pd.DataFrame, sales: LongParquet, timeline: Timeline, sample: pd.DataFrame
) -> tuple[pd.DataFrame, Findings]:
    guests = sample[~sample[ITEM_HASH].isin(piece[ITEM_HASH].unique())]
    records, settings = sales.records(pd.concat([piece, guests]), Findings()), sales.settings
    outlook = forecast_sales(build_sales(records, timeline, settings, Findings()), settings, findings := Findings())
    own = np.ones(len(outlook.sold), dtype=bool)
    own[records.codes.rows[np.isin(records.table.body.row_numbers - 1, guests[ROW]), 0]] = False
    return forecast_table(outlook.forecast, settings)[own.repeat(settings.horizon)], findings


def _note_once(by_piece: list[Findings], findings: Findings) -> None:
    """Each kind of finding once, as the first piece has it."""
    by_action: dict[str, list[Any]] = {}
    for found in dict.fromkeys(found for of_piece in by_piece for found in of_piece):
        by_action.setdefault(found.action, []).append(found)
    for first, *others in by_action.values():
        more = f" There are more in {len(others)} other pieces of the file." if others else ""
        findings.add(first.finding + more, first.action, sheet=first.sheet, cell=first.cell, warning=first.warning)


def _note_totals(totals: list[Totals], findings: Findings) -> None:
    aside = Counter[str]()
    for each in totals:
        aside.update(each.aside)
    note_totals(Totals(sum(each.units_in for each in totals), sum(each.used for each in totals), dict(aside)), findings)
