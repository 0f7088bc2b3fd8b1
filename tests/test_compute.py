import multiprocessing
import os
import subprocess
import sys
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from scenes import scene

import mottle
from mottle.compute.threads import CORES, run_all


def python(*arguments, **environment):
    return subprocess.run(
        [sys.executable, *map(str, arguments)],
        env=os.environ | environment,
        capture_output=True,
        text=True,
        timeout=240,
    )


@pytest.mark.slow
def test_kernels_stay_in_bounds_and_are_right_on_a_cpu_with_narrow_vectors(tmp_path):
    volumes = "test_volumes.py::test_volume_features_match_the_oracle"
    names = "test_kernels.py", "test_linkage.py", "test_network.py", volumes
    files = [Path(__file__).with_name(name) for name in names]
    checked = {"NUMBA_BOUNDSCHECK": "1", "NUMBA_CPU_NAME": "generic", "NUMBA_NUM_THREADS": "5"}
    run = python("-m", "pytest", "-qx", *files, NUMBA_CACHE_DIR=str(tmp_path), **checked)
    assert run.returncode == 0, run.stdout


@pytest.mark.parametrize("threads", ["1", "7"])
def test_the_number_of_threads_changes_neither_model_nor_result(threads, model_file, tmp_path):
    script = (
        "import sys, numpy as np, mottle, scenes\n"
        "model = mottle.Segmenter().fit(*scenes.scene()[:2])\n"
        "model.save(sys.argv[1])\n"
        "np.save(sys.argv[2], model.predict_proba(scenes.scene(1, (400, 500)).image))\n"
        "print('sklearn' in sys.modules)"
    )
    saved, result, tests = tmp_path / "other.mottle", tmp_path / "p.npy", str(Path(__file__).parent)
    run = python("-c", script, saved, result, NUMBA_NUM_THREADS=threads, PYTHONPATH=tests)
    assert run.stdout == "False\n", run.stderr
    assert saved.read_bytes() == model_file.read_bytes()
    expected = mottle.load(model_file).predict_proba(scene(1, (400, 500)).image)
    np.testing.assert_array_equal(np.load(result), expected)


@pytest.mark.slow
def test_only_the_first_run_says_that_it_is_compiling(model_file, tmp_path):
    Image.fromarray(scene().image).save(tmp_path / "a.png")
    arguments = "-m", "mottle", "segment", model_file, tmp_path / "a.png", "-o", tmp_path
    first, second = (python(*arguments, NUMBA_CACHE_DIR=str(tmp_path / "cache")) for _ in range(2))
    assert (first.returncode, second.returncode) == (0, 0)
    assert first.stderr.count("Compiling") == 1
    assert second.stderr == ""


def test_one_model_serves_many_threads(grey_model):
    images = [scene(seed, (200 + seed, 300)).image for seed in range(6)]
    with ThreadPoolExecutor(6) as pool:
        together = list(pool.map(grey_model.predict, images * 4))
    for image, labels in zip(images * 4, together, strict=True):
        np.testing.assert_array_equal(labels, grey_model.predict(image))


@pytest.mark.skipif(sys.platform != "linux", reason="forking is unsafe elsewhere")
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_forked_process_can_predict(grey_model):
    image = scene(1, (400, 500)).image
    expected = grey_model.predict(image)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        found = pool.apply_async(grey_model.predict, [image]).get(timeout=60)
    np.testing.assert_array_equal(found, expected)


def test_finished_jobs_are_let_go_while_the_pool_is_busy():
    everyone = threading.Barrier(CORES)

    def outer(_):
        everyone.wait(60)
        tile = np.zeros(3)
        left = weakref.ref(tile)
        run_all(tile.take, [0, 1])
        del tile
        freed = left() is None
        everyone.wait(60)
        return freed

    assert all(run_all(outer, range(CORES)))


def test_jobs_nest_keep_their_order_and_pass_errors_on():
    table = run_all(lambda a: run_all(lambda b: a * b, range(9)), range(9))
    assert table == np.outer(range(9), range(9)).tolist()
    with pytest.raises(ZeroDivisionError):
        run_all(lambda a: 1 / a, [3, 2, 1, 0, 1])
