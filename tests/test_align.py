import json
import logging
from functools import cache

import numpy as np
import pandas as pd
import pytest
import skimage
import tifffile
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from scipy import ndimage
from skimage import transform

import mottle
from mottle import MottleError
from mottle.compare import align, read_points, similarity
from mottle.compare.blocks import REACH, _correlate
from mottle.compare.transforms import MODELS


@cache
def picture(name):
    """A photograph in grey, at half size."""
    return np.array(Image.fromarray(getattr(skimage.data, name)()).convert("L").reduce(2))


CAMERA = picture("camera")
PLACES = np.array([[60.0, 70], [190, 50], [200, 180], [70, 200], [128, 128], [30, 130], [150, 90]])


def about_middle(**how):
    there = transform.AffineTransform(translation=(-128, -128))
    return there + transform.AffineTransform(**how) + there.inverse


def moved(image, truth):
    """What `truth` carries back on to the image."""
    return transform.warp(image, truth, order=3, preserve_range=True)


def test_block_products_are_those_of_a_plain_loop():
    a, b = np.random.default_rng(0).normal(size=(2, 40, 50)).astype(np.float32)
    found = np.empty((1, 16, 16), np.float32)
    _correlate(a, b, np.array([[3, 5]]), 9, found)
    block = a[3 + REACH : 12 + REACH, 5 + REACH : 14 + REACH]
    expected = [[(block * b[3 + y :, 5 + x :][:9, :9]).sum() for x in range(16)] for y in range(16)]
    assert_allclose(found[0], expected, atol=1e-4)


@pytest.mark.parametrize(
    ("shift", "blur"), [((5, 3), 2), ((40, 0), 0), ((-40, 40), 0), ((2.3, -0.6), 0)]
)
def test_shifts(shift, blur):
    blurred = ndimage.gaussian_filter(CAMERA.astype(float), blur)
    found = align(CAMERA, ndimage.shift(blurred, np.negative(shift[::-1]), mode="nearest"))
    assert (found.failed, found.model) == (False, "shift")
    assert_allclose(found.transform(PLACES), PLACES + shift, atol=0.1)
    assert found.residual < 0.3
    assert found.after.score > max(found.before.score, 0.97)


@pytest.mark.parametrize(
    "how",
    [
        {"rotation": 0.1, "shear": 0.05, "scale": (1.04, 0.97), "translation": (9, -14)},
        {"rotation": 2.4, "scale": 1.4},
    ],
)
def test_turns_through_another_exposure_and_a_negative(how):
    truth = about_middle(**how)
    moving = 1000 - 40 * np.sqrt(moved(CAMERA, truth).clip(0)) * np.linspace(0.5, 1, 256)
    found = align(CAMERA, moving)
    assert_allclose(found.inverse_transform(PLACES), truth.inverse(PLACES), atol=0.3)
    assert found.angle == pytest.approx(np.degrees(how["rotation"]), abs=2)


def test_a_crop_a_resized_copy_and_a_strong_zoom():
    assert align(CAMERA, CAMERA[50:110, 90:170]).shift == (90, 50)
    resized = align(CAMERA, np.array(Image.fromarray(CAMERA).resize((300, 150))))
    assert_allclose(resized.transform([299.5, 149.5]), [255.5, 255.5], atol=0.3)
    whole = skimage.data.camera()
    zoomed = align(np.array(Image.fromarray(whole).reduce(3)), whole[80:290, 160:370])
    assert_allclose(zoomed.transform([0, 0]), [159 / 3, 79 / 3], atol=0.3)


def test_a_narrow_overlap_beats_a_loose_match_of_the_whole():
    page = skimage.data.page()
    assert_allclose(align(page[:-5, :207], page[5:, 177:]).shift, (177, 5), atol=0.1)


def test_hot_pixels_do_not_hold_the_images_together():
    clock = skimage.data.clock().astype(np.uint16)
    fixed, moving = clock[:-7, :-9].copy(), clock[7:, 9:].copy()
    fixed[75:200:25, 200] = moving[75:200:25, 200] = 65535
    assert_allclose(align(fixed, moving).shift, (9, 7), atol=0.3)


def test_exact_copies_are_not_blurred_and_a_symmetrical_shape_stays_upright():
    assert_array_equal(align(CAMERA, np.rot90(CAMERA)).warp(), CAMERA)
    ramp = np.add.outer(np.arange(32), np.arange(32))
    assert (align(ramp, ramp).failed, align(ramp, ramp).displacement) == (False, 0)
    box = np.pad(np.ones((30, 40), bool), 35)
    assert align(box, np.roll(box, (3, 5), (0, 1))).shift == (-5, -3)


