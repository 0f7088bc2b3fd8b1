"""Conditions on a column, in words."""

import math
from collections.abc import Sequence


def round_between(low: float, high: float) -> float:
    """A number with few digits from the middle of low ≤ x < high, so that it prints as it acts."""
    middle, slack = low / 2 + high / 2, high / 8 - low / 8
    for digits in range(1, 17):
        rounded = float(f"{middle:.{digits}g}")
        if abs(rounded - middle) <= slack and low <= rounded < high:
            return rounded
    return middle if middle < high else low


def number_in_words(value: float) -> str:
    return repr(float(value)).removesuffix(".0")


def range_in_words(name: str, low: float, high: float) -> str:
    """For low < x ≤ high."""
    if math.isinf(low) and math.isinf(high):
        return f"{name} is known"
    if math.isinf(high):
        return f"{name} > {number_in_words(low)}"
    above = "" if math.isinf(low) else f"{number_in_words(low)} < "
    return f"{above}{name} ≤ {number_in_words(high)}"


def categories_in_words(name: str, levels: Sequence[str | None], verb: str = "is") -> str:
    *others, last = (
        "missing" if level is None else repr(level) if level == "missing" else level
        for level in levels
    )
    return f"{name} {verb} " + (f"{', '.join(others)} or {last}" if others else last)
