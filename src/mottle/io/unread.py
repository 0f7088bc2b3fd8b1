"""Pixels that stay in their file, or unmade, until a box of them is asked for."""

import math
import os
import shlex
import sys
import threading
import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from importlib import import_module
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mottle.compute.threads import CORES, run_all
from mottle.errors import MottleError

Box = tuple[slice, ...]  # a start and a stop for every axis
Piece = tuple[NDArray[Any], NDArray[np.bool_] | None]  # pixels, and which are hidden

_WORTH_A_THREAD = 2**15  # values in a chunk


@dataclass(frozen=True, eq=False)
class Unread:
    """It stands for an array. `read` is called from any thread, and can go to another process."""

    shape: tuple[int, ...]
    dtype: np.dtype[Any]
    read: Callable[[Box], Piece]

    @property
    def itemsize(self) -> int:
        return self.dtype.itemsize


def shape_of(box: Box) -> tuple[int, ...]:
    return tuple(part.stop - part.start for part in box)


def from_chunks(
    box: Box, chunk: tuple[int, ...], dtype: Any, chunk_at: Callable[[tuple[int, ...]], Any]
) -> NDArray[Any]:
    """A box of an array that is cut into equal chunks, which are asked for by their places."""
    out = np.empty(shape_of(box), dtype)
    spans = [range(p.start // n, (p.stop - 1) // n + 1) for p, n in zip(box, chunk, strict=True)]

    def fill(place: tuple[int, ...]) -> None:
        target, source = [], []
        for part, length, at in zip(box, chunk, place, strict=True):
            start, stop = max(part.start, at * length), min(part.stop, (at + 1) * length)
            target.append(slice(start - part.start, stop - part.start))
            source.append(slice(start - at * length, stop - at * length))
        out[tuple(target)] = chunk_at(place)[tuple(source)]

    run_all(fill, product(*spans), at_once=CORES if math.prod(chunk) >= _WORTH_A_THREAD else 1)
    return out


class Reopened:
    """An open file that each process opens for itself, and closes when nothing needs it."""

    def __init__(self, opener: Callable[..., Any], path: Path, *options: Any) -> None:
        self._recipe = opener, path.absolute(), *options
        self._lock, self._opened = threading.Lock(), dict[int, Any]()

    def __call__(self) -> Any:
        with self._lock:
            if os.getpid() not in self._opened:
                opener, *arguments = self._recipe
                opened = self._opened[os.getpid()] = opener(*arguments)  # type: ignore[operator]
                weakref.finalize(self, opened.close)
            return self._opened[os.getpid()]

    def __reduce__(self) -> tuple[Any, ...]:
        return Reopened, self._recipe


@contextmanager
def decoding(path: Path | str, kind: str) -> Iterator[None]:
    try:
        yield
    except MottleError:
        raise
    except MemoryError as error:
        raise MottleError(f"{path} does not fit in memory; split it into smaller files.") from error
    except Exception as error:  # decoders raise every kind of exception on damaged files
        cause = " ".join(str(error).split()) or type(error).__name__
        raise MottleError(
            f"{path} is a damaged or unsupported {kind} file ({cause}); export it again."
        ) from error


def needed(module: str, extra: str, purpose: object) -> Any:
    try:
        return import_module(module)
    except ImportError as error:
        from importlib.metadata import requires

        # Not `mottle[extra]`: on a package index that name could be someone else's.
        listed = (entry.partition(";") for entry in requires("mottle") or ())
        wanted = " ".join(f'"{package}"' for package, _, marker in listed if extra in marker)
        # A bare `pip` belongs to another environment unless this one is activated.
        command = f"{shlex.quote(sys.executable)} -m pip install {wanted}"
        raise MottleError(f"{purpose} needs {module}; install it with: {command}") from error
