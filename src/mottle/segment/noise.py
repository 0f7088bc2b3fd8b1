"""How much noise each feature gets in training, which is how far the network may trust it."""

from collections.abc import Sequence

import numpy as np

from mottle.compute.memory import Doubles, Floats
from mottle.features.catalogue import OCTAVES, Features
from mottle.segment.strokes import Patch

# A stroke holds about one independent sample for each of an octave's pixels that it touches, and
# chance patterns shrink with the root of their number.
_NOISE_OF_ONE_SAMPLE = 11
_MOST_NOISE = 2
# The bands' own values get this for each octave, since there are few of them to overfit with.
_VALUE_NOISE_RELIT, _VALUE_NOISE_STEADY = 0.15, 0.05


def octave_noise(patches: Sequence[Patch], classes: int) -> Doubles:
    """For each octave, in standard deviations of a feature over whole images."""
    touched = np.zeros(OCTAVES)
    for patch in patches:
        for octave in range(OCTAVES):
            cells = ((patch.ys >> octave) << 32 | patch.xs >> octave) * classes + patch.targets
            touched[octave] += 1 + np.count_nonzero(np.diff(np.sort(cells)))
    return np.minimum(_NOISE_OF_ONE_SAMPLE / np.sqrt(touched / classes), _MOST_NOISE)


def feature_noise(
    by_octave: Doubles, features: Features, painted: Floats, unpainted: Floats
) -> tuple[Floats, Floats]:
    """For each feature, in its standard deviations over the painted pixels.

    First for lighting that may change, then for steady lighting.
    """
    octaves = np.array([feature.octave for feature in features])
    is_value = [feature.measure in ("value", "3-D value") for feature in features]
    whole, strokes = (
        rows[:: len(rows) // 1000 + 1].std(axis=0) + 1e-6
        for rows in (unpainted if len(unpainted) else painted, painted)
    )
    other_noise = by_octave[octaves] * np.clip(whole / strokes, 0.5, 10)
    relit, steady = (
        np.where(is_value, (1 + octaves) * step, other_noise).astype(np.float32)
        for step in (_VALUE_NOISE_RELIT, _VALUE_NOISE_STEADY)
    )
    return relit, steady
