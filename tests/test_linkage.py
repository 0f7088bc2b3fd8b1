"""Hierarchical clustering against SciPy and against the definition of Ward's criterion."""

from itertools import combinations

import numpy as np
import pytest
from samples import blobs
from scipy.cluster.hierarchy import cophenet, cut_tree, is_valid_linkage, linkage
from sklearn.metrics import adjusted_rand_score

from mottle import MottleError
from mottle.cluster import HierarchicalClustering


def compute_merges(points, method):
    return HierarchicalClustering(1, method).fit(points).merges_


@pytest.mark.parametrize("method", ["single", "complete", "average", "ward"])
def test_linkage_agrees_with_scipy(method):
    X, _ = blobs()
    model, expected = HierarchicalClustering(4, method).fit(X), linkage(X, method)
    assert np.allclose(model.merges_, expected)
    assert adjusted_rand_score(model.labels_, cut_tree(expected, 4)[:, 0]) == 1


@pytest.mark.parametrize("method", ["single", "ward"])
@pytest.mark.parametrize("shape", [(2, 1), (3, 2), (15, 3), (16, 1), (17, 7), (200, 50), (999, 2)])
@pytest.mark.parametrize(("scale", "offset"), [(1, 0), (1e-30, 0), (1e15, 0), (1, 1e6)])
def test_any_shape_and_scale_agrees_with_scipy(method, shape, scale, offset):
    X = np.random.default_rng(0).normal(offset, scale, shape)
    original = X.copy()
    np.testing.assert_allclose(compute_merges(X, method), linkage(X, method), rtol=1e-7)
    np.testing.assert_array_equal(X, original)


def test_a_chain_through_every_point_agrees_with_scipy():
    X = 1.1 ** np.arange(200)[:, None]
    np.testing.assert_allclose(compute_merges(X, "ward"), linkage(X, "ward"))


@pytest.mark.parametrize("seed", range(5))
def test_single_linkage_with_ties_has_scipys_cophenetic_distances(seed):
    X = np.random.default_rng(seed).integers(6, size=(100, 3)) * 0.1
    np.testing.assert_allclose(cophenet(compute_merges(X, "single")), cophenet(linkage(X)))


@pytest.mark.parametrize("seed", range(5))
def test_ward_with_ties_always_merges_a_cheapest_pair(seed):
    X = np.random.default_rng(seed).integers(3, size=(30, 3)) * 0.1
    merges, clusters = compute_merges(X, "ward"), {row: [row] for row in range(len(X))}

    def compute_cost(first, second):
        parts = clusters[first], clusters[second], clusters[first] + clusters[second]
        scatters = [np.square(X[rows] - X[rows].mean(axis=0)).sum() for rows in parts]
        return scatters[2] - scatters[0] - scatters[1]

    assert is_valid_linkage(merges)
    for node, (first, second, height, size) in enumerate(merges, len(X)):
        min_cost = min(compute_cost(*pair) for pair in combinations(clusters, 2))
        assert [compute_cost(first, second), height**2 / 2] == pytest.approx([min_cost] * 2)
        clusters[node] = clusters.pop(first) + clusters.pop(second)
        assert len(clusters[node]) == size


def test_too_many_rows_for_linkage_are_refused():
    with pytest.raises(MottleError, match="limit of 30,000"):
        HierarchicalClustering(2, "average").fit(np.zeros((30_001, 1)))
