"""Results on standard output; progress, notes and errors on standard error."""

import json
import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

if TYPE_CHECKING:
    from rich.console import Console

Json = Annotated[bool, Option("--json", help="Print the result as JSON.")]


@cache
def _console(*, stderr: bool = False, width: int | None = None) -> Console:
    from rich.console import Console  # a quarter of the time of `mottle --help`

    return Console(stderr=stderr, width=width, highlight=False, markup=False, emoji=False)


def _printable(value: object) -> str:
    """Users' text must never be a terminal's control codes."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in str(value))


def show(line: object, *, wrap: bool = False) -> None:
    """Only a terminal's lines are wrapped, so that piped text can be searched."""
    _console().print(_printable(line), soft_wrap=not (wrap and _console().is_terminal))


def show_json(value: Any) -> None:
    print(json.dumps(value, indent=2, allow_nan=False))


def show_table(header: Sequence[str], rows: Iterable[Sequence[object]], words: int = 1) -> None:
    """The first `words` columns to the left, and the others, which are figures, to the right."""
    from rich.table import Table

    table = Table(box=None, pad_edge=False)
    for place, title in enumerate(header):
        table.add_column(_printable(title), justify="right" if place >= words else "left")
    for row in rows:
        table.add_row(*map(_printable, row))
    _console(width=10_000).print(table)  # a narrow terminal must not cut figures short


def show_error(message: object) -> None:
    _console(stderr=True).print("Error: ", style="bold red", end="")
    show_remark(message)


def show_remark(message: object) -> None:
    _console(stderr=True).print(_printable(message), soft_wrap=True)


class _NoteHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        show_remark(record.getMessage())


def show_notes() -> None:
    """Print what the library logs, and not what its decoders do."""
    logging.getLogger("mottle").handlers = [_NoteHandler()]
    logging.getLogger("mottle").setLevel(logging.INFO)
    logging.getLogger().addHandler(logging.NullHandler())


@contextmanager
def progress_bar(title: str) -> Iterator[Callable[[float], None] | None]:
    """A function to call with the share that is done; None if nobody is watching."""
    if not _console(stderr=True).is_terminal:
        yield None
        return
    from rich.progress import Progress

    with Progress(console=_console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(title, total=1)
        yield lambda done: bar.update(task, completed=done)
