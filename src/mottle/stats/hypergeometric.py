"""The hypergeometric law in log space, for kernels. Every exact test ends here.

Of `total` rows, `n` have one property and `r` another; X is the number that have both.
"""

import math

import numpy as np

from mottle.compute.jit import inlined, subroutine
from mottle.compute.vectors import WIDE_LANES, lane_of, wide_lane_numbers

GREATER, LESS, TWO_SIDED = range(3)
RECURRENCE, DIRECT, PEIZER = range(3)

_ERROR = 1e-12  # the most of a sum that is left off
# Differences of log factorials lose digits as they grow, so they serve only small tables.
_LOG_FACTORIALS = np.array([math.lgamma(k + 1) for k in range(1025)])


def _tabulate_stirling_rests(count: int) -> np.ndarray:
    k = np.arange(1.0, count)
    series = np.log(2 * np.pi * k) / 2 + 1 / (12 * k) - 1 / (360 * k**3) + 1 / (1260 * k**5)
    series[:40] = _LOG_FACTORIALS[1:41] - k[:40] * np.log(k[:40]) + k[:40]
    return np.append(0.0, series)


_STIRLING_RESTS = _tabulate_stirling_rests(2**14)


@inlined
def _stirling_rest(k: int) -> float:
    """ln k! - (k ln k - k)."""
    if k < len(_STIRLING_RESTS):
        return float(_STIRLING_RESTS[k])
    return 0.5 * math.log(2 * math.pi * k) + 1 / (12.0 * k)


@inlined
def _cell_cost(count: int, expected: float, excess: float) -> float:
    """ln count! less what cancels against the margins; `excess` is `count - expected`."""
    if count == 0:
        return expected
    v = excess / (count + expected)
    if abs(v) > 0.1:
        return _stirling_rest(count) + count * math.log(count / expected) - excess
    # The same as a series, because near the mean those terms cancel (Loader, 2000).
    w = v * v
    series = 1 / 9 + w * (1 / 11 + w * (1 / 13 + w / 15))
    series = 1 / 3 + w * (1 / 5 + w * (1 / 7 + w * series))
    return _stirling_rest(count) + v * (excess + 2 * count * w * series)


@inlined
def _excess(a: int, total: int, n: int, r: int) -> float:
    """a - n r / total, to full precision even where n r overflows."""
    whole = int(float(n) * r / total)
    # Both products wrap around, but their difference is small and so comes out right.
    rest = np.int64(np.uint64(n) * np.uint64(r) - np.uint64(whole) * np.uint64(total))
    return float((a - whole) - rest / total)


@subroutine
def log_mass(a: int, total: int, n: int, r: int) -> float:
    """ln P(X = a), for a possible a and margins that are neither empty nor full."""
    b, c, d, m, s = n - a, r - a, total - n - r + a, total - n, total - r
    if total < len(_LOG_FACTORIALS):
        f = _LOG_FACTORIALS
        return float((f[n] + f[m]) + (f[r] + f[s]) - f[total] - ((f[a] + f[d]) + (f[b] + f[c])))
    excess, n_share, m_share = _excess(a, total, n, r), n / total, m / total
    margins = _stirling_rest(n) + _stirling_rest(m) + _stirling_rest(r) + _stirling_rest(s)
    cells = _cell_cost(a, n_share * r, excess) + _cell_cost(d, m_share * s, excess)
    cells += _cell_cost(b, n_share * s, -excess) + _cell_cost(c, m_share * r, -excess)
    return margins - _stirling_rest(total) - cells


@inlined
def mode_of(total: int, n: int, r: int) -> int:
    mode = -math.ceil(_excess(0, total + 2, n + 1, r + 1))
    return min(max(mode, n + r - total, 0), n, r)


@inlined
def _falling_sum(a: int, total: int, n: int, r: int) -> float:
    """P(X >= a) / P(X = a), for an a from which the masses fall."""
    # Each lane takes four ratios h(j + 1) / h(j), over one denominator.
    j = wide_lane_numbers() * 4.0 + float(a)
    term = result = 1.0
    # The terms after a small one add up to less than it times the spread, which is under √a.
    negligible = _ERROR / math.sqrt(a + 1.0)
    while term > negligible * result:
        b, c, low, d = float(n) - j, float(r) - j, j + 1.0, j + float(total - n - r + 1)
        up1, up2, up3, up4 = b * c, (b - 1) * (c - 1), (b - 2) * (c - 2), (b - 3) * (c - 3)
        down2, down3, down4 = (low + 1) * (d + 1), (low + 2) * (d + 2), (low + 3) * (d + 3)
        last_two, first_two = down3 * down4, up1 * up2
        inverse = 1.0 / (low * d * down2 * last_two)
        sums = (up1 * (down2 + up2) * last_two + first_two * up3 * (down4 + up4)) * inverse
        products = first_two * (up3 * up4) * inverse
        # The ratio at the end of the support is 0, which zeroes all that follow.
        for lane in range(WIDE_LANES):
            result += term * lane_of(sums, lane)
            term *= lane_of(products, lane)
        j = j + 4.0 * WIDE_LANES
    return result


