"""The layout that image kernels share, and halving and doubling its resolution."""

from typing import NamedTuple

import numpy as np

from mottle.compute.jit import inlined, kernel
from mottle.compute.memory import Floats, Scratch, round_up
from mottle.compute.threads import run_rows
from mottle.compute.vectors import (
    LANES,
    Vector,
    even_lanes,
    interleave_high,
    interleave_low,
    load,
    multiply_add,
    odd_lanes,
    one_after,
    one_before,
    prefetch,
    store,
    two_after,
    two_before,
)

LEFT = 16  # columns before the first pixel
_MIRRORED = 3  # columns past each edge that a filter can read


class Planes(NamedTuple):
    """Images of one size as (rows, planes, padded columns), so that a row is a matrix.

    The padding lets kernels work in whole vectors. Next to the pixels it mirrors them;
    further out it holds anything, and only ever reaches lanes that are thrown away.
    """

    data: Floats
    width: int

    @classmethod
    def take(cls, scratch: Scratch, height: int, count: int, width: int) -> Planes:
        # An odd number of cache lines, so that planes do not compete for the same cache sets.
        return cls(scratch.take(height, count, LEFT + round_up(width, 32) + 64), width)

    @property
    def pixels(self) -> Floats:
        """A (rows, planes, columns) view without the padding."""
        return self.data[:, :, LEFT : LEFT + self.width]

    def take_half(self, scratch: Scratch, count: int) -> Planes:
        """Room for the next octave. Its pixel i lies on pixel 2i, up to or past the last."""
        return Planes.take(scratch, len(self.data) // 2 + 1, count, self.width // 2 + 1)


@inlined
def mirrored(index: int, length: int) -> int:
    """Mirrors past the ends. Repeating the edge instead would draw streaks in every texture."""
    if 0 <= index < length:
        return index
    period = max(2 * length - 2, 1)
    return min(index % period, -index % period)


@inlined
def mirror_edges(row: Floats, width: int) -> None:
    # Unsigned indices spare the checks for negative ones.
    for step in range(1, _MIRRORED + 1):
        before, after = np.uintp(LEFT - step), np.uintp(LEFT + width - 1 + step)
        left = np.uintp(LEFT + mirrored(-step, width))
        right = np.uintp(LEFT + mirrored(width - 1 + step, width))
        for plane in range(len(row)):
            row[plane, before], row[plane, after] = row[plane, left], row[plane, right]


@kernel
def mirror_all_edges(data: Floats, width: int) -> None:
    for y in range(len(data)):
        mirror_edges(data[y], width)


@inlined
def binomial(a: Vector, b: Vector, c: Vector, d: Vector, e: Vector) -> Vector:
    return multiply_add(c, 6 / 16, multiply_add(b + d, 4 / 16, (a + e) * (1 / 16)))


@inlined
def rows_around(y: int, height: int) -> tuple[int, int, int, int, int]:
    return (
        mirrored(y - 2, height),
        mirrored(y - 1, height),
        mirrored(y, height),
        mirrored(y + 1, height),
        mirrored(y + 2, height),
    )


@inlined
def blur_column(data: Floats, rows: tuple[int, int, int, int, int], plane: int, x: int) -> Vector:
    return binomial(
        load(data, (rows[0], plane, x)),
        load(data, (rows[1], plane, x)),
        load(data, (rows[2], plane, x)),
        load(data, (rows[3], plane, x)),
        load(data, (rows[4], plane, x)),
    )


@inlined
def blur_across(before: Vector, here: Vector, after: Vector) -> Vector:
    """The middle of three vectors side by side."""
    left, right = one_before(before, here), one_after(here, after)
    return binomial(two_before(before, here), left, here, right, two_after(here, after))


@inlined
def every_other(line: Floats, x: int) -> tuple[Vector, Vector]:
    """`line[x::2]` and `line[x + 1::2]`, one vector of each."""
    low, high = load(line, (x,)), load(line, (x + LANES,))
    return even_lanes(low, high), odd_lanes(low, high)


@inlined
def halve_row(
    data: Floats, rows: tuple[int, int, int, int, int], plane: int, out: Floats, width: int
) -> None:
    """Blur five rows of a plane into `width` pixels of `out`."""
    before, low = blur_column(data, rows, plane, LEFT - LANES), blur_column(data, rows, plane, LEFT)
    even_before, odd_before = even_lanes(before, before), odd_lanes(before, before)
    for x in range(0, width, LANES):
        for row in range(rows[4] + 1, rows[4] + 3):
            prefetch(data, (row, plane, LEFT + 2 * x))
            prefetch(data, (row, plane, LEFT + 2 * x + LANES))
        high = blur_column(data, rows, plane, LEFT + 2 * x + LANES)
        even, odd = even_lanes(low, high), odd_lanes(low, high)
        low = blur_column(data, rows, plane, LEFT + 2 * x + 2 * LANES)
        far_left, left = one_before(even_before, even), one_before(odd_before, odd)
        store(out, (LEFT + x,), binomial(far_left, left, even, odd, one_after(even, low)))
        even_before, odd_before = even, odd


@inlined
def doubled(above: Floats, below: Floats, plane: int, x: int) -> tuple[Vector, Vector]:
    """Two vectors of fine pixels, from column x of two coarse rows (or of one, given twice)."""
    here = load(above, (plane, x)) + load(below, (plane, x))
    after = load(above, (plane, x + 1)) + load(below, (plane, x + 1))
    on, between = here * 0.5, (here + after) * 0.25
    return interleave_low(on, between), interleave_high(on, between)


@kernel
def _halve(fine: Floats, coarse: Floats, width: int, first: int, end: int) -> None:
    for y in range(first, end):
        rows = rows_around(2 * y, len(fine))
        for plane in range(coarse.shape[1]):
            halve_row(fine, rows, plane, coarse[y, plane], width)
        mirror_edges(coarse[y], width)


@kernel
def _double(coarse: Floats, fine: Floats, width: int, first: int, end: int) -> None:
    skipped = fine.shape[1] - coarse.shape[1]
    for y in range(first, end):
        for plane in range(coarse.shape[1]):
            for x in range(0, width, 2 * LANES):
                low, high = doubled(coarse[y // 2], coarse[(y + 1) // 2], plane, LEFT + x // 2)
                store(fine, (y, skipped + plane, LEFT + x), low)
                store(fine, (y, skipped + plane, LEFT + x + LANES), high)


def blur(planes: Planes, octaves: int, scratch: Scratch) -> None:
    """Blur in place by going down some octaves and up again; the cost is the same for any."""
    if not octaves:
        return
    coarse = halved(planes, scratch)
    blur(coarse, octaves - 1, scratch)
    double_into(coarse, planes)


def halved(fine: Planes, scratch: Scratch) -> Planes:
    coarse = fine.take_half(scratch, fine.data.shape[1])

    def halve(first: int, end: int) -> None:
        _halve(fine.data, coarse.data, coarse.width, first, end)

    run_rows(halve, 0, len(coarse.data), fine.data[0].size * 0.5)
    return coarse


def double_into(coarse: Planes, fine: Planes) -> None:
    """Into the last planes of `fine`, if it has more."""

    def double(first: int, end: int) -> None:
        _double(coarse.data, fine.data, fine.width, first, end)

    run_rows(double, 0, len(fine.data), fine.data[0].size * 0.25)


def blur_reach(octaves: int) -> int:
    """How far away a pixel can be and still affect the result of `blur`."""
    return 3 * ((1 << octaves) - 1)
