"""What a model keeps of the paint, to explain itself without the images."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mottle.compute.memory import Floats
from mottle.features.catalogue import USUAL_FAMILIES, Features, all_features, places_of
from mottle.segment.examples import Examples
from mottle.segment.strokes import Patch, draw_per_class

_ROWS, _FEWEST_PER_CLASS = 1000, 50
_MOST_STROKES = 100  # of a class


class Keepsake(NamedTuple):
    """It holds no places, so no picture can be rebuilt from it."""

    stroke_features: Features
    rows: NDArray[np.float16]  # (pixels, the classifier's features)
    targets: NDArray[np.int32]
    stroke_means: Floats  # (strokes, stroke features)
    stroke_targets: NDArray[np.int32]

    def is_consistent(self, features: int, classes: int) -> bool:
        return (
            self.rows.shape == (*self.targets.shape, features)
            and self.stroke_means.shape == (*self.stroke_targets.shape, len(self.stroke_features))
            and all(
                part.ndim == 1 and np.array_equal(np.unique(part), range(classes))
                for part in (self.targets, self.stroke_targets)
            )
        )


def stroke_features(bands: int) -> Features:
    """Those too fine for two strokes to share. Selected features would flatter the classes."""
    return tuple(f for f in all_features(bands, USUAL_FAMILIES) if f.octave < 2 and not f.oriented)


def keepsake_of(
    examples: Examples, patches: Sequence[Patch], features: Features, bands: int, seed: int
) -> Keepsake:
    rng, given = np.random.default_rng(seed), slice(examples.as_given)
    targets, fine = examples.targets[given].astype(np.int32), stroke_features(bands)
    classes = int(targets.max()) + 1
    quotas = [max(_ROWS / classes, _FEWEST_PER_CLASS)] * classes
    kept = rng.permutation(draw_per_class(targets, quotas, rng))
    rows = examples.rows[kept].take(places_of(features, examples.features), axis=1)

    starts = np.cumsum([0] + [patch.strokes.max() + 1 for patch in patches])
    strokes = np.hstack([patch.strokes + at for patch, at in zip(patches, starts, strict=False)])
    _, firsts, numbers, sizes = np.unique(strokes[examples.pixels[given]], True, True, True)
    columns = examples.rows[given].take(places_of(fine, examples.features), axis=1).T
    means = np.array([np.bincount(numbers, column) / sizes for column in columns], np.float32).T
    some = draw_per_class(targets[firsts], [_MOST_STROKES] * classes, rng)
    rows = rows.clip(-6e4, 6e4).astype(np.float16)
    return Keepsake(fine, rows, targets[kept], means[some], targets[firsts[some]])
