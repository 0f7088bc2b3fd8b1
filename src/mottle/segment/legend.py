"""The classes of a model: their label values, names and colours."""

import colorsys
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mottle.errors import MottleError

Color = tuple[int, int, int]

BACKGROUND, UNKNOWN = "background", "unknown"
MOST_CLASSES = 64
HIGHEST_VALUE = 65535

# Okabe and Ito's colours, which people with colour blindness can tell apart.
_FIRST_COLORS = (0xE69F00, 0x56B4E9, 0x009E73, 0xCC79A7, 0xF0E442, 0x0072B2, 0xD55E00)


@dataclass(frozen=True)
class Legend:
    """Classes in rising order of value. Colours are written "#rrggbb".

    `painted_colors` is what the classes were painted in, if they were told apart by colour.
    `background` is the value of the class that was 0 in masks.
    """

    values: tuple[int, ...]
    names: tuple[str, ...]
    colors: tuple[str, ...]
    painted_colors: tuple[str, ...] = ()
    background: int | None = None

    @classmethod
    def of(cls, values: Iterable[int], colors: Mapping[int, str]) -> Legend:
        """Classes with plain names, and a spare colour for each that has none in `colors`."""
        ordered = tuple(sorted(values))
        spare = spare_colors(colors.values())
        names = tuple(f"class {value}" for value in ordered)
        return cls(ordered, names, tuple(colors.get(value) or next(spare) for value in ordered))

    def described(self, names: Mapping[Any, str], colors: Mapping[Any, str | Color]) -> Legend:
        """A copy with some names and colours changed. A key is a class's value or colour."""
        new_names, new_colors = list(self.names), list(self.colors)
        for key, name in names.items():
            new_names[self._place_of(key)] = str(name)
        for key, color in colors.items():
            new_colors[self._place_of(key)] = color_code(color)
        for name in new_names:
            if [UNKNOWN, *new_names].count(name) > 1:
                holder = "what is in no class" if name == UNKNOWN else "another class"
                raise MottleError(f"{name!r} already names {holder}; give each class its own name.")
        return replace(self, names=tuple(new_names), colors=tuple(new_colors))

    def value_of(self, key: object) -> int:
        """A class's value, from its name, value or colour."""
        text = str(key).strip()
        if text in self.names:
            return self.values[self.names.index(text)]
        if not (text.isdigit() or text.startswith("#")):
            raise MottleError(f"There is no class {key}; choose from {', '.join(self.names)}.")
        return self.values[self._place_of(key)]

    def _place_of(self, key: object) -> int:
        text = str(key).strip()
        if text == "0" and self.background is not None:
            return self.values.index(self.background)
        known = [str(value) for value in self.values] if text.isdigit() else list(self.colors)
        text = text if text.isdigit() else color_code(text)
        if text not in known:
            raise MottleError(f"The labels have no class {key}; choose from {', '.join(known)}.")
        return known.index(text)

    @property
    def label_values(self) -> NDArray[np.integer]:
        """`values` as an array, of the type that labels have."""
        return np.array(self.values, np.min_scalar_type(self.values[-1]))

    @property
    def palette(self) -> NDArray[np.uint8]:
        """The colour of each value from 0, which is black, to the highest."""
        table = np.zeros((self.values[-1] + 1, 3), np.uint8)
        table[list(self.values)] = [list(bytes.fromhex(color[1:])) for color in self.colors]
        return table


def color_code(color: str | Color) -> str:
    from PIL import ImageColor

    try:
        channels = ImageColor.getrgb(color.strip())[:3] if isinstance(color, str) else color
        red, green, blue = bytes(map(int, channels))
    except TypeError, ValueError:
        raise MottleError(f"{color!r} is not a colour; give a name or #rrggbb.") from None
    return f"#{red:02x}{green:02x}{blue:02x}"


def is_grey(code: str) -> bool:
    return code[1:3] == code[3:5] == code[5:]


def spare_colors(taken: Collection[str]) -> Iterator[str]:
    return (color for color in map(_default_color, range(999)) if color not in taken)


def _default_color(place: int) -> str:
    if place < len(_FIRST_COLORS):
        return f"#{_FIRST_COLORS[place]:06x}"
    shade = colorsys.hsv_to_rgb(place * 0.618034 % 1, 0.5 + place % 2 * 0.4, 1 - place % 3 * 0.2)
    return "#" + bytes(round(255 * part) for part in shade).hex()
