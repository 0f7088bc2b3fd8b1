"""The most that one image may hold, checked against its header before any pixel is read."""

import math

from mottle.errors import MottleError

MOST_CHANNELS = 1024
MOST_LENGTH = 4_000_000  # along one axis
MOST_PLANES = 1_000_000
MOST_STREAMED_BYTES = 4 * 2**40
MOST_DECODED_BYTES = 16 * 2**30  # at once


def size_text(shape: tuple[int, ...]) -> str:
    return " × ".join(map(str, shape)) or "a single value"


def check_decoded_size(name: str, shape: tuple[int, ...], bytes_per_value: int) -> None:
    if math.prod(shape) * bytes_per_value > MOST_DECODED_BYTES:
        raise MottleError(
            f"{name} would be read as {size_text(shape)} at once, past the limit of "
            f"{MOST_DECODED_BYTES // 2**30} GiB; save it as a tiled TIFF or OME-Zarr and segment "
            "it from file to file."
        )


def check_streamed_size(name: str, shape: tuple[int, ...], axes: str, bytes_per_value: int) -> None:
    lengths = dict(zip(axes, shape, strict=True))
    sizes = {
        "channels": (lengths.get("c", 1), MOST_CHANNELS),
        "pixels along an axis": (max(shape), MOST_LENGTH),
        "planes": (lengths.get("t", 1) * lengths.get("z", 1), MOST_PLANES),
        "bytes": (math.prod(shape) * bytes_per_value, MOST_STREAMED_BYTES),
    }
    for what, (size, limit) in sizes.items():
        if size > limit:
            raise MottleError(
                f"{name} is {size_text(shape)}, with {size:,} {what} where the limit is {limit:,}; "
                "check its axes, or split it."
            )
