"""An estimator's options are checked against their annotations."""

import math
import sys
from collections.abc import Sequence
from numbers import Integral, Real
from types import NoneType
from typing import Annotated, Any, Literal, NamedTuple, Union, get_args, get_origin

import numpy as np

from mottle.errors import MottleError


class Within(NamedTuple):
    lowest: float
    highest: float = math.inf
    above: bool = False  # the lowest itself is not allowed

    def holds(self, value: Any) -> bool:
        value = value.item() if isinstance(value, np.generic) else value
        high_enough = value > self.lowest if self.above else value >= self.lowest
        return bool(high_enough and value <= min(self.highest, sys.float_info.max))

    def __str__(self) -> str:
        top = "" if self.above else " up"
        top = top if math.isinf(self.highest) else f" up to {self.highest:g}"
        return f"{'above' if self.above else 'from'} {self.lowest:g}{top}"


Count = Annotated[int, Within(1)]
Whole = Annotated[int, Within(0)]
Positive = Annotated[float, Within(0, above=True)]
Amount = Annotated[float, Within(0)]
Share = Annotated[float, Within(0, 1)]
Width = Annotated[float, Within(1e-100, 1e100)]  # whose square is a number too
Auto = Literal["auto"]


def check_option(owner: str, name: str, value: Any, hint: Any) -> None:
    kinds = get_args(hint) if get_origin(hint) is Union else (hint,)
    verdicts = [_judged(value, kind) for kind in kinds]
    if not any(fits for fits, _ in verdicts):
        wanted = " or ".join(words for _, words in verdicts)
        raise MottleError(f"The {name} of {owner} cannot be {value!r}; give {wanted}.")


def _judged(value: Any, kind: Any) -> tuple[bool, str]:
    """Whether the value is of one kind, and that kind in words."""
    origin, arguments = get_origin(kind), get_args(kind)
    if origin is Literal:
        return isinstance(value, str) and value in arguments, " or ".join(map(repr, arguments))
    if origin is Annotated:
        number, within = arguments
        is_number = isinstance(value, Integral if number is int else Real)
        fits = is_number and not isinstance(value, bool) and within.holds(value)
        return fits, f"a {'whole ' if number is int else ''}number {within}"
    if origin is Sequence:
        return np.ndim(value) == 1, "a list"
    if kind is bool:
        return isinstance(value, bool | np.bool_), "True or False"
    return isinstance(value, kind), "None" if kind is NoneType else f"a {kind.__name__}"
