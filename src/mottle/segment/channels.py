"""Seeing through the ways that one picture is stored: with alpha, or grey as RGB."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from mottle.errors import MottleError
from mottle.io.picture import Picture, alpha_shares, without_alpha

ChannelChange = Callable[[Picture], Picture]

_NEARLY_GREY = 0.8  # share of the pixels; the rest may be a scale bar or a caption


def with_channels(picture: Picture, expected: int) -> Picture:
    for change in changes_for(picture, expected):
        picture = picture.mapped(change)
    return picture


def changes_for(picture: Picture, expected: int) -> list[ChannelChange]:
    plainer, changes = picture, list[ChannelChange]()
    if expected in {1, 3} and picture.channels in {2, 4} and picture.channels > expected:
        opaque, clear = alpha_shares(picture)
        if opaque and opaque + clear > 0.5:
            plainer, changes = without_alpha(picture), [without_alpha]
    if expected == 1 and plainer.channels == 3 and _grey_share(plainer) > _NEARLY_GREY:
        changes.append(_green)
    elif plainer.channels != expected:
        theirs = "are grey" if expected == 1 else f"have {expected}"
        raise MottleError(
            f"{picture.name} has {picture.channels} channel{'s' * (picture.channels > 1)} but the "
            f"training images {theirs}; use images of one kind, or check its axes."
        )
    return changes


def with_common_channels(pictures: Sequence[Picture]) -> list[Picture]:
    """The pictures without the channels that are redundant in all of them."""
    needed = 1
    for picture in pictures:
        if picture.channels in {2, 4} and alpha_shares(picture)[0] == 1:
            picture = without_alpha(picture)
        grey = picture.channels == 3 and _grey_share(picture, 17) == 1 and _grey_share(picture) == 1
        needed = max(needed, 1 if grey else picture.channels)
    return [with_channels(picture, needed) for picture in pictures]


def _green(picture: Picture) -> Picture:
    return replace(picture, data=picture.data.take([1], picture.axes.index("c")))


def _grey_share(picture: Picture, stride: int = 1) -> float:
    parts = [channels[..., ::stride, ::stride] for channels in picture.sampled_channels()]
    return float(1 - np.mean([((r > g) | (r < g) | (b > g) | (b < g)).mean() for r, g, b in parts]))
