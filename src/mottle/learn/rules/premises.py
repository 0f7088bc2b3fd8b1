"""The "if" parts of rules: conditions on columns, and which rows meet them."""

import math
from typing import Annotated, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mottle.compute.distances import for_kernels
from mottle.compute.jit import inlined, kernel
from mottle.compute.memory import Doubles, Indices
from mottle.compute.threads import run_rows
from mottle.estimator.geometry import commonest_codes
from mottle.estimator.parameters import Within
from mottle.estimator.schema import Schema
from mottle.estimator.storage import Shaped, require
from mottle.learn.conditions import categories_in_words, range_in_words
from mottle.learn.rules.kohonen import kohonen_edges
from mottle.stats.bits import Bits

WITHIN, OUTSIDE, MISSING = range(3)


class Conditions(NamedTuple):
    """On `low < value <= high`. A missing value is neither within a range nor outside it."""

    column: Annotated[Indices, Shaped("conditions", among="columns", empty=True)]
    kind: Annotated[Indices, Shaped("conditions", empty=True), Within(WITHIN, MISSING)]
    low: Annotated[Doubles, Shaped("conditions", empty=True, finite=False)]
    high: Annotated[Doubles, Shaped("conditions", empty=True, finite=False)]

    def check(self, schema: Schema) -> None:
        kinds = schema.level_counts()[self.column]
        require(((kinds == 0) | ((self.high >= 0) & (self.high < kinds))).all())

    def only(self, places: Indices) -> Conditions:
        return Conditions._make(part[places] for part in self)

    def met(self, values: Doubles) -> Bits:
        """The rows that meet each condition, packed."""
        out = np.zeros((-(-len(values) // 64), len(self.column)), np.uint64)
        values = for_kernels(values)
        run_rows(lambda *band: _mark(self, values, out, *band), 0, len(out), 64.0 * out.shape[1])
        return out


def all_conditions(values: Doubles, schema: Schema, levels: int, ranges: bool) -> Conditions:
    """That a column is at one level; or with `ranges`, above or below one, or not some category."""
    found: list[tuple[int, int, float, float]] = []
    for place, (column, names) in enumerate(zip(values.T, schema.levels, strict=True)):
        missing = np.isnan(column)
        if names:
            codes = commonest_codes(column, len(names))
            kinds = (WITHIN, OUTSIDE) if ranges and len(names) > 2 else (WITHIN,)
            found += [(place, kind, code - 1, code) for kind in kinds for code in codes]
        elif edges := kohonen_edges(column, levels).tolist():
            spans = zip([-math.inf, *edges], [*edges, math.inf], strict=True)
            sides = [side for edge in edges for side in ((-math.inf, edge), (edge, math.inf))]
            found += [(place, WITHIN, *span) for span in (sides if ranges else spans)]
        if missing.any():
            found.append((place, MISSING, 0, 0))
    columns, kinds_of, low, high = np.array(found, float).reshape(-1, 4).T.copy()
    return Conditions(columns.astype(np.intp), kinds_of.astype(np.intp), low, high)


def premise_in_words(conditions: Conditions, schema: Schema) -> str:
    """Those on one column are merged."""
    parts = []
    for place in dict.fromkeys(conditions.column.tolist()):
        own = conditions.only(np.flatnonzero(conditions.column == place))
        name, levels = schema.names[place], schema.levels[place]
        if MISSING in own.kind:
            parts.append(f"{name} is missing")
        elif not levels:
            parts.append(range_in_words(name, own.low.max(), own.high.min()))
        elif WITHIN in own.kind:
            parts.append(categories_in_words(name, [levels[int(own.high[own.kind.argmin()])]]))
        else:
            words = [levels[int(code)] for code in own.high]
            parts.append(categories_in_words(name, words, "is not"))
    return " and ".join(parts)


def add_weights(
    out: Doubles, values: Doubles, conditions: Conditions, ends: Indices, weights: Doubles
) -> None:
    """Add to each row of `out` the weights of the rules that fire.

    A rule's conditions run up to its entry in `ends`.
    """
    values = for_kernels(values)
    run_rows(
        lambda a, b: _add_weights(out[a:b], values[a:b], conditions, ends, weights),
        0,
        len(out),
        3.0 * len(conditions.column),
    )


@inlined
def _holds(conditions: Conditions, k: int, values: NDArray[np.float64]) -> bool:
    value = values[conditions.column[k]]
    outside = (value <= conditions.low[k]) | (value > conditions.high[k])
    return bool(outside * OUTSIDE + np.isnan(value) * MISSING == conditions.kind[k])


@kernel
def _mark(conditions: Conditions, values: Doubles, out: Bits, first: int, end: int) -> None:
    for row in range(64 * first, min(64 * end, len(values))):
        line, word, shift = values[row], out[row // 64], np.uint64(row % 64)
        for k in range(len(word)):
            word[k] |= np.uint64(_holds(conditions, k, line)) << shift


@kernel
def _add_weights(
    out: Doubles, values: Doubles, conditions: Conditions, ends: Indices, weights: Doubles
) -> None:
    for row in range(len(values)):
        start, line = 0, values[row]
        for rule in range(len(ends)):
            fires = True
            for k in range(start, ends[rule]):
                fires &= _holds(conditions, k, line)
            start = ends[rule]
            for k in range(out.shape[1]):
                out[row, k] += fires * weights[rule, k]
