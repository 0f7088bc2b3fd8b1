from .projections import DiscriminantProjection, PrincipalComponents
from .quantization import VectorQuantizer
from .ranking import FeatureRanking
from .rows import Condensing, Editing

__all__ = [
    "Condensing",
    "DiscriminantProjection",
    "Editing",
    "FeatureRanking",
    "PrincipalComponents",
    "VectorQuantizer",
]
