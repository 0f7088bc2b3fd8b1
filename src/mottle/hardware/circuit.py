"""The four parts of the circuit: ratios, their sliding product, the masses, and their sum.

The masses follow h(j + 1) = h(j) X(j). A multiplier of y stages cannot feed that loop every cycle,
but it can feed y interleaved ones: h(j + y) = h(j) X(j) ... X(j + y - 1).
"""

from typing import TYPE_CHECKING, Any

from amaranth import Cat, Module, Signal, signed
from amaranth.lib.wiring import Component, In, Out

from mottle.hardware.arithmetic import Arithmetic, Number, either

if TYPE_CHECKING:
    from mottle.hardware.design import Design


class Circuit(Component):
    """The inputs are read in the cycle in which `start` is high and `busy` is low.

    Each mass from h(0) to h(a) then appears for one cycle, with `has_mass`. Once `busy` has
    fallen, `tail` holds their sum.
    """

    def __init__(self, design: Design) -> None:
        self._design = design
        ports = dict.fromkeys(("total", "n", "r", "a"), In(design.count_bits))
        for name, flow in ("first", In), ("mass", Out), ("tail", Out):
            ports[f"{name}_mantissa"] = flow(design.precision)
            ports[f"{name}_exponent"] = flow(signed(design.exponent_bits))
        super().__init__({"start": In(1), "busy": Out(1), "has_mass": Out(1), **ports})

    def number(self, name: str) -> Number:
        return Number(getattr(self, f"{name}_mantissa"), getattr(self, f"{name}_exponent"))

    def elaborate(self, platform: Any) -> Module:
        design, module = self._design, Module()
        units = Arithmetic(module, design.precision, design.exponent_bits)
        begins, first, a = self.start & ~self.busy, units.register(), Signal.like(self.a)
        cycle = Signal(max(design.count_bits, 9) + 1)
        module.d.sync += cycle.eq(cycle + 1)
        with module.If(begins):
            module.d.sync += [cycle.eq(0), a.eq(self.a), self.busy.eq(1)]
            units.assign("sync", first, self.number("first"))

        # Ones before X(0) make the first windows the products that lead from h(0) to h(y - 1).
        ratio_at = 1 + design.depth + design.divider_depth
        ratio = either(cycle < ratio_at, units.one, self._ratios(units, begins))
        window, lag = _sliding_product(units, ratio, design.depth)
        mass, mass_at = self.number("mass"), ratio_at + lag + design.depth - 1
        earlier = either(cycle < mass_at, first, mass)
        units.assign("comb", mass, units.product(earlier, window, design.depth))

        has_more = cycle <= mass_at + a
        module.d.comb += self.has_mass.eq(self.busy & (cycle >= mass_at) & has_more)
        is_summed = self._accumulate(units, begins)
        with module.If(self.busy & ~has_more & is_summed):
            module.d.sync += self.busy.eq(0)
        return module

    def _ratios(self, units: Arithmetic, begins: Any) -> Number:
        """X(j) = (n - j)(r - j) / ((j + 1)(total - n - r + j + 1)), for a new j every cycle."""
        module, design, factors = units.module, self._design, []
        starts = self.n, self.r, 1, self.total - self.n - self.r + 1
        for start, step in zip(starts, (-1, -1, 1, 1), strict=True):
            counter = Signal(design.count_bits)
            module.d.sync += counter.eq(counter + step)
            with module.If(begins):
                module.d.sync += counter.eq(start)
            factors.append(units.converted(counter))
        above, below = (units.product(factors[k], factors[k + 1], design.depth) for k in (0, 2))
        return units.quotient(above, below, design.divider_depth)

    def _accumulate(self, units: Arithmetic, begins: Any) -> Any:
        """Any two of a new mass, a finished sum and the held `tail` enter the adder together.

        So partial sums circulate while masses come, and then merge. It tells when one is left.
        """
        module, depth = units.module, self._design.adder_depth
        mass, held, finished = self.number("mass"), self.number("tail"), units.register()
        in_flight, is_held = Signal(depth), Signal()
        has_sum = in_flight[-1]
        has_two, has_one = self.has_mass & has_sum, self.has_mass ^ has_sum
        newcomer = either(self.has_mass, mass, finished)
        units.assign("comb", finished, units.sum(newcomer, either(has_two, finished, held), depth))
        module.d.sync += in_flight.eq(Cat(has_two | has_one & is_held, in_flight))
        module.d.sync += is_held.eq((is_held ^ has_one) & ~begins)
        with module.If(has_one & ~is_held):
            units.assign("sync", held, newcomer)
        return in_flight == 0


def _sliding_product(units: Arithmetic, stream: Number, depth: int) -> tuple[Number, int]:
    """Of the last `depth` numbers, and how many cycles it lags behind the last of them.

    Doubling gives windows of 1, 2, 4 and 8, and those of the length's binary digits are joined.
    """
    power, power_lag = stream, 0
    joined, lag, length = stream, 0, 0
    for digit in range(depth.bit_length()):
        if digit:
            power = units.product(power, units.delayed(power, 1 << digit - 1), depth)
            power_lag += depth
        if not depth >> digit & 1:
            continue
        if length:  # the power supplies the older numbers, so it may lag by that many more
            meet = max(lag, power_lag - length)
            older = units.delayed(power, meet + length - power_lag)
            joined, lag = (
                units.product(units.delayed(joined, meet - lag), older, depth),
                meet + depth,
            )
        else:
            joined, lag = power, power_lag
        length += 1 << digit
    return joined, lag
