"""Finding the table among a file's rows: its header, its body, and what is neither."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np
import pyarrow as pa
from pyarrow import compute as pc

from mottle.compute.memory import Doubles, Indices
from mottle.errors import MottleError
from mottle.io.cells import Cells, picked
from mottle.io.column_values import Mask, Vocabulary, all_cells, as_mask
from mottle.words import TICKS

FIRST_ROWS = 24  # that are looked at closely

_TOTALS = re.compile(r"(grand )?totals?:?|sum:?|summe|gesamt|mean|average", re.IGNORECASE)
_NOTE = re.compile(r"[*#†].*|\w[\w ]*: .*", re.DOTALL)
_ANSWERS = pa.array(["yes", "no", "y", "n", "true", "false"])


class Grid:
    """Some rows, with a number for each distinct text."""

    def __init__(self, *parts: pa.Table) -> None:
        rows = pa.concat_tables(parts)
        encoded = all_cells(rows.columns).combine_chunks().dictionary_encode("encode")
        self.vocabulary = Vocabulary(encoded.dictionary)
        self.codes = np.asarray(encoded.indices).reshape(rows.num_columns, -1).T

    @cached_property
    def filled(self) -> Mask:
        return self._spread(pc.binary_length(self.vocabulary.texts))

    @cached_property
    def missing(self) -> Mask:
        return self._spread(self.vocabulary.missing)

    @cached_property
    def numeric(self) -> Mask:
        return self._spread(~np.isnan(np.fmax(*self.vocabulary.numbers.values())))

    @cached_property
    def typed(self) -> Mask:
        """Numbers and answers, which headings rarely are."""
        return self.numeric | self._spread(pc.is_in(self.vocabulary.lower, _ANSWERS))

    def _spread(self, of_each_text: pa.Array | Mask) -> Mask:
        return as_mask(of_each_text).take(self.codes)

    def texts(self, where: int | tuple[slice, int]) -> list[str]:
        return list(self.vocabulary.texts.take(self.codes[where]).to_pylist())


def _trimmed(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    return pc.utf8_trim_whitespace(cells).fill_null("")


def is_filled(cells: pa.ChunkedArray) -> Mask:
    if cells.null_count == len(cells):
        return np.zeros(len(cells), bool)
    return np.asarray(pc.binary_length(_trimmed(cells))) > 0


def header_and_body(cells: Cells, name: str) -> tuple[int, Indices]:
    """The rows' places. Titles, empty rows and repeats of the header are left out."""
    first, kept = _trimmed(cells.table.column(0)), np.ones(len(cells.table), bool)
    kept[_rows_like(cells.table, first, None)] = False
    rows = np.flatnonzero(kept & ~as_mask(pc.starts_with(first, "```")))
    if not len(rows):
        raise MottleError(f"{name} is empty; export it again.")
    top = _header_row(cells, rows)
    kept[:] = False
    kept[rows[top + 1 :]] = True
    top, body = int(rows[top]), rows[top + 1 :]
    if not len(body):
        return top, body
    kept[_rows_like(cells.table, first, top)] = False
    # In a sheet of ticks, an empty row is someone who ticked nothing.
    if all(_only_ticks(cells.rows(some)) for some in (body[:1], body)):
        kept[top + 1 : body[-1]] = cells.lengths[top + 1 : body[-1]] > 1
    return top, np.flatnonzero(kept)


def _only_ticks(rows: pa.Table) -> bool:
    found = pc.unique(all_cells(rows.columns)).drop_null().to_pylist()
    return {text.strip().casefold() for text in found} <= {"", *TICKS}


def _rows_like(table: pa.Table, first: pa.ChunkedArray, model: int | None) -> Indices:
    """The other rows that are the same as the `model`; or without one, the empty rows."""
    rows = np.flatnonzero(as_mask(pc.equal(first, "" if model is None else first[model])))
    rows = rows[rows != model] if model is not None else rows
    for place in range(1, table.num_columns):
        if not len(rows):
            break
        column = table.column(place)
        if column.null_count == len(column):
            continue
        wanted = "" if model is None else (column[model].as_py() or "").strip()
        rows = rows[as_mask(pc.equal(_trimmed(picked(column, rows)), wanted))]
    return rows


