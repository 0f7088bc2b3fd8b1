"""Which planes a pyramid needs for some features, and where each comes from.

Each octave has half the resolution of the one before. Its planes are blurred bands, the local
highest and lowest of the first band, and energies of that band's detail in finer octaves, averaged
down. A plane that no feature reads, there or further up, is left out.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from mottle.compute.memory import Indices
from mottle.features.catalogue import (
    DEPTH_PLANES,
    GABOR_PLANES,
    MEASURES,
    VOLUME,
    Feature,
    Features,
)

# "along" and "across" are the slope's doubled direction, as x and y.
ENERGIES = ("curvature", "slope", "polarity", "along", "across", "square")
HALVED, HIGHEST, LOWEST, ENERGY, GABOR = range(5)

Plane = tuple[str, int]  # its kind, and the band or the octave that it is of


class Layout(NamedTuple):
    planes: tuple[tuple[Plane, ...], ...]  # of each octave
    sources: tuple[Indices, ...]  # (planes, 2) from octave 1 on: how, and from which plane or kind


def planes_behind(feature: Feature) -> list[Plane]:
    of = feature.octave if feature.family == VOLUME else feature.of
    return [(kind, of) for kind in MEASURES[feature.measure].planes]


@lru_cache(64)
def layout_for(features: Features, bands: int) -> Layout:
    """The first band is the first plane of every octave that has it. In octave 0 the bands are
    followed by what comes from other slices."""
    planes, made = [], []
    needed: set[Plane] = set()
    for octave in range(max(feature.octave for feature in features), 0, -1):
        needed |= {plane for f in features if f.octave == octave for plane in planes_behind(f)}
        planes.append(tuple(sorted(needed, key=lambda plane: (plane[0] != "band", plane))))
        made.append([_origin(plane, octave) for plane in planes[-1]])
        needed = {source for _, source, _ in made[-1]}
    needed |= {plane for f in features if f.octave == 0 for plane in planes_behind(f)}
    deep = sorted(plane for plane in needed if plane[0] in DEPTH_PLANES)
    planes.append((*(("band", band) for band in range(bands)), *deep))
    sources = [
        np.array([(how, finer.index(source) + kind) for how, source, kind in origins], np.intp)
        for origins, finer in zip(made, planes[1:], strict=True)
    ]
    return Layout(tuple(planes[::-1]), tuple(sources[::-1]))


def _origin(plane: Plane, octave: int) -> tuple[int, Plane, int]:
    """How a plane is made, from which of the finer octave's, and which kind of energy it is."""
    kind, of = plane
    if kind in ("highest", "lowest"):
        return HIGHEST if kind == "highest" else LOWEST, plane if octave > 1 else ("band", 0), 0
    if kind in ("band", *DEPTH_PLANES) or of < octave - 1:
        return HALVED, plane, 0
    how, kinds = (ENERGY, ENERGIES) if kind in ENERGIES else (GABOR, GABOR_PLANES)
    return how, ("band", 0), kinds.index(kind)
