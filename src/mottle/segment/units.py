"""Bringing an image's values into the units of the training images, whatever its type."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from mottle.errors import MottleError
from mottle.segment.survey import Survey

# How many times darker or brighter than in training an image may be before its scale is doubted.
# A change of type is a reason for doubt in itself: even one bit fewer halves the brightness.
_LEEWAY, _LEEWAY_ACROSS_TYPES = 6, 1.8
_OVERSHOOT = 0.25  # past white or black, as resizing and sharpening leave


@dataclass(frozen=True)
class Units:
    """How the training images were stored, and how bright they were.

    `white` is the value of full brightness, where there is one. It is a guess unless it is `sure`:
    cameras put 10, 12 or 14 bits into 16, and floats run to 1, to 255 or to anything.
    """

    dtype: str
    white: float | None
    sure: bool
    darkest_quartile: float
    lowest_peak: float
    highest_peak: float

    @classmethod
    def learn(cls, surveys: Sequence[Survey]) -> Units:
        brightest = max(surveys, key=lambda survey: survey.top)
        alone = cls(brightest.picture.data.dtype.name, *_white(brightest), 0, 0, 0)
        alone = alone._spanning([np.abs(brightest.values)])
        # Training images of one type may differ in exposure as much as they like.
        factors = [alone.factor(survey, trusting=True) for survey in surveys]
        return alone._spanning(
            [np.abs(s.values) * f for s, f in zip(surveys, factors, strict=True)]
        )

    def _spanning(self, samples: Sequence[np.ndarray]) -> Units:
        return replace(
            self,
            darkest_quartile=min(_quantile(sample, 0.25) for sample in samples),
            lowest_peak=min(float(sample.max()) for sample in samples),
            highest_peak=max(float(sample.max()) for sample in samples),
        )

    def factor(self, survey: Survey, *, trusting: bool = False) -> float:
        """What to multiply an image's values by."""
        picture = survey.picture
        dtype, stated = picture.data.dtype, picture.bit_depth is not None
        white, sure = _white(survey)
        same_type = dtype.name == self.dtype
        rescaled = [self.white / white] if white and self.white else []
        if rescaled and sure and self.sure:
            return rescaled[0]
        if same_type and stated and not self.sure and self.highest_peak <= (white or 0):
            return 1.0
        if self.sure and self.white and survey.top > self.white * (1 + _OVERSHOOT):
            options = rescaled
        else:
            options = [1.0, *rescaled] if same_type else [*rescaled, 1.0]
        for factor in options:
            if self._is_plausible(survey, factor, same_type):
                return factor
        from_0_to_1 = white == 1 and self.sure
        if options and (from_0_to_1 or (same_type and (trusting or stated))):
            return options[0]
        raise MottleError(
            f"{picture.name} has the intensity range {survey.values.min():g} to "
            f"{survey.values.max():g} as {dtype.name}, which does not match training on "
            f"{self.dtype} values up to {self.highest_peak:g}; state how many bits "
            f"{'the training images use' if sure else 'it uses'} with --bit-depth "
            "(bit_depth= in Python), or convert it to their range."
        )

    def _is_plausible(self, survey: Survey, factor: float, same_type: bool) -> bool:
        """Both the peak and the general level must be off, so that an empty frame passes."""
        if survey.values.min() == survey.values.max():
            return True
        leeway, peak = _LEEWAY if same_type else _LEEWAY_ACROSS_TYPES, survey.top * factor
        if peak < self.lowest_peak / leeway:
            level = _quantile(np.abs(survey.values), 0.5) * factor
            return same_type and level >= self.darkest_quartile / leeway
        if peak > self.highest_peak * leeway:
            return _quantile(np.abs(survey.values), 0.9) * factor <= self.highest_peak * leeway / 2
        return True


def _quantile(values: np.ndarray, share: float) -> float:
    place = int(share * values.size)
    return float(np.partition(values.ravel(), place)[place])


def _white(survey: Survey) -> tuple[float | None, bool]:
    """Also whether it is sure."""
    picture = survey.picture
    dtype = picture.data.dtype
    if picture.bit_depth is not None:
        if survey.top >= 2**picture.bit_depth:
            raise MottleError(
                f"{picture.name} has values up to {survey.top:g}, too high for the stated "
                f"{picture.bit_depth} bits; correct --bit-depth (bit_depth= in Python)."
            )
        return 2.0**picture.bit_depth - 1, True
    if dtype.itemsize == 1:
        return 1.0 if dtype.kind == "b" else 255.0, True
    if dtype.kind != "f" and dtype.itemsize == 2:
        widened_from_8_bits = not (survey.values % 257).any()
        return 65535.0, widened_from_8_bits
    for white in (1.0, 255.0, 65535.0)[dtype.kind != "f" :]:
        if survey.top <= white * (1 + _OVERSHOOT):
            return white if survey.values.min() >= -_OVERSHOOT * survey.top else None, False
    return None, False
