"""Which classes a set of label images holds."""

from collections.abc import Sequence
from dataclasses import replace

from mottle.errors import MottleError
from mottle.segment.blocks import Paint, PaintedBlocks
from mottle.segment.labels import Painting
from mottle.segment.legend import BACKGROUND, MOST_CLASSES, Legend, is_grey


def find_classes(paintings: Sequence[Painting], *, masks: bool) -> tuple[Legend, list[Paint]]:
    """The classes, and each painting with them numbered from 1 in that order."""
    marked = [(painting, mark) for painting in paintings for mark in painting.present if mark]
    by_color = any(painting.in_color for painting, _ in marked)
    values, colors = _classes_by_color(marked) if by_color else _classes_by_number(marked)
    found = set(values)
    background = None
    if masks and any(painting.present[0] == 0 for painting in paintings):
        background = min(set(range(1, len(found) + 2)) - found)
        found.add(background)
    _check_count(len(found), paintings[0].name if len(paintings) == 1 else "the labels", masks)

    legend = replace(Legend.of(found, colors), background=background)
    if by_color:
        legend = replace(legend, painted_colors=tuple(colors.get(v, "") for v in legend.values))
    number = {value: place + 1 for place, value in enumerate(legend.values)}
    meanings = {id(painting): {0: number.get(background or 0, 0)} for painting in paintings}
    for (painting, mark), value in zip(marked, values, strict=True):
        meanings[id(painting)][mark] = number[value]
    legend = legend.described({background: BACKGROUND} if background else {}, {})
    numbered = [(p.blocks, p.translated(meanings[id(p)])) for p in paintings]
    return legend, [PaintedBlocks(blocks, marks) if blocks else marks for blocks, marks in numbered]


def _classes_by_color(marked: Sequence[tuple[Painting, int]]) -> tuple[list[int], dict[int, str]]:
    """The value of each mark, and the colour of each value."""
    codes = []
    for painting, mark in marked:
        if (code := painting.color_of(mark)) is None:
            colored = next(other for other, _ in marked if other.in_color)
            raise MottleError(
                f"Classes are colours in {colored.name} but numbers in {painting.name}; save all "
                "the labels the same way."
            )
        codes.append(code)
    value_of = {code: place + 1 for place, code in enumerate(sorted(set(codes), reverse=True))}
    return [value_of[code] for code in codes], {value: code for code, value in value_of.items()}


def _classes_by_number(marked: Sequence[tuple[Painting, int]]) -> tuple[list[int], dict[int, str]]:
    colors: dict[int, str] = {}
    first_use: dict[str, tuple[Painting, int]] = {}
    for painting, mark in marked:
        code = painting.color_of(mark)
        # Black is how results show the unknown, and a ramp of greys is nobody's choice of colours.
        if code is None or is_grey(code):
            continue
        other, other_mark = first_use.setdefault(code, (painting, mark))
        if other_mark != mark and other.color_of(mark) != code:
            raise MottleError(
                f"The colour {code} is class {other_mark} in {other.name} but class {mark} in "
                f"{painting.name}; save them with one palette, or as RGB."
            )
        colors.setdefault(mark, code)
    return [mark for _, mark in marked], colors


def _check_count(count: int, where: str, masks: bool) -> None:
    if count == 0:
        raise MottleError(
            f"Nothing is painted in {where}; paint strokes of at least two classes, with the "
            "values 1, 2 and so on, and leave the rest 0."
        )
    if count == 1:
        offer = "" if masks else ", or pass --masks (masks=True in Python) if 0 is a class too"
        raise MottleError(f"Only one class is painted in {where}; paint a second class{offer}.")
    if count > MOST_CLASSES:
        raise MottleError(f"The labels hold {count} classes; merge them into {MOST_CLASSES}.")
