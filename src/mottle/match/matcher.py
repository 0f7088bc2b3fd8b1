"""What a search needs of a template, whether binary or grey."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mottle.compute.memory import Doubles, Indices, Scratch, round_up
from mottle.compute.threads import run_all
from mottle.compute.vectors import LANES
from mottle.io.picture import Picture, Window
from mottle.match.blocks import BLOCK_COLUMNS, BLOCK_ROWS, Flags, Subtemplate
from mottle.match.excerpt import Excerpt, is_large
from mottle.match.finalists import NO_DIFFERENCES, Differences, Pixels
from mottle.match.highpass import high_passed, pairs_in
from mottle.match.inputs import Template, shape_of, window
from mottle.match.sliding import Sliding
from mottle.match.statistics import Noise, Statistic

FINEST = 1e-12  # the resolution of a correlation in float64
_PIECE = 232  # places across for the exhaustive search, whose transforms should stay in cache


class Matcher(ABC):
    """One template, prepared for one image."""

    statistic: Statistic = "correlation"
    noise: Noise | None = None
    planes: int  # of bits
    longest_tile: int  # in places; its planes should stay in cache
    first_stage: int  # blocks
    effort: float  # the cycles that each later stage may spend, for each place searched
    grey: Differences = NO_DIFFERENCES
    whole: Subtemplate
    cost: float  # of the whole template at one place, in cycles
    lag: int
    excerpt: Excerpt
    pairs: Flags  # (2, rows, columns) of the excerpt
    values: Doubles  # (channels, 2, rows, columns): the excerpt high-passed, and of length 1
    resolution: float = FINEST  # the least share of the variance that a mismatch can be
    is_enclosed = False  # a whole object on a plain ground, unlike an edge or a patch of texture
    caution: float  # the power to which gathered detail counts against a place

    def __init__(self, image: Picture, template: Template) -> None:
        self.image, self.template = image, template
        rows, columns = self.shape = template.used.shape
        self.places = shape_of(image)[0] - rows + 1, shape_of(image)[1] - columns + 1
        self.tile = self._evenly(self.longest_tile)
        # Every tile has one layout, with room for a vector and a difference past its last pixel.
        # An odd number of cache lines to a row spreads a column over the cache's sets.
        spare = 2 * BLOCK_COLUMNS
        self.rows = self.tile[0] + rows + spare
        self.stride = round_up(self.tile[1] + columns + spare + LANES, 32) + 16

    def _evenly(self, longest: int) -> list[int]:
        """The sides of equal parts of the places. A large template's margins need large ones."""
        pairs = zip(self.places, self.shape, strict=True)
        return [-(-n // -(-n // max(longest, 2 * side))) for n, side in pairs]

    def _take_excerpt(self, planes: Doubles) -> tuple[Doubles, Flags]:
        """Of the template's (channels, rows, columns). It returns all its values and pairs."""
        pairs = pairs_in(self.template.used, self.lag)
        whole = high_passed(planes, pairs, self.lag)
        self.excerpt = Excerpt.of(whole.reshape(-1, *self.shape))
        self.pairs, values = pairs, whole
        if is_large(self.shape):
            self.pairs = self.excerpt.cut_pairs(pairs, self.lag)
            values = high_passed(self.excerpt.cut(planes).astype(float), self.pairs, self.lag)
        self.values = values / (np.sqrt(np.square(values).sum()) or 1)
        return whole, pairs

    def _offsets(self, rows: Indices, columns: Indices) -> Indices:
        """In a tile's words, of the blocks that some rows and columns of the template make."""
        down = np.arange(self.planes)[:, None] * self.rows + rows[::BLOCK_ROWS]
        return np.asarray(down[..., None] * self.stride + columns[::BLOCK_COLUMNS])

    def tiles(self) -> list[Window]:
        """Windows of places."""
        return list(_parts(window(0, 0, *self.places), self.tile))

    @cached_property
    def _sliding(self) -> Sliding:
        return Sliding(np.add(self._evenly(_PIECE), self.shape) - 1)

    def _by_pieces(
        self, places: Window, count: int, job: Callable[[Window, Doubles], None]
    ) -> Doubles:
        """`count` measures of each place, from `job(the pixels under a piece, its measures)`."""
        (top, bottom), (left, right) = ((places[a].start, places[a].stop) for a in "yx")
        out = np.empty((count, bottom - top, right - left))

        def run(piece: Window) -> None:
            there = out[:, piece["y"].start - top : piece["y"].stop - top]
            job(
                self.pixels_under(piece),
                there[..., piece["x"].start - left : piece["x"].stop - left],
            )

        run_all(run, _parts(places, self._evenly(_PIECE)))
        return out

    def pixels_under(self, places: Window) -> Window:
        pairs = zip("yx", self.shape, strict=True)
        return {a: slice(places[a].start, places[a].stop + n - 1) for a, n in pairs}

    def closer(self) -> Matcher | None:
        """One that takes longer and misses less, if that is worth trying after finding nothing."""
        return None

    @abstractmethod
    def first_blocks(self, count: int) -> Subtemplate:
        """The subtemplate of the blocks that tell most."""

    @abstractmethod
    def sparse(self, size: int) -> Subtemplate:
        """A subtemplate of scattered points."""

    @abstractmethod
    def fill(self, places: Window, bits: Flags, scratch: Scratch) -> Pixels:
        """Write a tile's planes of bits, and return the pixels that `grey` is compared with."""

    @abstractmethod
    def judged(self, measures: Doubles) -> tuple[Doubles, Doubles]:
        """The scores and correlations, from what the last stage measured."""

    @abstractmethod
    def everywhere(self, places: Window) -> tuple[Doubles, Doubles]:
        """The score at each of some places, and the measures that `judged` takes."""

    @abstractmethod
    def heights(self, scores: Doubles) -> Doubles:
        """On a scale where chance is about 0 and the tail of its peaks about exponential."""

    @abstractmethod
    def patches(self, places: Doubles) -> NDArray[Any]:
        """The excerpt's (channels, rows, columns) at each (y, x)."""


def _parts(whole: Window, sides: list[int]) -> Iterator[Window]:
    (rows, columns), (height, width) = (whole[axis] for axis in "yx"), sides
    for top in range(rows.start, rows.stop, height):
        for left in range(columns.start, columns.stop, width):
            yield window(top, left, min(height, rows.stop - top), min(width, columns.stop - left))
