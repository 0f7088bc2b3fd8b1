"""The rough stage: the examples whose maps are most like an ink's."""

from itertools import pairwise

import numpy as np

from mottle.compute.memory import Floats, Indices
from mottle.ink.figures import Figures
from mottle.ink.maps import maps_of, products
from mottle.ink.strokes import Inks

_DIMENSIONS = 128
_SHRINKAGE = 0.5
_EXAMPLES_PER_LABEL = 3


class View:
    """The examples seen one way: as their strokes, or with `lifts` of 1 as one unbroken line.

    The first view is the same for any order of strokes, and the second for any joining of them.
    Maps are compared in the axes in which distorted copies differ least from their examples.
    """

    def __init__(self, examples: Inks, lifts: float, copies: Inks, originals: Indices) -> None:
        self.lifts, self.figures = lifts, Figures.of(examples, lifts)
        maps = maps_of(self.figures, lifts)
        errors = maps_of(Figures.of(copies, lifts), lifts) - maps[originals]
        variances, axes = np.linalg.eigh(errors.T @ errors)
        axes /= np.sqrt(variances + _SHRINKAGE * variances.mean() + 1e-3)
        self._mean = maps.mean(axis=0)
        maps -= self._mean
        axes = axes @ np.linalg.eigh(axes.T @ (maps.T @ maps) @ axes)[1][:, -_DIMENSIONS:]
        self._axes, self._points = np.ascontiguousarray(axes.T), maps @ axes
        self._points /= np.linalg.norm(self._points, axis=1, keepdims=True) + 1e-12

    def likeness(self, figure: Figures) -> Floats:
        point = products(self._axes, maps_of(figure, self.lifts)[0] - self._mean)
        return products(self._points, point)


class Groups:
    """Examples by label, so that one label with many examples cannot crowd out the others."""

    def __init__(self, classes: Indices) -> None:
        self._order = np.argsort(classes, kind="stable")
        self._bounds = np.append(0, np.bincount(classes).cumsum())
        self._members = [self._order[a:b] for a, b in pairwise(self._bounds.tolist())]

    def best(self, likeness: Floats, labels: int) -> Indices:
        """The likest few examples of that many labels, the likest label first."""
        unlike = -likeness[self._order]
        if len(self._members) < len(unlike):
            unlike = np.minimum.reduceat(unlike, self._bounds[:-1])
        top = np.argpartition(unlike, min(labels, len(unlike)) - 1)[:labels]
        groups = [self._members[label] for label in top[np.argsort(unlike[top])].tolist()]
        return np.concatenate(
            [
                group
                if len(group) == 1
                else group[np.argsort(-likeness[group])[:_EXAMPLES_PER_LABEL]]
                for group in groups
            ]
        )
