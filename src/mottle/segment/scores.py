"""Scores of a confusion matrix, whose rows are the true classes."""

import numpy as np
from numpy.typing import NDArray

from mottle.compute.memory import Doubles

_PIXELS_AT_ONCE = 2**18  # counting needs eight bytes for each


def confusion_of(
    truth: NDArray[np.integer], found: NDArray[np.integer], size: int
) -> NDArray[np.intp]:
    truth, found, counts = truth.ravel(), found.ravel(), np.zeros(size * size, np.intp)
    for start in range(0, len(truth), _PIXELS_AT_ONCE):
        part = slice(start, start + _PIXELS_AT_ONCE)
        counts += np.bincount(
            truth[part].astype(np.intp) * size + found[part], minlength=len(counts)
        )
    return counts.reshape(size, size)


def iou_of(confusion: NDArray[np.number]) -> Doubles:
    """Each class's intersection over union; NaN for a class that is not in the truth."""
    hits, true = confusion.diagonal(), confusion.sum(axis=1)
    union = true + confusion.sum(axis=0)[: len(true)] - hits
    return np.asarray(hits / np.where(true > 0, union, np.nan))
