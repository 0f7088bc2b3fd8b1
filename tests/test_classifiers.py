"""Each method against an independent statement of it."""

import numpy as np
import pandas as pd
import pytest
from samples import blobs
from scipy.spatial.distance import cdist
from scipy.special import expit, logsumexp, softmax
from scipy.stats import multivariate_normal
from sklearn import datasets, discriminant_analysis, linear_model, naive_bayes, neighbors
from sklearn.model_selection import cross_val_score
from sklearn.preprocessing import PolynomialFeatures, StandardScaler

from mottle import learn
from mottle.estimator.calibration import fit_sharpness
from mottle.estimator.nearest import Search
from mottle.learn.least_squares import fit_surface
from mottle.network.logistic import train_logistic

X, Y = blobs(300, apart=0.9)
NEW = blobs(300, apart=0.9)[0] + np.random.default_rng(1).normal(size=X.shape)
SCALED, SCALED_NEW = map(StandardScaler().fit(X).transform, (X, NEW))
METRICS = {"euclidean": "euclidean", "manhattan": "cityblock", "chebyshev": "chebyshev"}


def test_gaussians_by_maximum_likelihood():
    laws = [
        multivariate_normal(X[k == Y].mean(0), np.cov(X[k == Y].T, bias=True)) for k in range(3)
    ]
    wanted = np.stack([law.logpdf(NEW) for law in laws], 1)
    model = learn.GaussianClassifier(shrink=False, priors=[5, 1, 2]).fit(X, Y)
    assert np.allclose(model.log_densities(NEW), wanted)
    assert np.allclose(model.predict_proba(NEW), softmax(wanted + np.log([5, 1, 2]), 1))
    for covariance, peer in [
        ("shared", discriminant_analysis.LinearDiscriminantAnalysis("lsqr")),
        ("diagonal", naive_bayes.GaussianNB()),
    ]:
        found = learn.GaussianClassifier(covariance, False).fit(X, Y).predict_proba(NEW)
        assert np.allclose(found, peer.fit(X, Y).predict_proba(NEW), atol=1e-6)


@pytest.mark.parametrize("shrink", [True, False])
@pytest.mark.parametrize("covariance", ["full", "shared", "diagonal"])
def test_gaussians_on_one_hot_constant_and_tiny_columns(covariance, shrink):
    table = np.hstack([X, np.eye(3)[np.arange(300) % 3]])
    model = learn.GaussianClassifier(covariance, shrink)
    wanted = model.fit(table, Y).predict_proba(table)
    assert model.score(table, Y) > 0.7
    for changed in table * 0.001, np.hstack([table, np.full((300, 2), 0.1)]):
        assert np.allclose(model.fit(changed, Y).predict_proba(changed), wanted, atol=1e-4)


def test_shrinking_copes_with_more_columns_than_rows():
    wide, y = blobs(60, 100, apart=0.6)
    assert cross_val_score(learn.GaussianClassifier(), wide, y, cv=3).mean() > 0.85


@pytest.mark.parametrize("covariance", ["full", "diagonal"])
def test_gaussians_are_not_swamped_by_rare_categories_or_blurred(covariance):
    rng, y = np.random.default_rng(0), np.arange(1000) % 2
    table = pd.DataFrame({"x": rng.normal(2 * y), "name": [f"u{k}" for k in range(1000)]})
    model = learn.GaussianClassifier(covariance)
    assert model.fit(table[:500], y[:500]).score(table[500:], y[500:]) > 0.78
    y = np.arange(1000) % 10
    x = np.c_[rng.normal(y, 0.02), rng.normal(size=(1000, 9))]
    assert model.fit(x[:200], y[:200]).score(x[200:], y[200:]) == 1


def test_a_histogram_keeps_a_rare_class():
    y = np.arange(10_000) < 30
    x = np.random.default_rng(0).normal(100 * y)[:, None]
    assert learn.HistogramClassifier().fit(x, y).score(x, y) == 1


def test_a_polynomial_through_every_row_of_noise_is_not_sure():
    rng = np.random.default_rng(0)
    model = learn.PolynomialClassifier().fit(rng.normal(size=(100, 30)), np.arange(100) % 2)
    assert (model.predict_proba(rng.normal(size=(500, 30))).max(axis=1) > 0.9).mean() < 0.02


def test_coefficients_are_in_the_tables_units():
    model = learn.PolynomialRegressor(1, 0).fit(X * 50 + 3, 7 + X @ [100, 0, -50, 5])
    assert model.coefficients_.tolist() == pytest.approx([3.7, 2, 0, -1, 0.1])


def test_parzen_on_digits_is_a_direct_log_sum_exp():
    digits = datasets.load_digits().data
    points, queries = digits[:1500], digits[1400:]
    wanted = logsumexp(-cdist(queries, points, "sqeuclidean") / 2, 1)
    wanted -= np.log(1500) + 32 * np.log(2 * np.pi)
    assert np.allclose(
        learn.ParzenDensity(1.0).fit(points).score_samples(queries), wanted, 0, 1e-10
    )


