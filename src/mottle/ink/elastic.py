"""The default recogniser: a shortlist by maps, then a close fit of each example on it."""

import math
from collections.abc import Sequence

import numpy as np

from mottle.compute.blas import serial_blas
from mottle.compute.memory import Doubles, Floats, Indices
from mottle.compute.threads import run_all
from mottle.ink.distortion import distorted, partly_joined
from mottle.ink.figures import Figures
from mottle.ink.fitting import BENT_COST, COST, JUMPS, PAIRS, measure
from mottle.ink.rarity import is_rare
from mottle.ink.shortlist import Groups, View
from mottle.ink.strokes import Inks, Label

_COPIES = 1500
_COPY_POINTS = 400  # so that a few dense examples are not copied fifty times in full
_JOINED = 0.15

# How many labels each view lists at first, and how many if the best of those is in doubt.
_SHORT, _LONG = (16, 10), (96, 32)
_DOUBT = 2.0  # log odds
_RARE = -3.0  # likewise

# Weights from logistic regression, in the order of `fitting`'s measurements: for choosing among
# examples, and for the log odds that the chosen one is right at all. Those also depend on its
# lead over the next label.
_CHOICE = np.array([-2.4, -6.7, 4.7, -1.7, -35.0])
_BELIEF = np.array([0.0, -1.52, 0.49, 0.0, -8.9])
_PRIOR, _LEAD, _LONGEST_LEAD = 1.8, 0.42, 12.0


class Elastic:
    def __init__(self, examples: Inks, classes: Indices, labels: list[Label]) -> None:
        random, count = np.random.default_rng(0), min(_COPIES, 50 * len(classes))
        originals = np.arange(count) * len(classes) // count
        copies = examples.thinned(_COPY_POINTS).select(originals)
        copies = partly_joined(distorted(copies, random), _JOINED, random)
        with serial_blas():
            self._views = run_all(
                lambda lifts: View(examples, lifts, copies, originals), (0.0, 1.0)
            )
        self._classes, self._groups = classes, Groups(classes)
        self._priors = _RARE * np.array([is_rare(label) for label in labels])[classes]

    def shortlist(self, strokes: Sequence[Doubles]) -> Indices:
        seen = zip(self._seen(strokes), _LONG, strict=True)
        return np.concatenate([self._groups.best(likeness, n) for (_, likeness), n in seen])

    def scores(self, strokes: Sequence[Doubles], k: int) -> tuple[Indices, Doubles]:
        """Some examples of k labels or more, and the log odds of each against none of them."""
        seen = self._seen(strokes)
        chosen, measured, done = np.empty(0, np.intp), np.empty((0, len(_CHOICE))), [0, 0]
        for counts in _SHORT, _LONG:
            for place, (figure, likeness) in enumerate(seen):
                listed = self._groups.best(likeness, max(counts[place], k))[done[place] :]
                if len(listed):
                    least = float(measured[:, COST].min(initial=np.inf))
                    more = measure(figure, self._views[place].figures, listed, least)
                    chosen, measured = np.append(chosen, listed), np.concatenate([measured, more])
                    done[place] += len(listed)
            log_odds = _log_odds(measured, self._classes[chosen], self._priors[chosen])
            if log_odds.max() > _DOUBT:
                break
        return chosen, log_odds

    @staticmethod
    def probabilities(log_odds: Doubles) -> tuple[Doubles, bool]:
        """Of each label, the best first; and whether the ink is more likely than not one."""
        shares = np.exp(log_odds - np.logaddexp.reduce(log_odds, initial=0.0))
        return shares, bool(shares.sum() > 0.5)

    def _seen(self, strokes: Sequence[Doubles]) -> list[tuple[Floats, Floats]]:
        """In each view, the ink's figure and its likeness to every example."""
        ink = Inks.of([strokes])
        figures = [Figures.of(ink, view.lifts) for view in self._views]
        return [
            (f.vertices, view.likeness(f)) for f, view in zip(figures, self._views, strict=True)
        ]


def _log_odds(measured: Doubles, classes: Indices, priors: Doubles) -> Doubles:
    # Costs are sums over strokes, so they differ more by chance where there are more.
    noise = math.sqrt(max(measured[:, BENT_COST].min(), 0) + 2)
    evidence = measured.copy()
    evidence[:, [COST, BENT_COST, PAIRS]] /= noise
    evidence[:, JUMPS] **= 0.5
    choice = evidence @ _CHOICE + priors
    best = choice.argmax()
    choice -= choice[best]
    lead = -choice[classes != classes[best]].max(initial=-_LONGEST_LEAD)
    return np.asarray(choice + _PRIOR + evidence[best] @ _BELIEF + _LEAD * lead)
