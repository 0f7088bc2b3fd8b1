"""Whatever an image says of itself, it is refused clearly or its results can be written."""

import json
import re
import warnings

import numpy as np
import pytest
import tifffile
import zarr
from fuzzing import NUMBERS, TEXTS

from mottle.io import read_image
from mottle.io.chunks import ChunkStore, Layer, encoded
from mottle.io.tiff_writing import write_tiff
from mottle.io.zarr_writing import write_zarr
from mottle.segment import measure
from mottle.segment.engine import Segmentation
from mottle.segment.legend import Legend
from mottle.segment.tiling import planes_of

PIXELS = np.arange(2 * 2 * 6 * 8, dtype=np.uint16).reshape(2, 2, 6, 8)
GEOTIFF = {
    33550: [30.0, 30.0, 0.0],
    33922: [0.0, 0.0, 0.0, 5e5, 4e6, 0.0],
    34735: [1, 1, 0, 3, 1024, 0, 1, 1, 1026, 34737, 4, 0, 3076, 0, 1, 9001],
    34737: "UTM|",
}
OME = {"PhysicalSizeX": 0.5, "PhysicalSizeY": 0.5, "PhysicalSizeZ": 2, "TimeIncrement": 3}
OME |= {"PhysicalSizeZUnit": "mm", "TimeIncrementUnit": "ms", "SignificantBits": 12}


@pytest.fixture
def use(tmp_path):
    def read_and_write(path):
        with warnings.catch_warnings(action="ignore"):  # the decoders' own
            picture = read_image(path)
        with ChunkStore(None, "") as store:
            layer = Layer.of(store, "labels", picture, np.uint8)
            for number, plane in enumerate(planes_of(picture.grid)):
                ones = np.ones(picture.read(plane)[0].shape[:2], np.uint8)
                store.add(number, encoded("labels", ones, plane, picture.grid))
            for write, name in (write_tiff, "out.tif"), (write_zarr, "out.zarr"):
                write(tmp_path / name, layer, None, overwrite=True)
                assert read_image(tmp_path / name).grid == picture.grid
            measure(picture, Segmentation(layer.picture.part({}).data, None), Legend.of([1], {}))

    return read_and_write


@pytest.mark.parametrize("kind", ["ome", "imagej"])
def test_fuzzed_descriptions(kind, fuzz, use, tmp_path):
    path, choice = tmp_path / "a.tif", fuzz.random.choice
    stated = OME if kind == "ome" else {"unit": "um", "spacing": 2, "finterval": 3, "zunit": "nm"}
    options = {kind: True, "metadata": stated | {"axes": "TZYX"}, "resolution": (2, 2)}
    tifffile.imwrite(path, PIXELS, **options)
    sound = tifffile.tiffcomment(path).encode()
    values = [found.span(1) for found in re.finditer(rb'="?([^"\n]*)', sound)]

    def attempt():
        start, end = choice(values)
        other = sound[:start] + str(choice(NUMBERS + TEXTS)).encode() + sound[end:]
        tifffile.imwrite(path, PIXELS, **options)
        tifffile.tiffcomment(path, choice([other, other, fuzz.bytes(sound)]))
        use(path)

    fuzz.run(attempt, 12)


def test_fuzzed_geotiff_tags(fuzz, use, tmp_path):
    def attempt():
        tags, choice = GEOTIFF | {42113: "-9999"}, fuzz.random.choice
        numbers = tags.get(code := choice([*tags, 34264, 34736, 274, 281]), [0.0] * 16)
        tags[code] = [choice([n] * 5 + NUMBERS) for n in numbers[: choice([1, 2, 99, 99])]]
        if isinstance(numbers, str) or not choice(range(9)):
            tags[code] = choice([*TEXTS, *map(str, NUMBERS)])
        extra = [
            (c, "s", 0, v.encode())
            if isinstance(v, str)
            else (c, "H" if is_short else "d", len(v), v)
            for c, v in tags.items()
            for is_short in [all(isinstance(n, int) and 0 <= n < 2**16 for n in v)]
        ]
        tifffile.imwrite(tmp_path / "a.tif", PIXELS[0, 0], extratags=extra)
        use(tmp_path / "a.tif")

    fuzz.run(attempt, 12)


def test_fuzzed_ome_zarr_attributes(fuzz, use, tmp_path):
    zarr.open_group(path := tmp_path / "a.zarr", zarr_format=2).create_array("0", data=PIXELS)
    axes = [{"name": "t", "type": "time", "unit": "second"}]
    axes += [{"name": name, "type": "space", "unit": "micrometer"} for name in "zyx"]
    level = {"path": "0", "coordinateTransformations": [{"type": "scale", "scale": [1, 2, 3, 3]}]}
    sound = {"multiscales": [{"axes": axes, "datasets": [level]}], "geotiff": GEOTIFF}

    def attempt():
        (path / ".zattrs").write_text(json.dumps(fuzz.json(sound)))
        use(path)

    fuzz.run(attempt, 12)
