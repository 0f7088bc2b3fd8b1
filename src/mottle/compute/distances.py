"""Squared distances between points, a cache-sized tile at a time.

They are sums of squared differences. The usual shortcut through a matrix product loses the small
distances, which are the ones that matter.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from mottle.compute.jit import inlined, kernel, subroutine
from mottle.compute.memory import Doubles, aligned_doubles, round_up
from mottle.compute.threads import run_all, run_rows
from mottle.compute.vectors import (
    WIDE_LANES,
    Vector,
    broadcast,
    load,
    minimum,
    multiply_add,
    store,
    wide_splat,
)
from mottle.compute.wide import least_of_lanes

BLOCK = 2 * WIDE_LANES  # points side by side
QUERIES = 4  # that meet a block together
FAR = 1e120  # where the points that only fill the last block lie
_TILE_VALUES = 4096  # 32 kB
_BLOCKS_PER_JOB = 1024

Pair = tuple[Vector, Vector]


class Packed(NamedTuple):
    blocks: Doubles  # (blocks, axes, BLOCK)
    points: int
    tile_blocks: int  # how many stay in the nearest cache

    def new_tile(self, queries: int = QUERIES) -> Doubles:
        return aligned_doubles(round_up(queries, QUERIES), self.tile_blocks * BLOCK)

    def nanoseconds(self) -> float:
        """Roughly, for one query."""
        return len(self.blocks) * (len(self.blocks[0]) + 8) * 0.3

    def accepted(self, queries: Doubles) -> Doubles:
        """As the kernels take them, which rely on their having the points' axes."""
        if queries.shape[1] != self.blocks.shape[1]:
            raise ValueError("The queries and the points have different axes.")
        return for_kernels(queries)

    def run[Result](self, job: Callable[[int, int], Result]) -> list[Result]:
        """`job(first, end)` on stretches of whole tiles, the same for any number of threads."""
        step, count = _BLOCKS_PER_JOB - _BLOCKS_PER_JOB % self.tile_blocks, len(self.blocks)
        return run_all(lambda first: job(first, min(first + step, count)), range(0, count, step))


def pack(points: Doubles) -> Packed:
    """Lay (points, axes) out for the kernels."""
    count, axes = points.shape
    blocks = aligned_doubles(-(-count // BLOCK), axes, BLOCK)
    packed = Packed(blocks, count, min(max(_TILE_VALUES // (axes * BLOCK), 2), 16))
    whole, rest = divmod(count, BLOCK)
    turned = points[: whole * BLOCK].reshape(whole, BLOCK, axes).transpose(0, 2, 1)
    run_rows(lambda a, b: np.copyto(blocks[a:b], turned[a:b]), 0, whole, axes * BLOCK)
    blocks[whole:] = FAR
    blocks[whole:, :, :rest] = points[whole * BLOCK :].T
    return packed


def squared_distances(queries: Doubles, points: Doubles | Packed) -> Doubles:
    """(queries, points). Pack the points first if they are used again."""
    packed = points if isinstance(points, Packed) else pack(points)
    queries = packed.accepted(queries)
    groups = -(-len(queries) // QUERIES)
    out = np.empty((groups * QUERIES, len(packed.blocks) * BLOCK))
    run_rows(
        lambda *band: _fill_all(out, queries, packed, *band),
        0,
        groups,
        QUERIES * packed.nanoseconds(),
    )
    return out[: len(queries), : packed.points]


def for_kernels(values: Doubles) -> Doubles:
    """A read-only view in row order, since each other kind of array would cost a compilation."""
    view = np.ascontiguousarray(values, np.float64).view()
    view.flags.writeable = False
    return view


@kernel
def _fill_all(out: Doubles, queries: Doubles, packed: Packed, first: int, end: int) -> None:
    for start in range(0, len(packed.blocks), packed.tile_blocks):
        for query in range(first * QUERIES, end * QUERIES, QUERIES):
            fill_tile(out, query, start * BLOCK, queries, query, packed, start)


@inlined
def _add_squares(sums: Pair, points: Pair, query: Vector) -> Pair:
    left, right = points[0] - query, points[1] - query
    return multiply_add(left, left, sums[0]), multiply_add(right, right, sums[1])


@inlined
def compute_block_distances(blocks: Doubles, block: int, queries: Doubles, query: int) -> Pair:
    """Return the squared distances from `queries[query]` to the `BLOCK` points of one block."""
    sums = wide_splat(0.0), wide_splat(0.0)
    for axis in range(blocks.shape[1]):
        points = load(blocks, (block, axis, 0)), load(blocks, (block, axis, WIDE_LANES))
        sums = _add_squares(sums, points, broadcast(queries, (query, axis)))
    return sums


@inlined
def _store_pair(out: Doubles, row: int, x: int, pair: Pair) -> None:
    store(out, (row, x), pair[0])
    store(out, (row, x + WIDE_LANES), pair[1])


@subroutine
def fill_tile(
    out: Doubles, row: int, column: int, queries: Doubles, first: int, packed: Packed, start: int
) -> int:
    """From `out[row, column]` on: queries from `first` against the tile at block `start`.

    Returns the number of columns filled.
    """
    blocks, last = packed.blocks, len(queries) - 1
    second, third, fourth = min(first + 1, last), min(first + 2, last), min(first + 3, last)
    stop = min(start + packed.tile_blocks, len(blocks))
    for block in range(start, stop):
        a = b = c = d = wide_splat(0.0), wide_splat(0.0)
        for axis in range(blocks.shape[1]):
            points = load(blocks, (block, axis, 0)), load(blocks, (block, axis, WIDE_LANES))
            a = _add_squares(a, points, broadcast(queries, (first, axis)))
            b = _add_squares(b, points, broadcast(queries, (second, axis)))
            c = _add_squares(c, points, broadcast(queries, (third, axis)))
            d = _add_squares(d, points, broadcast(queries, (fourth, axis)))
        x = column + (block - start) * BLOCK
        _store_pair(out, row, x, a)
        _store_pair(out, row + 1, x, b)
        _store_pair(out, row + 2, x, c)
        _store_pair(out, row + 3, x, d)
    return (stop - start) * BLOCK


@inlined
def least_in_row(tile: Doubles, row: int, columns: int) -> float:
    left, right = load(tile, (row, 0)), load(tile, (row, WIDE_LANES))
    for x in range(BLOCK, columns, BLOCK):
        left = minimum(left, load(tile, (row, x)))
        right = minimum(right, load(tile, (row, x + WIDE_LANES)))
    return least_of_lanes(minimum(left, right))
