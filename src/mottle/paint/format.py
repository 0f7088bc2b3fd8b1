"""Format 1 of a project's file. What is stated here can change only with a migration."""

import json
import os
import secrets
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple, TypedDict

import msgspec
from msgspec import Meta

from mottle.errors import MottleError
from mottle.io.databases import Connection

BLOCK = 512  # pixels along a block's side
POINTS_ACROSS = 12  # of the grid of pixels by which an image is known again

_VERSION, _APPLICATION = 1, int.from_bytes(b"Motl")
_PLACE = "image INTEGER, t INTEGER, z INTEGER, y INTEGER, x INTEGER"
_TABLES = {
    "project": "identity TEXT, revision INTEGER, paint_revision INTEGER, image_revision INTEGER, "
    "unknown INTEGER, home TEXT",
    "images": "id INTEGER PRIMARY KEY AUTOINCREMENT, paths TEXT, facts TEXT, likeness TEXT, "
    "removed INTEGER DEFAULT 0",
    "classes": "value INTEGER PRIMARY KEY, name TEXT, color TEXT, was_used INTEGER DEFAULT 0, "
    "removed INTEGER DEFAULT 0",
    "blocks": f"{_PLACE}, counts TEXT, marks BLOB, PRIMARY KEY (image, t, z, y, x)",
    "edits": "id INTEGER PRIMARY KEY, key TEXT UNIQUE, author TEXT, added TEXT, removed TEXT, "
    "undone INTEGER DEFAULT 0",
    "changes": f"edit INTEGER REFERENCES edits ON DELETE CASCADE, {_PLACE}, before BLOB, "
    "after BLOB, covered BLOB, UNIQUE (image, t, z, y, x, edit), UNIQUE (edit, image, t, z, y, x)",
}

_Count = Annotated[int, Meta(ge=0, lt=2**62)]
_Value = Annotated[int, Meta(ge=1, lt=2**16)]
_Flag = Literal[0, 1]
_Color = Annotated[str, Meta(pattern=r"^#[0-9a-f]{6}\Z")]


class _Facts(TypedDict, total=False):
    axes: str
    bit_depth: int
    nodata: float


class _Likeness(TypedDict):
    grid: dict[Literal["t", "z", "y", "x"], _Count]
    values: Annotated[list[float], Meta(min_length=POINTS_ACROSS**2, max_length=POINTS_ACROSS**2)]


class _Json(NamedTuple):
    kind: Any


class _Blob(NamedTuple):
    may_be_null: bool = False


_AT = dict.fromkeys(["image", "t", "z", "y", "x"], _Count)
_CONTENT: dict[str, dict[str, Any]] = {
    "project": dict.fromkeys(["revision", "paint_revision", "image_revision"], _Count)
    | {"identity": str, "unknown": _Flag, "home": _Json(str)},
    "images": {
        "id": _Count,
        "paths": _Json(tuple[str, str]),
        "facts": _Json(_Facts),
        "likeness": _Json(_Likeness | None),
        "removed": _Flag,
    },
    "classes": {"value": _Value, "name": str, "color": _Color, "was_used": _Flag, "removed": _Flag},
    "blocks": _AT | {"counts": _Json(dict[_Value, _Count]), "marks": _Blob()},
    "edits": {"id": _Count, "author": str, "undone": _Flag}
    | dict.fromkeys(["added", "removed"], _Json(list[_Value])),
    "changes": _AT
    | {"edit": _Count, "before": _Blob(True), "after": _Blob(True), "covered": _Blob()},
}


def prepare(base: Connection, file: Path) -> None:
    """Make an empty file a project, or refuse one that is not sound."""
    stamps = base.one("PRAGMA application_id"), base.one("PRAGMA user_version")
    if stamps == (0, 0) and not base.rows("SELECT * FROM sqlite_master"):
        for name, columns in _TABLES.items():
            base.rows(f"CREATE TABLE {name} ({columns})")
        home = json.dumps(str(file.parent))
        base.rows("INSERT INTO project VALUES (?, 0, 0, 0, 1, ?)", new_identity(), home)
        base.rows(f"PRAGMA application_id = {_APPLICATION}")
        base.rows(f"PRAGMA user_version = {_VERSION}")
    elif stamps[0] != _APPLICATION:
        raise MottleError(f"{file} is not a paint project; choose another folder.")
    elif stamps[1] > _VERSION:
        raise MottleError(f"{file} is from a later Mottle; upgrade to open it.")
    elif fault := _fault_of_rows(base) or _fault_between_tables(base):
        raise damage(file, fault)


def new_identity() -> str:
    return secrets.token_hex(8)


def damage(file: object, fault: object) -> MottleError:
    return MottleError(f"{file} is damaged ({fault}); put back a copy of the project.")


def _fault_of_rows(base: Connection) -> str | None:
    if base.rows("SELECT 1 FROM sqlite_master WHERE type IN ('view', 'trigger')"):
        return "it holds SQL of its own"
    for table, columns in _CONTENT.items():
        for column, kind in columns.items():
            shown = f"typeof({column})" if isinstance(kind, _Blob) else column
            cells = [cell for (cell,) in base.rows(f"SELECT DISTINCT {shown} FROM {table}")]
            try:
                if isinstance(kind, _Blob):
                    kind = Literal["blob", "null"] if kind.may_be_null else Literal["blob"]
                elif isinstance(kind, _Json):
                    cells, kind = [json.loads("null" if c is None else c) for c in cells], kind.kind
                msgspec.convert(cells, list[kind], str_keys=True)  # type: ignore[valid-type]
            except TypeError, ValueError, RecursionError:
                return f"in {table}.{column}"
    return None


def _fault_between_tables(base: Connection) -> str | None:
    if base.one("SELECT count(*) FROM project") != 1:
        return "in its header"
    grids = {}
    for image, paths, facts, likeness in base.rows("SELECT id, paths, facts, likeness FROM images"):
        if json.loads(facts).keys() - _Facts.__annotations__.keys():
            return "in images.facts"
        if not all(map(_is_path, json.loads(paths))):
            return "in images.paths"
        if likeness is not None:
            grids[image] = (json.loads(likeness) or {}).get("grid", {})
            if not {*"yx"} <= {*grids[image]}:
                return "in images.likeness"
    for table in "blocks", "changes":
        ends = f"SELECT image, max(t), max(z), max(y) * {BLOCK}, max(x) * {BLOCK} FROM {table}"
        for image, *last in base.rows(ends + " GROUP BY image"):
            lengths = [grids[image].get(axis, 1) if image in grids else 0 for axis in "tzyx"]
            if any(at >= length for at, length in zip(last, lengths, strict=True)):
                return "paint lies outside its image"
    if base.rows(
        "SELECT 1 FROM blocks, json_each(counts) AS counted WHERE counted.key NOT IN "
        "(SELECT CAST(value AS TEXT) FROM classes WHERE NOT removed) LIMIT 1"
    ):
        return "paint has no class"
    return None


def _is_path(text: str) -> bool:
    try:
        return b"\0" not in os.fsencode(text)
    except UnicodeError:
        return False
