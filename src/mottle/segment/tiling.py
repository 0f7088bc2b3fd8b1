"""The one tiling routine. It knows axes only by their letters, and nothing of what is computed."""

import itertools
import math
from collections.abc import Mapping
from typing import NamedTuple

from mottle.io.picture import Window


class Reach(NamedTuple):
    """What a computation needs along one axis to give a tile the whole image's result."""

    margin: int  # pixels of context on each side
    step: int  # a window starts on a multiple of this, so that its pyramid lies on the same grid


def split(grid: Mapping[str, int], longest: Mapping[str, int]) -> list[Window]:
    """Cover a grid with tiles of at most the `longest` lengths; 1 along any other axis."""
    cuts = []
    for axis, length in grid.items():
        size = longest.get(axis, 1)
        cuts.append([slice(at, min(at + size, length)) for at in range(0, length, size)])
    return [dict(zip(grid, box, strict=True)) for box in itertools.product(*cuts)]


def planes_of(grid: Mapping[str, int]) -> list[Window]:
    """One window for each whole plane of y and x."""
    return split(grid, {"y": grid["y"], "x": grid["x"]})


def widen(tile: Window, grid: Mapping[str, int], reach: Mapping[str, Reach]) -> Window:
    """The window that a tile's result depends on."""
    window = dict(tile)
    for axis, (margin, step) in reach.items():
        start = max(tile[axis].start - margin, 0)
        window[axis] = slice(start - start % step, min(tile[axis].stop + margin, grid[axis]))
    return window


def area_of(window: Window) -> int:
    return math.prod(part.stop - part.start for part in window.values())


def relative(inner: Window, outer: Window) -> dict[str, slice]:
    """`inner`, counted from the corner of `outer`."""
    return {
        axis: slice(part.start - outer[axis].start, part.stop - outer[axis].start)
        for axis, part in inner.items()
    }


def within(inner: Window, outer: Window) -> tuple[slice, slice]:
    """The rows and columns of `relative`."""
    box = relative(inner, outer)
    return box["y"], box["x"]
