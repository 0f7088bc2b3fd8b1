"""An image as one plane in memory, which is what gets aligned and compared."""

import math
import os
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mottle.compute.threads import run_all
from mottle.errors import MottleError
from mottle.io.limits import size_text
from mottle.io.picture import Picture
from mottle.io.reading import ImageFacts, ImageSource
from mottle.io.single import in_grey, single_plane

MOST_SIDE, MOST_PIXELS = 32_000, 400_000_000

Mask = NDArray[np.bool_]


class Plane(NamedTuple):
    pixels: NDArray[Any]  # (rows, columns, channels)
    missing: Mask | None
    picture: Picture

    @property
    def shape(self) -> tuple[int, int]:
        return self.pixels.shape[0], self.pixels.shape[1]

    @property
    def channels(self) -> int:
        return int(self.pixels.shape[2])

    @property
    def name(self) -> str:
        return self.picture.name

    def value_range(self) -> tuple[float, float]:
        """(0, 0) if no pixel has data."""
        values = self.pixels if self.missing is None else self.pixels[~self.missing]
        return (float(values.min()), float(values.max())) if values.size else (0.0, 0.0)

    def sample(self, side: int) -> NDArray[Any]:
        """Those with data of about `side` × `side` evenly spread pixels."""
        some = tuple(slice(None, None, n // side | 1) for n in self.shape)
        return self.pixels[some] if self.missing is None else self.pixels[some][~self.missing[some]]

    def without(self, gaps: Mask | None) -> Plane:
        if gaps is None:
            return self
        return self._replace(missing=gaps if self.missing is None else self.missing | gaps)

    def in_grey(self) -> Plane:
        pixels = self.pixels
        if (pixels[..., 1:] == pixels[..., :1]).all():
            return self._replace(pixels=pixels[..., :1])
        return self._replace(pixels=in_grey(pixels)[..., None])


def read_planes(sources: dict[str, ImageSource], facts: ImageFacts) -> list[Plane]:
    """Of sources by their names. Files are decoded side by side."""
    files = sum(isinstance(source, str | os.PathLike) for source in sources.values())
    return run_all(lambda name: read_plane(sources[name], facts, name), sources, at_once=files)


def read_plane(source: ImageSource, facts: ImageFacts, name: str) -> Plane:
    """`name` is for one that has none of its own."""
    picture = single_plane(source, facts, name)
    grid = picture.grid
    size = size_text(tuple(grid.values()))
    if max(grid.values()) > MOST_SIDE or math.prod(grid.values()) > MOST_PIXELS:
        raise MottleError(
            f"{picture.name} is {size}, past the limit of {MOST_SIDE:,} pixels a side and "
            f"{MOST_PIXELS:,} in all; crop or shrink it."
        )
    picture = picture.part({}) if picture.is_unread else picture
    if picture.bit_depth and picture.bit_depth > 8 * picture.data.itemsize:
        picture = replace(picture, bit_depth=None)  # it was stated for the other image
    return Plane(*picture.read({}), picture)
