"""Unknown regions, swatches, calibration and where to paint."""

import numpy as np
import pytest
from scenes import agreement, scene
from scipy import ndimage
from skimage import data

import mottle
from mottle.segment import unknown_regions, where_to_paint

Y, X = np.indices((256, 384))


def evened(texture):
    texture = np.asarray(texture, float)
    return np.clip((texture - texture.mean()) / texture.std() * 36 + 128, 0, 255).astype(np.uint8)


def grain(size, seed, shape=Y.shape):
    return evened(ndimage.gaussian_filter(np.random.default_rng(seed).normal(size=shape), size))


def from_swatches(swatches, **options):
    labels = [np.full(swatch.shape, k + 1) for k, swatch in enumerate(swatches)]
    return mottle.Segmenter(**options).fit(swatches, labels)


@pytest.fixture(scope="module")
def photographs():
    return [evened(photograph()) for photograph in (data.brick, data.grass, data.gravel)]


@pytest.fixture(scope="module")
def textures(photographs):
    return from_swatches([photograph[:256] for photograph in photographs])


def test_swatches_teach_borders_that_they_do_not_show(textures, photographs):
    truth = np.where(np.hypot(Y - 128, X - 192) < 70, 1, 2 + (X > 192))
    image = np.choose(truth - 1, [photograph[256:, :384] for photograph in photographs])
    assert agreement(textures.predict(image), truth) > 0.95


def test_an_unseen_texture_is_unknown_unless_a_choice_is_forced(textures, photographs, tmp_path):
    image = np.where(X < 240, photographs[1][256:, :384], grain((6, 0.5), 0))
    labels = textures.predict(image)
    assert (labels[X >= 240] == 0).mean() > 0.85
    assert (labels[X < 240] == 2).mean() > 0.9
    textures.save(tmp_path / "m.mottle")
    loaded = mottle.load(tmp_path / "m.mottle")
    assert np.array_equal(loaded.predict(image), labels)
    loaded.unknown = False
    forced = loaded.predict(image)
    assert forced.all()
    assert np.array_equal(forced[labels > 0], labels[labels > 0])


def test_tiles_do_not_change_what_is_unknown(textures, photographs):
    known = np.tile(photographs[2], (2, 2))[:700, :760]
    odd = ndimage.gaussian_filter(np.random.default_rng(0).normal(size=known.shape), 40) > 0
    image = np.where(odd, grain((6, 0.5), 0, known.shape), known)
    labels = textures.predict(image)
    assert 0.2 < (labels == 0).mean() < 0.8
    for tile in 64, 157:
        assert np.array_equal(textures.predict(image, tile=tile), labels)


def test_borders_between_painted_classes_are_not_unknown():
    image, strokes, truth = scene(0, (320, 384))
    inner = ndimage.maximum_filter(truth, 7) == ndimage.minimum_filter(truth, 7)
    model = mottle.Segmenter().fit(image, strokes * inner)
    assert (model.predict(scene(1, (320, 384)).image) == 0).mean() < 0.01


def test_unpainted_regions_are_grouped_and_become_a_class():
    y, x = np.indices((400, 800))
    discs = [
        np.hypot(y - 290, x - middle) < radius
        for middle, radius in [(130, 90), (400, 80), (670, 70)]
    ]
    streaks, spots = (
        grain((8, 0.6), 2, y.shape),
        evened(grain(3, 3, y.shape) > 185),
    )
    ground = np.where(x < 400, grain(0.7, 0, y.shape), grain(2.5, 1, y.shape))
    image = np.select(discs, [streaks, spots, streaks], ground)
    strokes = np.where(np.isin(y, (30, 70, 110, 150)) & (abs(x - 400) > 12), 1 + (x >= 400), 0)
    found = unknown_regions(mottle.Segmenter().fit(image, strokes), image)
    groups = [
        next(r.group for r in found.regions if disc[r.place["y"], r.place["x"]]) for disc in discs
    ]
    assert groups[0] == groups[2] != groups[1]
    labels = mottle.Segmenter().fit(image, found.painted(strokes, groups[0], 300)).predict(image)
    assert (labels[discs[0] | discs[2]] == 300).mean() > 0.85
    assert (labels[discs[1]] == 0).mean() > 0.6
    with pytest.raises(mottle.MottleError, match="group 9"):
        found.painted(strokes, 9, 3)


def test_direction_tells_textures_apart_unless_they_are_to_be_invariant():
    swatches = [grain((4, 0.7), 0), grain((0.7, 4), 1)]
    assert (from_swatches(swatches).predict(grain((0.7, 4), 2)) == 2).mean() > 0.98
    model = from_swatches([swatches[0], grain(1.5, 1)], invariance="rotation")
    turned = ndimage.rotate(grain((4, 0.7), 3, (500, 500)), 55, reshape=False)[125:375, 125:375]
    assert (model.predict(turned) == 1).mean() > 0.95


