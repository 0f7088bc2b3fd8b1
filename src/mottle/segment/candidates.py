"""The ways of training that validation chooses among. The first of each list is the default."""

from typing import NamedTuple

from mottle.features.catalogue import Features
from mottle.segment.examples import Examples
from mottle.segment.intensity import Intensity

_FINE_OCTAVES, _TEXTURE_OCTAVES = 2, 4


class Candidate(NamedTuple):
    """It is `safe` if it assumes nothing of other images' lighting or direction."""

    intensity: Intensity
    examples: Examples
    features: Features  # which ones the final network sees
    teacher_features: Features
    safe: bool


def for_strokes(
    intensity: Intensity, relit: Examples, steady: Examples, offered: Features
) -> list[Candidate]:
    """Where brightness or colour tells all, wide surroundings are only there to overfit. And a few
    strokes have some direction by chance."""
    unoriented = tuple(feature for feature in offered if not feature.oriented)
    fine = tuple(feature for feature in unoriented if feature.octave < _FINE_OCTAVES)
    candidates = [
        Candidate(intensity, examples, unoriented, for_teacher, safe=examples is relit)
        for examples in (relit, steady)
        for for_teacher in (unoriented, fine)
    ]
    if offered != unoriented:
        candidates.append(Candidate(intensity, relit, offered, offered, safe=False))
    return candidates


def for_swatches(
    intensity: Intensity, relit: Examples, steady: Examples, offered: Features
) -> list[Candidate]:
    """Coarse octaves blur the borders between textures, and the coarsest mostly shows which piece
    of a swatch a collage has."""
    near, wide = (tuple(f for f in offered if f.octave < _TEXTURE_OCTAVES + n) for n in range(2))
    return [
        Candidate(intensity, examples, features, features, safe=examples is relit)
        for examples, features in [(relit, near), (relit, wide), (steady, near)]
    ]


def for_named_features(
    intensity: Intensity, relit: Examples, steady: Examples, offered: Features
) -> list[Candidate]:
    return [Candidate(intensity, e, offered, offered, safe=e is relit) for e in (relit, steady)]
