"""How good predictions are, and how well that is known."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import ndtri

from mottle.compute.memory import Doubles, Indices

_Z = 1.959964  # for 95%


class Outcome(NamedTuple):
    """Predictions beside the truth. Classes are places in `classes`, and -1 is none of them."""

    truth: NDArray[Any]
    predicted: NDArray[Any]
    classes: NDArray[Any] | None
    groups: Indices | None = None

    def losses(self) -> Doubles:
        """Each row's squared error, or 1 if its class is wrong."""
        if self.classes is None:
            return np.asarray((self.predicted - self.truth) ** 2)
        return np.asarray((self.predicted != self.truth) | (self.truth < 0), float)

    def figures(self) -> dict[str, float]:
        """Accuracy or root mean square error, with its 95% interval, and a second opinion."""
        losses = self.losses()
        loss, error = float(losses.mean()), _standard_error(losses, self.groups)
        if self.classes is None:
            factor = np.exp(_Z * error / (2 * loss)) if loss else 1.0
            rmse, spread = loss**0.5, float(self.truth.var())
            r2 = 1 - loss / spread if spread else float(loss == 0)
            return {"rmse": rmse, "low": rmse / factor, "high": rmse * factor, "r2": r2}
        # Wilson's interval, on as many independent rows as the groups are worth.
        rows: float = len(losses)
        if self.groups is not None:
            rows = min(loss * (1 - loss) / error**2, rows) if error else len(set(self.groups))
        middle = (1 - loss + _Z**2 / (2 * rows)) / (1 + _Z**2 / rows)
        reach = _Z * np.sqrt(loss * (1 - loss) / rows + (_Z / (2 * rows)) ** 2) / (1 + _Z**2 / rows)
        low, high = np.clip([middle - reach, middle + reach], 0, 1).tolist()
        balanced = 1 - float(pd.Series(losses).groupby(self.truth).mean().mean())
        return {"accuracy": 1 - loss, "low": low, "high": high, "balanced": balanced}

    def is_worse_than(self, other: Outcome, tries: int = 1) -> bool:
        """By a paired test on the same rows, allowing for `other` being the best of some tries."""
        differences = self.losses() - other.losses()
        needed = -ndtri(0.025 / tries) * _standard_error(differences, self.groups)
        return bool(differences.mean() > needed)

    def confusion(self) -> pd.DataFrame:
        """Rows are the true classes, and columns the predicted ones."""
        assert self.classes is not None
        size, names = len(self.classes) + 1, list(map(str, self.classes))
        cells = np.bincount(self.truth % size * size + self.predicted % size, minlength=size**2)
        table = pd.DataFrame(cells.reshape(size, -1), [*names, "(other)"], [*names, "(rejected)"])
        rows, columns = (size - (side.min() >= 0) for side in (self.truth, self.predicted))
        return table.iloc[:rows, :columns]

    def in_words(self) -> str:
        """The `figures`, as a phrase."""
        f = self.figures()
        if self.classes is None:
            interval = f"95% interval {amount(f['low'])} to {amount(f['high'])}"
            return f"a typical error (RMSE) of {amount(f['rmse'])} ({interval}; R² {f['r2']:z.2f})"
        rejected = (self.predicted < 0).mean()
        rest = f", and {percent(rejected)} rejected" if rejected else ""
        interval = f"95% interval {percent(f['low'])} to {percent(f['high'])}"
        return f"{percent(f['accuracy'])} of rows right ({interval}){rest}"


def percent(share: float) -> str:
    """Only all is 100%, and only none is 0%."""
    return f"{share if min(share, 1 - share) < 1e-12 else np.clip(share, 0.001, 0.999):.1%}"


def amount(value: float) -> str:
    return f"{value:,.0f}" if 100 <= value < 1e12 else f"{value:#.3g}"


def _standard_error(values: Doubles, groups: Indices | None) -> float:
    """Of the mean. A group's rows may be alike, so groups are the units."""
    sums = values - values.mean()
    if groups is not None:
        sums = np.bincount(pd.factorize(groups)[0], sums)
    scale = float(np.abs(sums).max()) or 1.0
    units = len(sums) / max(len(sums) - 1, 1)
    return float(scale * np.sqrt(units * ((sums / scale) ** 2).sum()) / len(values))
