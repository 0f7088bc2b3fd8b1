"""An image file that a project has open, and how it is recognised again."""

from dataclasses import replace
from functools import cached_property
from itertools import product
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from mottle.io.picture import Picture
from mottle.io.reading import ImageFacts, coarser_levels, open_image
from mottle.io.states import state_of
from mottle.paint.format import POINTS_ACROSS
from mottle.segment.overview import middle_plane
from mottle.segment.survey import Survey

_LEAST_HALVED = 600
_ALIKE = 0.995  # another JPEG decoder or another contrast passes, and another exposure's noise not


class Likeness(NamedTuple):
    grid: dict[str, int]
    values: list[float]  # of the first channel, at an even grid of the middle plane's pixels

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(self.grid.values())

    def matches(self, other: Likeness) -> bool:
        if self.shape != other.shape or self.values == other.values:
            return self.shape == other.shape
        with np.errstate(all="ignore"):
            return bool(np.corrcoef(np.array([self.values, other.values], float))[0, 1] > _ALIKE)


class Opened:
    def __init__(self, path: Path, facts: ImageFacts) -> None:
        self.path, self.facts, self.state = path, facts, state_of(path)
        self.picture = replace(open_image(path, **facts), name=path.name)
        self.survey = Survey(self.picture)

    @cached_property
    def likeness(self) -> Likeness:
        grid, plane, values = self.picture.grid, middle_plane(self.picture), []
        steps = 2 * np.arange(POINTS_ACROSS) + 1
        for y, x in product(*((steps * grid[a] // (2 * POINTS_ACROSS)).tolist() for a in "yx")):
            pixel = self.picture.pixels({**plane, "y": slice(y, y + 1), "x": slice(x, x + 1)})
            values.append(float(pixel.flat[0]) if np.isfinite(pixel.flat[0]) else 0.0)
        return Likeness(grid, values)

    @cached_property
    def halved(self) -> Picture | None:
        """At half its size, if it is one whole plane in memory that is large enough to gain."""
        picture = self.picture
        if picture.is_unread or len(picture.grid) > 2 or min(picture.grid.values()) < _LEAST_HALVED:
            return None
        pixels, missing = picture.read({})
        if missing is not None or pixels.dtype not in (np.uint8, np.uint16, np.float32):
            return None
        size = [-(-picture.grid[axis] // 2) for axis in "xy"]
        planes = [
            cv2.resize(p, size, interpolation=cv2.INTER_AREA) for p in pixels.transpose(2, 0, 1)
        ]
        return replace(picture, data=np.dstack(planes), axes="yxc", hidden=None, nodata=None)

    @cached_property
    def levels(self) -> list[Picture]:
        return [self.picture, *coarser_levels(self.path, self.picture, self.facts)]
