"""What a model learns from: the paint, and for swatches, collages of them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from mottle.compute.memory import Doubles
from mottle.errors import MottleError
from mottle.features.catalogue import Features, together
from mottle.io.picture import Picture
from mottle.segment.blocks import Paint
from mottle.segment.candidates import Candidate, for_named_features, for_strokes, for_swatches
from mottle.segment.examples import Examples, draw_examples
from mottle.segment.folds import Folds, make_folds
from mottle.segment.intensity import Intensity, Normalization
from mottle.segment.keepsake import stroke_features
from mottle.segment.legend import Legend
from mottle.segment.noise import octave_noise
from mottle.segment.novelty import telling
from mottle.segment.recipe import Recipe
from mottle.segment.strokes import Patch, gather_patches
from mottle.segment.survey import Survey
from mottle.segment.swatches import are_swatches, collages


class Painted(NamedTuple):
    """The painted pixels of some images, and what follows from where they lie."""

    patches: list[Patch]
    folds: Folds | None
    noise: Doubles  # for each octave


@dataclass(eq=False)
class Lesson:
    """`labels` number the legend's classes from 1."""

    pictures: Sequence[Picture]
    labels: Sequence[Paint]
    legend: Legend
    recipe: Recipe
    hasty: bool = False

    def __post_init__(self) -> None:
        self._surveys = [Survey(picture) for picture in self.pictures]
        self._plain, recipe = Intensity.learn(self._surveys), self.recipe
        has_slices = any(picture.grid.get("z", 1) > 1 for picture in self.pictures)
        self.offered: Features = recipe.offered(len(self._plain.mix), has_slices)
        self.given = self.taught = self._painted(self._surveys, self.labels)
        self.from_swatches = (
            recipe.normalization in (None, "none")
            and are_swatches(self.pictures, self.labels)
            # A collage is one image, so its pieces must need no scaling to be alike.
            and len(set(map(self._plain.units.factor, self._surveys))) == 1
        )
        if self.from_swatches:
            mixed, labels = collages(self.pictures, self.labels, recipe.invariance, recipe.seed)
            self.taught = self._painted(list(map(Survey, mixed)), labels)
        elif "scale" in recipe.invariance:
            raise MottleError(
                "Invariance to scale is learned from swatches; give images that are each painted "
                "all over in one class and have one range of values, without normalization."
            )

    def candidates(self) -> list[Candidate]:
        recipe, folds = self.recipe, self.taught.folds
        ways = for_swatches if self.from_swatches else for_strokes
        drawn = self._draw(self.taught, recipe.normalization or "none")
        found = (for_named_features if recipe.named else ways)(*drawn, self.offered)
        is_open = recipe.normalization is None and not (self.from_swatches or self.hasty)
        if is_open and folds and folds.by_image and _may_normalize(self.taught.patches):
            for method in "gain", "contrast":
                intensity, relit, _ = self._draw(self.taught, method)
                found.append(found[0]._replace(intensity=intensity, examples=relit, safe=False))
        return found

    @cached_property
    def swatch_examples(self) -> Examples:
        return self._draw(self.given, "none")[1]

    def _draw(self, paint: Painted, method: Normalization) -> tuple[Intensity, Examples, Examples]:
        intensity, classes = self._plain.normalizing(method, self._surveys), len(self.legend.values)
        features = together(
            self.offered, telling(self.offered), stroke_features(len(intensity.mix))
        )
        return intensity, *draw_examples(
            paint.patches, intensity, features, paint.noise, classes, self.recipe.seed, self.hasty
        )

    def _painted(self, surveys: Sequence[Survey], labels: Sequence[Paint]) -> Painted:
        classes, rng = len(self.legend.values), np.random.default_rng(self.recipe.seed)
        patches = gather_patches(surveys, labels, len(self._plain.mix), classes, rng)
        counts = sum(np.bincount(patch.targets, minlength=classes) for patch in patches)
        if not np.all(counts):
            raise MottleError(
                f"Class {self.legend.values[np.argmin(counts)]} is painted only on pixels that "
                "have no data; paint it where the image has values."
            )
        return Painted(patches, make_folds(patches, classes), octave_noise(patches, classes))


def _may_normalize(patches: Sequence[Patch]) -> bool:
    """Not where images show one class each: normalising would erase the brightness of each."""
    classes_of: dict[int, set[int]] = {}
    for patch in patches:
        classes_of.setdefault(patch.plane, set()).update(np.unique(patch.targets).tolist())
    mostly_mixed = np.mean([len(present) > 1 for present in classes_of.values()]) > 0.5
    return bool(mostly_mixed) and len({patch.survey for patch in patches}) > 1
