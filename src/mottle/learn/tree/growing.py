"""Growing a tree, a level at a time."""

import math
from typing import Any, Literal, NamedTuple

import numpy as np
from scipy.special import xlogy

from mottle.compute.memory import Doubles, Indices
from mottle.compute.threads import run_rows
from mottle.learn.conditions import round_between
from mottle.learn.tree import cuts as kernels
from mottle.learn.tree.cuts import MISSING, ROW, UNIT, Cuts, Level
from mottle.learn.tree.nodes import Tree
from mottle.learn.tree.significance import Counts

Criterion = Literal["significance", "published", "information"]


class Rule(NamedTuple):
    """Which split to make, and when to stop."""

    criterion: Criterion
    alpha: float
    least_bits: float
    least_rows: int
    most_depth: float
    soft: bool


def grow(values: Doubles, is_category: Any, codes: Indices, rule: Rule) -> Tree:
    """From (rows, columns) numbers and category codes, and classes from 0 up."""
    every = np.arange(len(values) + 1)
    level = Level(
        _keys(values),
        codes.astype(np.int32),
        np.array([[0, len(values)]], np.int64),
        np.bincount(codes)[None],
        np.rint(xlogy(every, every) * UNIT).astype(np.int64),
        int(rule.least_rows),
        rule.criterion == "published",
    )
    layers: list[Tree] = []
    while len(level.bounds):
        is_open = (np.count_nonzero(level.totals, axis=1) > 1) & (len(layers) < rule.most_depth)
        layer = _leaves(level.totals)
        nodes, level = np.flatnonzero(is_open), _narrowed(level, is_open)
        splits, layer.log_p[nodes], made = _choose(level, is_category, rule)
        nodes, level, splits = nodes[made], _narrowed(level, made), splits[made]
        layers.append(_described(layer, nodes, level, splits, values, is_category))
        if rule.soft:
            numeric = np.isfinite(layer.threshold[nodes])
            layer.doubt[nodes[numeric]] = _doubts(
                _narrowed(level, numeric), splits[numeric], values
            )
        level = _children(level, splits)
    tree = Tree(*map(np.concatenate, zip(*layers, strict=True)))
    tree.left[tree.column >= 0] = np.arange(1, len(tree.left), 2)
    return tree._replace(category_ends=np.cumsum(tree.category_ends))


def _keys(values: Doubles) -> Counts:
    keys = np.empty(values.shape[::-1], np.int64)

    def sort(first: int, end: int) -> None:
        for place in range(first, end):
            column = np.ascontiguousarray(values[:, place])
            missing = np.isnan(column)
            order = np.argsort(np.where(missing, np.inf, column))  # NaN would slow the sort
            ordered = column[order]
            codes = np.append(0, np.cumsum(ordered[1:] != ordered[:-1]))
            codes[len(codes) - np.count_nonzero(missing) :] = MISSING
            keys[place] = codes << 32 | order

    run_rows(sort, 0, len(keys), 20.0 * len(values) - 20_000)
    return keys


def _narrowed(level: Level, kept: Any) -> Level:
    return level._replace(bounds=level.bounds[kept], totals=level.totals[kept])


def _leaves(totals: Counts) -> Tree:
    """Until the layers are joined, `category_ends` holds each node's number of categories."""
    nodes = len(totals)
    column, left = np.full((2, nodes), -1)
    threshold, log_p = np.full((2, nodes), np.nan)
    others_left, saw_missing = np.zeros((2, nodes), bool)
    listed = np.zeros(nodes, np.intp), np.zeros(0, np.intp), np.zeros(0, bool)
    return Tree(
        column, left, threshold, np.zeros(nodes), others_left, saw_missing, log_p, totals, *listed
    )


def _best_cuts(level: Level, is_category: Any) -> Cuts:
    shape = len(level.keys), len(level.bounds)
    sizes, missing_left = np.zeros((2, *shape), np.int64)
    out = Cuts(sizes, missing_left, np.full(shape, -np.inf), np.full(shape, np.inf))

    def search(first: int, end: int) -> None:
        # Padded, or two threads' counts could share a cache line.
        scratch = np.empty((4 + 32, level.totals.shape[1]), np.int64)[16:18]
        for cut, kind in (kernels.cut_numbers, False), (kernels.cut_categories, True):
            if len(columns := first + np.flatnonzero(is_category[first:end] == kind)):
                cut(level, columns, scratch, out)

    run_rows(search, 0, shape[0], 3.0 * level.totals.sum())
    return out


