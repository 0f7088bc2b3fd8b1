"""The drawing pad, in a browser."""

import json
import signal

import pytest
from driving import Server, Tab
from playwright.sync_api import expect
from symbols import SYMBOLS

import mottle
from mottle.ink import Pad, Recognizer

ZED = [[(10, 10), (90, 10), (10, 90), (90, 90)], [(30, 50), (70, 50)]]


def draw(page, strokes):
    box, before = page.locator("#paper").bounding_box(), page.locator("#ink > *").count()
    for count, stroke in enumerate(strokes, before + 1):
        for place, (x, y) in enumerate(stroke):
            page.mouse.move(box["x"] + x * box["width"] / 100, box["y"] + y * box["height"] / 100)
            if place == 0:
                page.mouse.down()
        page.mouse.up()
        page.wait_for_selector(f"#candidates[data-strokes='{count}']", state="attached")


@pytest.mark.slow
def test_drawing_picking_and_teaching(context, tmp_path):
    Recognizer().fit(SYMBOLS.values(), SYMBOLS).save(tmp_path / "signs.mottle")
    context.grant_permissions(["clipboard-read", "clipboard-write"])
    with Server(tmp_path / "signs.mottle", site=("ink", "pad")) as server:
        tab = Tab(context, server.address)
        page, best = tab.page, tab.page.locator("#candidates .best :is(.symbol, .word)")
        for stroke, label in zip(SYMBOLS["土"], "一十土", strict=True):
            draw(page, [stroke])
            expect(best).to_have_text(label)
        page.keyboard.press("Backspace")
        expect(best).to_have_text("十")
        best.click()
        expect(page.locator("#verdict")).to_have_text("Copied 十")
        assert page.evaluate("navigator.clipboard.readText()") == "十"
        expect(page.locator("#ink > *, #candidates > *")).to_have_count(0)

        page.locator("#paper").tap()
        expect(page.locator("#verdict")).to_contain_text("Nothing fits")
        page.keyboard.press("Escape")

        draw(page, ZED)
        page.fill("#label", "<b>Ƶ</b>")
        page.press("#label", "Enter")
        expect(best).to_have_text("<b>Ƶ</b>")
        page.click("#verdict")
        page.keyboard.press("1")
        expect(page.locator("#text")).to_have_value("十<b>Ƶ</b>")
        assert tab.errors == []

        server.stop(signal.SIGKILL)
        page.click("#undo")
        expect(page.locator("#ink > *")).to_have_count(2)
        expect(page.locator("#trouble")).to_contain_text("not answering")
    later = Pad(mottle.load(tmp_path / "signs.mottle"), tmp_path / "signs.samples.jsonl")
    assert later.model.read(ZED).label == "<b>Ƶ</b>"


def test_teaching_keeps_what_the_file_held(tmp_path):
    path = tmp_path / "mine.jsonl"
    path.write_text('{"label": 7, "strokes": [[[0, 0], [9, 0], [4, 9]]]}', "utf-16")
    pad = Pad(Recognizer(method="correlation").fit([SYMBOLS["十"]], "十"), path)
    pad.teach(ZED, " 7 ")
    for ink, label, cause in (ZED, " ", "no label"), ([], "a", "no strokes"):
        with pytest.raises(mottle.MottleError, match=cause):
            pad.teach(ink, label)
    assert mottle.ink.read_examples(path)[1] == [7, "7"]
    assert pad.model.classes_ == ["十", 7]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_of_samples_whose_lines_were_all_deleted(tmp_path, encoding):
    (path := tmp_path / "mine.jsonl").write_text("\r\n", encoding)
    Pad(Recognizer(method="minimum-distance").fit([ZED], "a"), path).teach(ZED, "z")
    assert json.loads(path.read_bytes())["label"] == "z"
