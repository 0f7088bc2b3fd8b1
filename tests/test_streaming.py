"""Whole, tiled, streamed and on a cluster, the results are the same; and work is not lost."""

import os
import signal

import dask.array as da
import distributed
import numpy as np
import pandas as pd
import pytest
import tifffile
import zarr
from numpy.testing import assert_array_equal
from PIL import Image
from scenes import agreement, scene

import mottle
from mottle.io import Picture, open_image, read_image
from mottle.io.unread import Unread
from mottle.segment import evaluate, measure, segment_files, streaming

IMAGE, STROKES, TRUTH = (np.tile(part, (7, 8))[:1100, :1400] for part in scene(1))


@pytest.fixture
def slide(tmp_path, monkeypatch):
    """A file that is treated as a huge one is, in nine tiles."""
    monkeypatch.setattr("mottle.io.picture._SMALL_BYTES", 0)
    monkeypatch.setattr("mottle.io.picture._HUGE_PLANE", 2**18)
    monkeypatch.setattr("mottle.segment.labels.MOST_PIXELS_AT_ONCE", 2**18)
    monkeypatch.setattr("mottle.segment.planning._WORKING_BYTES", 20 * 2**20)
    sizes = {"PhysicalSizeX": 0.4, "PhysicalSizeY": 0.5}
    tifffile.imwrite(
        tmp_path / "slide.tif", IMAGE, tile=(256, 256), compression="zlib", ome=True, metadata=sizes
    )
    return tmp_path / "slide.tif"


@pytest.fixture
def computed(monkeypatch):
    """The tiles that are worked on."""
    tiles, real = [], streaming.encoded_tile

    def noting(job, tile, layers):
        tiles.append(tile)
        return real(job, tile, layers)

    monkeypatch.setattr(streaming, "encoded_tile", noting)
    return tiles


def test_streamed_results_are_those_in_memory(grey_model, slide, tmp_path, computed):
    (done,) = segment_files(grey_model, slide, tmp_path / "out", probabilities=True, objects=True)
    assert (done.error, len(computed)) == (None, 9)
    picture = read_image(slide)
    expected = grey_model.segment(picture, probabilities=True, tile=2000)
    assert_array_equal(tifffile.imread(done.written[0]), expected.labels)
    assert_array_equal(tifffile.imread(done.written[1]), np.moveaxis(expected.probabilities, 2, 0))
    wanted = measure(picture, expected, grey_model.legend_).objects
    pd.testing.assert_frame_equal(
        pd.read_csv(done.written[3]).drop(columns="image"), wanted, check_dtype=False
    )
    with tifffile.TiffFile(done.written[0]) as tiff:
        pixels = tifffile.xml2dict(tiff.ome_metadata)["OME"]["Image"]["Pixels"]
        assert tiff.pages[0].is_tiled
        assert (pixels["PhysicalSizeX"], pixels["PhysicalSizeYUnit"]) == (0.4, "µm")
    with Image.open(done.written[0]) as viewed:
        assert_array_equal(viewed.convert("RGB"), grey_model.legend_.palette[expected.labels])


def test_labels_as_ome_zarr_and_as_png(grey_model, slide, tmp_path):
    expected = grey_model.predict(IMAGE)
    for _ in range(2):
        options = {"format": "zarr", "probabilities": True, "overwrite": True}
        (done,) = segment_files(grey_model, slide, tmp_path / "out", **options)
        os.utime(slide)
    group = zarr.open_group(done.written[0], mode="r")
    assert_array_equal(group["0"][:], expected)
    assert [
        c["rgba"][:3] for c in group.attrs["image-label"]["colors"]
    ] == grey_model.legend_.palette[1:].tolist()
    shares = read_image(done.written[1])
    assert (shares.axes, shares.spacing, shares.unit) == ("cyx", {"y": 0.5, "x": 0.4}, "µm")
    assert agreement(shares.data.argmax(axis=0) + 1, expected) > 0.999
    (done,) = segment_files(grey_model, slide, tmp_path / "out", format="png")
    with Image.open(done.written[0]) as viewed:
        assert_array_equal(viewed, expected)
        assert viewed.mode == "P"


