"""Whether painted classes differ beyond chance. A stroke is one observation, however long."""

import math
from itertools import combinations
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtr

from mottle.compute.memory import Doubles
from mottle.segment.keepsake import Keepsake

LEVEL = 0.05
_SHUFFLES = 1999


class Separation(NamedTuple):
    """The test of two classes; without a p-value if even a perfect split could be chance."""

    classes: tuple[int, int]  # their places in the legend
    strokes: tuple[int, int]
    p_value: float | None = None
    feature: int | None = None  # the place of the stroke feature that tells them apart best


def separations(keepsake: Keepsake) -> list[Separation]:
    """Of every pair of classes, by shuffling the classes among their strokes.

    The statistic is the strongest Welch test of any feature's stroke means, so the p-value allows
    for the choice of feature.
    """
    targets = keepsake.stroke_targets
    means = [keepsake.stroke_means[targets == k].astype(float) for k in np.unique(targets)]
    return [
        _tested((a, b), np.vstack([means[a], means[b]]), len(means[a]))
        for a, b in combinations(range(len(means)), 2)
    ]


def _tested(classes: tuple[int, int], means: Doubles, first: int) -> Separation:
    strokes, splits = (first, len(means) - first), math.comb(len(means), first)
    if min(strokes) < 2 or (1 + (strokes[0] == strokes[1])) / splits > LEVEL:
        return Separation(classes, strokes)
    as_painted = np.arange(len(means)) < first
    if splits <= _SHUFFLES:
        chosen = np.array(list(combinations(range(len(means)), first)))
        members = (chosen[:, :, None] == np.arange(len(means))).any(axis=1)
    else:
        shuffled = np.random.default_rng(0).permuted(np.tile(as_painted, (_SHUFFLES, 1)), axis=1)
        members = np.vstack([as_painted, shuffled])
    scores = _welch(means, members)
    by_shuffling = np.mean(scores.max(axis=1) >= scores[0].max() * (1 - 1e-9))
    # Shuffling takes dabs beside long strokes for a difference; Welch's own p-value does not.
    p_value = max(by_shuffling, min(2 * means.shape[1] * np.exp(-scores[0].max()), 1))
    return Separation(classes, strokes, float(p_value), int(scores[0].argmax()))


def _welch(means: Doubles, members: NDArray[np.bool_]) -> Doubles:
    """(splits, features) of -log p, one-sided."""
    means = (means - means.mean(axis=0)) / (means.std(axis=0) + 1e-9)
    difference, variance, doubt = np.zeros((3, len(members), means.shape[1]))
    for sign, side in (1, members), (-1, ~members):
        size = side[0].sum()
        mean = side @ means / size
        own = (side @ means**2 / size - mean**2 + 1e-9) / (size - 1)
        difference += sign * mean
        variance += own
        doubt += own**2 / (size - 1)
    return np.asarray(
        -np.log(stdtr(variance**2 / doubt, -abs(difference) / variance**0.5) + 1e-300)
    )
