"""The buttons for any selected range. They write on a new sheet, never over the user's cells."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from demandsheet.core.arrays import Ints, Mask
from demandsheet.core.calendar import Calendar
from demandsheet.core.demand import Demand
from demandsheet.core.errors import InputError
from demandsheet.core.findings import Topic
from demandsheet.core.progress import report
from demandsheet.core.settings import Settings
from demandsheet.excel.click import Click
from demandsheet.excel.faults import in_words, without_flags
from demandsheet.forecasting.gaps import fill_gaps as filled_history
from demandsheet.forecasting.pipeline import forecast_sales
from demandsheet.ingest.sales.selection import Selection, read_selection
from demandsheet.workbook.book import Cell, Entry
from demandsheet.workbook.settings_sheet import book_settings

FILLED = Topic("periods_filled", "Periods filled: {count:,}.", "They are coloured.")


@dataclass(frozen=True)
class Selected:
    selection: Selection
    settings: Settings

    @property
    def demand(self) -> Demand:
        return self.selection.sales.demand

    def codes(self) -> pd.DataFrame:
        return self.demand.index.frame()

    @property
    def order(self) -> Ints:
        """The demand's rows as the selection has them."""
        return pd.unique(self.selection.rows[self.selection.rows >= 0])

    def headings(self, calendar: Calendar, first_number: int) -> list[str]:
        if self.selection.dated:
            return calendar.dates.astype(str).tolist()
        return [f"Period {number}" for number in range(first_number, first_number + calendar.length)]


def forecast_selection(click: Click) -> str:
    selected = _selected(click)
    forecast = forecast_sales(selected.selection.sales, selected.settings, click.findings).forecast
    level = f"{selected.settings.level * 100:g}%"
    low, high = forecast.distribution.interval(selected.settings.level)
    measures = {"Forecast": forecast.mean, f"Low {level}": low, f"High {level}": high}
    about = selected.codes().assign(Model=forecast.models).iloc[selected.order]
    about = about.merge(pd.Series(list(measures), name="Measure"), "cross")
    figures = np.stack(list(measures.values()), axis=1)[selected.order].reshape(len(about), -1)
    headings = selected.headings(forecast.calendar, selected.demand.calendar.length + 1)
    return _shown(click, "Selection forecast", about.join(pd.DataFrame(figures, columns=headings)))


def fill_gaps(click: Click) -> str:
    selected = _selected(click)
    filled, codes = filled_history(selected.demand, selected.settings.missing), selected.codes()
    table = codes.join(pd.DataFrame(filled.values, columns=selected.headings(selected.demand.calendar, 1)))
    marked = np.pad(filled.gaps, ((0, 0), (codes.shape[1], 0)))
    click.findings.note(FILLED, count=np.isfinite(filled.values[filled.gaps]).sum())
    return _shown(click, "Gaps filled", table.iloc[selected.order], marked[selected.order])


def compare_models(click: Click) -> str:
    from demandsheet.forecasting.compare import compare_sales

    selected = _selected(click)
    return _shown(
        click, "Model comparison", compare_sales(selected.selection.sales, selected.settings, click.findings).table
    )


def _selected(click: Click) -> Selected:
    """One cell stands for the block around it, and in a planning workbook for its sales."""
    book, block = click.book, getattr(click.app, "selection", None)  # an AttributeError for a chart or a shape
    if block is None or not book.dialect.is_one_area(block):
        raise InputError("Select one block of cells that holds sales, and try again.")
    report("Reading the selection")
    settings = book_settings(book, {}) if click.is_plan else Settings()
    if block.shape == (1, 1):
        block = book.used("Sales") if click.is_plan else block.current_region
    if block.sheet.name != "Sales":  # the settings for reading describe that sheet alone
        declared = Settings.declared().values()
        settings = Settings(**{each.name: getattr(settings, each.name) for each in declared if each.group != "read"})
    return Selected(read_selection(book.read_selected(block), settings, click.findings), settings)


def _shown(click: Click, name: str, table: pd.DataFrame, marked: Mask | None = None) -> str:
    """Put the table on a new sheet, and beside it all that was assumed or set aside."""
    report("Writing the result")
    sheet = click.book.add_table(name, table, marked)
    notes = [without_flags(in_words(found)) for found in click.findings]
    click.book.put(sheet.name, {Cell(row, table.shape[1] + 1): Entry(note) for row, note in enumerate(notes, 1)})
    sheet.activate()
    return click.warnings("beside the table")
