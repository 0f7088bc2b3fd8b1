from .drawing import draw
from .finding import Match, find
from .maps import (
    agreeing_points,
    binarize,
    estimate_noise,
    rank_of,
    score_map,
    simulate,
    subtemplate,
)
from .nulls import independent_null
from .statistics import BinaryModel, Noise

__all__ = [
    "BinaryModel",
    "Match",
    "Noise",
    "agreeing_points",
    "binarize",
    "draw",
    "estimate_noise",
    "find",
    "independent_null",
    "rank_of",
    "score_map",
    "simulate",
    "subtemplate",
]
