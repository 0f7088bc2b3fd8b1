"""From an image's channels, of any type, to the float32 bands at the foot of a pyramid."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mottle.compute.jit import inlined, kernel
from mottle.compute.memory import Floats, Scratch
from mottle.compute.threads import run_rows
from mottle.compute.vectors import (
    LANES,
    broadcast,
    load,
    maximum,
    minimum,
    multiply_add,
    splat,
    store,
)
from mottle.features.planes import LEFT, Planes, mirror_edges

# Values are about 1. Clipping far above that keeps a wild pixel from overflowing its neighbours.
LARGEST_VALUE = 1e4

# Each further type would cost a compilation, so others are widened to one of these.
_KERNEL_TYPES = (np.uint8, np.uint16, np.float32)


class BandMap(NamedTuple):
    """`bands = mix @ ((channels - centre) * scale)`, in voxels that are `depth` pixels deep."""

    centre: NDArray[np.float64]
    scale: NDArray[np.float64]
    mix: Floats
    depth: float = 1.0


def to_bands(pixels: NDArray[Any], band_map: BandMap, scratch: Scratch, spare: int = 0) -> Planes:
    """Convert (rows, columns, channels), and leave some `spare` planes after the bands."""
    bands = Planes.take(scratch, len(pixels), len(band_map.mix) + spare, pixels.shape[1])
    fill_bands(pixels, band_map, bands, 0, scratch)
    return bands


def fill_bands(
    pixels: NDArray[Any], band_map: BandMap, bands: Planes, at: int, scratch: Scratch
) -> None:
    """Into the planes from `at` on."""
    height, width, channels = pixels.shape
    dtype = next((kind for kind in _KERNEL_TYPES if np.can_cast(pixels.dtype, kind)), np.float64)
    rows = np.require(pixels, dtype, ("C", "A")).reshape(height, width * channels)
    rows.flags.writeable = False  # Numba would compile twice for the two kinds of array

    def convert(first: int, end: int) -> None:
        scaled = scratch.take(channels, bands.data.shape[2])
        _convert(rows, *band_map[:3], scaled, bands.data, at, first, end)

    run_rows(convert, 0, height, width * channels * 0.4)


@inlined
def _scale_channel(
    row: NDArray[Any], channel: int, channels: int, centre: float, scale: float, out: Floats
) -> None:
    # In float64, so that a large offset does not swallow the detail. Unsigned indices spare the
    # check for negative ones, which would stop the loop from being vectorised.
    for x in range(len(row) // channels):
        out[x] = (row[np.uintp(x * channels + channel)] - centre) * scale


@kernel
def _convert(
    rows: NDArray[Any],
    centre: NDArray[np.float64],
    scale: NDArray[np.float64],
    mix: Floats,
    scaled: Floats,
    bands: Floats,
    at: int,
    first: int,
    end: int,
) -> None:
    channels = len(centre)
    width = rows.shape[1] // channels
    for y in range(first, end):
        for c in range(channels):
            # A constant stride vectorises, so the two common ones get their own copy of the loop.
            if channels == 1:
                _scale_channel(rows[y], c, 1, centre[c], scale[c], scaled[c])
            elif channels == 3:
                _scale_channel(rows[y], c, 3, centre[c], scale[c], scaled[c])
            else:
                _scale_channel(rows[y], c, channels, centre[c], scale[c], scaled[c])
        for band in range(len(mix)):
            for x in range(0, width, LANES):
                total = splat(0.0)
                for c in range(channels):
                    value = minimum(maximum(load(scaled, (c, x)), -LARGEST_VALUE), LARGEST_VALUE)
                    total = multiply_add(broadcast(mix, (band, c)), value, total)
                store(bands, (y, at + band, LEFT + x), total)
        mirror_edges(bands[y][at : at + len(mix)], width)
