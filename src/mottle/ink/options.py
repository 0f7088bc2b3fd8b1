"""Choices that the command line lists without importing the recogniser."""

from typing import Literal

Method = Literal[
    "elastic",
    "correlation",
    "city-block",
    "minimum-distance",
    "compound-mahalanobis",
    "modified-quadratic",
]
