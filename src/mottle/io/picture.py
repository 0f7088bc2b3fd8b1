"""An image's pixels together with what is known about them."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mottle.errors import MottleError
from mottle.io.limits import check_decoded_size, check_streamed_size, size_text
from mottle.io.unread import Box, Piece, Unread, shape_of

AXES = "tzyxc"

# Decisions about a whole image rest on this many planes, or blocks of a huge one.
_SAMPLED_PLANES, _HUGE_PLANE, _BLOCK, _BLOCKS_ACROSS = 8, 4096**2, 256, 6
# netCDF fills with 9.97e36, and GDAL and ArcGIS with the limits of either kind of float.
_FILL, _PAST_FLOAT32, _NEAR_FLOAT64 = 9e36, 3.5e38, 1e308
_SMALL_BYTES = 64 * 2**20

# A box in an image, by axis letter. An axis that is left out is taken whole.
Window = Mapping[str, slice]


@dataclass(frozen=True, eq=False)
class Picture:
    """An image. Only `data` and `axes` are needed.

    Attributes:
        data: The pixels. For a large file from `open_image` it has only a `shape` and a `dtype`.
        axes: One letter of "tzyxc" for each dimension of `data`.
        spacing: The size of a pixel along each axis that has one, in `unit`.
        unit: Of the spacing, such as "µm"; empty if it is not stated.
        frame_seconds: The time from one frame to the next.
        bit_depth: How many bits the values use, if that is stated.
        nodata: The value of pixels that hold no data. A value that real pixels can have, from 0
            to 65535, must be in every channel; any other, in one.
        hidden: True where a pixel is transparent or masked; it has no channel axis.
        palette: The file's colour table, as (entries, 3) uint8.
        white_is_zero: Whether the file shows its values inverted.
        georeference: GeoTIFF tags, as tifffile's `extratags`.
        name: What messages call the image.
    """

    data: Any
    axes: str
    spacing: Mapping[str, float] = field(default_factory=dict)
    unit: str = ""
    frame_seconds: float | None = None
    bit_depth: int | None = None
    nodata: float | None = None
    hidden: NDArray[np.bool_] | None = None
    palette: NDArray[np.uint8] | None = None
    white_is_zero: bool = False
    georeference: tuple[tuple[Any, ...], ...] = ()
    name: str = "the image"

    def __post_init__(self) -> None:
        axes, shape, dtype = self.axes, self.data.shape, self.data.dtype
        if dtype.kind not in "buif":
            raise MottleError(f"{self.name} holds {dtype} values; give integers or floats.")
        if not (len(set(axes)) == len(axes) == len(shape) and {*"yx"} <= {*axes} <= {*AXES}):
            raise MottleError(
                f"The axes {axes!r} do not fit {self.name}, which is {size_text(shape)}; give "
                f"one letter of {AXES!r} for each dimension, with y and x among them."
            )
        if 0 in shape:
            raise MottleError(f"{self.name} is empty ({size_text(shape)}); give it some pixels.")
        check_streamed_size(self.name, shape, axes, dtype.itemsize)
        if self.bit_depth is not None and not 1 <= self.bit_depth <= 32:
            raise MottleError(f"A bit depth of {self.bit_depth} is impossible; give 1 to 32.")

    @property
    def channels(self) -> int:
        """How many there are; 1 without the axis "c"."""
        return int(self.data.shape[self.axes.index("c")]) if "c" in self.axes else 1

    @property
    def grid(self) -> dict[str, int]:
        """The length of each axis but the channels', in order: the shape of a label image."""
        return {a: n for a, n in zip(self.axes, self.data.shape, strict=True) if a != "c"}

    @property
    def is_unread(self) -> bool:
        """Whether the pixels are still in their file, for `part` to read."""
        return isinstance(self.data, Unread)

    @property
    def is_small(self) -> bool:
        """Whether the pixels take at most 64 MiB."""
        return bool(math.prod(self.data.shape) * self.data.itemsize <= _SMALL_BYTES)

    def with_spacing(
        self, sizes: Mapping[str, float], unit: str, frame_seconds: float | None = None
    ) -> Picture:
        """A copy with these pixel sizes, by axis, and this frame time. 0 is not known."""
        known = {a: sizes[a] for a in "zyx" if a in self.axes and _is_size(sizes.get(a))}
        known = known if {*"yx"} <= {*known} else {}
        seconds = frame_seconds if "t" in self.axes and _is_size(frame_seconds) else None
        return replace(self, spacing=known, unit=unit if known else "", frame_seconds=seconds)

    def part(self, window: Window) -> Picture:
        """A box such as `{"y": slice(0, 100)}`, in memory and with all the axes.

        An axis that is left out is taken whole. Slices have no steps.
        """
        lengths = zip(self.axes, self.data.shape, strict=True)
        box = tuple(slice(*window.get(a, slice(None)).indices(n)[:2]) for a, n in lengths)
        if self.is_unread:
            check_decoded_size(self.name, shape_of(box), self.data.itemsize)
            data, hidden = self.data.read(box)
        else:
            on_grid = tuple(part for a, part in zip(self.axes, box, strict=True) if a != "c")
            data, hidden = self.data[box], None if self.hidden is None else self.hidden[on_grid]
        return replace(self, data=data, hidden=hidden)

    def mapped(self, change: Callable[[Picture], Picture]) -> Picture:
        """A change to each pixel on its own, which for unread ones waits until they are read."""
        if not self.is_unread:
            return change(self)
        corner, grid = change(self.part(dict.fromkeys(self.grid, slice(0, 1)))), self.grid
        axes, shape = corner.axes, tuple(grid.get(a, corner.channels) for a in corner.axes)

        def read(box: Box) -> Piece:
            window = dict(zip(axes, box, strict=True))
            found = change(self.part({axis: window[axis] for axis in grid}))
            found = found.part({"c": window.get("c", slice(None))})
            return found.data, found.hidden

        return replace(corner, data=Unread(shape, corner.data.dtype, read), hidden=None)

    def samples(self) -> list[Window]:
        """Windows of one plane each, spread evenly: a bounded amount that stands for the whole."""
        grid = self.grid
        outer = {axis: n for axis, n in grid.items() if axis in "tz"}
        count = math.prod(outer.values())
        planes = [
            {a: slice(int(k), int(k) + 1) for a, k in zip(outer, at[1:], strict=True)}
            for number in range(0, count, math.ceil(count / _SAMPLED_PLANES))
            for at in [np.unravel_index(number, (1, *outer.values()))]
        ]
        if grid["y"] * grid["x"] <= _HUGE_PLANE:
            return [plane | {axis: slice(0, grid[axis]) for axis in "yx"} for plane in planes]
        blocks = [
            [slice(at, min(at + _BLOCK, grid[axis])) for at in (starts * _BLOCK).tolist()]
            for axis in "yx"
            for starts in [
                (2 * np.arange(_BLOCKS_ACROSS) + 1) * grid[axis] // (2 * _BLOCKS_ACROSS * _BLOCK)
            ]
        ]
        boxes = [{"y": rows, "x": columns} for rows in blocks[0] for columns in blocks[1]]
        return [planes[k % len(planes)] | box for k, box in enumerate(boxes)]

    def sampled_channels(self) -> list[NDArray[Any]]:
        """Parts that stand for the whole, with their channels first."""
        parts = [self.part(window) for window in ([{}] if self.is_small else self.samples())]
        return [np.moveaxis(part.data, self.axes.index("c"), 0) for part in parts]

    def with_result(self, data: Any) -> Picture:
        """Other data on the same grid, with any channels last, and in the same place on earth."""
        if data.shape[: len(self.grid)] != (shape := tuple(self.grid.values())):
            raise MottleError(
                f"The labels are {size_text(data.shape)} but {self.name} is {size_text(shape)}; "
                "give the image that they came from."
            )
        axes = ("".join(self.grid) + "c")[: len(data.shape)]
        scales = self.spacing, self.unit, self.frame_seconds
        return Picture(data, axes, *scales, georeference=self.georeference)

    def pixels(self, window: Window) -> NDArray[Any]:
        """A window that lies in one plane, as (rows, columns, channels)."""
        if self.is_unread:
            return self.part(window).pixels({})
        return np.atleast_3d(plane_of(self.data, self.axes, window))

    def read(self, window: Window) -> tuple[NDArray[Any], NDArray[np.bool_] | None]:
        """The `pixels`, and which of them have no data; None if all have."""
        if self.is_unread:
            return self.part(window).read({})
        pixels = self.pixels(window)
        causes = _gaps(pixels, 2, self.nodata)
        if self.hidden is not None:
            causes.append(plane_of(self.hidden, "".join(self.grid), window))
        missing = np.logical_or.reduce(causes) if causes else None
        return pixels, missing if missing is not None and missing.any() else None


