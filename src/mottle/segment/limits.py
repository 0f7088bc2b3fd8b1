"""One class's Gaussian, with limits of distance and drift from its held-out paint."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mottle.compute.memory import Doubles, Floats, Indices

Limited = tuple[Doubles, Doubles, Doubles]  # weights, offsets and drift scales, as in `Familiar`
Masks = NDArray[np.bool_]  # (folds, rows)

_MOST_ROWS = 3000
_MARGIN = 1.7  # a limit is this many deviations above the mean log distance of held-out paint
_DRIFT_MARGIN = 0.9  # and this times the mean squared drift of its blocks, which are smaller
_FEW_BLOCKS = 11  # so few say little of how far a class drifts, and double its limit
_LEAST_DRIFT = 0.1  # the variance of a block's mean in any direction, where one place has 1
_LEAST_SQUARE = 0.6  # of the drift, for each feature


class Leeway(NamedTuple):
    """What each feature is allowed beyond what the paint shows, and a factor on both limits."""

    variances: Doubles
    drifts: Doubles
    factor: float = 1


class Gaussian(NamedTuple):
    mean: Doubles
    whitener: Doubles

    @classmethod
    def of(cls, rows: Floats, floor: Doubles) -> Gaussian:
        some = rows[:: len(rows) // _MOST_ROWS + 1].astype(float)
        mean = some.mean(axis=0)
        spread = (some - mean).T @ (some - mean) / len(some) + np.diag(floor)
        return cls(mean, np.linalg.inv(np.linalg.cholesky(spread)))

    def whitened(self, rows: Floats) -> Doubles:
        return np.asarray((rows - self.mean) @ self.whitener.T)


def shared_in_blocks(points: Doubles, blocks: Indices) -> tuple[Doubles, int]:
    """The sum of the outer products of all pairs of points in one block, and how many those are.

    Their ratio is the covariance of the blocks' true means, however few points each has. The
    points are in the order of their blocks.
    """
    starts = np.flatnonzero(np.diff(blocks, prepend=-1))
    sums, sizes = np.add.reduceat(points, starts), np.diff(starts, append=len(blocks))
    return sums.T @ sums - points.T @ points, int(sizes @ (sizes - 1))


def limited_gaussian(
    rows: Floats, blocks: Indices, held_out: Masks, trained_on: Masks, leeway: Leeway
) -> Limited:
    count = rows.shape[1]
    squares, drift, pairs = [np.array([count], float)], 0.0, 0
    for held, trained in zip(held_out, trained_on, strict=True):
        if trained.any() and held.any():
            gaussian, scales = _with_drift(rows[trained], blocks[trained], leeway)
            points = gaussian.whitened(rows[held])
            products, found = shared_in_blocks(points * scales, blocks[held])
            squares.append((points**2).sum(axis=1))
            drift, pairs = drift + np.trace(products), pairs + found
    logs = np.log(np.hstack(squares) + 1e-6)
    limit = np.sqrt(max(leeway.factor * np.exp(logs.mean() + _MARGIN * logs.std()), count))
    doubt = 1 + (_FEW_BLOCKS / len(np.unique(blocks[held_out.any(axis=0)]))) ** 2
    drift = max(leeway.factor * doubt * drift / max(pairs, 1), _LEAST_SQUARE * count)
    (mean, whitener), scales = _with_drift(rows, blocks, leeway)
    return (
        whitener / limit,
        -whitener @ mean / limit,
        scales * limit / np.sqrt(_DRIFT_MARGIN * drift),
    )


def _with_drift(rows: Floats, blocks: Indices, leeway: Leeway) -> tuple[Gaussian, Doubles]:
    """A Gaussian whose directions drift independently, and the factors that even their drifts."""
    gaussian = Gaussian.of(rows, leeway.variances)
    products, pairs = shared_in_blocks(gaussian.whitened(rows), blocks)
    free = gaussian.whitener * leeway.drifts
    variances, directions = np.linalg.eigh(products / max(pairs, 1) + free @ free.T)
    scales = (variances.clip(0) + _LEAST_DRIFT) ** -0.5
    return Gaussian(gaussian.mean, directions.T @ gaussian.whitener), scales
