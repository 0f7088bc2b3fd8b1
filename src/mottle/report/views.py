"""Pictures of a table's rows: projections, densities and decision regions."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.colors import to_rgba_array
from matplotlib.figure import Figure
from sklearn.base import clone

from mottle.compute.memory import Doubles
from mottle.errors import MottleError
from mottle.estimator.calibration import some_rows
from mottle.estimator.schema import learn_schema
from mottle.learn import ParzenDensity
from mottle.reduce import FeatureRanking, PrincipalComponents
from mottle.report.colors import BLUE, add_legend, class_colors
from mottle.report.page import short_label

_PANELS = 6
_MOST_CATEGORIES = 12
_MOST_CURVES = 20
_GRID = 150


class View:
    """A sample of the rows, coloured by a class or a number."""

    def __init__(
        self, features: pd.DataFrame, categorical: Sequence[str], labels: Any, is_classes: bool
    ) -> None:
        self.sample = some_rows(len(features))
        self.features, self.categorical = features.iloc[self.sample], list(categorical)
        self.title, self.names = getattr(labels, "name", ""), None
        self.labels = None if labels is None else np.asarray(labels)[self.sample]
        if is_classes and labels is not None:
            shown = pd.Series(labels).dropna().drop_duplicates()
            self.names = sorted(shown, key=lambda v: (0, v) if np.isreal(v) else (1, str(v)))
            self.labels = pd.Index(self.names).get_indexer(
                pd.Index(np.asarray(self.labels, object))
            )
        self.schema = learn_schema(self.features, self.categorical)
        self.values = self.schema.read(self.features, "")

    @cached_property
    def principal(self) -> Any:
        """None if the rows are all alike."""
        with suppress(MottleError):
            return PrincipalComponents(2, categorical=self.categorical).fit(self.features)
        return None

    @cached_property
    def telling(self) -> list[int]:
        """The columns' places, those that tell most of the class first."""
        if self.names is None or len(np.unique(np.asarray(self.labels))) < 2:
            return []
        ranking = FeatureRanking(_PANELS, categorical=self.categorical)
        return list(ranking.fit(self.features, self.labels).ranking_)

    def projection(self, model: Any, marked: pd.DataFrame | None = None) -> Figure:
        """Through a fitted projection, with some rows `marked`."""
        figure = Figure((7, 4.8), layout="constrained")
        axes = figure.add_subplot()
        dots = self._scatter(axes, _plane(model.transform(self.features)), 14)
        if marked is not None:
            x, y = _plane(model.transform(marked.iloc[some_rows(len(marked))])).T
            axes.scatter(
                x, y, 34, facecolors="none", edgecolors="black", linewidths=0.6, rasterized=True
            )
        shares = zip(model.get_feature_names_out(), model.explained_variance_ratio_, strict=True)
        titles = [*(f"{name} ({share:.0%})" for name, share in shares), "spread out at random"]
        axes.set(xlabel=titles[0], ylabel=titles[1])
        if self.names is not None:
            add_legend(figure, self.names, self.title)
        elif self.labels is not None:
            figure.colorbar(dots, label=short_label(self.title))
        return figure

    def densities(self) -> Figure:
        figure, panels = self._panels(min(len(self.telling), _PANELS), 2.3)
        colors, labels = class_colors(len(self.names or ())), np.asarray(self.labels)
        for axes, place in zip(panels, self.telling, strict=False):
            column, levels = self.values[:, place], self.schema.levels[place]
            known = ~np.isnan(column)
            shown = [k for k in np.unique(labels[known]) if k >= 0][:_MOST_CURVES]
            parts = [(column[known & (labels == k)], colors[k]) for k in shown]
            axes.set(xlabel=short_label(self.schema.names[place]), yticks=[])
            axes.spines["left"].set_visible(False)
            values = np.unique(column[known])
            if levels or len(values) <= 6:
                common = pd.Series(column[known]).value_counts().index[:_MOST_CATEGORIES]
                values = np.sort(common.to_numpy())
                names = [levels[int(v)] if levels else f"{v:g}" for v in values]
                _shares(axes, parts, values, names)
            else:
                _curves(axes, parts, column[known])
        return figure

    def regions(self, estimators: Mapping[str, Any]) -> Figure:
        """Each method, fitted again to a plane that can be drawn."""
        numeric = [
            place
            for place in self.telling[:3]
            if not self.schema.levels[place] and len(np.unique(self.values[:, place])) > 10
        ]
        if len(numeric) >= 2:
            plane, titles = self.values[:, numeric[:2]], [self.schema.names[p] for p in numeric]
        else:
            plane, titles = _plane(self.principal.transform(self.features)), ["pc1", "pc2"]
        xs, ys = (np.linspace(*_span(column), _GRID) for column in plane.T)
        grid = np.stack(np.meshgrid(xs, ys), -1).reshape(-1, 2)
        colors = to_rgba_array([*class_colors(len(self.names or ())), "white"], 0.22)
        figure, panels = self._panels(min(len(estimators), _PANELS), 3.0)
        for axes, (name, estimator) in zip(panels, estimators.items(), strict=False):
            model = clone(estimator).set_params(categorical=None)
            model.set_params(
                **({"priors": "observed"} if np.ndim(getattr(model, "priors", "")) else {})
            )
            chosen = model.fit(plane, self.labels).predict(grid).reshape(_GRID, _GRID)
            extent = xs[0], xs[-1], ys[0], ys[-1]
            axes.imshow(colors[chosen], origin="lower", extent=extent, aspect="auto")
            self._scatter(axes, plane, 6)
            axes.set(title=name, xlabel=short_label(titles[0]), ylabel=short_label(titles[1]))
            axes.set(xlim=extent[:2], ylim=extent[2:])
        return figure

    def _panels(self, count: int, height: float) -> tuple[Figure, list[Any]]:
        rows, columns = -(-count // 3), min(count, 3)
        scale = 1.5 if count == 1 else 1
        figure = Figure((1.2 + 2.9 * columns * scale, height * rows * scale), layout="constrained")
        add_legend(figure, self.names or (), self.title)
        return figure, [figure.add_subplot(rows, columns, k + 1) for k in range(count)]

    def _scatter(self, axes: Any, plane: Doubles, size: float) -> Any:
        colors: Any = BLUE if self.labels is None else self.labels
        if self.names is not None:
            colors = to_rgba_array([*class_colors(len(self.names)), "0.75"])[self.labels]
        return axes.scatter(*plane.T, size, colors, alpha=0.8, linewidths=0, rasterized=True)


def _plane(places: Doubles) -> Doubles:
    """A single direction gets a second one of noise, so that its points can be told apart."""
    noise = np.random.default_rng(0).random((len(places), 1))
    return np.hstack([places, noise])[:, :2]


def _span(column: Doubles) -> tuple[float, float]:
    """Without the far outliers, which would squeeze all else into a corner."""
    low, inner_low, inner_high, high = np.nanquantile(column, [0, 0.02, 0.98, 1])
    reach = (inner_high - inner_low) or (high - low) or max(abs(low), 1)
    return max(low, inner_low - reach / 2) - reach / 20, min(
        high, inner_high + reach / 2
    ) + reach / 20


def _shares(axes: Any, parts: list[tuple[Doubles, Any]], values: Doubles, names: list[str]) -> None:
    width = 0.8 / max(len(parts), 1)
    for k, (part, color) in enumerate(parts):
        places = np.arange(len(values)) - 0.4 + (k + 0.5) * width
        axes.bar(places, (part[:, None] == values).mean(axis=0), width, color=color)
    slant = {"rotation": 40, "ha": "right"} if sum(map(len, names)) > 24 else {}
    axes.set_xticks(range(len(names)), [short_label(name, 14) for name in names], **slant)


def _curves(axes: Any, parts: list[tuple[Doubles, Any]], column: Doubles) -> None:
    xs = np.linspace(*_span(column), 200)
    for part, color in parts:
        # Silverman's width: rounded values would make the likeliest one a row of spikes.
        spread = min(part.std(), np.ptp(np.quantile(part, [0.25, 0.75])) / 1.34)
        width = float(
            np.clip(max(0.9 * spread * len(part) ** -0.2, np.ptp(xs) / 60), 1e-100, 1e100)
        )
        heights = np.exp(ParzenDensity(width).fit(part[:, None]).score_samples(xs[:, None]))
        axes.plot(xs, heights, color=color, linewidth=1.3)
        axes.fill_between(xs, heights, color=color, alpha=0.12, linewidth=0)
    axes.set_ylim(bottom=0)
