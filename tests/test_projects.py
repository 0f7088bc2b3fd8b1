"""Paint projects through their Python calls."""

import shutil
import sqlite3
from contextlib import closing

import numpy as np
import pytest
import tifffile
from matplotlib.path import Path as Outline
from PIL import Image
from scenes import agreement, scene
from scipy import ndimage

import mottle
from mottle import MottleError
from mottle.paint import Project, marks
from mottle.paint.exports import write_strokes
from mottle.paint.opening import open_studio
from mottle.segment import labels


def save(path, pixels):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(pixels).save(path)
    return path


@pytest.fixture
def project(tmp_path):
    """Image 1 is blank and spans several blocks; 2 is a scene."""
    save(tmp_path / "work" / "blank.png", np.zeros((700, 1100), np.uint8))
    save(tmp_path / "work" / "scene.png", scene().image)
    with Project(tmp_path / "work" / "paint") as opened:
        opened.add_images(tmp_path / "work")
        opened.add_class("ferrite"), opened.add_class("carbide", "teal")
        yield opened


@pytest.mark.parametrize("size", [1, 7, 45])
def test_a_brush_paints_what_is_near_its_path(project, size):
    points = np.array([(-30, 400), (600, 560), (505, 20), (1099, 699)])
    project.brush(1, points, 2, size)
    path = np.ones((1100, 1500), bool)
    for start, end in zip(points + 200, points[1:] + 200, strict=False):
        path[tuple(np.linspace(start, end, 3000).round().astype(int).T[::-1])] = False
    distance, paint = ndimage.distance_transform_edt(path)[200:-200, 200:-200], project.strokes(1)
    assert (paint[distance < size / 2 - 1] == 2).all()
    assert not paint[distance > size / 2 + 1].any()
    assert ndimage.label(paint, np.ones((3, 3)))[1] == 1


def test_a_polygon_paints_its_inside(project):
    corners = [(100, 100), (900, -50), (520, 300), (1000, 650), (300, 600)]
    project.polygon(1, corners, 1)
    y, x = np.indices((700, 1100))
    inside = Outline(corners).contains_points(np.c_[x.ravel(), y.ravel()]).reshape(y.shape)
    edge = ndimage.binary_dilation(inside, np.ones((3, 3))) & ~ndimage.binary_erosion(inside)
    assert ((project.strokes(1) == 1) == inside)[~edge].all()


def test_a_fill_stops_at_the_thinnest_paint(project):
    project.brush(1, [(400, 400), (700, 450), (600, 650), (400, 400)], 1, size=1)
    line = project.strokes(1) == 1
    project.fill(1, (580, 500), 2)
    assert np.array_equal(project.strokes(1) == 2, ndimage.binary_fill_holes(line) & ~line)


def test_an_open_area_of_a_huge_image_is_not_filled(project, tmp_path):
    (wide,) = project.add_images(save(tmp_path / "wide.png", np.zeros((20, 9000), np.uint8)))
    with pytest.raises(MottleError, match="closed line"):
        project.fill(wide, (10, 10), 1)
    project.brush(wide, [(3000, 0), (3000, 19)], 2, size=1)
    project.fill(wide, (10, 10), 1)
    assert np.count_nonzero(project.strokes(wide) == 1) == 20 * 3000


def test_undo_and_redo_retrace_every_state(project):
    rng, states = np.random.default_rng(0), [project.strokes(1)]
    for value in 1, 2, 0, 2, 1:
        project.brush(1, rng.integers(0, 700, (4, 2)), value, 31)
        states.append(project.strokes(1))
    project.remove_class(2)
    assert np.array_equal(project.strokes(1), states[-1] * (states[-1] != 2))
    assert [entry.name for entry in project.classes] == ["ferrite"]
    for state in states[::-1]:
        assert project.undo() == {"image": 1, "t": 0, "z": 0}
        assert np.array_equal(project.strokes(1), state)
    assert project.undo() is None
    assert project.classes[1] == (2, "carbide", "#008080")
    for state in states[1:3]:
        project.redo()
        assert np.array_equal(project.strokes(1), state)
    project.brush(1, [(5, 5)], 1)
    assert project.redo() is None


