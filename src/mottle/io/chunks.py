"""An image as compressed squares, which serve as a TIFF's tiles and as Zarr's chunks."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple, Self

import imagecodecs
import numpy as np
from numpy.typing import NDArray

from mottle.compute.memory import round_up
from mottle.errors import MottleError
from mottle.io.databases import Connection
from mottle.io.picture import Picture, Window
from mottle.io.unread import Box, Piece, Unread, from_chunks

SIDE = 512
STORED_ORDER = "tczyx"

_PREPARATION = (
    "PRAGMA locking_mode = EXCLUSIVE",
    "PRAGMA journal_mode = WAL",
    "PRAGMA synchronous = NORMAL",
    "CREATE TABLE IF NOT EXISTS tiles (number INTEGER PRIMARY KEY, stamp)",
    "CREATE TABLE IF NOT EXISTS chunks (layer, place, content, UNIQUE (layer, place))",
)


class Chunk(NamedTuple):
    layer: str
    place: str  # its number along each of `STORED_ORDER`
    content: bytes


def chunk_sides(grid: dict[str, int]) -> tuple[int, int]:
    """A TIFF's tiles are multiples of 16."""
    return min(SIDE, round_up(grid["y"], 16)), min(SIDE, round_up(grid["x"], 16))


def encoded(
    layer: str, pixels: NDArray[Any], tile: Window, grid: dict[str, int]
) -> Iterator[Chunk]:
    """Of (rows, columns) or (rows, columns, channels) of one plane, from a chunk's corner on."""
    (height, width), pixels = chunk_sides(grid), np.atleast_3d(pixels)
    corners = range(0, pixels.shape[0], height), range(0, pixels.shape[1], width)
    starts = {axis: part.start for axis, part in tile.items()}
    for top, left, channel in product(*corners, range(pixels.shape[2])):
        part = pixels[top : top + height, left : left + width, channel]
        square = np.zeros((height, width), pixels.dtype.newbyteorder("<"))
        square[: len(part), : part.shape[1]] = part
        place = {
            "c": channel,
            "y": (starts["y"] + top) // height,
            "x": (starts["x"] + left) // width,
        }
        yield Chunk(
            layer, _key(starts | place), bytes(imagecodecs.deflate_encode(square.tobytes(), 1))
        )


def _key(place: dict[str, int]) -> str:
    return "/".join(str(place.get(axis, 0)) for axis in STORED_ORDER)


class ChunkStore:
    """Finished tiles, in memory or in a file that outlasts a crash. Only one process can have it.

    What the file holds from other work, which `stamp` tells, is dropped.
    """

    def __init__(self, path: Path | None, stamp: str) -> None:
        def problem(error: Exception) -> MottleError:
            return MottleError(
                f"Cannot keep the work so far in {path} ({error}); free some space, wait for any "
                "other run on this image, or delete that file."
            )

        self._path, self._stamp, self._base = path, stamp, Connection(path, 0, problem)
        with self._base.closed_on_error():
            for statement in _PREPARATION:
                self._base.rows(statement)
            self._base.rows("DELETE FROM tiles WHERE stamp != ?", stamp)
            self.finished = {number for (number,) in self._base.rows("SELECT number FROM tiles")}

    def add(self, number: int, chunks: Iterable[Chunk]) -> None:
        with self._base.transaction():
            for chunk in chunks:
                self._base.rows("INSERT OR REPLACE INTO chunks VALUES (?, ?, ?)", *chunk)
            self._base.rows("INSERT INTO tiles VALUES (?, ?)", number, self._stamp)
            self.finished.add(number)

    def content(self, layer: str, place: dict[str, int]) -> bytes:
        query = "SELECT content FROM chunks WHERE layer = ? AND place = ?"
        return bytes(self._base.one(query, layer, _key(place)))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error_type: type[BaseException] | None, *_: object) -> None:
        """Close the database. Keep its file only after an exception, so that a rerun resumes."""
        self._base.close()
        if self._path and error_type is None:
            self._path.unlink()


@dataclass(frozen=True, eq=False)
class Layer:
    """One image in a store. Its `picture` says what it is, and reads it."""

    store: ChunkStore
    name: str
    picture: Picture

    @classmethod
    def of(
        cls, store: ChunkStore, name: str, like: Picture, dtype: Any, channels: int | None = None
    ) -> Layer:
        grid, sides = like.grid, chunk_sides(like.grid)
        shape = (*grid.values(), *([channels] if channels else []))
        axes, stored = ("".join(grid) + "c")[: len(shape)], np.dtype(dtype).newbyteorder("<")
        chunk = tuple(dict(zip("yx", sides, strict=True)).get(axis, 1) for axis in axes)

        def chunk_at(place: tuple[int, ...]) -> NDArray[Any]:
            content = store.content(name, dict(zip(axes, place, strict=True)))
            size = sides[0] * sides[1] * stored.itemsize
            square = np.frombuffer(imagecodecs.deflate_decode(content, out=size), stored).reshape(
                sides
            )
            return (square if axes.index("y") < axes.index("x") else square.T).reshape(chunk)

        def read(box: Box) -> Piece:
            return from_chunks(box, chunk, dtype, chunk_at), None

        return cls(store, name, like.with_result(Unread(shape, np.dtype(dtype), read)))

    def contents(self, order: str) -> Iterator[tuple[tuple[int, ...], bytes]]:
        """Every chunk with its place, along the axes of `order`, the last of them fastest."""
        lengths = dict(zip(self.picture.axes, self.picture.data.shape, strict=True))
        sides = dict(zip("yx", chunk_sides(self.picture.grid), strict=True))
        for place in product(*(range(-(-lengths[a] // sides.get(a, 1))) for a in order)):
            yield place, self.store.content(self.name, dict(zip(order, place, strict=True)))
