"""The last stage: the whole template at the places that are left, and a climb to each peak."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mottle.compute.jit import inlined, kernel, subroutine
from mottle.compute.memory import Doubles, Floats
from mottle.compute.vectors import (
    LANES,
    Vector,
    if_greater,
    lane_of,
    load,
    load_floats,
    multiply_add,
    splat,
)
from mottle.match.blocks import Keys, Subtemplate, Words, agreeing

Pixels = NDArray[np.uint8] | Floats

# Differences that vary by less than this share of their energy are a ramp and rounding.
LEAST_VARIATION = 1e-4


class Differences(NamedTuple):
    """A grey template as its differences across and down, in rows of whole vectors."""

    values: Floats  # (channels, 2, rows, columns): centred, and of length 1 in all
    used: Floats  # (2, rows, columns): 1 or 0
    lag: int
    across: float  # the counts of the used ones
    down: float


NO_DIFFERENCES = Differences(
    np.zeros((0,) * 4, np.float32), np.zeros((0,) * 3, np.float32), 0, 0.0, 0.0
)


@inlined
def _total(vector: Vector) -> float:
    total = np.float32(0)
    for lane in range(LANES // 4):
        pair = lane_of(vector, lane) + lane_of(vector, lane + LANES // 2)
        total += pair + (
            lane_of(vector, lane + LANES // 4) + lane_of(vector, lane + 3 * LANES // 4)
        )
    return float(total)


@inlined
def _where_used(used: Vector, difference: Vector) -> Vector:
    """0 also where a pixel is NaN, since then so is the product."""
    return if_greater(used, difference * 0.0, difference, 0.0)


@inlined
def _correlation(pixels: Pixels, stride: int, template: Differences, place: int) -> float:
    values, used, lag = template.values, template.used, template.lag
    product_across = product_down = energy_across = energy_down = splat(0)
    ramps = 0.0
    for channel in range(len(values)):
        sum_across = sum_down = splat(0)
        for y in range(values.shape[2]):
            for x in range(0, values.shape[3], LANES):
                at = place + y * stride + x
                here = load_floats(pixels, (channel, at))
                across = load_floats(pixels, (channel, at + lag)) - here
                down = load_floats(pixels, (channel, at + lag * stride)) - here
                across = _where_used(load(used, (0, y, x)), across)
                down = _where_used(load(used, (1, y, x)), down)
                product_across = multiply_add(
                    across, load(values, (channel, 0, y, x)), product_across
                )
                product_down = multiply_add(down, load(values, (channel, 1, y, x)), product_down)
                energy_across = multiply_add(across, across, energy_across)
                energy_down = multiply_add(down, down, energy_down)
                sum_across, sum_down = sum_across + across, sum_down + down
        ramps += _total(sum_across) ** 2 / template.across + _total(sum_down) ** 2 / template.down
    energy = _total(energy_across + energy_down)
    if not energy - ramps > LEAST_VARIATION * energy:
        return 0.0
    return _total(product_across + product_down) / math.sqrt(energy - ramps)


class Tile(NamedTuple):
    """A part of the image and the whole template, laid out with one `stride`."""

    words: Words
    pixels: Pixels  # (channels, rows × stride)
    stride: int
    places: tuple[int, int]
    whole: Subtemplate
    grey: Differences


@subroutine
def _measure(tile: Tile, place: int) -> tuple[float, float, float]:
    """The score; and for a binary template, its agreeing zeros and ones."""
    if tile.grey.lag:
        return _correlation(tile.pixels, tile.stride, tile.grey, place), 0.0, 0.0
    zeros, ones = agreeing(tile.words, tile.whole.blocks, place)
    score = zeros * tile.whole.first_weight + ones * tile.whole.second_weight
    return score, float(zeros), float(ones)


@kernel
def measure(tile: Tile, places: Keys, out: Doubles) -> None:
    """Give each place a line of `out`: its row, its column and its `_measure`."""
    for i, place in enumerate(places):
        out[i, 0], out[i, 1] = divmod(place, tile.stride)
        out[i, 2], out[i, 3], out[i, 4] = _measure(tile, place)


@kernel
def climb(tile: Tile, found: Doubles, tries: int) -> None:
    """Move the first lines uphill, since a subtemplate's peak can lie beside the template's."""
    for i in range(len(found)):
        y, x, last_y, last_x = int(found[i, 0]), int(found[i, 1]), -2, -2
        while tries > 0 and (y != last_y or x != last_x):
            for row in range(max(y - 1, 0), min(y + 2, tile.places[0])):
                for column in range(max(x - 1, 0), min(x + 2, tile.places[1])):
                    seen = abs(row - last_y) < 2 and abs(column - last_x) < 2
                    if not (seen or (row == y and column == x)):
                        tries -= 1
                        there = _measure(tile, row * tile.stride + column)
                        if there[0] > found[i, 2]:
                            found[i, 0], found[i, 1] = row, column
                            found[i, 2], found[i, 3], found[i, 4] = there
            last_y, last_x, y, x = y, x, int(found[i, 0]), int(found[i, 1])
