"""Exponentials, logarithms and totals of float64 vectors, right to about 1e-14."""

import math

from mottle.compute.jit import inlined
from mottle.compute.vectors import (
    WIDE_LANES,
    Vector,
    bits_of,
    floor,
    from_bits,
    lane_of,
    maximum,
    multiply_add,
    wide_splat,
)

_LN2 = math.log(2)
_EXP_TERMS = tuple(1 / math.factorial(k) for k in range(11, -1, -1))
_ATANH_TERMS = tuple(1 / k for k in range(19, 0, -2))


@inlined
def _power_of_two(whole: Vector) -> Vector:
    return from_bits((whole + 1023.0) * 2.0**52)


@inlined
def _polynomial(x: Vector, terms: tuple[float, ...]) -> Vector:
    result = wide_splat(terms[0])
    for k in range(1, len(terms)):
        result = multiply_add(result, x, terms[k])
    return result


@inlined
def exp(x: Vector) -> Vector:
    """For x up to 700. It stops at exp(-300), so that even its square is not a slow subnormal."""
    x = maximum(x, -300.0)
    whole = floor(multiply_add(x, 1 / _LN2, 0.5))
    return _polynomial(multiply_add(whole, -_LN2, x), _EXP_TERMS) * _power_of_two(whole)


@inlined
def log(x: Vector) -> Vector:
    """For x from 1e-300 to 1e300."""
    whole = floor(multiply_add(bits_of(x), 2.0**-52, -1022.5))
    near_one = x * _power_of_two(0.0 - whole)
    ratio = (near_one - 1.0) / (near_one + 1.0)
    return multiply_add(whole, _LN2, 2.0 * ratio * _polynomial(ratio * ratio, _ATANH_TERMS))


@inlined
def sum_of_lanes(x: Vector) -> float:
    total = 0.0
    for lane in range(WIDE_LANES):
        total += lane_of(x, lane)
    return total


@inlined
def least_of_lanes(x: Vector) -> float:
    least: float = lane_of(x, 0)
    for lane in range(1, WIDE_LANES):
        least = min(least, lane_of(x, lane))
    return least