def test_gaps_and_a_moving_object_do_not_mislead():
    moving = np.roll(CAMERA, 7, 0).astype(np.float32)
    moving[150:, :90] = CAMERA[150:, 4:94]
    moving[:60, :60] = moving[np.random.default_rng(0).random(moving.shape) < 0.05] = np.nan
    found = align(np.dstack([CAMERA] * 3), moving)
    assert_allclose(found.transform(PLACES), PLACES - [0, 7], atol=0.1)
    assert_array_equal(found.warp().mask[:-7], np.isnan(moving[7:]))


@pytest.mark.parametrize(
    ("fixed", "moving", "model", "reason"),
    [
        (CAMERA, picture("coffee"), None, "unrelated"),
        (picture("coffee") // 8, CAMERA, None, "unrelated"),
        (np.pad(CAMERA, 25), np.pad(picture("gravel"), 25), None, "unrelated"),
        (skimage.data.brick(), skimage.data.page(), None, "unrelated"),
        (*np.hsplit(skimage.data.coins(), 2), None, "several places"),
        (*np.hsplit(skimage.data.brick(), 2), None, "only loosely"),
        (*np.array_split(picture("retina"), 2, axis=1), None, "only loosely"),
        (CAMERA, 0 * CAMERA, None, "moving image is flat"),
        (CAMERA[:8, :17], CAMERA, None, "under 24 pixels"),
        (CAMERA, moved(CAMERA, about_middle(rotation=0.15)), "shift", "more than the shift"),
    ],
)
def test_a_failure_is_told(fixed, moving, model, reason, caplog):
    with caplog.at_level(logging.WARNING, "mottle"):
        found = align(fixed, moving, model=model)
    assert found.failed
    assert reason in found.failure
    assert found.failure in caplog.text


@pytest.mark.parametrize(
    ("model", "how"),
    [
        ("shift", {"translation": (7, -4)}),
        ("resize", {"translation": (7, -4), "scale": (0.9, 1.05)}),
        ("rigid", {"rotation": 2.5}),
        ("similarity", {"rotation": -0.4, "scale": 0.8}),
        ("affine", {"rotation": 0.2, "shear": 0.1, "scale": (-0.9, 1)}),
    ],
)
def test_control_points_survive_a_wrong_click(model, how):
    truth = about_middle(**how)
    clicked = truth(PLACES)
    clicked[2] = 10, 240
    found = align(CAMERA, CAMERA, points=(clicked, PLACES), model=model)
    assert_allclose(found.matrix, truth.params, atol=1e-6)
    assert np.flatnonzero(found.outliers).tolist() == [2]
    assert "mistaken: 3." in found.describe()
    assert found.mirrored == (model == "affine")


def test_noisy_points_give_the_least_squares_fit_or_the_median_shift():
    clicked = PLACES * 0.9 + np.random.default_rng(0).normal(0, 0.7, PLACES.shape)
    found = align(CAMERA, CAMERA, points=np.c_[clicked, PLACES])
    expected = np.linalg.lstsq(np.c_[PLACES, np.ones(7)], clicked)[0].T
    assert_allclose(found.matrix[:2], expected, atol=1e-6)
    shifted = align(CAMERA, CAMERA, points=(clicked, PLACES), model="shift")
    assert_allclose(shifted.shift, np.median(clicked - PLACES, axis=0))
    lone = align(CAMERA, CAMERA[:128, :64], points=[[8, 4, 1, 1]], model="resize")
    assert_allclose(lone.matrix[:2], [[4, 0, 4], [0, 2, 2]])
    assert [align(CAMERA, CAMERA, points=[PLACES[:n]] * 2).model for n in (1, 2, 3)] == [
        "shift",
        "similarity",
        "affine",
    ]
    assert align(
        CAMERA, CAMERA, points=(PLACES, PLACES[::-1][[1, 3, 0, 6, 2, 5, 4]]), model="rigid"
    ).failed


def test_points_that_barely_span_a_direction_do_not_decide_it():
    nearly_in_line = [[10, 10, 12, 12], [100, 100, 102, 102], [200, 225, 202, 224]]
    assert align(CAMERA, CAMERA, points=nearly_in_line).model == "similarity"
    assert align(CAMERA, CAMERA, points=[[10, 10, 12, 12], [12, 10, 13, 13]]).model == "shift"


def test_the_images_show_how_points_are_meant():
    moving, clicked = CAMERA[20:, 6:], PLACES - [6, 20]
    for size in 0.4, 3:
        a, b = (mottle.io.Picture(p, "yx", {"y": size, "x": size}, "µm") for p in (CAMERA, moving))
        for unit in 1, size:
            assert_allclose(align(a, b, points=(PLACES * unit, clicked * unit)).shift, (6, 20))
    assert "fixed and moving exch" in align(CAMERA, moving, points=(clicked, PLACES)).failure
    backwards = PLACES[:, ::-1], clicked[:, ::-1]
    assert "x and y exchanged" in align(CAMERA, moving, points=backwards).failure
    frames = [pd.DataFrame(places, columns=["y", "x"]) for places in backwards]
    assert_allclose(align(CAMERA, moving, points=frames).shift, (6, 20))


def test_points_in_the_wrong_order_are_queried_where_the_images_agree_only_faintly(caplog):
    moving = np.random.default_rng(0).normal(np.roll(CAMERA, (-20, -6), (0, 1)), 200)
    clicked = PLACES - (6, 20)
    assert not align(CAMERA, moving, points=(PLACES, clicked)).failed
    assert not caplog.text
    assert not align(CAMERA, moving, points=(clicked, PLACES)).failed
    assert "better with fixed and moving exchanged" in caplog.text


@pytest.mark.parametrize(
    ("points", "message"),
    [
        ((PLACES, PLACES[:3]), "7 points for the fixed image but 3"),
        ((PLACES, PLACES * 2), "Point 2 at x = 380, y = 100 is outside the moving image"),
        ([[1, 1, 1, 1], [2, 2, 2, 2], [9, 9, 9, 9]], "not in a line"),
        (PLACES, "not those of both images"),
        ([[1, 2, 3, "x"]], "not all numbers"),
        ([[1, 2, 3, 4], [1, 2]], "not all numbers"),
        ([[[1, 2], [3]], [[1, 2], [3, 4]]], "not all numbers"),
        ([[1, 2, 3, np.nan]], "no complete"),
    ],
)
def test_bad_points(points, message):
    with pytest.raises(MottleError, match=message):
        align(CAMERA, CAMERA, points=points, model="affine")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (" ,Area,Y,X\n1,0,2.5,1\n2,0,4,3\n", [[1, 2.5], [3, 4]]),
        ("x (px);y (px)\n1;2,5\n3;4\n", [[1, 2.5], [3, 4]]),
        ("index,axis-0,axis-1\n0,2.5,1\n1,4,3\n", [[1, 2.5], [3, 4]]),
        ("movingX,movingY,fixedX,fixedY\n3,4,1,2\n7,,5,6\n", [[1, 2, 3, 4], [5, 6, 7, np.nan]]),
        ("x1,y1,x2,y2\n1,2,3,4\n", [[1, 2, 3, 4]]),
        ("1,2\n3,4\n", "starts with 1, 2; head its columns x and y"),
        ("x  y\n1 2.5\n3 4\n", [[1, 2.5], [3, 4]]),
        (" ,Label,X,Y\n1,a,1,2\n2,a,3,4\n3,Mean,2,3\n4,SD,1,1\n5,Max,3,4\n", [[1, 2], [3, 4]]),
        (
            '"Pt-0","true","3","4","1","2"\n"Pt-1","false","7","8","5","6"\n',
            [[1, 2, 3, 4], [np.nan] * 4],
        ),
        ("Pt-0,TRUE,3,4,Infinity,Infinity\r\n,,,,,\r\n", [[np.nan, np.nan, 3, 4]]),
        ('"Pt-0","true","3","4","0","1","2","0"\n', "landmarks in 3-D"),
        ('"a","true","3","4","1","2"\n"b","no","3","4","1","2"\n', "Line 2 .* not a BigWarp"),
        ("x,y\n1,2\n3,4\n5,six\n", "Point 3 .* 'six' for y"),
    ],
)
def test_point_files(text, expected, tmp_path):
    (path := tmp_path / "points.csv").write_text(text)
    if isinstance(expected, str):
        with pytest.raises(MottleError, match=expected):
            read_points(path)
    else:
        assert_array_equal(read_points(path), expected)


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("fixed_x,fixed_y,moving_x,moving_y\n", "{0},{1},{0},{1}\n"),
        (" ,Label,X,Y\n", "1,a,{0},{1}\n"),
        ("x y\n", "{0} {1}\n"),
        ("", '"Pt","true","{0}","{1}","{0}","{1}"\n'),
    ],
)
def test_fuzzed_point_files(header, row, fuzz, tmp_path):
    content = (header + "".join(row.format(*place) for place in PLACES / 8)).encode()
    path, image = tmp_path / "points.csv", CAMERA[::8, ::8]

    def attempt():
        path.write_bytes(fuzz.bytes(content))
        points = path if row.count("{") == 4 else (path, PLACES / 8)
        found = align(image, image, points=points, model=fuzz.random.choice([None, *MODELS]))
        json.dumps(found.as_dict(), allow_nan=False)
        assert found.warp().shape == image.shape

    fuzz.run(attempt, 8)


