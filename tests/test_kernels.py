"""The compiled path against the naive one."""

import numpy as np
import oracle
import pytest
from random_models import random_band_map, random_features, random_image, random_network, segment
from scipy import ndimage

from mottle.compute.memory import Scratch
from mottle.features.bands import BandMap, to_bands
from mottle.features.catalogue import USUAL_FAMILIES, Feature, all_features
from mottle.features.gaps import fill_gaps
from mottle.features.layout import layout_for
from mottle.features.pyramid import build_pyramid
from mottle.features.sampling import sample_features
from mottle.learn import GaussianClassifier
from mottle.segment.estimators import PixelEstimator
from mottle.segment.novelty import Familiar, strangeness, telling

SHAPES = [(1, 1, 1), (1, 70, 1), (67, 1, 2), (8, 17, 3), (64, 96, 1), (75, 131, 3), (40, 33, 6)]


def random_estimator(features, rng):
    rows = rng.normal(0, 3, (300, len(features)))
    return PixelEstimator(features, GaussianClassifier(reject=0.2).fit(rows, np.arange(300) % 3))


def naive_bands(image, band_map):
    return ((image - band_map.centre) * band_map.scale) @ band_map.mix.T


def pyramid_of(image, band_map, features):
    return build_pyramid(
        to_bands(image, band_map, Scratch()), layout_for(features, len(band_map.mix)), Scratch()
    )


@pytest.mark.parametrize("shape", SHAPES)
def test_features_match_the_oracle(shape):
    rng = np.random.default_rng(1)
    image, band_map = random_image(shape, rng), random_band_map(shape[2], rng)
    features, (ys, xs) = all_features(shape[2]), np.indices(shape[:2]).reshape(2, -1)
    found = sample_features(pyramid_of(image, band_map, features), features, ys, xs)
    errors = abs(found - oracle.features(naive_bands(image, band_map), features)[ys, xs])
    # float32 rounding of values near 1, divided by a contrast as faint as 0.003. The spread is the
    # root of such an error where the image is flat.
    is_spread = np.array([feature.family == "spread" for feature in features])
    assert errors[:, ~is_spread].max() < 5e-4
    assert errors[:, is_spread].max() < (0.5 if 1 in shape[:2] else 0.02)


def test_a_feature_is_the_same_alone_as_among_all():
    rng = np.random.default_rng(1)
    image, band_map = random_image((40, 50, 2), rng), random_band_map(2, rng)
    features, places = all_features(2), np.indices((40, 50)).reshape(2, -1)
    expected = sample_features(pyramid_of(image, band_map, features), features, *places)
    for feature, column in zip(features, expected.T, strict=True):
        alone = sample_features(pyramid_of(image, band_map, (feature,)), (feature,), *places)
        np.testing.assert_array_equal(alone[:, 0], column, str(feature))


def test_a_pyramid_holds_only_what_its_features_need():
    rng = np.random.default_rng(1)
    features = Feature("value", 1, 2), Feature("roughness", 2, 0)
    pyramid = pyramid_of(random_image((40, 50, 3), rng), random_band_map(3, rng), features)
    assert pyramid.planes[1:] == ((("band", 2), ("curvature", 0)), (("curvature", 0),))
    assert [planes.data.shape[1] for planes in pyramid.octaves] == [3, 2, 1]


@pytest.mark.parametrize("scale", range(3))
@pytest.mark.parametrize("degrees", [0, 45, 90, 135])
def test_stripes_excite_the_log_gabor_filter_that_is_named_for_them(degrees, scale):
    y, x = np.indices((128, 128))
    across = y * np.cos(np.radians(degrees)) + x * np.sin(np.radians(degrees))
    image = np.sin(2 * np.pi * across / (4 << scale))[..., None]
    features = tuple(f for f in all_features(1, ["log-gabor"]) if f.oriented)
    band_map = BandMap(np.zeros(1), np.ones(1), np.ones((1, 1), np.float32))
    found = sample_features(pyramid_of(image, band_map, features), features, *np.full((2, 1), 64))
    assert features[found.argmax()].name(1).startswith(f"log-Gabor {degrees}° of {1 << scale} px")


@pytest.mark.parametrize("smoothing", range(5))
@pytest.mark.parametrize("shape", [*SHAPES, (9, 1101, 1)])
def test_probabilities_and_labels_match_the_oracle(shape, smoothing):
    rng = np.random.default_rng(smoothing)
    image, band_map = random_image(shape, rng), random_band_map(shape[2], rng)
    features = random_features(shape[2], rng, octaves=range(smoothing % 2, 6 - smoothing))
    features = tuple(feature for feature in features if feature.family != "spread")
    classifier = random_network(features, 2 + smoothing, rng)
    found, network = segment(image, band_map, classifier, smoothing), classifier.network
    samples = oracle.features(naive_bands(image, band_map), features, network.input_range)
    expected = oracle.smoothed(oracle.forward(samples, network), smoothing) ** 1.5
    expected /= expected.sum(-1, keepdims=True)
    np.testing.assert_allclose(found.probabilities, expected, atol=1e-4)
    np.testing.assert_array_equal(found.labels, found.probabilities.argmax(axis=-1) + 1)


