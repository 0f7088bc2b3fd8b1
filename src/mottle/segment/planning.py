"""How large tiles are and how many run at once, so that memory is bounded on any machine."""

import math
from collections.abc import Iterable
from numbers import Integral

from mottle.compute.memory import round_up
from mottle.errors import MottleError
from mottle.features.pyramid import COARSEST_PIXEL, REACH
from mottle.io.picture import Picture, Window
from mottle.segment.tiling import Reach, area_of, split, widen

# For all tiles in progress. Margins are computed twice, so one large tile whose rows the cores
# share is faster than a small tile for each core.
_WORKING_BYTES = 150 * 2**20
_PLANES_OF_DEPTH = 12  # other slices take more than this; more margins would cost too much time


def plan_tiles(
    picture: Picture,
    bands: int,
    classes: int,
    side: int | None = None,
    multiple: int = COARSEST_PIXEL,
) -> list[Window]:
    """Tiles of about equal size that are as large as memory allows, or have the given side."""
    if side is not None:
        if not (isinstance(side, Integral) and side > 0):
            raise MottleError(f"A tile cannot have a side of {side}; give a positive whole number.")
        return split(picture.grid, {"y": side, "x": side})
    area = _WORKING_BYTES / _bytes_per_pixel(picture, bands, classes)
    height, width = picture.grid["y"], picture.grid["x"]
    padding = 128  # of each row, which matters in a narrow image
    across = _tile_length(width, max(math.sqrt(area), area / height), multiple)
    down = _tile_length(height, area / (min(across + 2 * REACH, width) + padding), multiple)
    return split(picture.grid, {"y": down, "x": across})


def tiles_at_once(tiles: Iterable[tuple[Picture, Window]], bands: int, classes: int) -> int:
    most = 1.0
    for picture, tile in tiles:
        window = widen(tile, picture.grid, dict.fromkeys("yx", Reach(REACH, 1)))
        most = max(most, area_of(window) * _bytes_per_pixel(picture, bands, classes))
    return max(int(_WORKING_BYTES / most), 1)


def _bytes_per_pixel(picture: Picture, bands: int, classes: int) -> float:
    """Three floats of pooled texture, pyramids of the bands and the classes, and the input."""
    if picture.grid.get("z", 1) > 1:
        bands += _PLANES_OF_DEPTH
    return 4 * (3 + (bands + classes) * 4 / 3) + picture.channels * int(picture.data.itemsize)


def _tile_length(length: int, longest_window: float, multiple: int) -> int:
    if length <= longest_window:
        return length
    longest = max(round((longest_window - 2 * REACH) / multiple) * multiple, 256, multiple)
    return round_up(math.ceil(length / math.ceil(length / longest)), multiple)
