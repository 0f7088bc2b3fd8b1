"""Made-up tables."""

import numpy as np
import pandas as pd


def plants(rows=90, seed=0):
    """Three species that differ in height and width, with a category and a column of noise."""
    rng = np.random.default_rng(seed)
    kind = np.arange(rows) % 3
    return pd.DataFrame(
        {
            "height": (10 + 8 * (kind == 1) + rng.normal(size=rows)).round(2),
            "width": (0.3 + 0.16 * (kind == 2) + 0.02 * rng.normal(size=rows)).round(4),
            "soil": rng.choice(["clay", "loam", "sand"], rows),
            "rain": rng.normal(600, 90, rows).round(1),
            "species": np.array(["fern", "reed", "sedge"])[kind],
        }
    )


def blobs(rows=150, axes=4, classes=3, apart=1.5, seed=0):
    """Overlapping classes of unequal spread and size."""
    rng = np.random.default_rng(seed)
    shares = np.arange(classes) + 2
    y = rng.choice(classes, rows, p=shares / shares.sum())
    centers = apart * rng.normal(size=(classes, axes))
    return centers[y] + rng.normal(size=(rows, axes)) * (0.7 + 0.3 * y[:, None]), y
