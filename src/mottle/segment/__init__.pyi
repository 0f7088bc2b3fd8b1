from .batch import segment_files
from .demo import run_demo
from .drawing import overlay
from .evaluation import Evaluation, evaluate
from .objects import Measurements, measure
from .regions import UnknownRegions, unknown_regions
from .segmenter import Segmenter
from .suggestions import where_to_paint

__all__ = [
    "Evaluation",
    "Measurements",
    "Segmenter",
    "UnknownRegions",
    "evaluate",
    "measure",
    "overlay",
    "run_demo",
    "segment_files",
    "unknown_regions",
    "where_to_paint",
]
