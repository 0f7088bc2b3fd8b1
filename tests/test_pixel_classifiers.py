"""Other classifiers, chosen features and the published presets."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from PIL import Image
from scenes import agreement, scene
from skimage import data
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LinearRegression, RidgeClassifier
from sklearn.multiclass import OutputCodeClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import mottle
from mottle import learn
from mottle.features.catalogue import FAMILIES
from mottle.learn.named import CLASSIFIERS

IMAGE, STROKES, _ = scene()
OTHER, _, TRUTH = scene(1, (96, 128))


def fitted(**options):
    return mottle.Segmenter(**options).fit(IMAGE, STROKES)


def reopened(model, folder):
    model.save(folder / "m.mottle")
    return mottle.load(folder / "m.mottle")


@pytest.mark.parametrize("preview", [True, pytest.param(False, marks=pytest.mark.slow)])
@pytest.mark.parametrize("name", CLASSIFIERS)
def test_each_of_our_classifiers_segments_and_is_saved(name, preview, tmp_path):
    model = mottle.Segmenter(classifier=name, features=3).fit(IMAGE, STROKES, preview=preview)
    assert agreement(model.predict(OTHER), TRUTH) > 0.88
    assert_array_equal(reopened(model, tmp_path).predict_proba(OTHER), model.predict_proba(OTHER))


def test_a_classifier_is_copied_and_keeps_its_options_in_a_file(tmp_path):
    given = learn.GaussianClassifier("diagonal", reject=0.5)
    model = fitted(classifier=given)
    assert not hasattr(given, "classes_")
    assert list(model.classifier_.feature_names_in_) == model.features_
    assert len(model.features_) == 20
    again = reopened(model, tmp_path).fit(IMAGE, STROKES)
    assert again.classifier_.get_params() == given.get_params()
    assert_array_equal(again.predict(OTHER), model.predict(OTHER))


@pytest.mark.parametrize(
    "classifier",
    [
        RandomForestClassifier(10),
        RidgeClassifier(),
        make_pipeline(StandardScaler(), SVC(decision_function_shape="ovo")),
        OutputCodeClassifier(RidgeClassifier(), code_size=6),
    ],
)
def test_a_foreign_classifier_works_in_memory_and_is_not_saved(classifier, model_file):
    model, before = fitted(classifier=classifier, features=4), model_file.read_bytes()
    result = model.segment(OTHER, probabilities=True)
    assert agreement(result.labels, TRUTH) > 0.88
    np.testing.assert_allclose(result.probabilities.sum(axis=-1), 1, atol=1e-5)
    with pytest.raises(mottle.MottleError, match=f"{type(classifier).__name__} cannot be saved"):
        model.save(model_file)
    assert model_file.read_bytes() == before


@pytest.mark.parametrize("classifier", ["tree", RidgeClassifier(class_weight={1: 1, 2: 3, 7: 1})])
def test_parallel_strokes_keep_every_class(classifier):
    image, strokes = np.random.default_rng(0).normal(100, 10, (256, 256)), np.zeros((256, 256), int)
    image[:, 128:] += 50
    image[:, 60:64], strokes[8:108, [10, 61, 200]] = 230, [1, 2, 7]
    labels = mottle.Segmenter(classifier=classifier, features=8).fit(image, strokes).predict(image)
    assert labels[200, [20, 61, 220]].tolist() == [1, 2, 7]


def test_the_seed_reaches_a_foreign_classifier():
    first, second = (fitted(classifier=RandomForestClassifier(3), features=4) for _ in range(2))
    assert_array_equal(first.predict_proba(OTHER), second.predict_proba(OTHER))


def test_selection_finds_the_one_feature_that_tells():
    rng, right = np.random.default_rng(0), np.indices((160, 192))[1] >= 96
    image = rng.normal(100, 10, (160, 192, 3))
    image[..., 1] += 25 * right
    strokes = (1 + right) * (np.indices(right.shape)[0] % 30 == 15)
    model = mottle.Segmenter(features=1).fit(image, strokes)
    assert len(model.features_) == 1
    assert model.features_[0].startswith("value of band")
    assert agreement(model.predict(image), 1 + right) > 0.9


def test_there_are_fourteen_families_and_each_can_be_used_alone():
    names = [fitted(features=family).features_ for family in FAMILIES]
    assert len(names) == 14
    assert sorted(name for own in names for name in own) == sorted(fitted(features="all").features_)
    assert len(names[FAMILIES.index("log-gabor")]) == 15


def test_features_are_named_as_they_are_listed(tmp_path):
    wanted = fitted(features=5).features_
    assert reopened(fitted(features=np.array(wanted)), tmp_path).features_ == wanted


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"features": 0}, "features cannot be 0"),
        ({"features": []}, "features cannot be"),
        ({"features": 2.5}, "features cannot be"),
        ({"features": "gabor"}, "did you mean 'log-gabor'"),
        ({"features": "direction", "invariance": "rotation"}, "turned"),
        ({"classifier": "forest"}, "no classifier 'forest'"),
        ({"classifier": SVC}, "not a classifier"),
        ({"classifier": LinearRegression()}, "not a classifier"),
        ({"preset": "1990"}, "no preset"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(mottle.MottleError, match=message):
        fitted(**options)


@pytest.mark.parametrize("preset", ["network", "gaussian", "polynomial"])
def test_the_systems_of_1990_reject_some_pixels_unless_a_choice_is_forced(preset, tmp_path):
    model = reopened(fitted(preset=preset), tmp_path)
    labels = model.predict(OTHER)
    assert (len(model.features_), model.smoothing_) == (10, 0)
    assert 0 < (labels == 0).mean() < 0.1
    model.unknown = False
    forced = model.predict(OTHER)
    assert agreement(forced, TRUTH) > 0.9
    assert forced.all()
    assert (forced != TRUTH)[labels == 0].mean() > 3 * (forced != TRUTH).mean()


def test_the_rule_preset_tells_textures_and_discovers_another():
    photographs = [photograph() for photograph in (data.brick, data.grass, data.gravel)]
    swatches = [photograph[:256] for photograph in photographs[:2]]
    model = mottle.Segmenter(preset="rules")
    model.fit(swatches, [np.full((256, 512), k) for k in (1, 2)])
    stripes = 128 + 60 * np.sin(np.indices((256, 128)).sum(axis=0) / 2)
    image = np.hstack([*(p[256:, :128] for p in photographs[:2]), stripes.astype(np.uint8)])
    assert agreement(model.predict(image), np.tile(np.repeat([1, 2, 0], 128), (256, 1))) > 0.88


def test_the_command_line_chooses_them_too(command, tmp_path):
    for name, pixels in ("a.png", IMAGE), ("strokes.png", STROKES):
        Image.fromarray(pixels).save(tmp_path / name)
    train = "train", tmp_path / "a.png", "--labels", tmp_path / "strokes.png", "--json"
    path = tmp_path / "m.mottle"
    shown = command(*train, "-o", path, "--classifier", "tree", "--features", "value, range").json
    assert {name.split()[0] for name in shown["features"]} == {"value", "range"}
    assert isinstance(mottle.load(path).classifier_, learn.SignificanceTreeClassifier)
    shown = command(*train, "-o", path, "--preset", "polynomial", "--features", "4").json
    assert (len(shown["features"]), mottle.load(path).classifier_.reject) == (4, 0.03)
