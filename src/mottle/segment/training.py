"""Selecting features and training the pixel classifier that a recipe asks for."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from mottle.compute.memory import Doubles, Floats, Indices
from mottle.features.catalogue import Features
from mottle.network import Network
from mottle.segment.candidates import Candidate
from mottle.segment.classify import PixelNetwork
from mottle.segment.engine import PixelClassifier
from mottle.segment.examples import Examples
from mottle.segment.learning import Learner
from mottle.segment.legend import Legend
from mottle.segment.recipe import Recipe

_ROWS, _ROWS_PER_CLASS, _FEWEST_ROWS = 4000, 500, 50


@dataclass(eq=False)
class Trainer:
    candidate: Candidate
    learner: Learner
    recipe: Recipe
    offered: Features
    legend: Legend

    def select(self, examples: Examples) -> Features:
        chosen, count = self.candidate, self.recipe.best
        if count is None:
            return chosen.features
        from mottle.segment.estimators import best_features

        pools = chosen.teacher_features, chosen.features, self.offered
        pool = next((pool for pool in pools if len(pool) >= count), pools[-1])
        drawn = self._drawn(examples.only(pool), np.ones(self.learner.classes))
        return tuple(pool[place] for place in best_features(*drawn, count))

    def for_fold(self, trained_on: NDArray[np.bool_]) -> PixelClassifier:
        """It selects its own features, or they would have seen the paint that is held out."""
        examples = self.candidate.examples
        examples = examples._replace(usable=examples.usable & trained_on[examples.pixels])
        examples = examples.only(self.select(examples))
        if self.recipe.estimator is None:
            return PixelNetwork(examples.features, self.learner.quick(examples)[0])
        return self._estimator(examples)

    def final(self, features: Features) -> PixelClassifier:
        examples = self.candidate.examples.only(features)
        if self.recipe.estimator is None:
            network = self.learner.final(examples, self._for_teacher, *self.teacher)
            return PixelNetwork(features, network)
        return self._estimator(examples)

    @property
    def _bands(self) -> int:
        return len(self.candidate.intensity.mix)

    @cached_property
    def _for_teacher(self) -> Examples:
        return self.candidate.examples.only(self.candidate.teacher_features)

    @cached_property
    def teacher(self) -> tuple[Network, Doubles]:
        """And the importance of each class."""
        return self.learner.quick(self._for_teacher)

    def _estimator(self, examples: Examples) -> PixelClassifier:
        from mottle.segment.estimators import fit_estimator

        names = [feature.name(self._bands) for feature in examples.features]
        drawn = self._drawn(examples, self.teacher[1])
        made = fit_estimator(self.recipe.estimator, *drawn, examples.features, names, self.legend)
        return made.discovering(drawn[0]) if self.recipe.discovers else made

    def _drawn(self, examples: Examples, importance: Doubles) -> tuple[Floats, Indices]:
        """Rows with the noise that the network gets, so that no classifier trusts a feature more
        than the paint can vouch for."""
        rng, classes = np.random.default_rng(self.recipe.seed), self.learner.classes
        counts = max(_ROWS, _ROWS_PER_CLASS * classes) * importance / importance.sum()
        places = np.hstack(
            [
                np.resize(
                    rng.permutation(np.flatnonzero(examples.usable & (examples.targets == k))),
                    count,
                )
                for k, count in enumerate(counts.round().astype(int).clip(_FEWEST_ROWS).tolist())
            ]
        )
        rng.shuffle(places)
        rows = examples.rows[places]
        noise = rng.standard_normal(rows.shape, np.float32) * (examples.noise * rows.std(axis=0))
        return rows + noise, examples.targets[places]
