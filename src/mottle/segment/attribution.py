"""Sharing out a classifier's answer among its features, whatever the classifier."""

import numpy as np

from mottle.compute.memory import Doubles, Floats
from mottle.segment.engine import PixelClassifier

_VALUES_AT_ONCE = 2**21


def contributions(
    classifier: PixelClassifier, starts: Floats, ends: Floats, weights: Doubles
) -> Doubles:
    """What each feature adds, on average, to `weights @ probabilities` from a start to its end.

    The features take their end's values one by one, in a random order for each row. That estimates
    Shapley values, which add up to the whole change.
    """
    rng, count = np.random.default_rng(0), starts.shape[1]
    total, step = np.zeros(count), _VALUES_AT_ONCE // count**2 + 1
    for first in range(0, len(starts), step):
        part = slice(first, first + step)
        turns = rng.permuted(np.tile(np.arange(count), (len(starts[part]), 1)), axis=1)
        changed = turns[:, None] < np.arange(count + 1)[:, None]
        paths = np.where(changed, ends[part, None], starts[part, None])
        found = classifier.probabilities(paths.reshape(-1, count)).reshape(
            len(paths), count + 1, -1
        )
        gains = np.diff(np.einsum("rsk,rk->rs", found, weights[part]), axis=1)
        total += np.take_along_axis(gains, turns, axis=1).sum(axis=0)
    return total / len(starts)
