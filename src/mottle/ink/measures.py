"""The four distances that the paper sets against R_p². It only cites them; these are their forms.

Each takes the offsets of a query from the examples, as (examples, features).
"""

from typing import NamedTuple

import numpy as np

from mottle.compute.memory import Doubles

_AXES = 8
_DEVIATIONS = 1.2  # that the city-block distance forgives
_COMPOUND = 0.5


class Variation(NamedTuple):
    """Of each example's features over its distorted copies."""

    deviations: Doubles  # (examples, features)
    axes: Doubles  # (examples, axes, features): the principal ones
    variances: Doubles  # (examples, axes): along those, and no less than `rest`
    rest: float  # the variance along any other axis: that of the mean feature of all the examples

    @classmethod
    def of(cls, offsets: Doubles) -> Variation:
        """From the copies' offsets from their examples, as (examples, copies, features)."""
        _, singular, axes = np.linalg.svd(offsets, full_matrices=False)
        squares = np.mean(offsets**2, axis=1)
        rest = float(squares.mean()) or 1.0
        variances = np.maximum(singular[:, :_AXES] ** 2 / offsets.shape[1], rest)
        return cls(np.sqrt(squares), axes[:, :_AXES].copy(), variances, rest)

    def along(self, vectors: Doubles) -> Doubles:
        return np.asarray(np.einsum("kaf,kf->ka", self.axes, vectors))

    def mahalanobis(self, offsets: Doubles) -> Doubles:
        major = self.along(offsets) ** 2
        minor = np.sum(offsets**2, axis=1) - major.sum(axis=1)
        return np.asarray(np.sum(major / self.variances, axis=1) + minor / self.rest)


def minimum_distance(offsets: Doubles) -> Doubles:
    return np.asarray(np.linalg.norm(offsets, axis=1))


def city_block(offsets: Doubles, variation: Variation) -> Doubles:
    return np.asarray(np.maximum(np.abs(offsets) - _DEVIATIONS * variation.deviations, 0).sum(1))


def modified_quadratic(offsets: Doubles, variation: Variation) -> Doubles:
    volume = np.log(variation.variances / variation.rest).sum(axis=1)
    return np.asarray(variation.mahalanobis(offsets) + volume)


def compound_mahalanobis(offsets: Doubles, variation: Variation) -> Doubles:
    """Counts again the offset towards the nearest rival, outside the example's principal axes."""
    distances = variation.mahalanobis(offsets)
    order = np.argsort(distances, kind="stable")
    rivals = np.full(len(order), order[0])
    rivals[order[0]] = order[:2][-1]
    towards = offsets - offsets[rivals]
    towards -= np.einsum("ka,kaf->kf", variation.along(towards), variation.axes)
    towards /= np.maximum(np.linalg.norm(towards, axis=1, keepdims=True), 1e-300)
    return np.asarray(distances + _COMPOUND * np.sum(towards * offsets, 1) ** 2 / variation.rest)
