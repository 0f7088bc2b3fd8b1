"""The best cut of each column at each node of one level.

A column is kept as keys, `code << 32 | row`. A node is a stretch of every column, within which
numbers are in order, equal categories are side by side, and missing numbers come last.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mottle.compute.jit import allocating_kernel, inlined, kernel, subroutine
from mottle.compute.memory import Doubles
from mottle.learn.tree.significance import Counts, log_choices, log_p_of_split, log_thresholds

ROW = 2**32 - 1
MISSING = 2**31 - 1
UNIT = 2.0**26  # information is summed in whole multiples of 1 / UNIT, so that ties are exact
_ORDERINGS = 8  # categories are ordered by their share of each of this many commonest classes
_NEARLY = 3.67  # nats below the best: in theory, the 95% interval of a change point
_NONE = -(2**62)


class Level(NamedTuple):
    keys: Counts  # (columns, rows)
    classes: NDArray[np.int32]  # of each row
    bounds: Counts  # (nodes, 2): each one's stretch
    totals: Counts  # (nodes, classes)
    n_log_n: Counts  # in UNITs
    least_rows: int  # in a leaf
    published: bool  # then cuts are compared by S', and not by their information


class Cuts(NamedTuple):
    """All are (columns, nodes)."""

    sizes: Counts  # of the left side, without any missing numbers; 0 if there is no cut
    missing_left: Counts  # how many missing numbers join them
    information: Doubles  # in nats, over all the node's rows
    log_p: Doubles  # allowing for the column's other cuts, unless published


@inlined
def _information(level: Level, left: Counts, totals: Counts) -> int:
    table, rows, sent, result = level.n_log_n, 0, 0, 0
    for k in range(len(totals)):
        result += table[left[k]] + table[totals[k] - left[k]] - table[totals[k]]
        rows, sent = rows + totals[k], sent + left[k]
    return int(result + table[rows] - table[sent] - table[rows - sent])


@inlined
def _published_merit(level: Level, left: Counts, totals: Counts, ranked: Counts) -> int:
    return int(-log_p_of_split(left, totals, ranked, level.published) * UNIT)


@inlined
def _count(level: Level, keys: Counts, counts: Counts) -> None:
    for key in keys:
        counts[np.uint32(level.classes[np.uint32(key)])] += 1


@inlined
def _known(keys: Counts) -> int:
    known = len(keys)
    while known and keys[known - 1] >> 32 == MISSING:
        known -= 1
    return known


@subroutine
def _sweep(
    level: Level, keys: Counts, known: int, totals: Counts, left: Counts, ranked: Counts, floor: int
) -> tuple[int, int, int, int, int]:
    """Move the known rows to the left one by one, after any that are in `left` already.

    Returns the best merit and the rows moved by then; the number of cuts; and the size of the left
    side at the first and the last cut with a merit of `floor` on the same peak as the best.
    """
    table, classes, rows = level.n_log_n, level.classes, len(keys)
    ahead = inner = 0
    for k in range(len(totals)):
        ahead += left[k]
        inner += table[left[k]] + table[totals[k] - left[k]]
    best, size, cuts, first, last, peak = _NONE, 0, 0, 0, 0, 0
    for i in range(min(known, rows - ahead - level.least_rows)):
        own = np.uint32(classes[np.uint32(keys[i])])
        before, behind = np.uint32(left[own]), np.uint32(totals[own] - left[own] - 1)
        left[own] += 1
        inner += table[before + np.uint32(1)] - table[before]
        inner += table[behind] - table[behind + np.uint32(1)]
        sent = ahead + i + 1
        if keys[i] >> 32 != keys[i + 1] >> 32 and sent >= level.least_rows:
            merit = inner - table[np.uint32(sent)] - table[np.uint32(rows - sent)]
            if level.published:
                merit = _published_merit(level, left, totals, ranked)
            cuts += 1
            if merit >= floor:
                peak = peak or sent
                if merit > best:
                    best, size, first = merit, i + 1, peak
                last = sent if peak == first else last
            elif merit < floor - _NEARLY * UNIT:
                peak = 0
    return best, size, cuts, first, last


@kernel
def cut_numbers(level: Level, columns: Counts, scratch: Counts, out: Cuts) -> None:
    """Missing numbers are tried on either side. `scratch` is (2, classes)."""
    left, ranked = scratch[0], scratch[1]
    for column in columns:
        for node in range(len(level.bounds)):
            keys = level.keys[column, level.bounds[node, 0] : level.bounds[node, 1]]
            totals, known = level.totals[node], _known(keys)
            best, size, joined, cuts, first, last = _NONE, 0, 0, 0, 0, 0
            for missing_left in range(1 + (0 < known < len(keys))):
                left[:] = 0
                _count(level, keys[known : len(keys) * missing_left], left)
                found = _sweep(level, keys, known, totals, left, ranked, _NONE)
                if found[0] > best:
                    best, size, cuts, first, last = found
                    joined = (len(keys) - known) * missing_left
            if not size:
                continue
            left[:] = 0
            _count(level, keys[:size], left)
            _count(level, keys[len(keys) - joined :], left)
            result = log_p_of_split(left, totals, ranked, level.published)
            if not level.published:
                result += log_thresholds(result, cuts, first, last, totals)
                result += math.log(2) * (known < len(keys) and cuts > 1)
            out.sizes[column, node], out.missing_left[column, node] = size, joined
            out.information[column, node] = _information(level, left, totals) / UNIT
            out.log_p[column, node] = result


@kernel
def plausible_cuts(level: Level, splits: Counts, scratch: Counts, out: Counts) -> None:
    """For each node's split, the places of the outermost values that a cut nearly as good parts."""
    left, ranked = scratch[0], scratch[1]
    for node in range(len(splits)):
        start, joined = level.bounds[node, 0], splits[node, 2]
        keys, floor = level.keys[splits[node, 0], start : level.bounds[node, 1]], _NONE
        for _ in range(2):  # the first finds the best
            left[:] = 0
            _count(level, keys[len(keys) - joined :], left)
            found = _sweep(level, keys, _known(keys), level.totals[node], left, ranked, floor)
            floor = found[0] - int(_NEARLY * UNIT)
            out[node, 0] = start + found[3] - joined - 1
            out[node, 1] = start + min(found[4] - joined, _known(keys) - 1)


