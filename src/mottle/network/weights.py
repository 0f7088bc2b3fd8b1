"""A trained network, and the steps of its forward pass."""

from typing import NamedTuple

import numpy as np

from mottle.compute.jit import inlined, kernel
from mottle.compute.matrix import COLUMN_BLOCK, NO_FLOOR, add_product, fill_rows
from mottle.compute.memory import Floats, aligned_zeros
from mottle.compute.vectors import (
    LANES,
    Vector,
    broadcast,
    floor,
    from_bits,
    load,
    maximum,
    minimum,
    multiply_add,
    splat,
    store,
)


class Network(NamedTuple):
    """One layer of rectified units and a softmax.

    Inputs are clamped to the range seen in training: beyond it, small weights on features that
    never mattered would add up to a confident and arbitrary answer.
    """

    input_range: Floats  # (features, 2): the lowest and the highest
    hidden_weights: Floats  # (units, features)
    hidden_bias: Floats  # (units,)
    output_weights: Floats  # (classes, units)
    output_bias: Floats  # (classes,)

    def probabilities(self, samples: Floats) -> Floats:
        """From (samples, features) to (samples, classes)."""
        return self._run(samples, True)

    def scores(self, samples: Floats) -> Floats:
        """What the softmax is given."""
        return self._run(samples, False)

    def takes(self, features: int) -> bool:
        """Whether the arrays fit together. Kernels trust them, and they may be from a file."""
        units, classes = len(self.hidden_bias), len(self.output_bias)
        shapes = [(features, 2), (units, features), (units,), (classes, units), (classes,)]
        return [part.shape for part in self if part.dtype == np.float32] == shapes

    def _run(self, samples: Floats, normalise: bool) -> Floats:
        batch = 7 * COLUMN_BLOCK
        inputs, hidden, out = (
            aligned_zeros(rows, batch)
            for rows in (samples.shape[1], len(self.hidden_bias), len(self.output_bias))
        )
        result = np.empty((len(samples), len(self.output_bias)), np.float32)
        for start in range(0, len(samples), batch):
            part = samples[start : start + batch]
            inputs[:, : len(part)] = part.T
            _forward(self, inputs, hidden, out, normalise)
            result[start : start + batch] = out[:, : len(part)].T
        return result


@inlined
def _exp_of_negative(x: Vector) -> Vector:
    """Right to 4e-6 of the value. It stops at 2**-40, well short of slow subnormal numbers."""
    power = maximum(x * 1.4426950408889634, -40.0)
    whole = floor(power + 0.5)
    rest = power - whole
    series = multiply_add(rest, 1.3333558e-3, 9.6181291e-3)
    series = multiply_add(rest, multiply_add(rest, series, 5.5504109e-2), 2.4022651e-1)
    series = multiply_add(rest, multiply_add(rest, series, 6.9314718e-1), 1.0)
    return series * from_bits((whole + 127.0) * 2.0**23)


@inlined
def clamp_inputs(inputs: Floats, input_range: Floats, columns: int) -> None:
    for f in range(len(input_range)):
        lowest, highest = broadcast(input_range, (f, 0)), broadcast(input_range, (f, 1))
        for x in range(0, columns, LANES):
            store(inputs, (f, x), minimum(maximum(load(inputs, (f, x)), lowest), highest))


@inlined
def output_layer(weights: Floats, bias: Floats, hidden: Floats, out: Floats, columns: int) -> None:
    """From rectified (units, samples) to scores as (classes, samples)."""
    fill_rows(out, bias, columns)
    add_product(out, weights, hidden, columns, NO_FLOOR)


@inlined
def softmax(out: Floats, classes: int, columns: int) -> None:
    """From scores to probabilities, in place."""
    for x in range(0, columns, LANES):
        top = load(out, (0, x))
        for k in range(1, classes):
            top = maximum(top, load(out, (k, x)))
        total = splat(0.0)
        for k in range(classes):
            odds = _exp_of_negative(load(out, (k, x)) - top)
            store(out, (k, x), odds)
            total = total + odds
        share = 1.0 / total
        for k in range(classes):
            store(out, (k, x), load(out, (k, x)) * share)


@kernel
def _forward(
    network: Network, inputs: Floats, hidden: Floats, out: Floats, normalise: bool
) -> None:
    columns = inputs.shape[1]
    clamp_inputs(inputs, network.input_range, columns)
    fill_rows(hidden, network.hidden_bias, columns)
    add_product(hidden, network.hidden_weights, inputs, columns, 0.0)
    output_layer(network.output_weights, network.output_bias, hidden, out, columns)
    if normalise:
        softmax(out, len(out), columns)
