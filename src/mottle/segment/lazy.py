"""Segmenting a Dask array, so that nothing is computed until the result is."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

import dask
import dask.array
import numpy as np
from numpy.typing import NDArray

from mottle.io.picture import Picture, Window
from mottle.io.reading import piece_of
from mottle.io.unread import Box, Piece, Unread, shape_of
from mottle.segment.channels import ChannelChange, changes_for
from mottle.segment.engine import Job
from mottle.segment.planning import plan_tiles
from mottle.segment.tiling import relative
from mottle.segment.viewing import widest_window

if TYPE_CHECKING:
    from mottle.segment.segmenter import Segmenter

Plan = tuple[list[ChannelChange], Job]


def lazy_result(
    model: Segmenter, array: Any, picture: Picture, layer: str, side: int | None
) -> Any:
    """The "labels" or "probabilities" of an array, which `picture` describes."""
    axes, grid, classes = picture.axes, picture.grid, len(model.classes_)
    blank = replace(picture, data=Unread(array.shape, array.dtype, _Served([], [], axes).read))

    def cut(window: Window) -> tuple[Box, Any]:
        box = tuple(window.get(a, slice(0, n)) for a, n in zip(axes, array.shape, strict=True))
        return box, array[box]

    boxes, parts = zip(
        *map(
            cut,
            [{}] if picture.is_small else [*picture.samples(), dict.fromkeys(grid, slice(0, 1))],
        ),
        strict=True,
    )
    plan = dask.delayed(_Planner(model, blank, list(boxes)).plan)(*parts)
    tiles, depth = plan_tiles(picture, picture.channels, classes, side), model.depth_of(picture)
    extra, dtype = (
        ((classes,), np.float32) if layer == "probabilities" else ((), model.classes_.dtype)
    )
    blocks = np.empty(
        [len({tile[axis].start for tile in tiles}) for axis in grid] + [1] * len(extra), object
    )
    for number, tile in enumerate(tiles):
        window = widest_window(tile, grid, model.smoothing_, depth)
        made = dask.delayed(_Tile(blank, window, tile, layer).result)(plan, cut(window)[1])
        shape = shape_of(tuple(tile[axis] for axis in grid)) + extra
        blocks.flat[number] = dask.array.from_delayed(made, shape, dtype)
    return dask.array.block(blocks.tolist())


class _Served:
    """Pixels from the few boxes of an image that are at hand."""

    def __init__(self, boxes: list[Box], parts: list[NDArray[Any]], axes: str) -> None:
        self._axes = axes
        self._held = list(zip(boxes, parts, strict=True))

    def read(self, box: Box) -> Piece:
        for held, part in self._held:
            pairs = list(zip(box, held, strict=True))
            if all(own.start <= asked.start and asked.stop <= own.stop for asked, own in pairs):
                return piece_of(
                    part[tuple(slice(a.start - o.start, a.stop - o.start) for a, o in pairs)],
                    self._axes,
                )
        raise LookupError(box)


class _Planner:
    """What must be known of the whole image, from its samples."""

    def __init__(self, model: Segmenter, blank: Picture, boxes: list[Box]) -> None:
        self._model, self._blank, self._boxes = model, blank, boxes

    def plan(self, *parts: NDArray[Any]) -> Plan:
        data = replace(
            self._blank.data, read=_Served(self._boxes, list(parts), self._blank.axes).read
        )
        picture = replace(self._blank, data=data)
        job = self._model.job(plain := self._model.read(picture))
        return changes_for(picture, plain.channels), replace(job, picture=self._blank)


class _Tile:
    def __init__(self, blank: Picture, window: Window, tile: Window, layer: str) -> None:
        self._blank, self._layer = blank, layer
        self._tile = relative(tile, window)

    def result(self, plan: Plan, pixels: NDArray[Any]) -> NDArray[Any]:
        """The window has all that the tile depends on, so it can stand for the image."""
        (changes, job), (data, hidden) = plan, piece_of(pixels, self._blank.axes)
        picture = replace(self._blank, data=data, hidden=hidden)
        for change in changes:
            picture = change(picture)
        found = getattr(
            replace(job, picture=picture).part(self._tile, self._layer != "labels"), self._layer
        )
        axes = "".join(picture.grid)
        found = found.swapaxes(0, 1) if axes.index("x") < axes.index("y") else found
        return np.expand_dims(found, tuple(k for k, axis in enumerate(axes) if axis in "tz"))
