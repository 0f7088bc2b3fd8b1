import errno
import json
import os
import pickle
import subprocess
import sys

import numpy as np
import pytest
import safetensors.numpy
from scenes import scene

import mottle
from mottle.io.model_file import read_model, write_model


def test_a_loaded_model_is_the_saved_one(tmp_path):
    image, strokes, _ = scene(channels=3)
    model = mottle.Segmenter(normalization="gain", smoothing=2, random_state=4)
    model.fit(image, strokes * 9, names={9: "Ж <b>"}, colors={18: "teal"})
    model.save(tmp_path / "a.mottle")
    loaded = mottle.load(tmp_path / "a.mottle")
    other = scene(1, channels=3).image
    np.testing.assert_array_equal(loaded.predict_proba(other), model.predict_proba(other))
    assert (loaded.legend_, loaded.held_out_) == (model.legend_, model.held_out_)
    assert (loaded.normalization, loaded.smoothing, loaded.random_state) == ("gain", 2, 4)


def test_the_file_is_safetensors_with_strict_json(model_file):
    with safetensors.safe_open(model_file, "numpy") as file:
        description = json.loads(file.metadata()["mottle"], parse_constant=pytest.fail)
    assert (description["version"], description["kind"]) == (1, "segmenter")


@pytest.mark.parametrize("kept", [40, 500, 5000, -1])
def test_a_truncated_file_is_refused(model_file, kept):
    model_file.write_bytes(model_file.read_bytes()[:kept])
    with pytest.raises(mottle.MottleError, match=r"grey\.mottle is truncated"):
        mottle.load(model_file)


@pytest.mark.slow
def test_a_changed_byte_is_refused(model_file):
    content = model_file.read_bytes()
    expected = mottle.load(model_file).legend_
    refused, offsets = 0, range(0, len(content), 37)
    for offset in offsets:
        corrupted = bytearray(content)
        corrupted[offset] ^= 1
        model_file.write_bytes(corrupted)
        try:
            assert mottle.load(model_file).legend_ == expected
        except mottle.MottleError:
            refused += 1
    assert refused == len(offsets)


@pytest.mark.parametrize(
    "content",
    [b"", b"hello", pickle.dumps({"a": 1}), safetensors.numpy.save({"a": np.zeros(3)})],
    ids=["empty", "text", "pickle", "other safetensors"],
)
def test_a_foreign_file_is_refused(tmp_path, content):
    (tmp_path / "a").write_bytes(content)
    with pytest.raises(mottle.MottleError, match="not a Mottle model"):
        mottle.load(tmp_path / "a")


def test_a_file_from_a_newer_version_is_refused(model_file):
    model_file.write_bytes(model_file.read_bytes().replace(b'version\\": 1', b'version\\": 2'))
    with pytest.raises(mottle.MottleError, match=r"newer Mottle.*upgrade"):
        mottle.load(model_file)


def test_arrays_that_do_not_fit_never_reach_a_kernel(model_file):
    stored = read_model(model_file)
    assert len(stored.arrays) > 10
    for name in set(stored.arrays) - {"intensity.mix"}:  # more bands than are read do no harm
        arrays = {**stored.arrays, name: np.concatenate([stored.arrays[name]] * 2)}
        write_model(model_file, stored._replace(arrays=arrays))
        with pytest.raises(mottle.MottleError, match="damaged"):
            mottle.load(model_file)


@pytest.mark.parametrize(
    "last", [["value", 5, 1], ["value", 6, 0], ["value", 0, 0], ["edges", 5, 5], ["hue", 5, 0]]
)
def test_features_that_cannot_be_read_never_reach_a_kernel(model_file, last):
    stored = read_model(model_file)
    stored.settings["features"][-1] = last
    write_model(model_file, stored)
    with pytest.raises(mottle.MottleError, match="damaged"):
        mottle.load(model_file)


def test_a_full_disk_leaves_the_earlier_file(color_model, model_file, monkeypatch):
    def fail(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    before = model_file.read_bytes()
    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(mottle.MottleError, match="No space left"):
        color_model.save(model_file)
    assert model_file.read_bytes() == before
    assert list(model_file.parent.iterdir()) == [model_file]


def test_a_kill_during_a_save_leaves_the_earlier_file(model_file):
    script = (
        "import os, sys, mottle\n"
        "model = mottle.load(sys.argv[1])\n"
        "model.random_state = 5\n"
        "os.fsync = lambda descriptor: os._exit(9)\n"
        "model.save(sys.argv[1])"
    )
    assert subprocess.run([sys.executable, "-c", script, model_file]).returncode == 9
    assert mottle.load(model_file).random_state == 0
    assert [p for p in model_file.parent.iterdir() if not p.name.startswith(".")] == [model_file]


def test_a_model_never_replaces_another_kind_of_file(grey_model, tmp_path):
    (tmp_path / "notes.csv").write_text("a,b")
    with pytest.raises(mottle.MottleError, match="is not a model"):
        grey_model.save(tmp_path / "notes.csv")
    assert (tmp_path / "notes.csv").read_text() == "a,b"
