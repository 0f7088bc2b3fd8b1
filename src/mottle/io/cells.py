"""A table file's cells, as columns of text."""

import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import batched, chain, groupby, islice
from pathlib import Path
from typing import NamedTuple

import chardet
import numpy as np
import pyarrow as pa
from pyarrow import compute as pc
from pyarrow import csv as arrow_csv

from mottle.compute.memory import Indices
from mottle.errors import MottleError

MOST_CELLS, MOST_COLUMNS = 500_000_000, 100_000

# What editors and spreadsheets save. Any further code page would be chosen for some Windows-1252
# tables, whose few accented words are little evidence.
_ENCODINGS = "ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"
_SAMPLE_BYTES = 200_000
_SEPARATORS = ",;\t|"
_NOT_TEXT = re.compile(rb"\x00+|\x1b\[[0-9;]*m")  # padding, and a terminal's colours
_MOST_PADDING = 20_000_000  # cells that short rows lack, beyond ten times those that they have


class Cells(NamedTuple):
    table: pa.Table  # null where a cell is empty
    lengths: Indices  # how many fields each row has
    separator: str  # empty for a workbook
    line_of: Callable[[int], int]  # where a row ends in the file, for messages

    def rows(self, places: Indices) -> pa.Table:
        return picked(self.table, places)


def picked(cells: pa.Table | pa.ChunkedArray, places: Indices) -> pa.Table | pa.ChunkedArray:
    """Some rows, in rising order. Neighbours are not copied."""
    if len(places) and places[-1] - places[0] + 1 == len(places):
        return cells.slice(places[0], len(places))
    return cells.take(places)


def check_cells(rows: int, columns: int, name: object) -> None:
    if rows * columns > MOST_CELLS or columns > MOST_COLUMNS:
        raise MottleError(
            f"{name} is {rows:,} × {columns:,}, past the limit of {MOST_CELLS:,} cells or "
            f"{MOST_COLUMNS:,} columns; list its yeses as (row, item) pairs."
        )


def text_cells(path: Path) -> Cells:
    data = _read_as_utf8(path)
    first_lines = _lines(data).readlines(2**17)[:200]
    separator = max(_SEPARATORS, key=lambda candidate: _fit(first_lines, candidate))

    def line_of(row: int) -> int:
        return next(islice(_rows(data, separator, path), row, None))[1]

    width = _fit(first_lines, separator)[1] or 1
    if width > MOST_COLUMNS or (table := _regular(data, separator, width)) is None:
        return _ragged((row for row, _ in _rows(data, separator, path)), separator, line_of, path)
    check_cells(len(table), table.num_columns, path)
    return Cells(table, np.full(len(table), table.num_columns), separator, line_of)


