"""Synthetic images whose true classes are known."""

from typing import NamedTuple

import numpy as np
from scipy import ndimage


class Scene(NamedTuple):
    image: np.ndarray
    strokes: np.ndarray
    truth: np.ndarray


def regions(rng, shape, classes, size):
    fields = [ndimage.gaussian_filter(rng.normal(size=shape), size) for _ in range(classes)]
    return (np.argmax(fields, axis=0) + 1).astype(np.uint8)


def paint(truth, every=24):
    """Horizontal lines, in the true class wherever they run."""
    strokes = np.zeros_like(truth)
    strokes[every // 2 :: every] = truth[every // 2 :: every]
    return strokes


def scene(seed=0, shape=(160, 192), channels=None):
    """Class 1 is dark and smooth, 2 is bright and smooth, and 3 is as dark as 1 but rough."""
    rng = np.random.default_rng(seed)
    truth = regions(rng, shape, 3, 12)
    level, roughness = np.array([0, 90, 170, 90])[truth], np.array([0, 4, 4, 24])[truth]
    planes = [level + 6 * c + roughness * rng.normal(size=shape) for c in range(channels or 1)]
    image = np.stack(planes, axis=-1).clip(0, 255).astype(np.uint8)
    return Scene(image if channels else image[..., 0], paint(truth), truth)


def agreement(labels, truth):
    assert labels.shape == truth.shape
    return (labels == truth).mean()
