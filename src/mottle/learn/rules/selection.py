"""Which of the rules that were found make up the network."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import log_softmax

from mottle.compute.jit import kernel
from mottle.compute.memory import Doubles, Indices
from mottle.compute.threads import run_rows
from mottle.learn.rules.search import Premise, best_rules, fired_by
from mottle.stats.bits import (
    Bits,
    column_totals,
    count_ones,
    full_column,
    overlaps,
    pack_columns,
    unpack_columns,
)

_FOUND_PER_CLASS = 20
_PICKS_PER_SEARCH = 8
_PRIOR_ROWS = 4  # that every rule is taken to fire on too, shared out as the classes are
_TRIAL_STRENGTHS = 1.0, 0.4


class Task(NamedTuple):
    met: Bits  # the rows that meet each condition
    codes: Indices
    members: Bits  # the rows of each class
    most_rules: int
    longest: int


def class_counts(fired: Bits, members: Bits) -> Indices:
    """(rules, classes)."""
    return overlaps(fired, members, range(fired.shape[1]), 0)


def weights_of(counts: Indices, priors: Doubles) -> Doubles:
    """ln p(class | the rule fires) / p(class), drawn a little towards 0."""
    rows = counts.sum(axis=1, keepdims=True) + _PRIOR_ROWS
    return np.asarray(np.log((counts / priors + _PRIOR_ROWS) / rows))


def _search(task: Task, rows: Bits, count: int) -> list[list[tuple[float, Premise]]]:
    classes = np.hsplit(task.members, task.members.shape[1])
    return [list(best_rules(task.met, rows, members, count, task.longest)) for members in classes]


def by_j_measure(task: Task) -> dict[Premise, float]:
    """Each class's best, then each one's second best, and so on, all at full strength."""
    found = _search(task, full_column(len(task.codes)), task.most_rules)
    ranked = sorted((k, -j, premise) for rules in found for k, (j, premise) in enumerate(rules))
    return dict.fromkeys(_distinct([premise for *_, premise in ranked])[: task.most_rules], 1.0)


def _distinct(premises: list[Premise]) -> list[Premise]:
    """A rule's conditions may have been found in any order."""
    firsts: dict[frozenset[int], Premise] = {}
    for premise in premises:
        firsts.setdefault(frozenset(premise), premise)
    return list(firsts.values())


def by_likelihood(task: Task, rng: np.random.Generator) -> dict[Premise, float]:
    """Rules and their strengths: in turn, the one that explains most beyond what it takes to state.

    The best rules by J nearly repeat one another. So further searches look at the rows that the
    network so far finds hard, and rules that overlap share their strength.
    """
    count = len(task.codes)
    priors = np.maximum(column_totals(task.members), 0.5) / count
    beliefs, rows = np.tile(priors, (count, 1)), full_column(count)
    chosen: dict[Premise, float] = {}
    idle = 0
    for _ in range(task.most_rules):
        found = [p for rules in _search(task, rows, _FOUND_PER_CLASS) for _, p in rules]
        pool = _distinct([*chosen, *found])
        if not pool:
            break
        fired = fired_by(pool, task.met)
        weights = weights_of(class_counts(fired, task.members), priors)
        # For naming the conditions, and for the weights that each further class brings.
        lengths = np.array(list(map(len, pool)))
        costs = (math.log(task.met.shape[1]) * lengths + len(priors) - 2) / 2
        # One rule must be worth twice that, as none is in a table of noise.
        if not chosen and not _picks(fired, weights, 2 * costs, beliefs, task.codes, 1):
            break
        costs[: len(chosen)] = np.inf
        room = min(_PICKS_PER_SEARCH, task.most_rules - len(chosen))
        picked = _picks(fired, weights, costs, beliefs, task.codes, room)
        if picked:
            used = [*range(len(chosen)), *picked]
            start = np.array([*chosen.values(), *picked.values()])
            fires = unpack_columns(fired[:, used], count)
            strengths, beliefs = _balanced(fires, weights[used], priors, task.codes, start)
            chosen = {pool[k]: s for k, s in zip(used, strengths.tolist(), strict=True) if s > 0.02}
        idle = 0 if picked else idle + 1
        if idle == 2 or len(chosen) == task.most_rules:
            break
        doubt = 1 - beliefs[np.arange(count), task.codes]
        rows = pack_columns((rng.random(count) * np.quantile(doubt, 0.95) < doubt)[None])
    return chosen


