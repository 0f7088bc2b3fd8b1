import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont
from scipy.ndimage import gaussian_filter
from skimage import data

from mottle import MottleError
from mottle.io import Picture
from mottle.match import draw, find, score_map

CAMERA, GRAVEL, ASTRONAUT = data.camera(), data.gravel(), data.astronaut()
FACE = CAMERA[100:148, 200:240]
DOWN, ACROSS = np.indices((24, 24)) - 11.5
DISC = np.hypot(DOWN, ACROSS) < 8
CROSS = (np.minimum(abs(DOWN), abs(ACROSS)) < 2) & (np.maximum(abs(DOWN), abs(ACROSS)) < 9)


def places(matches):
    return [(match.y, match.x) for match in matches]


def noisy(image, spread, seed=0):
    return image + np.random.default_rng(seed).normal(0, spread, image.shape)


def flipped(bits, share, seed=0):
    return bits ^ (np.random.default_rng(seed).random(bits.shape) < share)


def pasted(ground, patch, corners):
    out = ground.copy()
    for y, x in corners:
        out[y : y + len(patch), x : x + patch.shape[1]] = patch
    return out


def grid_corners(count, across=10, step=40):
    rng = np.random.default_rng(count)
    cells = np.column_stack(np.divmod(rng.permutation(across**2)[:count], across))
    return sorted(map(tuple, (cells * step + rng.integers(step - 28, size=(count, 2))).tolist()))


def naive_correlation(patch, template, used, lag):
    def high_passed(planes):
        planes = np.where(used[..., None], np.atleast_3d(planes), np.nan)
        steps = planes[:, lag:] - planes[:, :-lag], planes[lag:] - planes[:-lag]
        values = np.concatenate([(s - np.nanmean(s, axis=(0, 1))).ravel() for s in steps])
        return values[np.isfinite(values)]

    return np.corrcoef(high_passed(patch), high_passed(template))[0, 1]


@pytest.mark.parametrize("hidden", [0, 9])
@pytest.mark.parametrize("picture", [CAMERA, ASTRONAUT], ids=["grey", "colour"])
def test_both_searches_give_the_naive_correlation(picture, hidden):
    image, template = noisy(picture[90:150, 190:260], 8), picture[100:130, 200:237]
    used = np.ones((30, 37), bool)
    used[:hidden, :11] = False
    scores = score_map(image, template, mask=used)
    assert scores.shape == (31, 34)
    for y, x in (0, 0), (10, 10), (30, 33), (7, 21):
        expected = naive_correlation(image[y : y + 30, x : x + 37], template, used, 2)
        assert scores[y, x] == pytest.approx(expected, abs=1e-9)
    (match,) = find(image, template, mask=used)
    assert (match.y, match.x, match.height, match.width) == (10, 10, 30, 37)
    assert match.score == pytest.approx(scores.max(), abs=1e-5)  # the stages work in float32