def _choose(level: Level, is_category: Any, rule: Rule) -> tuple[Counts, Doubles, Any]:
    """Each node's best split among those allowed, its log p-value, and whether there is one."""
    cuts = _best_cuts(level, is_category)
    nodes, tried = np.arange(len(level.bounds)), np.count_nonzero(cuts.sizes, axis=0)
    log_p = cuts.log_p + (rule.criterion != "published") * np.log(np.maximum(tried, 1))
    merit, allowed = -log_p, log_p < math.log(rule.alpha)
    if rule.criterion == "significance":
        # A cut that spans n of the whole column's gaps is n times as likely to hold the true one.
        at = level.bounds[:, 0] + cuts.sizes
        above, below = (np.take_along_axis(level.keys, at - k, axis=1) >> 32 for k in (0, 1))
        gaps = np.where((above == MISSING) | is_category[:, None], 1, above - below)
        merit = cuts.information + np.log(gaps.clip(1))
    elif rule.criterion == "information":
        merit = cuts.information
        allowed = merit > rule.least_bits * math.log(2) * level.totals.sum(axis=1)
    made = allowed.any(axis=0)
    columns = np.where(made, np.where(allowed, merit, -np.inf), -log_p).argmax(axis=0)
    splits = np.stack([columns, cuts.sizes[columns, nodes], cuts.missing_left[columns, nodes]], 1)
    return splits, np.where(tried, np.minimum(log_p[columns, nodes], 0), np.nan), made


def _described(
    layer: Tree, nodes: Indices, level: Level, splits: Counts, values: Doubles, is_category: Any
) -> Tree:
    """The layer with its splits filled in."""
    (columns, sizes, joined), (starts, stops) = splits.T, level.bounds.T
    below, above, last = (
        values[level.keys[columns, at] & ROW, columns]
        for at in (starts + sizes - 1, starts + sizes, stops - 1)
    )
    layer.column[nodes], layer.saw_missing[nodes] = columns, np.isnan(last)
    layer.threshold[nodes] = [
        math.inf if math.isnan(high) else round_between(low, high)
        for low, high in zip(below.tolist(), above.tolist(), strict=True)
    ]
    layer.others_left[nodes] = np.where(np.isnan(last), joined > 0, 2 * sizes >= stops - starts)

    listed, sides = [layer.category_codes], [layer.category_left]
    for k in np.flatnonzero(is_category[columns]):
        node, rows = nodes[k], level.keys[columns[k], starts[k] : stops[k]] & ROW
        found, firsts = np.unique(values[rows, columns[k]], return_index=True)
        known, is_left = ~np.isnan(found), firsts < sizes[k]
        layer.threshold[node], layer.saw_missing[node] = np.nan, not known[-1]
        layer.others_left[node] = 2 * sizes[k] >= len(rows) if known[-1] else is_left[-1]
        layer.category_ends[node] = known.sum()
        listed.append(found[known].astype(np.intp))
        sides.append(is_left[known])
    return layer._replace(
        category_codes=np.concatenate(listed), category_left=np.concatenate(sides)
    )


def _doubts(level: Level, splits: Counts, values: Doubles) -> list[float]:
    """Half the width of each threshold's interval; 0 if no value of the node's lies within it."""
    places, columns = np.empty((len(splits), 2), np.int64), splits[:, :1]
    kernels.plausible_cuts(level, splits, np.empty((2, level.totals.shape[1]), np.int64), places)
    low, high = values[level.keys[columns, places] & ROW, columns].T
    widths = np.where(places[:, 1] - places[:, 0] > 1, high / 2 - low / 2, 0)
    return [float(f"{width:.2g}") for width in widths]


def _children(level: Level, splits: Counts) -> Level:
    goes_left, lefts = np.empty(len(level.classes), bool), np.zeros_like(level.totals)
    kernels.mark_left(level, splits, goes_left, lefts)

    def move(first: int, end: int) -> None:
        scratch = np.empty(len(goes_left), np.int64)
        kernels.partition(level.keys[first:end], level.bounds, goes_left, scratch)

    run_rows(move, 0, len(level.keys), float(level.totals.sum()))
    starts, stops = level.bounds.T
    middles = starts + lefts.sum(axis=1)
    return level._replace(
        bounds=np.stack([starts, middles, middles, stops], 1).reshape(-1, 2),
        totals=np.stack([lefts, level.totals - lefts], 1).reshape(-1, lefts.shape[1]),
    )
