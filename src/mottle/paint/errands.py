"""The page's long jobs, one at a time: exporting, and running the model on a folder."""

import shutil
import tempfile
import threading
import zipfile
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

from mottle.compute.threads import run_all
from mottle.errors import MottleError
from mottle.io.folders import find_images
from mottle.paint.exports import MODEL_FILE, Export, segment_entries, write_results, write_strokes
from mottle.paint.following import Follower
from mottle.paint.gallery import Entry
from mottle.paint.project import Project
from mottle.paint.tasks import Outcome, Task
from mottle.segment.engine import Progress


@dataclass(frozen=True)
class Extras:
    """What a run writes beside the labels."""

    overlay: bool = False
    probabilities: bool = False
    objects: bool = False


class Errands:
    def __init__(
        self,
        project: Project,
        follower: Follower,
        folders: dict[str, Path],
        stack: bool,
        announce: Callable[[], None],
    ) -> None:
        self._project, self._follower, self._announce = project, follower, announce
        self.folders, self._stack = folders, stack
        self.task: Task | None = None
        self._lock, self._downloads = (
            threading.Lock(),
            tempfile.TemporaryDirectory(prefix="mottle-"),
        )

    def export(self, kind: Export, image: int | None) -> str:
        """Of one image, or of all. The task's name comes back."""
        gallery = self._project.gallery
        entries = gallery.entries() if image is None else [gallery.entry(image)]
        return self._start(f"Exporting the {kind}", lambda p: self._export(kind, entries, p))

    def run(self, folder: str | None, extras: Extras) -> str:
        """On one of `folders`, or on the project's own images."""
        if folder is not None and folder not in self.folders:
            raise MottleError("That folder was not given to `mottle paint`; add it with --folder.")
        title = f"Segmenting the folder {folder}" if folder else "Segmenting the listed images"
        return self._start(title, lambda progress: self._run(folder, extras, progress))

    def download(self, task: str) -> Path:
        outcome = self.task and self.task.id == task and self.task.outcome
        if not (outcome and outcome.download):
            raise MottleError("That export is no longer kept; export it again.")
        return outcome.download

    def close(self) -> None:
        if self.task:
            self.task.close()
        self._downloads.cleanup()

    def _start(self, title: str, work: Callable[[Progress], Outcome]) -> str:
        with self._lock:
            if self.task and not self.task.outcome:
                raise MottleError("Another export or run is under way; wait for it, or cancel it.")
            task = self.task = Task(title, work, self._announce)
        self._announce()
        return task.id

    def _export(self, kind: Export, entries: Sequence[Entry], progress: Progress) -> Outcome:
        folder, errors = Path(self._downloads.name, "export"), list[str]()
        shutil.rmtree(folder, ignore_errors=True)
        if kind == "strokes":
            painted = [entry.id for entry in entries if entry.id in self._project.edits.counts()]
            if not painted:
                raise MottleError("There is no paint to export; paint some strokes first.")
            files = run_all(lambda n: write_strokes(self._project, n, folder), painted, at_once=1)
        elif kind == "model":
            files = [folder / MODEL_FILE]
            self._follower.full_model().save(files[0])
        else:
            model = self._follower.full_model()
            files, errors = write_results(model, kind, entries, folder, progress)
        if len(files) > 1:
            with zipfile.ZipFile(folder / f"{kind}.zip", "w", zipfile.ZIP_DEFLATED) as archive:
                for file in files:
                    archive.write(file, file.name)
            files = [folder / f"{kind}.zip"]
        if not files:
            return Outcome("Failed.", errors)
        return Outcome(f"Exported {files[0].name}" + _failures(errors), errors, files[0])

    def _run(self, name: str | None, extras: Extras, progress: Progress) -> Outcome:
        model, entries = self._follower.full_model(), self._project.gallery.entries()
        if name is not None:
            painted = self._project.edits.counts()
            like = next((entry for entry in entries if entry.id in painted), entries[0])
            paths = find_images([self.folders[name]], stack=self._stack)
            entries = [like._replace(path=path) for path in paths]
        # Each model has a folder, so a run goes on where it stopped and replaces no other's.
        own = self._project.folder / "results" / f"model-{model.digest()[:8]}"
        model.save(own / MODEL_FILE)
        folder = own / name if name else own
        results = segment_entries(model, entries, folder, progress, **asdict(extras))
        errors = [result.error for result in results if result.error]
        done = f"Segmented {len(results) - len(errors):,} of {len(results):,} images into {folder}"
        return Outcome(done, errors)


def _failures(errors: list[str]) -> str:
    return f", without {len(errors):,} of the images." if errors else "."
