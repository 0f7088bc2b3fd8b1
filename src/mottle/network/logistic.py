"""The network of Gish and Blanz: logistic units, trained by backpropagation one row at a time."""

import math

import numpy as np

from mottle.compute.blocks import BLOCK, by_blocks, read_block, write_block
from mottle.compute.jit import inlined, kernel
from mottle.compute.matrix import add_product, fill_rows
from mottle.compute.memory import Doubles, Indices
from mottle.compute.vectors import WIDE_LANES, load, store
from mottle.compute.wide import exp, log
from mottle.network.weights import Network

RATE, MOMENTUM = 0.01, 0.9


def train_logistic(
    samples: Doubles,
    targets: Indices,
    *,
    classes: int,
    units: int,
    steps: int,
    rng: np.random.Generator,
) -> Network:
    """Lower the squared error from outputs of 1 for the right class and 0 for the others."""
    hidden = rng.uniform(-0.5, 0.5, (units, samples.shape[1] + 1))
    output = rng.uniform(-0.5, 0.5, (classes, units + 1))
    layers = (hidden, np.zeros_like(hidden)), (output, np.zeros_like(output))
    inputs = np.column_stack([samples, np.ones(len(samples))])
    scratch = np.ones((4, max(units + 1, classes)))
    for done in range(0, steps, len(samples)):
        _backpropagate(
            inputs, targets, rng.permutation(len(samples))[: steps - done], *layers, scratch
        )
    unbounded = np.tile([-np.inf, np.inf], (samples.shape[1], 1))
    parts = unbounded, hidden[:, :-1], hidden[:, -1], output[:, :-1], output[:, -1]
    return Network(*(np.ascontiguousarray(part, np.float32) for part in parts))


def log_outputs(network: Network, samples: Doubles) -> Doubles:
    """(samples, classes)."""
    (classes, units), inputs = network.output_weights.shape, samples.shape[1]
    layers = [part.astype(float) for part in network[1:]]
    return by_blocks(
        _log_outputs, samples, classes, inputs + units + classes, (inputs + 50) * units, *layers
    )


@kernel
def _log_outputs(
    samples: Doubles,
    hidden_weights: Doubles,
    hidden_bias: Doubles,
    output_weights: Doubles,
    output_bias: Doubles,
    work: Doubles,
    out: Doubles,
) -> None:
    hidden, scores = work[samples.shape[1] : -len(output_bias)], work[-len(output_bias) :]
    for start in range(0, len(samples), BLOCK):
        read_block(samples, start, 1e100, work)
        fill_rows(hidden, hidden_bias, BLOCK)
        add_product(hidden, hidden_weights, work, BLOCK, -300.0)
        for unit in range(len(hidden)):
            for x in range(0, BLOCK, WIDE_LANES):
                store(hidden, (unit, x), 1.0 / (1.0 + exp(0.0 - load(hidden, (unit, x)))))
        fill_rows(scores, output_bias, BLOCK)
        add_product(scores, output_weights, hidden, BLOCK, -300.0)
        for k in range(len(scores)):
            for x in range(0, BLOCK, WIDE_LANES):
                store(scores, (k, x), 0.0 - log(1.0 + exp(0.0 - load(scores, (k, x)))))
        write_block(scores, start, out)


@inlined
def _fire(weights: Doubles, inputs: Doubles, out: Doubles) -> None:
    for unit in range(len(weights)):
        total = 0.0
        for k in range(weights.shape[1]):
            total += weights[unit, k] * inputs[k]
        out[unit] = 1 / (1 + math.exp(-min(max(total, -30.0), 30.0)))


@inlined
def _adjust(layer: tuple[Doubles, Doubles], errors: Doubles, inputs: Doubles) -> None:
    weights, changes = layer
    for unit in range(len(weights)):
        for k in range(weights.shape[1]):
            # The last term keeps an idle weight's change away from slow subnormal numbers.
            changes[unit, k] = (
                MOMENTUM * changes[unit, k] + RATE * errors[unit] * inputs[k] + 1e-200
            )
            weights[unit, k] += changes[unit, k]


@kernel
def _backpropagate(
    inputs: Doubles,
    targets: Indices,
    order: Indices,
    hidden_layer: tuple[Doubles, Doubles],
    output_layer: tuple[Doubles, Doubles],
    scratch: Doubles,
) -> None:
    """Inputs and hidden values end in a 1, whose weight is the bias."""
    hidden, outputs, hidden_errors, errors = scratch[0], scratch[1], scratch[2], scratch[3]
    weights = output_layer[0]
    for row in order:
        _fire(hidden_layer[0], inputs[row], hidden)
        _fire(weights, hidden, outputs)
        for k in range(len(weights)):
            errors[k] = ((targets[row] == k) - outputs[k]) * outputs[k] * (1 - outputs[k])
        for unit in range(weights.shape[1] - 1):
            total = 0.0
            for k in range(len(weights)):
                total += weights[k, unit] * errors[k]
            hidden_errors[unit] = total * hidden[unit] * (1 - hidden[unit])
        _adjust(output_layer, errors, hidden)
        _adjust(hidden_layer, hidden_errors, inputs[row])
