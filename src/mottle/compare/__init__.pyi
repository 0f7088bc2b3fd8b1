from .alignment import Alignment, align
from .compression import Compression, compress
from .perceived import quality
from .point_tables import read_points
from .scores import Similarity, similarity
from .visits import Series, Visit, follow

__all__ = [
    "Alignment",
    "Compression",
    "Series",
    "Similarity",
    "Visit",
    "align",
    "compress",
    "follow",
    "quality",
    "read_points",
    "similarity",
]