def _is_size(size: float | None) -> bool:
    """Past these bounds it is damage, and its powers would overflow."""
    return size is not None and 1e-30 < size < 1e30


def _gaps(pixels: NDArray[Any], channel_axis: int, nodata: float | None) -> list[NDArray[np.bool_]]:
    """Where the values themselves say that there is no data, for each way in which they can."""
    causes = []
    if pixels.dtype.kind == "f" and not -_FILL < float(pixels.min()) <= float(pixels.max()) < _FILL:
        sizes = np.abs(pixels, dtype=np.float64)
        is_real = (sizes < _FILL) | ((sizes > _PAST_FLOAT32) & (sizes < _NEAR_FLOAT64))
        causes.append(~is_real.all(axis=channel_axis))
    if nodata is not None:
        with np.errstate(over="ignore"):
            equal = [channel == nodata for channel in np.moveaxis(pixels, channel_axis, 0)]
        causes.append((np.logical_and if 0 <= nodata <= 65535 else np.logical_or).reduce(equal))
    return causes


def plane_of(array: NDArray[Any], axes: str, window: Window) -> NDArray[Any]:
    """A view of a window that lies in one plane, with the axes y, x and (if there is one) c."""
    box = array[tuple(window.get(axis, slice(None)) for axis in axes)]
    ordered = box.transpose([axes.index(axis) for axis in AXES if axis in axes])
    return np.asarray(ordered[(0,) * (("t" in axes) + ("z" in axes))])


