"""Segmenting files into a folder."""

import logging
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from threading import Lock
from typing import TYPE_CHECKING, Any, Unpack, get_args

from mottle import __version__
from mottle.compute.threads import run_all
from mottle.errors import MottleError, check_choice
from mottle.io.chunks import ChunkStore
from mottle.io.folders import by_stem, find_images, stem_of
from mottle.io.formats import named_files
from mottle.io.reading import FilePath, ImageFacts
from mottle.io.states import stamp_of, stamp_of_files
from mottle.io.unread import needed
from mottle.segment.engine import Progress
from mottle.segment.ledger import Ledger
from mottle.segment.outputs import Format, Results, Wanted
from mottle.segment.segmenter import Segmenter
from mottle.segment.streaming import (
    LABELS,
    PROBABILITIES,
    UNCERTAINTY,
    connected,
    fill_store,
    threads_of,
)

if TYPE_CHECKING:
    import pandas as pd

    from mottle.segment.summary import Summary

_log = logging.getLogger("mottle")

_MOST_SUMMARIES = 20
_FILES_AT_ONCE = 2  # one is decoded or written while the other is computed
_MOST_FILES_ON_A_CLUSTER = 16


@dataclass
class FileResult:
    """What became of one image.

    Attributes:
        image: Its path.
        written: The files that hold its results.
        error: What went wrong, if anything did.
        was_done: Whether an earlier run had made them all, with the same model, image and options.
        areas: As in `Measurements`, if this run measured it.
        summary: What `write_segmentation` shows of it.
    """

    image: Path
    written: list[Path] = field(default_factory=list)
    error: str | None = None
    was_done: bool = False
    areas: "pd.DataFrame | None" = None
    summary: "Summary | None" = None


def segment_files(
    model: Segmenter,
    images: FilePath | Iterable[FilePath],
    folder: FilePath,
    *,
    stack: bool = False,
    format: Format = "tif",
    probabilities: bool = False,
    overlay: bool = False,
    objects: bool = False,
    min_size: float = 0,
    split: Sequence[Any] = (),
    mask: FilePath | None = None,
    summaries: bool = False,
    overwrite: bool = False,
    scheduler: Any = None,
    progress: Progress | None = None,
    **facts: Unpack[ImageFacts],
) -> list[FileResult]:
    """Write `folder/<stem>.labels.tif` for each image file, or each image in a folder.

    Images are streamed, so they can be larger than memory, and a run goes on where an earlier one
    stopped. A file that fails does not stop the others.

    Args:
        model: A fitted segmenter.
        images: Files and folders, as for `find_images`.
        folder: Where the results go. It is made if need be.
        stack: Whether each folder is one image, whose files are its slices.
        format: Of the labels: "tif", "zarr" or "png".
        probabilities: Whether to write those too.
        overlay: Whether to write a picture or, of a time series, a video of the labels.
        objects: Whether to write the two tables of `measure`.
        min_size: As for `measure`.
        split: As for `measure`.
        mask: As for `measure`: one file for all images, or a folder with one for each stem.
        summaries: Whether to keep what `write_segmentation` needs.
        overwrite: Whether to replace a file that holds another result. Otherwise that is a failure.
        scheduler: A Dask scheduler's address or a client, whose workers can read the images.
        progress: Called with the share that is done, from 0 to 1, and from any thread.
        **facts: As for `read_image`.

    Returns:
        For each image in order, the files that were `written` and any `error`.
    """
    paths = find_images(images, stack=stack)
    stems = by_stem(paths, "their results would overwrite each other")
    check_choice("format", format, get_args(Format))
    if objects or summaries:  # its imports would double the time of a short run
        from mottle.segment.objects import checked_options

        checked_options(model.legend_, min_size, split)
    elif min_size or split or mask:
        raise MottleError("A least size, splitting and a mask are for measuring; add --objects.")
    if Path(folder).is_file():
        raise MottleError(f"{folder} is a file; give a folder for the results.")
    if Path(folder).suffix.lower() in {".tif", ".tiff", ".png"} and not Path(folder).is_dir():
        raise MottleError(f"{folder} is named like a file; give a folder for the results.")
    masks, pictured = _masks_for(stems, mask), set(paths[:_MOST_SUMMARIES] if summaries else ())
    done, total, lock = dict.fromkeys(paths, 0.0), 0.0, Lock()

    def advance(path: Path, share: float) -> None:
        nonlocal total
        with lock:
            total, done[path] = total + share - done[path], share
        if progress:
            progress(min(total / len(paths), 1.0))

    def run(path: Path) -> FileResult:
        outcome, measuring = (
            FileResult(path),
            {"min_size": min_size, "split": split, "mask": masks.get(path)},
        )
        try:
            batch.run(outcome, measuring, path in pictured, lambda s: advance(path, 0.9 * s))
        except MottleError as error:
            outcome.error = str(error)
        advance(path, 1.0)
        return outcome

    with connected(scheduler) as client:
        wanted = Wanted(format, probabilities, overlay, objects)
        batch = _Batch(
            model, model.digest(), Path(folder), wanted, summaries, overwrite, client, facts
        )
        if client is None:
            return run_all(run, paths, at_once=_FILES_AT_ONCE)
        # These threads mostly wait, and a small image keeps only one of the cluster's busy.
        pool = ThreadPoolExecutor(min(threads_of(client) + 1, _MOST_FILES_ON_A_CLUSTER))
        try:
            return list(pool.map(run, paths))
        finally:
            pool.shutdown(wait=False, cancel_futures=True)


