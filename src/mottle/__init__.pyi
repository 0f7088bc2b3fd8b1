from . import (
    cluster,
    compare,
    hardware,
    ink,
    io,
    learn,
    match,
    paint,
    reduce,
    report,
    segment,
    stats,
    table,
)
from .errors import MottleError
from .models import load
from .segment.segmenter import Segmenter

__version__: str
__all__ = [
    "MottleError",
    "Segmenter",
    "cluster",
    "compare",
    "hardware",
    "ink",
    "io",
    "learn",
    "load",
    "match",
    "paint",
    "reduce",
    "report",
    "segment",
    "stats",
    "table",
]
