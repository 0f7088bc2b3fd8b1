"""Copies of inks as other hands might write them, to learn variation from one example each."""

import numpy as np

from mottle.compute.memory import Doubles, Indices
from mottle.ink.strokes import Inks

# Standard deviations; lengths are shares of the ink's size.
_LEAN = 0.08
_STROKE_LEAN = 0.15
_STROKE_SHIFT = 0.025
_SWELL = 0.025
_WAVES, _WAVE_NUMBER = 4, 3.5


def distorted(inks: Inks, random: np.random.Generator) -> Inks:
    """Each stroke leans and shifts on its own, and each ink leans and swells as a whole."""
    points, strokes, bounds = inks
    counts, per_ink = np.diff(strokes), np.diff(strokes[bounds])
    middle, sides = inks.boxes()
    size = np.maximum(sides.max(1, keepdims=True), 1e-300)
    x = (points - middle) / size
    centres = (np.add.reduceat(x, strokes[:-1]) / counts[:, None]).repeat(counts, 0)

    def drawn(spread: float, repeats: Indices, *shape: int) -> Doubles:
        return random.normal(0, spread, (len(repeats), *shape)).repeat(repeats, 0)

    x += np.einsum("ni,nij->nj", x - centres, drawn(_STROKE_LEAN, counts, 2, 2))
    x += drawn(_STROKE_SHIFT, counts, 2)
    phases = np.einsum("ni,nij->nj", x, drawn(_WAVE_NUMBER, per_ink, 2, _WAVES))
    phases += drawn(np.pi, per_ink, _WAVES)
    x += np.einsum("ni,nij->nj", np.sin(phases), drawn(_SWELL, per_ink, _WAVES, 2))
    x += np.einsum("ni,nij->nj", x, drawn(_LEAN, per_ink, 2, 2))
    return Inks(x * size + middle, strokes, bounds)


def partly_joined(inks: Inks, share: float, random: np.random.Generator) -> Inks:
    """With the pen left down at about that share of the lifts."""
    lifted = random.random(len(inks.strokes)) >= share
    lifted[inks.inks] = True
    return Inks(inks.points, inks.strokes[lifted], (lifted.cumsum() - 1)[inks.inks])
