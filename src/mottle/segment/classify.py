"""The network applied to every pixel of a pyramid, without ever storing a feature image.

The first layer is linear and so is interpolation. So each octave's share of the hidden sums is
computed at that octave's resolution, and the sums are carried up, coarse to fine, two rows at a
time. The work goes down strips, whose rows stay in a core's own cache.
"""

from itertools import accumulate
from typing import NamedTuple

import numpy as np

from mottle.compute.jit import inlined, kernel
from mottle.compute.matrix import (
    COLUMN_BLOCK,
    NO_FLOOR,
    ROW_BLOCK,
    block_product,
    fill_rows,
    store_block,
)
from mottle.compute.memory import Floats, Indices, Scratch, round_up
from mottle.compute.threads import run_rows
from mottle.compute.vectors import LANES, load, store
from mottle.features.catalogue import OCTAVES, Features
from mottle.features.multiscale import feature_row, picked_row, steps_to
from mottle.features.planes import LEFT, Planes, doubled, mirror_edges
from mottle.features.pyramid import Pyramid
from mottle.io.model_file import StoredModel
from mottle.network.weights import Network, clamp_inputs, output_layer, softmax

OWN_NETWORK = "pixel network"  # its kind in a model file
_STRIP = 512  # a multiple of the coarsest pixel


class PixelNetwork(NamedTuple):
    features: Features
    network: Network

    @property
    def classes(self) -> int:
        return len(self.network.output_bias)

    @property
    def doubts(self) -> bool:
        return False

    def probabilities(self, samples: Floats) -> Floats:
        return self.network.probabilities(samples)

    def classify(
        self, pyramid: Pyramid, rows: slice, columns: slice, octave: int, scratch: Scratch
    ) -> Planes:
        network, steps = self.network, steps_to(self.features, pyramid.planes)
        depth = max(self.features[-1].octave - octave, 0) + 1
        # Always as many octaves, so that the kernel is compiled once; it skips the repeated ones.
        held = [min(octave + level, octave + depth - 1) for level in range(OCTAVES)]
        ends = list(accumulate(map(len, steps)))
        parts = [slice(0 if o == octave else ends[o - 1], ends[o]) for o in held]
        inputs = (
            pyramid.octaves[0].data,
            steps[0][: None if octave else 0],
            tuple(pyramid.octaves[min(o, len(pyramid.octaves) - 1)].data for o in held),
            tuple(steps[o] for o in held),
            tuple(network.input_range[part] for part in parts),
            tuple(network.hidden_weights[:, part].copy() for part in parts),
        )
        classes, units = network.output_weights.shape
        width = columns.stop - columns.start
        length = round_up(min(width, _STRIP), COLUMN_BLOCK) + 16
        out = Planes.take(scratch, rows.stop - rows.start, classes, width)

        def run(first: int, end: int) -> None:
            work = (
                scratch.take(len(steps[0]), 2 * length + 16),
                scratch.take(max(part.stop - part.start for part in parts), length),
                scratch.take(depth, 2, units, length),
                scratch.take(units, COLUMN_BLOCK),
                scratch.take(classes, COLUMN_BLOCK),
            )
            band = out.data[first - rows.start : end - rows.start]
            _classify(*inputs, *network[2:], *work, first, columns.start, width, band)

        run_rows(run, rows.start, rows.stop, width * 12)
        return out

    def stored(self) -> StoredModel:
        return StoredModel(OWN_NETWORK, {}, self.network._asdict())

    @classmethod
    def restored(cls, features: Features, stored: StoredModel) -> PixelNetwork:
        network = Network(*(np.asarray_chkfinite(stored.arrays[name]) for name in Network._fields))
        units = len(network.hidden_bias)
        if not (network.takes(len(features)) and units and units % ROW_BLOCK == 0):
            raise ValueError("The network does not fit the features.")
        return cls(features, network)


@kernel
def _classify(
    finer: Floats,
    finer_steps: Indices,
    octaves: tuple[Floats, ...],
    steps: tuple[Indices, ...],
    ranges: tuple[Floats, ...],
    weights: tuple[Floats, ...],
    hidden_bias: Floats,
    output_weights: Floats,
    output_bias: Floats,
    finer_features: Floats,
    features: Floats,
    sums: Floats,
    hidden: Floats,
    output: Floats,
    top: int,
    left: int,
    width: int,
    out: Floats,
) -> None:
    """Octaves count from that of the result; every other pixel of a `finer` one joins it.

    `sums` is (octave - 1, row modulo 2, units, columns); above the coarsest octave, the bias.
    """
    depth = len(sums)
    for row in range(2):
        fill_rows(sums[depth - 1, row], hidden_bias, sums.shape[3])
    for strip in range(0, width, _STRIP):
        strip_width = min(_STRIP, width - strip)
        for y in range(top, top + len(out)):
            for octave in range(depth - 1, -1, -1):
                size, picked = 1 << octave, 0 if octave else len(finer_steps)
                # This octave's rows at and just past y, less those that y - 1 has left behind.
                first = y >> octave if y == top else ((y + size - 2) >> octave) + 1
                last = (y + size - 1) >> octave
                start, count = (left + strip) >> octave, ((strip_width + size - 2) >> octave) + 1
                for row in range(first, last + 1):
                    if picked:
                        picked_row(finer, finer_steps, y, start, count, finer_features, features, 0)
                    own = features[picked:]
                    feature_row(octaves[octave], steps[octave], row, start, count, own, 0)
                    clamp_inputs(features, ranges[octave], count)
                    coarser = sums[octave, row // 2 % 2], sums[octave, (row + 1) // 2 % 2]
                    to, floor = (sums[octave - 1, row % 2], NO_FLOOR) if octave else (hidden, 0.0)
                    for x in range(0, count, 2 * LANES):
                        at = x if octave else 0
                        _add_octave(*coarser, weights[octave], features, x, to, at, floor)
                        if not octave:
                            output_layer(output_weights, output_bias, hidden, output, 2 * LANES)
                            _store_probabilities(output, out[y - top], LEFT + strip + x)
    for y in range(len(out)):
        mirror_edges(out[y], width)


@inlined
def _add_octave(
    above: Floats,
    below: Floats,
    weights: Floats,
    features: Floats,
    x: int,
    out: Floats,
    at: int,
    floor: float,
) -> None:
    """Two vectors of each unit's sum: the coarser octave's, interpolated, plus this one's."""
    for unit in range(0, len(weights), ROW_BLOCK):
        coarser = (
            doubled(above, below, unit, x // 2),
            doubled(above, below, unit + 1, x // 2),
            doubled(above, below, unit + 2, x // 2),
            doubled(above, below, unit + 3, x // 2),
        )
        store_block(out, unit, at, block_product(coarser, weights, features, unit, x), floor)


@inlined
def _store_probabilities(scores: Floats, out: Floats, x: int) -> None:
    softmax(scores, len(scores), 2 * LANES)
    for k in range(len(scores)):
        store(out, (k, x), load(scores, (k, 0)))
        store(out, (k, x + LANES), load(scores, (k, LANES)))
