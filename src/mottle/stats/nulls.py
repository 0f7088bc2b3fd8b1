"""Drawing tables under each null hypothesis.

| null | the table is drawn by |
|---|---|
| H01 | answering every question afresh, at its own rate |
| H02 | shuffling every column on its own |
| H03 | shuffling the target alone |
| H04 | shuffling every column but the target |
| margins | trading yeses between columns, so that row and column totals both stay |
"""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from mottle.compute.jit import kernel
from mottle.stats.bits import Bits, count_ones, unpack_columns
from mottle.stats.columns import TARGET, Columns

Null = Literal["H01", "H02", "H03", "H04", "margins"]

_BURN_IN = 8  # draws, so that the trades forget the table that they started from


def draw_tables(columns: Columns, null: Null, rng: np.random.Generator) -> Iterator[Columns]:
    is_target = columns.sources == TARGET
    if null != "margins":
        moved = np.flatnonzero(is_target if null == "H03" else ~is_target)
        while True:
            yield _shuffled(columns, moved, rng, afresh=null == "H01")
    traded = np.flatnonzero(columns.in_row_totals)
    categories = np.flatnonzero(~columns.yes_no & ~is_target)
    own = columns.take(traded)
    ones = np.ascontiguousarray(own.ones.T)
    known = (
        np.full_like(ones, 2**64 - 1) if own.known is None else np.ascontiguousarray(own.known.T)
    )
    # A common column changes only by as much as its rare partners have to trade.
    sizes = np.minimum(own.totals, own.answered - own.totals)
    rounds = min(max(math.ceil(1.5 * sizes.max() / max(sizes.mean(), 1)), 4), 40)
    # Categories may follow the row totals too, so they move only between rows with the same total.
    strata = unpack_columns(own.ones, own.rows).sum(axis=0) if len(categories) else None
    places = np.arange(len(traded))
    repeats = _BURN_IN
    while True:
        for _ in range(repeats):
            partners = rng.permuted(np.tile(places, (rounds, 1)), axis=1)
            _trade(ones, known, partners, rng.integers(2**64, dtype=np.uint64))
        repeats = 1
        bits = columns.ones.copy()
        bits[:, traded] = ones.T
        yield _shuffled(replace(columns, ones=bits), categories, rng, strata=strata)


def _shuffled(
    columns: Columns,
    moved: NDArray[np.intp],
    rng: np.random.Generator,
    *,
    afresh: bool = False,
    strata: NDArray[np.intp] | None = None,
) -> Columns:
    """Columns from one source move together."""
    if not len(moved):
        return columns
    part = columns.take(moved)
    sources, group = np.unique(part.sources, return_inverse=True)
    if afresh:
        order = rng.integers(columns.rows, size=(len(sources), columns.rows))
    elif strata is not None:
        order = np.empty((len(sources), columns.rows), np.intp)
        order[:, np.argsort(strata)] = np.argsort(strata + rng.random(order.shape))
    else:
        order = rng.permuted(np.tile(np.arange(columns.rows), (len(sources), 1)), axis=1)
    part = part.with_codes(np.take_along_axis(part.codes(), order[group], axis=1))
    ones, known = columns.ones.copy(), None
    ones[:, moved] = part.ones
    if columns.known is not None and part.known is not None:
        known = columns.known.copy()
        known[:, moved] = part.known
    return replace(columns, ones=ones, known=known)


@kernel
def _trade(ones: Bits, known: Bits, partners: NDArray[np.intp], state: np.uint64) -> None:
    """Curveball trades (Strona and others, 2014) on (columns, words).

    Two columns pool the rows where they differ, and each takes back as many as it gave.
    """
    one = np.uint64(1)
    for order in partners:
        for k in range(0, len(order) - 1, 2):
            x, y, x_known, y_known = (
                ones[order[k]],
                ones[order[k + 1]],
                known[order[k]],
                known[order[k + 1]],
            )
            pooled = owed = np.uint64(0)
            for word in range(len(x)):
                differing = (x[word] ^ y[word]) & x_known[word] & y_known[word]
                pooled += count_ones(differing)
                owed += count_ones(differing & x[word])
            for word in range(len(x)):
                rest = differing = (x[word] ^ y[word]) & x_known[word] & y_known[word]
                taken = np.uint64(0)
                while rest:
                    # The high half of Knuth's 64-bit congruential generator.
                    state = state * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
                    takes = np.uint64((state >> np.uint64(32)) * pooled >> np.uint64(32) < owed)
                    taken |= (rest & ~(rest - one)) * takes
                    rest, pooled, owed = rest & (rest - one), pooled - one, owed - takes
                x[word] = x[word] & ~differing | taken
                y[word] = y[word] & ~differing | differing ^ taken
