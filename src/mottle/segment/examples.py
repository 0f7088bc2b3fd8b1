"""Feature vectors to train on: painted and unpainted pixels, under several lightings."""

import math
from collections.abc import Sequence
from functools import partial
from statistics import NormalDist
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mottle.compute.memory import Doubles, Floats, Indices, borrow_scratch
from mottle.compute.threads import run_all
from mottle.features.bands import BandMap
from mottle.features.catalogue import Features, places_of
from mottle.segment.intensity import Intensity
from mottle.segment.noise import feature_noise
from mottle.segment.strokes import Patch, draw_per_class, patches_at_once
from mottle.segment.tiling import area_of
from mottle.segment.viewing import view_tile

_PAINTED_PER_LIGHTING = 9000
_FEWEST_PER_CLASS = 1000
_UNPAINTED = 12_000
_HASTE, _MOST_RELIT_IN_HASTE = 3, 600_000  # each lighting costs a pyramid of so many pixels
_BLOCK = 48  # about as wide as the surroundings that make a place unknown

# Standard deviations of the changes of lighting: of the log gain, of each channel's log gain on
# top of that, and of the offset in standard deviations of the images.
_GAIN, _TINT, _OFFSET = 0.2, 0.05, 0.3
# A gain scales about zero, but no further off than this: a large pedestal is not light.
_FARTHEST_ZERO = 6


class Examples(NamedTuple):
    """The rows are painted pixels as given, then under changed lighting, then unpainted pixels."""

    features: Features
    rows: Floats
    targets: Indices  # of the painted rows
    pixels: Indices  # each painted row's place among all the patches' painted pixels
    as_given: int  # how many of the first rows have the lighting as given
    usable: NDArray[np.bool_]  # which painted rows to train on
    noise: Floats  # for each feature
    neighbors: Indices  # for each unpainted row, like `pixels`: some paint near it, or -1
    blocks: Indices  # rows have the same number if they are near each other and lit alike

    @property
    def unpainted(self) -> Floats:
        return self.rows[len(self.targets) :]

    def only(self, features: Features) -> Examples:
        if features == self.features:
            return self
        used = places_of(features, self.features)
        return self._replace(
            features=features, rows=self.rows.take(used, 1), noise=self.noise[used]
        )


def draw_examples(
    patches: Sequence[Patch],
    intensity: Intensity,
    features: Features,
    noise: Doubles,
    classes: int,
    seed: int,
    hasty: bool = False,
) -> tuple[Examples, Examples]:
    """Examples for lighting that may change, and for steady lighting.

    The same seed draws the same pixels and lightings, so that settings can be compared.
    """
    rng = np.random.default_rng(seed)
    lightings = 4 if len(patches) <= 12 else 2  # beside the given one; many tiles bring their own
    holders = sum(np.bincount(patch.targets, minlength=classes) > 0 for patch in patches)
    per_class = max(_PAINTED_PER_LIGHTING / classes, _FEWEST_PER_CLASS)
    quotas = (per_class / np.maximum(holders, 1)).tolist()
    areas = [area_of(patch.tile) for patch in patches]
    unpainted = _UNPAINTED
    if hasty:
        quotas, unpainted = [quota / _HASTE for quota in quotas], unpainted // _HASTE
        lightings = lightings if sum(areas) <= _MOST_RELIT_IN_HASTE else 0
    given, changed = [], []
    first_pixel = 0
    for patch, area in zip(patches, areas, strict=True):
        band_map = intensity.band_map(patch.survey)
        anywhere = np.sort(rng.integers(area, size=math.ceil(unpainted * area / sum(areas))))
        drawn = draw_per_class(patch.targets, quotas, rng)
        given.append(_Draw(patch, band_map, drawn, first_pixel, anywhere))
        # One has no other slices, so that the model can also be applied to a single plane.
        for number, relit in enumerate(_relit(band_map, intensity, lightings, rng)):
            relit = relit if number else relit._replace(depth=math.inf)
            drawn = draw_per_class(patch.targets, [quota / 2 for quota in quotas], rng)
            changed.append(_Draw(patch, relit, drawn, first_pixel, anywhere[:0]))
        first_pixel += len(patch.ys)

    draws, bands = given + changed, len(intensity.mix)
    found = run_all(partial(_measure, features), draws, at_once=patches_at_once(patches, bands, 0))
    rows = np.concatenate([f.painted for f in found] + [f.unpainted for f in found])
    targets = np.concatenate([draw.patch.targets[draw.painted] for draw in draws])
    pixels = np.concatenate([draw.first_pixel + draw.painted for draw in draws])
    as_given = sum(len(draw.painted) for draw in given)
    relit_noise, steady_noise = feature_noise(noise, features, *np.split(rows, [len(targets)]))
    usable, neighbors = np.ones(len(targets), bool), np.concatenate([f.neighbors for f in found])
    blocks = np.concatenate(
        [f.blocks[part] * len(found) + n for part in range(2) for n, f in enumerate(found)]
    )
    examples = Examples(
        features, rows, targets, pixels, as_given, usable, relit_noise, neighbors, blocks
    )
    return examples, examples._replace(
        usable=np.arange(len(targets)) < as_given, noise=steady_noise
    )


