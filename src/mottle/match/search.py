"""The search of a whole image for one template."""

import math
from collections.abc import Callable, Iterable, Sequence

import numpy as np

from mottle.compute.memory import Doubles, Indices
from mottle.compute.threads import run_all
from mottle.match.matcher import Matcher
from mottle.match.objects import distinct
from mottle.match.stages import plan_stages, search_tile

# From distinct peaks, best first, and the share of the image that they come from, their p-values.
Judge = Callable[[Doubles, float], Doubles]

_PEAKS, _FEWEST_IN_A_TILE = 6000, 32  # that are kept at first
_CROWDED = 1 / 16  # of a tile's peaks: with more matches than this, some may have been left out
_SURE = 0.01  # of alpha, for an early stop: each look is another chance to err


class Search:
    def __init__(self, matcher: Matcher, stages: Sequence[int] | None, judge: Judge) -> None:
        self._matcher, self._stages, self._judge = matcher, stages, judge
        self._tiles, self._found = matcher.tiles(), list[Doubles]()
        # Room for a tile that is full of objects, and for chance's peaks between them.
        objects = math.prod(matcher.tile) // matcher.template.used.size
        self._deepest = max(3 * objects, _FEWEST_IN_A_TILE)
        self._depth = min(max(_PEAKS // len(self._tiles), _FEWEST_IN_A_TILE), self._deepest)

    def run(self, alpha: float, first: bool) -> Doubles:
        """Rows of (y, x, score, correlation, p-value) for the distinct peaks, best first."""
        matcher, count, done = self._matcher, len(self._tiles), 0
        while first and (end := 2 * done + 2) < count:
            peaks, done = self._look(matcher, range(done, end), self._depth, end / count), end
            if (sure := peaks[:, 4] <= _SURE * alpha).any():
                return peaks[sure]
        peaks = self._look(matcher, range(done, count), self._depth)
        if peaks[:, 4].min() > alpha and self._stages is None and (closer := matcher.closer()):
            peaks = self._look(matcher := closer, range(count), self._depth)
        rows, columns = (peaks[peaks[:, 4] <= alpha, :2].astype(np.intp) // matcher.tile).T
        matches = np.bincount(rows * -(-matcher.places[1] // matcher.tile[1]) + columns)
        if matcher.is_enclosed and self._stages is None and matches.sum() > 1 and not first:
            # The stages misplace smooth objects, and have time to correct only a few.
            self._stages = ()
            return self._look(matcher, np.flatnonzero(matches), self._deepest)
        crowded = np.flatnonzero(matches > _CROWDED * self._depth)
        if len(crowded) and self._depth < self._deepest and not first:
            return self._look(matcher, crowded, self._deepest)
        return peaks

    def _look(
        self, matcher: Matcher, tiles: Iterable[int], depth: int, share: float = 1.0
    ) -> Doubles:
        """Search some tiles, and judge all that has been found so far."""
        plan = plan_stages(matcher, self._stages)
        self._found += run_all(lambda k: search_tile(matcher, plan, self._tiles[k], depth), tiles)
        peaks = np.concatenate(self._found)
        peaks = peaks[_best_first(peaks)]
        peaks = peaks[distinct(peaks[:, :2], np.array([matcher.shape]), peaks[:, 3])]
        return np.column_stack([peaks, self._judge(peaks, share)])


def _best_first(peaks: Doubles) -> Indices:
    """Equal scores go in reading order."""
    order = np.argsort(-peaks[:, 2])
    rank = np.cumsum(np.diff(peaks[order, 2], prepend=np.inf) < 0)
    width = peaks[:, 1].max() + 1
    place = peaks[order, 0] * width + peaks[order, 1]
    return order.take(np.argsort(rank + place / (place.max() + 1)))
