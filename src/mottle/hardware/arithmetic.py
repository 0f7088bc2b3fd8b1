"""Pipelined arithmetic on floating-point numbers that are never negative.

A number is `mantissa * 2 ** (exponent + 1 - precision)`, with the mantissa's top bit set. Results
are rounded to odd, which has no bias and never carries. Each unit takes new operands every cycle.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from amaranth import Cat, Const, Module, Mux, Signal, signed

Wires = Sequence[Any]
Step = Callable[..., Wires]


class Number(NamedTuple):
    mantissa: Any
    exponent: Any


def either(condition: Any, first: Number, second: Number) -> Number:
    return Number(*(Mux(condition, a, b) for a, b in zip(first, second, strict=True)))


class Arithmetic:
    """Adds units to a module."""

    def __init__(self, module: Module, precision: int, exponent_bits: int) -> None:
        self.module, self._precision, self._exponent_bits = module, precision, exponent_bits
        self.one = Number(Const(1 << precision - 1, precision), Const(0, signed(exponent_bits)))

    def register(self) -> Number:
        return Number(Signal(self._precision), Signal(signed(self._exponent_bits)))

    def assign(self, domain: str, target: Wires, source: Wires) -> None:
        self.module.d[domain] += [a.eq(b) for a, b in zip(target, source, strict=True)]

    def delayed(self, number: Number, cycles: int) -> Number:
        return Number(*self._pipeline([], cycles, number))

    def converted(self, count: Any) -> Number:
        """In one cycle, and exactly."""
        zeros = Const(0)
        for place in range(len(count)):
            zeros = Mux(count[place], len(count) - 1 - place, zeros)
        (zeros,) = self._wires("comb", [zeros])
        mantissa = Cat(Const(0, self._precision - len(count)), (count << zeros)[: len(count)])
        return self.delayed(Number(mantissa, self._exponent(len(count) - 1 - zeros)), 1)

    def product(self, first: Number, second: Number, depth: int) -> Number:
        """Each stage but the last adds the partial product of some of the second's bits."""
        bits = self._precision

        def partial(low: int, high: int) -> Step:
            def step(a: Any, b: Any, total: Any, exponent: Any) -> Wires:
                total += (a * b[: high - low]).shift_left(low)
                return a, b[high - low :], total[: bits + high], exponent

            return step

        def last(a: Any, b: Any, total: Any, exponent: Any) -> Wires:
            return self._rounded(total, exponent)

        exponent = self._exponent(first.exponent + second.exponent)
        steps = [partial(*span) for span in _spans(bits, depth - 1)]
        start = first.mantissa, second.mantissa, Const(0), exponent
        return Number(*self._pipeline([*steps, last], depth, start))

    def quotient(self, first: Number, second: Number, depth: int) -> Number:
        """Long division, a bit to a step."""

        def step(rest: Any, divisor: Any, digits: Any, exponent: Any) -> Wires:
            difference = rest - divisor
            fits = ~difference[-1]
            rest = Mux(fits, difference.as_unsigned(), rest)[: self._precision]
            return rest.shift_left(1), divisor, Cat(fits, digits), exponent

        def last(rest: Any, divisor: Any, digits: Any, exponent: Any) -> Wires:
            return self._rounded(Cat(rest.any(), digits), exponent)

        exponent = self._exponent(first.exponent - second.exponent - 1)
        start = first.mantissa, second.mantissa, Cat(), exponent
        return Number(*self._pipeline([*[step] * (self._precision + 1), last], depth, start))

    def sum(self, first: Number, second: Number, depth: int) -> Number:
        bits = self._precision

        def order(*wires: Any) -> Wires:
            a, b = Number(*wires[:2]), Number(*wires[2:])
            return *either(a.exponent >= b.exponent, a, b), *either(a.exponent >= b.exponent, b, a)

        def measure(larger: Any, exponent: Any, smaller: Any, lower: Any) -> Wires:
            gap = (exponent - lower).as_unsigned()
            return larger, exponent, smaller, Mux(gap < bits, gap, bits)[: bits.bit_length()]

        def align(larger: Any, exponent: Any, smaller: Any, gap: Any) -> Wires:
            shifted = smaller.shift_left(bits) >> gap
            return larger, exponent, Cat(shifted[:bits].any(), shifted[bits:])

        def add(larger: Any, exponent: Any, aligned: Any) -> Wires:
            return larger.shift_left(1) + aligned, exponent

        steps: list[Step] = [order, measure, align, add, self._rounded]
        return Number(*self._pipeline(steps, depth, [*first, *second]))

    def _rounded(self, wide: Any, exponent: Any) -> Wires:
        """Of a value from 1 up to 4, with two bits before the point."""
        shifted, bits = Mux(wide[-1], wide, wide.shift_left(1))[: len(wide)], self._precision
        return shifted[-bits:] | shifted[:-bits].any(), self._exponent(exponent + wide[-1])

    def _exponent(self, value: Any) -> Any:
        self.module.d.comb += (wire := Signal(signed(self._exponent_bits))).eq(value)
        return wire

    def _pipeline(self, steps: Sequence[Step], depth: int, wires: Wires) -> Wires:
        """The steps, spread evenly over `depth` stages with registers between them."""
        for first, end in _spans(len(steps), depth):
            for step in steps[first:end]:
                wires = step(*self._wires("comb", wires))
            wires = self._wires("sync", wires)
        return wires

    def _wires(self, domain: str, values: Wires) -> Wires:
        wires = [Signal(value.shape(), reset_less=True) for value in values]
        self.assign(domain, wires, values)
        return wires


def _spans(count: int, parts: int) -> list[tuple[int, int]]:
    return [(count * part // parts, count * (part + 1) // parts) for part in range(parts)]
