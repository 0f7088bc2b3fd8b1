"""One way in for inks: JSON Lines, InkML, or the hanzi-writer-data package."""

import gzip
import tarfile
from collections.abc import Callable, Iterator
from pathlib import Path, PurePosixPath

from mottle.errors import MottleError
from mottle.ink.inkml import inkml_samples
from mottle.ink.json_lines import json_samples
from mottle.ink.strokes import Sample, upside_down
from mottle.io.reading import FilePath

MOST_BYTES = 2**30  # of a file, or of an archive once unpacked
_SUFFIXES = {".json", ".jsonl", ".ndjson", ".inkml", ".ink"}
_ARCHIVES = (".tgz", ".tar.gz", ".tar")


def read_samples(
    path: FilePath, *, y_up: bool = False, on_error: Callable[[MottleError], object] | None = None
) -> list[Sample]:
    """Read the inks in a file, a folder or a tar archive.

    Args:
        path: Of JSON Lines, InkML or hanzi-writer-data.
        y_up: Whether the file's y points up, so that its inks are turned over.
        on_error: Gets the error of each file that cannot be read, and the others are still read.

    Returns:
        The inks in their order, and a folder's or an archive's files by name.
    """
    path, samples = Path(path), []
    inside = sorted(path.rglob("*")) if path.is_dir() else []
    # Not `is_file`, which is also false for an inaccessible file, and would skip it silently.
    files = [f for f in inside if _holds_ink(f.relative_to(path).as_posix()) and not f.is_dir()]
    for file in files or [path]:
        try:
            samples += _samples_in(file)
        except MottleError as error:
            if on_error is None:
                raise
            on_error(error)
    return [s._replace(strokes=upside_down(s.strokes)) for s in samples] if y_up else samples


def _samples_in(path: Path) -> list[Sample]:
    contents = []
    try:
        if path.name.lower().endswith(_ARCHIVES):
            contents = sorted(_members(path), key=lambda member: member[1])
        elif path.suffix.lower() == ".gz":
            with gzip.open(path) as file:
                while file.read(2**20):  # measured before any of it is kept
                    _check_size(path, file.tell())
                file.seek(0)
                contents = [(file.read(), str(path))]
        elif not path.is_dir():
            _check_size(path, path.stat().st_size)
            contents = [(path.read_bytes(), str(path))]
    except MottleError:
        raise
    except Exception as error:  # tarfile trusts the numbers in a header, and fails in many ways
        if isinstance(error, OSError) and error.strerror:
            raise MottleError(f"Cannot read {path} ({error.strerror}); check the path.") from error
        raise MottleError(f"{path} is not a whole archive; fetch it again.") from error
    if not (samples := [sample for content in contents for sample in _parsed(*content)]):
        raise MottleError(f"{path} holds no ink; give JSON Lines, InkML or hanzi-writer-data.")
    return samples


def _members(path: Path) -> Iterator[tuple[bytes, str]]:
    """Nothing is unpacked to the disk."""
    with tarfile.open(path) as archive:
        total = 0
        for member in archive:
            _check_size(path, total := total + member.size + tarfile.BLOCKSIZE)
            if (
                member.isfile()
                and _holds_ink(member.name)
                and (file := archive.extractfile(member))
            ):
                yield file.read(), f"{path}/{member.name}"
        # An archive that was cut short can list without complaint, but its checksum fails.
        while archive.fileobj and (rest := archive.fileobj.read(2**20)):
            _check_size(path, total := total + len(rest))


def _holds_ink(name: str) -> bool:
    file = PurePosixPath(name)
    hidden = any(part.startswith(".") for part in file.parts)
    return file.suffix.lower() in _SUFFIXES and not hidden and file.name != "package.json"


def _check_size(path: Path, size: int) -> None:
    if size > MOST_BYTES:
        raise MottleError(f"{path} is over the limit of {MOST_BYTES // 2**30} GiB; split it.")


def _parsed(content: bytes, name: str) -> list[Sample]:
    is_xml = content[:4096].lstrip(b"\xef\xbb\xbf\xff\xfe\0 \t\r\n").startswith(b"<")
    return inkml_samples(content, name) if is_xml else list(json_samples(content, name))