@dataclass(frozen=True)
class _Batch:
    model: Segmenter
    digest: str
    folder: Path
    wanted: Wanted
    summaries: bool
    overwrite: bool
    client: Any
    facts: ImageFacts

    def run(
        self, outcome: FileResult, measuring: dict[str, Any], pictured: bool, progress: Progress
    ) -> None:
        path, model, stem = outcome.image, self.model, stem_of(outcome.image)
        stated = sorted(fact for fact in self.facts.items() if fact[1] is not None)
        states = [str(path.resolve()), *map(stamp_of_files, (path, *named_files(path)))]
        stamp, mask = stamp_of(__version__, self.digest, states, stated), measuring["mask"]
        measured, ledger = (
            stamp_of(measuring, mask and stamp_of_files(mask)),
            Ledger(self.folder, stem),
        )

        def stamps_if(is_film: bool) -> dict[Path, str]:
            return {
                self.folder
                / f"{stem}.{ending}": f"{stamp} {is_film} {measured * ('csv' in ending)}"
                for ending in self.wanted.endings(model.legend_, is_film)
            }

        intact = ledger.intact()
        for stamps in map(stamps_if, (False, True)):  # so that a finished image is not even opened
            if stamps.items() <= intact.items() and not self.summaries:
                outcome.written, outcome.was_done = list(stamps), True
                return
        self.wanted.check(picture := model.read(path, **self.facts))
        stamps = stamps_if(picture.grid.get("t", 1) > 1)
        lacking = [output for output in stamps if intact.get(output) != stamps[output]]
        for output in lacking:
            if output.suffix == ".mp4":
                needed("av", "video", output)
            # A small result is made again and compared, which a large one is not worth.
            if output.exists() and not (self.overwrite or picture.is_small):
                raise MottleError(
                    f"{output} is not known to be this model's result for this image; pass "
                    "--overwrite to replace it, or choose another folder."
                )

        layers: tuple[str, ...] = (LABELS,) + (PROBABILITIES,) * (
            self.wanted.probabilities or pictured
        )
        layers += (UNCERTAINTY,) * (self.wanted.objects or self.summaries)
        store_path = None if picture.is_small else ledger.unfinished
        with ChunkStore(store_path, stamp_of(stamp, layers)) as store:
            fill_store(model.job(picture), store, layers, self.client, progress)
            results = Results(picture, model.legend_, store, measuring, self.overwrite)
            for output in stamps:
                if output in lacking:
                    results.write(output)
                    ledger.note(output, stamps[output])
                outcome.written.append(output)
            if UNCERTAINTY in layers:
                outcome.areas = results.measurements.areas
            if pictured:
                from mottle.segment.summary import summarize

                outcome.summary = summarize(model, results)
        for output, made_by in intact.items():
            if output not in stamps and not made_by.startswith(stamp):
                _log.info("%s is from an earlier model or image, and was not made again.", output)


def _masks_for(stems: dict[str, Path], mask: FilePath | None) -> dict[Path, Path]:
    if mask is None:
        return {}
    paths = find_images([mask])
    if paths == [Path(mask)]:
        return dict.fromkeys(stems.values(), Path(mask))
    found = by_stem(paths, "either could be the image's mask")
    for stem, path in stems.items():
        if stem not in found:
            raise MottleError(f"{mask} has no mask for {path.name}; add one with the same stem.")
    return {path: found[stem] for stem, path in stems.items()}
