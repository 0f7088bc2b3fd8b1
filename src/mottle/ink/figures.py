"""From a pen's trace to a figure: a few vertices, upright, centred and of a standard size.

A figure is an array of rows (x, y, mark), about 1 across. Each stroke has at least two vertices.
"""

import math
from typing import NamedTuple

import numpy as np

from mottle.compute.jit import inlined, kernel, subroutine
from mottle.compute.memory import Doubles, Floats, Indices
from mottle.ink.strokes import MOST_STROKES, Inks

MOST_VERTICES = 2 * MOST_STROKES
MARK = 2  # the column that holds one of these
DROPPED, BEND, CORNER, LIFT = 0, 1, 2, 3

# As shares of the longer side of the ink's box.
_JITTER = 0.018
_BEND = 0.018
_CORNER = 0.078
_SHORT_STEP = 0.15

# Times the ink's shakiness, these take the place of the first two where that is more.
_SHAKY_JITTER = 1.6
_SHAKY_BEND = 0.7

_DOT = 0.02  # the ink that any edge counts for beyond its length, so that dots weigh something
_DEVIATIONS = 3.6  # that make the standard size
_KEPT_ASPECT = 0.26  # the share of the other axis in the spread along each

# An edge counts as upright or level while the square of its sine is under the inverse of these.
_UPRIGHT = 2.5
_LEVEL = 4.0
# Lengths of imagined edges that are just so, which hold a figure with few real ones in place.
_SLANT_DOUBT = 0.078
_TILT_DOUBT = 0.42

# How hard ink pushes, the distance over which a push turns round, and how far aside it is felt.
_EVENING = 0.66
_EVENING_REACH = 0.11
_EVENING_BAND = 0.29


class Figures(NamedTuple):
    vertices: Floats
    bounds: Indices  # figure i is vertices[bounds[i]:bounds[i + 1]]

    @classmethod
    def of(cls, inks: Inks, lifts: float) -> Figures:
        """`lifts` is what the moves between strokes weigh, beside ink, in sizing a figure."""
        room = len(inks.points) + len(inks.strokes)
        vertices, bounds = np.empty((room, 3), np.float32), np.zeros(len(inks.inks), np.intp)
        _make_figures(*inks, lifts, vertices, bounds, np.empty((MOST_VERTICES, 3), np.float32))
        return cls(vertices[: bounds[-1]].copy(), bounds)


@inlined
def edge_length(figure: Floats, start: int) -> float:
    dx, dy = figure[start + 1, 0] - figure[start, 0], figure[start + 1, 1] - figure[start, 1]
    return math.sqrt(dx * dx + dy * dy)


@inlined
def edge_weight(figure: Floats, start: int, lifts: float) -> float:
    return lifts if figure[start, MARK] == LIFT else 1.0


@inlined
def put(figure: Floats, row: int, x: float, y: float, mark: float) -> None:
    figure[row, 0], figure[row, 1], figure[row, MARK] = x, y, mark


@inlined
def _box(points: Doubles) -> tuple[float, float, float]:
    """Its left, its top and its longer side."""
    left = right = points[0, 0]
    top = bottom = points[0, 1]
    for i in range(len(points)):
        left, right = min(left, points[i, 0]), max(right, points[i, 0])
        top, bottom = min(top, points[i, 1]), max(bottom, points[i, 1])
    return left, top, max(max(right - left, bottom - top), 1e-300)


@inlined
def _shakiness(points: Doubles, strokes: Indices, size: float) -> float:
    """The mean change from one short step to the next. Key points have few short steps."""
    change, short, steps = 0.0, 0.0, 1.0
    for stroke in range(len(strokes) - 1):
        last_x, last_y = 1.0, 1.0
        for i in range(strokes[stroke] + 1, strokes[stroke + 1]):
            dx, dy = (
                (points[i, 0] - points[i - 1, 0]) / size,
                (points[i, 1] - points[i - 1, 1]) / size,
            )
            if dx != 0 or dy != 0:
                if (
                    max(dx * dx + dy * dy, last_x * last_x + last_y * last_y)
                    < _SHORT_STEP * _SHORT_STEP
                ):
                    u, v = dx - last_x, dy - last_y
                    change, short = change + math.sqrt(u * u + v * v), short + 1
                last_x, last_y, steps = dx, dy, steps + 1
    return change / steps * short / steps


@inlined
def _steady(points: Doubles, strokes: Indices, out: Floats) -> tuple[int, float]:
    """Into a unit box, with each cluster of points as its mean. Key points pass unchanged.

    Returns the number of clusters, and the least bend that is more than noise.
    """
    left, top, size = _box(points[strokes[0] : strokes[-1]])
    shakiness = _shakiness(points, strokes, size)
    radius, count = max(_JITTER, _SHAKY_JITTER * shakiness), 0
    for stroke in range(len(strokes) - 1):
        first, x, y, members = count, 0.0, 0.0, 0.0
        for i in range(strokes[stroke], strokes[stroke + 1]):
            dx, dy = (points[i, 0] - left) / size - x, (points[i, 1] - top) / size - y
            if members and dx * dx + dy * dy > radius * radius:
                count, members = count + 1, 0.0
            members += 1
            x, y = x + dx / members, y + dy / members
            put(out, count, x, y, DROPPED)
        if count == first:
            count += 1
        out[first, MARK] = CORNER
        put(out, count, x, y, LIFT)
        count += 1
    return count, max(_BEND, _SHAKY_BEND * shakiness)


