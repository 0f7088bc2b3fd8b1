"""The search for the rules with the largest J-measure."""

from typing import Any, NamedTuple

import numpy as np
from scipy.special import rel_entr

from mottle.compute.memory import Doubles
from mottle.stats.bits import Bits, column_totals, overlaps

Premise = tuple[int, ...]  # the places of its conditions


class Found(NamedTuple):
    j: float
    premise: Premise


def j_measure(fired: Any, right: Any, members: Any, rows: int) -> Doubles:
    """In bits, of a rule that fires on some rows, of which some are among its class's members."""
    before, after = members / rows, right / np.maximum(fired, 1)
    gain = rel_entr(after, before) + rel_entr(1 - after, 1 - before)
    return np.asarray(fired / rows * gain / np.log(2))


def fired_by(premises: list[Premise], met: Bits) -> Bits:
    longest = max(map(len, premises))
    padded = np.array([premise + premise[:1] * (longest - len(premise)) for premise in premises])
    return np.ascontiguousarray(np.bitwise_and.reduce(met[:, padded], axis=2))


def best_rules(met: Bits, rows: Bits, members: Bits, count: int, longest: int) -> list[Found]:
    """Up to `count` rules for one class among some rows, best first.

    A condition is added only if it raises J. Of each length the best `count` are specialised, less
    those whose bound shows that nothing made from them can be among the best.
    """
    members = members & rows
    total, size = int(column_totals(rows)[0]), int(column_totals(members)[0])
    best: list[Found] = []
    beam, fired = [Found(0.0, ())], rows
    seen: set[bytes] = set()
    for _ in range(longest if 0 < size < total else 0):
        both = np.hstack([fired, fired & members])
        fires, right = np.split(overlaps(both, met, range(both.shape[1]), 0), 2)
        j = np.zeros(fires.shape)
        favours = right * total > fires * size
        j[favours] = j_measure(fires[favours], right[favours], size, total)
        j[j <= np.array([parent.j for parent in beam])[:, None] + 1e-12] = 0
        hopeful = np.flatnonzero(j >= max(np.sort(j, None)[-4 * count :][0], 1e-12))
        hopeful = hopeful[np.argsort(-j.flat[hopeful], kind="stable")][: 4 * count]
        parents, added = np.unravel_index(hopeful, j.shape)
        fired, fresh = fired[:, parents] & met[:, added], list[int]()
        for k, key in enumerate(map(np.ndarray.tobytes, fired.T)):
            if key not in seen and len(fresh) < count:  # other words for the same rows are no use
                seen.add(key)
                fresh.append(k)
        made = {
            k: Found(j.flat[hopeful[k]], (*beam[int(parents[k])].premise, int(added[k])))
            for k in fresh
        }
        best = sorted([*best, *made.values()], key=lambda rule: -rule.j)[:count]
        # A specialisation that favours the class can at best keep its rows and drop all others.
        bounds = right.flat[hopeful] / total * np.log2(total / size)
        to_beat = best[-1].j if len(best) == count else 0
        kept = [k for k in fresh if bounds[k] > max(to_beat, made[k].j) + 1e-12]
        if not kept:
            break
        beam, fired = [made[k] for k in kept], np.ascontiguousarray(fired[:, kept])
    return best
