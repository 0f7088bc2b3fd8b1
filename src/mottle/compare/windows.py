"""Kernels for the means, variances and covariance of two images in small windows.

A pixel counts unless the first image is NaN there.
"""

import numpy as np

from mottle.compute.jit import inlined, kernel
from mottle.compute.memory import Floats
from mottle.compute.vectors import (
    LANES,
    Vector,
    even_lanes,
    if_greater,
    load,
    maximum,
    multiply_add,
    odd_lanes,
    splat,
    sqrt,
    store,
)

CELL = 8
_SSIM_LIGHT, _SSIM_CONTRAST = 0.01**2, 0.03**2  # Wang et al.'s, for values up to 1


@kernel
def cell_moments(a: Floats, b: Floats, work: Floats, out: Floats) -> None:
    """`out` is the five moments of each 8 × 8 cell, as (5, rows, columns); NaN if it is empty."""
    for row in range(out.shape[1]):
        _sum_down(a, b, row * CELL, CELL, work)
        length = a.shape[1]
        while length > out.shape[2]:
            length //= 2
            for term in range(6):
                for x in range(0, length, LANES):
                    left, right = load(work, (term, 2 * x)), load(work, (term, 2 * x + LANES))
                    store(work, (term, x), even_lanes(left, right) + odd_lanes(left, right))
        for x in range(0, length, LANES):
            _, mean_a, mean_b, aa, bb, ab = _moments(work, x, 1)
            store(out, (0, row, x), mean_a)
            store(out, (1, row, x), mean_b)
            store(out, (2, row, x), aa)
            store(out, (3, row, x), bb)
            store(out, (4, row, x), ab)


@kernel
def sliding_scores(
    a: Floats, b: Floats, side: int, origin: float, floor: float, work: Floats, out: Floats
) -> None:
    """Of the window whose top left corner is at each place of `out`.

    With a `floor` on the variances, the correlation. With none, the SSIM of values that had
    `origin` taken off, which is NaN unless the whole window has data.
    """
    unbiased = side * side / (side * side - 1)
    for row in range(out.shape[0]):
        _sum_down(a, b, row, side, work)
        for x in range(0, out.shape[1], LANES):
            count, mean_a, mean_b, aa, bb, ab = _moments(work, x, side)
            if floor:
                score = (ab + floor) / sqrt((aa + floor) * (bb + floor))
            else:
                mean_a, mean_b = mean_a + origin, mean_b + origin
                light = mean_a * mean_a + mean_b * mean_b + _SSIM_LIGHT
                contrast = (aa + bb) * unbiased + _SSIM_CONTRAST
                shared = (2 * mean_a * mean_b + _SSIM_LIGHT) * (2 * unbiased * ab + _SSIM_CONTRAST)
                score = if_greater(side * side, count, np.nan, shared / (light * contrast))
            store(out, (row, x), score)


@inlined
def _sum_down(a: Floats, b: Floats, top: int, rows: int, sums: Floats) -> None:
    for x in range(0, a.shape[1], LANES):
        count = sum_a = sum_b = aa = bb = ab = splat(0)
        for y in range(top, top + rows):
            given = load(a, (y, x))
            p, q = (
                if_greater(np.inf, given, given, 0),
                if_greater(np.inf, given, load(b, (y, x)), 0),
            )
            count, sum_a, sum_b = count + if_greater(np.inf, given, 1, 0), sum_a + p, sum_b + q
            aa, bb, ab = multiply_add(p, p, aa), multiply_add(q, q, bb), multiply_add(p, q, ab)
        store(sums, (0, x), count)
        store(sums, (1, x), sum_a)
        store(sums, (2, x), sum_b)
        store(sums, (3, x), aa)
        store(sums, (4, x), bb)
        store(sums, (5, x), ab)


@inlined
def _moments(sums: Floats, left: int, columns: int) -> tuple[Vector, ...]:
    count = sum_a = sum_b = aa = bb = ab = splat(0)
    for x in range(left, left + columns):
        count, sum_a = count + load(sums, (0, x)), sum_a + load(sums, (1, x))
        sum_b, aa = sum_b + load(sums, (2, x)), aa + load(sums, (3, x))
        bb, ab = bb + load(sums, (4, x)), ab + load(sums, (5, x))
    share = 1 / count
    mean_a, mean_b = sum_a * share, sum_b * share
    aa, bb = maximum(aa * share - mean_a * mean_a, 0), maximum(bb * share - mean_b * mean_b, 0)
    return count, mean_a, mean_b, aa, bb, ab * share - mean_a * mean_b
