"""Forecasting on a cluster in pieces that share no item, so that no process holds all the rows.

Each piece takes the ordinary pipeline together with the rows of the learning samples. What is learned across items
depends on those alone, so every piece learns the same. The calibration is fitted once, on the backtest of the sample's
rows as their own pieces made it. The numbers are therefore those of a run on one machine.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import reduce
from itertools import compress
from operator import add, itemgetter
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from demandsheet.core.arrays import Floats, Ints, Texts
from demandsheet.core.calendar import Calendar
from demandsheet.core.distribution import Distribution
from demandsheet.core.distribution.spans import Calibration
from demandsheet.core.findings import Finding, Findings, Topic, merged
from demandsheet.core.series_index import SeriesIndex
from demandsheet.core.settings import Settings
from demandsheet.evaluation.backtest import Backtest, backtest_origins
from demandsheet.evaluation.calibration import calibrate
from demandsheet.evaluation.sample import Sampler
from demandsheet.forecasting.cluster import connected, results_of
from demandsheet.forecasting.pipeline import forecast_sales
from demandsheet.forecasting.table import forecast_table
from demandsheet.ingest.sales.panel import Totals, note_totals
from demandsheet.ingest.sales.parquet import ITEM_HASH, ROW, LongParquet, open_long_parquet
from demandsheet.ingest.sales.reader import build_sales
from demandsheet.ingest.sales.timeline import (
    Coverage,
    Timeline,
    coverage_of,
    refuse_strays,
    settle_timeline,
    stray_days,
)
from demandsheet.io.output import write_parts
from demandsheet.models.registry import PICKERS

PIECE_ROWS = 3_000_000

READ_WHOLE = Topic(
    "read_whole",
    "These sales cannot be read in pieces, so this process read them whole.",
    "Pieces need a long table with a date type, numbers and no promotion column, no --channel, and a model other than "
    f"{' or '.join(PICKERS)}.",
)


@dataclass(frozen=True)
class _Account:
    totals: Totals
    findings: list[Finding]
    candidates: SeriesIndex  # the only rows of this piece that can be in a sample
    first_sales: Ints  # the first period in which each of them has a positive net


@dataclass(frozen=True)
class _PieceForecast:
    """Of one piece's own rows. It stays on its worker."""

    index: SeriesIndex
    models: Texts
    distribution: Distribution


@dataclass(frozen=True)
class _PieceReport:
    findings: list[Finding]
    rows: int
    # This piece's part of the sample that calibrates.
    sampled: SeriesIndex
    history: Floats
    backtest: Backtest


