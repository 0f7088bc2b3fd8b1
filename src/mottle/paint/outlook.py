"""What a model makes of the part of an image that is in view."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import cv2
import numpy as np
from numpy.typing import NDArray

from mottle.compute.threads import run_all
from mottle.io.picture import Picture, Window
from mottle.segment.doubt import as_bytes, doubt_of
from mottle.segment.engine import Job
from mottle.segment.planning import plan_tiles
from mottle.segment.regions import Region, regions_in
from mottle.segment.suggestions import least_certain
from mottle.segment.tiling import area_of, within

Shade = Literal["uncertainty"] | int | None  # a number is the probability of that class

_MOST_SEGMENTED_WHOLE, _MOST_SEGMENTED = 2**23, 36_000_000
_GRID = 256  # windows lie on it, so that a small move of the view asks for the same one


def is_large(grid: Mapping[str, int]) -> bool:
    """Whether only the part of a plane that is in view is segmented."""
    return grid["y"] * grid["x"] > _MOST_SEGMENTED_WHOLE


def window_for(plane: Window, view: Window) -> dict[str, slice]:
    """All of a small plane. Of a large one what is in view, or the middle of that."""
    window = dict(plane)
    if is_large({axis: part.stop for axis, part in plane.items()}):
        share = min(math.sqrt(_MOST_SEGMENTED / area_of(view)), 1)
        for axis in "yx":
            spare = int((view[axis].stop - view[axis].start) * (1 - share) / 2)
            start, stop = view[axis].start + spare, view[axis].stop - spare
            window[axis] = slice(start - start % _GRID, min(stop + -stop % _GRID, plane[axis].stop))
    return window


@dataclass(frozen=True, eq=False)
class Outlook:
    """The arrays cover the window. `shades` run from 0 to 255."""

    job: Job
    window: Window
    labels: NDArray[np.integer]
    missing: NDArray[np.bool_]
    shades: NDArray[np.uint8]

    @classmethod
    def of(cls, job: Job, window: Window, shade: Shade) -> Outlook:
        shape = tuple(window[axis].stop - window[axis].start for axis in "yx")
        labels, missing = np.empty(shape, job.values.dtype), np.zeros(shape, bool)
        shades, values = np.zeros(shape, np.uint8), job.values.tolist()

        def fill(local: Window) -> None:
            tile = dict(window)
            for axis in "yx":
                start = window[axis].start
                tile[axis] = slice(start + local[axis].start, start + local[axis].stop)
            result, place = job.part(tile, shade is not None), within(tile, window)
            labels[place] = result.labels
            if not result.labels.all() and (gaps := job.picture.read(tile)[1]) is not None:
                missing[place] = gaps
            if shade == "uncertainty":
                shades[place] = doubt_of(result)
            elif shade in values:
                shades[place] = as_bytes(np.asarray(result.probabilities)[..., values.index(shade)])

        sizes = len(job.band_map.mix), len(values) * (1 if shade is None else 2)
        run_all(fill, plan_tiles(_like(job.picture, shape), *sizes), at_once=1)
        return cls(job, window, labels, missing, shades)

    @classmethod
    def of_halved(cls, job: Job, small: Job, window: Window, shade: Shade) -> Outlook:
        """From the `small` job's picture, which has no gaps."""
        half = {axis: slice(part.start // 2, -(-part.stop // 2)) for axis, part in window.items()}
        rough, size = cls.of(small, half, shade), [window[a].stop - window[a].start for a in "xy"]
        labels, shades = (
            np.asarray(cv2.resize(array, size, interpolation=cv2.INTER_NEAREST), array.dtype)
            for array in (rough.labels, rough.shades)
        )
        return cls(job, window, labels, np.zeros(labels.shape, bool), shades)

    def pixels(self, part: Window) -> dict[int, int]:
        """Of each class, and under 0 of the unknown."""
        labels, missing = (
            array[within(part, self.window)] for array in (self.labels, self.missing)
        )
        counts = {v: int(np.count_nonzero(labels == v)) for v in self.job.values.tolist()}
        rest = labels.size - int(np.count_nonzero(missing)) - sum(counts.values())
        return counts | {0: rest}

    @cached_property
    def regions(self) -> list[Region]:
        return regions_in(self.job.picture, self.job.band_map, [(self.window, self.labels)])

    def suggestions(self) -> list[dict[str, int]]:
        """Where to paint next, if the shades are the uncertainty."""
        places = least_certain(Picture(self.shades, "yx"))
        return [{axis: at + self.window[axis].start for axis, at in p.items()} for p in places]


def _like(picture: Picture, shape: tuple[int, ...]) -> Picture:
    """A stand-in of a window's size, for planning tiles."""
    plane = np.broadcast_to(np.zeros((), picture.data.dtype), (*shape, picture.channels))
    return replace(picture, data=plane, axes="yxc", hidden=None)
