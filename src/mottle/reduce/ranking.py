"""Ranking columns by what they tell of the class, whatever classifier follows."""

from typing import Annotated, Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import xlogy
from sklearn.base import TransformerMixin

from mottle.compute.memory import Doubles, Indices
from mottle.estimator.base import Estimator, estimator, learned
from mottle.estimator.binning import bins_of, category_edges, quantile_edges
from mottle.estimator.calibration import some_rows
from mottle.estimator.parameters import Count
from mottle.estimator.storage import Shaped
from mottle.estimator.supervised import NeedsTarget, read_classes

_MOST_ROWS = 20_000
_SHUFFLED_VALUES = 8000  # enough to know the information that chance gives


@estimator
class FeatureRanking(NeedsTarget, TransformerMixin, Estimator):
    """Keeps the columns that tell most of the class. Numbers count only by their order.

    Args:
        k: How many columns to keep.
        skip_redundant: Whether each next column is the one that adds most to each chosen one, and
            not simply the next best.

    Attributes:
        scores_: Each column's mutual information with the class in bits, less what shuffled
            classes give.
        ranking_: The columns' places, best first.

    Example:
        >>> X = [[a, b, a] for a in (0, 1) for b in (0, 1) for _ in range(20)]
        >>> FeatureRanking(2).fit(X, [a + a * b for a, b, _ in X]).get_support().tolist()
        [True, True, False]
    """

    k: Count = 10
    skip_redundant: bool = True
    scores_: Annotated[Doubles, Shaped("columns")] = learned()
    ranking_: Annotated[Indices, Shaped("columns", among="columns")] = learned()

    def fit(self, X: Any, y: Any) -> Self:
        """Rank the columns of (rows, columns) by a class for each row."""
        values = self._start_fit(X)
        classes, codes = read_classes(y, len(values))
        sample = some_rows(len(values), _MOST_ROWS)
        # Few enough bins that the cells of two columns together still hold several rows a class.
        count = int(np.clip(np.sqrt(len(sample) / (5 * len(classes))), 3, 16))
        bins = [
            bins_of(column, category_edges(kinds) if kinds else quantile_edges(column, count))
            for column, kinds in zip(values[sample].T, self.schema_.level_counts(), strict=True)
        ]
        information = _Information(codes[sample])
        self.scores_ = np.array([information.of(column) for column in bins])
        chosen = self._chosen(bins, information) if self.skip_redundant else []
        by_score = np.argsort(-self.scores_, kind="stable")
        self.ranking_ = np.array([*chosen, *by_score[~np.isin(by_score, chosen)]], np.intp)
        return self

    def _chosen(self, bins: list[Indices], information: _Information) -> list[int]:
        """Fleuret's rule. A column's gain only falls, so only the leader's is kept up to date."""
        gains, compared = self.scores_.copy(), np.zeros(len(bins), int)
        chosen: list[int] = []
        while len(chosen) < min(self.k, len(bins)):
            leader = int(gains.argmax())
            if compared[leader] == len(chosen):
                chosen.append(leader)
                gains[leader] = -np.inf
                continue
            other = chosen[compared[leader]]
            both = information.of(bins[leader] * (bins[other].max() + 1) + bins[other])
            gains[leader] = min(gains[leader], both - self.scores_[other])
            compared[leader] += 1
        return chosen

    def get_support(self, indices: bool = False) -> NDArray[Any]:
        """Which columns are kept: as a mask, or as their places."""
        mask = np.isin(np.arange(self.n_features_in_), self.ranking_[: self.k])
        return np.flatnonzero(mask) if indices else mask

    def transform(self, X: Any) -> Any:
        """The kept columns, unchanged and in the order of training. A frame stays of its kind."""
        kept = self.get_support(indices=True)
        table = self.schema_.select(X, type(self).__name__)
        if not isinstance(table, pd.DataFrame):
            return table[:, kept]
        if not self.schema_.named:
            return table.iloc[:, kept].to_numpy()
        return (
            X[list(table.columns[kept])] if hasattr(type(X), "to_pandas") else table.iloc[:, kept]
        )

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[np.object_]:
        """The names of the kept columns."""
        names = self.schema_.names if input_features is None else input_features
        return np.asarray(np.array(names, object)[self.get_support()])


class _Information:
    def __init__(self, codes: Indices) -> None:
        rng, shuffles = np.random.default_rng(0), -(-_SHUFFLED_VALUES // len(codes))
        self.classes = int(codes.max()) + 1
        self.codes = codes
        self.shuffled = rng.permuted(np.tile(codes, (min(shuffles, 30), 1)), axis=1)

    def of(self, bins: Indices) -> float:
        """In bits. Only the joint counts change under a shuffle, so the margins cancel."""
        if bins.max() > len(bins):
            bins = pd.factorize(bins)[0]
        cells = bins * self.classes
        true, *chance = (
            xlogy(counts, counts).sum()
            for codes in (self.codes, *self.shuffled)
            for counts in [np.bincount(cells + codes)]
        )
        return float((true - np.mean(chance)) / len(bins) / np.log(2))