def forecast_in_pieces(source: Path, output: Path, settings: Settings, findings: Findings) -> int | None:
    """The number of rows forecast; or None, with nothing done, where the sales must be read whole."""
    alone = replace(settings, scheduler=None, workers=1, as_of=settings.today)
    if settings.model in PICKERS or (opened := open_long_parquet(source.resolve(), alone)) is None:
        findings.note(READ_WHOLE)
        return None
    sales, groups = opened
    with connected(str(settings.scheduler)) as client:
        import dask.dataframe
        from distributed import futures_of

        rows = dask.dataframe.from_map(sales.read, groups, meta=sales.read(groups[0]).iloc[:0])
        with client.as_current():
            by_item = client.persist(rows.shuffle(ITEM_HASH, npartitions=-(-sales.rows // PIECE_ROWS), force=True))
        pieces = sorted(futures_of(by_item), key=lambda piece: piece.key)

        def on_each(work: Callable[..., Any], parts: list[Any], *shared: Any) -> list[Any]:
            return [client.submit(work, part, *shared, pure=False) for part in parts]

        found = list(results_of(on_each(_coverage, pieces, sales), "Reading the sales"))
        pieces, coverage = list(compress(pieces, found)), reduce(add, filter(None, found))
        list(results_of(on_each(_refuse_strays, pieces, sales, coverage), "Checking the dates"))
        timeline = settle_timeline(coverage, alone, findings)

        accounts = list(results_of(on_each(_account, pieces, sales, timeline), "Counting the units"))
        findings.extend(merged([account.findings for account in accounts]))
        note_totals(reduce(add, (account.totals for account in accounts)), findings)
        candidates = SeriesIndex.join([account.candidates for account in accounts])
        first_sales = np.concatenate([account.first_sales for account in accounts])
        sampled = candidates.take(_ever_sampled(candidates, first_sales, timeline.calendar))
        guests = client.submit(pd.concat, on_each(_lines_of, pieces, sales, sampled), pure=False)

        forecasts = on_each(_forecast, pieces, sales, timeline, guests)
        reports = list(results_of(on_each(itemgetter(1), forecasts), "Forecasting"))
        findings.extend(merged([each.findings for each in reports]))
        tables = on_each(_table, forecasts, _calibration(reports, timeline.calendar), settings)
        del forecasts
        write_parts(results_of(tables, "Writing"), output)
    return sum(each.rows for each in reports)


def _coverage(piece: pd.DataFrame, sales: LongParquet) -> Coverage | None:
    return None if piece.empty else coverage_of(sales.records(piece, Findings()))


def _refuse_strays(piece: pd.DataFrame, sales: LongParquet, coverage: Coverage) -> None:
    if len(stray_days(coverage)):
        refuse_strays(sales.records(piece, Findings()), coverage)


def _ever_sampled(index: SeriesIndex, first_sales: Ints, calendar: Calendar) -> Ints:
    """The rows in the sample of any origin, and those in the one that calibrates."""
    sampler, origins = Sampler(index), [*backtest_origins(calendar).tolist(), calendar.length]
    samples = [sampler.rows(origin, first_sales < origin) for origin in origins]
    return np.unique(np.concatenate([*samples, sampler.rows(calendar.length)]))


def _account(piece: pd.DataFrame, sales: LongParquet, timeline: Timeline) -> _Account:
    read = build_sales(sales.records(piece, findings := Findings()), timeline, sales.settings, findings)
    index, first_sales = read.demand.index, read.demand.booked.first_sales
    rows = _ever_sampled(index, first_sales, timeline.calendar)
    return _Account(read.totals, findings.as_noted, index.take(rows), first_sales[rows])


def _lines_of(piece: pd.DataFrame, sales: LongParquet, wanted: SeriesIndex) -> pd.DataFrame:
    records = sales.records(piece, Findings())
    chosen = np.append(wanted.find(records.codes.index) >= 0, False)[records.codes.rows[:, 0]]
    return piece[piece[ROW].isin(records.table.body.row_numbers[chosen] - 1)]


def _forecast(
    piece: pd.DataFrame, sales: LongParquet, timeline: Timeline, sample: pd.DataFrame
) -> tuple[_PieceForecast, _PieceReport]:
    guests, settings, findings = sample[~sample[ITEM_HASH].isin(piece[ITEM_HASH].unique())], sales.settings, Findings()
    records = sales.records(pd.concat([piece, guests]), Findings())
    forecast = forecast_sales(build_sales(records, timeline, settings, Findings()), settings, findings).forecast
    own = np.ones(len(forecast.index), dtype=bool)
    own[records.codes.rows[np.isin(records.table.body.row_numbers - 1, guests[ROW]), 0]] = False

    index, sampled = forecast.index.take(own), Sampler(forecast.index).rows(timeline.calendar.length)
    told = [found.of_rows(index.find(found.rows) >= 0) if found.rows else found for found in findings.as_noted]
    part = forecast.take(sampled[own[sampled]])
    report = _PieceReport(told, len(index), part.index, part.demand.history(), part.backtest)
    return _PieceForecast(index, forecast.models[own], forecast.distribution.take(own)), report


def _calibration(reports: list[_PieceReport], calendar: Calendar) -> Calibration:
    order = Sampler(SeriesIndex.join([each.sampled for each in reports])).rows(calendar.length)
    history, backtest = (
        np.concatenate([each.history for each in reports]),
        Backtest.join([each.backtest for each in reports]),
    )
    return calibrate(history[order], calendar, backtest.take(order))


def _table(result: tuple[_PieceForecast, _PieceReport], calibration: Calibration, settings: Settings) -> pd.DataFrame:
    forecast = result[0]
    return forecast_table(
        forecast.index, forecast.models, replace(forecast.distribution, calibration=calibration), settings
    )
