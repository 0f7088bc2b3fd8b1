"""A table of any kind as packed yes/no columns."""

import sys
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

from mottle.errors import MottleError
from mottle.stats.bits import Bits, column_totals, full_column, pack, pack_columns, unpack_columns

if TYPE_CHECKING:
    import pandas as pd

    from mottle.stats.answers import Answers

MOST_CELLS = 2**34
MOST_LEVELS = 20
TARGET = -1  # the source of the columns that stand for the target


@dataclass(frozen=True, eq=False)
class Columns:
    """Yes/no columns. A column of categories becomes one for each, which lie side by side."""

    ones: Bits
    known: Bits | None  # None if no answer is missing
    rows: int
    names: NDArray[np.object_]
    sources: NDArray[np.intp]  # which column of the table each came from
    yes_no: NDArray[np.bool_]  # false for those made from categories

    def __len__(self) -> int:
        return len(self.names)

    @cached_property
    def totals(self) -> NDArray[np.int64]:
        return column_totals(self.ones)

    @cached_property
    def answered(self) -> NDArray[np.int64]:
        return np.full(len(self), self.rows) if self.known is None else column_totals(self.known)

    @property
    def in_row_totals(self) -> NDArray[np.bool_]:
        """Which columns a row's number of yeses counts: not categories, and not the target."""
        return np.asarray(self.yes_no & (self.sources != TARGET))

    def take(self, places: NDArray[Any]) -> Columns:
        known = None if self.known is None else np.ascontiguousarray(self.known[:, places])
        ones = np.ascontiguousarray(self.ones[:, places])
        described = self.names[places], self.sources[places], self.yes_no[places]
        return Columns(ones, known, self.rows, *described)

    def codes(self) -> NDArray[np.int8]:
        """(columns, rows) of 1 and 0, and -1 where there is no answer."""
        codes = unpack_columns(self.ones, self.rows).view(np.int8)
        if self.known is not None:
            codes[~unpack_columns(self.known, self.rows)] = -1
        return codes

    def with_codes(self, codes: NDArray[np.int8]) -> Columns:
        known = None if self.known is None else pack_columns(codes >= 0)
        return replace(self, ones=pack_columns(codes == 1), known=known, rows=codes.shape[1])


class Unused(NamedTuple):
    columns: list[Any]
    values: list[str]  # that were taken for missing answers


def joined(parts: Sequence[Columns]) -> Columns:
    rows, known = parts[0].rows, None
    if any(part.known is not None for part in parts):
        full = full_column(rows)
        known = np.hstack([full.repeat(len(p), 1) if p.known is None else p.known for p in parts])
    names, sources, yes_no = (
        np.concatenate([getattr(part, field) for part in parts])
        for field in ("names", "sources", "yes_no")
    )
    return Columns(np.hstack([part.ones for part in parts]), known, rows, names, sources, yes_no)


def indicators(answers: Answers, name: object, source: int) -> Columns:
    """One column for a yes/no question or for two categories; else one for each category."""
    codes, levels, yes_no, _ = answers
    shown = np.arange(len(levels) == 2, len(levels))
    ones = pack_columns(codes == shown[:, None])
    known = pack_columns(codes[None] >= 0).repeat(len(shown), 1) if (codes < 0).any() else None
    names = _objects([name] if yes_no else [f"{name}={levels[k]}" for k in shown])
    return Columns(
        ones, known, len(codes), names, *(np.full(len(shown), v) for v in (source, yes_no))
    )


def as_frame(table: Any) -> pd.DataFrame | None:
    """A pandas or Polars frame, or a dict of columns, as a pandas frame; else None."""
    if not (hasattr(table, "columns") or type(table) is dict):
        return None
    import pandas as pd

    return table.to_pandas() if hasattr(table, "to_pandas") else pd.DataFrame(table)


def yes_no_columns(table: Any) -> Columns:
    """Every column of an array, a sparse matrix or a frame, all of which must be yes/no."""
    return read_columns(table, strict=True)[0]


def read_columns(table: Any, *, strict: bool = False) -> tuple[Columns, Unused]:
    """The columns that are yes/no or have few categories, and what was not used."""
    frame = as_frame(table)
    if frame is not None:
        _check_size(frame.shape)
        return _from_frame(frame, strict)
    if "scipy.sparse" in sys.modules and sys.modules["scipy.sparse"].issparse(table):
        return _from_sparse(table), Unused([], [])
    try:
        values = as_plain_array(table)
    except ValueError:
        raise MottleError(
            "The table's rows differ in length; give each a value for every column."
        ) from None
    _check_size(values.shape)
    if values.dtype.kind in "biuf":
        columns, usable = _from_numbers(values)
        if usable.all():
            return columns, Unused([], [])
    return read_columns(dict(enumerate(values.T)), strict=strict)


