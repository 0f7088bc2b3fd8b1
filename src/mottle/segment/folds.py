"""Splitting paint for validation, so that no held-out pixel has a neighbour in training."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mottle.segment.strokes import Patch

MOST_FOLDS = 3
_GAP = 16  # pixels between a held-out block and the same class's training pixels
_FEWEST_PIXELS = 10  # of a class, to train a fold on


class Folds(NamedTuple):
    """Masks of (folds, pixels) for each patch."""

    held_out: list[NDArray[np.bool_]]
    trained_on: list[NDArray[np.bool_]]
    by_image: bool  # whether at least two classes were held out by whole images
    targets: NDArray[np.intp]  # of all the patches' pixels, end to end


def make_folds(patches: Sequence[Patch], classes: int) -> Folds | None:
    """Hold out whole images for classes that are on several, and blocks for the other classes.

    None if some class has too little paint for that.
    """
    planes = np.concatenate([np.full(len(patch.ys), patch.plane) for patch in patches])
    targets = np.concatenate([patch.targets for patch in patches])
    points = np.hstack([[patch.ys, patch.xs] for patch in patches])
    plane_count = planes.max() + 1
    count = MOST_FOLDS if plane_count == 1 else min(plane_count, MOST_FOLDS)
    held_out = planes * count // plane_count == np.arange(count)[:, None]
    trained_on = ~held_out
    classes_by_image = 0
    for k in range(classes):
        own = targets == k
        if (trained_on & own).sum(axis=1).min() >= _FEWEST_PIXELS:
            classes_by_image += 1
            continue
        for crosswise in False, True:  # two parallel strokes can be cut only the second way
            for plane in np.unique(planes[own]):
                places = np.flatnonzero(own & (planes == plane))
                along = points[np.ptp(points[:, places], axis=1).argmax() ^ crosswise, places]
                held_out[:, places], trained_on[:, places] = _blocks(along, count)
            if (trained_on & own).sum(axis=1).min() >= _FEWEST_PIXELS:
                break
        else:
            return None
    cuts = np.cumsum([len(patch.ys) for patch in patches])[:-1]
    return Folds(
        np.split(held_out, cuts, 1), np.split(trained_on, cuts, 1), classes_by_image >= 2, targets
    )


def _blocks(along: NDArray[np.intp], count: int) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
    """Cut one class's paint, by its places along one axis, into blocks of equal amounts."""
    edges = np.append(np.sort(along)[np.arange(count) * len(along) // count], along.max() + 1)
    starts, stops = edges[:-1, None], edges[1:, None]
    return (starts <= along) & (along < stops), (along < starts - _GAP) | (along >= stops + _GAP)