def test_swatches_in_different_ranges_are_not_mixed():
    model = from_swatches([grain(0.7, 0) / 255, grain(2.5, 1) / 1])
    assert (model.predict(grain(0.7, 2) / 1) == 1).mean() > 0.95


def test_invariance_to_scale():
    def spots(size, seed):
        return evened(ndimage.gaussian_filter((grain(size, seed) > 165) * 1.0, size / 4))

    swatches, zoomed = [spots(2.5, 0), grain(2.5, 1)], spots(4.2, 2)
    plain, invariant = (
        from_swatches(swatches, invariance=kind).predict(zoomed) for kind in ((), "scale")
    )
    assert (plain == 1).mean() < 0.7 < 0.85 < (invariant == 1).mean()
    with pytest.raises(mottle.MottleError, match="swatches"):
        mottle.Segmenter(invariance="scale").fit(*scene()[:2])


@pytest.mark.parametrize("noise", [0, 40])
def test_probabilities_say_how_often_labels_are_right(noise):
    def noisy(seed):
        image, strokes, truth = scene(seed, (320, 384))
        return image + np.random.default_rng(seed).normal(0, noise, image.shape), strokes, truth

    model = mottle.Segmenter(unknown=False).fit(*noisy(0)[:2])
    image, _, truth = noisy(1)
    result = model.segment(image, probabilities=True)
    doubt, wrong = result.uncertainty.ravel(), (result.labels != truth).ravel()
    assert np.abs(np.bincount((doubt * 10).astype(int), doubt - wrong)).sum() / doubt.size < 0.035


def test_the_first_place_to_paint_is_the_unknown_one(textures, photographs):
    odd = np.hypot(Y - 150, X - 270) < 75
    picture = textures.read(np.where(odd, grain((6, 0.5), 0), photographs[1][256:, :384]))
    result = textures.segment(picture, probabilities=True)
    first, *_ = where_to_paint(picture, result)
    assert odd[first["y"], first["x"]]
    assert result.uncertainty[first["y"], first["x"]] == 1


def test_strokes_on_textures_also_find_an_unseen_one(photographs):
    _, grass, gravel = photographs
    strokes = np.zeros(Y.shape, int)
    for y in 40, 128, 210:
        strokes[y : y + 5, 20:170], strokes[y : y + 5, 214:364] = 1, 2
    model = mottle.Segmenter().fit(
        np.where(X < 192, grass[:256, :384], gravel[:256, :384]), strokes
    )
    labels = model.predict(np.where(X < 240, grass[256:, :384], grain(1.2, 0)))
    assert (labels[X >= 240] == 0).mean() > 0.8
    assert (labels[X < 240] == 0).mean() < 0.1


def test_a_texture_that_is_only_a_little_coarser_is_unknown():
    model = from_swatches([grain(1.5, 0), grain((4, 0.7), 1)])
    labels = model.predict(np.where(X < 192, grain(1.5, 2), grain(1.65, 3)))
    assert (labels[X >= 192] == 0).mean() > 0.75
    assert (labels[X < 192] == 0).mean() < 0.05


def test_empty_ground_is_not_unknown_after_a_crowded_field():
    def field(count, seed):
        rng, image = np.random.default_rng(seed), np.zeros(Y.shape)
        for y, x, light in rng.uniform([0, 0, 5], [256, 384, 250], (count, 3)):
            image[np.hypot(Y - y, X - x) < 7] = light
        return ndimage.gaussian_filter(image, 2) + rng.normal(20, 0.3, Y.shape), 1 + (image > 0)

    image, truth = field(330, 0)
    model = mottle.Segmenter().fit(image, truth * (Y % 40 == 20))
    image, truth = field(12, 1)
    assert agreement(model.predict(image), truth) > 0.95


@pytest.mark.parametrize("whole", [False, True])
def test_textures_of_unequal_brightness_leave_others_unknown_but_not_their_border(
    whole, photographs
):
    brick, grass, gravel = (photograph[:, :384].astype(float) for photograph in photographs)
    dark, light = 40 + (grass - 128) / 8, 180 + (gravel - 128) / 2
    strokes = (1 + (X >= 192)) * (Y % 80 < 4) * (abs(X - 192) > 25)
    model = mottle.Segmenter().fit(np.where(X < 192, dark[:256], light[:256]), strokes)
    model = from_swatches([dark[:256], light[:256]]) if whole else model
    assert (
        agreement(model.predict(np.where(X < 150, dark[256:], light[256:])), 1 + (X >= 150)) > 0.93
    )
    assert (model.predict(180 + (brick[256:] - 128) / 2) == 0).mean() > 0.9