@pytest.mark.parametrize("shape", [(5, 9), (8, 8), (16, 16), (33, 17), (9, 150), (130, 121)])
@pytest.mark.parametrize("binary", [False, True])
def test_corners_and_tile_borders_are_searched(shape, binary):
    image = np.random.default_rng(1).integers(2 if binary else 256, size=(900, 880), dtype=np.uint8)
    last = 900 - shape[0], 880 - shape[1]
    corners = [(0, 0), (0, last[1]), (last[0] // 2, last[1] // 2 + 1), (last[0], 0), last]
    template = np.random.default_rng(2).choice(image[0], shape)
    matches = find(pasted(image, template, corners), template)
    assert sorted(places(matches)) == corners
    assert {match.statistic for match in matches} == {"G" if binary else "correlation"}


@pytest.mark.parametrize("stages", [None, [64], np.array([32, 300])])
def test_stages_find_what_the_exhaustive_search_finds(stages):
    bits = GRAVEL.mean() < GRAVEL
    for clean, image in (GRAVEL, noisy(GRAVEL, 25)), (bits, flipped(bits, 0.1)):
        template = clean[301:365, 77:141]
        scores = score_map(image, template)
        (match,) = find(image, template, stages=stages)
        assert (match.y, match.x) == np.unravel_index(scores.argmax(), scores.shape) == (301, 77)
        assert match.score == pytest.approx(scores.max(), rel=1e-5)


def test_a_large_template_that_is_nearly_all_noise_is_found():
    image = gaussian_filter(noisy(np.zeros((1000, 1000)), 1), 2)
    corners = [(100 * k, 870 - 90 * k) for k in range(6)]
    for y, x in corners:
        template = noisy(image[y : y + 128, x : x + 128], 9 * image.std(), y + 1)
        assert places(find(image, template)) == [(y, x)]


@pytest.mark.parametrize(
    ("template", "looks"),
    [
        (np.full((16, 16), 7), "flat"),
        (np.full((16, 16, 3), (200, 30, 30), np.uint8), "flat"),
        (np.where(DISC, 5.0, np.nan), "flat"),
        (ACROSS + 2 * DOWN, "an even slope"),
        (GRAVEL[:2, :2], "only 4 pixels"),
    ],
)
def test_a_flat_template_is_refused(template, looks):
    with pytest.raises(MottleError, match=f"is {looks}, so it has no pattern"):
        find(CAMERA, template)


@pytest.mark.parametrize("given_as", ["mask", "alpha", "nan", "masked array"])
def test_a_round_mask_hides_the_ground(given_as):
    patch, image = GRAVEL[:24, :24], CAMERA.copy()
    image[300:, :200] = 0
    image[400:424, 50:74][DISC] = patch[DISC]
    template = {
        "mask": patch,
        "alpha": np.dstack([patch, patch, patch, DISC * np.uint8(255)]),
        "nan": np.where(DISC, patch, np.nan),
        "masked array": np.ma.array(patch, mask=~DISC),
    }[given_as]
    mask = DISC if given_as == "mask" else None
    (match,) = find(image, template, mask=mask)
    assert (match.y, match.x, match.score) == (400, 50, pytest.approx(1, abs=1e-5))
    scores = score_map(image, template, mask=mask)
    assert np.isfinite(scores).all()
    assert not scores[430:, :170].any()


@pytest.mark.parametrize("stages", [None, ()])
@pytest.mark.parametrize("value", [0, 0.1, np.nan, np.inf])
def test_blank_images_hold_nothing(value, stages):
    for template in FACE, DISC:
        assert find(np.full((70, 90), value), template, stages=stages) == []


def test_gaps_in_the_image_spoil_only_themselves():
    holes = CAMERA.astype(np.float32)
    holes[300:], holes[110:114, 210:214], holes[5, 5] = np.nan, np.nan, -3e38
    stated = np.nan_to_num(holes, nan=-9999)
    (match,) = find(holes, FACE)
    assert (match.y, match.x) == (100, 200)
    assert 0.9 < match.score < 1
    assert find(stated, FACE, nodata=-9999)[0].score == pytest.approx(match.score, abs=1e-5)


@pytest.mark.parametrize(
    "change",
    [
        lambda a: a.astype(np.float32) + 1000,
        lambda a: a + 1e12,
        lambda a: a * 1e-30,
        lambda a: a.astype(np.uint16) * 257,
        lambda a: a.astype(np.int64) - 2**40,
        lambda a: np.asfortranarray(a + np.arange(512) / 2),
        lambda a: np.dstack([a, a, a, np.full_like(a, 255)]),
        lambda a: Picture(a[None, None], "zcyx"),
    ],
)
def test_offset_gain_slope_and_storage_change_nothing(change):
    image, template = pasted(CAMERA, FACE // 2, [(400, 30)]), noisy(FACE, 5)
    expected, found = find(image, template), find(change(image), template)
    assert places(found) == places(expected) == [(100, 200), (400, 30)]
    assert [m.score for m in found] == pytest.approx([m.score for m in expected], abs=1e-4)


def test_one_object_is_one_match():
    smooth = gaussian_filter(CAMERA * 1.0, 3)
    assert places(find(smooth, smooth[100:164, 180:244])) == [(100, 180)]
    stripes = np.tile(np.arange(48) // 4 % 2, (30, 1))  # which also matches itself shifted
    for image in (ground := pasted(np.zeros((200, 200)), stripes, [(50, 60)])), noisy(ground, 0.05):
        assert places(find(image, np.pad(stripes, 2))) == [(48, 58)]


@pytest.mark.parametrize("count", [1, 5, 60, 100])
def test_many_objects_do_not_hide_one_another(count):
    corners = grid_corners(count)
    clean = pasted(np.zeros((400, 400), bool), DISC, corners)
    for image in clean, noisy(clean, 0.2), flipped(clean, 0.03):
        assert sorted(places(find(image, DISC))) == corners
        assert find(image, CROSS) == []


@pytest.mark.parametrize(("across", "gap"), [(1, 50), (8, 0), (6, 10)])
def test_smooth_spots_are_all_found_at_their_places(across, gap):
    radius, gains = np.hypot(DOWN, ACROSS), np.linspace(0.4, 1, across**2).reshape(across, -1)
    starts = [gap + k * (24 + 2 * gap) for k in range(across)]
    for spot in np.exp(-((radius / 6) ** 2)), gaussian_filter(DISC * 1.0, 1):
        image = noisy(np.kron(gains, np.pad(spot, gap)), 0.03)
        assert sorted(places(find(image, spot))) == [(y, x) for y in starts for x in starts]
        assert find(noisy(image * 0, 0.03), spot) == []


def test_spots_with_shot_noise_are_found():
    spot, corners = np.exp(-((np.hypot(DOWN, ACROSS) / 6) ** 2)), grid_corners(20, 5)
    photons = np.random.default_rng(0).poisson(
        pasted(np.zeros((200, 200)), spot, corners) * 300 + 9
    )
    assert sorted(places(find(photons, spot))) == corners


def test_thousands_of_objects_are_all_found():
    patch, corners = (
        GRAVEL[:12, :12],
        [(y, x) for y in range(0, 1500, 15) for x in range(0, 1500, 20)],
    )
    image = noisy(pasted(np.zeros((1500, 1500)), patch, corners), 5)
    assert sorted(places(find(image, patch))) == corners


def test_letters_that_resemble_the_one_sought_are_left_out():
    glyphs = {}
    for letter in "ecoasnu":
        canvas = Image.new("L", (14, 22))
        ImageDraw.Draw(canvas).text((2, 0), letter, 255, ImageFont.load_default(18))
        glyphs[letter] = np.array(canvas)
    text = np.random.default_rng(0).choice(list(glyphs), (12, 25))
    page = noisy(np.block([[glyphs[letter] for letter in line] for line in text]), 8)
    expected = (np.argwhere(text == "e") * (22, 14)).tolist()
    assert sorted(map(list, places(find(page, glyphs["e"])))) == expected


def test_other_words_on_a_page_are_not_the_word():
    assert places(find(data.page(), data.page()[48:64, 68:135])) == [(48, 68)]


def test_absent_templates_are_seldom_reported_and_present_ones_are():
    rng, photos = np.random.default_rng(0), [CAMERA, GRAVEL, ASTRONAUT[..., 1], data.coins()]
    false = found = 0
    for trial in range(100):
        (y, x), source = rng.integers(260, size=2), photos[trial % 4]
        template = noisy(source[y : y + 32, x : x + 32], 1, trial)
        false += bool(find(photos[(trial + 1) % 4], template))
        found += places(find(np.sqrt(source, dtype=np.float32), template))[:1] == [(y, x)]
    assert false <= 5
    assert found >= 90


def test_alpha_of_one_gives_the_best_place_however_poor():
    (match,), scores = find(GRAVEL, FACE, alpha=1), score_map(GRAVEL, FACE)
    assert match.p_value > 0.05
    assert match.score == scores[match.y, match.x] == scores.max()


def test_a_large_template_is_scored_whole_and_not_by_its_excerpt():
    image, template = noisy(CAMERA, 10), CAMERA[41:342, 73:484]
    image[41:200, 73:200] = GRAVEL[:159, :127]
    expected = naive_correlation(image[41:342, 73:484], template, np.ones((301, 411), bool), 4)
    (match,) = find(image, template)
    assert (match.y, match.x, match.score) == (41, 73, pytest.approx(expected, abs=1e-4))
    assert score_map(image, template)[41, 73] == pytest.approx(expected, abs=1e-9)
    assert places(find(image > 128, template > 128)) == [(41, 73)]
    assert find(CAMERA[::-1], template) == []


def test_an_image_no_larger_than_the_template():
    assert places(find(noisy(FACE, 5), FACE)) == [(0, 0)]
    assert find(GRAVEL[:48, :40], FACE) == []


def test_colour_tells_apart_what_grey_cannot():
    patch = np.random.default_rng(0).integers(60, size=(20, 20, 1)) * [1, -1, 0] + 120
    image = pasted(pasted(ASTRONAUT, patch, [(30, 40)]), patch[..., [1, 0, 2]], [(300, 40)])
    assert places(find(image, patch)) == [(30, 40)]
    grey = np.array(Image.fromarray(ASTRONAUT).convert("L"))
    for image, source in (grey, ASTRONAUT), (ASTRONAUT, grey):
        (match,) = find(image, source[100:140, 200:240])
        assert (match.y, match.x, match.score) == (100, 200, pytest.approx(1, abs=1e-3))


def test_a_shape_of_another_colour_is_not_the_shape():
    red, green = (DISC[..., None] * np.uint8(ink) for ink in ([255, 0, 0], [0, 255, 0]))
    image = pasted(np.zeros((99, 99, 3), np.uint8), green, [(9, 9)])
    assert find(image, red) == []
    assert places(find(image, green)) == [(9, 9)]


def test_the_image_settles_whether_a_fourth_channel_is_alpha():
    image, soft = ASTRONAUT[90:150, 190:260], np.uint8(250 - 15 * np.hypot(DOWN, ACROSS))
    assert places(find(image, np.dstack([image[10:34, 20:44], soft]))) == [(10, 20)]
    bands = np.dstack([image, pasted(GRAVEL[:60, :70], DISC * 255, [(10, 20)])])
    assert places(find(bands, bands[10:34, 20:44])) == [(10, 20)]


def test_a_template_cut_from_the_image_shares_its_axes_and_no_data():
    bands = GRAVEL[:420, :80].reshape(7, 60, 80)
    assert places(find(bands, bands[:, 10:30, 40:70], axes="cyx")) == [(10, 40)]
    assert places(find(bands[0], bands[0, 10:30, 40:70], axes="xy")) == [(40, 10)]
    image = pasted(np.int16(bands[0]), np.full((5, 5), -9999), [(12, 42)])
    (match,) = find(image, image[10:30, 40:70], nodata=-9999)
    assert (match.y, match.x, match.score) == (10, 40, pytest.approx(1, abs=1e-5))
    bits = pasted(np.zeros((99, 99), np.uint8), CROSS, [(9, 9)])
    assert places(find(bits, CROSS * np.uint8(255), nodata=255)) == [(9, 9)]


def test_each_object_gets_the_best_of_several_templates():
    other = CAMERA[300:330, 260:300]
    matches = find(CAMERA, [noisy(FACE, 20), GRAVEL[:30, :30], other, FACE])
    assert sorted((m.template, m.y, m.x) for m in matches) == [(2, 300, 260), (3, 100, 200)]
    faint = noisy(FACE, 60)
    alone, shared = find(CAMERA, faint)[0], find(CAMERA, [faint, GRAVEL[:30, :30]])[0]
    assert shared.p_value == pytest.approx(2 * alone.p_value, rel=1e-6, abs=0)


def test_an_early_stop_leaves_the_rest_unread():
    class Watched:
        chunks, dtype, shape, lowest = (), np.dtype(np.uint8), (2048, 2048), 0

        def __getitem__(self, box):
            self.lowest = max(self.lowest, box[0].stop)
            return image[box]

    image, watched = pasted(np.tile(GRAVEL, (4, 4)), FACE, [(20, 700), (1900, 50)]), Watched()
    assert places(find(watched, FACE, first=True)) == [(20, 700)]
    assert watched.lowest < 1024
    assert places(find(watched, FACE)) == [(20, 700), (1900, 50)]
    assert places(find(image[100:], FACE, first=True)) == [(1800, 50)]
    assert find(image[100:1800], FACE, first=True) == []


@pytest.mark.parametrize(
    ("image", "options", "message"),
    [
        (FACE[:20], {}, "48 × 40, which does not fit in the image at 20 × 40"),
        (CAMERA, {"mask": DISC}, "The mask is 24 × 24 but the template is 48 × 40"),
        (CAMERA, {"mask": FACE * 0}, "All of the template is masked"),
        (CAMERA, {"mask": [None, None]}, "templates number 1 but the masks 2"),
        (CAMERA, {"statistic": "X"}, "no statistic 'X'"),
        (CAMERA, {"alpha": 0}, "no error rate"),
        (CAMERA, {"stages": [0]}, "size of a stage cannot be 0"),
        (CAMERA, {"noise": (0.1, 0.9)}, "for a binary search"),
        (CAMERA, {"noise": 0.1, "statistic": "G"}, "are two chances"),
        (CAMERA, {"noise": "estimate"}, "for a binary search"),
        (CAMERA, {"noise": (0.9, 0.1), "statistic": "G"}, "rates .* are impossible"),
        (CAMERA, {"null": "independent"}, "for binary searches"),
        (CAMERA, {"null": "independent", "statistic": "R"}, "no exact null"),
        (np.zeros((3, 60, 60)), {"axes": "zyx"}, "is a stack of 3 × 60 × 60"),
        (np.zeros((7, 60, 60)), {"axes": "cyx"}, "has 1 channel but the image has 7"),
    ],
)
def test_mistakes_are_named(image, options, message):
    with pytest.raises(MottleError, match=message):
        find(image, FACE, **options)


def test_drawing_boxes_the_match_and_leaves_the_rest():
    drawn = draw(ASTRONAUT, find(ASTRONAUT, ASTRONAUT[100:140, 200:250]))
    assert drawn[[99, 140, 120, 120], [225, 225, 199, 250]].tolist() == [[255, 208, 0]] * 4
    np.testing.assert_array_equal(drawn[100:140, 200:250], ASTRONAUT[100:140, 200:250])
    np.testing.assert_array_equal(drawn[145:], ASTRONAUT[145:])
    long = np.where(np.arange(9000) < 10, np.nan, np.arange(9000) * 1e-6) * np.ones((200, 1))
    assert draw(long, [])[77, [0, 2250, -1], 0] == pytest.approx([0, 127, 255], abs=1)


@pytest.fixture
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, pixels in {"été.png": CAMERA, "[b].png": FACE, "no.png": GRAVEL[:30, :30]}.items():
        Image.fromarray(pixels).save(name)
    return tmp_path


def test_the_command_lists_draws_and_says_not_there(command, files):
    listed = command("find", "été.png", "no.png", "[b].png", "-o", "marked.png")
    assert listed.out.split()[6:] == ["[b].png", "1", "100", "200", "1.000", "<", "1e-12"]
    np.testing.assert_array_equal(
        Image.open("marked.png"), draw(CAMERA, find(CAMERA, [GRAVEL[:30, :30], FACE]))
    )
    absent = command("find", "été.png", "no.png")
    assert (absent.status, absent.out[:9]) == (0, "Not there")
    options = "--statistic", "g", "--noise", "0.2,0.7", "--stages", "none", "--json"
    Image.fromarray(GRAVEL).save("gravel.png")
    match = command("find", "gravel.png", "no.png", *options).json["matches"][0]
    assert [match[key] for key in ("y", "x", "template", "noise")] == [0, 0, "no.png", [0.2, 0.7]]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["-o", "été.png", "--overwrite"], "would be overwritten"),
        (["-o", "no.png"], "pass --overwrite"),
        (["-o", "marked.jpg"], "end its name with .png"),
        (["--stages", "many"], "not a list of numbers"),
        (["--mask", "gone.png"], "gone.png"),
    ],
)
def test_the_command_refuses_and_loses_nothing(command, files, options, message):
    before = {path: path.read_bytes() for path in files.iterdir()}
    outcome = command("find", "été.png", "[b].png", *options)
    assert (outcome.status, message in outcome.err) == (2, True)
    assert {path: path.read_bytes() for path in files.iterdir()} == before
