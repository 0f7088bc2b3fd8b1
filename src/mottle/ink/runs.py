"""Runs: the stretches of a figure that might be one stroke, or one part of a stroke.

Costs here and in `pairing` share one scale. They were fitted together, on the tuning half of
`benchmarks/handwriting.py`.
"""

import math
from typing import NamedTuple

import numpy as np

from mottle.compute.jit import inlined, subroutine
from mottle.compute.memory import Floats, Indices, aligned_zeros, round_up
from mottle.compute.vectors import LANES
from mottle.ink.figures import BEND, LIFT, MARK, edge_length

# The first eight rows of the table are x and y of four Legendre terms of the run's path. Term 0 is
# its middle, and the odd terms change sign if it is drawn backwards.
LENGTH, TOLL, UNPAIRED = 8, 9, 10
# The columns of the spans: a run's vertices, and for an example the range of pieces that it covers.
FIRST, LAST, FIRST_PIECE, END_PIECE = 0, 1, 2, 3

_MOST_EDGES = 6  # of a written run that is not a whole stroke
_MOST_PIECES = 3  # likewise, of an example's
WRITTEN_PER_VERTEX, EXAMPLE_PER_VERTEX = _MOST_EDGES + 1, _MOST_PIECES + 1

# What terms 1 to 3 weigh. Long strokes vary more than short ones, though not in proportion.
_COURSE = 3.5
_CURVE = 4.6
_WIGGLE = 0.35
_SHORT = 0.1

# Tolls: for a written run that ends in mid-stroke or crosses a lift, and for part of an example's.
_CUT = 0.1
_BREAK = 0.14
_BREAK_LENGTH = 1.1
_WIDEST_BREAK = 0.39
_PART = 0.11

# What is written but not paired is a link between strokes, a hook at an end, or an extra stroke.
_LINK = 0.036
_LINK_LENGTH = 0.3
_LINK_DETOUR = 1.0
_HOOK = 0.013
_HOOK_LENGTH = 3.0
_EXTRA = 0.29
_EXTRA_LENGTH = 3.5

# What the example has but the ink lacks.
_MISSING = 0.7
_MISSING_LENGTH = 2.0
_MISSING_PART = 0.02
_MISSING_PART_LENGTH = 2.5


class Runs(NamedTuple):
    spans: Indices  # a row for each run
    table: Floats  # a column for each

    @classmethod
    def with_room(cls, count: int) -> Runs:
        return cls(
            np.empty((count, 4), np.intp), aligned_zeros(UNPAIRED + 1, round_up(count, LANES))
        )


@inlined
def _opens_stroke(figure: Floats, vertex: int) -> bool:
    return bool(figure[vertex - 1, MARK] == LIFT)  # before the first comes the last, also a lift


@subroutine
def describe(figure: Floats, spans: Indices, table: Floats) -> None:
    """Fill in each run's terms and length. The terms are exact integrals over its edges."""
    for run in range(len(spans)):
        first, last, length = spans[run, FIRST], spans[run, LAST], 1e-9
        for i in range(first, last):
            length += edge_length(figure, i)
        scale, reached = 1 / math.sqrt(length + _SHORT), -1.0
        x0, y0 = figure[first, 0] + 0.0, figure[first, 1] + 0.0
        x1 = y1 = x2 = y2 = x3 = y3 = 0.0
        for i in range(first, last):
            half = edge_length(figure, i) / length
            at, reached = reached + half, reached + 2 * half  # the path goes from -1 to 1
            square, spread = at * at, half * half
            second = square + spread * (1 / 3)
            fourth = square * square + 2 * square * spread + spread * spread * 0.2
            w0, w1 = (1 - at) * 0.5, 1 - second
            w2, w3 = at * (1 - square - spread), 6 * second - 5 * fourth - 1
            dx, dy = figure[i + 1, 0] - figure[i, 0], figure[i + 1, 1] - figure[i, 1]
            x0, x1, x2, x3 = x0 + w0 * dx, x1 + w1 * dx, x2 + w2 * dx, x3 + w3 * dx
            y0, y1, y2, y3 = y0 + w0 * dy, y1 + w1 * dy, y2 + w2 * dy, y3 + w3 * dy
        table[0, run], table[1, run], table[LENGTH, run] = x0, y0, length
        table[2, run], table[3, run] = x1 * scale * _COURSE, y1 * scale * _COURSE
        table[4, run], table[5, run] = x2 * scale * _CURVE, y2 * scale * _CURVE
        table[6, run], table[7, run] = x3 * scale * _WIGGLE, y3 * scale * _WIGGLE


@subroutine
def list_written_runs(figure: Floats, spans: Indices, table: Floats) -> int:
    """Those of the ink to be read, in the order of their ends. They may cross a short pen lift."""
    count = 0
    for last in range(1, len(figure)):
        if _opens_stroke(figure, last):
            continue
        length, breaks, closes = 0.0, 0.0, figure[last, MARK] == LIFT
        for first in range(last - 1, -1, -1):
            edge, opens = edge_length(figure, first), _opens_stroke(figure, first)
            length += edge
            if figure[first, MARK] == LIFT:
                if edge > _WIDEST_BREAK or last - first >= _MOST_EDGES:
                    break
                breaks += _BREAK + _BREAK_LENGTH * edge
                continue
            if last - first > _MOST_EDGES and not (opens and closes and breaks == 0):
                continue
            if breaks > 0 or (opens and closes):
                unpaired = _EXTRA + _EXTRA_LENGTH * length + breaks
            elif opens or closes:
                unpaired = _HOOK + _HOOK_LENGTH * length
            else:
                dx, dy = figure[last, 0] - figure[first, 0], figure[last, 1] - figure[first, 1]
                detour = length - math.sqrt(dx * dx + dy * dy)
                unpaired = _LINK + _LINK_LENGTH * length + _LINK_DETOUR * detour
            spans[count, FIRST], spans[count, LAST] = first, last
            table[TOLL, count] = breaks + _CUT * (2 - opens - closes)
            table[UNPAIRED, count] = unpaired
            count += 1
    return count


@subroutine
def list_example_runs(figure: Floats, spans: Indices, table: Floats, missing: Floats) -> int:
    """Those of an example, whose corners divide its strokes into pieces.

    `missing` gets the cost of leaving out each piece.
    """
    count, pieces = 0, 0
    for last in range(1, len(figure)):
        if _opens_stroke(figure, last) or figure[last, MARK] == BEND:
            continue
        piece, length, closes = pieces, 0.0, figure[last, MARK] == LIFT
        pieces += 1
        for first in range(last - 1, -1, -1):
            length += edge_length(figure, first)
            if figure[first, MARK] == BEND:
                continue
            opens = _opens_stroke(figure, first)
            if piece == pieces - 1 and opens and closes:
                missing[piece] = _MISSING + _MISSING_LENGTH * length
            elif piece == pieces - 1:
                missing[piece] = _MISSING_PART + _MISSING_PART_LENGTH * length
            if pieces - piece <= _MOST_PIECES or (opens and closes):
                spans[count, FIRST], spans[count, LAST] = first, last
                spans[count, FIRST_PIECE], spans[count, END_PIECE] = piece, pieces
                table[TOLL, count] = _PART * (2 - opens - closes)
                count += 1
            piece -= 1
            if opens:
                break
    return count
