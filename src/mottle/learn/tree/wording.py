"""A tree in words."""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

from numpy.typing import NDArray

from mottle.estimator.schema import Schema
from mottle.learn.conditions import categories_in_words, number_in_words, range_in_words
from mottle.learn.tree.nodes import Tree
from mottle.stats.verdict import log_p_text


class Node(NamedTuple):
    """One node, for printing or drawing."""

    number: int
    depth: int
    is_last: bool  # of its parent's two
    is_leaf: bool
    condition: str  # that leads here from the parent
    label: Any  # the class that it predicts
    right: int  # how many of its rows have that class
    rows: int
    p_text: str | None  # of its best split, made or not

    def line(self) -> str:
        if not self.is_leaf:
            return self.condition + (f", split with p = {self.p_text}" if self.p_text else "")
        tried = f"; its best split has p = {self.p_text}" if self.p_text else ""
        return f"{self.condition}: {self.label} ({self.right:,} of {self.rows:,}){tried}"


def nodes_in_words(
    tree: Tree, schema: Schema, classes: NDArray[Any], best: NDArray[Any]
) -> Iterator[Node]:
    """Each node before its children. `best` is the place of each node's class."""
    labels = classes.tolist()
    waiting = [(0, 0, True, f"all {tree.counts[0].sum():,} rows")]
    while waiting:
        node, depth, is_last, condition = waiting.pop()
        is_leaf, log_p = bool(tree.column[node] < 0), tree.log_p[node]
        counts = tree.counts[node].tolist()
        p_text = None if math.isnan(log_p) else log_p_text(log_p)
        outcome = labels[best[node]], counts[best[node]], sum(counts)
        yield Node(node, depth, is_last, is_leaf, condition, *outcome, p_text)
        for left in () if is_leaf else (False, True):
            child = int(tree.left[node]) + (not left)
            waiting.append((child, depth + 1, not left, _condition(tree, node, left, schema)))


def _condition(tree: Tree, node: int, left: bool, schema: Schema) -> str:
    name, levels = schema.names[tree.column[node]], schema.levels[tree.column[node]]
    takes_missing = tree.saw_missing[node] and tree.others_left[node] == left
    if levels:
        words = [levels[code] for code in tree.categories(node, left)]
        return categories_in_words(name, [*words, None] if takes_missing else words)
    threshold = tree.threshold[node]
    if math.isinf(threshold) and not left:
        return f"{name} is missing"
    low, high = (-math.inf, threshold) if left else (threshold, math.inf)
    doubt = f" (±{number_in_words(tree.doubt[node])})" if tree.doubt[node] else ""
    return range_in_words(name, low, high) + doubt + " or missing" * bool(takes_missing)


def outline(nodes: Iterator[Node]) -> str:
    lines: list[str] = []
    trunks: list[str] = []
    for node in nodes:
        branch = ""
        if node.depth:
            del trunks[node.depth - 1 :]
            branch = "".join(trunks) + ("└─ " if node.is_last else "├─ ")
            trunks.append("   " if node.is_last else "│  ")
        lines.append(branch + node.line())
    return "\n".join(lines)
