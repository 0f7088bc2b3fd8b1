"""Arrays for kernels: aligned to cache lines, and reused from call to call."""

import math
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Doubles = NDArray[np.float64]
Indices = NDArray[np.intp]

_LINE = 16  # float32 values in a cache line
_MOST_BYTES_KEPT = 400 * 2**20  # two tiles in flight; making one anew each time fragments the heap


def round_up(count: int, multiple: int) -> int:
    return -(-count // multiple) * multiple


def aligned_zeros(*shape: int) -> Floats:
    return _aligned(shape, np.float32)


def aligned_doubles(*shape: int) -> Doubles:
    return _aligned(shape, np.float64)


def _aligned(shape: tuple[int, ...], dtype: type[Any]) -> NDArray[Any]:
    size = math.prod(shape)
    block = np.zeros(size + _LINE, dtype)
    skip = -block.ctypes.data // block.itemsize % _LINE
    return block[skip : skip + size].reshape(shape)


class Scratch:
    """Hands out pieces of one block, because fresh pages cost as much as the work done in them."""

    def __init__(self) -> None:
        self.block = aligned_zeros(0)
        self.used = 0
        self._lock = threading.Lock()

    def take(self, *shape: int) -> Floats:
        """An array of unspecified content, valid until the scratch is given back."""
        size = math.prod(shape)
        with self._lock:
            start, self.used = self.used, self.used + round_up(size, _LINE)
        if start + size > len(self.block):
            return aligned_zeros(*shape)
        return self.block[start : start + size].reshape(shape)


_idle: list[Scratch] = []


@contextmanager
def borrow_scratch() -> Iterator[Scratch]:
    try:
        scratch = _idle.pop()
    except IndexError:
        scratch = Scratch()
    yield scratch
    if scratch.used > len(scratch.block):
        scratch.block = aligned_zeros(scratch.used)
    scratch.used = 0
    if sum(kept.block.nbytes for kept in [*_idle, scratch]) <= _MOST_BYTES_KEPT:
        _idle.append(scratch)
