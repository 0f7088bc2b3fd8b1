"""P-values for a whole search, calibrated to the image.

A peak is weighed in two ways: by its `Likeness` to the template, and by how far it stands above the
image's other peaks, which show what chance can do there. The first alone would report every letter
that resembles the one sought, and the second alone any blob on a blank.
"""

import math

import numpy as np

from mottle.compute.memory import Doubles, Indices
from mottle.match.likeness import NEAR_COPY, Likeness
from mottle.match.matcher import FINEST, Matcher

_TAIL, _SHORTEST_TAIL = 24, 8  # peaks that a tail is fitted to
_CROWD = 8  # more look-alikes than this are the image's own pattern, unless they stand out
_DEEP = 1.2  # widens a tail that starts deeper, since the peaks above it come from heavier ones
_LEAST_LOG_P = -690.0  # about 1e-300
_NEAR_MISS = 1.2  # in height, below an exact copy: about five pixels
_RIVALS, _USUAL_RIVAL = 5, 0.7  # their log p, as a share of that which the best of all tries has
_BEYOND_DOUBT = 1e-12
_WAYS = 2  # to pass, which share the error rate
_LENIENCE = 0.7  # the power of the number of places that counts against an outlier's likeness


def outlier_p_values(heights: Doubles, places: float, alpha: float) -> Doubles:
    """Of the first few peaks, given highest first, that stand above the tail of the next ones.

    The tail is exponential, and the p-value allows for its scale being estimated. Many objects
    would hide one another, so the tail starts ever deeper, until half of those above it stand out.
    """
    # Copies of one thing are one draw of chance.
    new = np.diff(heights, prepend=np.inf) < -1e-6
    levels, depth = heights[new], 1
    while len(tail := levels[depth : depth + max(_TAIL, 2 * depth) + 1]) > _SHORTEST_TAIL:
        count, base = len(tail) - 1, tail[-1]
        # No tail is steeper than that of as many independent Gaussian scores as there are places.
        scale = max(float(tail[:-1].mean() - base), base / (2 * math.log(places + 1)))
        scale *= _DEEP if depth > 1 else 1
        p_values = (count + 1) * (1 + (levels[:depth] - base) / (count * scale)) ** -count
        if p_values[depth // 2] <= alpha:
            p_values = np.maximum(p_values, p_values[depth // 2])[p_values <= alpha]
            level_of = np.cumsum(new) - 1
            return np.asarray(p_values[level_of[level_of < len(p_values)]])
        depth = 2 * depth + 1
    return np.empty(0)


class _Weighing:
    """The peaks, taken a group at a time from the best down."""

    def __init__(self, matcher: Matcher, peaks: Doubles, alpha: float, share: float) -> None:
        self.corners, self.correlations = peaks[:, :2], peaks[:, 3]
        self.heights, inexact = matcher.heights(peaks[:, 2]), peaks[:, 3] < 1 - 1e-9
        # An exact copy of a plain binary shape is sure, unless near misses show it to be luck.
        lucky = inexact[0] or (self.heights[inexact] > self.heights[0] - _NEAR_MISS).any()
        self.likeness = Likeness(matcher, matcher.resolution if lucky else FINEST)
        self.places, self.alpha, self.share = math.prod(matcher.places), alpha, share
        self.p_values, self._log_p = np.ones(len(peaks)), np.full(len(peaks), np.nan)

    def by_likeness(self, group: Indices, power: float = 1.0) -> Doubles:
        """Likeness falls with the score, so the rest get 1 once a whole batch has failed."""
        out, done = np.ones(len(group)), 0
        while len(batch := group[done : 2 * done + _CROWD]):
            new = batch[np.isnan(self._log_p[batch])]
            self._log_p[new] = self.likeness.log_p(self.corners[new])
            log_p = self._log_p[batch] + power * math.log(_WAYS * self.places)
            out[done : done + len(batch)] = np.exp(log_p.clip(_LEAST_LOG_P, 0))
            if out[done:].min() > self.alpha:
                break
            done += len(batch)
        return out

    def between(self, start: int, end: float = math.inf) -> Indices:
        return np.arange(start, int(min(end, len(self.heights))))

    def accept(self, group: Indices, p_values: Doubles) -> bool:
        """Once there are several matches, a weaker group must not be copies of something else."""
        passed, several = group[p_values <= self.alpha], (self.p_values <= self.alpha).sum() > 1
        if several and len(passed) > 1 and self.likeness.are_another_pattern(self.corners[passed]):
            return False
        self.p_values[group] = p_values
        return len(passed) > 0

    def outliers_from(self, start: int) -> tuple[Indices, Doubles]:
        """The next group that stands out. It needs less likeness than it would alone."""
        allowance = _WAYS / self.share
        found = outlier_p_values(self.heights[start:], self.places, self.alpha / allowance)
        group = self.between(start, start + len(found))
        both = np.maximum(allowance * found, self.by_likeness(group, _LENIENCE))
        return group, np.minimum(both, self.by_likeness(group))

    def others_from(self, start: int) -> Indices:
        """The peaks that may pass on their likeness alone."""
        for end in range(start + 2, start + _CROWD + 3, 2):
            if not (self.by_likeness(self.between(end - 2, end)) <= self.alpha).any():
                return self.between(start, end)
        third = start + (len(self.heights) - start) // 3
        if np.median(self.by_likeness(self.between(third, third + 5))) <= self.alpha:
            return self.between(start)  # the image is tiled with the object
        end = start
        while len(group := self.between(end, end + _CROWD)) and not self._ends_a_crowd(group):
            end += _CROWD
        near_copies = start + np.flatnonzero(self.correlations[start:] > NEAR_COPY)
        return np.union1d(self.between(start, end), near_copies)

    def against_rivals(self, group: Indices) -> Doubles:
        """By likeness, discounted if the next peaks have more of it than chance gives in general.

        Lines of print do, since they all agree in their rows.
        """
        p_values, log_tries = self.by_likeness(group), math.log(_WAYS * self.places)
        passed = group[p_values <= self.alpha]
        if not len(passed) or p_values[p_values <= self.alpha].max() < _BEYOND_DOUBT:
            return p_values
        rivals = self.between(passed[-1] + 1, passed[-1] + 1 + _RIVALS)
        if len(rivals) < _RIVALS:
            return p_values
        self.by_likeness(rivals)
        excess = max(-np.median(self._log_p[rivals]) / (_USUAL_RIVAL * log_tries), 1)
        discounted = np.exp((self._log_p[group] / excess + log_tries).clip(max=0))
        return np.asarray(np.fmax(p_values, discounted))

    def _ends_a_crowd(self, group: Indices) -> bool:
        passed = group[self.by_likeness(group) <= self.alpha]
        return not len(passed) or self.likeness.are_another_pattern(self.corners[passed])


def p_values(matcher: Matcher, peaks: Doubles, alpha: float, share: float = 1.0) -> Doubles:
    """Of distinct peaks, as rows of (y, x, score, correlation), best first.

    Those above `alpha` may be given as 1. `share` is how much of the image has been searched.
    """
    weighing, start = _Weighing(matcher, peaks, alpha, share), 0
    while weighing.accept(*(outliers := weighing.outliers_from(start))):
        start += len(outliers[0])
    others = weighing.others_from(start)
    weighing.accept(others, np.minimum(weighing.against_rivals(others), weighing.p_values[others]))
    return weighing.p_values
