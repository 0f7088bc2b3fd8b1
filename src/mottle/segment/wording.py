"""A pixel classifier's tree or rules, as text.

A tree's own p-values are left out: they take neighbouring pixels for independent.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from mottle import learn
from mottle.compute.memory import Floats, Indices
from mottle.learn.tree.wording import Node, outline
from mottle.segment.engine import PixelClassifier


def classifier_in_words(classifier: PixelClassifier) -> str:
    """Empty if it has neither."""
    estimator = getattr(classifier, "estimator", None)
    if isinstance(estimator, learn.SignificanceTreeClassifier):
        return _outline(estimator)
    return estimator.describe() if isinstance(estimator, learn.RuleNetworkClassifier) else ""


def reasoning(classifier: PixelClassifier, row: Floats) -> str:
    """The branches that a pixel takes, or the rules that fire on it."""
    estimator = getattr(classifier, "estimator", None)
    if isinstance(estimator, learn.RuleNetworkClassifier):
        return estimator.describe(row[None])
    if not isinstance(estimator, learn.SignificanceTreeClassifier):
        return ""
    leaf, path = estimator.apply(row[None])[0], list[Node]()
    for node in estimator.nodes():
        path[node.depth :] = [node._replace(p_text=None, is_last=True)]
        if node.number == leaf:
            break
    return _drawn(path)


def imitating_tree(rows: pd.DataFrame, answers: Indices, names: Sequence[str]) -> str:
    if len(np.unique(answers)) < 2:
        return f"It calls all the painted pixels {names[answers[0]]}."
    depth, fewest = len(names).bit_length() + 1, len(rows) // (15 * len(names))
    tree = learn.SignificanceTreeClassifier("information", 0.05, 0.1, max(fewest, 1), depth)
    agreement = tree.fit(rows, answers).score(rows, answers)
    tree.classes_ = np.array(names, object)[tree.classes_]
    return f"This tree agrees with it on {agreement:.0%} of the painted pixels:\n{_outline(tree)}"


def _outline(tree: learn.SignificanceTreeClassifier) -> str:
    """A branch whose leaves all have one class is shown as a leaf."""
    shown: list[Node] = []
    for node in tree.nodes():
        shown.append(node._replace(p_text=None))
        while len(shown) > 2 and shown[-1].depth == shown[-2].depth and shown[-1].is_leaf:
            parent, first, second = shown[-3:]
            if first.label != second.label:
                break
            right = first.right + second.right
            shown[-3:] = [parent._replace(is_leaf=True, label=first.label, right=right)]
    return _drawn(shown)


def _drawn(nodes: list[Node]) -> str:
    root = nodes[0]._replace(condition=f"{nodes[0].rows:,} samples of the paint")
    return outline(iter([root, *nodes[1:]]))
