"""Which pixels a brush stroke, a polygon or a fill covers. Points are (x, y) of pixels' middles."""

from collections.abc import Mapping

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

from mottle.errors import MottleError
from mottle.io.limits import MOST_LENGTH
from mottle.io.picture import Window
from mottle.paint.marks import Marks
from mottle.segment.tiling import area_of

WIDEST_BRUSH = 1001
_MOST_POINTS, _MOST_PIXELS = 20_000, 2**28
_FILL_REACH = 4096

Covered = tuple[Window, NDArray[np.bool_]]


def plane_window(grid: Mapping[str, int], plane: Mapping[str, int]) -> dict[str, slice]:
    """All of one plane. Its place may be left out along an axis where it is 0."""
    for axis, at in plane.items():
        if axis not in ("t", "z") or not 0 <= at < grid.get(axis, 1):
            raise MottleError(f"The image has no plane at {axis}={at}; choose one that it has.")
    return {
        axis: slice(0, length) if axis in "yx" else slice(at := plane.get(axis, 0), at + 1)
        for axis, length in grid.items()
    }


def brushed(plane: Window, points: ArrayLike, size: int) -> Covered:
    """A round brush. An even size is rounded up, so that a pixel is its middle."""
    if not 1 <= size <= WIDEST_BRUSH:
        raise MottleError(f"A brush cannot be {size} pixels wide; give 1 to {WIDEST_BRUSH}.")
    window, canvas, path = _canvas(plane, points, size // 2 + 1)
    # OpenCV's lines reach half their thickness past the middle pixel on each side.
    cv2.polylines(canvas, [np.vstack([path, path[-1:]])], False, 1, max(size // 2 * 2, 1))
    return window, canvas.view(bool)


def enclosed(plane: Window, corners: ArrayLike) -> Covered:
    window, canvas, path = _canvas(plane, corners, 0)
    cv2.fillPoly(canvas, [path], 1)
    return window, canvas.view(bool)


def flooded(plane: Window, point: ArrayLike, marks: Marks) -> Covered:
    """The area around a point that has the same paint, or none, up to other paint or the edge."""
    window, _, path = _canvas(plane, point, _FILL_REACH)
    paint, (x, y) = marks.plane(window), path[0].tolist()
    if not (0 <= y < paint.shape[0] and 0 <= x < paint.shape[1]):
        raise MottleError("That point is outside the image; fill from one inside it.")
    alike = (paint == paint[y, x]).astype(np.uint8)
    left, top, width, height = cv2.floodFill(alike, None, (x, y), 2)[3]
    for axis, start, end in ("y", top, top + height), ("x", left, left + width):
        first, last = window[axis].start, window[axis].stop
        if (start == 0 and first > 0) or first + end == last < plane[axis].stop:
            raise MottleError(
                f"That area is open for over {_FILL_REACH:,} pixels; paint a closed line around "
                "it first, or use the polygon."
            )
    return window, alike == 2


def _canvas(
    plane: Window, points: ArrayLike, margin: int
) -> tuple[Window, NDArray[np.uint8], NDArray[np.int32]]:
    """The window around some points, blank pixels for it, and the points from its corner."""
    try:
        path = np.atleast_2d(np.asarray(points, float))
    except TypeError, ValueError:
        path = np.empty(0)
    is_usable = path.shape[1:] == (2,) and (np.abs(path) <= 2 * MOST_LENGTH).all()
    if not (is_usable and 0 < len(path) <= _MOST_POINTS):
        raise MottleError(f"Give 1 to {_MOST_POINTS:,} points near the image, each as (x, y).")
    whole, window = np.rint(path).astype(np.int32), dict(plane)
    for axis, along in zip("xy", whole.T, strict=True):
        start = int(np.clip(along.min() - margin, 0, plane[axis].stop - 1))
        window[axis] = slice(
            start, int(np.clip(along.max() + margin, start, plane[axis].stop - 1)) + 1
        )
    if area_of(window) > _MOST_PIXELS:
        raise MottleError(
            f"That spans over {_MOST_PIXELS // 10**6} megapixels; zoom in and paint it in parts."
        )
    canvas = np.zeros([window[axis].stop - window[axis].start for axis in "yx"], np.uint8)
    return window, canvas, whole - np.array([window[axis].start for axis in "xy"], np.int32)
