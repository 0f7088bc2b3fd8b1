"""The hypergeometric kernel against exact fractions and high-precision arithmetic."""

import itertools
import math
from fractions import Fraction

import mpmath
import numpy as np
import pytest
from scipy import stats

import mottle
from mottle.stats import log_tail, s_statistic

ALTERNATIVES = ["greater", "less", "two-sided"]


def exact(a, total, n, r, alternative):
    ways = [math.comb(n, k) * math.comb(total - n, r - k) for k in range(min(n, r) + 1)]
    own = ways[a] if 0 <= a < len(ways) else 0
    chosen = {
        "greater": ways[max(a, 0) :],
        "less": ways[: max(a + 1, 0)],
        "two-sided": [count for count in ways if count <= own],
    }[alternative]
    p = Fraction(sum(chosen), sum(ways))
    return math.log(p.numerator) - math.log(p.denominator) if p else -math.inf


def from_cells(table, alternative="two-sided"):
    (a, b), (c, d) = table
    return log_tail(a, a + b + c + d, a + b, a + c, alternative)


@pytest.mark.parametrize("method", ["recurrence", "direct"])
@pytest.mark.parametrize("alternative", ALTERNATIVES)
def test_every_small_table_even_an_impossible_one(alternative, method):
    tables = [
        (a, total, n, r)
        for total in range(17)
        for n, r, a in itertools.product(range(total + 1), range(total + 1), range(-1, total + 2))
    ]
    expected = [exact(*table, alternative) for table in tables]
    found = log_tail(*np.transpose(tables), alternative, method)
    np.testing.assert_allclose(found, expected, atol=1e-12)


@pytest.mark.parametrize("alternative", ALTERNATIVES)
@pytest.mark.parametrize("total", [1024, 1026, 1999])
def test_larger_tables_in_the_middle_and_far_out(total, alternative):
    rng = np.random.default_rng(total)
    for trial in range(60):
        n, r = rng.integers(1, total, 2).tolist()
        n = total // 2 if trial % 3 == 0 else n  # symmetric, so that masses tie
        a = int(rng.hypergeometric(n, total - n, r))
        a = int(rng.integers(max(n + r - total, 0), min(n, r) + 1)) if trial % 2 else a
        expected = exact(a, total, n, r, alternative)
        assert log_tail(a, total, n, r, alternative) == pytest.approx(expected, 1e-12, 1e-11)


def test_far_tails_do_not_underflow():
    assert math.exp(log_tail(88_543, 10**6, 177_332, 459_670)) / 5e-298 == pytest.approx(1, 0.1)
    assert log_tail(10_001, 10**7, 10**6, 50_000) == pytest.approx(-2239.77, abs=0.005)


@pytest.mark.parametrize(
    ("table", "p"),
    [
        ([[0, 5], [7, 2]], 0.02098),
        ([[345, 455], [260, 345]], 0.95668),
        ([[22, 0], [0, 102]], 7.175e-25),
        ([[0, 4], [7, 3]], 0.06993),
    ],
)
def test_two_sided_values_that_other_tools_miss(table, p):
    assert math.exp(from_cells(table)) / p == pytest.approx(1, 1e-4)


def precise_upper(a, total, n, r):
    """Euler and Maclaurin's formula, which is exact to many digits when the spread is wide."""
    with mpmath.workdps(45):
        g = mpmath.loggamma
        margins = g(n + 1) + g(total - n + 1) + g(r + 1) + g(total - r + 1) - g(total + 1)

        def log_mass(k):
            return margins - g(k + 1) - g(n - k + 1) - g(r - k + 1) - g(total - n - r + k + 1)

        def ratio(offset):
            return mpmath.exp(log_mass(a + offset) - log_mass(a))

        spread = math.sqrt(n * r * (total - n) * (total - r) / total**3)
        area = mpmath.quad(ratio, [spread * z for z in (0, 0.1, 0.3, 1, 2, 4, 8, 16)])
        return float(log_mass(a) + mpmath.log(area + 0.5 - mpmath.diff(ratio, 0) / 12))


@pytest.mark.parametrize("z", [-2, 0.01, 1, 30])
@pytest.mark.parametrize("total", [2 * 10**10, 10**12])
def test_cells_in_the_billions(total, z):
    n, r = total // 2, total // 3 + 12_345
    a = r // 2 + int(z * math.sqrt(total / 18))
    expected = precise_upper(a, total, n, r)
    assert log_tail(a, total, n, r) == pytest.approx(expected, 1e-10, 1e-10)
    if z > 0:  # the law is symmetric
        found = log_tail(a, total, n, r, "two-sided")
        assert found == pytest.approx(expected + math.log(2), 1e-10, 1e-10)


def test_peizers_approximation_has_its_published_accuracy():
    a, b, c, d = np.meshgrid(*[np.arange(3, 40, 2)] * 4)
    table = a, a + b + c + d + 2, a + b + 1, a + c + 1
    errors = abs(np.exp(log_tail(*table, "less", "peizer")) - stats.hypergeom.cdf(*table))
    assert 1e-5 < errors.max() < 5.05e-4
    far = 9000, 10**5, 20_000, 20_000
    assert log_tail(*far, method="peizer") == pytest.approx(log_tail(*far), 0.01)


def test_s_is_repeatable_and_with_a_seed_uniform():
    assert s_statistic(2, 6, 3, 3) == pytest.approx(0.5 + 0.45 / 2)
    overlaps = np.random.default_rng(0).hypergeometric(3, 3, 3, 20_000)
    assert stats.kstest(s_statistic(overlaps, 6, 3, 3, random_state=1), "uniform").pvalue > 0.01


def test_counts_broadcast_and_may_be_of_any_number_type():
    found = log_tail(np.uint8([[0], [2]]), 10.0, np.uint64([3, 4, 5]), 6)
    np.testing.assert_allclose(found[1], [exact(2, 10, n, 6, "greater") for n in (3, 4, 5)])
    assert log_tail([], 5, 2, 2).shape == (0,)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((1, 10, 11, 2), "do not fit a total of 10"),
        ((1, 10, -1, 2), "do not fit"),
        ((1, -10, 1, 2), "do not fit"),
        ((1.5, 10, 3, 2), "1.5 is not a count"),
        ((np.nan, 10, 3, 2), "nan is not a count"),
        ((1, 10**30, 3, 2), "not a count"),
        ((1, 10, 3, 2, "both"), "no alternative 'both'"),
    ],
)
def test_impossible_input_is_refused(arguments, message):
    with pytest.raises(mottle.MottleError, match=message):
        log_tail(*arguments)
