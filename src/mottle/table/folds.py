"""Cross-validation. Each fold fits a whole estimator, so all its preprocessing is inside."""

import copy
import time
import warnings
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from sklearn import model_selection
from sklearn.base import clone

from mottle.compute.memory import Indices
from mottle.errors import MottleError
from mottle.estimator.supervised import read_classes
from mottle.stats.options import check_count
from mottle.table.models import size_of
from mottle.table.scores import Outcome
from mottle.table.task import Task


class Trial(NamedTuple):
    outcome: Outcome
    size: tuple[int, str] = (0, "")
    seconds: float = 0.0  # to fit and predict one fold; the median, which leaves out compiling


class Folds:
    def __init__(self, task: Task, count: int, seed: int) -> None:
        check_count(count, "folds", 2)
        self.groups, self.classes, self.truth = task.groups, None, task.target.to_numpy()
        if task.kind == "classes":
            self.classes, self.truth = read_classes(task.target, len(task.target))
        self.values, self.coded = task.values, np.flatnonzero(task.schema.level_counts()).tolist()
        self.splits = self._split(count, seed)

    def _split(self, count: int, seed: int) -> list[tuple[Indices, Indices]]:
        units = len(self.truth if self.groups is None else set(self.groups))
        if units < (4 if self.groups is None else 2):
            what = "rows" if self.groups is None else "groups"
            raise MottleError(f"There are too few {what} to test on ({units}); give more.")
        name = "KFold" if self.groups is None else "GroupKFold"
        if self.classes is not None:
            name, units = f"Stratified{name}", min(units, int(np.bincount(self.truth).max()))
        splitter = getattr(model_selection, name)(
            min(count, units), shuffle=True, random_state=seed
        )
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "The least populated class|The number of unique")
            splits = splitter.split(self.truth, self.truth, self.groups)
            return [(training, test) for training, test in splits if len(training) and len(test)]

    def baseline(self) -> Outcome:
        """Of always giving the commonest class, or the mean of the training rows."""
        predicted = np.empty_like(self.truth)
        for training, test in self.splits:
            is_number = self.classes is None
            predicted[test] = (
                self.truth[training].mean() if is_number else np.bincount(self.truth).argmax()
            )
        return Outcome(self.truth, predicted, self.classes, self.groups)

    def run(self, estimator: Any, step: Callable[[], None]) -> Trial:
        estimator = clone(estimator).set_params(categorical=self.coded)
        predicted, sizes, seconds = np.empty_like(self.truth), [], []
        for training, test in self.splits:
            known, asked = self.values[training], self.values[test]
            if self.classes is not None and not np.ptp(self.truth[training]):
                predicted[test] = self.truth[training[0]]  # all others are in the held-out groups
                continue
            start = time.perf_counter()
            model = copy.copy(estimator).fit(known, self.truth[training])
            predicted[test] = model.predict(asked)
            seconds.append(time.perf_counter() - start)
            sizes.append(size_of(model))
            step()
        if not sizes:
            raise MottleError("No class is in more than one group; give more groups of each.")
        outcome = Outcome(self.truth, predicted, self.classes, self.groups)
        return Trial(outcome, sorted(sizes)[len(sizes) // 2], float(np.median(seconds)))
