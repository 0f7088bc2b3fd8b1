"""Laying one image over another."""

import logging
import math
import os
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Unpack

import numpy as np
from numpy.typing import ArrayLike

from mottle.compare.automatic import estimate_from_content
from mottle.compare.pair import Pair
from mottle.compare.planes import Mask, Plane, read_plane, read_planes
from mottle.compare.points import estimate_from_points
from mottle.compare.refining import overlap_of
from mottle.compare.scores import Similarity, similarity_of
from mottle.compare.tables import figures_table
from mottle.compare.transforms import MODELS, Matrix, Model, corners, distances, moved, scale_of
from mottle.compare.warping import Interpolation, warped
from mottle.compute.memory import Doubles
from mottle.errors import MottleError
from mottle.io.limits import size_text
from mottle.io.picture import Picture
from mottle.io.reading import ImageFacts, ImageSource, as_stored


@dataclass(frozen=True, eq=False)
class Alignment:
    """Where the moving image lies in the fixed one. The first pixel's middle is (0, 0).

    Attributes:
        matrix: 3 × 3, from the moving image's (x, y, 1) to the fixed one's. After a failure it
            is only the best guess.
        model: Its kind.
        residuals: How far each control point, or each matched block, is from where the fit puts
            it, in the fixed image's pixels.
        outliers: Which of those the fit took for mistakes.
        evidence: Of an automatic one, roughly the log10 of the odds against chance; 12 is enough.
        failure: Why it failed, or None.
        fixed, moving, facts: The images as they were read. Their form is internal.
    """

    matrix: Matrix
    model: Model
    residuals: Doubles = field(repr=False)
    outliers: Mask = field(repr=False)
    evidence: float | None
    failure: str | None
    fixed: Plane = field(repr=False)
    moving: Plane = field(repr=False)
    facts: ImageFacts = field(repr=False)

    @property
    def failed(self) -> bool:
        """Whether there is a `failure`."""
        return self.failure is not None

    @property
    def residual(self) -> float:
        """The median of the residuals that are no outliers; NaN if there are none."""
        kept = self.residuals[~self.outliers & ~np.isnan(self.residuals)]
        return float(np.median(kept)) if len(kept) else math.nan

    @property
    def shift(self) -> tuple[float, float]:
        """How far the moving image's middle goes, as (x, y)."""
        middle = corners(self.moving.shape).mean(axis=0)
        x, y = (self.transform(middle) - middle).tolist()
        return x, y

    @property
    def angle(self) -> float:
        """In degrees, clockwise as images are shown, after any mirroring of left and right."""
        (a, b), (c, d) = self.matrix[:2, :2] * [-1 if self.mirrored else 1, 1]
        return math.degrees(math.atan2(c - b, a + d))

    @property
    def scale(self) -> float:
        """How many of the fixed image's pixels one of the moving image's spans, on average."""
        return scale_of(self.matrix)

    @property
    def displacement(self) -> float:
        """The furthest that any pixel of the moving image goes."""
        ends = corners(self.moving.shape)
        return float(distances(self.matrix, ends, ends).max())

    @property
    def mirrored(self) -> bool:
        """Whether the map exchanges left and right."""
        return bool(np.linalg.det(self.matrix) < 0)

    @property
    def overlap(self) -> float:
        """The share of the fixed image that the moving one covers."""
        area = overlap_of(self.fixed.shape, self.moving.shape, self.matrix)[0]
        return min(area / math.prod(self.fixed.shape), 1)

    @cached_property
    def before(self) -> Similarity | None:
        """Their similarity with the top left corners together; None if they share nothing."""
        return self._similarity(self.unaligned)

    @cached_property
    def after(self) -> Similarity | None:
        """Their similarity once aligned; None if they share nothing."""
        return self._similarity(self.aligned)

    @property
    def unaligned(self) -> Plane:
        """The moving image on the fixed one's grid, with their top left corners together."""
        return self._carried(self.moving, np.eye(3))

    @cached_property
    def aligned(self) -> Plane:
        """The moving image on the fixed one's grid."""
        return self._carried(self.moving, self.matrix)

    def transform(self, xy: ArrayLike) -> Doubles:
        """Points of the moving image in the fixed one. Both are (..., 2) of (x, y)."""
        return moved(self.matrix, _as_places(xy))

    def inverse_transform(self, xy: ArrayLike) -> Doubles:
        """Points of the fixed image in the moving one. Both are (..., 2) of (x, y)."""
        return moved(np.linalg.inv(self.matrix), _as_places(xy))

    def warp(
        self, image: ImageSource | None = None, interpolation: Interpolation = "linear"
    ) -> np.ma.MaskedArray[Any, Any]:
        """Carry an image on to the fixed one's grid.

        Args:
            image: By default the moving image; or another of its size.
            interpolation: Labels need "nearest", which keeps a palette file's indices.

        Returns:
            (rows, columns), with any channels last, in the image's type. It is masked, over zeros,
            where it has no data.
        """
        picture = self.warp_picture(image, interpolation)
        if picture.hidden is None:
            return np.ma.MaskedArray(picture.data)
        mask = np.zeros(picture.data.shape, bool)
        mask.reshape(-1, picture.channels)[np.flatnonzero(picture.hidden)] = True
        return np.ma.MaskedArray(picture.data, mask, fill_value=0)

    def warp_picture(
        self, image: ImageSource | None = None, interpolation: Interpolation = "linear"
    ) -> Picture:
        """Like `warp`, with the fixed image's spacing and georeference, for `io.write_image`."""
        plane = self.moving
        if image is not None:
            # What was stated of the moving image need not hold of its labels.
            is_like = getattr(image, "shape", None) in (None, self.moving.picture.data.shape)
            if interpolation == "nearest" and isinstance(image, str | os.PathLike):
                image, is_like = replace(as_stored(image, {}), palette=None), False
            plane = read_plane(image, self.facts if is_like else {}, "the image to warp")
        if plane.shape != self.moving.shape:
            raise MottleError(
                f"{plane.name} is {size_text(plane.shape)} but {self.moving.name} was "
                f"{size_text(self.moving.shape)}; give an image of that size."
            )
        return self._carried(plane, self.matrix, interpolation).picture

    def _carried(
        self, plane: Plane, matrix: Matrix, interpolation: Interpolation = "linear"
    ) -> Plane:
        pixels, missing = warped(plane, matrix, self.fixed.shape, interpolation)
        data = pixels if "c" in plane.picture.axes else pixels[..., 0]
        like = self.fixed.picture
        picture = Picture(
            data,
            "yxc"[: data.ndim],
            {axis: size for axis, size in like.spacing.items() if axis in "yx"},
            like.unit,
            bit_depth=plane.picture.bit_depth,
            hidden=missing,
            georeference=like.georeference,
            name=plane.name,
        )
        return Plane(pixels, missing, picture)

    def describe(self) -> str:
        """The fit, or the failure and its remedy, in a few sentences."""
        if self.failed:
            remedy = "check their order" if self.evidence is None else "try control points"
            names = f"{self.moving.name} to {self.fixed.name}"
            return f"Cannot align {names}, as {self.failure}; {remedy}."
        x, y = (round(length, 2) + 0 for length in self.shift)
        steps = [f"a shift of x = {x:g}, y = {y:g} px"] + ["a mirroring"] * self.mirrored
        if self.model != "shift":
            steps += [f"a turn of {round(self.angle, 2) + 0:g}°", f"a scale of {self.scale:.4g}"]
        count = int(np.count_nonzero(~np.isnan(self.residuals)))
        kind = ("control point" if self.evidence is None else "matched block") + "s" * (count > 1)
        text = (
            f"The {self.model} fit of {self.moving.name} has {', '.join(steps)}, and covers "
            f"{self.overlap:.0%} of {self.fixed.name}."
        )
        if count:
            text += f" Its median residual is {self.residual:.2f} px over {count} {kind}."
        if self.evidence is None and len(wrong := np.flatnonzero(self.outliers) + 1):
            numbers = ", ".join(map(str, wrong[:10])) + " and more" * (len(wrong) > 10)
            text += f" Points that look mistaken: {numbers}."
        return text

    def then(self, onward: Alignment) -> Alignment:
        """This, followed by an alignment of its fixed image to a further one."""
        return replace(
            self,
            matrix=onward.matrix @ self.matrix,
            model="shift" if self.model == onward.model == "shift" else "affine",
            residuals=self.residuals * onward.scale,
            failure=self.failure or onward.failure,
            fixed=onward.fixed,
        )

    def announce(self) -> None:
        """Log a failure, so that a caller who forgets to check still hears of it."""
        if self.failed:
            logging.getLogger("mottle").warning("%s", self.describe())

    def table(self) -> list[list[str]]:
        """A header, and the similarity before and after."""
        stages = {"before": self.before, "after": None if self.failed else self.after}
        return figures_table(
            "", {name: found.figures() for name, found in stages.items() if found}.items()
        )

    def as_dict(self) -> dict[str, Any]:
        """For JSON, with None for what is undefined."""
        known = np.where(np.isnan(self.residuals), None, self.residuals)  # type: ignore[call-overload]
        outliers = np.flatnonzero(self.outliers).tolist()
        of_points = {"residuals": known.tolist(), "outliers": outliers}
        return {
            "failed": self.failed,
            "failure": self.failure,
            "model": self.model,
            "matrix": self.matrix.tolist(),
            "shift": list(self.shift),
            "angle": self.angle,
            "scale": self.scale,
            "overlap": self.overlap,
            "residual": None if math.isnan(self.residual) else self.residual,
            "evidence": self.evidence,
            **(of_points if self.evidence is None else {}),
        }

    def _similarity(self, moving: Plane) -> Similarity | None:
        fixed = self.fixed
        gaps = [plane.missing for plane in (fixed, moving) if plane.missing is not None]
        if gaps and np.logical_or.reduce(gaps).all():
            return None
        return similarity_of(Pair.of(fixed, moving))