class _Draw(NamedTuple):
    patch: Patch
    band_map: BandMap
    painted: Indices  # places among the patch's painted pixels
    first_pixel: int  # how many painted pixels the earlier patches have
    anywhere: Indices  # places in the tile


class _Measured(NamedTuple):
    painted: Floats
    unpainted: Floats
    neighbors: Indices
    blocks: tuple[Indices, Indices]  # of the painted and of the unpainted


def _relit(
    given: BandMap, intensity: Intensity, count: int, rng: np.random.Generator
) -> list[BandMap]:
    # Even quantiles in random order: so few free draws would often all be darker.
    normal = [NormalDist().inv_cdf((i + 0.5) / count) for i in range(count)]
    gain, offset, *tints = rng.permuted(np.tile(normal, (2 + len(given.scale), 1)), axis=1)
    gains = np.exp(_GAIN * gain + _TINT * np.array(tints)).T
    above_zero = (intensity.mean / intensity.spread).clip(-_FARTHEST_ZERO, _FARTHEST_ZERO)
    shifts = (gains - 1) * above_zero + _OFFSET * offset[:, None]
    return [
        given._replace(centre=given.centre - shift / scale, scale=scale)
        for scale, shift in zip(given.scale * gains, shifts, strict=True)
    ]


def _block_of(ys: Indices, xs: Indices) -> Indices:
    return ys // _BLOCK << 20 | xs // _BLOCK


def _measure(features: Features, draw: _Draw) -> _Measured:
    """Features of some painted pixels, and of some places in the tile where there is data."""
    patch, band_map, drawn, first_pixel, anywhere = draw
    rows, columns = patch.tile["y"], patch.tile["x"]
    with borrow_scratch() as scratch:
        box = patch.tile if len(anywhere) else patch.box_around(drawn)
        view = view_tile(patch.survey.picture, box, band_map, features, 0, scratch)
        ys, xs = np.divmod(anywhere, columns.stop - columns.start)
        ys, xs = ys + rows.start, xs + columns.start
        if view.missing is not None:
            present = ~view.missing[ys - view.window["y"].start, xs - view.window["x"].start]
            ys, xs = ys[present], xs[present]
        painted = view.sample(features, patch.ys[drawn], patch.xs[drawn])
        near = patch.paint_near(ys, xs) if len(ys) else ys
        neighbors = np.where(near < 0, -1, first_pixel + near)
        blocks = _block_of(patch.ys[drawn], patch.xs[drawn]), _block_of(ys, xs)
        return _Measured(painted, view.sample(features, ys, xs), neighbors, blocks)
