"""Features that reach across slices."""

import numpy as np
import oracle
import pytest
import tifffile
from scenes import agreement
from scipy import ndimage

import mottle
from mottle.compute.memory import Scratch
from mottle.features.bands import BandMap
from mottle.features.catalogue import all_features
from mottle.io import Picture
from mottle.segment.viewing import view_tile

VOLUME = all_features(1, ["volume"])


def features_of(volume, z, depth):
    band_map = BandMap(np.zeros(1), np.ones(1), np.ones((1, 1), np.float32), depth)
    tile = {"z": slice(z, z + 1), "y": slice(0, volume.shape[1]), "x": slice(0, volume.shape[2])}
    view = view_tile(Picture(volume, "zyx"), tile, band_map, VOLUME, 0, Scratch())
    return view.sample(VOLUME, *np.indices(volume.shape[1:]).reshape(2, -1))


@pytest.mark.parametrize(
    ("slices", "z", "depth"), [(1, 0, 1), (2, 1, 1), (30, 3, 1), (30, 15, 3), (9, 8, 10)]
)
def test_volume_features_match_the_oracle(slices, z, depth):
    volume = ndimage.gaussian_filter(np.random.default_rng(0).normal(0, 5, (slices, 37, 45)), 1)
    expected = oracle.volume_features(volume, z, depth, VOLUME)
    np.testing.assert_allclose(
        features_of(volume, z, depth), expected.reshape(-1, len(VOLUME)), atol=2e-3
    )


@pytest.mark.parametrize("depth", [1, 2])
def test_a_slope_is_the_same_along_z_as_across_whatever_the_voxels(depth):
    z, _, x = np.indices((41, 64, 64))
    slopes = [features_of(0.1 * ramp, 20, depth)[32 * 64 + 32] for ramp in (z * depth, x)]
    place = [feature.name(1) for feature in VOLUME].index("3-D slope at 4 px")
    assert slopes[0][place] == pytest.approx(slopes[1][place], rel=1e-3)


def rods_and_balls(seed):
    """In any one slice both are discs."""
    rng, (z, y, x) = np.random.default_rng(seed), np.indices((14, 120, 120))
    truth = np.ones(z.shape, np.uint8)
    for top, left in np.ndindex(6, 6):
        disc = np.hypot(y - 10 - 20 * top, x - 10 - 20 * left) < 5
        is_rod = rng.random() < 0.3
        truth[disc & (is_rod | (z % 3 == rng.integers(3)))] = 2 + is_rod
    return 100.0 * (truth > 1) + rng.normal(50, 10, z.shape), truth


def test_what_only_other_slices_show_is_learned(command, tmp_path):
    (volume, truth), (other, wanted) = rods_and_balls(0), rods_and_balls(1)
    strokes = (
        truth
        * np.isin(np.indices(truth.shape)[0], [3, 7, 11])
        * (np.indices(truth.shape)[1] % 5 == 0)
    )
    sizes = {"axes": "ZYX", "spacing": 1.4, "unit": "um"}
    for name, data in ("a", volume), ("b", other):
        tifffile.imwrite(
            tmp_path / f"{name}.tif",
            data.astype("f4"),
            imagej=True,
            resolution=(2.5, 2.5),
            metadata=sizes,
        )
    flat = mottle.Segmenter().fit(volume, strokes, axes="tyx").predict(other, axes="tyx")
    model = mottle.Segmenter().fit(tmp_path / "a.tif", strokes)
    model.save(tmp_path / "m.mottle")
    assert not command("segment", tmp_path / "m.mottle", tmp_path / "b.tif", "-o", tmp_path).status
    found, discs = tifffile.imread(tmp_path / "b.labels.tif"), wanted > 1
    assert (
        agreement(flat[discs], wanted[discs]) < 0.7 < 0.9 < agreement(found[discs], wanted[discs])
    )
    assert mottle.io.read_image(tmp_path / "b.labels.tif").spacing == pytest.approx(
        {"z": 1.4, "y": 0.4, "x": 0.4}
    )
    np.testing.assert_array_equal(model.predict(other.astype("f4"), axes="zyx", tile=50), found)
    assert agreement(model.predict(other[5]) > 1, discs[5]) > 0.97