def as_shown(picture: Picture) -> Picture:
    """With a palette's colours for its indices, and white as the highest value."""
    has_palette = picture.palette is not None and "c" not in picture.axes
    if not (picture.white_is_zero or has_palette):
        return picture
    if picture.is_unread:
        return picture.mapped(as_shown)
    picture = with_nodata_hidden(picture)
    if picture.white_is_zero:
        white = 2 ** (picture.bit_depth or 8 * picture.data.itemsize) - 1
        return replace(picture, data=white - picture.data, white_is_zero=False)
    colors = np.asarray(picture.palette)[picture.data.astype(np.uint16)]
    return replace(picture, data=colors, axes=picture.axes + "c", palette=None, bit_depth=None)


def with_nodata_hidden(picture: Picture) -> Picture:
    """For one in memory, whose values are about to change or to meet others."""
    if picture.nodata is None:
        return picture
    data = picture.data if "c" in picture.axes else picture.data[..., None]
    causes = _gaps(data, picture.axes.find("c"), picture.nodata)
    causes += [] if picture.hidden is None else [picture.hidden]
    return replace(picture, hidden=np.logical_or.reduce(causes), nodata=None)


def without_alpha(picture: Picture) -> Picture:
    """The picture with its last channel, where it is 0, as `hidden`."""
    if picture.is_unread:
        return picture.mapped(without_alpha)
    axis = picture.axes.index("c")
    channels = np.moveaxis(picture.data, axis, 0)
    hidden = channels[-1] == 0 if picture.hidden is None else picture.hidden | (channels[-1] == 0)
    picture = replace(picture, hidden=hidden if hidden.any() else None)
    if len(channels) == 2:
        return replace(picture, data=channels[0], axes=picture.axes.replace("c", ""))
    return replace(picture, data=np.moveaxis(channels[:-1], 0, axis))


def alpha_shares(picture: Picture) -> tuple[float, float]:
    """How much of the last channel is opaque, and how much is clear, if it is taken for alpha."""
    last = np.concatenate([channels[-1].ravel() for channels in picture.sampled_channels()])
    whites = [np.iinfo(last.dtype).max] if last.dtype.kind in "ui" else [1, 255]
    opaque = max(np.count_nonzero(last == white) for white in whites)
    return float(opaque / last.size), float(np.count_nonzero(last == 0) / last.size)
