"""The colours of classes in plots."""

from collections.abc import Sequence
from typing import Any

import matplotlib
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from mottle.report.page import short_label

BLUE, ORANGE = "#0072b2", "#d55e00"

# Okabe and Ito's, which the colour-blind can tell apart.
_FEW = BLUE, ORANGE, "#009e73", "#cc79a7", "#e6b800", "#56b4e9", "#444444"
_MOST_IN_LEGEND = 20


def class_colors(count: int) -> list[Any]:
    choices: Any = (
        _FEW
        if count <= len(_FEW)
        else matplotlib.color_sequences["tab10" if count <= 10 else "tab20"]
    )
    return [choices[k % len(choices)] for k in range(count)]


def add_legend(figure: Figure, names: Sequence[Any], title: Any) -> None:
    if len(names) <= _MOST_IN_LEGEND:
        patches = [Patch(color=color) for color in class_colors(len(names))]
        labels = [short_label(name).replace("_", " _", str(name).startswith("_")) for name in names]
        figure.legend(
            patches, labels, title=short_label(title), loc="outside right upper", frameon=False
        )
