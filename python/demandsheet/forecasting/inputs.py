"""The sales, with all that the planner has said of them, row for row. Nothing here depends on the origin."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from demandsheet.core.arrays import Texts, pick, positions
from demandsheet.core.demand import Demand
from demandsheet.core.findings import Findings
from demandsheet.core.keys import CATEGORY, KEYS, USUAL_GROUPS
from demandsheet.core.series_index import SeriesIndex
from demandsheet.core.settings import Settings
from demandsheet.evaluation.backtest import STEPS
from demandsheet.forecasting.drivers import read_drivers
from demandsheet.forecasting.events.listing import list_events
from demandsheet.forecasting.lifecycle.entries import LifeCycles
from demandsheet.forecasting.lifecycle.launches import with_new_items
from demandsheet.forecasting.lifecycle.succession import Succession, link_items
from demandsheet.ingest.items import align_items
from demandsheet.ingest.sales.reader import Sales
from demandsheet.ingest.tables import Table
from demandsheet.models.registry import check_model


@dataclass(frozen=True)
class Inputs:
    sold: Demand  # with a row for each new item after those that have sales
    items: pd.DataFrame
    cycles: LifeCycles
    models: Texts  # each row's own, else the settings'
    events: pd.DataFrame | None = None  # as `list_events` gives them


def gather_inputs(
    sales: Sales,
    settings: Settings,
    findings: Findings,
    items: Table | None = None,
    events: Table | None = None,
    drivers: Table | None = None,
) -> Inputs:
    _check_models(settings, items)
    sold_rows = len(sales.demand)
    if items is not None:
        sales = with_new_items(sales, items.frame)
    frame = align_items(items, sales, findings)
    cycles = LifeCycles.of(frame)
    succession = link_items(sales.demand, cycles, Findings())  # the forecast says what it finds
    index = sales.demand.index
    index = index.with_columns(
        {name: frame[name] for name in (*USUAL_GROUPS, *settings.groups, *index.groups) if name in frame}
    )
    if succession.links or len(index) > sold_rows:
        groups = {name: _for_new_rows(index, name, succession, sold_rows) for name in index.groups}
        index, frame = index.with_columns(groups), frame.assign(**groups)
    sold = replace(sales.demand, index=index)
    sold = replace(sold, drivers=read_drivers(sold, frame, drivers, max(settings.horizon, STEPS), findings))
    models = np.array([name.lower() or settings.model for name in frame["Model"].tolist()], dtype=object)
    return Inputs(sold, frame, cycles, models, list_events(sold, events, sales.events, findings))


def _for_new_rows(index: SeriesIndex, group: str, succession: Succession, sold_rows: int) -> Texts:
    """A blank in a group of items is the predecessor's. In a group of branches, a new row's is that of its branch."""
    codes, given = index[group].copy(), index[group] != ""

    def sorts(key: str) -> bool:
        return index.take(given).determines(key, group)

    if group == CATEGORY or sorts(KEYS[0]):
        codes = succession.inherited(codes, only_blanks=True)
    for key in filter(sorts, index.keys[1:] if group != CATEGORY else ()):
        blank = (codes == "") & (np.arange(len(codes)) >= sold_rows)
        codes[blank] = pick(codes[given], positions(index.folded(key)[blank], index.folded(key)[given]), "")
    return codes


def _check_models(settings: Settings, items: Table | None) -> None:
    check_model(settings.model)
    if items is not None:
        for row, name in items.frame["Model"].str.lower().reset_index(drop=True).drop_duplicates().items():
            if name:
                check_model(name, items.place(row, "Model"))
