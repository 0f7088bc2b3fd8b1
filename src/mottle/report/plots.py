"""Plots of scores, errors and hierarchies."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter
from scipy.cluster.hierarchy import dendrogram

from mottle.compute.memory import Doubles
from mottle.estimator.calibration import some_rows
from mottle.report.colors import BLUE, ORANGE
from mottle.report.page import short_label
from mottle.table.ranking import Ranking
from mottle.table.scores import Outcome

_MOST_BARS = _MOST_CELLS = 30
_MOST_LEAVES = 60


def _axes(width: float, height: float) -> tuple[Figure, Any]:
    figure = Figure((width, height), layout="constrained")
    return figure, figure.add_subplot()


def intervals(ranking: Ranking) -> Figure:
    table, is_classes = ranking.table, ranking.task.kind == "classes"
    measure = "accuracy" if is_classes else "rmse"
    figure, axes = _axes(7, 0.9 + 0.2 * len(table))
    colors, lines = np.where(table["ties_best"], BLUE, "0.55"), np.arange(len(table))
    axes.hlines(lines, table["low"], table["high"], colors)
    axes.scatter(table[measure], lines, 20, colors, zorder=3, clip_on=False)
    axes.axvline(ranking.baseline.figures()[measure], color=ORANGE, linestyle="--", linewidth=1)
    axes.set_yticks(lines, table["method"])
    axes.set(ylim=(len(table) - 0.5, -0.5), xlabel="accuracy" if is_classes else "RMSE")
    if is_classes:
        axes.xaxis.set_major_formatter(PercentFormatter(1))
    return figure


def count_grid(counts: pd.DataFrame, rows: str, columns: str) -> Figure:
    """Shaded by the share of each row."""
    values = counts.to_numpy()
    cell = min(0.5, 7 / max(values.shape))
    figure, axes = _axes(2.2 + cell * values.shape[1], 1.6 + cell * values.shape[0])
    shares = values / np.maximum(values.sum(axis=1, keepdims=True), 1)
    axes.imshow(shares, "Blues", vmin=0, vmax=1)
    axes.set(xlabel=short_label(columns), ylabel=short_label(rows), xticks=[], yticks=[])
    axes.spines[:].set_visible(False)
    if max(values.shape) <= _MOST_CELLS:
        labels = list(map(short_label, counts.columns))
        slant = {"rotation": 45, "ha": "right"} if max(map(len, labels)) > 4 else {}
        axes.set_xticks(range(len(labels)), labels, **slant)
        axes.set_yticks(range(len(values)), list(map(short_label, counts.index)))
        for y, x in np.argwhere(values):
            color = "white" if shares[y, x] > 0.55 else "black"
            axes.text(
                x, y, values[y, x], ha="center", va="center", color=color, size=min(9, 26 * cell)
            )
    return figure


def against_truth(outcome: Outcome, name: Any) -> Figure:
    figure, axes = _axes(4.8, 4.4)
    sample = some_rows(len(outcome.truth))
    truth, predicted = outcome.truth[sample], outcome.predicted[sample]
    axes.scatter(truth, predicted, 9, BLUE, alpha=0.5, linewidths=0, rasterized=True)
    axes.axline((truth[0], truth[0]), slope=1, color="0.5", linewidth=1)
    axes.set(xlabel=short_label(name), ylabel="predicted")
    return figure


def bars(names: Sequence[Any], values: Sequence[float], marked: Any, label: str) -> Figure:
    count = min(len(names), _MOST_BARS)
    figure, axes = _axes(6, 0.8 + 0.22 * count)
    colors = np.where(np.broadcast_to(marked, len(names)), BLUE, "0.7")
    axes.barh(range(count), values[:count], color=colors[:count])
    axes.set_yticks(range(count), list(map(short_label, names[:count])))
    axes.set(ylim=(count - 0.5, -0.5), xlabel=label)
    return figure


def histogram(values: Any, label: Any) -> Figure:
    figure, axes = _axes(6, 2.6)
    low, high = float(np.min(values)), float(np.max(values))
    slack = 1e-6 * max(abs(low), abs(high), 1)
    axes.hist(values, 30, range=(low - slack, high + slack), color=BLUE)
    axes.set(xlabel=short_label(label), ylabel="rows")
    return figure


def hierarchy(merges: Doubles, clusters: int | None) -> Figure:
    figure, axes = _axes(9, 3.6)
    dendrogram(
        merges,
        _MOST_LEAVES,
        "lastp",
        link_color_func=lambda _: BLUE,
        leaf_font_size=7,
        leaf_rotation=90,
        leaf_label_func=lambda k: _leaf_size(merges, k),
        ax=axes,
    )
    if clusters and 1 < clusters <= len(merges):
        cut = merges[len(merges) - clusters : len(merges) - clusters + 2, 2].mean()
        axes.axhline(cut, color=ORANGE, linestyle="--", linewidth=1)
    axes.set(xlabel="rows in each branch", ylabel="distance")
    return figure


def _leaf_size(merges: Doubles, node: int) -> str:
    return "1" if node <= len(merges) else f"{merges[node - len(merges) - 1, 3]:.0f}"