def _picks(
    fired: Bits, weights: Doubles, costs: Doubles, beliefs: Doubles, codes: Indices, most: int
) -> dict[int, float]:
    """The places and first strengths of up to `most` rules that each gain more than they cost."""
    by_rule, beliefs = np.ascontiguousarray(fired.T), beliefs.copy()
    hopeful, picked = np.flatnonzero(np.isfinite(costs)), dict[int, float]()
    while len(hopeful) and len(picked) < most:
        odds = np.exp(np.multiply.outer(_TRIAL_STRENGTHS, weights[hopeful]))
        gains = (
            np.array([_gains(by_rule[hopeful], o, beliefs, codes) for o in odds]) - costs[hopeful]
        )
        trial, best = divmod(int(gains.argmax()), len(hopeful))
        if gains[trial, best] <= 0:
            break
        picked[int(hopeful[best])] = _TRIAL_STRENGTHS[trial]
        beliefs[unpack_columns(fired[:, [hopeful[best]]], len(codes))[0]] *= odds[trial, best]
        beliefs = np.maximum(beliefs / beliefs.sum(axis=1, keepdims=True), 1e-100)
        gains[:, best] = 0
        hopeful = hopeful[gains.max(axis=0) > 0]
    return picked


def _balanced(
    fires: NDArray[np.bool_], weights: Doubles, priors: Doubles, codes: Indices, start: Doubles
) -> tuple[Doubles, Doubles]:
    """The likeliest strengths from 0 to 1, and the (rows, classes) probabilities that they give."""
    firing, own = fires.astype(float), (codes, np.arange(len(codes)))

    def log_beliefs(strengths: Doubles) -> Doubles:
        scores = (weights.T * strengths) @ firing + np.log(priors)[:, None]
        return np.asarray(log_softmax(scores, axis=0))

    def cost(strengths: Doubles) -> tuple[float, Doubles]:
        logs = log_beliefs(strengths)
        errors = np.exp(logs)
        errors[own] -= 1
        return -logs[own].sum(), ((firing @ errors.T) * weights).sum(axis=1)

    # L-BFGS-B would be no better, and its threads would fight with those of the products.
    best = minimize(
        cost, start, (), "TNC", True, bounds=[(0, 1)] * len(start), options={"maxfun": 20}
    ).x
    return best, np.maximum(np.exp(log_beliefs(best).T, order="C"), 1e-100)


def _gains(by_rule: Bits, odds: Doubles, beliefs: Doubles, codes: Indices) -> Doubles:
    out = np.empty(len(odds))
    run_rows(
        lambda a, b: _fill_gains(by_rule[a:b], odds[a:b], beliefs, codes, out[a:b]),
        0,
        len(out),
        0.3 * beliefs.size,
    )
    return out


@kernel
def _fill_gains(
    by_rule: Bits, odds: Doubles, beliefs: Doubles, codes: Indices, out: Doubles
) -> None:
    """How much each rule would raise the log likelihood of the classes."""
    for rule in range(len(out)):
        gain, product = 0.0, 1.0
        for place in range(by_rule.shape[1]):
            word = by_rule[rule, place]
            while word:
                rest = word & (word - np.uint64(1))
                row = 64 * place + np.intp(count_ones(word - rest - np.uint64(1)))
                word, total = rest, 0.0
                for k in range(odds.shape[1]):
                    total += beliefs[row, k] * odds[rule, k]
                product *= odds[rule, codes[row]] / total
                if not 1e-200 < product < 1e200:  # logarithms are slow, so few are taken
                    gain, product = gain + math.log(product), 1.0
        out[rule] = gain + math.log(product)
