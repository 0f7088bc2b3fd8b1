"""A straight line through points that have errors on both sides, and its score R_p².

The model is that of Rijal, Noor and Chang (2011): x and y observe X and offset + slope × X, which
are vectors of p components with one slope for all.
"""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mottle.errors import MottleError
from mottle.stats.options import as_numbers

Numbers = Any  # a float, or an array with one for each of a batch of relations


class Scatter(NamedTuple):
    """All that the model needs of the points. The sums are about the means, over all components."""

    points: Numbers
    x_mean: NDArray[np.float64]  # (..., components)
    y_mean: NDArray[np.float64]
    xx: Numbers
    yy: Numbers
    xy: Numbers

    @classmethod
    def of(cls, x: ArrayLike, y: ArrayLike) -> Scatter:
        """Of (..., points, components) or (points,). The leading axes broadcast."""
        x, y = _as_points(x), _as_points(y)
        if x.shape[-2:] != y.shape[-2:] or 0 in x.shape[-2:]:
            raise MottleError(
                f"Shapes {x.shape} and {y.shape} cannot be paired; give both the same points and "
                "components, and at least one of each."
            )
        (x, x_mean), (y, y_mean) = _centred(x), _centred(y)
        sums = [np.einsum("...np,...np->...", *pair) for pair in ((x, x), (y, y), (x, y))]
        return cls(x.shape[-2], x_mean, y_mean, *np.broadcast_arrays(*sums))


@dataclass(frozen=True, eq=False)
class Relation:
    """The fitted line. Where a side is flat, or the two are uncorrelated, there is no `slope`.

    Attributes:
        scatter: The sums that it rests on.
        error_ratio: λ, the variance of y's errors over that of x's.
        slope: β, or NaN.
        explained: R_p² as published, which is 1 for a negative too.
    """

    scatter: Scatter
    error_ratio: Numbers
    slope: Numbers
    explained: Numbers

    @classmethod
    def fit(cls, scatter: Scatter, error_ratio: float | None = None) -> Relation:
        """From sums that are already made, with `error_ratio` as in `relation`."""
        if error_ratio is not None and not 0 < error_ratio < math.inf:
            raise MottleError(f"An error ratio of {error_ratio} is impossible; give one above 0.")
        xx, yy, xy = map(np.asarray, (scatter.xx, scatter.yy, scatter.xy))
        with np.errstate(divide="ignore", invalid="ignore"):
            ratio = yy / xx if error_ratio is None else np.full(xx.shape, error_ratio)
            excess = 0 * yy if error_ratio is None else yy - ratio * xx
            root = np.hypot(excess, 2 * np.sqrt(ratio) * xy)
            # Each form is the one that does not cancel.
            slope = np.where(
                excess < 0, 2 * ratio * xy / (root - excess), (excess + root) / (2 * xy)
            )
            explained = np.where(excess < 0, slope * xy, (excess + root) / 2) / yy
        varies = (xx > 0) & (yy > 0)
        slope = np.where(varies & np.isfinite(slope), slope, np.nan)
        return cls(scatter, ratio[()], slope[()], np.where(varies, explained.clip(0, 1), 0.0)[()])

    @property
    def score(self) -> Numbers:
        """R_p², from 0 to 1; 0 unless the slope is positive."""
        return np.where(self.slope > 0, self.explained, 0.0)[()]

    @property
    def offset(self) -> NDArray[np.float64]:
        """The intercept, as (..., components)."""
        return np.asarray(self.scatter.y_mean - self._slopes * self.scatter.x_mean)

    @property
    def r_squared(self) -> Numbers:
        """Of the ordinary regression, which puts all the error on one side."""
        _, _, _, xx, yy, xy = self.scatter
        with np.errstate(divide="ignore", invalid="ignore"):
            return np.nan_to_num(np.divide(xy, xx) * np.divide(xy, yy)).clip(0, 1)[()]

    @property
    def error_variance(self) -> Numbers:
        """σ² of x's errors, on np - p - 1 degrees of freedom; y's is `error_ratio` times it."""
        points, x_mean, _, xx, yy, xy = self.scatter
        freedom = (points - 1) * x_mean.shape[-1] - 1
        misfit = np.maximum(yy - 2 * self.slope * xy + self.slope**2 * xx, 0)
        return misfit / (self.error_ratio + self.slope**2) / np.where(freedom > 0, freedom, np.nan)

    def true_values(self, x: ArrayLike, y: ArrayLike) -> NDArray[np.float64]:
        """The estimates of X behind observations that are shaped as in the fit."""
        slope, ratio = self._slopes[..., None], np.asarray(self.error_ratio)[..., None, None]
        shifted = _as_points(y) - self.offset[..., None, :]
        values = (ratio * _as_points(x) + slope * shifted) / (ratio + slope**2)
        return np.asarray(values[..., 0] if np.ndim(x) == np.ndim(y) == 1 else values)

    @property
    def _slopes(self) -> NDArray[np.float64]:
        return np.asarray(self.slope)[..., None]


def relation(x: ArrayLike, y: ArrayLike, *, error_ratio: float | None = None) -> Relation:
    """Fit y = offset + slope × x with errors on both sides.

    Args:
        x, y: (points,) or (..., points, components). Leading axes broadcast, so one query of
            (n, 2) against references of (k, n, 2) gives k of each estimate.
        error_ratio: λ. By default it is the ratio of the two variances, which makes the score the
            correlation, whatever the order and the contrast. The paper's is 1.

    Example:
        >>> line = relation([0, 1, 2, 3], [1, 3, 5, 7])
        >>> float(line.score), float(line.slope), line.offset.tolist()
        (1.0, 2.0, [1.0])
    """
    return Relation.fit(Scatter.of(x, y), error_ratio)


def _as_points(values: ArrayLike) -> NDArray[np.float64]:
    points = np.atleast_1d(as_numbers(values, "A side of the relation"))
    return points[:, None] if points.ndim == 1 else points


def _centred(points: NDArray[np.float64]) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    first = points[..., :1, :]
    with np.errstate(invalid="ignore"):
        points = points - first  # so that a constant comes to exactly 0
    mean = np.einsum("...np->...p", points) / points.shape[-2]
    if not np.isfinite(mean).all():
        raise MottleError("Some points are NaN or infinite; leave them out of both sides.")
    points -= mean[..., None, :]
    return points, mean + first[..., 0, :]
