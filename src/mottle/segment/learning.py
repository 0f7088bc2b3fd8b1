"""Training the network from strokes, which are few, clustered and no guide to class areas."""

from typing import NamedTuple

import numpy as np

from mottle.compute.memory import Doubles, Indices
from mottle.network import Network, train
from mottle.segment.examples import Examples

_QUICK_STEPS, _FINAL_STEPS = 500, 2000
# Classes weigh as their area to this power: 1 would be best for accuracy and lose rare classes.
_AREA_POWER = 0.75
_CONFIDENT = 0.75
_UNPAINTED_WEIGHT = 0.5  # of all confident unpainted pixels, against 1 for all painted ones


class Learner(NamedTuple):
    classes: int
    seed: int
    quick_steps: int = _QUICK_STEPS
    final_steps: int = _FINAL_STEPS

    def quick(self, examples: Examples) -> tuple[Network, Doubles]:
        """A network from the painted rows alone, and the class weights that it implies."""
        weights = self._equal_classes(examples)
        network = self._train(examples, examples.targets, weights, self.quick_steps)
        found = network.probabilities(examples.unpainted[::2]).argmax(axis=1)
        areas = np.bincount(found, minlength=self.classes) / max(len(found), 1)
        importance = (areas + 0.002) ** _AREA_POWER
        bias = network.output_bias + np.log(importance).astype(np.float32)
        return network._replace(output_bias=bias), importance

    def final(
        self, examples: Examples, for_teacher: Examples, teacher: Network, importance: Doubles
    ) -> Network:
        """Also learns the unpainted pixels that a quick network, the teacher, is sure of.

        They show the breadth of each class and its borders, which strokes do not.
        """
        probabilities = teacher.probabilities(for_teacher.unpainted)
        guesses, sure = probabilities.argmax(axis=1), probabilities.max(axis=1) > _CONFIDENT
        painted = importance[examples.targets] * self._equal_classes(examples)
        # The 20 keeps a handful of guesses from carrying a whole class's weight.
        guessed = importance / (np.bincount(guesses, sure, self.classes) + 20)
        weights = np.append(painted, _UNPAINTED_WEIGHT * guessed[guesses] * sure)
        targets = np.append(examples.targets, guesses)
        return self._train(examples, targets, weights, self.final_steps)

    def _equal_classes(self, examples: Examples) -> Doubles:
        counts = np.bincount(examples.targets, examples.usable, self.classes)
        return np.asarray(examples.usable / counts.clip(1)[examples.targets])

    def _train(self, examples: Examples, targets: Indices, weights: Doubles, steps: int) -> Network:
        # More units than this were no more accurate, and prediction pays for each one.
        size = 1 if self.classes <= 8 else 2
        return train(
            examples.rows[: len(targets)],
            targets,
            weights,
            classes=self.classes,
            units=8 * min(self.classes, 4) * size,
            steps=steps * size,
            noise=examples.noise,
            rng=np.random.default_rng(self.seed),
        )
