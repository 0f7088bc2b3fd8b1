"""Pairing the runs of an ink with those of an example, in any order and either direction.

The ink is cut into runs by a shortest path along it. That alone could use a piece of the example
twice or not at all, so each piece has a reward, which is moved until it is used once (Lagrangian
relaxation).
"""

from typing import NamedTuple

import numpy as np

from mottle.compute.jit import subroutine
from mottle.compute.memory import Floats, Indices, Scratch
from mottle.compute.vectors import (
    LANES,
    if_greater,
    load,
    minimum,
    multiply_add,
    splat,
    sqrt,
    store,
)
from mottle.ink.figures import LIFT, MARK, MOST_VERTICES
from mottle.ink.runs import END_PIECE, FIRST, FIRST_PIECE, LAST, LENGTH, TOLL, UNPAIRED

MISSING, REWARD, _USES = 0, 1, 2  # the rows of a table of pieces

_NEGLIGIBLE = 0.15  # a difference counts by its square below this, and by its size above
_BACKWARDS = 0.25
_HEAVY = 0.5  # how much more a long run counts

_STEPS = 12
_FIRST_STEP = 0.38
_DECAY = 0.8


class Ledger(NamedTuple):
    """Working memory."""

    costs: Floats  # (example's run, written run)
    pieces: Floats
    offers: Floats  # for each written run, its least cost and its partner
    way: Floats  # for each vertex, the least cost up to it and the run that ends there
    pairs: Indices  # (written run, example's run), from the last written to the first

    @classmethod
    def with_room(cls, example_runs: int, written_runs: int, scratch: Scratch) -> Ledger:
        return cls(
            scratch.take(example_runs, written_runs),
            scratch.take(3, MOST_VERTICES),
            scratch.take(2, written_runs),
            scratch.take(MOST_VERTICES + 1, 2),
            np.empty((MOST_VERTICES, 2), np.intp),
        )


@subroutine
def fill_costs(
    written: Floats, columns: int, example: Floats, rows: int, place: float, costs: Floats
) -> None:
    """`place` is what the distance between two runs' middles weighs."""
    for run in range(rows):
        for x in range(0, columns, LANES):
            onwards = back = splat(_NEGLIGIBLE * _NEGLIGIBLE)
            for row in range(LENGTH):
                scale = np.float32(place if row < 2 else 1)
                ours, theirs = load(written, (row, x)) * scale, example[row, run] * scale
                same, turned = ours - theirs, ours - (-theirs if row & 2 else theirs)  # odd terms
                onwards, back = (
                    multiply_add(same, same, onwards),
                    multiply_add(turned, turned, back),
                )
            apart = minimum(sqrt(onwards), sqrt(back) + _BACKWARDS) - _NEGLIGIBLE
            weight = (load(written, (LENGTH, x)) + example[LENGTH, run]) * _HEAVY + 1.0
            store(costs, (run, x), apart * weight + load(written, (TOLL, x)) + example[TOLL, run])


@subroutine
def pair_runs(
    ink: Floats, written: Indices, table: Floats, example: Indices,
    costs: Floats, pieces: Floats, offers: Floats, way: Floats, pairs: Indices, enough: float,
) -> tuple[float, int]:  # fmt: skip
    """A close lower bound on the least cost, and the number of pairs. It stops at `enough`."""
    bound, step, paired = -1e9, _FIRST_STEP, 0
    for _ in range(_STEPS):
        # The best partner of each written run.
        for x in range(0, len(written), LANES):
            store(offers, (0, x), load(table, (UNPAIRED, x)))
            store(offers, (1, x), splat(-1.0))
        for run in range(len(example)):
            reward = np.float32(0)
            for piece in range(example[run, FIRST_PIECE], example[run, END_PIECE]):
                reward += pieces[REWARD, piece]
            for x in range(0, len(written), LANES):
                cost, least = load(costs, (run, x)) - reward, load(offers, (0, x))
                store(offers, (0, x), minimum(cost, least))
                store(offers, (1, x), if_greater(least, cost, run, load(offers, (1, x))))

        # The cheapest way along the ink. After a lift, the next stroke starts at no cost.
        way[0, 0], reached = 0, 0
        for x in range(len(written)):
            last, total = written[x, LAST], way[written[x, FIRST], 0] + offers[0, x]
            if last > reached or total < way[last, 0]:
                way[last, 0], way[last, 1], way[last + 1, 0] = total, x, total
            reached = last
        dual = way[reached, 0] + 0.0
        for piece in range(example[-1, END_PIECE]):
            dual += pieces[REWARD, piece]
            pieces[_USES, piece] = 0
        bound, paired = max(bound, dual), 0
        while reached > 0:
            if ink[reached - 1, MARK] == LIFT:
                reached -= 1
            x = int(way[reached, 1])
            run, reached = int(offers[1, x]), written[x, FIRST]
            if run >= 0:
                pairs[paired, 0], pairs[paired, 1], paired = x, run, paired + 1
                for piece in range(example[run, FIRST_PIECE], example[run, END_PIECE]):
                    pieces[_USES, piece] += 1

        settled = True
        for piece in range(example[-1, END_PIECE]):
            before, most = pieces[REWARD, piece], pieces[MISSING, piece]
            if pieces[_USES, piece] > 1:
                pieces[REWARD, piece], settled = before - step, False
            elif pieces[_USES, piece] == 0 and before < most:
                pieces[REWARD, piece], settled = min(before + step, most), False
        if settled or bound > enough:
            break
        step *= _DECAY
    return bound, paired
