"""What a segmenter says of itself and of one pixel."""

import itertools
import re

import numpy as np
import pytest
from PIL import Image
from scenes import scene
from scipy import ndimage, stats

import mottle
from mottle.segment.attribution import contributions
from mottle.segment.keepsake import Keepsake
from mottle.segment.separation import separations

Y, X = np.indices((200, 260))
IMAGE, STROKES, _ = scene()


def lines(count=6):
    """Strokes of class 1 on the left, and of class 2 on the right."""
    return np.isin(Y, 15 + 34 * np.arange(count)) * ((abs(X - 65) < 45) + 2 * (abs(X - 195) < 45))


def noise(seed=0):
    return ndimage.gaussian_filter(np.random.default_rng(seed).normal(size=Y.shape), 0.7)


def test_contributions_are_the_shapley_values():
    class Product:
        def probabilities(self, rows):
            return (rows[:, 0] * rows[:, 1] + rows[:, 2])[:, None]

    starts, ends = np.zeros((4000, 4)), np.tile([2.0, 3, 5, 7], (4000, 1))
    found = contributions(Product(), starts, ends, np.ones((4000, 1)))
    np.testing.assert_allclose(found, [3, 3, 5, 0], atol=0.2)
    assert found.sum() == pytest.approx(11)


@pytest.mark.parametrize(
    ("image", "families"),
    [
        (noise() + 0.6 * (X > 130), {"value"}),
        (noise() * (1 + (X > 130)), {"roughness", "edges", "range"}),
    ],
)
def test_the_family_that_matters_comes_first(image, families):
    explanation = mottle.Segmenter().fit(image, lines()).explain()
    assert explanation.families.index[0] in families
    assert explanation.families.sum() == pytest.approx(1)
    assert "The classes differ beyond chance" in explanation.verdict


def test_classes_painted_on_the_same_noise_are_not_separable():
    found = [mottle.Segmenter().fit(noise(seed), lines()).explain() for seed in range(8)]
    assert all(explanation.pairs[0]["strokes"] == [6, 6] for explanation in found)
    assert sum("do not tell class 1 from class 2" in e.verdict for e in found) >= 7


def test_a_long_stroke_is_still_one_observation():
    explanation = mottle.Segmenter().fit(noise() + 5 * (X > 130), lines(3)).explain()
    assert explanation.pairs[0]["p_value"] is None
    assert "too few strokes" in explanation.verdict


def test_the_p_value_is_that_of_all_splits_of_the_strokes():
    means = np.random.default_rng(1).normal(size=(9, 1)) + 6 * (np.arange(9) < 4)[:, None]
    means[3] = 0.9

    def welch(first):
        own = np.isin(np.arange(9), first)
        return stats.ttest_ind(means[own, 0], means[~own, 0], equal_var=False).pvalue

    every = [welch(first) for first in itertools.combinations(range(9), 4)]
    (found,) = separations(Keepsake((), None, None, means, np.repeat([0, 1], [4, 5])))
    assert found.p_value == pytest.approx(max(np.mean(np.array(every) <= every[0]), every[0]))


def test_the_printed_bands_are_the_values_that_the_model_reads():
    image, strokes, _ = scene(channels=3)
    model = mottle.Segmenter(features="value", unknown=False).fit(image, strokes)
    formula = model.explain().bands[1].split(" = ")[1].replace(" ", "")
    terms = [float(term) for term in re.findall(r"(?:^|[+-])-?[\d.]+(?:e-?\d+)?", formula)]
    reasons = model.explain_pixel(image, {"x": 30, "y": 40}).reasons
    (value,) = [reason.here for reason in reasons if reason.feature == "value of band 2 at 1 px"]
    assert value == pytest.approx(terms[0] + image[40, 30] @ terms[1:], abs=0.1)


@pytest.mark.parametrize("preset", [None, "tree", "rules", "gaussian"])
def test_a_pixel_is_explained_as_it_is_labelled(preset):
    model = mottle.Segmenter(preset=preset).fit(IMAGE, STROKES)
    result = model.segment(IMAGE, probabilities=True)
    for y, x in (0, 0), (77, 101), (159, 191):
        why = model.explain_pixel(IMAGE, {"x": x, "y": y})
        assert why.label == result.labels[y, x]
        assert list(why.probabilities.values()) == sorted(result.probabilities[y, x])[::-1]
        assert bool(why.text) == (preset in ("tree", "rules"))


@pytest.mark.parametrize("preset", ["tree", "rules"])
def test_a_pixel_meets_the_conditions_that_are_shown_for_it(preset):
    model = mottle.Segmenter(preset=preset).fit(IMAGE, STROKES)
    y, x, _ = np.unravel_index(model.predict_proba(IMAGE).argmax(), (*IMAGE.shape, 3))
    why = model.explain_pixel(IMAGE, {"x": x, "y": y})
    conditions = [
        (reason.here, sign, float(limit))
        for reason in why.reasons
        for sign, limit in re.findall(rf"{reason.feature} ([≤>]) (-?[\d.]+)", why.text)
    ]
    assert conditions
    assert all((here <= limit) == (sign == "≤") for here, sign, limit in conditions)
    assert "p =" not in model.explain().text


def test_an_unknown_pixel_names_what_stands_out():
    model = mottle.Segmenter().fit(noise() * (1 + (X > 130)), lines())
    image = np.where(X < 130, noise(1), np.sin(Y / 1.5))
    image[:5, :5] = np.nan
    why = model.explain_pixel(image, {"x": 200, "y": 100})
    assert (why.label, why.is_strange) == (0, True)
    assert why.reasons[0].feature.startswith("coherence")
    assert "has no data" in model.explain_pixel(image, {"x": 2, "y": 2}).verdict


def test_the_command_explains_a_segmenter_and_a_pixel(command, tmp_path):
    model, image, page = tmp_path / "m.mottle", tmp_path / "a.png", tmp_path / "why.html"
    fitted = mottle.Segmenter().fit(IMAGE, STROKES, names={1: "<b>[red]ore"})
    fitted.save(model)
    Image.fromarray(IMAGE).save(image)
    shown = command("explain", model, "--report", page).out
    assert "A segmenter of <b>[red]ore" in shown
    assert "This tree agrees with it" in shown
    assert "&lt;b&gt;[red]ore" in page.read_text("utf-8")
    assert (
        command("explain", model, "--json").json["features"]
        == fitted.explain().as_dict()["features"]
    )
    pixel = "explain", model, "--image", image, "--at"
    found = command(*pixel, "y=7, x=180", "--json", "--report", page).json
    assert found["label"] == fitted.predict(IMAGE)[7, 180]
    for place, cause in (
        ("7,180", "name each axis"),
        ("x=7,y=180", "0 to 159"),
        ("x=1", "axes x, y"),
    ):
        refused = command(*pixel, place)
        assert (refused.status, cause in refused.err) == (2, True)


def test_a_report_never_takes_the_place_of_another_kind_of_file(command, model_file, grey_model):
    victim = model_file.with_name("strokes.png")
    victim.write_bytes(b"paint")
    assert command("explain", model_file, "--report", victim).status == 2
    with pytest.raises(mottle.MottleError, match="end its name with"):
        mottle.report.write_report(victim, grey_model.explain())
    assert victim.read_bytes() == b"paint"


@pytest.mark.parametrize("names", [{1: "ore", 2: "ore"}, {3: "unknown"}])
def test_names_that_would_confuse_an_explanation_are_refused(names):
    with pytest.raises(mottle.MottleError, match="already names"):
        mottle.Segmenter().fit(IMAGE, STROKES, names=names)