def test_parzen_classes_and_widths():
    model = learn.ParzenClassifier(0.6).fit(X, Y)
    windows = np.exp(-cdist(SCALED_NEW, SCALED, "sqeuclidean") / (2 * 0.6**2)) @ np.eye(3)[Y]
    assert np.allclose(model.predict_proba(NEW), windows / windows.sum(1, keepdims=True))

    x, grid = np.random.default_rng(0).normal(0, 30, (400, 1)), np.linspace(-200, 200, 2001)
    density = learn.ParzenDensity(standardize=True).fit(x)
    assert np.exp(density.score_samples(grid[:, None])).sum() * 0.2 == pytest.approx(1)
    assert density.width_ == pytest.approx(1.06 * 400**-0.2, rel=0.4)  # the normal reference rule
    assert learn.ParzenDensity().fit(x.round(-1)).width_ > 3  # ties must not shrink it to nothing


def test_histograms_count_rows():
    edges = np.linspace(X.min(0), X.max(0), 4).T
    counts = np.stack([np.histogramdd(X[k == Y], edges)[0] for k in range(3)], -1)
    cells = tuple(np.digitize(column, e[1:-1]) for column, e in zip(X.T, edges, strict=True))
    joint, naive = (learn.HistogramClassifier(3, "equal", j, 1e-9).fit(X, Y) for j in (True, False))
    assert np.allclose(joint.predict_proba(X), counts[cells] / counts[cells].sum(1, keepdims=True))
    peer = naive_bayes.CategoricalNB(alpha=1e-9).fit(np.transpose(cells), Y)
    assert np.allclose(naive.predict_proba(X), peer.predict_proba(np.transpose(cells)), atol=1e-6)
    empty = edges[range(4), np.argwhere(counts.sum(-1) == 0)[0]] + 0.1
    assert np.allclose(joint.predict_proba([empty]), np.bincount(Y) / 300)


@pytest.mark.parametrize("degree", [1, 2, 3])
def test_polynomials_are_least_squares(degree):
    terms = PolynomialFeatures(degree).fit_transform
    wanted = terms(NEW) @ np.linalg.lstsq(terms(X), np.eye(3)[Y])[0]
    assert np.allclose(learn.PolynomialClassifier(degree, 0).fit(X, Y).outputs(NEW), wanted)
    assert np.allclose(
        learn.PolynomialRegressor(degree, 0).fit(X, 5 * (Y == 1)).predict(NEW), 5 * wanted[:, 1]
    )


@pytest.mark.parametrize("rows", [30, 9000])
def test_ridge_and_its_left_out_rows(rows):
    x, y = blobs(rows)
    fit = fit_surface(x + 1e6, y[:, None] * 1.0, lambda block: block, 7.0)
    assert np.allclose(fit.surface.weights[:, 0], linear_model.Ridge(7).fit(x, y).coef_)
    others = np.arange(rows) != fit.sample[3]
    wanted = linear_model.Ridge(7).fit(x[others], y[others]).predict(x[~others])
    assert fit.left_out[3] == pytest.approx(wanted, abs=1e-7)


def test_radial_bumps_on_every_row_interpolate():
    x, y = X[:30], np.sin(X[:30, 0])
    assert np.allclose(learn.RadialBasisRegressor(30, 0.5, 0).fit(x, y).predict(x), y)


@pytest.mark.parametrize("method", [learn.PerceptronClassifier, learn.LinearMachineClassifier])
def test_error_correction_stops_at_zero_errors(method):
    apart, y = blobs(200, classes=5, apart=9)
    model = method().fit(apart, y)
    assert (model.converged_, model.score(apart, y)) == (True, 1)
    rings, y = datasets.make_circles(200, noise=0.03, random_state=0, factor=0.5)
    straight, curved = (method(degree, 50).fit(rings, y) for degree in (1, 2))
    assert (straight.converged_, straight.n_iter_) == (False, 50)
    assert (curved.converged_, curved.score(rings, y)) == (True, 1)
    best = linear_model.LogisticRegression().fit(X, Y).score(X, Y)
    assert method().fit(X, Y).score(X, Y) > best - 0.03  # where no line is right on all rows


def test_most_pairwise_votes_win():
    x, y = blobs(400, 2, 6, apart=0.5)
    model = learn.PerceptronClassifier().fit(x, y)
    wins = (x - x.mean(0)) / x.std(0) @ model.surface_.weights + model.surface_.offsets > 0
    votes = np.eye(6)[np.where(wins, *np.triu_indices(6, 1))].sum(axis=1)
    assert np.array_equal(votes[np.arange(400), model.predict(x)], votes.max(axis=1))


@pytest.mark.parametrize(("points", "axes"), [(1, 1), (17, 3), (700, 40), (5000, 2)])
def test_the_search_for_neighbours(points, axes):
    rng = np.random.default_rng(0)
    stored, queries = rng.normal(size=(points, axes)) + 1e6, rng.normal(size=(333, axes)) + 1e6
    distances, places = Search(stored).nearest(queries, 4)
    every = cdist(queries, stored)
    assert np.array_equal(places, every.argsort(axis=1)[:, :4])
    assert np.allclose(distances, np.sort(every, axis=1)[:, :4], 1e-12, 0)