def as_plain_array(values: Any) -> NDArray[Any]:
    """With NaN for what a masked array hides."""
    return np.asarray(values.astype(float).filled(np.nan) if hasattr(values, "filled") else values)


def _check_size(shape: tuple[int, ...]) -> None:
    if len(shape) != 2 or 0 in shape:
        raise MottleError(f"A table of shape {shape} cannot be used; give rows and columns.")
    if shape[0] * shape[1] > MOST_CELLS:
        raise MottleError(
            f"A table of {shape[0]:,} × {shape[1]:,} is past the limit of {MOST_CELLS:,} cells; "
            "leave out the rarest columns."
        )


def _numbered(ones: Bits, known: Bits | None, rows: int) -> Columns:
    places = np.arange(ones.shape[1])
    return Columns(ones, known, rows, places.astype(object), places, np.ones(len(places), bool))


def _objects(items: Sequence[Any]) -> NDArray[np.object_]:
    return np.fromiter(items, object, len(items))


def _from_numbers(values: NDArray[Any]) -> tuple[Columns, NDArray[np.bool_]]:
    """Also which columns hold nothing but 0, 1 and NaN."""
    ones, zeros, blanks = pack(values)
    if values.dtype.kind == "b":
        return _numbered(ones, None, len(values)), np.ones(values.shape[1], bool)
    usable = column_totals(ones | zeros | blanks) == len(values)
    return _numbered(ones, ones | zeros if blanks.any() else None, len(values)), usable


def _from_sparse(matrix: Any) -> Columns:
    _check_size(matrix.shape)
    cells = matrix.tocsr(copy=True)
    cells.sum_duplicates()
    cells = cells.tocoo()
    blank = cells.data != cells.data
    if (other := ~(blank | (cells.data == 0) | (cells.data == 1))).any():
        raise _not_yes_no(cells.col[other][0], cells.data[other][0])

    def packed(where: NDArray[np.bool_]) -> Bits:
        bits = np.zeros((-(-cells.shape[0] // 64), cells.shape[1]), np.uint64)
        word, bit = np.divmod(cells.row[where], 64)
        np.add.at(bits, (word, cells.col[where]), np.uint64(1) << bit.astype(np.uint64))
        return bits

    rows = cells.shape[0]
    known = full_column(rows) & ~packed(blank) if blank.any() else None
    return _numbered(packed(cells.data == 1), known, rows)


def _from_frame(frame: pd.DataFrame, strict: bool) -> tuple[Columns, Unused]:
    import pandas as pd

    from mottle.stats.answers import read_answers

    names, kinds = _objects(list(frame.columns)), list(frame.dtypes)
    if all(isinstance(kind, pd.SparseDtype) and kind.fill_value == 0 for kind in kinds):
        return replace(_from_sparse(cast(Any, frame.sparse).to_coo()), names=names), Unused([], [])
    parts, unused, done = [], Unused([], []), set()
    two_valued = defaultdict(list)
    for kind in {kind for kind in kinds if isinstance(kind, np.dtype) and kind.kind in "biuf"}:
        places = np.flatnonzero([kind == other for other in kinds])
        block = frame if len(places) == len(kinds) else frame.iloc[:, places]
        numbers, usable = _from_numbers(block.to_numpy())
        parts.append(replace(numbers, names=names[places], sources=places).take(usable))
        done.update(places[usable].tolist())
    for place in sorted(set(range(len(names))) - done):
        answers = read_answers(frame.iloc[:, place])
        if strict and (answers.strays or not answers.yes_no):
            raise _not_yes_no(names[place], (answers.strays or answers.levels)[-1])
        unused.values.extend(f"{value} in {names[place]}" for value in answers.strays)
        if answers.yes_no or has_few_levels(answers):
            parts.append(indicators(answers, names[place], place))
            if not answers.yes_no and len(answers.levels) == 2:
                two_valued[tuple(answers.levels)].append(place)
        else:
            unused.columns.append(names[place])
    columns = joined(
        parts or [_numbered(pack_columns(np.ones((0, len(frame)), bool)), None, len(frame))]
    )
    # Several columns with the same two codes, such as 1 and 2, are yes/no under other names.
    for alike in two_valued.values():
        columns.yes_no[np.isin(columns.sources, alike)] = len(alike) >= 3
    return columns.take(np.argsort(columns.sources, kind="stable")), unused


def has_few_levels(answers: Answers) -> bool:
    """Whether these are categories, and not measurements or names of rows."""
    levels = answers.levels
    measured = len(levels) > 2 and any(isinstance(level, float) for level in levels)
    repeated = 2 * len(levels) <= np.count_nonzero(answers.codes >= 0)
    return len(levels) <= MOST_LEVELS and bool(repeated) and not measured


def _not_yes_no(name: object, value: object) -> MottleError:
    return MottleError(
        f"Column {name} holds {value}, so it is not yes/no; leave it out, or turn it into 0 and 1 "
        "(as with `table > 0`)."
    )
