"""Long work in the background, which can be watched and cancelled."""

import logging
import secrets
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from mottle.compute.threads import Stopped, stopping_at
from mottle.errors import MottleError
from mottle.segment.engine import Progress

_MOST_ERRORS = 20


class Outcome(NamedTuple):
    message: str
    errors: list[str]
    download: Path | None = None


class Task:
    def __init__(
        self, title: str, work: Callable[[Progress], Outcome], announce: Callable[[], None]
    ) -> None:
        self.id, self._title, self._announce = secrets.token_hex(8), title, announce
        self.outcome: Outcome | None = None
        self._done, self._stop = 0.0, threading.Event()
        self._thread = threading.Thread(target=self._run, args=[work], daemon=True)
        self._thread.start()

    def cancel(self) -> None:
        self._stop.set()

    def close(self) -> None:
        self.cancel()
        self._thread.join(5)

    def as_dict(self) -> dict[str, Any]:
        outcome = self.outcome
        return {
            "id": self.id,
            "title": self._title,
            "done": self._done,
            "running": outcome is None,
            "message": outcome and outcome.message,
            "errors": outcome.errors[:_MOST_ERRORS] if outcome else [],
            "download": outcome and outcome.download and outcome.download.name,
        }

    def _advance(self, done: float) -> None:
        if done > self._done + 0.01:
            self._done = done
            self._announce()

    def _run(self, work: Callable[[Progress], Outcome]) -> None:
        try:
            with stopping_at(self._stop):
                self.outcome = work(self._advance)
        except Stopped:
            self.outcome = Outcome("Cancelled.", [])
        except MottleError as error:
            self.outcome = Outcome("Failed.", [str(error)])
        except Exception as error:
            logging.getLogger("mottle").exception("%s failed: %r", self._title, error)
            self.outcome = Outcome("Failed.", [repr(error)])
        self._announce()
