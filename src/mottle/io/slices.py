"""A folder of slices as one stack."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from mottle.errors import MottleError
from mottle.io.cache import Cache
from mottle.io.limits import size_text
from mottle.io.picture import Picture, with_nodata_hidden
from mottle.io.unread import Box, Piece, Reopened, Unread

_OPEN_FILE = 2**22  # as many bytes as a file that is kept open counts for


def numbered_order(paths: Sequence[Path]) -> list[Path]:
    """By the one number in which their names differ, so that 10 comes after 9."""
    numbers = [re.findall(r"[0-9]+", path.stem) for path in paths]
    patterns = {(re.sub(r"[0-9]+", "#", path.stem), path.suffix.lower()) for path in paths}
    columns = [list(map(int, column)) for column in zip(*numbers, strict=False)]
    varying = [column for column in columns if len(set(column)) > 1]
    if len(paths) == 1:
        return list(paths)
    if len(patterns) > 1 or len(varying) != 1 or len(set(varying[0])) < len(paths):
        raise MottleError(
            f"The files in {paths[0].parent} are not numbered slices; give them names that differ "
            "in one number and nothing else."
        )
    order, steps = np.argsort(varying[0]), np.diff(np.sort(varying[0]))
    if steps.max() > steps.min():
        raise MottleError(
            f"A slice seems to be missing after {paths[order[steps.argmax()]]}; add it, or number "
            "the files evenly."
        )
    return [paths[place] for place in order]


def stack_of(paths: Sequence[Path], read: Callable[[Path], Picture], axis: str) -> Picture:
    """Slices are read when they are needed, and must be like the first."""
    first, names, folder = read(paths[0]), [path.name for path in paths], paths[0].parent.absolute()
    if len(first.grid) > 2:
        raise MottleError(f"{paths[0]} is a stack itself; give a folder of single planes.")
    axes, shape, dtype = first.axes, first.data.shape, first.data.dtype
    palette, nodata, cache = first.palette, first.nodata, Reopened(Cache, folder)
    size = _OPEN_FILE if first.is_unread else max(first.data.nbytes, _OPEN_FILE // 64)

    def read_box(box: Box) -> Piece:
        parts = []
        for name in names[box[0]]:
            own = cache().get(name, size, partial(read, folder / name))
            if (own.axes, own.data.shape, own.data.dtype) != (axes, shape, dtype):
                raise MottleError(
                    f"{own.name} is {size_text(own.data.shape)} of {own.data.dtype} but {names[0]} "
                    f"is {size_text(shape)} of {dtype}; make the slices alike."
                )
            part = own.part(dict(zip(axes, box[1:], strict=True)))
            if own.palette is not None and palette is not None:
                used = np.unique(part.data)
                if (own.palette[used] != palette[used]).any():
                    raise MottleError(
                        f"{own.name} has another palette than {names[0]}; save them with one."
                    )
            parts.append(part if own.nodata == nodata and axis != "c" else with_nodata_hidden(part))
        pixels = np.array([part.data for part in parts], dtype)
        if all(part.hidden is None for part in parts):
            return pixels, None
        clear = np.zeros(tuple(parts[0].grid.values()), bool)
        hidden = np.array([clear if part.hidden is None else part.hidden for part in parts])
        return pixels, np.asarray(hidden.any(axis=0)) if axis == "c" else hidden

    data = Unread((len(names), *shape), dtype, read_box)
    return replace(first, data=data, axes=axis + axes, hidden=None, name=str(paths[0].parent))
