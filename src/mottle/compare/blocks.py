"""Where each small block of one image lies in another that is nearly in place."""

import math
from typing import NamedTuple

import numpy as np

from mottle.compute.jit import kernel
from mottle.compute.memory import Doubles, Floats, Indices
from mottle.compute.threads import run_rows
from mottle.compute.vectors import LANES, broadcast, load, multiply_add, splat, store

REACH = 7
_OFFSETS = 2 * REACH + 1
_MOST_BLOCKS = 400


class Blocks(NamedTuple):
    """Only those with detail in both images."""

    places: Doubles  # their middles in the fixed image, as (x, y)
    offsets: Doubles  # from there to the best place in the other
    weights: Doubles  # (blocks, 2, 2): how sharp and how high the peak is, in each direction
    independent: float  # how many of them would fit without overlapping


def match_blocks(fixed: Floats, moving: Floats, side: int) -> Blocks:
    """Both are `detail` of one shape."""
    step = max(side // 2, math.ceil(math.sqrt(fixed.size / _MOST_BLOCKS)))
    side = min(max(side, min(step, 2 * side)), *fixed.shape)
    starts = [np.arange((n - side) % step // 2, n - side + 1, step) for n in fixed.shape]
    origins = np.stack(np.meshgrid(*starts, indexing="ij"), axis=-1).reshape(-1, 2)
    padded = np.zeros((2, len(fixed) + 2 * REACH + 1, fixed.shape[1] + 16), np.float32)
    padded[:, REACH : REACH + len(fixed), REACH : REACH + fixed.shape[1]] = fixed, moving
    products = np.empty((2, len(origins), 16, 16), np.float32)

    def run(first: int, end: int) -> None:
        for k in range(2):
            _correlate(padded[k], padded[1 - k], origins[first:end], side, products[k, first:end])

    run_rows(run, 0, len(origins), 10 * side * side)
    # Both ways round, so that an image matches itself at exactly 0.
    forth, back = products[..., :_OFFSETS, :_OFFSETS]
    surfaces = (forth + back[:, ::-1, ::-1]) / (2 * side * side)
    offsets, weights = _peaks(surfaces)
    used = np.trace(weights, axis1=1, axis2=2) > 1e-4
    places = origins[used, ::-1] + (side - 1) / 2
    return Blocks(places, offsets[used], weights[used], used.sum() * min(step / side, 1) ** 2)


def _peaks(surfaces: Floats) -> tuple[Doubles, Doubles]:
    inner = surfaces[:, 1:-1, 1:-1].reshape(len(surfaces), -1)
    y, x = np.divmod(inner.argmax(axis=1), _OFFSETS - 2)
    steps = np.arange(3)
    rows, columns = y[:, None, None] + steps[:, None], x[:, None, None] + steps
    near = surfaces[np.arange(len(y))[:, None, None], rows, columns].astype(float)
    height = near[:, 1, 1]
    xx, yy = 2 * height - near[:, 1, 0] - near[:, 1, 2], 2 * height - near[:, 0, 1] - near[:, 2, 1]
    xx, yy = xx.clip(1e-9), yy.clip(1e-9)
    limit = 0.97 * np.sqrt(xx * yy)
    xy = ((near[:, 0, 2] + near[:, 2, 0] - near[:, 0, 0] - near[:, 2, 2]) / 4).clip(-limit, limit)
    slope_x, slope_y = (near[:, 1, 2] - near[:, 1, 0]) / 2, (near[:, 2, 1] - near[:, 0, 1]) / 2
    newton = np.array([yy * slope_x - xy * slope_y, xx * slope_y - xy * slope_x]) / (
        xx * yy - xy**2
    )
    offsets = np.array([x, y]) + 1 - REACH + newton.clip(-1, 1)
    sharpness = np.array([[xx, xy], [xy, yy]]) * height.clip(0)
    return offsets.T, sharpness.transpose(2, 0, 1)


@kernel
def _correlate(a: Floats, b: Floats, origins: Indices, side: int, out: Floats) -> None:
    """The sum of products of each block of `a` with `b`, at 16 × 16 offsets from -`REACH` on."""
    for block in range(len(origins)):
        top, left = origins[block, 0], origins[block, 1]
        for dy in range(0, 16, 4):
            for dx in range(0, 16, LANES):
                first = second = third = fourth = splat(0)
                for y in range(top, top + side):
                    for x in range(left, left + side):
                        value = broadcast(a, (y + REACH, x + REACH))
                        first = multiply_add(value, load(b, (y + dy, x + dx)), first)
                        second = multiply_add(value, load(b, (y + dy + 1, x + dx)), second)
                        third = multiply_add(value, load(b, (y + dy + 2, x + dx)), third)
                        fourth = multiply_add(value, load(b, (y + dy + 3, x + dx)), fourth)
                store(out, (block, dy, dx), first)
                store(out, (block, dy + 1, dx), second)
                store(out, (block, dy + 2, dx), third)
                store(out, (block, dy + 3, dx), fourth)
