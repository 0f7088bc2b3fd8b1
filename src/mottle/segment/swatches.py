"""Training from swatches: images that each show one class and nothing else.

Swatches have no borders between classes, and a network that has seen none draws them badly. So it
learns from collages of them. Each third of every swatch makes its own collages, which lets
validation hold out whole collages and still share no pixels with training.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from mottle.compute.threads import run_all
from mottle.io.picture import Picture
from mottle.segment.folds import MOST_FOLDS

Invariance = Literal["rotation", "scale"]
Marks = NDArray[np.integer]

_SIDE, _CELLS = 256, 12
_SMALLEST = 24  # pixels along a swatch's shorter side
_MOST_ZOOM = 2.0


def are_swatches(pictures: Sequence[Picture], painted: Sequence[Any]) -> bool:
    return all(
        isinstance(paint, np.ndarray)
        and paint.ndim == 2
        and min(paint.shape) >= _SMALLEST
        and 0 < paint.min() == paint.max()
        and picture.data.dtype == pictures[0].data.dtype
        and picture.read({})[1] is None
        for picture, paint in zip(pictures, painted, strict=True)
    )


def collages(
    pictures: Sequence[Picture],
    painted: Sequence[Any],
    invariance: Sequence[Invariance],
    seed: int,
) -> tuple[list[Picture], list[Any]]:
    owners = np.array([paint.flat[0] for paint in painted])
    classes = np.unique(owners)
    per_fold = max(4, -(-3 * len(classes) // _CELLS))
    rng = np.random.default_rng(seed)

    def make(job: tuple[int, Marks, np.random.Generator]) -> tuple[Picture, Marks]:
        fold, labels, rng = job
        y, x = np.ogrid[:_SIDE, :_SIDE]
        seeds = rng.random((3, _CELLS), np.float32) * np.array(
            [[_SIDE], [_SIDE], [_SIDE / 8]], np.float32
        )
        ys, xs, leads = seeds[:, :, None, None]  # a cell with a lead bulges into its neighbours
        cells = (np.sqrt(np.float32((y - ys) ** 2) + np.float32((x - xs) ** 2)) - leads).argmin(
            axis=0
        )
        pixels = np.empty((_SIDE, _SIDE, pictures[0].channels), pictures[0].data.dtype)
        for cell, label in enumerate(labels):
            swatch = pictures[int(rng.choice(np.flatnonzero(owners == label)))]
            places = np.nonzero(cells == cell)
            pixels[places] = _cut(_part(swatch, fold), np.array(places), invariance, rng)
        return replace(pictures[0], data=pixels, axes="yxc", hidden=None), labels[cells]

    jobs = [
        (fold, labels, rng.spawn(1)[0])
        for fold in range(MOST_FOLDS)
        for labels in rng.permutation(np.resize(classes, per_fold * _CELLS)).reshape(per_fold, -1)
    ]
    made = run_all(make, jobs)
    return [picture for picture, _ in made], [paint for _, paint in made]


def _part(swatch: Picture, fold: int) -> NDArray[Any]:
    axis = max("yx", key=swatch.grid.__getitem__)
    length = swatch.grid[axis]
    return swatch.pixels(
        {axis: slice(length * fold // MOST_FOLDS, length * (fold + 1) // MOST_FOLDS)}
    )


def _cut(
    part: NDArray[Any],
    places: NDArray[np.intp],
    invariance: Sequence[Invariance],
    rng: np.random.Generator,
) -> NDArray[Any]:
    """The pixels at (2, n) places, from anywhere in a part of a swatch, mirrored if it is small."""
    size, turned = np.array(part.shape[:2])[:, None], places
    if not places.size:
        return part[:0, 0]
    if invariance:
        angle = rng.uniform(0, 2 * np.pi) * ("rotation" in invariance)
        zoom = _MOST_ZOOM ** (rng.uniform(-1, 1) * ("scale" in invariance))
        turned = (
            zoom
            * np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
            @ places
        )
    turned = turned - turned.min(axis=1, keepdims=True)
    slack = size - 1 - np.ceil(turned.max(axis=1, keepdims=True)).astype(np.intp)
    turned = turned + rng.integers(np.minimum(slack, 0), np.maximum(slack, 0) + 1)
    turned = size - 1 - np.abs(np.abs(turned) % (2 * size - 2) - (size - 1))
    if not invariance:
        return np.asarray(part[turned[0], turned[1]])
    from scipy.ndimage import map_coordinates

    (top, left), (bottom, right) = (
        turned.min(axis=1).astype(int),
        turned.max(axis=1).astype(int) + 2,
    )
    near, turned = part[top:bottom, left:right].astype(float), turned - [[top], [left]]
    values = np.stack(
        [map_coordinates(c, turned, mode="mirror") for c in np.moveaxis(near, 2, 0)], 1
    )
    values = values.clip(near.min(), near.max())
    return np.asarray(values if part.dtype.kind == "f" else values.round())
