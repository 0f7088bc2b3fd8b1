"""Decoded strips, chunks and slices, within one budget for all open files."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable
from contextlib import nullcontext
from pathlib import Path
from typing import Any

_BUDGET = 280 * 2**20  # enough for the strips or the slices behind a tile and its neighbours


class _Held:
    def __init__(self) -> None:
        self.entries: OrderedDict[tuple[object, Hashable], tuple[Any, int]] = OrderedDict()
        self.size, self.lock = 0, threading.RLock()  # the garbage collector may close a file

    def drop(self, key: tuple[object, Hashable]) -> None:
        self.size -= self.entries.pop(key, (None, 0))[1]


# What would push all else out is kept apart, such as a TIFF that is one strip.
_usual, _huge = _Held(), _Held()


class Cache:
    """One file's share."""

    def __init__(self, path: Path) -> None:
        self._owner = path, object()  # a file that is opened again may have changed
        self._making = threading.Lock()

    def get[Value](
        self, key: Hashable, size: int, make: Callable[[], Value], together: int = 1
    ) -> Value:
        """There is room for as many as are needed `together`, for two files, at any size."""
        own, room = (self._owner, key), 2 * size * together
        held = _huge if room > _BUDGET else _usual
        with self._making if size > _BUDGET / 2 else nullcontext():  # else each thread makes one
            with held.lock:
                if own in held.entries:
                    held.entries.move_to_end(own)
                    return held.entries[own][0]  # type: ignore[no-any-return]
            value = make()
            with held.lock:
                held.drop(own)
                while held.entries and held.size + size > max(_BUDGET, room):
                    held.drop(next(iter(held.entries)))
                held.entries[own] = value, size
                held.size += size
        return value

    def close(self) -> None:
        for held in _usual, _huge:
            with held.lock:
                for key in [key for key in list(held.entries) if key[0] is self._owner]:
                    held.drop(key)
