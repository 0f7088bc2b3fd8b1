"""Maps of how much ink runs each way in each part of a figure. They ignore how it was written."""

import math

import numpy as np

from mottle.compute.jit import inlined, kernel, subroutine
from mottle.compute.memory import Floats, Indices
from mottle.compute.vectors import (
    LANES,
    Vector,
    lane_of,
    load,
    maximum,
    minimum,
    multiply_add,
    splat,
    sqrt,
    store,
)
from mottle.ink.figures import Figures, edge_length, edge_weight

_SIDE = 8
_CELLS = _SIDE * _SIDE
MAP_SIZE = 4 * _CELLS  # level, falling, upright and rising

_CENTRES = (np.indices((_SIDE, _SIDE)).reshape(2, -1) / (_SIDE - 1) - 0.5).astype(np.float32)
_SPAN = 0.95  # of the cells' centres
_REACH = 0.28  # of an edge's blur, across it
_ALONG = 0.14  # and past its ends
_SPILL = 0.28  # into the two neighbouring directions
_FAINT = 0.039  # more ink than this counts by its square root


@inlined
def _ramp(distance: Vector) -> Vector:
    share = minimum(maximum(distance * (1 / _ALONG), -1.0), 1.0)
    return share * (0.75 - 0.25 * share * share)


@subroutine
def draw_map(figure: Floats, lifts: float, out: Floats) -> None:
    """Of unit length. Moves between strokes weigh `lifts`."""
    for cell in range(0, MAP_SIZE, LANES):
        store(out, (cell,), splat(0.0))
    for i in range(len(figure) - 1):
        weight, length = edge_weight(figure, i, lifts), edge_length(figure, i)
        if weight == 0:
            continue
        c, s = 0.6, 0.8  # a dot is as good as a short fall
        if length > 0:
            c = (figure[i + 1, 0] - figure[i, 0]) / length
            s = (figure[i + 1, 1] - figure[i, 1]) / length
        level, falling = c * c - s * s, 2 * c * s
        for cell in range(0, _CELLS, LANES):
            x = load(_CENTRES, (0, cell)) * _SPAN - figure[i, 0]
            y = load(_CENTRES, (1, cell)) * _SPAN - figure[i, 1]
            along, across = x * c + y * s, (y * c - x * s) * (1 / _REACH)
            near = maximum(1.0 - across * across, 0.0)
            ink = near * near * (_ramp(along) - _ramp(along - max(length, 0.02))) * weight
            for way, share in enumerate((level, falling, -level, -falling)):
                place = (way * _CELLS + cell,)
                store(out, place, multiply_add(ink, max(share + _SPILL, 0.0), load(out, place)))
    for cell in range(0, MAP_SIZE, LANES):
        store(out, (cell,), sqrt(load(out, (cell,)) + _FAINT) - math.sqrt(_FAINT))
    scale = 1 / math.sqrt(product(out, out) + 1e-12)
    for cell in range(0, MAP_SIZE, LANES):
        store(out, (cell,), load(out, (cell,)) * scale)


@subroutine
def product(first: Floats, second: Floats) -> float:
    sums, total = splat(0.0), 0.0
    for cell in range(0, len(first), LANES):
        sums = multiply_add(load(first, (cell,)), load(second, (cell,)), sums)
    for lane in range(LANES):
        total += lane_of(sums, lane)
    return total


@kernel
def _products(rows: Floats, vector: Floats, out: Floats) -> None:
    for row in range(len(rows)):
        out[row] = product(rows[row], vector)


def products(rows: Floats, vector: Floats) -> Floats:
    """`rows @ vector`, without waking the threads of BLAS. The length is a multiple of 16."""
    out = np.empty(len(rows), np.float32)
    _products(rows, vector, out)
    return out


@kernel
def _draw_maps(vertices: Floats, bounds: Indices, lifts: float, out: Floats) -> None:
    for i in range(len(bounds) - 1):
        draw_map(vertices[bounds[i] : bounds[i + 1]], lifts, out[i])


def maps_of(figures: Figures, lifts: float) -> Floats:
    out = np.empty((len(figures.bounds) - 1, MAP_SIZE), np.float32)
    _draw_maps(*figures, lifts, out)
    return out
