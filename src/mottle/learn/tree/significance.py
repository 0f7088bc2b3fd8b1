"""The p-value of a split, and how many tries it was the best of. For kernels."""

import math

import numpy as np
from numpy.typing import NDArray

from mottle.compute.jit import inlined, subroutine
from mottle.stats.hypergeometric import RECURRENCE, log_add, log_upper

Counts = NDArray[np.int64]


@inlined
def log_choices(count: int, chosen: int) -> float:
    """The log of the tries that a grouping of `chosen` of `count` things is charged for.

    Each size of group gets an equal share of the error rate, and shares it among its groups.
    """
    ways = math.lgamma(count + 1) - math.lgamma(chosen + 1) - math.lgamma(count - chosen + 1)
    return ways + math.log(count - 1)


@inlined
def log_thresholds(log_of_p: float, cuts: int, first: int, last: int, totals: Counts) -> float:
    """The log of how many independent tests the cuts from `first` to `last` rows are worth.

    Neighbouring cuts nearly agree. The statistic is an Ornstein-Uhlenbeck process in the log odds
    of the cut, so a step of d in those adds about h / (1 + h) of a test, with h = -d ln p. Even
    steps add most, so this errs on the safe side.
    """
    rows, rarest = 0, 2**62
    for total in totals:
        rows, rarest = rows + total, min(rarest, total) if total else rarest
    # Cuts that part off too few rows could never reach this p-value, and cost nothing (Tarone).
    fewest, chance = 1, math.log(2 * rarest / rows)
    while chance > log_of_p + 1e-9 and fewest < rarest:
        fewest, chance = fewest + 1, chance + math.log((rarest - fewest) / (rows - fewest))
    first, last = max(first, fewest), min(last, rows - fewest)
    cuts = min(cuts, last - first + 1)
    if cuts < 2:
        return 0.0
    reach = max(-log_of_p, 1.0) * math.log(last / (rows - last) * (rows - first) / first)
    return math.log1p((cuts - 1) * reach / (cuts - 1 + reach))


@subroutine
def log_p_of_split(left: Counts, totals: Counts, ranked: Counts, published: bool) -> float:
    """By the exact test of the best grouping of the classes into two, allowing for the others.

    `published` gives 1 - 2 S' instead: half of the overlap that was seen counts, and no grouping
    is allowed for. `ranked` is scratch.
    """
    rows = sent = classes = overlap = group = len(totals[:0])  # a literal would compile all twice
    for k in range(len(totals)):  # the classes that are here, by their share on the left
        if totals[k]:
            rows, sent, place = rows + totals[k], sent + left[k], classes
            while (
                place and left[ranked[place - 1]] * totals[k] < left[k] * totals[ranked[place - 1]]
            ):
                ranked[place] = ranked[place - 1]
                place -= 1
            ranked[place] = k
            classes += 1
    best = math.inf
    for size in range(1, classes):
        overlap, group = overlap + left[ranked[size - 1]], group + totals[ranked[size - 1]]
        tail = log_upper(overlap, rows, sent, group, RECURRENCE)
        if published:
            best = min(best, log_add(tail, log_upper(overlap + 1, rows, sent, group, RECURRENCE)))
        else:
            best = min(best, tail + log_choices(classes, size))
    return best
