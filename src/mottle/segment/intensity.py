"""From an image's channels to the standardised bands that the network was trained on."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from mottle.compute.memory import Doubles, Floats
from mottle.features.bands import BandMap
from mottle.io.picture import Picture
from mottle.segment.survey import Survey
from mottle.segment.units import Units

Normalization = Literal["none", "gain", "contrast"]

MOST_BANDS = 16
# Normalising an empty frame would turn its noise into objects, so an image's gain may go only
# this many times beyond the gains that the training images needed.
_GAIN_ALLOWANCE = 3


@dataclass(frozen=True, eq=False)
class Intensity:
    """Per-channel statistics of the training images, in their units."""

    units: Units
    mean: Doubles
    spread: Doubles
    mix: Floats  # (bands, channels)
    normalization: Normalization = "none"
    gain_limits: tuple[float, float] = (0.0, np.inf)
    depth: float = 1.0  # of the training voxels, in pixels

    @classmethod
    def learn(cls, surveys: Sequence[Survey]) -> Intensity:
        units = Units.learn(surveys)
        factors = [units.factor(survey) for survey in surveys]
        pairs = list(zip(surveys, factors, strict=True))
        # Divided by the peak, so that squares of huge or tiny floats stay in range.
        peak = units.highest_peak or 1.0
        values = np.hstack([survey.typical * (factor / peak) for survey, factor in pairs])
        steps = np.hstack([survey.steps.T * (factor / peak) for survey, factor in pairs])
        mean, spread = values.mean(axis=1), values.std(axis=1)
        spread[spread < 1e-12] = 1
        standard = (values - mean[:, None]) / spread[:, None]
        mix = _principal_bands(standard, steps / spread[:, None])
        depths = [depth for survey in surveys if (depth := _stated_depth(survey.picture))]
        return cls(units, mean * peak, spread * peak, mix, depth=float(np.median(depths or [1])))

    def depth_of(self, picture: Picture) -> float:
        return _stated_depth(picture) or self.depth

    def normalizing(self, normalization: Normalization, surveys: Sequence[Survey]) -> Intensity:
        """A copy that matches each image to the training images, which are `surveys`."""
        unlimited = replace(self, normalization=normalization, gain_limits=(1e-6, 1e6))
        gains = [unlimited._gain_and_centre(s, self.units.factor(s))[0] for s in surveys]
        limits = float(np.min(gains)) / _GAIN_ALLOWANCE, float(np.max(gains)) * _GAIN_ALLOWANCE
        return replace(unlimited, gain_limits=limits)

    def band_map(self, survey: Survey) -> BandMap:
        factor = self.units.factor(survey)
        gain, centre = self._gain_and_centre(survey, factor)
        return BandMap(
            centre / factor, factor * gain / self.spread, self.mix, self.depth_of(survey.picture)
        )

    def _gain_and_centre(self, survey: Survey, factor: float) -> tuple[Doubles, Doubles]:
        if self.normalization == "none":
            return np.ones_like(self.mean), self.mean
        values = survey.typical * (factor / self.spread[:, None])
        level = values.mean(axis=1)
        if self.normalization == "gain":
            dark = 0.1  # keeps an empty channel from dividing by nothing
            gain = (np.abs(self.mean) / self.spread + dark) / (np.abs(level) + dark)
            gain = gain.clip(*self.gain_limits)
            return gain, self.mean / gain
        gain = np.full_like(level, 1 / max(values.std(axis=1).mean(), 1e-12))
        return gain.clip(*self.gain_limits), level * self.spread


def _stated_depth(picture: Picture) -> float | None:
    sizes = picture.spacing
    return sizes["z"] / (sizes["y"] * sizes["x"]) ** 0.5 if {*"zyx"} <= {*sizes} else None


def _principal_bands(values: Doubles, steps: Doubles) -> Floats:
    """Mix channels into uncorrelated bands of unit spread, with the most local detail first."""
    steps = steps.clip(-10, 10)
    of_values = values @ values.T / values.shape[1]
    # A little of the values' covariance keeps what differs between regions but never locally.
    covariance = steps @ steps.T / max(steps.shape[1], 1) + 1e-3 * of_values
    size = np.sqrt(covariance.diagonal())
    size = np.where(size > 0, size, 1)
    strengths, directions = np.linalg.eigh(covariance / np.outer(size, size))
    count = np.clip(np.count_nonzero(strengths > 1e-8 * strengths[-1]), 1, MOST_BANDS)
    mix = directions.T[::-1][:count] / size
    mix *= np.sign(mix[np.arange(count), np.abs(mix).argmax(axis=1)])[:, None]
    variance = ((mix @ of_values) * mix).sum(axis=1, keepdims=True)
    return np.ascontiguousarray(mix / np.sqrt(np.where(variance > 0, variance, 1)), np.float32)
