"""The one thread pool. `NUMBA_NUM_THREADS` sets its size; the default is every usable core."""

import operator
import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
from functools import cache
from threading import Event
from typing import Any

from numba import config

CORES: int = config.NUMBA_NUM_THREADS
_HANDOVER = 250_000  # nanoseconds; quicker work is not worth waking a thread for

_stop: ContextVar[Event | None] = ContextVar("stop", default=None)


class Stopped(BaseException):
    """The work is no longer wanted. Like Ctrl-C, it passes handlers of ordinary errors."""


@contextmanager
def stopping_at(signal: Event) -> Iterator[None]:
    """Once the signal is set, `run_all` raises `Stopped` instead of starting another item."""
    token = _stop.set(signal)
    try:
        yield
    finally:
        _stop.reset(token)


@cache
def _pool(process_id: int) -> ThreadPoolExecutor:
    """One pool per process: threads do not survive a fork."""
    return ThreadPoolExecutor(CORES - 1, "mottle")


def run_all[Item, Result](
    job: Callable[[Item], Result], items: Iterable[Item], *, at_once: int = CORES
) -> list[Result]:
    """`[job(item) for item in items]`, on whichever cores are idle.

    The caller works too and never waits for a helper that has not started, so calls can nest.
    """
    # A cancelled helper lingers in the pool's queue, so `work` must end up holding on to nothing.
    waiting = deque((place, job, item) for place, item in enumerate(items))
    results: dict[int, Result] = {}
    stop = _stop.get()

    def work() -> None:
        try:
            while True:
                try:
                    place, call, item = waiting.popleft()
                except IndexError:
                    return
                if stop and stop.is_set():
                    raise Stopped
                results[place] = call(item)
        finally:
            waiting.clear()  # after an error or Ctrl-C the others stop too

    spare = min(at_once, CORES, len(waiting)) - 1
    helpers = [_pool(os.getpid()).submit(copy_context().run, work) for _ in range(spare)]
    try:
        work()
    finally:
        started = [helper for helper in helpers if not helper.cancel()]
        errors = [helper.exception() for helper in started]
    for error in filter(None, errors):
        raise error
    return [results.pop(place) for place in range(len(results))]


def run_together(*calls: Callable[[], Any]) -> list[Any]:
    """Their results. Put the longest first: the caller takes it, and would else wait idle."""
    return run_all(operator.call, calls)


def run_rows(job: Callable[[int, int], None], start: int, stop: int, nanoseconds: float) -> None:
    """Call `job(first, end)` on bands of the rows, given a rough cost of one row."""
    bands = min(CORES, stop - start, int((stop - start) * nanoseconds / _HANDOVER))
    if bands < 2:
        return job(start, stop)
    edges = [start + (stop - start) * band // bands for band in range(bands + 1)]
    run_all(lambda band: job(edges[band], edges[band + 1]), range(bands))
    return None