@allocating_kernel
def cut_categories(level: Level, columns: Counts, scratch: Counts, out: Cuts) -> None:
    """Also reorders each stretch so that the left side's categories come first.

    Missing is a category like the others. With two classes, the best of all subsets is found.
    """
    left, ranked = scratch[0], scratch[1]
    for column in columns:
        for node in range(len(level.bounds)):
            keys = level.keys[column, level.bounds[node, 0] : level.bounds[node, 1]]
            totals, rows = level.totals[node], len(keys)
            starts, kinds = np.empty(rows + 1, np.int64), 0
            for i in range(rows):
                starts[kinds] = i
                kinds += i == 0 or keys[i] >> 32 != keys[i - 1] >> 32
            starts[kinds] = rows
            if kinds < 2:
                continue
            counts = np.zeros((kinds, len(totals)), np.int64)
            for kind in range(kinds):
                _count(level, keys[starts[kind] : starts[kind + 1]], counts[kind])

            shares = np.empty(max(kinds, len(totals)))
            for k in range(len(totals)):
                shares[k] = -totals[k]
            commonest = np.argsort(shares[: len(totals)], kind="mergesort")
            best, chosen, best_order = _NONE, 0, commonest
            for by in commonest[: 1 if len(totals) == 2 else _ORDERINGS]:
                for kind in range(kinds):
                    shares[kind] = counts[kind, by] / (starts[kind + 1] - starts[kind])
                order, sent = np.argsort(shares[:kinds], kind="mergesort"), 0
                left[:] = 0
                for place in range(kinds - 1):
                    sent += starts[order[place] + 1] - starts[order[place]]
                    for k in range(len(totals)):
                        left[k] += counts[order[place], k]
                    merit = _information(level, left, totals)
                    if level.published:
                        merit = _published_merit(level, left, totals, ranked)
                    if merit > best and min(sent, rows - sent) >= level.least_rows:
                        best, chosen, best_order = merit, place + 1, order
            if not chosen:
                continue

            unordered, filled, size = keys.copy(), 0, 0
            for place in range(kinds):
                size = filled if place == chosen else size
                for i in range(starts[best_order[place]], starts[best_order[place] + 1]):
                    keys[filled] = unordered[i]
                    filled += 1
            left[:] = 0
            _count(level, keys[:size], left)
            result = log_p_of_split(left, totals, ranked, level.published)
            # The test is two-sided, so a subset and the rest are one try.
            tries = 0.0 if level.published else log_choices(kinds, chosen) - math.log(2)
            out.sizes[column, node], out.log_p[column, node] = size, result + tries
            out.information[column, node] = _information(level, left, totals) / UNIT


@kernel
def mark_left(
    level: Level, splits: Counts, goes_left: NDArray[np.bool_], left_totals: Counts
) -> None:
    """`splits` has the column, the size and the missing rows of each node's cut."""
    for node in range(len(splits)):
        column, size, joined = splits[node, 0], splits[node, 1], splits[node, 2]
        keys = level.keys[column, level.bounds[node, 0] : level.bounds[node, 1]]
        for i in range(len(keys)):
            row = keys[i] & ROW
            goes_left[row] = i < size or i >= len(keys) - joined
            left_totals[node, level.classes[row]] += goes_left[row]


@kernel
def partition(keys: Counts, bounds: Counts, goes_left: NDArray[np.bool_], scratch: Counts) -> None:
    """Move each stretch's left rows to its front, keeping their order."""
    for column in range(len(keys)):
        for node in range(len(bounds)):
            stretch = keys[column, bounds[node, 0] : bounds[node, 1]]
            lefts = rights = np.uint64(0)
            for key in stretch:
                stretch[lefts] = scratch[rights] = key
                is_left = np.uint64(goes_left[np.uint32(key)])
                lefts, rights = lefts + is_left, rights + (np.uint64(1) - is_left)
            for i in range(rights):
                stretch[lefts + np.uint64(i)] = scratch[i]
