"""Slides, volumes, bands and video: speed, memory and accuracy.

python benchmarks/streaming.py --data DIR      DIR holds segmentation/, volume/ and landsat/
"""

import argparse
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import av
import numpy as np
import peers
import protocol
import tifffile
from measuring import timed
from PIL import Image
from skimage.feature import multiscale_basic_features
from synthetic import TILE, write_slide
from tabulating import print_header, print_row

import mottle

# A child's own peak, which `wait4` would confuse with what it shared with this process.
_RUN = """
import sys
from mottle.cli.main import run
try:
    run(sys.argv[1:])
finally:
    print(next(line for line in open("/proc/self/status") if "VmHWM" in line).split()[1])
"""


class SkimageVolume(peers.Skimage):
    def compute_features(self, image):
        stack = multiscale_basic_features(image)
        return stack.reshape(-1, stack.shape[-1])

    def predict(self, image):
        return self.trees.predict(self.compute_features(image)).reshape(image.shape)


def segmented(model, path, *options):
    """The seconds and the peak megabytes of a whole `mottle segment` process."""
    model.save(path.with_suffix(".mottle"))
    arguments = [
        "segment",
        path.with_suffix(".mottle"),
        path,
        "-o",
        tempfile.mkdtemp(dir=path.parent),
    ]
    start = time.perf_counter()
    shown = subprocess.check_output([sys.executable, "-c", _RUN, *arguments, *options], text=True)
    return time.perf_counter() - start, int(shown.split()[-1]) * 1024 / 1e6


def slides(data, folder):
    train, scribbles, test, _ = protocol.load(data / "segmentation" / "nuclei")
    model = mottle.Segmenter().fit(train, scribbles)
    tiles = [image[:TILE, :TILE] for image in test if min(image.shape) >= TILE]
    whole = np.block([[tiles[(7 * y + x) % len(tiles)] for x in range(16)] for y in range(16)])
    in_memory = whole.size / 1e6 / timed(model.predict, whole)[1]
    print_header("side", "options", "s", "Mpx/s", "of in-memory speed", "peak MB", words=2)
    for side in 12_649, 40_000:
        path = write_slide(folder / f"{side}.tif", tiles, side)
        for options in [[], ["--objects"]][: 2 if side < 20_000 else 1]:
            seconds, peak = segmented(model, path, *options)
            speed = side**2 / 1e6 / seconds
            figures = f"{seconds:.1f}", round(speed), f"{speed / in_memory:.2f}", round(peak)
            print_row(f"{side:,}", "".join(options), *figures)


def video(data, folder):
    train, scribbles, test, _ = protocol.load(data / "segmentation" / "aerial")
    scenery, count, path = np.tile(test[0], (3, 4, 1)), 120, folder / "pan.mp4"
    frames = [scenery[t : t + 1080, 2 * t : 2 * t + 1920] for t in range(count)]
    with av.open(path, "w") as file:
        stream = file.add_stream("libx264", 30, {"preset": "fast"})
        stream.codec_context.height, stream.codec_context.width = 1080, 1920
        for frame in [*(av.VideoFrame.from_ndarray(f.copy(), "rgb24") for f in frames), None]:
            file.mux(stream.encode(frame))
    baseline = 1 / timed(peers.Skimage().fit(train, scribbles).predict, frames[0])[1]
    model = mottle.Segmenter().fit(train, scribbles)
    print_header("1080p video", "frames/s", "Skimage", "ratio", "peak MB")
    for name, options in ("labels", []), ("with overlay video", ["--overlay"]):
        seconds, peak = segmented(model, path, *options)
        rate = count / seconds
        print_row(name, f"{rate:.1f}", f"{baseline:.2f}", f"{rate / baseline:.0f}×", round(peak))


def volume(data):
    image, scribbles, truth = (
        mottle.io.read_image(next((data / "volume" / kind).iterdir()))
        for kind in ("images", "scribbles", "truth")
    )
    others = ~scribbles.data.any(axis=(1, 2))
    print_header("volume", "IoU", "Mpx/s")

    def show(name, predict):
        predict()
        labels, seconds = timed(predict)
        iou = protocol.mean_iou(labels[others], truth.data[others])
        print_row(name, f"{iou:.3f}", f"{labels.size / 1e6 / seconds:.3g}")

    for name, axes in ("3-D features", "zyx"), ("slice by slice", "tyx"):
        model = mottle.Segmenter().fit(image, scribbles.data, axes=axes)
        show(name, lambda model=model, axes=axes: model.predict(image, axes=axes))
    peer = SkimageVolume().fit([image.data], [scribbles.data])
    show("Skimage in 3-D", lambda: peer.predict(image.data))


def landsat(data):
    image = np.moveaxis(tifffile.imread(data / "landsat" / "images" / "scene.tif"), 0, -1)
    scribbles, truth = (
        np.array(Image.open(data / "landsat" / kind / "scene.png"))
        for kind in ("scribbles", "truth")
    )
    scored = (truth > 0) & (scribbles == 0)
    ours = mottle.Segmenter().fit(image, scribbles, axes="yxc").predict(image, axes="yxc")
    theirs = peers.Forest().fit([image], [scribbles]).predict(image)
    right = [(labels == truth)[scored].mean() for labels in (ours, theirs)]
    print("\nLandsat: Mottle {:.2%}, Forest {:.2%}".format(*right))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, metavar="DIR", required=True)
    data = parser.parse_args().data
    with tempfile.TemporaryDirectory() as folder:
        slides(data, Path(folder))
        video(data, Path(folder))
    volume(data)
    landsat(data)


if __name__ == "__main__":
    main()
