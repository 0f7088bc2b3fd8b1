"""Filling pixels that have no data, so that their neighbours look as they would without a gap."""

import numpy as np
from numpy.typing import NDArray

from mottle.compute.jit import kernel
from mottle.compute.memory import Floats
from mottle.features.planes import Planes, mirror_all_edges

_DEPTH = 48  # deeper into a gap, pixels get the bands' centre value
FILL_REACH = 2 * _DEPTH


def fill_gaps(bands: Planes, missing: NDArray[np.bool_]) -> None:
    """Mirror the image into each gap from the nearest edge along a row or column.

    A mirror carries texture on; a constant would add an edge, and interpolation a smooth patch.
    """
    # 0 for a pixel with data; else the distance to the nearest one found so far.
    distance = np.zeros((missing.shape[0], missing.shape[1] + 1), np.uint8)[:, :-1]
    distance[missing] = _DEPTH + 1
    pixels = bands.pixels.transpose(0, 2, 1)
    pixels[missing] = 0
    for image, far in (pixels, distance), (pixels.transpose(1, 0, 2), distance.T):
        _mirror_rightwards(image, far)
        _mirror_rightwards(image[:, ::-1], far[:, ::-1])
    mirror_all_edges(*bands)


@kernel
def _mirror_rightwards(pixels: Floats, distance: NDArray[np.uint8]) -> None:
    for y in range(distance.shape[0]):
        edge = -_DEPTH - 1
        for x in range(distance.shape[1]):
            if distance[y, x] == 0:
                edge = x
            elif x - edge < distance[y, x]:
                distance[y, x] = x - edge
                source = 2 * edge + 1 - x
                if source < 0 or distance[y, source] != 0:
                    source = edge
                for band in range(pixels.shape[2]):
                    pixels[y, x, band] = pixels[y, source, band]
