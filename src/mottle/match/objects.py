"""One peak for each object."""

import math

import numpy as np
from numpy.typing import NDArray

from mottle.compute.jit import kernel
from mottle.compute.memory import Doubles, Indices


def distinct(corners: Doubles, shapes: Indices, correlations: Doubles) -> Indices:
    """Of boxes given best first, those that a better one does not account for.

    It does if they share more than half of the smaller box. It also does if the part that they
    share could give the weaker its correlation alone, which is how a peak's side lobes arise.
    """
    boxes = np.column_stack([corners, corners + shapes, correlations])
    # Boxes that meet lie in neighbouring cells. Each cell's kept boxes form a linked list.
    cells = np.ascontiguousarray(corners / np.maximum(shapes.max(axis=0), 16), np.intp) + 1
    last = np.full([cells[:, axis].max() + 2 for axis in (0, 1)], -1, np.int32)
    earlier, kept = np.empty(len(boxes), np.int32), np.zeros(len(boxes), bool)
    _keep(np.ascontiguousarray(boxes), cells, last, earlier, kept)
    return np.flatnonzero(kept)


@kernel
def _keep(
    boxes: Doubles,
    cells: Indices,
    last: NDArray[np.int32],
    earlier: NDArray[np.int32],
    kept: NDArray[np.bool_],
) -> None:
    for i in range(len(boxes)):
        top, left, bottom, right = boxes[i, 0], boxes[i, 1], boxes[i, 2], boxes[i, 3]
        row, column, alone = cells[i, 0], cells[i, 1], True
        for near in range(4, 13):  # its own cell first
            j = last[row + near // 3 % 3 - 1, column + near % 3 - 1]
            while alone and j >= 0:
                height = min(bottom, boxes[j, 2]) - max(top, boxes[j, 0])
                width = min(right, boxes[j, 3]) - max(left, boxes[j, 1])
                if height > 0 and width > 0:
                    other = (boxes[j, 2] - boxes[j, 0]) * (boxes[j, 3] - boxes[j, 1])
                    share = height * width / min((bottom - top) * (right - left), other)
                    alone = share <= 0.5 and boxes[i, 4] > 1.1 * math.sqrt(share) * boxes[j, 4]
                j = earlier[j]
        if alone:
            kept[i], earlier[i] = True, last[row, column]
            last[row, column] = i
