import numpy as np
import pandas as pd
import polars as pl
import pytest
from samples import blobs, plants
from scipy.spatial.distance import cdist, pdist
from sklearn.cluster import BisectingKMeans, KMeans
from sklearn.datasets import load_digits
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.metrics import adjusted_rand_score, mutual_info_score
from sklearn.neighbors import KNeighborsClassifier
from threadpoolctl import threadpool_limits

from mottle import MottleError, cluster, learn, reduce
from mottle.cluster.lloyd import settled
from mottle.compute.distances import pack
from mottle.estimator.binning import bins_of


@pytest.mark.parametrize("classes", [2, 5])
def test_condensing_random_classes_keeps_every_row_right(classes):
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(400, 3)), rng.integers(classes, size=400)
    kept = reduce.Condensing().fit_resample(X, y)
    assert len(kept[0]) < 400
    assert KNeighborsClassifier(1).fit(*kept).score(X, y) == 1


def test_condensing_drops_most_of_well_parted_classes_and_ends_on_contradictions():
    X, y = blobs(1000, apart=5)
    assert len(reduce.Condensing().fit(X, y).sample_indices_) < 30
    assert reduce.Condensing().fit([[0], [0], [5], [5]], [0, 1, 1, 1]).predict([[5]]) == [1]


@pytest.mark.parametrize("agreement", ["majority", "all"])
def test_editing_is_a_vote_of_the_other_rows(agreement):
    X, y = blobs(300, apart=0.7)
    votes = np.eye(3)[y[cdist(X, X).argsort(axis=1)[:, 1:6]]].sum(axis=1)
    own, rival = votes[np.arange(300), y], (votes * (1 - np.eye(3)[y])).max(axis=1)
    wanted = np.flatnonzero(own > rival if agreement == "majority" else own == 5)
    assert np.array_equal(reduce.Editing(5, agreement).fit(X, y).sample_indices_, wanted)


def test_editing_loses_no_class_and_returns_frames():
    table = plants()
    y = table.pop("species").where(table.index != 7, "orchid")
    rows, classes = reduce.Editing(standardize=True).fit_resample(table, y)
    assert "orchid" in set(classes)
    assert rows.equals(table.loc[classes.index])


def test_code_vectors_are_rows_in_the_tables_units():
    table = plants()
    y = table.pop("species")
    model = reduce.VectorQuantizer(1, by_class=True, standardize=True).fit(table, y)
    wanted = table.groupby(y).agg({"height": "mean", "soil": lambda soil: soil.mode()[0]})
    assert list(model.code_classes_) == list(wanted.index)
    assert np.allclose(model.codebook_["height"], wanted["height"])
    assert list(model.codebook_["soil"]) == list(wanted["soil"])


def test_features_rank_by_information_whatever_its_shape():
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=4000)
    table = pd.DataFrame(
        {
            "noise": rng.normal(size=4000),
            "code": rng.integers(300, size=4000).astype(str).astype(object) + "x",
            "spread": rng.normal(size=4000) * (1 + 5 * y),  # the means are equal
            "flag": y ^ (rng.random(4000) < 0.25),
        }
    )
    table["copy"] = np.exp(table["spread"])
    model = reduce.FeatureRanking(2).fit(table, y)
    assert list(model.transform(table)) == ["spread", "flag"]
    assert model.scores_[3] == pytest.approx(
        mutual_info_score(table["flag"], y) / np.log(2), abs=2e-3
    )
    assert np.abs(model.scores_[:2]).max() < 0.015
    assert list(reduce.FeatureRanking(2, False).fit(table, y).transform(table)) == [
        "spread",
        "copy",
    ]


def test_the_kept_columns_of_a_polars_frame_are_one():
    table = pl.from_pandas(plants())
    kept = reduce.FeatureRanking(2).fit_transform(table.drop("species"), table["species"])
    assert kept.equals(table["height", "width"])


@pytest.mark.parametrize("count", [0, 1, 2, 7, 8, 100])
def test_bins_are_places_among_the_edges(count):
    column, edges = np.r_[np.arange(-9, 600) / 4, np.nan], np.arange(count, dtype=float)
    assert bins_of(column, edges).tolist() == [*np.digitize(column[:-1], edges), count + 1]


def test_projections():
    X, y = blobs()
    scaled = (X - X.mean(0)) / X.std(0)
    left, sizes, _ = np.linalg.svd(scaled, full_matrices=False)
    assert np.allclose(abs(reduce.PrincipalComponents().fit_transform(X)), abs(left * sizes)[:, :2])
    found = reduce.DiscriminantProjection().fit_transform(X * [1, 1e5, 1, 1e-5], y)
    wanted = LinearDiscriminantAnalysis().fit_transform(X, y)
    assert np.allclose(abs(np.corrcoef(found.T, wanted.T).diagonal(2)), 1, atol=1e-4)


