"""What leaves a project: its model, its strokes, and that model's results."""

from collections.abc import Sequence
from itertools import groupby
from pathlib import Path
from typing import Any, Literal, NamedTuple

from mottle.compute.threads import run_all
from mottle.io.chunks import ChunkStore, Layer, encoded
from mottle.io.folders import stem_of
from mottle.io.tiff_writing import write_tiff
from mottle.paint.gallery import Entry
from mottle.paint.project import Project
from mottle.segment.batch import FileResult, segment_files
from mottle.segment.blocks import blocks_of
from mottle.segment.engine import Progress
from mottle.segment.segmenter import Segmenter

Export = Literal["model", "strokes", "labels", "measurements", "report"]

MODEL_FILE = "model.mottle"


class Written(NamedTuple):
    files: list[Path]
    errors: list[str]


def write_strokes(project: Project, image: int, folder: Path) -> Path:
    """As `<stem>.tif`, which `mottle train --labels` pairs with the image."""
    opened, legend = project.gallery.opened(image), project.class_list.legend()
    marks = project.edits.marks(image, opened.picture.grid)
    path, dtype = folder / f"{stem_of(opened.path)}.tif", legend.label_values.dtype
    windows = blocks_of(marks.grid)

    def add(number: int) -> None:
        pixels = marks.plane(windows[number]).astype(dtype)
        store.add(number, list(encoded("strokes", pixels, windows[number], marks.grid)))

    with ChunkStore(None, "") as store:
        run_all(add, range(len(windows)))
        layer = Layer.of(store, "strokes", opened.picture, dtype)
        write_tiff(path, layer, legend.palette, overwrite=True)
    return path


def write_results(
    model: Segmenter, kind: Export, entries: Sequence[Entry], folder: Path, progress: Progress
) -> Written:
    """Labels, measurements or a report."""
    options = {"objects": kind == "measurements", "summaries": kind == "report"}
    results = segment_entries(model, entries, folder, progress, **options)
    files = [path for result in results for path in result.written]
    if kind == "measurements":
        files = [path for path in files if path.suffix == ".csv"]
    elif kind == "report" and files:
        from mottle.report import write_segmentation

        write_segmentation(folder / "report.html", model, results)
        files = [folder / "report.html"]
    return Written(files, [result.error for result in results if result.error])


def segment_entries(
    model: Segmenter, entries: Sequence[Entry], folder: Path, progress: Progress, **options: Any
) -> list[FileResult]:
    """Each with the facts that were stated of it."""
    results: list[FileResult] = []
    for (facts, is_missing), alike in groupby(entries, lambda e: (e.facts, e.is_missing)):
        paths = [entry.path for entry in alike]
        if is_missing:
            results += [FileResult(path, error=f"{path} is missing.") for path in paths]
            continue

        def advance(share: float, done: int = len(results), count: int = len(paths)) -> None:
            progress((done + share * count) / len(entries))

        results += segment_files(
            model, paths, folder, stack=True, progress=advance, **options, **facts
        )
    return results