def stop_half_way(done):
    if done > 0.4:
        raise KeyboardInterrupt


def test_an_interrupted_image_goes_on_where_it_stopped(grey_model, slide, tmp_path, computed):
    with pytest.raises(KeyboardInterrupt):
        segment_files(grey_model, slide, tmp_path / "out", progress=stop_half_way)
    assert 4 < len(computed) < 9
    assert not list((tmp_path / "out").glob("*.tif"))
    (done,) = segment_files(grey_model, slide, tmp_path / "out")
    assert (len(computed), done.was_done) == (9, False)
    assert_array_equal(tifffile.imread(done.written[0]), grey_model.predict(IMAGE))
    assert [path.suffix for path in (tmp_path / "out" / ".mottle").iterdir()] == [".json"]
    assert segment_files(grey_model, slide, tmp_path / "out")[0].was_done
    assert len(computed) == 9


def test_another_models_work_is_neither_used_nor_replaced(grey_model, slide, tmp_path, computed):
    other, out = mottle.Segmenter(smoothing=3).fit(*scene()[:2]), tmp_path / "out"
    with pytest.raises(KeyboardInterrupt):
        segment_files(grey_model, slide, out, progress=stop_half_way)
    (done,) = segment_files(other, slide, out)
    assert_array_equal(tifffile.imread(done.written[0]), other.predict(IMAGE))
    computed.clear()
    assert "--overwrite" in segment_files(grey_model, slide, out)[0].error
    assert not computed
    segment_files(grey_model, slide, out, overwrite=True)
    assert_array_equal(tifffile.imread(done.written[0]), grey_model.predict(IMAGE))


def test_a_batch_does_again_only_what_changed(grey_model, tmp_path, monkeypatch):
    for seed in range(3):
        Image.fromarray(scene(seed)[0]).save(tmp_path / f"{seed}.png")
    segment_files(grey_model, tmp_path, tmp_path / "out")
    Image.fromarray(scene(7)[0]).save(tmp_path / "0.png")
    (tmp_path / "out" / "1.labels.tif").unlink()
    first, second, third = segment_files(grey_model, tmp_path, tmp_path / "out")
    assert "--overwrite" in first.error
    assert (second.error, second.was_done, third.was_done) == (None, False, True)
    monkeypatch.delattr(mottle.Segmenter, "read")
    assert segment_files(grey_model, tmp_path / "2.png", tmp_path / "out")[0].was_done


def test_training_reads_only_around_the_paint(slide, tmp_path):
    image, read = np.tile(IMAGE, (8, 8)), []
    strokes = np.zeros(image.shape, np.uint8)
    for top in 0, 4400:
        strokes[top : top + 160, 5600:5792] = STROKES[:160, :192]
    tifffile.imwrite(tmp_path / "strokes.tif", strokes, tile=(512, 512), compression="zlib")

    def noting(box):
        read.append(box)
        return image[box], None

    picture = Picture(Unread(image.shape, image.dtype, noting), "yx")
    model = mottle.Segmenter().fit(picture, tmp_path / "strokes.tif")
    touched = np.zeros(image.shape, bool)
    for box in read:
        touched[box] = True
    assert touched.mean() < 0.06
    assert agreement(model.predict(IMAGE), TRUTH) > 0.95


def test_a_huge_truth_is_scored_by_parts(grey_model, slide, tmp_path):
    tifffile.imwrite(tmp_path / "truth.tif", TRUTH, tile=(256, 256))
    assert open_image(tmp_path / "truth.tif").is_unread
    scores = evaluate(grey_model, slide, tmp_path / "truth.tif")
    assert scores.accuracy == pytest.approx(agreement(grey_model.predict(IMAGE), TRUTH))