@pytest.mark.parametrize("finest", [0, 2])
@pytest.mark.parametrize("shape", [*SHAPES[2:], (35, 1100, 1)])
def test_an_estimator_is_given_the_features_of_the_oracle(shape, finest):
    rng = np.random.default_rng(finest)
    image, band_map = random_image(shape, rng), random_band_map(shape[2], rng)
    features = Feature("value", finest), *random_features(shape[2], rng, 0.05, range(finest + 1, 6))
    classifier, step = random_estimator(features, rng), 1 << finest
    found = segment(image, band_map, classifier, 0)
    samples = oracle.features(naive_bands(image, band_map), features)[::step, ::step]
    samples = samples.reshape(-1, len(features))
    expected = classifier.estimator.predict_proba(samples) ** 1.5
    expected /= expected.sum(-1, keepdims=True)
    np.testing.assert_allclose(
        found.probabilities[::step, ::step].reshape(-1, 3), expected, atol=1e-3
    )
    labels = classifier.estimator.predict(samples) + 1
    assert np.mean(found.labels[::step, ::step].ravel() == labels) > 0.998


@pytest.mark.parametrize("smoothing", [1, 3])
@pytest.mark.parametrize("shape", [*SHAPES[1:], (35, 2100, 1)])
def test_an_estimator_is_smoothed_like_the_oracle(shape, smoothing):
    rng = np.random.default_rng(smoothing)
    image, band_map = random_image(shape, rng), random_band_map(shape[2], rng)
    features = Feature("value", 0), *random_features(shape[2], rng, 0.05, range(1, 6))
    classifier = random_estimator(features, rng)
    samples = oracle.features(naive_bands(image, band_map), features).reshape(-1, len(features))
    raw = classifier.estimator.predict_proba(samples).reshape(*shape[:2], 3)
    expected = oracle.smoothed(raw, smoothing) ** 1.5
    found = segment(image, band_map, classifier, smoothing).probabilities
    np.testing.assert_allclose(found, expected / expected.sum(-1, keepdims=True), atol=1e-3)


@pytest.mark.parametrize("gaps", [False, True])
@pytest.mark.parametrize("smoothing", range(5))
def test_tiles_far_from_the_edges_give_the_same_bits(smoothing, gaps):
    rng = np.random.default_rng(smoothing)
    image = random_image((701, 766, 1), rng).astype(np.float32)
    if gaps:
        image[ndimage.gaussian_filter(rng.normal(size=image.shape), 25) > 0.003] = np.nan
    settings = random_band_map(1, rng), random_network(all_features(1), 3, rng), smoothing
    whole = segment(image, *settings)
    for tile in 96, 157:
        tiled = segment(image, *settings, tile)
        np.testing.assert_array_equal(tiled.probabilities, whole.probabilities)


@pytest.mark.parametrize(("finest", "smoothing"), [(0, 0), (0, 1), (1, 2), (3, 0), (4, 3)])
def test_tiles_do_not_change_what_an_estimator_finds(finest, smoothing):
    rng = np.random.default_rng(finest)
    image, features = (
        random_image((501, 466, 1), rng),
        random_features(1, rng, 0.1, range(finest, 6)),
    )
    settings = random_band_map(1, rng), random_estimator(features, rng), smoothing
    whole, tiled = segment(image, *settings), segment(image, *settings, 157)
    np.testing.assert_array_equal(tiled.labels, whole.labels)
    np.testing.assert_array_equal(tiled.probabilities, whole.probabilities)


@pytest.mark.parametrize("shape", SHAPES)
def test_strangeness_matches_the_oracle(shape):
    rng = np.random.default_rng(2)
    image, band_map = random_image(shape, rng), random_band_map(shape[2], rng)
    features = telling(all_features(shape[2], USUAL_FAMILIES))
    size = len(features)
    weights, offsets = rng.normal(0, 0.5 / size, (3, size, size)), rng.normal(0, 0.1, (3, size))
    arrays = rng.uniform(0, 4, (size, 2)) * [-1, 1], weights, offsets, rng.uniform(0, 2, (3, size))
    familiar = Familiar(features, *(array.astype(np.float32) for array in arrays))
    near, wide = strangeness(pyramid_of(image, band_map, features), familiar, Scratch())
    expected = oracle.strangeness(naive_bands(image, band_map), familiar)
    np.testing.assert_allclose([near, wide.pixels[:, 0]], expected, atol=2e-3)


def test_a_gap_is_filled_with_the_mirror_image_of_its_edge():
    rng = np.random.default_rng(0)
    image, band_map = random_image((60, 90, 1), rng), random_band_map(1, rng)
    missing = np.ones((60, 90), bool)
    missing[:, 20:70] = False
    bands = to_bands(image, band_map, Scratch())
    expected = np.pad(bands.pixels[:, 0, 20:70], ((0, 0), (20, 20)), mode="symmetric")
    fill_gaps(bands, missing)
    np.testing.assert_array_equal(bands.pixels[:, 0], expected)
