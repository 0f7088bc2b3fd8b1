"""Figures of similarity as rows of text."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

_COLUMNS = {
    "score": ("score", ".4f"),
    "unaligned": ("unaligned", ".4f"),
    "to_previous": ("to previous", ".4f"),
    "elsewhere": ("elsewhere", ".4f"),
    "brightening": ("brightening", "+.3g"),
    "slope": ("slope", ".4g"),
    "offset": ("offset", ".4g"),
    "r_squared": ("R²", ".4f"),
    "mse": ("MSE", ".5g"),
    "psnr": ("PSNR", ".2f"),
    "ssim": ("SSIM", ".4f"),
    "quality": ("quality", ".4f"),
    "residual": ("residual", ".2f"),
}


def figures_table(title: str, rows: Iterable[tuple[str, Mapping[str, Any]]]) -> list[list[str]]:
    """A header and the rows, without empty columns. Offsets are averaged over channels."""
    table = [[title, *(heading for heading, _ in _COLUMNS.values())]]
    for name, figures in rows:
        table.append(
            [name, *(_cell(figures.get(key), style) for key, (_, style) in _COLUMNS.items())]
        )
    used = [k for k in range(len(table[0])) if k < 2 or any(row[k] != "-" for row in table[1:])]
    return [[row[k] for k in used] for row in table]


def _cell(value: Any, style: str) -> str:
    return "-" if value is None or np.isnan(value).any() else format(np.mean(value), style)
