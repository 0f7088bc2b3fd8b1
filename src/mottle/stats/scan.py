"""Going through pairs of columns a block at a time, so that they need never all be held."""

from collections.abc import Callable
from threading import Lock, local
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mottle.compute.jit import kernel
from mottle.compute.memory import Doubles
from mottle.compute.threads import run_all
from mottle.stats.bits import overlaps
from mottle.stats.columns import Columns
from mottle.stats.hypergeometric import GREATER, LESS, RECURRENCE, log_p

Counts = NDArray[np.int64]

_PAIRS_PER_BLOCK = 2**16
_FEWEST_FIRSTS = 16  # so that a wide table is not read again for every column
_MEMO_SLOTS, _MEMO_SLOTS_FOR_DRAWS = 2**12, 2**18


class Shrinkage(NamedTuple):
    """Under a null that is not independence: what share of the rows acts as the population.

    Columns of one kind are alike under that null.
    """

    kinds: NDArray[np.intp]
    shares: Doubles  # (kinds, kinds)


class Block(NamedTuple):
    """Some first columns against all columns from `start` on, counted where both are answered."""

    firsts: range
    start: int
    skipped: Counts  # in each row, how many leading entries are not pairs
    both: Counts
    total: Counts
    n: Counts
    r: Counts

    @property
    def counts(self) -> tuple[Counts, Counts, Counts, Counts]:
        """In the order that `log_tail` takes them."""
        return self.both, self.total, self.n, self.r

    @property
    def is_pair(self) -> NDArray[np.bool_]:
        return np.arange(self.both.shape[1]) >= self.skipped[:, None]


Scorer = Callable[[Block], Doubles]  # lower is stronger; infinite for what is not a pair


class Found(NamedTuple):
    """Pairs that were kept, as parallel arrays."""

    score: Doubles
    first: Counts
    second: Counts
    both: Counts
    total: Counts
    n: Counts
    r: Counts


def every_pair(columns: Columns) -> Counts:
    """For each first column, its first partner: the next that is from another source."""
    return np.searchsorted(columns.sources, columns.sources, side="right")


def count_pairs(columns: Columns, partners: Counts) -> int:
    return int((len(columns) - partners).sum())


def map_blocks[Result](
    job: Callable[[Block], Result], columns: Columns, partners: Counts
) -> list[Result]:
    """Column i is paired with every column from `partners[i]` on."""
    ones, known, totals = columns.ones, columns.known, columns.totals

    def run(firsts: range) -> Result:
        start = int(partners[firsts.start])
        both = overlaps(ones, ones, firsts, start)
        if known is None:
            margins = [np.array(columns.rows, np.int64), totals[firsts, None], totals[start:]]
        else:
            sides = (known, known), (ones, known), (known, ones)
            margins = [overlaps(left, right, firsts, start) for left, right in sides]
        views = (np.broadcast_to(margin, both.shape) for margin in margins)
        return job(Block(firsts, start, partners[firsts] - start, both, *views))

    blocks, first = [], 0
    while first < len(partners) and (width := len(columns) - partners[first]) > 0:
        height = max(_PAIRS_PER_BLOCK // width, _FEWEST_FIRSTS)
        blocks.append(range(first, min(first + height, len(partners))))
        first += height
    return run_all(run, blocks)


def exact_scorer(
    alternative: int, shrinkage: Shrinkage | None = None, *, for_draws: bool = False
) -> Scorer:
    """Scores that are log p-values. Drawn tables repeat one another's, so more are remembered."""
    kinds, shares = shrinkage or (np.zeros(0, np.intp), np.ones((0, 0)))
    own = local()

    def score(block: Block) -> Doubles:
        out = np.empty(block.both.shape)
        if not hasattr(own, "memo"):
            slots = 1 << out.size.bit_length()
            slots = min(32 * slots, _MEMO_SLOTS_FOR_DRAWS) if for_draws else min(slots, _MEMO_SLOTS)
            own.memo = np.full((slots, 5), -1.0)
        sides = kinds[block.firsts.start :], kinds[block.start :]
        _score(*block.counts, block.skipped, *sides, shares, alternative, own.memo, out)
        return out

    return score


def correlation_scorer(alternative: int) -> Scorer:
    def score(block: Block) -> Doubles:
        phi = correlation(*block.counts)
        signed = -phi if alternative == GREATER else phi if alternative == LESS else -np.abs(phi)
        return np.where(block.is_pair, signed, np.inf)

    return score


def expected_overlap(total: Counts, n: Counts, r: Counts) -> Doubles:
    """Of two independent columns; 0 if no row answers both."""
    return np.asarray(n * (r / total.clip(1)))


def correlation(both: Counts, total: Counts, n: Counts, r: Counts) -> Doubles:
    """Pearson's, of two yes/no columns; 0 if one of them never varies."""
    size = total.astype(float)
    return np.asarray(
        (both * size - n * (r / 1)) / np.sqrt(n * (size - n) * r * (size - r)).clip(1)
    )


def keep_best(
    columns: Columns, partners: Counts, scorer: Scorer, limit: float, top: int | None
) -> Found:
    """The pairs that score at most `limit`, or the `top` of those, the strongest first."""
    bar = [min(limit, np.finfo(float).max)]
    held = [Found(np.zeros(0), *[np.zeros(0, np.int64)] * 6)]

    def keep(block: Block) -> None:
        scores = scorer(block)
        i, j = places = np.divmod(np.flatnonzero(scores <= bar[0]), scores.shape[1])
        counts = (array[places] for array in block.counts)
        found = Found(scores[places], i + block.firsts.start, j + block.start, *counts)
        if top is None:
            return held.append(found)
        with lock:
            held.append(found)
            if sum(len(part.score) for part in held) > 2 * top:
                held[:] = [_best_of(held, top)]
                bar[0] = held[0].score[-1]
        return None

    lock = Lock()
    map_blocks(keep, columns, partners)
    return _best_of(held, top)


def _best_of(parts: list[Found], top: int | None) -> Found:
    """Ties go to the earlier pair, so the order in which blocks finish does not matter."""
    found = Found(*map(np.concatenate, zip(*parts, strict=True)))
    places = np.arange(len(found.score))
    if top is not None and len(places) > top:
        places = np.flatnonzero(found.score <= np.partition(found.score, top - 1)[top - 1])
    order = np.lexsort((found.first[places] << 32 | found.second[places], found.score[places]))
    return Found._make(array[places[order[:top]]] for array in found)


@kernel
def _score(
    both: Counts,
    totals: Counts,
    ns: Counts,
    rs: Counts,
    skipped: Counts,
    first_kinds: NDArray[np.intp],
    second_kinds: NDArray[np.intp],
    shares: Doubles,
    alternative: int,
    memo: Doubles,
    out: Doubles,
) -> None:
    for i in range(len(out)):
        for j in range(out.shape[1]):
            if j < skipped[i]:
                out[i, j] = np.inf
                continue
            a, total, n, r = both[i, j], totals[i, j], ns[i, j], rs[i, j]
            if len(shares):
                total = max(int(total * shares[first_kinds[i], second_kinds[j]] + 0.5), n + r - a)
            # Sparse tables repeat the same few counts millions of times.
            slot = np.uint64((a * 613 + r + n * 40_503 + total * 97_531) & (len(memo) - 1))
            seen = memo[slot]
            if not (seen[0] == a and seen[1] == r and seen[2] == n and seen[3] == total):
                seen[0], seen[1], seen[2], seen[3] = a, r, n, total
                seen[4] = log_p(a, total, n, r, alternative, RECURRENCE)
            out[i, j] = seen[4]
