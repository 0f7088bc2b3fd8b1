"""What the segmenter learns, and what it chooses by validation."""

import numpy as np
import pytest
from scenes import agreement, paint, regions, scene
from scipy import ndimage, spatial
from skimage import data

import mottle
from mottle.segment.folds import make_folds
from mottle.segment.strokes import Patch


def test_it_segments_an_unseen_image_by_brightness_and_texture(grey_model, color_model):
    for model, channels in (grey_model, None), (color_model, 3):
        image, _, truth = scene(5, channels=channels)
        assert agreement(model.predict(image), truth) > 0.95
        probabilities = model.predict_proba(image)
        assert probabilities.dtype == np.float32
        np.testing.assert_allclose(probabilities.sum(axis=-1), 1, atol=1e-5)
        np.testing.assert_array_equal(
            model.classes_[probabilities.argmax(-1)], model.predict(image)
        )


def test_the_seed_decides_the_model(grey_model):
    image, strokes, _ = scene()
    same, other = (mottle.Segmenter(random_state=seed).fit(image, strokes) for seed in (0, 1))
    np.testing.assert_array_equal(same.predict_proba(image), grey_model.predict_proba(image))
    assert not np.array_equal(other.predict_proba(image), grey_model.predict_proba(image))


def test_a_class_that_shows_in_one_faint_band_of_many():
    def bands(seed):
        rng = np.random.default_rng(seed)
        truth = regions(rng, (128, 128), 2, 8)
        cube = rng.normal(size=(9, 128, 128)) * 1000
        cube[6] = 0.001 * (truth + rng.normal(0, 0.2, truth.shape))
        cube[7] = 5
        return cube, truth

    cube, truth = bands(0)
    model = mottle.Segmenter().fit(cube, paint(truth), axes="cyx")
    cube, truth = bands(1)
    assert agreement(model.predict(cube, axes="cyx"), truth) > 0.95
    np.testing.assert_array_equal(
        model.predict(cube.T, axes="xyc").T, model.predict(cube, axes="cyx")
    )


def test_a_dozen_classes_that_differ_by_colour():
    rng = np.random.default_rng(0)
    truth = regions(rng, (256, 256), 12, 8)
    colors = np.indices((2, 2, 3)).reshape(3, -1).T * 70 + 50
    image = (colors[truth - 1] + rng.normal(0, 6, (256, 256, 3))).astype(np.uint8)
    assert agreement(mottle.Segmenter().fit(image, paint(truth, 12)).predict(image), truth) > 0.95


def test_a_few_strokes_on_phases_that_differ_only_slightly_in_brightness():
    rng = np.random.default_rng(0)
    truth = regions(rng, (400, 400), 4, 25)
    image = 100 + 12 * truth + rng.normal(0, 7, truth.shape)
    model = mottle.Segmenter().fit(image, paint(truth, 80))
    assert agreement(model.predict(image), truth) > 0.93


def test_lines_one_pixel_wide_survive():
    rng = np.random.default_rng(0)
    truth = np.ones((200, 200), np.uint8)
    truth[:, 15::37] = truth[20::41] = 2
    image = rng.normal(150, 8, truth.shape) - 50 * (truth == 2)
    found = mottle.Segmenter().fit(image, paint(truth, 10)).predict(image.T) == 2
    assert (found & (truth.T == 2)).sum() / (found | (truth.T == 2)).sum() > 0.95


def test_it_normalises_when_the_exposure_changes_between_images():
    def exposed(seed, gain):
        rng = np.random.default_rng(seed)
        truth = regions(rng, (160, 160), 2, 10)
        return gain * (100 + 15 * truth + rng.normal(0, 10, truth.shape)), truth

    images, truths = zip(*map(exposed, range(3), (1, 2, 4), strict=True), strict=True)
    model = mottle.Segmenter().fit(images, [paint(truth) for truth in truths])
    assert model.normalization_ != "none"
    assert model.held_out_.parts == "images"
    image, truth = exposed(9, 6)
    assert agreement(model.predict(image), truth) > 0.93


def test_it_does_not_normalise_when_brightness_is_the_class():
    rng = np.random.default_rng(0)
    levels = [60, 180] * 3
    swatches = [rng.normal(level, 10, (64, 64)) for level in levels]
    model = mottle.Segmenter().fit(swatches, [np.full((64, 64), level) for level in levels])
    assert model.normalization_ == "none"
    assert (model.predict(rng.normal(180, 10, (50, 50))) == 180).all()


