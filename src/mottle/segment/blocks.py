"""The painted parts of labels that are too large to hold."""

from collections import Counter
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mottle.compute.threads import run_all
from mottle.io.chunks import SIDE
from mottle.io.picture import Picture, Window, plane_of
from mottle.io.unread import shape_of
from mottle.segment.tiling import split

_MOST_BLOCKS = 160


class PaintedBlocks(NamedTuple):
    windows: list[Window]
    marks: NDArray[np.integer]  # (blocks, rows, columns), padded at the image's edge

    def tiles(self) -> list[tuple[Window, NDArray[np.integer]]]:
        sizes = [shape_of((window["y"], window["x"])) for window in self.windows]
        return [
            (w, m[:h, :n]) for w, m, (h, n) in zip(self.windows, self.marks, sizes, strict=True)
        ]


Paint = NDArray[np.integer] | PaintedBlocks  # classes from 1, and 0 where there is none


def blocks_of(grid: dict[str, int]) -> list[Window]:
    return split(grid, dict.fromkeys("yx", SIDE))


def painted_blocks(
    labels: Picture, known: list[Window] | None = None
) -> tuple[list[Window], Picture]:
    """The blocks that are not bare canvas, unless those are `known`, and a stack of them.

    Of very many it keeps an even sample, which has every value that occurs.
    """
    windows = known or blocks_of(labels.grid)
    contents = run_all(lambda window: _values_in(labels.part(window)), windows)
    plain = Counter(values for values in contents if len(values) == 1)
    canvas = plain.most_common(1)[0][0] if plain and not known else None
    painted = [k for k, values in enumerate(contents) if values != canvas] or [0]
    holders: dict[bytes, list[int]] = {}
    for k in painted:
        for value in contents[k]:
            holders.setdefault(value, []).append(k)
    quota = _MOST_BLOCKS if len(painted) <= _MOST_BLOCKS else _MOST_BLOCKS // len(holders) + 1
    lists = list(holders.values())[:_MOST_BLOCKS]
    kept = [windows[k] for k in sorted({k for own in lists for k in own[:: -(-len(own) // quota)]})]

    def padded(array: NDArray[Any], axes: str) -> NDArray[Any]:
        plane = plane_of(array, axes, {})
        room = [(0, SIDE - n) for n in plane.shape[:2]] + [(0, 0)] * (plane.ndim - 2)
        return np.pad(plane, room, "symmetric")

    parts, hidden = [labels.part(window) for window in kept], None
    if any(part.hidden is not None for part in parts):
        clear = np.zeros((SIDE, SIDE), bool)
        axes = "".join(labels.grid)
        hidden = np.array([clear if p.hidden is None else padded(p.hidden, axes) for p in parts])
    data = np.array([padded(part.data, part.axes) for part in parts])
    return kept, replace(labels, data=data, axes="zyxc"[: data.ndim], hidden=hidden)


def _values_in(block: Picture) -> frozenset[bytes]:
    """As bytes, so that NaN equals itself and a colour is one value."""
    pixels = np.ascontiguousarray(block.pixels({}))
    flat = pixels.view(f"u{pixels.itemsize}").reshape(-1, pixels.shape[2])
    starts = flat[np.append(True, (flat[1:] != flat[:-1]).any(axis=1))]
    return frozenset(np.unique(starts.view(f"V{starts[0].nbytes}"))[:_MOST_BLOCKS].tolist())
