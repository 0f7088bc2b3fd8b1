"""From a picture to the pyramid of a tile's surroundings."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mottle.compute.memory import Floats, Indices, Scratch
from mottle.features.bands import BandMap, fill_bands, to_bands
from mottle.features.catalogue import Features
from mottle.features.depth import depth_reach, depth_taps, fill_depth
from mottle.features.gaps import FILL_REACH, fill_gaps
from mottle.features.layout import Plane, layout_for
from mottle.features.planes import Planes, blur_reach, mirror_all_edges
from mottle.features.pyramid import COARSEST_PIXEL, REACH, Pyramid, build_pyramid
from mottle.features.sampling import sample_features
from mottle.io.picture import Picture, Window
from mottle.segment.tiling import Reach, widen


class TileView(NamedTuple):
    """A tile's surroundings, ready to be classified."""

    window: Window
    pyramid: Pyramid
    missing: NDArray[np.bool_] | None  # over the window

    def sample(self, features: Features, ys: Indices, xs: Indices) -> Floats:
        """(pixels, features), at places in the image."""
        top, left = self.window["y"].start, self.window["x"].start
        return sample_features(self.pyramid, features, ys - top, xs - left)


def in_plane(margin: int, row_step: int = COARSEST_PIXEL) -> dict[str, Reach]:
    return {"y": Reach(margin, row_step), "x": Reach(margin, COARSEST_PIXEL)}


def widest_window(tile: Window, grid: Mapping[str, int], smoothing: int, depth: float) -> Window:
    """All that a tile's result can depend on."""
    along_z = {"z": Reach(depth_reach(depth), 1)} if "z" in grid else {}
    return widen(tile, grid, in_plane(REACH + blur_reach(smoothing) + FILL_REACH) | along_z)


def view_tile(
    picture: Picture,
    tile: Window,
    band_map: BandMap,
    features: Features,
    smoothing: int,
    scratch: Scratch,
) -> TileView:
    margin, count = REACH + blur_reach(smoothing), len(band_map.mix)
    for extra in 0, FILL_REACH:  # only a window with gaps needs the context that fills them
        window = widen(tile, picture.grid, in_plane(margin + extra))
        pixels, missing = picture.read(window)
        if missing is None:
            break
    layout = layout_for(features, count)
    deep = layout.planes[0][count:]
    bands = to_bands(pixels, band_map, scratch, len(deep))
    if missing is not None:
        fill_gaps(bands, missing)
    if deep:
        _add_other_slices(picture, window, band_map, deep, bands, scratch)
    return TileView(window, build_pyramid(bands, layout, scratch), missing)


def _add_other_slices(
    picture: Picture,
    window: Window,
    band_map: BandMap,
    planes: tuple[Plane, ...],
    bands: Planes,
    scratch: Scratch,
) -> None:
    """The stack is mirrored at its ends. Where another slice has no data, this one stands in."""
    taps, length = depth_taps(planes, band_map.depth), picture.grid.get("z", 1)
    here, reach = window.get("z", slice(0, 1)).start, taps.shape[1] // 2
    first, end = max(here - reach, 0), min(here + reach + 1, length)
    sources = np.pad(
        np.arange(first, end), (first - here + reach, here + reach + 1 - end), "reflect"
    )
    merged = taps @ (sources[:, None] == np.arange(first, end)).astype(np.float32)
    slices = Planes.take(scratch, len(bands.data), end - first, bands.width)
    first_band = band_map._replace(mix=band_map.mix[:1])
    for place, z in enumerate(range(first, end)):
        if z == here:
            slices.pixels[:, place] = bands.pixels[:, 0]
            continue
        pixels, missing = picture.read({**window, "z": slice(z, z + 1)})
        fill_bands(pixels, first_band, slices, place, scratch)
        if missing is not None:
            np.copyto(slices.pixels[:, place], bands.pixels[:, 0], where=missing)
    mirror_all_edges(*slices)
    fill_depth(slices, merged, bands)
