"""The search of one tile: ever larger subtemplates, each at the places that the last one left."""

from collections.abc import Sequence

import cv2
import numpy as np

from mottle.compute.memory import Doubles, Scratch, borrow_scratch
from mottle.compute.threads import run_rows
from mottle.io.picture import Window
from mottle.match.blocks import (
    LONGEST_CELL,
    PLACE_BITS,
    Keys,
    Subtemplate,
    best_of_cells,
    pack_blocks,
    score_again,
)
from mottle.match.finalists import Tile, climb, measure
from mottle.match.matcher import Matcher

_LEAST_CLIMB = 24  # places tried
_GROWTH = 6  # of the subtemplate from stage to stage
_FEWEST_SIGNS = 24  # a grey template with fewer agrees in all of them at too many places


def plan_stages(matcher: Matcher, sizes: Sequence[int] | None) -> list[Subtemplate]:
    """The subtemplates before the whole template. With none, the search is exhaustive."""
    if matcher.statistic == "R":  # which needs the counts at every place around
        return []
    if sizes is not None:
        return [matcher.sparse(size) for size in sizes]
    if matcher.grey.lag and np.bitwise_count(matcher.whole.blocks[:, 2:]).sum() < _FEWEST_SIGNS:
        return []
    counts = [matcher.first_stage]
    while 2 * _GROWTH * counts[-1] <= len(matcher.whole.blocks):
        counts.append(_GROWTH * counts[-1])
    return [matcher.first_blocks(count) for count in counts]


def search_tile(
    matcher: Matcher, stages: Sequence[Subtemplate], tile: Window, depth: int
) -> Doubles:
    """Rows of (y, x, score, correlation) for a tile's `depth` most promising places."""
    if stages:
        with borrow_scratch() as scratch:
            found = _staged(matcher, stages, tile, depth, scratch)
    else:
        found = _exhaustive(matcher, tile, depth)
    found[:, :2] += tile["y"].start, tile["x"].start
    return found


def _cell(shape: tuple[int, int]) -> tuple[int, int]:
    """Only the best place in a cell goes on, so that one broad peak cannot crowd out the others."""
    rows, columns = (min(max(n // 32 * 4, min(4, n // 2), 1), LONGEST_CELL) for n in shape)
    return rows, columns


def _exhaustive(matcher: Matcher, tile: Window, depth: int) -> Doubles:
    scores, measures = matcher.everywhere(tile)
    rows, columns = _cell(matcher.shape)
    # The slopes of a few broad peaks would crowd out all the others.
    y, x = np.nonzero(scores >= cv2.dilate(scores, np.ones((3, 3), np.uint8)))
    cells = y // rows * scores.shape[1] + x // columns
    tops = np.full(cells.max() + 1, -np.inf)
    np.maximum.at(tops, cells, scores[y, x])
    is_top = np.flatnonzero(scores[y, x] == tops[cells])
    firsts = is_top[np.unique(cells[is_top], return_index=True)[1]]
    y, x = y[firsts], x[firsts]
    best = np.argsort(-scores[y, x], kind="stable")[: 4 * depth]  # a noisy peak has several tops
    y, x = y[best], x[best]
    return np.column_stack([y, x, scores[y, x], matcher.judged(measures[:, y, x])[1]])


def _staged(
    matcher: Matcher, stages: Sequence[Subtemplate], window: Window, depth: int, scratch: Scratch
) -> Doubles:
    places = window["y"].stop - window["y"].start, window["x"].stop - window["x"].start
    rows, stride = matcher.rows, matcher.stride
    bits = scratch.take(matcher.planes, rows, stride // 4 + 8).view(np.uint8)
    planes = scratch.take(matcher.planes, rows, stride).view(np.uint32)
    pixels = matcher.fill(window, bits.view(np.bool_), scratch)
    pack_blocks(bits, places[0] + matcher.shape[0] - 1, planes)
    tile = Tile(planes.reshape(-1), pixels, stride, places, matcher.whole, matcher.grey)

    keys = _first_stage(matcher, stages[0], tile, scratch)
    # A small binary template is its own first stage, which leaves the others nothing to correct.
    settled = not matcher.grey.lag and np.array_equal(stages[0].blocks, matcher.whole.blocks)
    budget = 0 if settled else matcher.effort * places[0] * places[1]
    for number, stage in enumerate(stages[1:], 1):
        keys = _best(keys, max(int(budget / stage.cost / 2), depth << (len(stages) - number)))
        score_again(tile.words, stage, keys)
    keys = _best(keys, max(int(budget / matcher.cost), depth))

    found = np.empty((len(keys), 5))
    run_rows(lambda a, b: measure(tile, keys[a:b], found[a:b]), 0, len(keys), matcher.cost / 20)
    found = found[np.argsort(-found[:, 2])[:depth]]
    climb(tile, found, max(int(budget / matcher.cost / 4), depth // 2, _LEAST_CLIMB))
    return np.column_stack([found[:, :2], *matcher.judged(found.T[2:])])


def _first_stage(matcher: Matcher, stage: Subtemplate, tile: Tile, scratch: Scratch) -> Keys:
    """The best place of each cell. The cores share a tile only if it is the only one."""
    (rows, columns), stride, cell = tile.places, tile.stride, _cell(matcher.shape)
    keys = scratch.take(-(-rows // cell[0]), 2 * -(-columns // cell[1])).view(np.int64)

    def run(first: int, end: int) -> None:
        top, out = first * cell[0], keys[first:end].reshape(-1)
        places, line = (min(end * cell[0], rows) - top, columns), scratch.take(stride + 32)
        best_of_cells(tile.words[top * stride :], stride, stage, places, cell, line, out)
        out += top * stride

    run_rows(
        run, 0, len(keys), (tile.places == matcher.places) * cell[0] * columns * stage.cost / 20
    )
    return keys.reshape(-1)


def _best(keys: Keys, count: int) -> Keys:
    """Without their scores, and in the order of memory."""
    if count < len(keys):
        keys.partition(-count)
    positions: Keys = keys[-count:] & (2**PLACE_BITS - 1)
    return np.sort(positions)
