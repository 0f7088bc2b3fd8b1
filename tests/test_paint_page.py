"""The paint page, in Chromium."""

import signal

import numpy as np
import pytest
import tifffile
from driving import Server, Tab
from PIL import Image

import mottle
from mottle.paint import Project

pytestmark = pytest.mark.slow

ORANGE, BLUE = "#e69f00", "#56b4e9"
MARKUP = "<img src=x onerror=console.error(1)>"


def three_bands(*leading):
    """Dark on the left, grey in the middle and bright on the right."""
    noise = np.random.default_rng(0).normal(0, 4, (*leading, 120, 300))
    return (np.repeat([60, 110, 200], 100) + noise).astype(np.uint8)


def down(x):
    return (x, 10), (x, 110)


def strokes_in(folder, image=1):
    with Project(folder) as project:
        return project.strokes(image)


@pytest.fixture
def images(tmp_path):
    (tmp_path / "images").mkdir()
    Image.fromarray(three_bands()).save(tmp_path / "images" / "bands.png")
    return tmp_path / "images"


def test_a_whole_job_survives_a_kill_and_a_move(context, images, tmp_path, command):
    with Server(images) as server:
        tab = Tab(context, server.address)
        tab.shown()
        assert tab.color("overlay", (50, 60)) is None
        tab.drag(*down(50))
        tab.page.keyboard.press("2")
        tab.drag(*down(270))
        tab.page.uncheck("#marks-unknown")
        tab.settled()
        assert [tab.color("overlay", (x, 60)) for x in (70, 150, 240)] == [ORANGE, ORANGE, BLUE]
        tab.drag(*down(150))
        tab.settled()
        assert tab.color("overlay", (170, 60)) == BLUE
        assert tab.page.locator(".class .area").first.inner_text().startswith("33.")
        assert float(tab.page.inner_text("#accuracy").rstrip("%")) > 90
        tab.page.keyboard.press("Control+z")
        tab.settled()
        assert (tab.color("overlay", (170, 60)), tab.color("paint", (150, 60))) == (ORANGE, None)
        assert tab.errors == []

        server.process.send_signal(signal.SIGKILL)
        tab.page.wait_for_selector("#trouble:has-text('not running')")
        tab.drag(*down(130))
        tab.drag(*down(150))
        tab.page.keyboard.press("Control+z")
        assert tab.page.inner_text("#saved") == "Not saved yet"
        tab.page.close()

    images = images.rename(tmp_path / "moved")
    with Server(images) as server:
        tab = Tab(context, server.address)
        tab.shown()
        tab.settled()
        assert [tab.color("paint", (x, 60)) for x in (50, 130, 150)] == [ORANGE, BLUE, None]
        tab.click((250, 60), button="right")
        assert "is class 2" in tab.page.inner_text("#answer:has(table)")
        model = tab.export("model", tmp_path / "exported.mottle")
        labels = tifffile.imread(tab.export("labels", tmp_path / "labels.tif"))
        assert "Segmented 1 of 1" in tab.export("report", tmp_path / "r.html").read_text("utf-8")
        assert tab.errors == []
    assert (labels == np.repeat([1, 2, 2], 100)).mean() > 0.98
    assert command("segment", model, images, "-o", tmp_path / "out").status == 0
    assert np.array_equal(tifffile.imread(tmp_path / "out" / "bands.labels.tif"), labels)


