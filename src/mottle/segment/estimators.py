"""Any classifier on scikit-learn's API, as the classifier of pixels.

Only a segmenter that has one imports this file, and scikit-learn with it.
"""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import special
from sklearn.base import BaseEstimator, clone, is_classifier

from mottle import learn, reduce
from mottle.compute.jit import kernel
from mottle.compute.memory import Doubles, Floats, Indices, Scratch, borrow_scratch
from mottle.compute.threads import run_all
from mottle.compute.vectors import LANES, load, store
from mottle.errors import MottleError, check_choice
from mottle.estimator.supervised import Classifier
from mottle.features.catalogue import Features
from mottle.features.planes import LEFT, Planes, mirror_all_edges
from mottle.features.pyramid import COARSEST_PIXEL, Pyramid
from mottle.features.sampling import at_octave, box_features, enlarged
from mottle.io.model_file import StoredModel
from mottle.learn.named import CLASSIFIERS
from mottle.network.weights import softmax
from mottle.segment.legend import Legend

_PIXELS_AT_ONCE, _VALUES_AT_ONCE = 2**14, 2**20
_STRIP = 32 * COARSEST_PIXEL
_TRIED = 500
_CONTRADICTED = 0.05  # the share of painted pixels whose evidence counts as too low


class PixelEstimator(NamedTuple):
    """`least_evidence` is what a rule network needs of some class, for a pixel to be known."""

    features: Features
    estimator: Any
    least_evidence: float | None = None
    by_scores: bool = False  # whether a foreign one's `decision_function` gives the log odds

    @property
    def classes(self) -> int:
        return len(self.estimator.classes_)

    @property
    def doubts(self) -> bool:
        """Whether it can decline a pixel."""
        rejects = isinstance(self.estimator, Classifier) and self.estimator.reject is not None
        return rejects or self.least_evidence is not None

    def probabilities(self, samples: Floats) -> Floats:
        return np.asarray(special.softmax(self.judge(samples.astype(float))[0], axis=1), np.float32)

    def judge(self, samples: Doubles) -> tuple[Doubles, NDArray[np.bool_]]:
        """(samples, classes) log odds, and which samples are declined."""
        if not isinstance(self.estimator, Classifier):
            log_odds = _foreign_log_odds(self.estimator, samples, self.by_scores)
            return log_odds, np.zeros(len(samples), bool)
        log_odds, declined = self.estimator.judge(samples)
        if self.least_evidence is not None:
            declined |= np.asfortranarray(log_odds).max(axis=1) < self.least_evidence
        return log_odds, declined

    def classify(
        self, pyramid: Pyramid, rows: slice, columns: slice, octave: int, scratch: Scratch
    ) -> Planes:
        """Class probabilities of a box, and if it `doubts`, a last plane of where it does.

        Where even its finest feature is coarser than the octave, it interpolates from there.
        """
        finest, count = max(self.features[0].octave, octave), self.classes + self.doubts
        ys, xs = at_octave(rows, finest - octave), at_octave(columns, finest - octave)
        planes = Planes.take(scratch, ys.stop - ys.start, count, xs.stop - xs.start)
        pixels = min(_PIXELS_AT_ONCE, _VALUES_AT_ONCE // len(self.features))
        step = pixels // min(planes.width, _STRIP) + 1

        def run(corner: tuple[int, int]) -> None:
            top, left = corner
            box = (
                slice(ys.start + top, min(ys.start + top + step, ys.stop)),
                slice(xs.start + left, min(xs.start + left + _STRIP, xs.stop)),
            )
            with borrow_scratch() as spare:
                samples = box_features(pyramid, self.features, *box, finest, spare)
                log_odds, declined = self.judge(samples.reshape(-1, len(self.features)))
                log_odds = np.ascontiguousarray(log_odds, float).reshape(*samples.shape[:2], -1)
                out, line = planes.data[top : top + step], spare.take(count, _STRIP)
                _write_probabilities(log_odds, line, out, LEFT + left)
                if self.doubts:
                    width = samples.shape[1]
                    out[:, -1, LEFT + left : LEFT + left + width] = declined.reshape(-1, width)

        lefts = range(0, planes.width, _STRIP)
        run_all(run, [(top, left) for top in range(0, len(planes.data), step) for left in lefts])
        for level in range(finest - octave - 1, -1, -1):
            ys, xs = at_octave(rows, level), at_octave(columns, level)
            planes = enlarged(planes, ys, xs, 0, scratch)
        mirror_all_edges(*planes)
        return planes

    def discovering(self, rows: Floats) -> PixelEstimator:
        """A copy that declines a pixel with less evidence than nearly all of these have."""
        evidence = self.estimator.log_evidence(rows).max(axis=1)
        return self._replace(least_evidence=float(np.quantile(evidence, _CONTRADICTED)) - 1e-9)

    def stored(self) -> StoredModel:
        kind = type(self.estimator)
        if _own_class(kind.__name__) is not kind:
            raise MottleError(
                f"A {kind.__name__} cannot be saved, since a model file holds no code; use this "
                "segmenter in memory, or choose a classifier of mottle.learn."
            )
        stored: StoredModel = self.estimator.to_stored()
        return stored._replace(settings=stored.settings | {"least_evidence": self.least_evidence})

    @classmethod
    def restored(cls, features: Features, stored: StoredModel) -> PixelEstimator:
        estimator = _own_class(stored.kind).from_stored(stored)
        least_evidence = stored.settings["least_evidence"]
        if estimator.n_features_in_ != len(features) or any(estimator.schema_.levels):
            raise ValueError("The classifier does not fit the features.")
        restored = cls(features, estimator, least_evidence and float(least_evidence))
        if restored.judge(np.zeros((1, len(features))))[0].shape != (1, restored.classes):
            raise ValueError("The classifier does not fit its classes.")
        return restored


@kernel
def _write_probabilities(log_odds: Doubles, line: Floats, out: Floats, start: int) -> None:
    """From (rows, columns, classes) to (rows, classes, columns)."""
    height, width, classes = log_odds.shape
    for y in range(height):
        for x in range(width):
            top = log_odds[y, x, 0]
            for k in range(1, classes):
                top = max(top, log_odds[y, x, k])
            for k in range(classes):
                line[k, x] = max(log_odds[y, x, k] - top, -100.0)
        softmax(line, classes, width)
        for k in range(classes):
            for x in range(0, width, LANES):
                store(out, (y, k, start + x), load(line, (k, x)))


def _own_class(name: str) -> Any:
    return next((getattr(own, name) for own in (learn, reduce) if name in own.__all__), None)


def _foreign_log_odds(estimator: Any, samples: Doubles, by_scores: bool) -> Doubles:
    if by_scores:
        scores = estimator.decision_function(samples)
        return np.column_stack([0 * scores, scores]) if scores.ndim == 1 else np.asarray(scores)
    if hasattr(estimator, "predict_proba"):
        return np.asarray(np.log(np.maximum(estimator.predict_proba(samples), 1e-9)))
    return np.where(estimator.predict(samples)[:, None] == estimator.classes_, 3.0, 0.0)


def _goes_by_scores(estimator: Any, samples: Doubles) -> bool:
    """Whether it has no probabilities, but a score for each class. Some score pairs of classes."""
    if hasattr(estimator, "predict_proba") or not hasattr(estimator, "decision_function"):
        return False
    best = _foreign_log_odds(estimator, samples, True).argmax(axis=1)
    return bool(
        np.mean(best == np.searchsorted(estimator.classes_, estimator.predict(samples))) > 0.95
    )


def as_estimator(classifier: Any, seed: int) -> Any:
    """A fresh copy of a classifier, or of the one with that name."""
    if isinstance(classifier, str):
        check_choice("classifier", classifier, CLASSIFIERS)
        made, unseeded = clone(CLASSIFIERS[classifier].estimator), 0
    elif isinstance(classifier, BaseEstimator) and is_classifier(classifier):
        made, unseeded = clone(classifier), None
    else:
        raise MottleError(
            f"{classifier!r} is not a classifier; give a name, or an instance of one of "
            "mottle.learn's or scikit-learn's, such as GaussianClassifier()."
        )
    seeds = [
        name
        for name, value in made.get_params().items()
        if name.endswith("random_state") and value == unseeded
    ]
    return made.set_params(**dict.fromkeys(seeds, seed % 2**32))


def fit_estimator(
    unfitted: Any,
    rows: Floats,
    targets: Indices,
    features: Features,
    names: list[str],
    legend: Legend,
) -> PixelEstimator:
    estimator, samples = clone(unfitted), rows.astype(float)
    if not isinstance(estimator, Classifier):
        try:  # by the painted values, which its options may name
            estimator.fit(samples, legend.label_values[targets])
            estimator.predict(samples[:_TRIED])
        except ValueError as error:
            raise MottleError(
                f"{type(estimator).__name__} cannot learn from these features "
                f"({' '.join(str(error).split())}); change its options, or choose another."
            ) from error
        return PixelEstimator(
            features, estimator, by_scores=_goes_by_scores(estimator, samples[:_TRIED])
        )
    estimator.fit(pd.DataFrame(samples, columns=names), targets)
    estimator.classes_ = np.array(legend.names, object)  # afterwards, or they would be sorted
    return PixelEstimator(features, estimator)


def best_features(rows: Floats, targets: Indices, count: int) -> Indices:
    """Their places, in order."""
    return np.asarray(reduce.FeatureRanking(count).fit(rows, targets).get_support(indices=True))
