"""Two images of one size, cut to a region, and handed to kernels in strips."""

import functools
import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from mottle.compare.hot_pixels import hot_pixels
from mottle.compare.levels import common_scale
from mottle.compare.planes import Mask, Plane
from mottle.compute.memory import Doubles, Floats, borrow_scratch, round_up
from mottle.compute.threads import CORES, run_all
from mottle.errors import MottleError
from mottle.io.limits import size_text
from mottle.io.masks import mask_by_parts
from mottle.io.picture import Picture
from mottle.io.reading import ImageSource

Region = ImageSource | Sequence[int]  # a mask, or a box as (x, y, width, height)

PADDING = 128  # rows are whole multiples of this, which is eight of the longest vectors
_STRIP_VALUES = 2**17  # a few strips fit in a core's cache


@dataclass(frozen=True, eq=False)
class Pair:
    """`first` and `second` are (rows, columns, channels), in their own units."""

    first: NDArray[Any]
    second: NDArray[Any]
    missing: Mask | None
    peak: float
    factor: float  # from the second's units to the first's
    box: tuple[slice, slice]  # where this lies in the whole
    whole: tuple[int, int]
    hot: int  # how many hot pixels are left out

    @classmethod
    def of(cls, first: Plane, second: Plane, region: Region | None = None) -> Pair:
        check_same_size(first, second)
        box, outside = locate(region, first)
        hot = [hot_pixels(plane) for plane in (first, second)]
        first, second = first.without(hot[0]), second.without(hot[1])
        gaps = [gap[box] for gap in (first.missing, second.missing, outside) if gap is not None]
        missing = functools.reduce(np.logical_or, gaps) if any(map(np.any, gaps)) else None
        if missing is not None and missing.all():
            where = "" if region is None else " in that region"
            raise MottleError(
                f"No pixel{where} has data in both {first.name} and {second.name}; check that "
                "they overlap there."
            )
        scale = common_scale(first, second)
        if first.channels != second.channels:
            logging.getLogger("mottle").info(
                "%s and %s differ in their channels, so they are compared in grey.",
                first.name,
                second.name,
            )
            first, second = first.in_grey(), second.in_grey()
        count = np.count_nonzero(np.any([mask[box] for mask in hot if mask is not None], axis=0))
        pixels = first.pixels[box], second.pixels[box]
        return cls(*pixels, missing, *scale, box, first.shape, int(count))

    @property
    def shape(self) -> tuple[int, int]:
        return self.first.shape[0], self.first.shape[1]

    @property
    def channels(self) -> int:
        return int(self.first.shape[2])

    @property
    def origins(self) -> tuple[Doubles, Doubles]:
        """The values of one pixel with data. Sums about these keep their digits."""
        at = (0, 0) if self.missing is None else divmod(int(self.missing.argmin()), self.shape[1])
        return self.first[at].astype(float), self.second[at].astype(float)

    def by_strips[Result](self, job: Callable[[slice], Result], multiple: int = 1) -> list[Result]:
        """The results of `job(rows)`, from the top down. Strips are a `multiple` of rows high."""
        height, width = self.shape
        step = round_up(max(_STRIP_VALUES // (width * self.channels), 1), multiple)
        strips = [slice(top, min(top + step, height)) for top in range(0, height, step)]
        return run_all(job, strips, at_once=CORES if len(strips) > 2 else 1)

    def by_padded_strips[Result](
        self,
        job: Callable[[slice, Floats, Floats], Result],
        scaling: tuple[tuple[Doubles, float], tuple[Doubles, float]],
        *,
        margin: int = 0,
        multiple: int = 1,
    ) -> list[Result]:
        """Likewise of `job(rows, both, work)`.

        `both` is (2, channels, rows, columns): each image less its origin and times its gain, as
        in `scaling`. It has a `margin` all round, and the first image
        is NaN there and wherever either has no data. `work` has six rows as long.
        """
        height, width = self.shape

        def run(rows: slice) -> Result:
            top, end = max(rows.start - margin, 0), min(rows.stop + margin, height)
            tall = round_up(rows.stop - rows.start, multiple) + 2 * margin
            wide = round_up(width, PADDING) + PADDING * -(-2 * margin // PADDING)
            skip = top - rows.start + margin
            with borrow_scratch() as scratch:
                both = scratch.take(2, self.channels, tall, wide)
                both[0, :, :skip] = both[0, :, skip + end - top :] = np.nan
                both[0, :, :, :margin] = both[0, :, :, margin + width :] = np.nan
                inner = both[:, :, skip : skip + end - top, margin : margin + width]
                for pixels, scale, out in zip(
                    (self.first, self.second), scaling, inner, strict=True
                ):
                    _convert(pixels[top:end], *scale, out)
                if self.missing is not None:
                    np.copyto(inner[0], np.nan, where=self.missing[top:end])
                return job(rows, both, scratch.take(6, wide))

        return self.by_strips(run, max(multiple, 8 * margin))


def check_same_size(first: Plane, second: Plane) -> None:
    if first.shape != second.shape:
        raise MottleError(
            f"{first.name} is {size_text(first.shape)} but {second.name} is "
            f"{size_text(second.shape)}; align them first."
        )


def _convert(pixels: NDArray[Any], origins: Doubles, gain: float, out: Floats) -> None:
    kind = np.result_type(pixels.dtype, np.float32)
    with np.errstate(all="ignore"):  # of pixels without data
        for channel, origin, plane in zip(channels_of(pixels), origins, out, strict=True):
            values = channel.astype(kind)
            values -= kind.type(origin)
            np.multiply(values, kind.type(gain), out=plane)


def channels_of(pixels: NDArray[Any]) -> Sequence[NDArray[Any]]:
    is_photograph = pixels.dtype == np.uint8 and pixels.shape[2] == 3
    return cv2.split(pixels) if is_photograph else list(np.moveaxis(pixels, 2, 0))


def locate(region: Region | None, plane: Plane) -> tuple[tuple[slice, slice], Mask | None]:
    """The region's bounding box, and the pixels of the whole plane that a mask leaves out."""
    height, width = plane.shape
    if region is None:
        return (slice(0, height), slice(0, width)), None
    if isinstance(region, tuple | list | np.ndarray) and np.ndim(region) == 1:
        numbers = np.asarray(region)
        if len(numbers) != 4 or numbers.dtype.kind not in "iuf" or (numbers % 1).any():
            raise MottleError(
                f"The box {region} is not four whole numbers; give x, y, width, height."
            )
        x, y, wide, tall = numbers.tolist()
        if not (0 <= x < x + wide <= width and 0 <= y < y + tall <= height):
            raise MottleError(
                f"The box at x = {x:g}, y = {y:g} of {wide:g} × {tall:g} is not inside "
                f"{plane.name}, which is {width} wide and {height} high; give x, y, width, height."
            )
        return (slice(int(y), int(y + tall)), slice(int(x), int(x + wide))), None
    grid = Picture(plane.pixels[..., 0], "yx", name=plane.name)
    inside = mask_by_parts(region, grid)({})
    if not inside.any():
        raise MottleError("The mask is 0 everywhere; paint the region in any other value.")
    rows, columns = (np.flatnonzero(inside.any(axis=axis)).tolist() for axis in (1, 0))
    return (slice(rows[0], rows[-1] + 1), slice(columns[0], columns[-1] + 1)), ~inside
