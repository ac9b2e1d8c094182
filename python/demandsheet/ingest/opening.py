"""From a file or a DataFrame to its cells."""

import gzip
import os
import zlib
from pathlib import Path
from typing import TypeAlias

import pandas as pd
import pyarrow as pa

from demandsheet.core.errors import InputError, Place
from demandsheet.core.findings import some
from demandsheet.core.limits import check_rows
from demandsheet.core.settings import Settings
from demandsheet.ingest.sales.layout import holds_sales
from demandsheet.ingest.schemas import SPECS
from demandsheet.ingest.tables import holds_table
from demandsheet.io.grid import Grid, cell_text
from demandsheet.io.sheetfiles import SheetFile
from demandsheet.io.textfiles import read_text

Source: TypeAlias = str | os.PathLike[str] | pd.DataFrame

WORKBOOKS = (".xlsx", ".xlsm", ".xltx", ".xltm", ".xls", ".xlsb", ".ods")
TEXTS = (".csv", ".tsv", ".txt", ".gz")


def open_grid(source: Source, settings: Settings, prefer_sheet: str = "Sales") -> Grid:
    """`prefer_sheet` names the table wanted. The settings `sheet` and `range` are about the sales alone."""
    for_sales = prefer_sheet == "Sales"
    if isinstance(source, pd.DataFrame | pd.Series):
        check_rows(len(source), Place())
        grid = Grid.from_frame(source.to_frame(source.name or "Sales") if isinstance(source, pd.Series) else source)
    elif isinstance(source, str | os.PathLike):
        grid = _open_file(Path(source), settings, prefer_sheet, settings.sheet if for_sales else None)
    else:
        raise InputError(f"Give a file's path or a DataFrame, not a {type(source).__name__}.")
    if not any(map(cell_text, grid.distinct().values)):
        raise InputError(
            "There is nothing in it, not even headings, so the export has probably failed. Export it again."
            + " If no order is open, give the headings alone." * (prefer_sheet == "Orders"),
            grid.place(),
        )
    return grid.within(settings.range) if settings.range and for_sales else grid


def _open_file(path: Path, settings: Settings, table: str, sheet: str | None) -> Grid:
    place, ending = Place(str(path)), path.suffix.lower()
    try:
        if not path.exists():
            raise InputError("There is no such file. Check its name and folder.", place)
        if ending == ".parquet":
            return _read_parquet(path)
        if ending in WORKBOOKS:
            book = SheetFile(path)
            return book.grid(sheet) if sheet else _choose_sheet(book, table)
        if ending in TEXTS:
            return read_text(path, settings.encoding)
    except (gzip.BadGzipFile, EOFError, zlib.error, pa.ArrowException) as fault:
        raise InputError(f"The file is damaged or not what its name says ({fault}). Export it again.", place) from None
    except OSError as fault:
        raise InputError(f"The file cannot be read: {fault.strerror or fault}.", place) from None
    raise InputError("Give a .xlsx, .xlsm, .xls, .xlsb, .ods, .csv, .tsv, .txt, .csv.gz or .parquet file.", place)


def _read_parquet(path: Path) -> Grid:
    import pyarrow.dataset

    check_rows(pyarrow.dataset.dataset(path).count_rows(), Place(str(path)))
    return Grid.from_frame(pd.read_parquet(path, dtype_backend="numpy_nullable"), str(path))


def _choose_sheet(book: SheetFile, table: str) -> Grid:
    """The sheet named after the table, or the only one that holds such a table."""
    if book.find(table):
        return book.grid(table)
    grids = [grid for name in book.visible or book.names if (grid := book.grid(name)).filled.any()]
    if len(grids) < 2:
        return grids[0] if grids else Grid.from_rows([], book.source)
    if table == "Sales":
        fitting = list(filter(holds_sales, grids))
    else:
        fitting = [grid for grid in grids if table in SPECS and holds_table(grid, SPECS[table])]
    if len(fitting) == 1:
        return fitting[0]
    remedy = "Name one with --sheet" if table == "Sales" else f"Call the right one {table}, or save it on its own"
    sheets = some(repr(grid.sheet) for grid in fitting or grids)
    raise InputError(f"It is not clear which of the sheets {sheets} to read. {remedy}.", Place(book.source))
