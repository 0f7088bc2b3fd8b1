"""Working on a table's rows a block at a time, turned so that each vector holds one column."""

from collections.abc import Callable
from typing import Any

import numpy as np

from mottle.compute.distances import for_kernels
from mottle.compute.jit import inlined
from mottle.compute.memory import Doubles, aligned_doubles
from mottle.compute.threads import run_rows

BLOCK = 32


def by_blocks(
    job: Callable[..., None], rows: Doubles, outputs: int, spare: int, cost: float, *model: Any
) -> Doubles:
    """The (rows, outputs) that `job(rows, *model, work, out)` fills, in `cost` products a row.

    `work` has `spare` rows, each as long as a block.
    """
    rows, out = for_kernels(rows), np.empty((len(rows), outputs))

    def run(first: int, end: int) -> None:
        job(rows[first:end], *model, aligned_doubles(spare, BLOCK), out[first:end])

    run_rows(run, 0, len(out), rows.shape[1] + 0.05 * cost)
    return out


@inlined
def read_block(rows: Doubles, start: int, farthest: float, block: Doubles) -> None:
    """Into the first rows of `block`, and no further from 0 than `farthest`."""
    part = rows[start : start + BLOCK]
    for row in range(len(part)):
        for column in range(part.shape[1]):
            block[column, row] = min(max(part[row, column], -farthest), farthest)


@inlined
def write_block(block: Doubles, start: int, out: Doubles) -> None:
    part = out[start : start + BLOCK]
    for row in range(len(part)):
        for column in range(part.shape[1]):
            part[row, column] = block[column, row]
