"""The published recogniser: examples with as many strokes as the ink, ranked by one measure."""

from collections.abc import Sequence

import numpy as np

from mottle.compute.blas import serial_blas
from mottle.compute.memory import Doubles, Indices
from mottle.ink import measures
from mottle.ink.distortion import distorted
from mottle.ink.graphs import graphs_of, haar_approximation
from mottle.ink.strokes import Inks
from mottle.stats.both_sides import relation

_COPIES = 24
_WITH_VARIATION = {
    "city-block": measures.city_block,
    "modified-quadratic": measures.modified_quadratic,
    "compound-mahalanobis": measures.compound_mahalanobis,
}


class Published:
    """The examples of each number of strokes are prepared when an ink first has that many."""

    def __init__(
        self,
        examples: Inks,
        method: str,
        normalize: bool,
        error_ratio: float | None,
    ) -> None:
        self._examples, self._counts = examples, np.diff(examples.inks)
        self._measure, self._normalize, self._error_ratio = method, normalize, error_ratio
        self._groups: dict[int, tuple[Doubles, measures.Variation | None]] = {}

    def shortlist(self, strokes: Sequence[Doubles]) -> Indices:
        return np.flatnonzero(self._counts == len(strokes))

    def scores(self, strokes: Sequence[Doubles], k: int) -> tuple[Indices, Doubles]:
        """Some examples and their scores: R_p², or minus a distance."""
        chosen = self.shortlist(strokes)
        if not len(chosen):
            return chosen, np.zeros(0)
        if len(strokes) not in self._groups:
            self._groups[len(strokes)] = self._prepared(chosen)
        examples, variation = self._groups[len(strokes)]
        query = self._features(Inks.of([strokes]))
        if self._measure == "correlation":
            return chosen, relation(examples, query, error_ratio=self._error_ratio).score
        offsets = (query - examples).reshape(len(chosen), -1)
        if variation is None:
            return chosen, -measures.minimum_distance(offsets)
        return chosen, -_WITH_VARIATION[self._measure](offsets, variation)

    def _features(self, inks: Inks) -> Doubles:
        return haar_approximation(graphs_of(inks, self._normalize))

    def _prepared(self, chosen: Indices) -> tuple[Doubles, measures.Variation | None]:
        inks = self._examples.select(chosen)
        features = self._features(inks)
        if self._measure not in _WITH_VARIATION:
            return features, None
        random = np.random.default_rng(0)
        copies = [self._features(distorted(inks, random)) - features for _ in range(_COPIES)]
        offsets = np.stack(copies, axis=1).reshape(len(chosen), _COPIES, -1)
        with serial_blas():
            return features, measures.Variation.of(offsets)
