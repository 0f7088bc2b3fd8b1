"""Speed of the four linkages on narrow and wide tables, beside fastcluster and SciPy."""

import fastcluster
import numpy as np
from measuring import timed
from scipy.cluster import hierarchy
from tabulating import print_header, print_row

from mottle.cluster import HierarchicalClustering

SHAPES = (10_000, 16), (5000, 300), (2000, 5000)


def generate_points(row_count, column_count):
    """Return rows drawn from twelve overlapping Gaussians."""
    rng = np.random.default_rng(0)
    centers = rng.normal(size=(12, column_count))
    return rng.normal(centers[rng.integers(12, size=row_count)])


def compare_linkage(method, points):
    """Print one row of times. fastcluster's is that of its faster routine."""
    model = HierarchicalClustering(2, method).fit(points[:9])  # compiles
    seconds = timed(model.fit, points)[1]
    expected, scipy_seconds = timed(hierarchy.linkage, points, method)
    np.testing.assert_allclose(model.merges_, expected)
    routines = [fastcluster.linkage, *[fastcluster.linkage_vector] * (method in ("ward", "single"))]
    fastcluster_seconds = min(timed(routine, points, method)[1] for routine in routines)
    times = (f"{value:.2f}" for value in (seconds, fastcluster_seconds, scipy_seconds))
    ratio = min(fastcluster_seconds, scipy_seconds) / seconds
    print_row(method, "{:,} × {:,}".format(*points.shape), *times, f"{ratio:.1f}×")


def main():
    print_header("linkage", "table", "Mottle, s", "fastcluster, s", "SciPy, s", "ratio", words=2)
    for method in "ward", "single", "complete", "average":
        for shape in SHAPES:
            compare_linkage(method, generate_points(*shape))


if __name__ == "__main__":
    main()
