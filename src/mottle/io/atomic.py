"""Writing a file so that it is either all there or not changed at all."""

import filecmp
import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from mottle.errors import MottleError


@contextmanager
def replacing(path: Path, *, overwrite: bool = True) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` once it is complete and on the disk.

    Without `overwrite`, an existing file is an error unless it already has the same content.
    """
    with _partial(path, overwrite) as partial, partial.open("x+b") as file:
        yield file
        file.flush()
        os.fsync(file.fileno())


@contextmanager
def replacing_folder(path: Path, *, overwrite: bool) -> Iterator[Path]:
    """Likewise, a folder."""
    with _partial(path, overwrite) as partial:
        partial.mkdir()
        yield partial


@contextmanager
def _partial(path: Path, overwrite: bool) -> Iterator[Path]:
    target = path.resolve()
    partial, old = (target.with_name(f".mottle-{secrets.token_hex(8)}.partial") for _ in range(2))
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        yield partial
        if target.exists():
            if not (overwrite or _are_alike(partial, target)):
                raise MottleError(
                    f"{path} already holds another result; pass --overwrite to replace it, "
                    "or choose another folder."
                )
            partial.chmod(target.stat().st_mode)
            if partial.is_dir() and target.is_dir():  # which cannot be replaced in one step
                target.rename(old)
        partial.replace(target)
        shutil.rmtree(old, ignore_errors=True)
    except OSError as error:
        raise MottleError(
            f"Cannot write {path} ({error.strerror or error}); free some space or choose "
            "another place."
        ) from error
    finally:
        shutil.rmtree(partial, ignore_errors=True)
        with suppress(OSError):
            partial.unlink()


def _are_alike(first: Path, second: Path) -> bool:
    if not (first.is_dir() and second.is_dir()):
        return filecmp.cmp(first, second, shallow=False)
    names = {entry.name for entry in (*first.iterdir(), *second.iterdir())}
    pairs = [(first / name, second / name) for name in names]
    return all(a.exists() and b.exists() and _are_alike(a, b) for a, b in pairs)


def check_page_name(path: str | os.PathLike[str]) -> None:
    """So that a slip cannot put a report in the place of an image or a model."""
    if Path(path).suffix.lower() not in {".html", ".htm"}:
        raise MottleError(f"{path} would hold a web page; end its name with .html.")
