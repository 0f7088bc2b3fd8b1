"""What neighbouring slices add to a plane: the first band blurred along z, and its derivatives.

Blurs are separable, so taking these down the plane's own pyramid gives an octave of the volume.
"""

import math
from collections.abc import Sequence

import numpy as np

from mottle.compute.jit import inlined, kernel
from mottle.compute.matrix import COLUMN_BLOCK, NO_FLOOR, add_product, fill_rows
from mottle.compute.memory import Floats, round_up
from mottle.compute.threads import run_rows
from mottle.compute.vectors import Vector, maximum, minimum, multiply_add, splat, sqrt
from mottle.features.catalogue import DEPTH_PLANES, VOLUME_OCTAVES
from mottle.features.planes import LEFT, Planes

_NARROWEST, _WIDEST = 1.0, 4.0  # in slices; however thick they are, the next ones count

# cos(acos(r) / 3) is very smooth in the root of 1 + r.
_ROOTS = np.linspace(0, 2**0.5, 50)
_THIRD_ANGLE = tuple(
    np.polyfit(_ROOTS, np.cos(np.arccos((_ROOTS**2 - 1).clip(-1, 1)) / 3), 6).tolist()
)


def _width(octave: int, depth: float) -> float:
    """The octave's blur in slices, for voxels that are `depth` pixels deep."""
    return min(max(math.sqrt((4**octave - 1) / 3) / depth, _NARROWEST), _WIDEST)


def depth_reach(depth: float) -> int:
    """In slices. An infinite depth makes a plane stand alone."""
    return 0 if math.isinf(depth) else math.ceil(2.5 * _width(VOLUME_OCTAVES - 1, depth))


def depth_taps(planes: Sequence[tuple[str, int]], depth: float) -> Floats:
    """(planes, slices). Derivatives are for a step of the octave's pixel, or of one slice."""
    offsets = np.arange(-depth_reach(depth), depth_reach(depth) + 1)
    taps = []
    for kind, octave in planes:
        width = _width(octave, depth)
        blur = np.exp(-0.5 * (offsets / width) ** 2)
        blur, step = blur / blur.sum(), max(min(2**octave / depth, 2 * width), 1)
        rise, bend = offsets * blur, (offsets**2 - offsets**2 @ blur) * blur
        exact = (
            blur,
            rise * step / (rise @ offsets or 1),
            bend * 2 * step**2 / (bend @ offsets**2 or 1),
        )
        taps.append(exact[DEPTH_PLANES.index(kind)])
    return np.array(taps, np.float32)


def fill_depth(slices: Planes, taps: Floats, out: Planes) -> None:
    """Into the last planes of `out`."""
    columns, zeros = round_up(LEFT + out.width + 3, COLUMN_BLOCK), np.zeros(len(taps), np.float32)
    run_rows(
        lambda a, b: _filter(slices.data[a:b], taps, zeros, columns, out.data[a:b]),
        0,
        len(out.data),
        0.05 * taps.size * out.width,
    )


@kernel
def _filter(slices: Floats, taps: Floats, zeros: Floats, columns: int, out: Floats) -> None:
    for y in range(len(out)):
        own = out[y][out.shape[1] - len(taps) :]
        fill_rows(own, zeros, columns)
        add_product(own, taps, slices[y], columns, NO_FLOOR)


@inlined
def extreme_eigenvalue(matrix: tuple[Vector, ...], sign: float) -> Vector:
    """Of a symmetric matrix: the highest, or with a negative sign the lowest."""
    xx, yy, zz, xy, xz, yz = matrix
    mean = (xx + yy + zz) * (1 / 3)
    a, b, c = xx - mean, yy - mean, zz - mean
    size = sqrt((a * a + b * b + c * c + (xy * xy + xz * xz + yz * yz) * 2.0) * (1 / 6) + 1e-16)
    determinant = a * (b * c - yz * yz) - xy * (xy * c - yz * xz) + xz * (xy * yz - b * xz)
    root = sqrt(minimum(maximum(determinant * (0.5 * sign) / (size * size * size) + 1.0, 0.0), 2.0))
    cosine = splat(0.0)
    for term in _THIRD_ANGLE:
        cosine = multiply_add(cosine, root, term)
    return multiply_add(size * cosine, 2.0 * sign, mean)