@pytest.mark.parametrize("normalization", ["none", "gain", "contrast"])
def test_an_empty_frame_stays_empty(normalization):
    def cells(seed, share):
        rng = np.random.default_rng(seed)
        field = ndimage.gaussian_filter(rng.normal(size=(160, 160)), 4)
        truth = 1 + (field > np.quantile(field, 1 - share))
        return 20 + 150 * (truth == 2) + rng.normal(0, 2, truth.shape), truth

    images, truths = zip(*(cells(seed, 0.15) for seed in range(3)), strict=True)
    model = mottle.Segmenter(normalization=normalization).fit(images, list(map(paint, truths)))
    assert (model.predict(cells(7, 0)[0]) == 1).mean() > 0.999


def test_one_stroke_for_each_texture_is_held_out_in_blocks():
    def halves(top):
        return np.hstack([data.brick()[top : top + 200, :128], data.grass()[top : top + 200, :128]])

    strokes = np.zeros((200, 256), np.uint8)
    strokes[20:180, 60:63], strokes[20:180, 190:193] = 1, 2
    model = mottle.Segmenter().fit(halves(0), strokes)
    assert model.held_out_.parts == "blocks"
    assert agreement(model.predict(halves(300)), np.indices((200, 256))[1] // 128 + 1) > 0.9


def test_two_dots_train_a_model_without_a_held_out_accuracy():
    image = np.random.default_rng(0).normal(60, 5, (40, 80))
    image[:, 40:] += 100
    strokes = np.zeros((40, 80), int)
    strokes[20, 10], strokes[20, 70] = 1, 2
    model = mottle.Segmenter().fit(image, strokes)
    assert model.held_out_ is None
    assert agreement(model.predict(image), np.indices((40, 80))[1] // 40 + 1) > 0.9


def test_held_out_accuracy_is_at_chance_when_the_strokes_mean_nothing():
    """Neighbouring pixels of a smooth image would score almost 100%."""
    rng = np.random.default_rng(0)
    image = ndimage.gaussian_filter(rng.normal(size=(400, 400)), 5)
    model = mottle.Segmenter().fit(image, paint(regions(rng, (400, 400), 2, 8), 30))
    assert model.held_out_.accuracy < 0.62


def test_held_out_pixels_are_far_from_their_classes_training_pixels():
    strokes = scene().strokes
    ys, xs = np.nonzero(strokes)
    patch = Patch(None, {}, 0, ys, xs, strokes[ys, xs].astype(np.intp) - 1, None)
    (held_out,), (trained_on,), *_ = make_folds([patch], 3)
    assert (held_out.sum(axis=0) == 1).all()
    for k, fold in np.ndindex(3, 3):
        held, trained = (
            np.c_[ys, xs][m[fold] & (patch.targets == k)] for m in (held_out, trained_on)
        )
        assert spatial.distance.cdist(held, trained).min() > 16


def test_an_image_of_many_tiles_trains_as_well_as_a_small_one(monkeypatch):
    monkeypatch.setattr("mottle.segment.planning._WORKING_BYTES", 2**22)
    image, strokes, truth = scene(0, (700, 600))
    strokes[:300] = 0
    assert agreement(mottle.Segmenter().fit(image, strokes).predict(image), truth) > 0.96


@pytest.mark.parametrize(
    "settings", [{"normalization": "max"}, {"smoothing": 9}, {"random_state": -1}]
)
def test_impossible_settings_are_refused(settings):
    with pytest.raises(mottle.MottleError, match=repr(*settings.values())):
        mottle.Segmenter(**settings).fit(*scene()[:2])


def test_predicting_before_fitting_is_refused():
    assert not hasattr(mottle.Segmenter(), "classes_")
    with pytest.raises(mottle.MottleError, match="call fit"):
        mottle.Segmenter().predict(scene().image)


def test_three_short_strokes_place_plain_borders_and_can_be_held_out():
    image = np.repeat([60, 110, 200], 100) + np.random.default_rng(0).normal(0, 4, (120, 300))
    strokes = np.zeros(image.shape, int)
    strokes[10:110, 27:34], strokes[10:110, 147:154], strokes[10:110, 267:274] = 1, 2, 2
    model = mottle.Segmenter(unknown=False).fit(image, strokes)
    assert model.held_out_.accuracy > 0.99
    assert (model.predict(image) == np.repeat([1, 2, 2], 100)).mean() > 0.98
