"""The one file of a project. Every change is a transaction, so it is there whole or not at all."""

import json
import sqlite3
from pathlib import Path
from typing import NamedTuple

from mottle.errors import MottleError, StorageError
from mottle.io.databases import Connection
from mottle.paint.format import damage, new_identity, prepare

_FILE_NAME = "project.sqlite"
_PATIENCE = 20  # seconds, for another process's transaction
# The last is that of a missing table or column.
_DAMAGE = {sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_CONSTRAINT, 1}


def is_project(folder: Path) -> bool:
    return (folder / _FILE_NAME).is_file()


class Header(NamedTuple):
    """The revisions count changes: of anything, of what a model learns from, of the image list."""

    identity: str
    revision: int
    paint_revision: int
    image_revision: int
    unknown: bool


class Database(Connection):
    """Any number of threads and processes can share the file."""

    def __init__(self, folder: Path) -> None:
        self.folder, self._file = folder, folder / _FILE_NAME
        super().__init__(self._file, _PATIENCE, self._explained)
        with self.closed_on_error():
            self.rows("PRAGMA foreign_keys = ON")
            with self.transaction():
                prepare(self, self._file)
                self._settle()

    def _settle(self) -> None:
        """A copy must not be sent the strokes that wait in a browser for its original."""
        if (home := json.loads(self.one("SELECT home FROM project"))) != str(self.folder):
            if is_project(Path(home)):
                self.rows("UPDATE project SET identity = ?", new_identity())
            self.rows("UPDATE project SET home = ?", json.dumps(str(self.folder)))

    def _explained(self, error: Exception) -> MottleError:
        if isinstance(error, sqlite3.ProgrammingError):
            return MottleError(f"Cannot use the project in {self.folder}: {error}")
        if (
            not isinstance(error, OSError)
            and getattr(error, "sqlite_errorcode", 1) & 255 in _DAMAGE
        ):
            return damage(self._file, error)
        return StorageError(
            f"Cannot use the project in {self.folder} ({error}); check that the folder is there, "
            "can be written and has space."
        )

    @property
    def header(self) -> Header:
        *counts, unknown = self.rows(f"SELECT {', '.join(Header._fields)} FROM project")[0]
        return Header._make([*counts, bool(unknown)])

    def advance(self, *, paint: bool = False, images: bool = False) -> None:
        self.rows(
            "UPDATE project SET revision = revision + 1, paint_revision = paint_revision + ?, "
            "image_revision = image_revision + ?",
            paint,
            images,
        )