@pytest.mark.parametrize("dtype", ["uint8", ">u2", "int32", "float32"])
def test_warping_is_bilinear_and_keeps_type_and_channels(dtype):
    truth = about_middle(rotation=0.2, scale=1.05)
    found = align(CAMERA, CAMERA, points=(truth(PLACES), PLACES))
    image = np.dstack([CAMERA, CAMERA.T, CAMERA[::-1], CAMERA // 2, CAMERA.T]).astype(dtype)
    warped = found.warp(mottle.io.Picture(image, "yxc"))
    expected = transform.warp(image.astype(float), truth.inverse, order=1, cval=np.nan)
    assert warped.dtype.name == np.dtype(dtype).name
    assert np.nanmax(np.abs(warped.data - expected)) < 4  # OpenCV: 1/32 pixel steps in float64
    assert np.nanmean(np.abs(warped.data - expected)) < 0.3
    assert 0 < warped.mask.mean() <= np.isnan(expected).mean()
    assert not warped.data[warped.mask].any()
    assert set(found.warp(CAMERA // 100 * 7, "nearest").compressed()) == {0, 7, 14}


def test_labels_with_a_palette_keep_their_values(tmp_path):
    labels = Image.fromarray(CAMERA // 100)
    labels.putpalette([0, 0, 0, 255, 0, 0, 0, 255, 0])
    labels.save(tmp_path / "labels.png")
    found = align(CAMERA, CAMERA, nodata=0)
    assert_array_equal(found.warp(tmp_path / "labels.png", "nearest").filled(9), CAMERA // 100)


def test_shrinking_does_not_alias():
    stripes = np.tile(np.uint8([0, 255]), (256, 128))
    found = align(CAMERA, stripes, points=(PLACES / 4, PLACES))
    assert np.ptp(found.warp()[5:55, 5:55]) < 10


@pytest.mark.parametrize(("name", "dtype"), [("a.tif", "u2"), ("a.png", "u2"), ("a.tiff", "f4")])
def test_the_command_writes_what_compares_as_equal(name, dtype, command, tmp_path):
    fixed, moving, out = tmp_path / "é 1.tif", tmp_path / "m.tif", tmp_path / name
    image = CAMERA.astype(dtype) * 16
    tifffile.imwrite(fixed, image, resolution=(500, 500), resolutionunit="centimeter")
    tifffile.imwrite(moving, image[3:, 5:])
    found = command("align", fixed, moving, "-o", out, "--json").json
    assert (found["shift"], found["after"]["mse"], found["failed"]) == ([5, 3], 0, False)
    assert found["before"]["score"] < 0.95
    again = similarity(fixed, out)
    assert (again.mse, again.pixels) == (0, 253 * 251)
    assert mottle.io.read_image(out).spacing == (
        {} if name == "a.png" else {"y": 0.002, "x": 0.002}
    )


def test_writing_drops_neither_planes_nor_a_palette(tmp_path):
    with pytest.raises(MottleError, match="is a stack"):
        mottle.io.write_image(tmp_path / "a.tif", mottle.io.Picture(np.ones((2, 3, 3)), "zyx"))
    palette = np.uint8([[9, 8, 7], [1, 2, 3]])
    indexed = mottle.io.Picture(np.uint8([[0, 1]]), "yx", palette=palette)
    mottle.io.write_image(tmp_path / "a.png", indexed)
    assert_array_equal(Image.open(tmp_path / "a.png"), [palette])


def test_the_command_loses_nothing(command, tmp_path):
    a, b, c, out, points = (tmp_path / n for n in ("a.png", "<b>.png", "c.png", "o.png", "p.csv"))
    for path, image in (a, CAMERA), (b, CAMERA[9:]), (c, 0 * CAMERA):
        Image.fromarray(image).save(path)
    failed = command("align", a, c, "-o", out)
    assert (failed.status, failed.out, out.exists()) == (1, "", False)
    assert "is flat" in failed.err
    assert "would be overwritten" in command("align", a, b, "-o", b).err
    assert "--overwrite" in command("align", a, b, "-o", c).err
    assert ".tif or .png" in command("align", a, b, "-o", tmp_path / "o.jpg").err
    assert ".html" in command("align", a, b, "-o", out, "--report", c).err
    assert not out.exists()
    points.write_text("fixed_x,fixed_y,moving_x,moving_y\n20,29,20,20\n")
    done = command("align", a, b, "--points", points, "--report", tmp_path / "r.html")
    assert "shift of x = 0, y = 9 px" in done.out
    page = (tmp_path / "r.html").read_text()
    assert "fit of &lt;b&gt;.png" in page
    assert str(tmp_path) not in page