@inlined
def log_add(x: float, y: float) -> float:
    high = max(x, y)
    return high if min(x, y) == -math.inf else high + math.log1p(math.exp(min(x, y) - high))


@inlined
def _log_peizer_upper(a: int, total: int, n: int, r: int) -> float:
    """Peizer's normal approximation to P(X <= a - 1), turned into ln P(X >= a)."""
    m, s = total - n, total - r
    excess = _excess(a, total, n, r) - 0.5
    cells = a - 0.5, n - a + 0.5, r - a + 0.5, total - n - r + a - 0.5
    rows, columns = (n, n, m, m), (r, s, r, s)
    deviance, falling, rising = 0.0, 1.0, 1.0
    for i in range(4):
        diagonal = i == 0 or i == 3
        expected = rows[i] / total * columns[i]
        deviance += 2 * cells[i] * math.log1p((excess if diagonal else -excess) / expected)
        adjusted = cells[i] + 1 / 6 + 0.02 / (cells[i] + 0.5)
        adjusted += 0.01 / (rows[i] + 1) + 0.01 / (columns[i] + 1)
        falling *= adjusted if diagonal else 1.0
        rising *= 1.0 if diagonal else adjusted
    margins = float(m) * n * r * s
    ratio = deviance / (excess * total) ** 2 if abs(excess) > 1e-5 else total / margins
    padded = (m + 1 / 6) * (n + 1 / 6) * (r + 1 / 6) * (s + 1 / 6)
    z = (falling - rising) * math.sqrt(abs(ratio) * margins * (total - 1 / 6) / (padded * total))
    if z < 35:
        return math.log(0.5 * math.erfc(z / math.sqrt(2)))
    return -z * z / 2 - math.log(z * math.sqrt(2 * math.pi)) + math.log1p((3 / z**2 - 1) / z**2)


@subroutine
def log_upper(a: int, total: int, n: int, r: int, method: int) -> float:
    if a <= max(n + r - total, 0):
        return 0.0
    if a > min(n, r):
        return -math.inf
    if method == PEIZER:
        return _log_peizer_upper(a, total, n, r)
    if method == DIRECT:
        result = -math.inf
        for k in range(min(n, r), a - 1, -1):
            result = log_add(result, log_mass(k, total, n, r))
        return min(result, 0.0)
    if float(a) * total >= float(n) * r:
        return log_mass(a, total, n, r) + math.log(_falling_sum(a, total, n, r))
    # Sum the other tail, which is the shorter and keeps the digits of a probability near 1.
    other = _falling_sum(n - a + 1, total, n, total - r)
    return math.log1p(-math.exp(log_mass(a - 1, total, n, r)) * other)


@inlined
def tie_tolerance(log_of_mass: float) -> float:
    """Two log masses this close are equal but for rounding."""
    return 2e-11 + 1e-13 * abs(log_of_mass)


@inlined
def _log_two_sided(a: int, total: int, n: int, r: int, method: int) -> float:
    if a < max(n + r - total, 0) or a > min(n, r):
        return -math.inf
    mode = mode_of(total, n, r)
    if a == mode:
        return 0.0
    if a > mode:  # count the other column's zeros instead, which puts a below the mode
        a, r, mode = n - a, total - r, n - mode
    level = log_mass(a, total, n, r)
    level += tie_tolerance(level)
    # Find the first overlap from the mode on that is no likelier than a. It lies near a's mirror
    # image, so step out from there in growing strides, and bisect once it is bracketed.
    likelier, rarer = mode - 1, min(n, r) + 1
    probe, stride = int(2 * (float(n) * r / total) - a + 0.5), 1
    while rarer - likelier > 1:
        if not likelier < probe < rarer:
            probe = (likelier + rarer) // 2
        if log_mass(probe, total, n, r) <= level:
            rarer, probe = probe, probe - stride
        else:
            likelier, probe = probe, probe + stride
        stride = min(2 * stride, total)
    if rarer <= a + 1:
        return 0.0
    lower = log_upper(n - a, total, n, total - r, method)
    return min(log_add(lower, log_upper(rarer, total, n, r, method)), 0.0)


@subroutine
def log_p(a: int, total: int, n: int, r: int, alternative: int, method: int) -> float:
    if alternative == GREATER:
        return log_upper(a, total, n, r, method)
    if alternative == LESS:
        return log_upper(n - a, total, n, total - r, method)
    return _log_two_sided(a, total, n, r, method)