def test_authors_do_not_overwrite_or_undo_each_other(project):
    with Project(project.folder) as again:
        first, second = project.by("first"), again.by("second")
        first.brush(1, [(0, 50), (99, 50)], 1, size=1)
        second.brush(1, [(40, 0), (40, 99)], 2, size=1)
        assert np.bincount(project.strokes(1).ravel())[1:].tolist() == [99, 100]
        first.undo()
        assert first.undo() is None
        assert np.bincount(again.strokes(1).ravel())[1:].tolist() == [0, 100]


def test_an_edit_that_arrives_twice_is_applied_once(project):
    project.by("tab", "key").brush(1, [(9, 9)], 1)
    project.brush(1, [(9, 9)], 0)
    project.by("tab", "key").brush(1, [(9, 9)], 1)
    assert not project.strokes(1).any()


def test_paint_for_a_class_that_was_just_removed_brings_it_back(project):
    project.brush(1, [(9, 9)], 2)
    project.remove_class(2)
    project.add_class("carbide")
    project.brush(1, [(30, 30)], 2)
    assert [entry.name for entry in project.classes] == ["ferrite", "carbide (2)", "carbide"]


@pytest.mark.parametrize("moved", ["both", "project", "project beside a namesake", "image"])
def test_paint_follows_a_move(project, tmp_path, moved):
    project.import_labels(2, scene().strokes)
    project.close()
    work, new = tmp_path / "work", tmp_path / "néw plăce"
    if moved == "both":
        work.rename(new)
    else:
        new.mkdir()
        (work / "paint").rename(new / "paint")
    if moved == "image":
        (work / "scene.png").rename(tmp_path / "scene.png")
    elif "namesake" in moved:
        save(new / "scene.png", scene(1).image)
    with Project(new / "paint") as again:
        if moved == "image":
            with pytest.raises(MottleError, match=r"scene\.png is missing"):
                again.fit()
            assert again.add_images(tmp_path / "scene.png") == [2]
        assert np.array_equal(again.strokes(2), scene().strokes)
        assert np.array_equal(mottle.io.read_image(again.images[2]).data, scene().image)


def test_paint_does_not_go_on_an_image_of_another_size(project):
    project.brush(2, [(5, 5)], 1)
    save(project.images[2], np.zeros((50, 60), np.uint8))
    with Project(project.folder) as again, pytest.raises(MottleError, match="painted as 160 × 192"):
        again.strokes(2)


def test_a_removed_image_keeps_its_paint_and_stays_off_the_list(project, tmp_path):
    project.import_labels(2, scene().strokes)
    project.gallery.set_removed([2], True)
    project.add_images(tmp_path / "work")
    assert list(project.images) == [1]
    with pytest.raises(MottleError, match="two classes"):
        project.fit()
    project.add_images(tmp_path / "work" / "scene.png")
    assert np.array_equal(project.strokes(2), scene().strokes)


def test_a_failed_edit_leaves_nothing(project):
    project.brush(1, [(5, 5)], 1)
    before = project.strokes(1), project.classes, project.database.header
    pages = project.database.one("PRAGMA page_count")
    project.database.rows(f"PRAGMA max_page_count = {pages + 2}")
    with pytest.raises(MottleError, match="has space"):
        project.import_labels(1, np.random.default_rng(0).integers(4, size=(700, 1100)))
    assert np.array_equal(project.strokes(1), before[0])
    assert (project.classes, project.database.header) == before[1:]


