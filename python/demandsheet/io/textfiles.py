"""Delimited text as a grid."""

import gzip
import io
import re
from dataclasses import replace
from itertools import islice
from pathlib import Path
from statistics import median_low
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from demandsheet.core.arrays import Ints
from demandsheet.core.errors import InputError, Place
from demandsheet.core.limits import check_rows, check_unpacked
from demandsheet.io.grid import SHEET_COLUMNS, Grid
from demandsheet.io.output import FORMULA_START

DELIMITERS = (",", ";", "\t", "|")
# What Excel and business systems write.
UNICODE = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
ENCODINGS = (*UNICODE, "cp1252", "cp1250", "cp1251", "cp1253", "cp1254", "cp932", "cp949", "gb18030")
QUOTED = re.compile('"[^"]*"')
SMALL_FILE = 1 << 26
SAMPLE_LINES, SAMPLE_WIDTH = 30, 400  # shown to the dialect detector
SAMPLE_CHARACTERS = 1_000_000  # that hold those lines in full
ACCENTED_LINES, FIRST_BYTES = 5_000, 200  # shown to the encoding detector
BLOCK = 1 << 22  # bytes, which no line may pass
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


def _telling_bytes(data: bytes) -> bytes:
    """Each accented field once: among figures and repeats, a detector takes Crème for Czech. UTF-16 stays whole."""
    if b"\0" in data[:FIRST_BYTES] or data.isascii():
        return data[:FIRST_BYTES]
    lines = b"".join(islice((line for line in io.BytesIO(data) if not line.isascii()), ACCENTED_LINES))
    return b" ".join(dict.fromkeys(field for field in re.split(rb"[,;\t\r\n]", lines) if not field.isascii()))


def _encoding(data: bytes, place: Place) -> str:
    import chardet

    if encoding := chardet.detect(_telling_bytes(data), include_encodings=ENCODINGS)["encoding"]:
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
    import clevercsv

    sample = "".join(line[:SAMPLE_WIDTH].rstrip("\r\n") + "\n" for line in lines).replace("\0", "")
    dialect = clevercsv.Detector().detect(sample, delimiters=DELIMITERS)
    return (dialect and dialect.delimiter) or ","  # a single column has none


def _parsed(text: str, delimiter: str, width: int, place: Place) -> tuple[list[pa.Array], Ints, Ints, list[str]]:
    """The cells of the lines that have so many fields, column by column; and the others' rows, lengths and texts."""
    if width > SHEET_COLUMNS:
        raise InputError(f"A line has over {SHEET_COLUMNS:,} fields. Put one item and date on each line.", place)
    others: list[Any] = []  # flat, since the cycle collector would walk a list of tuples again and again

    def set_aside(line: pyarrow.csv.InvalidRow) -> str:
        others.extend(line)
        return "skip"

    names, batches = [str(number) for number in range(width)], list[pa.RecordBatch]()
    try:
        batches.extend(
            pyarrow.csv.open_csv(
                pa.BufferReader(text.encode()),
                pyarrow.csv.ReadOptions(column_names=names, block_size=BLOCK, use_threads=False),  # threads lose count
                pyarrow.csv.ParseOptions(
                    delimiter=delimiter,
                    newlines_in_values='"' in text,
                    ignore_empty_lines=False,
                    invalid_row_handler=set_aside,
                ),
                pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.dictionary(pa.int32(), pa.string()))),
            )
        )
    except pa.ArrowInvalid:  # the line outgrew a block
        raise _unclosed(sum(map(len, batches)) + len(others) // 4, place) from None
    cells = [batch.column(column) for column in range(width) for batch in batches]
    return cells, np.array(others[2::4], np.int64) - 1, np.array(others[1::4], np.int64), others[3::4]


def _unclosed(row: int, place: Place) -> InputError:
    return InputError(f"A quotation mark in line {row + 1} is never closed. Remove it.", place)


def _grid(text: str, delimiter: str, usual: int, place: Place) -> Grid:
    """Arrow takes lines of one length, so those without the `usual` number of fields are padded and read after."""
    cells, rows, other_lengths, others = _parsed(text, delimiter, usual, place)
    count = sum(map(len, cells))
    lengths = np.full(count // usual + len(others), usual)
    lengths[rows] = other_lengths
    width = int(lengths.max())
    if width * len(lengths) > CELLS_PER_CHARACTER * len(text) + FREE_CELLS:
        raise InputError(f"Line {lengths.argmax() + 1} has far more fields than the others. Remove it.", place)
    if others:
        missing = (width - other_lengths).tolist()
        lines = [f"{line}{delimiter * fields}\n" for line, fields in zip(others, missing, strict=True)]
        padded, *_, unclosed = _parsed("".join(lines), delimiter, width, place)
        if unclosed:
            raise _unclosed(rows[-1], place)
        cells += padded
    chunks = pa.chunked_array([pa.array([""]).dictionary_encode(), *cells]).unify_dictionaries().chunks
    found = np.concatenate([np.asarray(chunk.indices) for chunk in chunks])[1:]
    codes, padded_codes = np.split(found, [count])
    codes = codes.reshape(usual, -1)
    if others:
        codes = np.pad(codes, [(0, width - usual), (0, 0)])
        codes = np.insert(codes, rows - np.arange(len(rows)), padded_codes.reshape(width, -1), axis=1)
    grid = Grid.from_codes(codes.T, chunks[-1].dictionary.to_numpy(zero_copy_only=False))
    return replace(grid, line_lengths=lengths if others else None)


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
    """The cells of a text file, gzipped or not, as text. Without an `encoding`, it is detected, as is the delimiter."""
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
    grid = _grid(text, delimiter, median_low(QUOTED.sub("", line).count(delimiter) + 1 for line in lines), place)
    return _cleaned(replace(grid, source=str(path), delimiter=delimiter, guessed_encoding=guessed))
