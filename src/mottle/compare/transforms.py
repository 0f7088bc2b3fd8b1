"""Affine maps of (x, y) points as 3 × 3 matrices."""

import math
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mottle.compute.memory import Doubles

Model = Literal["shift", "resize", "rigid", "similarity", "affine"]
Matrix = NDArray[np.floating[Any]]

# The ways in which each model may change a matrix's linear part, as its four entries in a row.
FREEDOMS: dict[Model, Doubles] = {
    "shift": np.empty((0, 4)),
    "rigid": np.array([[0.0, -1, 1, 0]]),
    "resize": np.array([[1.0, 0, 0, 0], [0, 0, 0, 1]]),
    "similarity": np.array([[1.0, 0, 0, 1], [0, -1, 1, 0]]),
    "affine": np.eye(4),
}
MODELS = tuple(FREEDOMS)  # the simplest first


class Estimate(NamedTuple):
    """The first fields of an `Alignment`."""

    matrix: Matrix
    model: Model
    residuals: Doubles
    outliers: NDArray[np.bool_]
    evidence: float | None
    failure: str | None

    @classmethod
    def none(cls, failure: str | None) -> Estimate:
        return cls(np.eye(3), "shift", np.empty(0), np.empty(0, bool), 0.0, failure)


def moved(matrix: Matrix, points: ArrayLike) -> Doubles:
    """By one matrix, or by each of a stack."""
    linear, shift = (
        matrix[..., :2, :2].mT,
        matrix[..., None, :2, 2] if matrix.ndim > 2 else matrix[:2, 2],
    )
    return np.asarray(np.asarray(points, float) @ linear + shift)


def distances(matrix: Matrix, source: Doubles, target: Doubles) -> Doubles:
    misses = moved(matrix, source) - target
    return np.asarray(np.hypot(misses[..., 0], misses[..., 1]))


def turning(angle: float, scale: float, start: ArrayLike = 0, end: ArrayLike = 0) -> Matrix:
    """A turn in radians and a scaling that take the point `start` to `end`."""
    cos, sin = scale * math.cos(angle), scale * math.sin(angle)
    x, y = np.full(2, start).tolist()
    right, down = np.full(2, end).tolist()
    return np.array(
        [[cos, -sin, right - cos * x + sin * y], [sin, cos, down - sin * x - cos * y], [0, 0, 1]]
    )


def through(linear: Doubles, start: ArrayLike, end: ArrayLike) -> Matrix:
    """The map with that linear part that takes `start` to `end`; or a stack of them."""
    matrix = np.zeros((*linear.shape[:-2], 3, 3))
    matrix[..., :2, :2], matrix[..., 2, 2] = linear, 1
    matrix[..., :2, 2] = end - (linear * np.atleast_1d(start)[..., None, :]).sum(axis=-1)
    return matrix


def stretch_of(matrix: Matrix) -> float:
    """Of one direction against another, by the top left 2 × 2: its condition number."""
    (a, b), (c, d) = matrix[:2, :2].tolist()
    even, odd = math.hypot(a + d, c - b), math.hypot(a - d, c + b)
    return (even + odd) / abs(even - odd) if even != odd else math.inf


def scale_of(matrix: Matrix) -> float:
    return math.sqrt(abs(matrix[0, 0] * matrix[1, 1] - matrix[0, 1] * matrix[1, 0]))


def corners(shape: tuple[int, ...]) -> Doubles:
    """The outer corners of an image, in order round it. Its first pixel's middle is (0, 0)."""
    right, bottom = shape[1] - 0.5, shape[0] - 0.5
    return np.array([[-0.5, -0.5], [right, -0.5], [right, bottom], [-0.5, bottom]])
