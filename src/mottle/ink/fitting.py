"""How well examples fit an ink: pair their runs, bend the example, and pair them again."""

import numpy as np

from mottle.compute.jit import inlined, kernel
from mottle.compute.memory import Floats, Indices, borrow_scratch
from mottle.ink.bending import bend
from mottle.ink.figures import MARK, Figures, put
from mottle.ink.maps import MAP_SIZE, draw_map, product
from mottle.ink.pairing import MISSING, REWARD, Ledger, fill_costs, pair_runs
from mottle.ink.runs import (
    END_PIECE,
    EXAMPLE_PER_VERTEX,
    FIRST,
    FIRST_PIECE,
    LAST,
    WRITTEN_PER_VERTEX,
    Runs,
    describe,
    list_example_runs,
    list_written_runs,
)

# What is measured: the cost before and after bending, the number of pairs, how many of them are
# out of the example's order, and how unlike the two maps are.
COST, BENT_COST, PAIRS, JUMPS, UNLIKENESS = range(5)

_PLACE = 3.0
_PLACE_ONCE_BENT = 4.0
_FIRST_REWARD = 0.6  # as a share of the cost of leaving the piece out
_END_PULL = 0.5  # beside that of a run's middle
_DOUBT = 1.4  # how much less a costly pair pulls

# An example that costs this much more than the best so far is not worth bending.
_HOPELESS_RATIO = 1.5
_HOPELESS_MARGIN = 2.0


def measure(ink: Floats, examples: Figures, chosen: Indices, best: float) -> Floats:
    """A row for each chosen example. `best` is the least `COST` among those measured before."""
    longest = int((examples.bounds[chosen + 1] - examples.bounds[chosen]).max())
    written = Runs.with_room(WRITTEN_PER_VERTEX * len(ink))
    example = Runs.with_room(EXAMPLE_PER_VERTEX * longest)
    out = np.empty((len(chosen), 5), np.float32)
    with borrow_scratch() as scratch:
        ledger = Ledger.with_room(len(example.spans), written.table.shape[1], scratch)
        spare = scratch.take(longest, 3), scratch.take(3 * len(ink), 5), scratch.take(2, MAP_SIZE)
        room = (*written, *example, *ledger, *spare)
        _measure(ink, examples.vertices, examples.bounds, chosen, best, out, *room)
    return out


@inlined
def _pull(pulls: Floats, row: int, x: float, y: float, to_x: float, to_y: float, w: float) -> None:
    pulls[row, 0], pulls[row, 1], pulls[row, 4] = x, y, w
    pulls[row, 2], pulls[row, 3] = to_x - x, to_y - y


@kernel
def _measure(
    ink: Floats, vertices: Floats, bounds: Indices, chosen: Indices, best: float, out: Floats,
    written: Indices, terms: Floats, spans: Indices, table: Floats,
    costs: Floats, pieces: Floats, offers: Floats, way: Floats, pairs: Indices,
    spare: Floats, pulls: Floats, maps: Floats,
) -> None:  # fmt: skip
    written = written[: list_written_runs(ink, written, terms)]
    describe(ink, written, terms)
    draw_map(ink, 0.0, maps[0])
    for place in range(len(chosen)):
        start = bounds[chosen[place]]
        bent = spare[: bounds[chosen[place] + 1] - start]
        for i in range(len(bent)):
            put(bent, i, vertices[start + i, 0], vertices[start + i, 1], vertices[start + i, MARK])
        runs = spans[: list_example_runs(bent, spans, table, pieces[MISSING])]
        for piece in range(runs[-1, END_PIECE]):
            pieces[REWARD, piece] = _FIRST_REWARD * pieces[MISSING, piece]
        paired = 0
        for turn in range(2):
            describe(bent, runs, table)
            fill_costs(
                terms, len(written), table, len(runs), _PLACE_ONCE_BENT if turn else _PLACE, costs
            )
            enough = np.inf if turn else _HOPELESS_RATIO * best + _HOPELESS_MARGIN
            cost, paired = pair_runs(
                ink, written, terms, runs, costs, pieces, offers, way, pairs, enough
            )
            out[place, BENT_COST] = cost
            if turn:
                break
            out[place, COST], best = cost, min(best, cost)
            if cost > enough:
                break
            for pair in range(paired):
                x, run = pairs[pair, 0], pairs[pair, 1]
                w = 1 / (1 + _DOUBT * costs[run, x] * costs[run, x])
                a, b, c, d = written[x, FIRST], written[x, LAST], runs[run, FIRST], runs[run, LAST]
                if terms[2, x] * table[2, run] + terms[3, x] * table[3, run] < 0:
                    a, b = b, a  # it was drawn backwards
                _pull(pulls, 3 * pair, table[0, run], table[1, run], terms[0, x], terms[1, x], w)
                w *= _END_PULL
                _pull(pulls, 3 * pair + 1, bent[c, 0], bent[c, 1], ink[a, 0], ink[a, 1], w)
                _pull(pulls, 3 * pair + 2, bent[d, 0], bent[d, 1], ink[b, 0], ink[b, 1], w)
            bend(bent, pulls[: 3 * paired])
        out[place, PAIRS], out[place, JUMPS] = paired, 0
        for pair in range(1, paired):
            skipped = runs[pairs[pair - 1, 1], FIRST_PIECE] - runs[pairs[pair, 1], END_PIECE]
            out[place, JUMPS] += skipped < 0 or skipped > 1
        draw_map(bent, 0.0, maps[1])
        out[place, UNLIKENESS] = 1 - product(maps[0], maps[1])
