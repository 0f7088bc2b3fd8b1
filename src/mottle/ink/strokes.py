"""Inks as users give them, checked and laid end to end."""

import struct
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from itertools import chain, pairwise
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from mottle.compute.memory import Doubles, Indices
from mottle.errors import MottleError

Label = str | int
Ink = Iterable[ArrayLike]  # strokes, each of (x, y) points with y pointing down

MOST_STROKES = 128
MOST_POINTS = 100_000
_FARTHEST = 1e100  # so that squares stay finite

_PLACE = itemgetter("x", "y")
_SHAPE = "give a list of strokes, each a list of (x, y) points."


class Inks(NamedTuple):
    """Stroke s is `points[strokes[s]:strokes[s + 1]]`, and `inks` likewise divides the strokes."""

    points: Doubles
    strokes: Indices
    inks: Indices

    @classmethod
    def of(cls, inks: Sequence[Sequence[Doubles]]) -> Inks:
        strokes = [stroke for ink in inks for stroke in ink]
        return cls(np.concatenate(strokes), bounds_of(map(len, strokes)), bounds_of(map(len, inks)))

    def boxes(self) -> tuple[Doubles, Doubles]:
        """For each point, the middle and the sides of the box around its ink."""
        edges = self.strokes[self.inks]
        low, high = (way.reduceat(self.points, edges[:-1]) for way in (np.minimum, np.maximum))
        return ((low + high) / 2).repeat(np.diff(edges), 0), (high - low).repeat(np.diff(edges), 0)

    def ink(self, index: int) -> list[Doubles]:
        edges = self.strokes[self.inks[index] : self.inks[index + 1] + 1].tolist()
        return [self.points[first:end] for first, end in pairwise(edges)]

    def select(self, indices: Indices) -> Inks:
        return Inks.of([self.ink(index) for index in indices.tolist()])

    def thinned(self, most: int) -> Inks:
        """Each ink keeps the ends of its strokes, and no more than that many other points."""
        counts = np.diff(self.strokes[self.inks])
        kept = np.arange(len(self.points)) % (-(-counts // most)).repeat(counts) == 0
        kept[self.strokes[:-1]] = kept[self.strokes[1:] - 1] = True
        return Inks(self.points[kept], np.append(0, kept.cumsum())[self.strokes], self.inks)

    def is_sound(self) -> bool:
        """Whether arrays from a file are what `of` makes of checked inks. Kernels trust them."""
        points, strokes, inks = self
        return bool(
            points.dtype == np.float64
            and strokes.dtype == inks.dtype == np.intp
            and (points.shape[1:], strokes.ndim, inks.ndim) == ((2,), 1, 1)
            and (strokes[0], strokes[-1], inks[0], inks[-1])
            == (0, len(points), 0, len(strokes) - 1)
            and all((b[:-1] < b[1:]).all() for b in (strokes, inks))  # differences could wrap round
            and np.diff(inks).max() <= MOST_STROKES
            and np.diff(strokes[inks]).max() <= MOST_POINTS
            and np.abs(points).max() < _FARTHEST
        )


def bounds_of(lengths: Iterable[int]) -> Indices:
    return np.cumsum([0, *lengths], dtype=np.intp)


def checked(ink: Ink) -> list[Doubles]:
    """Each stroke that has any points, as (points, 2). Time, pressure and the like are dropped."""
    if isinstance(ink, str | bytes | dict) or not isinstance(ink, Iterable):
        raise MottleError(f"An ink cannot be a {type(ink).__name__}; {_SHAPE}")
    strokes, points = [], 0
    for number, given in enumerate(ink, 1):
        stroke = _as_points(given, number)
        points += len(stroke)
        if len(stroke):
            strokes.append(stroke)
        if len(strokes) > MOST_STROKES or points > MOST_POINTS:
            raise MottleError(
                f"The ink is over the limit of {MOST_STROKES} strokes or {MOST_POINTS:,} points; "
                "give one character at a time."
            )
    widths = {stroke.shape[1] for stroke in strokes}
    if {len(stroke) for stroke in strokes} in ({2}, {3}) and (len(widths) > 1 or max(widths) > 4):
        raise MottleError(f"The strokes seem to list all x and then all y; {_SHAPE}")
    strokes = [stroke[:, :2] for stroke in strokes]
    if strokes and not np.abs(np.concatenate(strokes)).max() < _FARTHEST:
        raise MottleError("A coordinate is missing, NaN, infinite or vast; leave that point out.")
    return strokes


def _as_points(given: Any, number: int) -> Doubles:
    stroke: Doubles = np.zeros(1)
    with suppress(TypeError, ValueError, OverflowError, LookupError):
        try:
            stroke = _as_array(given)
        except TypeError, ValueError:
            stroke = np.asarray(_bare_points(given), np.float64)
    if stroke.shape == (0,):
        return stroke
    if stroke.ndim != 2 or stroke.shape[1] < 2:
        raise MottleError(f"Stroke {number} is not a list of points; {_SHAPE}")
    return stroke


def _as_array(stroke: Any) -> Doubles:
    """NumPy alone takes twice as long over nested lists."""
    if type(stroke) is list:
        with suppress(struct.error, TypeError, ValueError):
            (width,) = set(map(len, stroke))
            values = struct.pack(f"{len(stroke) * width}d", *chain.from_iterable(stroke))
            return np.ndarray((len(stroke), width), np.float64, bytearray(values))
    return np.asarray(stroke, np.float64)


def _bare_points(stroke: Any) -> list[Any]:
    """Of a stroke with named coordinates, or with further values that are uneven or not numbers."""
    if isinstance(stroke, Mapping):
        fields = fields_of(stroke)
        if "points" not in fields:
            return list(zip(fields["x"], fields["y"], strict=True))
        stroke = fields["points"]
    return [_PLACE(fields_of(p)) if isinstance(p, Mapping) else p[:2] for p in stroke]


def fields_of(record: Mapping[Any, Any]) -> dict[str, Any]:
    return {str(key).strip().lower(): value for key, value in record.items()}


def upside_down(strokes: Sequence[Doubles]) -> list[Doubles]:
    return [stroke * (1, -1) for stroke in strokes]


def _checked_label(label: object) -> Label | None:
    if label is None or (isinstance(label, str) and not label.strip()):
        return None
    if isinstance(label, bool) or not isinstance(label, str | int | np.integer):
        raise MottleError(
            f"The label {label!r:.40} is neither text nor a whole number; make it one."
        )
    if isinstance(label, str) and any("\ud800" <= c <= "\udfff" for c in label):
        raise MottleError(f"The label {label!r:.40} holds half of a character; type it again.")
    return label.strip() if isinstance(label, str) else int(label)


def required_label(label: object) -> Label:
    if (name := _checked_label(label)) is None:
        raise MottleError("It has no label; say which symbol it is.")
    return name


def checked_example(label: object, ink: Ink) -> tuple[Label, list[Doubles]]:
    name = required_label(label)
    if not (strokes := checked(ink)):
        raise MottleError("It has no strokes; draw it or leave it out.")
    return name, strokes


class Sample(NamedTuple):
    """An ink from a file.

    Attributes:
        label: Which symbol it is, or None if the file does not say.
        strokes: Each as (points, 2) of (x, y), with y pointing down.
        origin: Where it stands, such as "mine.jsonl, line 3".
    """

    label: Label | None
    strokes: list[Doubles]
    origin: str

    @classmethod
    def of(cls, label: Any, ink: Ink, origin: str) -> Sample:
        with naming(origin):
            return cls(_checked_label(label), checked(ink), origin)


@contextmanager
def naming(origin: str) -> Iterator[None]:
    """Errors inside say which input they are about."""
    try:
        yield
    except MottleError as error:
        raise MottleError(f"{origin}: {error}") from error
