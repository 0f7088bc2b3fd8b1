"""The rows and columns of a large template that stand for it, except in its final score."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mottle.compute.memory import Indices
from mottle.match.blocks import Flags

_BAND = 32  # pixels, in whole blocks
_LONGEST_WHOLE, _FEWEST_BANDS, _THINNING = 200, 4, 4


class Excerpt(NamedTuple):
    """Bands across and down. Lines that run along them stay as long as they can."""

    rows: Indices
    columns: Indices

    @classmethod
    def of(cls, detail: NDArray[Any]) -> Excerpt:
        """Where some (planes, rows, columns) have most energy, but not all in one place."""
        rows, columns = map(np.arange, detail.shape[1:])
        if len(rows) > _LONGEST_WHOLE:
            rows = _bands(np.einsum("cyx,cyx->y", detail, detail))
        if len(columns) > _LONGEST_WHOLE:
            columns = _bands(np.einsum("cyx,cyx->x", part := detail[:, rows], part))
        return cls(rows, columns)

    def cut(self, planes: NDArray[Any]) -> NDArray[Any]:
        """From (..., rows, columns)."""
        for axis, kept in enumerate(self, -2):
            planes = planes.take(kept, axis) if len(kept) < planes.shape[axis] else planes
        return planes

    def cut_pairs(self, pairs: Flags, lag: int) -> Flags:
        """Without the differences that would join two bands."""
        across, down = (np.roll(kept, -lag) - kept == lag for kept in self[::-1])
        return np.array([self.cut(pairs[0]) & across, self.cut(pairs[1]) & down[:, None]])


def is_large(shape: tuple[int, ...]) -> bool:
    return max(shape) > _LONGEST_WHOLE


def _bands(energies: NDArray[Any]) -> Indices:
    merits = np.add.reduceat(energies, np.arange(0, len(energies), _BAND))
    merits *= 1 + 3 * (np.arange(len(merits)) * 0.618034 % 1)
    chosen = np.sort(np.argsort(-merits)[: max(len(merits) // _THINNING, _FEWEST_BANDS)])
    lines = (chosen[:, None] * _BAND + np.arange(_BAND)).ravel()
    return np.asarray(lines[lines < len(energies)])
