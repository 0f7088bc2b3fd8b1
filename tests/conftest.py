import gc
import json
import os
from typing import NamedTuple

import pytest
from driving import LAPTOP, NO_BROWSER, chromium, chromium_path
from fuzzing import Fuzzer
from hypothesis import HealthCheck, settings
from scenes import scene

import mottle
from mottle.cli.main import run

gc.set_threshold(100_000)  # importing and compiling make many lasting objects


def pytest_addoption(parser):
    parser.addoption("--thorough", type=int, default=0, help="fuzz this many times as long")
    parser.addoption("--seed", type=int, default=0, help="of the fuzzing")


def pytest_configure(config):
    thorough = config.getoption("thorough")
    settings.register_profile(
        "seeded",
        max_examples=25 * max(thorough, 1),
        derandomize=True,
        deadline=None,
        suppress_health_check=list(HealthCheck),
    )
    settings.load_profile("seeded")


@pytest.fixture
def fuzz(request):
    return Fuzzer(request.config.getoption("seed"), request.config.getoption("thorough"))


@pytest.fixture(scope="session")
def grey_model():
    return mottle.Segmenter().fit(*scene()[:2])


@pytest.fixture(scope="session")
def color_model():
    return mottle.Segmenter().fit(*scene(channels=3)[:2])


@pytest.fixture
def model_file(grey_model, tmp_path):
    grey_model.save(tmp_path / "grey.mottle")
    return tmp_path / "grey.mottle"


@pytest.fixture(scope="module")
def browser():
    """For one module only, since Playwright keeps an event loop running in this thread."""
    if not chromium_path():
        (pytest.fail if os.environ.get("CI") else pytest.skip)(NO_BROWSER)
    with chromium() as running:
        yield running


@pytest.fixture
def context(browser):
    with browser.new_context(viewport=LAPTOP, has_touch=True) as opened:
        yield opened


class Outcome(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture
def command(capsys):
    """Runs `mottle` with some arguments."""

    def call(*arguments):
        with pytest.raises(SystemExit) as ended:
            run([str(argument) for argument in arguments])
        return Outcome(ended.value.code, *capsys.readouterr())

    return call