def test_a_discriminant_on_a_wide_table_holds_on_new_rows():
    y = np.arange(400) % 2
    X = np.random.default_rng(0).normal(y[:, None] * (np.arange(160) < 30))
    places = reduce.DiscriminantProjection().fit(X[:180], y[:180]).transform(X[180:])
    assert abs(np.corrcoef(places[:, 0], y[180:])[0, 1]) > 0.85


@pytest.mark.parametrize(("rows", "count"), [(50, 1), (1003, 7), (17_000, 3)])
def test_lloyds_rounds_are_scikit_learns(rows, count):
    X, _ = blobs(rows)
    found = settled(X, pack(X), X[:count], 300)
    wanted = KMeans(count, init=X[:count], tol=0).fit(X)
    assert np.array_equal(found.labels, wanted.labels_)
    assert np.allclose(found.centers, wanted.cluster_centers_)
    assert found.squares.sum() == pytest.approx(wanted.inertia_)
    assert len(settled(X, pack(X), X[[0] * count], 300).centers) == count  # none stays empty


@pytest.mark.parametrize(
    ("model", "peer"), [(cluster.KMeans, KMeans), (cluster.DivisiveClustering, BisectingKMeans)]
)
def test_the_scatter_that_is_left_is_scikit_learns(model, peer):
    X, _ = blobs(600, classes=12, apart=6)
    found = model(12).fit(X)
    scatter = ((X - found.cluster_centers_[found.labels_]) ** 2).sum()
    assert scatter < 1.03 * peer(12, n_init=3, random_state=0).fit(X).inertia_


@pytest.mark.parametrize("fuzzifier", [1.3, 2.0, 3.0])
def test_fuzzy_c_means_reaches_its_fixed_point(fuzzifier):
    X, y = blobs(1003, apart=4)
    model = cluster.FuzzyCMeans(3, fuzzifier, tol=1e-12).fit(X)
    squares = cdist(X, model.cluster_centers_, "sqeuclidean")
    degrees = squares ** (-1 / (fuzzifier - 1))
    degrees /= degrees.sum(axis=1, keepdims=True)
    weights = degrees**fuzzifier
    assert np.allclose(model.predict_proba(X), degrees)
    assert np.allclose(model.cluster_centers_, weights.T @ X / weights.sum(axis=0)[:, None])
    assert model.objective_ == pytest.approx((weights * squares).sum())
    assert np.allclose(model.predict_proba(model.cluster_centers_), np.eye(3))
    assert adjusted_rand_score(y, model.labels_) > 0.9


def test_fuzzy_c_means_keeps_ten_centres_on_digits():
    X, y = load_digits(return_X_y=True)
    model, customary = (cluster.FuzzyCMeans(10, fuzzifier).fit(X) for fuzzifier in ("auto", 2))
    assert pdist(customary.cluster_centers_).max() < 1
    assert pdist(model.cluster_centers_).min() > 10
    assert adjusted_rand_score(y, model.labels_) > 0.55


@pytest.mark.parametrize("asked", [3, 4, 7])
def test_isodata_splits_and_merges_its_way_to_the_true_number(asked):
    rng = np.random.default_rng(0)
    y = rng.integers(4, size=800)
    X = 14 * np.eye(4)[y] + rng.normal(size=(800, 4))
    assert adjusted_rand_score(y, cluster.Isodata(asked).fit_predict(X)) == 1
    labels = cluster.Isodata(asked).fit_predict(np.vstack([X, np.full((2, 4), 1e5)]))
    assert (adjusted_rand_score(y, labels[:800]), labels.max()) == (1, 3)
    assert len(cluster.Isodata(8).fit(rng.lognormal(0, 3, (2000, 1))).cluster_centers_) >= 4


def test_results_do_not_depend_on_the_threads_of_scikit_learn(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "4")  # or it takes no more than there are cores
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(3000, 20)), rng.integers(3, size=3000)

    def results(threads):
        with threadpool_limits(threads, "openmp"):
            return (
                cluster.KMeans(n_init=1).fit(X).cluster_centers_,
                cluster.DivisiveClustering().fit_predict(X),
                learn.KNeighborsClassifier(standardize=False)
                .fit(X > 0, y)
                .predict_proba(X[:99] > 1),
            )

    assert all(map(np.array_equal, results(1), results(4), strict=True))


@pytest.mark.parametrize("name", cluster.__all__)
def test_clusterings_cope_with_copies(name):
    X = np.repeat([[0.0, 0], [5, 5], [20, 0]], 10, axis=0)
    assert adjusted_rand_score(X[:, 0], getattr(cluster, name)(3).fit_predict(X)) == 1
    assert np.isfinite(getattr(cluster, name)(5).fit(X).cluster_centers_).all()
    with pytest.raises(MottleError, match="too few for 31"):
        getattr(cluster, name)(31).fit(X)