@pytest.mark.parametrize("metric", METRICS)
def test_neighbours_and_prototypes(metric):
    distances = cdist(SCALED_NEW, SCALED, METRICS[metric])
    means = [np.sort(distances[:, k == Y], axis=1)[:, :4].mean(axis=1) for k in range(3)]
    assert np.array_equal(
        learn.KPlusKClassifier(4, metric).fit(X, Y).predict(NEW), np.argmin(means, 0)
    )

    peer = neighbors.KNeighborsClassifier(4, weights="distance", metric=metric).fit(SCALED, Y)
    ours = learn.KNeighborsClassifier(4, metric, "distance").fit(X, Y)
    assert np.allclose(ours.predict_proba(NEW), peer.predict_proba(SCALED_NEW))

    centers = [SCALED[k == Y].mean(axis=0) for k in range(3)]
    found = learn.NearestPrototypeClassifier(1, metric).fit(X, Y).predict(NEW)
    assert np.array_equal(found, cdist(SCALED_NEW, centers, METRICS[metric]).argmin(axis=1))


def test_the_nearest_mean_is_less_sure_of_a_rare_class():
    y = np.arange(4000) % 20 == 0
    x = np.random.default_rng(0).normal(1.5 * y)[:, None]
    model = learn.NearestPrototypeClassifier().fit(x, y)
    chances, chosen = model.predict_proba(x).max(axis=1), model.predict(x)
    assert np.array_equal(chosen, abs(x - model.prototypes_.T).argmin(axis=1))
    assert chances[~chosen].mean() == pytest.approx(1 - y[~chosen].mean(), abs=0.02)
    assert chances[chosen].max() < 0.6  # where it is mostly wrong


def test_sharpness_is_the_slope_of_a_logistic_regression():
    scores = np.c_[np.zeros(300), SCALED[:, 0]]
    y = np.random.default_rng(0).random(300) < expit(scores[:, 1])
    peer = linear_model.LogisticRegression(alpha=0, fit_intercept=False)
    # As in Platt's scaling, a trace of each row counts for the other class.
    peer.fit(np.r_[scores, scores], np.r_[y, ~y], sample_weight=np.repeat([301, 1], 300))
    assert fit_sharpness(scores, y.astype(int)) == pytest.approx(peer.coef_[0, 1], rel=0.01)


def test_equal_fuzzy_widths_are_the_nearest_prototype_and_the_search_does_better():
    rng = np.random.default_rng(0)
    y = np.arange(600) % 2
    x = np.where(y[:, None], rng.normal(1.5, 0.4, (600, 2)), rng.normal(0, 2, (600, 2)))
    equal, searched = (learn.FuzzyClassifier(1, n, standardize=False).fit(x, y) for n in (0, 400))
    distances = cdist(x - x.mean(0), equal.points_)
    assert np.array_equal(equal.predict(x), distances.argmin(axis=1))
    assert np.allclose(searched.outputs(x), np.exp(-((distances / searched.widths_) ** 2) / 2))
    assert searched.score(x, y) > equal.score(x, y) + 0.05


def test_published_backpropagation():
    found = train_logistic(SCALED, Y, classes=3, units=12, steps=300, rng=np.random.default_rng(0))
    rng = np.random.default_rng(0)
    hidden, output = rng.uniform(-0.5, 0.5, (12, 5)), rng.uniform(-0.5, 0.5, (3, 13))
    hidden_change = output_change = 0
    for row in rng.permutation(300):
        a = np.r_[SCALED[row], 1]
        b = np.r_[expit(hidden @ a), 1]
        c = expit(output @ b)
        error = (np.eye(3)[Y[row]] - c) * c * (1 - c)
        hidden_change = 0.9 * hidden_change + 0.01 * np.outer(
            (error @ output * b * (1 - b))[:-1], a
        )
        output_change = 0.9 * output_change + 0.01 * np.outer(error, b)
        hidden, output = hidden + hidden_change, output + output_change
    assert np.allclose(found.hidden_weights, hidden[:, :-1], atol=1e-6)
    assert np.allclose(found.output_bias, output[:, -1], atol=1e-6)


@pytest.mark.parametrize(
    "model",
    [
        learn.NetworkClassifier(),
        learn.NetworkClassifier(training="published"),
        learn.RadialBasisClassifier(),
    ],
)
def test_networks_learn_curved_boundaries(model):
    x, y = datasets.make_moons(1200, noise=0.15, random_state=0)
    assert model.fit(x[:600], y[:600]).score(x[600:], y[600:]) > 0.97


@pytest.mark.parametrize("model", [learn.NetworkRegressor(), learn.RadialBasisRegressor()])
def test_regressors_learn_a_curved_surface(model):
    x, y = datasets.make_friedman1(1500, 5, random_state=0)
    assert model.fit(x[:1000], 1e6 + y[:1000]).score(x[1000:], 1e6 + y[1000:]) > 0.97
