"""Delimited text as a grid."""

import csv
import gzip
import io
import re
from dataclasses import replace
from itertools import filterfalse, islice
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from demandsheet.core.errors import InputError, Place
from demandsheet.core.limits import check_rows, check_unpacked
from demandsheet.io.grid import SHEET_COLUMNS, Grid
from demandsheet.io.output import FORMULA_START

DELIMITERS = (",", ";", "\t", "|")
# What Excel and business systems write.
UNICODE = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
ENCODINGS = (*UNICODE, "cp1252", "cp1250", "cp1251", "cp1253", "cp1254", "cp932", "cp949", "gb18030")
SMALL_FILE = 1 << 26
SAMPLE_LINES, SAMPLE_WIDTH = 30, 400  # shown to the dialect detector
SAMPLE_CHARACTERS = 1_000_000  # that hold those lines in full
ACCENTED_LINES, ASCII_BYTES = 5_000, 1_000  # shown to the encoding detector
CELLS_PER_CHARACTER, FREE_CELLS = 50, 1_000_000  # the padding that lines of different lengths may need
# The apostrophe that our own output puts before a formula, and the ="00123" with which exports protect a code.
PROTECTED = f'^\'({FORMULA_START[1:]})|^="([^"]*)"$'


def _read_bytes(path: Path) -> bytes:
    """A large file is measured before any of it is kept."""
    packed = path.suffix.lower() == ".gz"
    with gzip.open(path) if packed else path.open("rb") as file:
        if len(block := file.read(SMALL_FILE)) < SMALL_FILE:
            return block
        size = rows = 0
        while block:
            size += len(block)
            rows += int(np.count_nonzero(np.frombuffer(block, np.uint8) == ord("\n")))
            check_rows(rows - 1, Place(str(path)))
            if packed:
                check_unpacked(size, Place(str(path)))
            if len(block) == SMALL_FILE and not rows and b"\r" not in block:
                raise InputError("The file is one endless line. Give one item and date on each line.", Place(str(path)))
            block = file.read(1 << 18)
        file.seek(0)
        return file.read()


def _encoding(data: bytes, place: Place) -> str:
    import chardet

    # It is shown each accented word once: figures and repeats drown the evidence.
    accented = (line for line in io.BytesIO(data) if not line.isascii())
    lines = b"" if data.isascii() else b"".join(islice(accented, ACCENTED_LINES))
    words = dict.fromkeys(filterfalse(bytes.isascii, re.split(rb"[,;\t\r\n]", lines)))
    if encoding := chardet.detect(b" ".join(words) or data[:ASCII_BYTES], include_encodings=ENCODINGS)["encoding"]:
        return encoding
    raise InputError("This is not a text file. Give it the ending of its real format, or set --encoding.", place)


def _decoded(data: bytes, encoding: str, place: Place) -> str:
    try:
        return data.decode(encoding).removeprefix("\ufeff").rstrip("\x1a\0")
    except LookupError:
        raise InputError(f"There is no encoding {encoding!r}. Try --encoding utf-8 or cp1252.", place) from None
    except UnicodeError as fault:
        line = data.count(b"\n", 0, getattr(fault, "start", 0)) + 1
        raise InputError(f"Line {line} is not {encoding} text. Set --encoding, as cp1252.", place) from None


def _delimiter(lines: list[str]) -> str:
    sample = "".join(line[:SAMPLE_WIDTH].rstrip("\r\n") + "\n" for line in lines)
    present = [delimiter for delimiter in DELIMITERS if delimiter in sample]
    if len(present) < 2:  # nothing to choose between, and the detector is slow to import
        return (*present, ",")[0]
    import clevercsv

    dialect = clevercsv.Detector().detect(sample, delimiters=present)
    return (dialect and dialect.delimiter) or ","


def _even_grid(text: str, delimiter: str, width: int) -> Grid:
    """Arrow's reader is the quick one, but it takes only lines of one length."""
    names = [str(number) for number in range(width)]
    table = pyarrow.csv.read_csv(
        pa.BufferReader(text.encode()),
        pyarrow.csv.ReadOptions(column_names=names, block_size=1 << 22),
        pyarrow.csv.ParseOptions(delimiter=delimiter, newlines_in_values='"' in text, ignore_empty_lines=False),
        pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.dictionary(pa.int32(), pa.string()))),
    )
    cells = pa.chunked_array(
        [pa.array([""]).dictionary_encode(), *(chunk for column in table.columns for chunk in column.chunks)]
    )
    chunks = cells.unify_dictionaries().chunks
    codes = np.concatenate([np.asarray(chunk.indices) for chunk in chunks[1:]])
    return Grid.from_codes(codes.reshape(width, -1).T, chunks[-1].dictionary.to_numpy(zero_copy_only=False))


def _uneven_grid(text: str, delimiter: str, place: Place) -> Grid:
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter)
    try:
        rows = [tuple(row) for row in reader]
    except csv.Error:
        raise InputError(f"A quotation mark before line {reader.line_num} is never closed. Remove it.", place) from None
    lengths = np.fromiter(map(len, rows), np.int64)
    if lengths.max() * len(rows) > CELLS_PER_CHARACTER * len(text) + FREE_CELLS:
        raise InputError(f"Line {lengths.argmax() + 1} has far more fields than the others. Remove it.", place)
    return replace(Grid.from_rows(rows), line_lengths=lengths)


def _cleaned(grid: Grid) -> Grid:
    texts = pa.array(grid.values, pa.string()).fill_null("")
    broken = np.flatnonzero(np.asarray(pc.match_substring_regex(texts, "[\r\n]")))
    swallowed = [code for code in broken if grid.values[code].count(grid.delimiter) >= max(grid.width, 2)]
    if swallowed:
        raise InputError(
            "A quotation mark opens here and is not closed, so the lines after it run together. Remove it.",
            grid.first(np.isin(grid.codes, swallowed))[1],
        )
    values, codes = grid.values.copy(), grid.codes
    values[0] = None
    protected = pc.match_substring_regex(texts, PROTECTED)
    values[np.asarray(protected)] = pc.replace_substring_regex(texts.filter(protected), PROTECTED, r"\1\2").to_pylist()
    blank = np.asarray(pc.is_in(pc.utf8_trim_whitespace(texts), pa.array(["", '=""'])))
    return replace(grid, values=values, codes=np.where(blank[codes], 0, codes) if blank[1:].any() else codes)


def read_text(path: Path, encoding: str | None) -> Grid:
    place = Place(str(path))
    data = _read_bytes(path)
    if not data.lstrip(b"\xef\xbb\xbf\xff\xfe\0\x1a \t\r\n"):  # a byte order mark and blanks, in any encoding
        return Grid.from_rows([], str(path))
    guessed = "" if encoding else _encoding(data, place)
    text = _decoded(data, encoding or guessed, place)
    del data
    lines = list(islice(io.StringIO(text[:SAMPLE_CHARACTERS], newline=""), SAMPLE_LINES))
    if not lines:
        return Grid.from_rows([], str(path))
    delimiter = _delimiter(lines)
    try:
        width = max(1, *map(len, csv.reader(lines, delimiter=delimiter)))
        if width > SHEET_COLUMNS:
            raise InputError(f"A line has over {SHEET_COLUMNS:,} fields. Put one item and date on each line.", place)
        grid = _even_grid(text, delimiter, width)
    except (pa.ArrowInvalid, csv.Error):
        grid = _uneven_grid(text, delimiter, place)
    return _cleaned(replace(grid, source=str(path), delimiter=delimiter, guessed_encoding=guessed))
