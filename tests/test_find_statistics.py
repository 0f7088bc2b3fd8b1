"""The thesis's statistics, against their definitions worked out one place at a time."""

import itertools
from math import log

import numpy as np
import pytest
from scipy.stats import binom, hypergeom

from mottle import MottleError, match

TEMPLATE = np.random.default_rng(0).random((5, 6)) < 0.4
POINTS = match.subtemplate(TEMPLATE, 11, balanced=False)
P, A, B = 0.45, 0.15, 0.8
IMAGE = match.simulate(TEMPLATE, (13, 15), (4, 7), density=P, noise=(A, B))
PLACES = list(np.ndindex(9, 10))


def seen_at(y, x):
    return IMAGE[y : y + 5, x : x + 6][POINTS]


def log_ratio(seen, chances):
    return np.log(np.where(seen, chances / P, (1 - chances) / (1 - P))).sum()


def by_definition(statistic, y, x):
    seen, wanted = seen_at(y, x), TEMPLATE[POINTS]
    zeros, ones = (~seen & ~wanted).sum(), (seen & wanted).sum()
    if statistic == "R":
        total, on_object = log_ratio(seen, np.where(wanted, B, A)), np.zeros(IMAGE.shape)
        on_object[y : y + 5, x : x + 6] = 1
        for row, column in set(PLACES) - {(y, x)}:
            f = on_object[row : row + 5, column : column + 6][POINTS].mean()
            w = f * (TEMPLATE.mean() * B + (1 - TEMPLATE.mean()) * A) + (1 - f) * P
            total += log_ratio(seen_at(row, column), w)
        return total
    law = hypergeom(11, wanted.sum(), seen.sum())
    return {
        "D": (seen == wanted).sum(),
        "J": ones / (seen | wanted).sum(),
        "C": np.corrcoef(seen, wanted)[0, 1] if seen.std() else 0,
        "S": -log(law.sf(ones) + law.pmf(ones) / 2),
        "G": zeros * log((1 - A) * P / (A * (1 - P))) + ones * log(B * (1 - P) / ((1 - B) * P)),
    }[statistic]


@pytest.mark.parametrize("statistic", "DJCSGR")
def test_every_statistic_is_as_defined(statistic):
    scores = match.score_map(IMAGE, TEMPLATE, statistic, points=POINTS, noise=(A, B), density=P)
    for y, x in PLACES[::4]:
        assert scores[y, x] == pytest.approx(by_definition(statistic, y, x), abs=1e-9)


@pytest.mark.parametrize("statistic", "DJCSGR")
def test_every_statistic_finds_the_object_and_only_when_it_is_there(statistic):
    template = np.random.default_rng(1).random((20, 27)) < 0.3
    image = match.simulate(template, (150, 170), (100, 33), density=0.6)
    (found,) = match.find(image * np.uint8(255), template, statistic=statistic)
    assert (found.y, found.x, found.statistic) == (100, 33, statistic)
    assert found.score == pytest.approx(match.score_map(image, template, statistic).max())
    assert match.find(image[:90], template, statistic=statistic) == []


def test_r_does_not_depend_on_the_tiles():
    wide = match.simulate(TEMPLATE, (9, 900))
    whole, part = (match.score_map(i, TEMPLATE, "R", density=P) for i in (wide, wide[:, 400:500]))
    np.testing.assert_allclose(whole[:, 410:480], part[:, 10:80], atol=1e-9)


def test_agreeing_points():
    zeros, ones = match.agreeing_points(IMAGE, TEMPLATE, mask=POINTS)
    wanted = TEMPLATE[POINTS]
    assert zeros.ravel().tolist() == [(~seen_at(*at) & ~wanted).sum() for at in PLACES]
    assert ones.ravel().tolist() == [(seen_at(*at) & wanted).sum() for at in PLACES]