@inlined
def _farthest(trace: Floats, first: int, last: int) -> tuple[int, float]:
    """From the chord as a segment, so that a stroke that doubles back keeps its turn."""
    dx, dy = trace[last, 0] - trace[first, 0], trace[last, 1] - trace[first, 1]
    found, most = first, 0.0
    for i in range(first + 1, last):
        x, y = trace[i, 0] - trace[first, 0], trace[i, 1] - trace[first, 1]
        along = min(max((x * dx + y * dy) / (dx * dx + dy * dy + 1e-12), 0.0), 1.0)
        across, down = x - along * dx, y - along * dy
        if across * across + down * down > most:
            found, most = i, across * across + down * down
    return found, math.sqrt(most)


@inlined
def _simplify(trace: Floats, strokes: int, least_bend: float) -> int:
    """Douglas and Peucker's method, in place, a level at a time until there is no more room."""
    room, grown = MOST_VERTICES - 2 * strokes, True
    while grown and room:
        first, grown = 0, False
        for last in range(1, len(trace)):
            if trace[last, MARK] != DROPPED:
                found, distance = _farthest(trace, first, last)
                if distance > least_bend and room:
                    trace[found, MARK] = CORNER if distance > _CORNER else BEND
                    room, grown = room - 1, True
                first = last
    count = 0
    for i in range(len(trace)):
        if trace[i, MARK] != DROPPED:
            put(trace, count, trace[i, 0], trace[i, 1], trace[i, MARK])
            count += 1
    return count


@inlined
def _straighten(figure: Floats, lifts: float) -> None:
    """Shear it so that the edges that are nearly upright or level are so on average."""
    slant, upright, tilt, level = 0.0, _SLANT_DOUBT, 0.0, _TILT_DOUBT
    for i in range(len(figure) - 1):
        length = edge_length(figure, i)
        if length > 0:
            c = (figure[i + 1, 0] - figure[i, 0]) / length
            s = (figure[i + 1, 1] - figure[i, 1]) / length
            length *= edge_weight(figure, i, lifts)
            steep, flat = (
                max(1 - _UPRIGHT * c * c, 0.0) * length,
                max(1 - _LEVEL * s * s, 0.0) * length,
            )
            slant, upright = slant + steep * c * s, upright + steep
            tilt, level = tilt + flat * c * s, level + flat
    for i in range(len(figure)):
        x, y = figure[i, 0], figure[i, 1]
        figure[i, 0], figure[i, 1] = x - y * slant / upright, y - x * tilt / level


@subroutine
def _standardise(figure: Floats, lifts: float) -> None:
    """By the moments of its ink. A thin figure stays somewhat thin."""
    total = x = y = xx = yy = 0.0
    for i in range(len(figure) - 1):
        a, b, c, d = figure[i, 0], figure[i + 1, 0], figure[i, 1], figure[i + 1, 1]
        ink = (edge_length(figure, i) + _DOT) * edge_weight(figure, i, lifts)
        total, x, y = total + ink, x + ink * (a + b) / 2, y + ink * (c + d) / 2
        xx, yy = xx + ink * (a * a + a * b + b * b) / 3, yy + ink * (c * c + c * d + d * d) / 3
    x, y = x / total, y / total
    across, down = max(xx / total - x * x, 1e-6), max(yy / total - y * y, 1e-6)
    width = _DEVIATIONS * math.sqrt(across + _KEPT_ASPECT * (down - across))
    height = _DEVIATIONS * math.sqrt(down + _KEPT_ASPECT * (across - down))
    for i in range(len(figure)):
        figure[i, 0], figure[i, 1] = (figure[i, 0] - x) / width, (figure[i, 1] - y) / height


@inlined
def _even_out(figure: Floats, lifts: float, moved: Floats) -> None:
    """Push vertices away from where ink is dense, as writers differ in how they share out room."""
    for i in range(len(figure)):
        push_x, push_y, row, column = 0.0, 0.0, 0.3, 0.3
        for j in range(len(figure) - 1):
            weight = edge_weight(figure, j, lifts)
            if weight > 0:
                dx = figure[i, 0] - (figure[j, 0] + figure[j + 1, 0]) / 2
                dy = figure[i, 1] - (figure[j, 1] + figure[j + 1, 1]) / 2
                w, h = figure[j + 1, 0] - figure[j, 0], figure[j + 1, 1] - figure[j, 1]
                ink = edge_length(figure, j) * weight
                beside = ink / (1 + dy * dy / (_EVENING_BAND * _EVENING_BAND))
                above = ink / (1 + dx * dx / (_EVENING_BAND * _EVENING_BAND))
                push_x += (
                    beside * dx / math.sqrt(dx * dx + w * w / 8 + _EVENING_REACH * _EVENING_REACH)
                )
                push_y += (
                    above * dy / math.sqrt(dy * dy + h * h / 8 + _EVENING_REACH * _EVENING_REACH)
                )
                row, column = row + beside, column + above
        moved[i, 0], moved[i, 1] = push_x / row, push_y / column
    for i in range(len(figure)):
        figure[i, 0] += _EVENING * moved[i, 0]
        figure[i, 1] += _EVENING * moved[i, 1]


@kernel
def _make_figures(
    points: Doubles,
    strokes: Indices,
    inks: Indices,
    lifts: float,
    vertices: Floats,
    bounds: Indices,
    spare: Floats,
) -> None:
    for ink in range(len(inks) - 1):
        out = vertices[bounds[ink] :]
        count, least_bend = _steady(points, strokes[inks[ink] : inks[ink + 1] + 1], out)
        count = _simplify(out[:count], inks[ink + 1] - inks[ink], least_bend)
        figure = out[:count]
        for _ in range(2):
            _standardise(figure, lifts)
            _straighten(figure, lifts)
        _standardise(figure, lifts)
        _even_out(figure, lifts, spare)
        _standardise(figure, lifts)
        bounds[ink + 1] = bounds[ink] + count
