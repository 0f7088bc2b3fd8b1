"""The path of a tile: read, fill gaps, build a pyramid, classify, smooth, mark the unknown."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from mottle.compute.memory import Floats, Scratch, borrow_scratch
from mottle.compute.threads import run_all, run_together
from mottle.errors import MottleError
from mottle.features.bands import BandMap
from mottle.features.catalogue import Features
from mottle.features.planes import Planes, blur_reach
from mottle.features.pyramid import Pyramid
from mottle.io.limits import check_decoded_size
from mottle.io.model_file import StoredModel
from mottle.io.picture import Picture, Window, plane_of
from mottle.segment.novelty import Familiar, unknown_pixels
from mottle.segment.planning import plan_tiles, tiles_at_once
from mottle.segment.sharpness import sharpened
from mottle.segment.smoothing import at_full_size, likeliest, smoothed, working_octave
from mottle.segment.tiling import widen, within
from mottle.segment.viewing import TileView, in_plane, view_tile

# Called with the share of the work that is done, from 0 to 1, and from any thread.
Progress = Callable[[float], None]

_VALUES_AT_ONCE = 2**16


class PixelClassifier(Protocol):
    @property
    def features(self) -> Features: ...

    @property
    def classes(self) -> int: ...

    @property
    def doubts(self) -> bool:
        """Whether `classify` gives one more plane, which is 1 where it declines to choose."""

    def probabilities(self, samples: Floats) -> Floats:
        """From (samples, features) to (samples, classes)."""

    def classify(
        self, pyramid: Pyramid, rows: slice, columns: slice, octave: int, scratch: Scratch
    ) -> Planes:
        """The probabilities of a box, which counts the pixels of octave 0 or 1.

        Its first column lies on a pixel of the coarsest octave.
        """

    def stored(self) -> StoredModel: ...


@dataclass(frozen=True, eq=False)
class Segmentation:
    """Labels in the shape of the image without its channels; probabilities with classes last."""

    labels: NDArray[np.integer]
    probabilities: NDArray[np.float32] | None

    @cached_property
    def uncertainty(self) -> Floats:
        """The chance that each label is wrong: 1 where it is unknown, and 0 without data."""
        if self.probabilities is None:
            raise MottleError("That needs probabilities; segment with probabilities=True.")
        best = reduce(np.maximum, np.moveaxis(self.probabilities, -1, 0))
        return np.asarray(np.where(self.labels == 0, best > 0, 1 - best))


def tile_probabilities(
    picture: Picture,
    tile: Window,
    view: TileView,
    classifier: PixelClassifier,
    smoothing: int,
    octave: int,
    scratch: Scratch,
) -> tuple[Planes, tuple[slice, slice]]:
    """Unsmoothed probabilities as far around a tile as smoothing reaches, and the tile's place."""
    region = widen(tile, picture.grid, in_plane(blur_reach(smoothing), 1 << smoothing))
    rows, columns = (
        slice(part.start >> octave, (part.stop + octave) >> octave)
        for part in within(region, view.window)
    )
    return classifier.classify(view.pyramid, rows, columns, octave, scratch), within(tile, region)


@dataclass(frozen=True, eq=False)
class Job:
    """A model at work on one picture."""

    picture: Picture
    band_map: BandMap
    classifier: PixelClassifier
    smoothing: int
    sharpness: float
    values: NDArray[np.integer]
    familiar: Familiar | None
    unknown: bool

    def whole(
        self, probabilities: bool, tile_side: int | None, progress: Progress | None
    ) -> Segmentation:
        picture, sizes = self.picture, (len(self.band_map.mix), len(self.values))
        size = 4 * len(self.values) if probabilities else 1
        check_decoded_size(f"The result of {picture.name}", tuple(picture.grid.values()), size)
        result, axes = (
            self._empty(tuple(picture.grid.values()), probabilities),
            "".join(picture.grid),
        )
        tiles, finished = plan_tiles(picture, *sizes, tile_side), []

        def run(tile: Window) -> None:
            shares = result.probabilities
            shares = None if shares is None else plane_of(shares, axes + "c", tile)
            self._fill(tile, plane_of(result.labels, axes, tile), shares)
            finished.append(tile)
            if progress:
                progress(len(finished) / len(tiles))

        run_all(run, tiles, at_once=tiles_at_once([(picture, tiles[0])], *sizes))
        return result

    def part(self, tile: Window, probabilities: bool = True) -> Segmentation:
        """The same results, in the rows and columns of one tile."""
        result = self._empty(
            tuple(tile[axis].stop - tile[axis].start for axis in "yx"), probabilities
        )
        self._fill(tile, result.labels, result.probabilities)
        return result

    def glimpsing(self, step: int) -> Job:
        """Quicker and rougher, for a view that shows one row in `step`."""
        return replace(self, smoothing=max(self.smoothing, int(step > 1)))

    def _empty(self, shape: tuple[int, ...], probabilities: bool) -> Segmentation:
        shares = np.empty((*shape, len(self.values)), np.float32) if probabilities else None
        return Segmentation(np.empty(shape, self.values.dtype), shares)

    def _fill(self, tile: Window, labels: NDArray[np.integer], shares: Floats | None) -> None:
        picture, classifier, smoothing = self.picture, self.classifier, self.smoothing
        familiar = self.familiar if self.unknown else None
        features = classifier.features + (familiar.features if familiar else ())
        with borrow_scratch() as scratch:
            view = view_tile(picture, tile, self.band_map, features, smoothing, scratch)
            own = within(tile, view.window)
            # Side by side, since the second has too many small steps to share among cores.
            _, strange = run_together(
                lambda: self._classify(tile, view, labels, shares, scratch),
                lambda: familiar and unknown_pixels(view.pyramid, familiar, *own, scratch),
            )
        if strange is not None:
            labels[strange] = 0
        if view.missing is not None:
            labels[view.missing[own]] = 0
            if shares is not None:
                shares[view.missing[own]] = 0

    def _classify(
        self,
        tile: Window,
        view: TileView,
        labels: NDArray[np.integer],
        shares: Floats | None,
        scratch: Scratch,
    ) -> None:
        smoothing, octave = self.smoothing, working_octave(self.smoothing)
        planes, place = tile_probabilities(
            self.picture, tile, view, self.classifier, smoothing, octave, scratch
        )
        if smoothing:
            planes = smoothed(planes, smoothing, scratch)
        labels[...] = likeliest(planes, octave, *place, self.values, scratch)
        declines = self.unknown and self.classifier.doubts
        if not declines and shares is None:
            return
        rows, columns = place
        step = _VALUES_AT_ONCE // planes.data[0].size + 1

        def finish(top: int) -> None:
            """A few rows, which stay in the cache."""
            own = slice(top, top + step)
            band = slice(rows.start + top, min(rows.start + top + step, rows.stop))
            # Not a borrowed scratch, which could be the block that the next tile needs.
            found = at_full_size(planes, octave, band, columns, Scratch())
            if declines:
                labels[own] *= found[:, -1] <= 0.5
            if shares is not None:
                calibrated = sharpened(found[:, : len(self.values)], self.sharpness)
                for k in range(len(self.values)):
                    shares[own, :, k] = calibrated[:, k]

        run_all(finish, range(0, len(labels), step))
