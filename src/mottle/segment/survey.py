"""What is known of a whole image before tiling, from a fixed sample of bounded size."""

import math
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mottle.compute.memory import Doubles
from mottle.io.picture import Picture

_PIXELS = 8192
_OUTLIERS = 0.002  # this share at each end is pulled in, so that hot pixels do not count


class Survey:
    """Statistics of an even grid of an image's pixels, each computed when first asked for."""

    def __init__(self, picture: Picture) -> None:
        self.picture = picture

    def _grids(self, *offsets: int) -> list[Doubles]:
        """For each diagonal offset, (pixels, channels) at the points that have data at all."""
        windows = self.picture.samples()
        wanted = _PIXELS // len(windows)
        found: list[list[NDArray[Any]]] = [[] for _ in offsets]
        for sample in map(self.picture.part, windows):
            grid, parts, usable = sample.grid, [], np.array(True)
            # Odd strides, which do not lock on to sensor patterns and compression blocks.
            row_stride = min(math.isqrt(grid["y"] * grid["x"] // wanted), grid["y"]) | 1
            column_stride = (math.ceil(grid["y"] / row_stride) * grid["x"] // wanted) | 1
            for offset in offsets:
                window = {}
                for axis, stride in ("y", row_stride), ("x", column_stride):
                    room = min(max(offsets), grid[axis] - 1)
                    start = min(offset, room)
                    window[axis] = slice(start, grid[axis] - room + start, stride)
                pixels, missing = sample.read(window)
                parts.append(pixels)
                usable = usable if missing is None else usable & ~missing
            for kept, part in zip(found, parts, strict=True):
                kept.append(part[usable].reshape(-1, part.shape[2]))
        return [np.concatenate(kept, dtype=np.float64) for kept in found]

    @cached_property
    def values(self) -> Doubles:
        """(pixels, channels); one pixel of zeros if none has data."""
        (values,) = self._grids(0)
        return values if len(values) else np.zeros((1, self.picture.channels))

    @cached_property
    def steps(self) -> Doubles:
        """Differences between nearby pixels, as (pairs, channels)."""
        here, near = self._grids(0, 2)
        return near - here

    @cached_property
    def top(self) -> float:
        return float(np.abs(self.values).max())

    @cached_property
    def typical(self) -> Doubles:
        """The values with outliers pulled in, as (channels, pixels)."""
        channels = np.ascontiguousarray(self.values.T)
        ordered = np.sort(channels)
        skip = int(_OUTLIERS * len(self.values))
        low, high = ordered[:, [skip]], ordered[:, [-1 - skip]]
        return np.where(low < high, channels.clip(low, high), channels)
