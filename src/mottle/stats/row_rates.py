"""Whether the rows' totals show that shuffling each column is not what chance means."""

import math

import numpy as np

from mottle.compute.memory import Doubles
from mottle.stats.bits import unpack_columns
from mottle.stats.columns import Columns
from mottle.stats.scan import Found, expected_overlap

_CLEAR = 2.5  # standard deviations; a needless switch costs less than a missed one
_LUCKY = 1.0  # standard deviations
_CLEARLY_MISSED = 4  # rows
_FEWEST_COLUMNS = 3
_CELLS_AT_ONCE = 2**22


def _row_surplus(columns: Columns) -> Doubles:
    """How many more yeses each row has than the columns' rates give it."""
    rates = columns.totals / columns.answered.clip(1)
    surplus = np.full(columns.rows, -rates.sum())
    step = max(_CELLS_AT_ONCE // columns.rows, 1)
    for start in range(0, len(columns), step):
        part = slice(start, start + step)
        surplus += unpack_columns(columns.ones[:, part], columns.rows).sum(axis=0)
        if columns.known is not None:
            surplus += rates[part] @ ~unpack_columns(columns.known[:, part], columns.rows)
    return surplus


def rows_differ(columns: Columns, found: Found) -> bool:
    """Whether row totals vary clearly more than independent columns would make them."""
    used = columns.in_row_totals
    if used.sum() < _FEWEST_COLUMNS:
        return False
    spreads = columns.totals * (1 - columns.totals / columns.answered.clip(1)) * used
    # The excess is twice the sum of all pairs' covariances, which are uncorrelated under the null.
    excess = np.square(_row_surplus(columns.take(used))).sum() - spreads.sum()
    variance = 2 * (spreads.sum() ** 2 - np.square(spreads).sum()) / (columns.rows - 1)
    # One true association adds to it too, so the best pair counts only as a lucky one would.
    covariances = found.both - expected_overlap(found.total, found.n, found.r)
    for best in np.flatnonzero((covariances > 0) & used[found.first] & used[found.second])[:1]:
        spread = math.sqrt(spreads[found.first[best]] * spreads[found.second[best]] / columns.rows)
        excess -= 2 * max(covariances[best] - _LUCKY * spread, 0)
    return bool(excess > _CLEAR * math.sqrt(variance))


def lacks_empty_rows(columns: Columns, found: Found) -> bool:
    """Whether rows without a yes were left out, as a list of pairs must leave them.

    That alone makes columns seem to exclude each other.
    """
    columns = columns.take(columns.in_row_totals)
    complementary = found.n[0] + found.r[0] - found.both[0] == found.total[0]
    if len(columns) < _FEWEST_COLUMNS or complementary:
        return False
    with_a_yes = np.bitwise_count(np.bitwise_or.reduce(columns.ones, axis=1)).sum()
    expected_empty = columns.rows * np.prod(1 - columns.totals / columns.rows)
    return bool(with_a_yes == columns.rows and expected_empty > _CLEARLY_MISSED)
