"""Agglomerative clustering."""

from typing import Annotated, Literal

import numpy as np
from scipy.cluster.hierarchy import fcluster, is_valid_linkage, linkage

from mottle.cluster.base import Clustering, means_by_label
from mottle.cluster.linkage import compute_linkage
from mottle.compute.memory import Doubles, Indices
from mottle.errors import MottleError
from mottle.estimator.base import estimator, learned
from mottle.estimator.storage import Shaped, require

# All take time that grows as the square of the rows, and two keep every distance in memory.
MOST_ROWS = {"single": 200_000, "ward": 200_000, "complete": 30_000, "average": 30_000}


@estimator
class HierarchicalClustering(Clustering):
    """Merges the two nearest clusters until `n_clusters` are left.

    Args:
        linkage: How far apart two clusters are: by the scatter that merging them adds ("ward"), or
            by their rows' least, greatest or mean distance.

    Attributes:
        merges_: The whole hierarchy, as SciPy's `dendrogram` takes it.

    Example:
        >>> HierarchicalClustering(2, "single").fit_predict([[0], [1], [2], [9]]).tolist()
        [0, 0, 0, 1]
    """

    linkage: Literal["ward", "single", "complete", "average"] = "ward"
    merges_: Annotated[Doubles, Shaped("* *", empty=True)] = learned()

    def _check(self) -> None:
        super()._check()
        require(self.merges_.shape == (len(self.labels_) - 1, 4))
        require(not len(self.merges_) or is_valid_linkage(self.merges_))

    def _cluster(self, points: Doubles) -> tuple[Indices, Doubles]:
        if len(points) > (most := MOST_ROWS[self.linkage]):
            raise MottleError(
                f"{len(points):,} rows are past the limit of {most:,} for {self.linkage} linkage; "
                "use k-means or divisive clustering."
            )
        self.merges_, labels = np.empty((0, 4)), np.zeros(1, np.intp)
        if len(points) > 1:
            if self.linkage in ("ward", "single"):
                self.merges_ = compute_linkage(points, ward=self.linkage == "ward")
            else:
                self.merges_ = linkage(points, self.linkage)
            # Cut by the order of the merges: a cut by height cannot part merges that tie.
            in_order = self.merges_.copy()
            in_order[:, 2] = np.arange(len(in_order)) + 1
            labels = fcluster(in_order, len(points) - self.n_clusters, "distance") - np.intp(1)
        return labels, means_by_label(points, labels)