@pytest.mark.parametrize(
    ("statement", "message"),
    [("user_version = 2", "later Mottle"), ("application_id = 7", "not a paint project")],
)
def test_other_files_are_refused_and_left_alone(project, statement, message):
    project.close()
    with closing(sqlite3.connect(file := project.folder / "project.sqlite")) as base:
        base.execute(f"PRAGMA {statement}")
    content = file.read_bytes()
    with pytest.raises(MottleError, match=message):
        Project(project.folder)
    assert file.read_bytes() == content


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda p: p.brush(1, [(np.nan, 1)], 1), "points near the image"),
        (lambda p: p.brush(1, [], 1), "points near the image"),
        (lambda p: p.brush(1, [(1, 1)], 1, size=5000), "1 to 1001"),
        (lambda p: p.brush(1, [(1, 1)], 9), "no class 9"),
        (lambda p: p.brush(7, [(1, 1)], 1), "no image 7"),
        (lambda p: p.brush(1, [(1, 1)], 1, plane={"z": 1}), "no plane at z=1"),
        (lambda p: p.fill(1, (-5, 3), 1), "outside the image"),
        (lambda p: p.add_class("carbide"), "already names another class"),
        (lambda p: p.describe_class(1, " "), "needs a name"),
        (lambda p: p.import_labels(1, scene().strokes), "160 × 192"),
        (lambda p: p.import_labels(2, 0 * scene().strokes), "Nothing is painted"),
    ],
)
def test_mistakes(project, call, message):
    with pytest.raises(MottleError, match=message):
        call(project)
    assert len(project.classes) == 2
    assert project.undo() is None


def test_imported_labels_keep_their_values_or_colours(project):
    strokes = scene().strokes
    project.import_labels(2, np.array([0, 1, 7, 300])[strokes])
    assert [entry.value for entry in project.classes] == [1, 2, 7, 300]
    assert project.fit(preview=True).classes_.tolist() == [1, 7, 300]
    project.undo()
    assert len(project.classes) == 2

    colors = np.array([(0, 0, 0), (0, 128, 128), (255, 0, 0), (255, 0, 0)], np.uint8)
    project.import_labels(2, colors[strokes], masks=True)
    named = {entry.value: (entry.name, entry.color) for entry in project.classes}
    found = [named[int(project.strokes(2)[strokes == mark][0])] for mark in range(3)]
    assert (found[0][0], found[1][0], found[2][1]) == ("background", "carbide", "#ff0000")


@pytest.mark.parametrize("is_huge", [False, True])
def test_the_model_is_the_one_that_its_exported_strokes_train(
    project, tmp_path, monkeypatch, is_huge
):
    if is_huge:
        for module in marks, labels:
            monkeypatch.setattr(module, "MOST_PIXELS_AT_ONCE", 1000)
    image = np.pad(scene().image, ((0, 0), (450, 1500)), "reflect")
    (number,) = project.add_images(save(tmp_path / "long.png", image))
    project.import_labels(number, np.pad(scene().strokes, ((0, 0), (450, 1500))))
    file = write_strokes(project, number, tmp_path / "strokes")
    trained = mottle.Segmenter().fit(image, file, names={1: "ferrite", 2: "carbide"})
    assert project.fit().digest() == trained.digest()


def test_a_preview_is_close_to_the_full_fit(project):
    project.import_labels(2, scene().strokes)
    full, other = project.fit(), scene(5)
    expected = full.predict(other.image)
    preview = project.fit(full, preview=True)
    assert preview.held_out_ is None
    assert agreement(preview.predict(other.image), expected) > 0.97


def test_slices_are_painted_one_at_a_time(project, tmp_path):
    stack = np.zeros((2, 3, 2, 40, 30), np.uint16)
    tifffile.imwrite(tmp_path / "stack.tif", stack, imagej=True, metadata={"axes": "TZCYX"})
    (number,) = project.add_images(tmp_path / "stack.tif")
    project.brush(number, [(7, 33)], 2, size=1, plane={"t": 1, "z": 2})
    assert np.argwhere(project.strokes(number)).tolist() == [[1, 2, 33, 7]]
    written = tifffile.imread(write_strokes(project, number, tmp_path / "out"))
    assert np.array_equal(written, project.strokes(number))


def test_the_usual_project_lies_beside_the_images_and_takes_labels_once(tmp_path):
    save(tmp_path / "a" / "images" / "x.png", scene().image)
    strokes = save(tmp_path / "strokes" / "x.png", scene().strokes).parent
    with closing(open_studio([tmp_path / "a" / "images"], labels=strokes)) as studio:
        studio.project.remove_class(3)
    shutil.move(tmp_path / "a", tmp_path / "b")
    for source in tmp_path / "b" / "images", tmp_path / "b" / "images" / "mottle-paint":
        with closing(open_studio([source], labels=strokes)) as studio:
            assert np.array_equal(studio.project.strokes(1), scene().strokes % 3)