def _read_as_utf8(path: Path) -> bytes:
    """Return the file's text in UTF-8, without NUL padding or ANSI color codes."""
    data = path.read_bytes()
    # chardet reads only a sample, so that starts before the first non-ASCII byte, on a code unit.
    first_non_ascii = int((np.frombuffer(data or b" ", np.int8) < 0).argmax())
    start = max(first_non_ascii // 4 * 4 - 1024, 0)
    result = chardet.detect(data[start : start + _SAMPLE_BYTES], include_encodings=_ENCODINGS)
    # It gives no encoding for NUL-padded text that is not UTF-8, or for a chance file signature.
    is_padded = result["mime_type"] == "application/octet-stream"
    encoding = result["encoding"] or ("cp1252" if is_padded else "utf-8")
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        raise MottleError(
            f"{path} is not text in UTF-8, UTF-16 or Windows-1252 (byte {error.start:,} is "
            "invalid); save it as CSV in UTF-8."
        ) from error
    data = data if encoding in ("ascii", "utf-8") else text.encode()
    return _NOT_TEXT.sub(b"", data) if b"\0" in data or b"\x1b" in data else data


def _lines(data: bytes) -> io.TextIOWrapper:
    return io.TextIOWrapper(io.BytesIO(data), "utf-8-sig", newline="")


def _fit(lines: list[str], separator: str) -> tuple[int, int]:
    """How many lines a separator cuts into one same number of fields, and that number."""
    if not any(separator in line for line in lines):
        return 0, 0
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    try:
        widths = Counter(len(row) for row in reader if len(row) > 1)
    except csv.Error:  # a field too long to be one
        return 0, 0
    return max(((count, width) for width, count in widths.items()), default=(0, 0))


def _regular(data: bytes, separator: str, width: int) -> pa.Table | None:
    """Arrow is the quicker, but needs rows of one length, and lets stray quotes pass."""
    field = rf'(?:"(?:[^"]|"")*"|[^"{separator}\r\n]*)'
    well_quoted = rf"^(?:{field}[{separator}\r\n])*{field}$"
    if b'"' in data and not pc.match_substring_regex(pa.scalar(data), well_quoted).as_py():
        return None
    names = list(map(str, range(width)))
    with suppress(pa.ArrowInvalid):
        return arrow_csv.read_csv(
            pa.BufferReader(data),
            arrow_csv.ReadOptions(column_names=names, block_size=min(2**20 + 2**11 * width, 2**28)),
            arrow_csv.ParseOptions(delimiter=separator, newlines_in_values=b'"' in data),
            arrow_csv.ConvertOptions(
                check_utf8=False,
                column_types=dict.fromkeys(names, pa.string()),
                null_values=[""],
                strings_can_be_null=True,
            ),
        )
    return None


def _rows(data: bytes, separator: str, path: Path) -> Iterator[tuple[list[str], int]]:
    """Each row, and the line on which it ends."""
    reader = csv.reader(_lines(data), delimiter=separator, skipinitialspace=True, strict=True)
    line = 0
    try:
        for row in reader:
            line = reader.line_num
            if row:
                yield row, line
    except csv.Error as error:
        raise MottleError(
            f"{path} has a stray or unclosed quote from line {line + 1} on, or a cell of over "
            f"{csv.field_size_limit():,} characters; remove it."
        ) from error


def _ragged(
    rows: Iterable[list[str]], separator: str, line_of: Callable[[int], int], path: Path
) -> Cells:
    counts, batches = list[int](), []
    for batch in batched(rows, 500, strict=False):
        counts += map(len, batch)
        batches.append(pa.array(list(chain.from_iterable(batch)), pa.large_string()))
    lengths = np.array(counts, np.intp)
    width = int(lengths.max(initial=1))
    check_cells(len(lengths), width, path)
    if len(lengths) * width > 10 * lengths.sum() + _MOST_PADDING:
        raise MottleError(
            f"Line {line_of(int(lengths.argmax()))} of {path} has {width:,} fields, far more than "
            "the others; mend that line."
        )
    fields = pa.chunked_array(batches, pa.large_string()).combine_chunks()
    starts, filled = np.cumsum(lengths) - lengths, np.append(pc.binary_length(fields), 0) > 0
    columns = []
    for place in range(width):
        at = np.where(place < lengths, starts + place, -1)
        columns.append(fields.take(pa.array(at, mask=~filled[at])).cast(pa.string()))
    return Cells(pa.table(columns, list(map(str, range(width)))), lengths, separator, line_of)


def workbook_cells(path: Path, sheet: str | None) -> Cells:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
            wanted = [sheet] if sheet in book.sheet_names else book.sheet_names
            sheets = {n: book.get_sheet_by_name(n, load_merged_cells=False) for n in wanted}
            filled = [name for name, cells in sheets.items() if cells.height]
            filled = [name for name in filled if sheets[name].width > 1] or filled  # not notes
            if sheet not in sheets and (sheet is not None or len(filled) > 1):
                raise MottleError(
                    f"{path} has the sheets {', '.join(filled)}; choose one with --sheet "
                    "(sheet= in Python)."
                )
            values = sheets[filled[0]].to_python() if filled else []
            above = sheets[filled[0]].start if filled else None
    except CalamineError as error:
        raise MottleError(
            f"{path} is a damaged or locked workbook ({error}); save the table again, as CSV."
        ) from error
    # A stray cell far below the table must not cost a million empty rows.
    runs = groupby(range(len(values)), lambda row: values[row].count("") == len(values[row]))
    rows = [row for is_empty, run in runs for row in islice(run, 1000 if is_empty else None)]
    first_line = above[0] + 1 if above else 1
    return _ragged((_as_texts(values[r]) for r in rows), "", lambda k: first_line + rows[k], path)


def _as_texts(row: Iterable[object]) -> list[str]:
    """A workbook holds whole numbers as fractions too."""
    return [repr(v).removesuffix(".0") if type(v) is float else str(v) for v in row]