def _header_row(cells: Cells, rows: Indices) -> int:
    """The first row that has a cell over each column of the data, bar perhaps the row names."""
    middle = rows[len(rows) // 2 :][:FIRST_ROWS]
    for count in FIRST_ROWS, 100 * FIRST_ROWS:
        grid = Grid(cells.rows(rows[:count]), cells.rows(middle))
        upper, lower = np.split(grid.filled, [-len(middle)])
        filled, lengths = upper.sum(axis=1), cells.lengths[rows[:count]]
        labelled = np.array([text.endswith(":") for text in grid.texts(np.s_[: len(upper), 0])])
        # Columns that most rows use, and that a note in the margin does not make.
        width = np.count_nonzero(lower.mean(axis=0) > 0.5)
        usual = np.median(cells.lengths[middle])
        like_r = (lengths == usual - 1) & (np.roll(lengths, -1) == usual) & ~labelled
        unnamed = ~upper[:, lower.any(axis=0).argmax()]
        is_title = (filled + unnamed < width) & ~like_r
        is_title |= filled < min(2, int(grid.filled.sum(axis=1).max())) - unnamed
        is_title |= (2 * filled <= filled[:20].max()) & (
            np.arange(len(upper)) < filled[:20].argmax()
        )
        if not is_title.all():
            break
    return int(np.argmin(is_title))


def rows_before_foot(body: pa.Table, numbers: Callable[[int], Doubles]) -> int:
    """How many rows come before any totals and notes. `numbers` gives a column's."""
    end = len(body)
    while end > 1:
        grid = Grid(body.slice(max(end - FIRST_ROWS, 1), min(FIRST_ROWS, end - 1)))
        for row in reversed(range(len(grid.codes))):
            if not _is_foot(body, end - 1, grid, row, numbers):
                return end
            end -= 1
    return end


def _is_foot(
    body: pa.Table, last: int, grid: Grid, row: int, numbers: Callable[[int], Doubles]
) -> bool:
    filled = np.flatnonzero(grid.filled[row])
    label = grid.texts(row)[filled[0]] if len(filled) else ""
    is_note = len(filled) == 1 and _NOTE.fullmatch(label)
    if not (is_note or _TOTALS.fullmatch(label) or (last > 4 and _is_sum(last, filled, numbers))):
        return False
    return bool(pc.index(_trimmed(body.column(int(filled[0]))[:last]), label).as_py() < 0)


def _is_sum(last: int, filled: Indices, numbers: Callable[[int], Doubles]) -> bool:
    large = summed = 0
    for column in map(numbers, filled[:100].tolist()):
        if column[last] > 1 and large < 20:
            large += 1
            terms = column[:last]
            if not (terms[:100] > column[last]).any() or (terms < 0).any():
                with np.errstate(invalid="ignore", over="ignore"):
                    close = abs(np.nansum(terms) - column[last]) <= 1e-13 * column[last]
                summed += bool(close and np.count_nonzero(terms > 0) > 1)
    # Small counts add up by chance, so most of a row's must.
    return summed > max(1, 0.7 * large)


def check_lengths(cells: Cells, top: int, body: Indices, name: str) -> None:
    """A row with a field too many or too few would put its values under the wrong names."""
    wanted, lengths = cells.lengths[top], cells.lengths[body]
    if (lengths == wanted).all():
        return
    last, *beyond = map(is_filled, cells.rows(body).columns[wanted - 1 :])
    # If many rows are short, the writer just left out their trailing blanks.
    short = lengths < wanted - (not last.any())
    wrong = np.any([*beyond, short & (short.sum() <= max(len(body) // 50, 1))], axis=0)
    if wrong.any():
        row = wrong.argmax()
        raise MottleError(
            f"Line {cells.line_of(body[row])} of {name} has {lengths[row]} fields but the header "
            f"has {wanted}; mend that line, and quote any value that holds the separator."
        )


def looks_like_header(grid: Grid) -> bool:
    """Whether the first row is plainly a header, and the second plainly not."""
    header, body = grid.codes[0], grid.codes[1:]
    recurs = np.isin(header[grid.filled[0]], body).any()
    typed = grid.typed[2:].any(axis=0)
    return not (recurs or grid.typed[0].any() or (typed & ~grid.typed[1] & ~grid.missing[1]).any())


def check_header(
    grid: Grid, names: Sequence[str], line_of: Callable[[int], int], name: str
) -> None:
    """The grid has the header and the first rows."""
    header, body, typed, named = grid.codes[0], grid.codes[1:], grid.typed, grid.filled[0]
    is_value = typed | grid.missing
    of_values = is_value[2:].all(axis=0) & typed[2:].any(axis=0)
    recurring = (body == header).any(axis=0) & named
    elsewhere = [header[k] in np.delete(body[:200], k, 1) for k in np.flatnonzero(named[:20])]
    of_answers = of_values.any() and typed[0, of_values].all()
    of_items = not typed[0].any() and 2 * sum(elsewhere) > len(elsewhere)
    if of_items or (of_answers and (len(set(names)) < len(names) or recurring.mean() > 0.5)):
        raise MottleError(
            f"Line {line_of(0)} of {name} holds values; add a row of column names above it."
        )
    worded = ~is_value[1] & of_values
    stands_apart = of_values.sum() > 1 or not ((body[1:] == body[0]) & grid.filled[1]).any()
    if worded.any() and len(body) > 2 and not typed[1, of_values].any() and stands_apart:
        raise MottleError(
            f"Line {line_of(1)} of {name} looks like a second header or a row of units; keep one "
            "row of column names."
        )


def check_names(names: Sequence[object], name: str) -> None:
    for repeated, count in Counter(names).most_common(1):
        if count > 1:
            raise MottleError(
                f"{name} has {count} columns named {repeated}; give each its own name."
            )
