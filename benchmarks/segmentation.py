"""Accuracy, speed, memory and start-up time of segmentation, beside the two baselines.

python benchmarks/segmentation.py --data DIR      DIR/segmentation holds the public sets
python benchmarks/segmentation.py                 the synthetic sets
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import fmean, geometric_mean, median
from typing import NamedTuple

import numpy as np
import peers
import protocol
import synthetic
from measuring import timed
from PIL import Image
from tabulating import print_header, print_row

import mottle

METHODS = {"Mottle": mottle.Segmenter, "Forest": peers.Forest, "Skimage": peers.Skimage}


class Result(NamedTuple):
    iou: float
    fit_seconds: float
    megapixels_per_second: float
    model: object = None


def measure(method, train, scribbles, test, truths):
    model, fit_seconds = timed(lambda: method().fit(train, scribbles))
    predictions, seconds = timed(lambda: [model.predict(image) for image in test])
    megapixels = sum(truth.size for truth in truths) / 1e6
    return Result(protocol.mean_iou(predictions, truths), fit_seconds, megapixels / seconds, model)


def print_results(name, ours, forest, skimage):
    speed, baseline = ours.megapixels_per_second, skimage.megapixels_per_second
    print_row(
        name,
        *(f"{result.iou:.3f}" for result in (ours, forest, skimage)),
        *(f"{speed:.0f}", f"{baseline:.2f}", f"{speed / baseline:.0f}×"),
        *(f"{ours.fit_seconds:.2f}", f"{forest.fit_seconds:.1f}"),
        f"{forest.fit_seconds / ours.fit_seconds:.1f}×",
    )


def compare(sets):
    speeds, fits = ("Mpx/s Mottle", "Mpx/s Skimage"), ("fit s Mottle", "fit s Forest")
    print_header("set", *(f"IoU {name}" for name in METHODS), *speeds, "ratio", *fits, "ratio")
    rows = []
    for name, data in sets.items():
        rows.append([measure(method, *data) for method in METHODS.values()])
        print_results(name, *rows[-1])
    overall = []
    for results in zip(*rows, strict=True):
        ious, fits, speeds, _ = zip(*results, strict=True)
        overall.append(Result(fmean(ious), geometric_mean(fits), geometric_mean(speeds)))
    print_results("**mean**", *overall)
    print_header("set", "IoU, unknown=False", "calibration error", "Forest's")
    honest = [
        honesty(row[0].model, row[1].model, *data[2:])
        for row, data in zip(rows, sets.values(), strict=True)
    ]
    for name, figures in zip([*sets, "**mean**"], [*honest, np.mean(honest, axis=0)], strict=True):
        print_row(name, *(f"{value:.3f}" for value in figures))


def honesty(model, forest, test, truths):
    def probabilities_at(image, places):
        return model.predict_proba(image).reshape(-1, len(model.classes_))[places]

    model.unknown = False
    return (
        protocol.mean_iou([model.predict(image) for image in test], truths),
        protocol.calibration_error(probabilities_at, model.classes_, test, truths),
        protocol.calibration_error(forest.predict_proba_at, model.classes_, test, truths),
    )


def whole_processes(sets, folder):
    """A model for the first grey and the first colour set, each run in fresh processes."""
    times = "one image: pixels", "first run s", "later runs s"
    print_header("set", "8000 × 8000: extra MB", "Mpx/s", *times)
    for dimensions in 2, 3:
        name, (train, scribbles, test, _) = next(
            item for item in sets.items() if item[1][0][0].ndim == dimensions
        )
        model, image = folder / f"{name}.mottle", folder / f"{name}.png"
        mottle.Segmenter().fit(train, scribbles).save(model)
        Image.fromarray(test[0]).save(image)
        environment = os.environ | {"NUMBA_CACHE_DIR": str(folder / name)}
        seconds = []
        for run in range(6):
            command = [Path(sys.executable).with_name("mottle"), "segment", model, image]
            start = time.perf_counter()
            subprocess.run(
                [*command, "-o", folder / f"{name}{run}"],
                env=environment,
                check=True,
                capture_output=True,
            )
            seconds.append(time.perf_counter() - start)
        probe = [sys.executable, Path(__file__).with_name("large_image.py"), model, image]
        megabytes, speed = subprocess.check_output(probe, env=environment, text=True).split()
        height, width = test[0].shape[:2]
        first, later = f"{seconds[0]:.1f}", f"{median(seconds[1:]):.2f}"
        print_row(name, megabytes, speed, f"{width} × {height}", first, later)


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--data", type=Path, metavar="DIR")
    parser.add_argument("--seed", type=int, default=0, help="of the synthetic sets")
    arguments = parser.parse_args()
    data = arguments.data
    if data:
        folders = sorted(path.parent for path in data.glob("segmentation/*/images"))
        if not folders:
            parser.error(f"{data} holds no segmentation/<set>/images")
        sets = {folder.name: protocol.load(folder) for folder in folders}
    else:
        sets = {make.__name__: synthetic.load(make, arguments.seed) for make in synthetic.KINDS}
    for train, scribbles, test, _ in sets.values():  # compiling is timed apart, below
        mottle.Segmenter().fit(train, scribbles).predict(test[0])
    peers.connect_to_forest()
    compare(sets)
    with tempfile.TemporaryDirectory() as folder:
        whole_processes(sets, Path(folder))


if __name__ == "__main__":
    main()