def align(
    fixed: ImageSource,
    moving: ImageSource,
    *,
    points: Any = None,
    model: Model | None = None,
    **facts: Unpack[ImageFacts],
) -> Alignment:
    """Find where `moving` lies in `fixed`. Check `failed` in the result.

    Args:
        fixed, moving: An array, a path or a `Picture` each, of any sizes and channels.
        points: Control points as (the fixed image's, the moving one's), each (n, 2) of (x, y) or a
            file for `read_points`; or one (n, 4) array or file. Without them it is automatic.
        model: By default the simplest that fits, or with points the richest that they settle.
            With points, "shift" and "resize" are the published fits by medians.
        facts: `axes`, `bit_depth` and `nodata`, of every image.

    Example:
        >>> scene = np.random.default_rng(0).random((90, 90))
        >>> align(scene[:80, :80], scene[3:83, 5:85]).shift
        (5.0, 3.0)
    """
    a, b = read_planes({"the fixed image": fixed, "the moving image": moving}, facts)
    alignment = replace(alignment_of(a, b, model, points), facts=facts)
    alignment.announce()
    return alignment


def alignment_of(a: Plane, b: Plane, model: Model | None, points: Any = None) -> Alignment:
    if model not in (None, *MODELS):
        raise MottleError(f"There is no model {model!r}; choose one of {', '.join(MODELS)}.")
    if points is None:
        estimate = estimate_from_content(a, b, model)
    else:
        estimate = estimate_from_points(a, b, points, model)
    return Alignment(*estimate, a, b, {})


def _as_places(xy: ArrayLike) -> Doubles:
    places = np.asarray(xy, float)
    if places.shape[-1:] != (2,):
        raise MottleError(f"Points of shape {places.shape} are not (x, y); give (..., 2).")
    return places