@pytest.mark.parametrize("axes", ["yx", "xy", "zyx", "yxc"])
def test_a_dask_array_is_segmented_lazily(axes, slide):
    image, strokes = IMAGE[:700, :600], STROKES[:700, :600]
    if axes == "zyx":
        image, strokes = (
            np.array([np.roll(a[:300], z, 1) for z in range(5)]) for a in (image, strokes)
        )
    model = mottle.Segmenter(normalization="gain").fit(image, strokes, axes=axes.rstrip("c"))
    image, calls = np.dstack([image] * 3) if axes == "yxc" else image, []

    def noting(block):
        calls.append(block.shape)
        return block

    array = da.from_array(image, 250).map_blocks(noting, meta=image[:0])
    lazy = (
        model.predict(array, axes=axes, tile=256),
        model.predict_proba(array, axes=axes, tile=300),
    )
    assert not calls
    expected = model.segment(image, probabilities=True, axes=axes)
    assert_array_equal(lazy[0].compute(), expected.labels)
    assert_array_equal(lazy[1].compute(), expected.probabilities)


@pytest.fixture(scope="module")
def client():
    options = {
        "n_workers": 2,
        "threads_per_worker": 1,
        "dashboard_address": None,
        "host": "127.0.0.1",
    }
    with (
        distributed.LocalCluster(**options) as cluster,
        distributed.Client(cluster, set_as_default=False) as client,
    ):
        yield client


@pytest.mark.slow
def test_a_cluster_gives_the_same_result_though_a_worker_is_killed(
    client, command, grey_model, model_file, slide, tmp_path
):
    expected, victims = grey_model.predict(IMAGE), list(client.run(os.getpid).values())[:1]
    options = "-o", tmp_path / "first", "--scheduler", client.scheduler.address
    assert command("segment", model_file, slide, *options).status == 0
    assert_array_equal(tifffile.imread(tmp_path / "first" / "slide.labels.tif"), expected)
    assert sum(client.run(lambda dask_worker: dask_worker.state.executed_count).values()) >= 9

    def kill_one(done):
        if victims:
            os.kill(victims.pop(), signal.SIGKILL)

    (done,) = segment_files(
        grey_model, slide, tmp_path / "second", scheduler=client, progress=kill_one
    )
    assert_array_equal(tifffile.imread(done.written[0]), expected)
    lazy = grey_model.predict(da.from_array(IMAGE[:500, :500], 300), tile=256)
    assert_array_equal(client.compute(lazy).result(), grey_model.predict(IMAGE[:500, :500]))


def test_a_masked_dask_array_has_no_data_there(grey_model):
    masked = np.ma.masked_array(IMAGE[:200, :200], np.indices((200, 200))[0] < 30)
    found = grey_model.predict(da.from_array(masked, 50, asarray=False)).compute()
    assert_array_equal(found, grey_model.predict(masked))
    assert not found[:30].any()


def test_a_set_is_one_image_and_a_change_to_any_of_its_files_counts(grey_model, tmp_path):
    members = "".join(
        f'<TiffData FirstT="{t}" PlaneCount="1">'
        f'<UUID FileName="{t}.ome.tif">urn:uuid:{t}</UUID></TiffData>'
        for t in range(2)
    )
    sizes = 'SizeX="192" SizeY="160" SizeZ="1" SizeC="1" SizeT="2"'

    def write(t, seed):
        pixels = f'<Pixels DimensionOrder="XYZCT" Type="uint8" {sizes}>{members}</Pixels>'
        xml = f'<?xml version="1.0"?><OME UUID="urn:uuid:{t}"><Image>{pixels}</Image></OME>'
        tifffile.imwrite(tmp_path / f"{t}.ome.tif", scene(seed)[0], description=xml, metadata=None)

    write(0, 0)
    for seed in 1, 2:
        write(1, seed)
        (done,) = segment_files(grey_model, tmp_path, tmp_path / "out", overwrite=True)
        assert agreement(tifffile.imread(done.written[0])[1], scene(seed)[2]) > 0.95
