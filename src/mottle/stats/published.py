"""The critical levels of Li (1984) that need no simulation."""

import numpy as np

from mottle.compute.memory import Doubles
from mottle.errors import MottleError
from mottle.stats.options import Alternative
from mottle.stats.scan import Found
from mottle.stats.simulation import Simulated
from mottle.stats.tails import log_tail, s_statistic

_MOST_TAILS = 10**7
_TIE = 1e-9


def levels_of_s(found: Found, alternative: Alternative, tests: int) -> Simulated:
    """1 - t^tests, where t is S. It treats S as uniform, which it is only with a random U."""
    above = s_statistic(found.n - found.both, found.total, found.n, found.total - found.r)
    below = s_statistic(found.both, found.total, found.n, found.r)
    tail = {"greater": above, "less": below}.get(alternative, 2 * np.minimum(above, below))
    return Simulated(-np.expm1(tests * np.log1p(-tail.clip(max=1 - 1e-15))), tests * tail, 0)


def levels_of_correlation(scores: Doubles, every: Found, alternative: Alternative) -> Simulated:
    """Exact under H04, where the tests are independent: a correlation is linear in the overlap."""
    if len(scores) * len(every.n) > _MOST_TAILS:
        raise MottleError(
            "That is too many pairs for the published law of the correlation; keep fewer, or use "
            "the method permutation."
        )
    total, n, r = every.total, every.n, every.r
    size = total.astype(float)
    mean = n * (r / size.clip(1))
    reach = -scores[:, None] * np.sqrt(n * (size - n) * r * (size - r)) / size.clip(1)
    above = np.exp(log_tail(np.ceil(mean + reach - _TIE), total, n, r))
    below = np.exp(log_tail(np.floor(mean - reach + _TIE), total, n, r, "less"))
    tails = {"greater": above, "less": below}.get(alternative, above + below).clip(max=1 - 1e-15)
    # A column that never varies has the correlation 0.
    tails = np.where(
        (n % total.clip(1)) * (r % total.clip(1)) > 0, tails, tails * (scores >= 0)[:, None]
    )
    return Simulated(-np.expm1(np.log1p(-tails).sum(axis=1)), tails.sum(axis=1), 0)
