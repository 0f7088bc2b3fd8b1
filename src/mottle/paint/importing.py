"""Labels from a file or an array, as paint."""

from collections.abc import Iterator
from itertools import filterfalse

import numpy as np

from mottle.errors import MottleError
from mottle.io.picture import Picture, plane_of
from mottle.io.reading import ImageSource
from mottle.paint.classes import Classes
from mottle.paint.edits import Coat
from mottle.segment.labels import Painting, painting_by_parts
from mottle.segment.legend import BACKGROUND, is_grey
from mottle.segment.tiling import split

_SIDE = 2048
_BACKGROUND_BELOW = 255  # out of the way of the values that later masks may bring


class BlankLabelsError(MottleError):
    pass


def imported(
    image: int, picture: Picture, labels: ImageSource, classes: Classes, masks: bool
) -> Iterator[Coat]:
    """Numbers are class values, and colours find their class by colour. New ones are added."""
    read = painting_by_parts(labels, picture, masks=masks)
    windows, found = split(picture.grid, dict.fromkeys("yx", _SIDE)), set[int]()
    for window in windows:
        found.update((part := read(window)).present)
    if not (masks or any(found)):
        raise BlankLabelsError(
            f"Nothing is painted in {part.name}; give labels that are not all 0."
        )
    meanings = {mark: _class_of(part, mark, classes) for mark in sorted(found - {0})}
    if masks and 0 in found:
        named = {entry.name: entry.value for entry in classes.listed()}
        if named.get(BACKGROUND) in meanings.values():
            raise MottleError(
                f"The value {named[BACKGROUND]} in {part.name} is the project's {BACKGROUND}, as 0 "
                "would be; give that class of the labels another value."
            )
        free = next(filterfalse(classes.exists, range(_BACKGROUND_BELOW - 1, 0, -1)), None)
        meanings[0] = named.get(BACKGROUND) or classes.add(BACKGROUND, value=free)
    for window in windows:
        values = plane_of(read(window).translated(meanings), "".join(picture.grid), {})
        yield Coat(image, picture.grid, window, np.asarray(values != 0), values)


def _class_of(painting: Painting, mark: int, classes: Classes) -> int:
    color = painting.color_of(mark)
    if painting.in_color:
        alike = [entry.value for entry in classes.listed() if entry.color == color]
        value = alike[0] if alike else _new_class(classes, color)
    else:
        value, color = mark, None if color is None or is_grey(color) else color
        if not classes.exists(value):
            classes.add(color=color, value=value)
        elif value in classes.untouched():
            classes.describe(value, None, color)
    classes.show([value])
    return value


def _new_class(classes: Classes, color: str | None) -> int:
    value = next(iter(classes.untouched()), None) or classes.add()
    classes.describe(value, None, color)
    return value
