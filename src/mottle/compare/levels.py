"""The value of white, which PSNR, SSIM and quality are relative to."""

import math
from itertools import product

from mottle.compare.planes import Plane
from mottle.errors import MottleError

_WHITES = 1.0, 255.0, 1023.0, 4095.0, 16383.0, 65535.0
_CAMERA_WHITES = _WHITES[2:5]
_OVERSHOOT = 1.25  # of floats, as resizing and sharpening leave
# Values that use less than this share of a guessed scale are on some other one, such as kelvins.
_LEAST_USE = 1 / 16


def common_scale(first: Plane, second: Plane) -> tuple[float, float]:
    """The first image's peak, and the factor that brings the second's values into its units."""
    whites = _possible_whites(first)
    is_one_kind = len({(p.pixels.dtype.name, p.picture.bit_depth) for p in (first, second)}) == 1
    if is_one_kind and not (first.pixels.dtype.kind == "f" and whites[0] in (1, 255)):
        return whites[0], 1.0
    others = _possible_whites(second)
    if is_one_kind and {whites[0], others[0]} != {1, 255}:  # the two usual scales of floats
        return whites[0], 1.0
    if _sure_white(first) and _sure_white(second):
        has_mask = bool in (first.pixels.dtype, second.pixels.dtype)
        if has_mask and max(first.value_range()[1], second.value_range()[1]) <= 1:
            return 1.0, 1.0
        return whites[0], whites[0] / others[0]
    top, other_top = (max(map(abs, plane.value_range())) for plane in (first, second))
    stated = first.picture.bit_depth or second.picture.bit_depth
    is_alike = (
        stated and first.pixels.dtype == second.pixels.dtype and max(top, other_top) < 2**stated
    )
    if is_alike or not (top and other_top):
        return whites[0], 1.0
    choices = [(whites[0], 1.0)] + [
        (white, white / other)
        for white, other in product(whites, others)
        if _can_be_converted(first, white) and _can_be_converted(second, other)
    ]
    # Rounded, so that of nearly equal fits the first wins.
    return min(choices, key=lambda c: round(abs(math.log(c[1] * other_top / top)), 1))


def _can_be_converted(plane: Plane, white: float) -> bool:
    is_usual = white in _WHITES and (plane.pixels.dtype.kind != "f" or white not in _CAMERA_WHITES)
    return is_usual or white == _sure_white(plane)


def _sure_white(plane: Plane) -> float | None:
    pixels, bits = plane.pixels, plane.picture.bit_depth
    if bits is not None:
        if (top := plane.value_range()[1]) >= 2**bits:
            raise MottleError(
                f"{plane.name} has values up to {top:g}, too high for the stated {bits} bits; "
                "correct --bit-depth (bit_depth= in Python)."
            )
        return 2.0**bits - 1
    if pixels.itemsize == 1:
        return 1.0 if pixels.dtype == bool else 255.0
    if pixels.dtype.name == "uint16":
        sample = pixels[:: len(pixels) // 64 | 1]
        return 65535.0 if sample.any() and not (sample % 257).any() else None  # 8 bits, widened
    return None


def _possible_whites(plane: Plane) -> list[float]:
    """The likeliest first."""
    if white := _sure_white(plane):
        return [white]
    low, high = plane.value_range()
    span = (high - min(low, 0)) / (_OVERSHOOT if plane.pixels.dtype.kind == "f" else 1)
    whites = [white for white in _WHITES if white >= span]
    if high > low and not (whites and high - low >= _LEAST_USE * whites[0]):
        return [high - low, *whites]
    return whites or [abs(high)]
