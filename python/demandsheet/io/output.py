"""Writing a result table, in the format that the file's ending names."""

import datetime
import gzip
import re
import sys
from collections.abc import Iterable
from itertools import chain
from pathlib import Path
from typing import BinaryIO

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from demandsheet.core.errors import InputError, Place
from demandsheet.io.atomic import replacing
from demandsheet.io.grid import SHEET_ROWS

ENDINGS = (".csv", ".csv.gz", ".tsv", ".txt", ".parquet", ".xlsx")
DECIMALS = 6
BATCH_ROWS = 200_000
WRITTEN_ON = datetime.datetime(2025, 1, 1)  # in the properties of every workbook, so that equal results are equal files

# Text that a spreadsheet would run. Apostrophes before it are matched too, so that taking one off restores any text.
FORMULA_START = r"^'*[=+\-@\t\r]"


def check_output(path: Path | None, inputs: Iterable[object], force: bool, endings: tuple[str, ...] = ENDINGS) -> None:
    """Refuse, before any work is done, an output that cannot be written or that would replace an input."""
    if path is None:
        return
    if not path.name.lower().endswith(endings):
        raise InputError(f"The output's name must end in {' or '.join(endings)}.", Place(str(path)))
    if not force and is_input(path, inputs):
        raise InputError("This file is also an input. Choose another name, or add --force.", Place(str(path)))


def is_input(path: Path, inputs: Iterable[object]) -> bool:
    """Whether `path` is one of the files among `inputs`, under any name."""
    files = [Path(source) for source in inputs if isinstance(source, str | Path)]
    return path.exists() and any(file.exists() and file.samefile(path) for file in files)


def write_table(frame: pd.DataFrame, path: Path | None, raw: bool = False, like: Path | None = None) -> None:
    """Without a path, CSV goes to standard output. `raw` leaves formula-like text without its apostrophe.

    The file gets the owner and permissions of the file `like`.
    """
    if path is None:
        _write_text(frame, sys.stdout.buffer, ",", raw)
        sys.stdout.buffer.flush()
        return
    check_output(path, (), force=True)
    ending = path.suffix.lower()
    if ending == ".xlsx" and len(frame) >= SHEET_ROWS:
        raise InputError(
            f"{len(frame):,} rows do not fit on a sheet. Write .csv or .parquet instead.", Place(str(path))
        )
    with replacing(path, like) as draft, draft.open("wb") as file:
        if ending == ".parquet":
            frame.to_parquet(file, index=False)
        elif ending == ".xlsx":
            _write_sheet(frame, file)
        elif ending == ".gz":
            with gzip.GzipFile(path.stem, "wb", 3, file, mtime=0) as packed:
                _write_text(frame, packed, ",", raw)
        else:
            _write_text(frame, file, "," if ending == ".csv" else "\t", raw)


def guarded_texts(frame: pd.DataFrame, path: Path | None) -> list[str]:
    """The texts that `write_table` gives an apostrophe, unless it writes them raw."""
    if path is not None and path.suffix.lower() in (".parquet", ".xlsx"):
        return []
    columns = frame.select_dtypes(exclude=["number", "bool", "datetime"])
    texts = dict.fromkeys(str(text) for _, column in columns.items() for text in column.dropna().unique())
    return [text for text in texts if re.match(FORMULA_START, text)]


def write_parts(frames: Iterable[pd.DataFrame], path: Path) -> None:
    """Tables with the same columns into one Parquet file, holding one at a time."""
    from pyarrow.parquet import ParquetWriter

    tables = (pa.Table.from_pandas(frame, preserve_index=False) for frame in frames)
    first = next(tables)
    with replacing(path) as draft, ParquetWriter(draft, first.schema) as writer:
        for table in chain([first], tables):
            writer.write_table(table)


def _spelled(column: pd.Series, separator: str, raw: bool) -> pa.Array:
    """A column's cells as they stand in the file. Arrow's own CSV writer would quote every text."""
    if pd.api.types.is_datetime64_any_dtype(column):
        return pa.array(column.to_numpy("M8[D]"), from_pandas=True).cast(pa.string()).fill_null("")
    if pd.api.types.is_float_dtype(column):
        return pa.array(column.to_numpy(float).round(DECIMALS) + 0.0, from_pandas=True).cast(pa.string()).fill_null("")
    if pd.api.types.is_numeric_dtype(column):
        return pa.array(column.array).cast(pa.string()).fill_null("")
    positions, distinct = pd.factorize(column)
    texts = pa.array([*map(str, distinct), ""], pa.string())
    if not raw:
        texts = pc.replace_substring_regex(texts, FORMULA_START, r"'\0")
    quoted = pc.binary_join_element_wise('"', pc.replace_substring(texts, '"', '""'), '"', "")
    # Semicolons too: where they are the list separator, a spreadsheet would start a new cell at one.
    texts = pc.if_else(pc.match_substring_regex(texts, f'["\r\n;\t{separator}]'), quoted, texts)
    return texts.take(positions % len(texts))


def _write_text(frame: pd.DataFrame, file: BinaryIO | gzip.GzipFile, separator: str, raw: bool) -> None:
    headings = _spelled(pd.Series(frame.columns, dtype=object), separator, raw)
    file.write((separator.join(headings.to_pylist()) + "\n").encode())
    for first in range(0, len(frame), BATCH_ROWS):
        cells = [_spelled(column, separator, raw) for _, column in frame.iloc[first : first + BATCH_ROWS].items()]
        lines = pc.binary_join_element_wise(*cells, separator)
        file.write(pc.binary_join(pa.ListArray.from_arrays([0, len(lines)], lines), "\n")[0].as_buffer())
        file.write(b"\n")


def _write_sheet(frame: pd.DataFrame, file: BinaryIO) -> None:
    import xlsxwriter

    with xlsxwriter.Workbook(file, {"constant_memory": True, "default_date_format": "yyyy-mm-dd"}) as book:
        book.set_properties({"created": WRITTEN_ON})
        sheet = book.add_worksheet()
        # Left to itself, XlsxWriter takes text such as =A1 or {=A1} for a formula.
        sheet.add_write_handler(str, type(sheet).write_string)
        sheet.set_column(0, frame.shape[1] - 1, 14)
        sheet.freeze_panes(1, 0)
        sheet.write_row(0, 0, frame.columns, book.add_format({"bold": True}))
        cells = frame.replace([np.inf, -np.inf], np.nan).astype(object)
        for position, row in enumerate(cells.where(cells.notna(), None).itertuples(index=False), start=1):
            sheet.write_row(position, 0, row)
