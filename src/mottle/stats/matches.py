"""The association of two vectors of categories, given which values count as a match."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from mottle.errors import MottleError
from mottle.stats.contingency import cross_table, shuffled_values
from mottle.stats.hypergeometric import GREATER, LESS
from mottle.stats.options import Alternative, alternative_code
from mottle.stats.tails import log_tail, tie_share


@dataclass(frozen=True)
class NominalAssociation:
    """The result of `nominal_association`.

    Attributes:
        matches: How many entries match.
        expected: How many would by chance.
        s: S of that number, from 0 to 1.
        p_value: Of that number, under the alternative that was asked for.
        exact: Whether the law was exact, and not drawn.
    """

    matches: int
    expected: float
    s: float
    p_value: float
    exact: bool

    @property
    def s_prime(self) -> float:
        """|S - 1/2|."""
        return abs(self.s - 0.5)


def nominal_association(
    x: Any,
    y: Any,
    matches: Iterable[tuple[Any, Any]] | None = None,
    alternative: Alternative = "greater",
    *,
    draws: int = 9999,
    random_state: int | None = None,
) -> NominalAssociation:
    """S and the p-value of the number of matches, when `y` is shuffled.

    The result is exact if the matches reduce to a 2 × 2 table.

    Args:
        x, y: (rows,) categories each. Rows where either is missing are left out.
        matches: The (value of x, value of y) that match. By default, equal values do.
        alternative: "greater", "less", or "two-sided", which is twice the smaller tail.
        draws: How many shuffles, where the result is not exact.
        random_state: Their seed. Giving one also draws the U of S at random.
    """
    code = alternative_code(alternative)
    counts, rows, columns = cross_table(x, y)
    try:
        listed = {(v, v) for v in rows} if matches is None else {(a, b) for a, b in matches}
    except TypeError, ValueError:
        raise MottleError(
            "matches= is not a list of pairs; give [(x value, y value), ...]."
        ) from None
    match = np.array([[(row, column) in listed for column in columns] for row in rows], np.int64)
    if not match.any():
        raise MottleError("No value of x matches a value of y; list the pairs in matches=.")
    # Values that match the same others act as one.
    match, row_of = np.unique(match, axis=0, return_inverse=True)
    match, column_of = np.unique(match, axis=1, return_inverse=True)
    merged = np.zeros_like(match)
    np.add.at(merged, np.ix_(row_of.ravel(), column_of.ravel()), counts)
    observed, total = int((merged * match).sum()), int(merged.sum())

    exact = match.shape == (2, 2) or min(match.shape) == 1
    if match.shape == (2, 2):
        slope = match[0, 0] + match[1, 1] - match[0, 1] - match[1, 0]
        table = merged[0, 0], total, merged[0].sum(), merged[:, 0].sum()
        tails = np.exp([log_tail(*table, "greater"), log_tail(*table, "less")])
        at_least, at_most = tails[:: 1 if slope > 0 else -1] if slope else (1.0, 1.0)
    else:
        drawn = shuffled_values(
            merged, lambda t: np.einsum("kij,ij->k", t, match), draws, random_state or 0
        )
        drawn = np.append(drawn, observed)
        at_least, at_most = (drawn >= observed).mean(), (drawn <= observed).mean()
    p_value = {GREATER: at_least, LESS: at_most}.get(code, min(2 * min(at_least, at_most), 1))
    s = 1 - at_least + tie_share(random_state) * (at_least + at_most - 1)
    expected = merged.sum(axis=1) @ match @ (merged.sum(axis=0) / total)
    return NominalAssociation(observed, float(expected), float(s), float(p_value), exact)
