"""The published recogniser against its formulas."""

from typing import get_args

import numpy as np
import pytest
from scipy.stats import multivariate_normal
from symbols import SYMBOLS

import mottle
from mottle.ink import Recognizer, haar_approximation, measures, xy_graphs
from mottle.ink.options import Method

PUBLISHED = get_args(Method)[1:]


def features(ink, normalize=True):
    return haar_approximation(xy_graphs(ink, normalize=normalize))


def shaken(ink):
    random = np.random.default_rng(0)
    return [stroke + random.normal(0, 1.5, stroke.shape) for stroke in ink]


def test_graphs_have_128_evenly_spaced_points_a_stroke():
    graphs = xy_graphs([[(0, 0), (100, 0), (100, 0), (100, 27)], [(100, 27)]], normalize=False)
    walk = np.arange(128)
    np.testing.assert_allclose(
        graphs[:128], np.c_[walk.clip(0, 100), (walk - 100).clip(0)], atol=1e-9
    )
    np.testing.assert_allclose(graphs[128:], [(100, 27)] * 128)


@pytest.mark.parametrize(("strokes", "rows"), [(1, 32), (3, 48), (7, 56), (16, 32), (63, 63)])
def test_haar_approximations_are_scaled_block_sums(strokes, rows):
    graphs = np.random.default_rng(0).random((128 * strokes, 2))
    blocks = graphs.reshape(rows, -1, 2)
    np.testing.assert_allclose(haar_approximation(graphs), blocks.sum(1) / blocks.shape[1] ** 0.5)
    assert haar_approximation(np.ones((128 * 65, 2))).shape == (33, 2)


@pytest.mark.parametrize("method", PUBLISHED)
@pytest.mark.parametrize("normalize", [True, False])
def test_each_measure_reads_among_equal_stroke_counts(method, normalize, tmp_path):
    Recognizer(method=method, normalize=normalize).fit(SYMBOLS.values(), SYMBOLS).save(
        tmp_path / "m"
    )
    model = mottle.load(tmp_path / "m")
    assert (model.method, model.normalize) == (method, normalize)
    assert model.predict(map(shaken, SYMBOLS.values())) == list(SYMBOLS)
    assert model.shortlist(SYMBOLS["十"]) == ["二", "十", "人", "arrow"]
    assert model.read(SYMBOLS["田"] * 2) == (None, [])
    assert np.isfinite([score for _, score in model.rank([[(1, 1)]])]).all()


def test_scores_are_the_papers():
    ink = shaken(SYMBOLS["大"])
    x, y = (f - f.mean(0) for f in (features(SYMBOLS["山"]), features(ink)))
    xx, yy, xy = np.sum(x * x), np.sum(y * y), np.sum(x * y)
    slope = (yy - xx + np.sqrt((yy - xx) ** 2 + 4 * xy**2)) / (2 * xy)
    for options, expected in [
        ({"method": "correlation"}, xy / np.sqrt(xx * yy)),
        ({"method": "correlation", "error_ratio": 1}, slope * xy / yy),
        ({"method": "minimum-distance"}, -np.linalg.norm(features(SYMBOLS["山"]) - features(ink))),
    ]:
        scores = dict(Recognizer(**options).fit(SYMBOLS.values(), SYMBOLS).rank(ink))
        assert scores["山"] == pytest.approx(expected)


def test_only_correlation_needs_no_normalisation():
    moved = [[stroke * 3 + 500 for stroke in ink] for ink in SYMBOLS.values()]
    for method in PUBLISHED:
        model = Recognizer(method=method, normalize=False).fit(SYMBOLS.values(), SYMBOLS)
        assert (model.predict(moved) == list(SYMBOLS)) == (method == "correlation")


def test_the_rivals_against_full_covariance_matrices():
    random = np.random.default_rng(0)
    copies = random.normal(size=(2, 30, 20)) * np.linspace(3, 0.2, 20)
    offsets, variation = random.normal(size=(2, 20)) * 2, measures.Variation.of(copies)
    rest = np.mean(copies**2)
    for own in range(2):
        variances, axes = np.linalg.eigh(copies[own].T @ copies[own] / 30)
        variances = np.append([rest] * 12, np.maximum(variances[12:], rest))
        covariance, offset = axes * variances @ axes.T, offsets[own]
        density = multivariate_normal(cov=covariance).logpdf(offset)
        quadratic = -2 * density - 20 * np.log(2 * np.pi * rest)
        assert measures.modified_quadratic(offsets, variation)[own] == pytest.approx(quadratic)

        minor = axes[:, :12].T
        towards = minor @ (offset - offsets[1 - own])
        extra = (towards @ minor @ offset) ** 2 / (towards @ towards) / rest
        compound = offset @ np.linalg.solve(covariance, offset) + 0.5 * extra
        assert measures.compound_mahalanobis(offsets, variation)[own] == pytest.approx(compound)

        limits = 1.2 * np.sqrt(np.mean(copies[own] ** 2, axis=0))
        beyond = np.abs(offset - offset.clip(-limits, limits)).sum()
        assert measures.city_block(offsets, variation)[own] == pytest.approx(beyond)
