"""Every feature that there is: its family, its name, and the planes that it is read from."""

from collections.abc import Iterable
from enum import IntEnum
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

OCTAVES = 6
GABOR_SCALES, _GABOR_WINDOW = 3, 4
GABOR_PLANES = ("0°", "45°", "90°", "135°", "unoriented")
VOLUME, VOLUME_OCTAVES = "volume", 4
DEPTH_PLANES = ("deep", "rise", "bend")
_MOST_DETAILED_BANDS = 4  # and only the first band at full resolution, where colour is noisy


class Formula(IntEnum):
    """What is done with a measure's planes a, b and c. The first four share their neighbours."""

    SLOPE = 0
    HIGH_CURVATURE = 1
    LOW_CURVATURE = 2
    CONTRAST = 3
    COPY = 4
    LOG = 5  # log a
    LOG_SPAN = 6  # log (a - b)
    SHARE_OF_SPAN = 7  # (c - b) / (a - b)
    LOG_SPREAD = 8  # log √(a - b²)
    RATIO = 9  # a / b
    LENGTH_RATIO = 10  # √(a² + b²) / c
    SLOPE_IN_SPACE = 11  # these are of a volume's value a, and its derivatives b and c along z
    HIGH_IN_SPACE = 12
    MIDDLE_IN_SPACE = 13
    LOW_IN_SPACE = 14


class Measure(NamedTuple):
    family: str
    formula: Formula
    planes: tuple[str, ...]
    step: float  # a plainly visible change; 0 where any change may matter
    of: str = "band"  # what a feature's `of` counts; for "" and "depth" it is always the first band
    oriented: bool = False


MEASURES = {
    "value": Measure("value", Formula.COPY, ("band",), 0),
    "slope": Measure("slope", Formula.SLOPE, ("band",), 0.25),
    "valley": Measure("curvature", Formula.HIGH_CURVATURE, ("band",), 0.25),
    "ridge": Measure("curvature", Formula.LOW_CURVATURE, ("band",), 0.25),
    "contrast": Measure("contrast", Formula.CONTRAST, ("band",), 0.25),
    "range": Measure("range", Formula.LOG_SPAN, ("highest", "lowest"), 1, ""),
    "rank": Measure("rank", Formula.SHARE_OF_SPAN, ("highest", "lowest", "band"), 0.25, ""),
    "highest": Measure("extremes", Formula.COPY, ("highest",), 1, ""),
    "lowest": Measure("extremes", Formula.COPY, ("lowest",), 1, ""),
    "spread": Measure("spread", Formula.LOG_SPREAD, ("square", "band"), 1, ""),
    "roughness": Measure("roughness", Formula.LOG, ("curvature",), 1, "octave"),
    "edges": Measure("edges", Formula.LOG, ("slope",), 1, "octave"),
    "polarity": Measure("polarity", Formula.RATIO, ("polarity", "curvature"), 0.25, "octave"),
    "coherence": Measure(
        "coherence", Formula.LENGTH_RATIO, ("along", "across", "slope"), 0.25, "octave"
    ),
    "uprightness": Measure("direction", Formula.RATIO, ("along", "slope"), 0.25, "octave", True),
    "slant": Measure("direction", Formula.RATIO, ("across", "slope"), 0.25, "octave", True),
} | {
    f"log-Gabor {plane}": Measure("log-gabor", Formula.LOG, (plane,), 1, "octave", "°" in plane)
    for plane in GABOR_PLANES
}
FAMILIES = tuple(dict.fromkeys(measure.family for measure in MEASURES.values()))
MEASURES |= {
    name: Measure(VOLUME, formula, planes, 0.25, "depth")
    for name, formula, planes in [
        ("3-D value", Formula.COPY, DEPTH_PLANES[:1]),
        ("bend along z", Formula.COPY, DEPTH_PLANES[2:]),
        ("3-D slope", Formula.SLOPE_IN_SPACE, DEPTH_PLANES[:2]),
        ("3-D valley", Formula.HIGH_IN_SPACE, DEPTH_PLANES),
        ("3-D saddle", Formula.MIDDLE_IN_SPACE, DEPTH_PLANES),
        ("3-D ridge", Formula.LOW_IN_SPACE, DEPTH_PLANES),
    ]
}
# The others cost more time than they gain accuracy, beside these.
USUAL_FAMILIES = tuple(f for f in FAMILIES if f not in {"extremes", "spread", "log-gabor"})


class Feature(NamedTuple):
    """A measure, read at an octave: of a band, or of the detail that a finer octave holds."""

    measure: str
    octave: int
    of: int = 0

    @property
    def family(self) -> str:
        return MEASURES[self.measure].family

    @property
    def oriented(self) -> bool:
        return MEASURES[self.measure].oriented

    def name(self, bands: int) -> str:
        if MEASURES[self.measure].of == "octave":
            return f"{self.measure} of {2**self.of} px over {2**self.octave} px"
        band = f" of band {self.of + 1}" if bands > 1 else ""
        return f"{self.measure}{band} at {2**self.octave} px"

    def at(self, octave: int) -> Feature:
        """The same measure at another octave, from 1 on, and within the plane."""
        if self.family == VOLUME:
            return Feature("value", octave)
        pooled = MEASURES[self.measure].of == "octave"
        return Feature(self.measure, octave, min(self.of, octave - 1) if pooled else self.of)


Features = tuple[Feature, ...]  # always by rising octave


def all_features(bands: int, families: Iterable[str] = FAMILIES) -> Features:
    def named(of: str, wanted: Iterable[str] = frozenset(families)) -> list[str]:
        return [name for name, m in MEASURES.items() if m.of == of and m.family in wanted]

    found = []
    for octave in range(OCTAVES):
        detailed = range(min(bands, _MOST_DETAILED_BANDS if octave else 1))
        found += [
            Feature(m, octave, b) for m in named("band") if m == "value" for b in range(bands)
        ]
        found += [Feature(m, octave, b) for b in detailed for m in named("band") if m != "value"]
        found += [Feature(m, octave) for m in named("") if octave]
        found += [Feature(m, octave) for m in named("depth") if octave < VOLUME_OCTAVES]
        found += [
            Feature(m, octave, finer)
            for finer in range(octave)
            for m in named("octave")
            if MEASURES[m].family != "log-gabor"
            or (octave == _GABOR_WINDOW and finer < GABOR_SCALES)
        ]
    return tuple(found)


def can_be_read(features: Features, bands: int) -> bool:
    """Kernels trust the features, which may be from a file."""
    counts = {"band": bands, "": 1, "depth": 1}
    return (
        all(
            type(octave) is type(of) is int
            and (MEASURES[measure].of in ("", "octave")) <= octave < OCTAVES
            and 0 <= of < counts.get(MEASURES[measure].of, octave)
            for measure, octave, of in features
        )
        and sorted(f.octave for f in features) == [f.octave for f in features] != []
    )


def places_of(some: Features, among: Features) -> NDArray[np.intp]:
    places = {feature: place for place, feature in enumerate(among)}
    return np.array([places[feature] for feature in some], np.intp)


def together(*sets: Features) -> Features:
    return tuple(sorted(dict.fromkeys(sum(sets, ())), key=lambda feature: feature.octave))


def visible_steps(features: Features) -> NDArray[np.float64]:
    return np.array([MEASURES[feature.measure].step for feature in features], float)