def test_grey_images_and_templates_are_each_cut_at_their_own_mean():
    grey = np.random.default_rng(0).gamma(2, size=(30, 40))
    template = grey[3:11, 5:13] + 50
    np.testing.assert_array_equal(match.binarize(grey), grey > grey.mean())
    np.testing.assert_array_equal(
        match.score_map(grey, template, "G"),
        match.score_map(grey > grey.mean(), template > template.mean()),
    )


def test_one_grey_pixel_makes_an_image_grey():
    image = match.simulate(TEMPLATE, (1200, 600)) * np.uint8(255)
    assert match.find(image, image[:20, :20])[0].statistic == "G"
    image[-1, -1] = 100
    assert match.find(image, image[:20, :20])[0].statistic == "correlation"


def test_where_ones_are_rare_a_solid_block_does_not_outscore_the_object():
    template, image = np.eye(20, dtype=bool), np.zeros((200, 200), bool)
    image[10:30, 10:30], image[100:130, 100:130] = template, True
    assert [(found.y, found.x) for found in match.find(image, template)] == [(10, 10)]


def test_subtemplates_are_balanced_as_far_as_the_template_allows():
    template = np.arange(100).reshape(10, 10) < 12
    for size, ones in (20, 10), (40, 12):
        points = match.subtemplate(template, size)
        assert (points.sum(), template[points].sum()) == (size, ones)
    assert template[match.subtemplate(template, 20, balanced=False)].sum() < 7
    with pytest.raises(MottleError, match="only 100 points"):
        match.subtemplate(template, 101)


def test_noise_rates_are_estimated():
    template = np.random.default_rng(2).random((80, 80)) < 0.5
    image = match.simulate(template, (200, 200), (50, 60), noise=(0.3, 0.95))
    rates = match.estimate_noise(image, template, [(50, 60)])
    assert rates == pytest.approx((0.3, 0.95), abs=0.025)  # three standard errors
    (found,) = match.find(image, template, noise="estimate")
    assert found.noise == rates
    assert found.score == pytest.approx(match.score_map(image, template, noise=rates)[50, 60])
    assert match.find(image, template)[0].noise == (0.1, 0.9)


@pytest.mark.parametrize("statistic", "DJCSG")
def test_the_exact_null_is_that_of_every_possible_window(statistic):
    model = match.BinaryModel(zeros=4, ones=5, density=P, noise=(A, B))
    windows = np.array(list(itertools.product([0, 1], repeat=9)))
    chances = np.where(windows, P, 1 - P).prod(axis=1)
    scores = model.score(statistic, 4 - windows[:, :4].sum(axis=1), windows[:, 4:].sum(axis=1))
    tails = np.array([chances[scores >= score - 1e-9].sum() for score in scores])
    null = match.independent_null(model, statistic)
    np.testing.assert_allclose(null.p_value(scores), tails)
    assert null.threshold(0.3, places=7) == pytest.approx(scores[1 - (1 - tails) ** 7 <= 0.3].min())
    assert null.threshold(1e-9) == np.inf


def test_find_can_use_the_exact_null():
    image = match.simulate(TEMPLATE, (40, 40), (4, 7), noise=(0.01, 0.99))
    found = match.find(image, TEMPLATE, statistic="D", null="independent")[0]
    ones, p = TEMPLATE.sum(), image.mean()
    law = np.convolve(
        binom.pmf(range(31 - ones), 30 - ones, 1 - p), binom.pmf(range(ones + 1), ones, p)
    )
    assert (found.y, found.x) == (4, 7)
    assert found.p_value == pytest.approx(1 - (1 - law[int(found.score) :].sum()) ** (36 * 35))


def test_equal_scores_share_their_ranks():
    scores = np.array([[9.0, 5, 5], [5, 1, 7]])
    assert [match.rank_of(scores, *at) for at in [(0, 0), (1, 2), (0, 1), (1, 1)]] == [1, 2, 4, 6]
