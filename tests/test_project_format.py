"""A project's file: format 1 always opens, and a damaged one gets a clear error."""

import json
import sqlite3
import zlib
from contextlib import closing, suppress

import numpy as np
import pytest
from fuzzing import VALUES
from PIL import Image
from scenes import scene

from mottle import MottleError
from mottle.paint import Project
from mottle.paint.exports import write_strokes

IMAGE, STROKES, _ = scene(shape=(64, 80))
FIRST = np.where(STROKES == 1, 0, STROKES)
FORMAT_1 = """
PRAGMA application_id = 0x4d6f746c; PRAGMA user_version = 1;
CREATE TABLE project (identity TEXT, revision INTEGER, paint_revision INTEGER,
    image_revision INTEGER, unknown INTEGER, home TEXT);
CREATE TABLE images (id INTEGER PRIMARY KEY AUTOINCREMENT, paths TEXT, facts TEXT, likeness TEXT,
    removed INTEGER DEFAULT 0);
CREATE TABLE classes (value INTEGER PRIMARY KEY, name TEXT, color TEXT, was_used INTEGER DEFAULT 0,
    removed INTEGER DEFAULT 0);
CREATE TABLE blocks (image INTEGER, t INTEGER, z INTEGER, y INTEGER, x INTEGER, counts TEXT,
    marks BLOB, PRIMARY KEY (image, t, z, y, x));
CREATE TABLE edits (id INTEGER PRIMARY KEY, key TEXT UNIQUE, author TEXT, added TEXT, removed TEXT,
    undone INTEGER DEFAULT 0);
CREATE TABLE changes (edit INTEGER REFERENCES edits ON DELETE CASCADE, image INTEGER, t INTEGER,
    z INTEGER, y INTEGER, x INTEGER, before BLOB, after BLOB, covered BLOB,
    UNIQUE (image, t, z, y, x, edit), UNIQUE (edit, image, t, z, y, x));
"""


def block(values):
    return zlib.compress(np.pad(values, [(0, 448), (0, 432)]).astype("<u2").tobytes())


def rows():
    """Lists and dictionaries are stored as JSON."""
    ys, xs = ((2 * np.arange(12) + 1) * length // 24 for length in IMAGE.shape)
    likeness = {"grid": {"y": 64, "x": 80}, "values": IMAGE[np.ix_(ys, xs)].ravel().tolist()}
    counts = {str(value): int((value == STROKES).sum()) for value in (1, 2, 3)}
    return {
        "project": [["0123456789abcdef", 7, 5, 1, 0, '"/gone"']],
        "images": [[1, ["a.png", "/gone/a.png"], {"bit_depth": 8}, likeness, 0]],
        "classes": [[v, name, f"#00{v}0ff", 1, 0] for v, name in enumerate("abc", 1)],
        "blocks": [[1, 0, 0, 0, 0, counts, block(STROKES)]],
        "edits": [[1, None, "", [], [], 0], [2, "key", "", [1], [], 0]],
        "changes": [
            [1, 1, 0, 0, 0, 0, None, block(FIRST), block(FIRST > 0)],
            [2, 1, 0, 0, 0, 0, block(FIRST), block(STROKES), block(STROKES == 1)],
        ],
    }


def stored(cell):
    if isinstance(cell, list | dict):
        return json.dumps(cell)
    is_too_large = isinstance(cell, int) and abs(cell) >= 2**63
    return float(cell) if is_too_large else json.dumps(cell) if cell == "\ud800" else cell


def file_of(tables):
    with closing(sqlite3.connect(":memory:")) as base:
        base.executescript("PRAGMA page_size = 1024;" + FORMAT_1)
        for name, table in tables.items():
            for row in table:
                with suppress(sqlite3.IntegrityError), base:
                    marks = ", ".join("?" * len(row))
                    base.execute(f"INSERT INTO {name} VALUES ({marks})", list(map(stored, row)))
        return base.serialize()


@pytest.fixture
def opened(tmp_path):
    Image.fromarray(IMAGE).save(tmp_path / "a.png")

    def project_of(content):
        (tmp_path / "project.sqlite").write_bytes(content)
        return Project(tmp_path)

    return project_of


def test_format_1_opens_whole(opened, tmp_path):
    with opened(file_of(rows())) as project:
        assert project.images == {1: tmp_path / "a.png"}
        assert project.classes == [(1, "a", "#0010ff"), (2, "b", "#0020ff"), (3, "c", "#0030ff")]
        assert np.array_equal(project.strokes(np.int64(1)), STROKES)
        project.undo()
        assert (np.array_equal(project.strokes(1), FIRST), len(project.classes)) == (True, 2)


def test_a_project_runs_no_sql_of_its_own(opened):
    with opened(file_of(rows())) as project:
        project.database.rows(
            "CREATE TRIGGER a AFTER UPDATE ON edits BEGIN DELETE FROM blocks; END"
        )
    with pytest.raises(MottleError, match="SQL of its own"):
        Project(project.folder)


def use(project):
    for image in project.images:
        project.strokes(image)
        project.brush(image, [(3, 3)], 2)
        if project.classes:
            write_strokes(project, image, project.folder / "out")
    project.undo(), project.undo(), project.redo()
    project.remove_class(project.add_class() - 1)
    project.fit(preview=True)


def test_fuzzed_rows(opened, fuzz):
    sound = rows()

    def attempt():
        name, choice = fuzz.random.choice(list(sound)), fuzz.random.choice
        table = [list(row) for row in sound[name]]
        place = fuzz.random.randrange(len(row := choice(table)))
        if isinstance(cell := row[place], bytes):
            others = [block(STROKES * 7), zlib.compress(b"a"), zlib.compress(bytes(2**20)), None, 5]
            row[place] = choice([fuzz.bytes(cell), *others])
        else:
            row[place] = fuzz.json(cell) if isinstance(cell, list | dict) else choice(VALUES)
        with opened(file_of(sound | {name: table[choice([0] * 9 + [1]) :]})) as project:
            use(project)

    fuzz.run(attempt, 15)


def test_fuzzed_bytes(opened, fuzz):
    sound = file_of(rows())
    used = [at for at, byte in enumerate(sound) if byte]

    def attempt():
        content = bytearray(sound)
        for at in fuzz.random.sample(used, fuzz.random.choice([1, 3])):
            content[at] ^= 1 << fuzz.random.randrange(8)
        with opened(fuzz.random.choice([content] * 4 + [fuzz.bytes(sound)])) as project:
            use(project)

    fuzz.run(attempt, 15)
