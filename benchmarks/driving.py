"""Running `mottle paint` and working its page in Chromium, for the benchmark and the tests."""

import os
import shutil
import signal
import subprocess
import sys
from contextlib import contextmanager

from playwright.sync_api import sync_playwright

NO_BROWSER = (
    "No Chromium was found; install it (on Debian or Ubuntu: apt install chromium) or Chrome, or "
    "set MOTTLE_CHROMIUM to its path."
)
LAPTOP = {"width": 1366, "height": 700}


def chromium_path():
    names = [os.environ.get("MOTTLE_CHROMIUM", ""), "chromium", "chromium-browser", "google-chrome"]
    return next(filter(None, map(shutil.which, names)), None)


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=chromium_path(), args=["--disable-quic"]
        )
        yield browser
        browser.close()


class Server:
    def __init__(self, *arguments, cwd=None, site=("paint",)):
        command = [sys.executable, "-m", "mottle", *site, "--no-browser", *map(str, arguments)]
        self.process = subprocess.Popen(command, cwd=cwd, stdout=subprocess.PIPE, text=True)
        self.address = self.process.stdout.readline().strip()

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.stop(signal.SIGINT)

    def stop(self, how):
        self.process.send_signal(how)
        self.process.communicate(timeout=30)


class Tab:
    """Points are (x, y) in the image. `errors` gathers what the console shows as such."""

    def __init__(self, context, address):
        self.page, self.errors = context.new_page(), []
        self.page.set_default_timeout(120_000)  # a first run compiles
        self.page.on("pageerror", lambda error: self.errors.append(str(error)))
        self.page.on("console", lambda m: m.type == "error" and self.errors.append(m.text))
        self.page.goto(address)

    def run(self, module, expression):
        """With the page's own module as `m`."""
        return self.page.evaluate(f"import('./static/paint/{module}.js').then(m => {expression})")

    def shown(self):
        self.page.wait_for_selector("#picture[data-lacking='0']")
        self.page.evaluate("new Promise(requestAnimationFrame)")

    def on_screen(self, points):
        box = self.page.locator("#canvases").bounding_box()
        middles = [[x + 0.5, y + 0.5] for x, y in points]
        found = self.run("camera", f"{middles}.map(point => m.toStage(...point))")
        return [(box["x"] + x, box["y"] + y) for x, y in found]

    def drag(self, *points, steps=2):
        first, *others = self.on_screen(points)
        self.page.mouse.move(*first)
        self.page.mouse.down()
        for point in others:
            self.page.mouse.move(*point, steps=steps)
        self.page.mouse.up()

    def click(self, point, **options):
        self.page.mouse.click(*self.on_screen([point])[0], **options)

    def saved(self):
        """The project's state, once all that was done is in it."""
        wait = "m.app.unsaved.length || !m.app.state ? setTimeout(look, 5) : done(m.app.state)"
        return self.run("app", f"new Promise(done => (function look() {{ {wait} }})())")

    def settled(self, kind="labels"):
        """Waits until the overlay shows the full fit of the paint as it is."""
        revision = self.saved()["paint_revision"]
        self.page.wait_for_selector(
            f"#overlay[data-revision='{revision}'][data-stage=full][data-kind={kind}]",
            state="attached",
        )

    def color(self, canvas, point):
        """As "#rrggbb", or None where the canvas is clear."""
        read = f"""{{
            const copy = new OffscreenCanvas(1, 1).getContext('2d');
            const at = m.toStage({point[0] + 0.5}, {point[1] + 0.5});
            copy.drawImage({canvas}, ...at.map(v => -Math.floor(v * devicePixelRatio)));
            return [...copy.getImageData(0, 0, 1, 1).data];
        }}"""
        self.page.evaluate("new Promise(requestAnimationFrame)")
        *color, alpha = self.run("camera", read)
        return "#" + bytes(color).hex() if alpha else None

    def export(self, kind, path):
        self.page.click("[data-opens=export]")
        with self.page.expect_download() as download:
            self.page.click(f"[data-export={kind}]")
        download.value.save_as(path)
        return path