def test_tools_tabs_pen_and_touch(context, tmp_path):
    tifffile.imwrite(tmp_path / "stack.tif", three_bands(5), metadata={"axes": "ZYX"})
    with Server(tmp_path / "stack.tif") as server:
        other, tab = Tab(context, server.address), Tab(context, server.address)
        tab.shown()
        tab.page.keyboard.press("p")
        for corner in (10, 10), (60, 10), (60, 60), (10, 60), (10, 10):
            tab.click(corner)
        tab.page.keyboard.press("e")
        tab.drag((35, 0), (35, 70))
        tab.page.keyboard.press("f")
        tab.page.keyboard.down("Shift")
        tab.click((50, 30))
        tab.page.keyboard.up("Shift")
        tab.saved()

        other.shown()
        other.page.keyboard.press("ArrowRight")
        other.shown()
        other.drag(*down(80))
        other.saved()
        tab.page.keyboard.press("b")
        tab.drag(*down(120))
        other.page.keyboard.press("Control+z")
        other.drag(*down(90))
        other.saved()

        session = context.new_cdp_session(tab.page)

        def touch(*fingers):
            """Each finger is a start and an end."""
            for kind, place in ("touchStart", 0), ("touchMove", 1), ("touchEnd", None):
                points = [] if place is None else [finger[place] for finger in fingers]
                points = [{"x": x, "y": y, "id": n} for n, (x, y) in enumerate(points)]
                session.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})

        touch(tab.on_screen(down(160)))
        for kind, (x, y) in zip(
            ("mousePressed", "mouseMoved", "mouseReleased"),
            tab.on_screen([*down(200), (200, 110)]),
            strict=True,
        ):
            pen = {"pointerType": "pen", "button": "left", "buttons": int(kind != "mouseReleased")}
            session.send("Input.dispatchMouseEvent", {"type": kind, "x": x, "y": y, **pen})
        touch(tab.on_screen(down(240)))  # a palm, now that there is a pen
        scale = tab.run("camera", "m.camera.scale")
        touch([(400, 300), (350, 300)], [(500, 300), (550, 300)])
        tab.saved()
        assert tab.run("camera", "m.camera.scale") == pytest.approx(2 * scale, 0.01)
        assert tab.errors == other.errors == []
    strokes = strokes_in(tmp_path / "mottle-paint")
    columns = [20, 35, 50, 80, 90, 120, 160, 200, 240]
    assert strokes[2, 30, columns].tolist() == [1, 0, 0, 0, 0, 1, 1, 1, 0]
    assert strokes[3, 30, columns].tolist() == [0, 0, 0, 0, 1, 0, 0, 0, 0]
    assert not strokes[2, :, 205:].any()


def test_from_the_welcome_page(context, images, tmp_path):
    with Server(cwd=tmp_path) as server:
        tab = Tab(context, server.address)
        page = tab.page
        page.click("#demo")
        tab.shown()
        for key, x in ("1", 30), ("1", 120), ("2", 210), ("2", 300), ("3", 390), ("3", 470):
            page.keyboard.press(key)
            tab.drag((x, 15), (x + 20, 120), (x, 240))
        tab.saved()
        page.keyboard.press("ArrowDown")
        page.keyboard.press("k")
        tab.settled("unknown")
        page.locator(".region").first.click()
        page.wait_for_selector(".name:focus")
        page.keyboard.type(MARKUP + "\n")
        tab.settled()
        assert tab.color("overlay", (85, 128)) == tab.saved()["classes"][3]["color"]
        tab.click((85, 128), button="right")
        assert f"is {MARKUP}" in page.inner_text("#answer:has(table)")

        page.click("#leave-demo")
        picture = {"name": "&lt;b&gt; é.png", "mimeType": "image/png"}
        page.wait_for_selector("#choose-images")
        page.set_input_files(
            "#image-files", picture | {"buffer": (images / "bands.png").read_bytes()}
        )
        tab.shown()
        assert page.inner_text("#images") == picture["name"]
        marks = np.zeros((120, 300), np.uint8)
        marks[:, 20], marks[:, 280] = 1, 2
        Image.fromarray(marks).save(tmp_path / "marks.png")
        page.set_input_files("#label-files", tmp_path / "marks.png")
        page.click("[data-opens=run]")
        page.click("#start-run")
        page.wait_for_selector("#task-text:has-text('Segmented 1 of 1')")
        assert tab.errors == []
    assert np.array_equal(strokes_in(tmp_path / "mottle-paint"), marks)
    (model,) = tmp_path.glob("mottle-paint/results/*/model.mottle")
    assert mottle.load(model).legend_.names == ("class 1", "class 2")
