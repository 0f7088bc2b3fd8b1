from .building import read_examples, save_without_loss
from .files import read_samples
from .graphs import haar_approximation, xy_graphs
from .pad import Pad
from .recognizer import Reading, Recognizer
from .strokes import Sample

__all__ = [
    "Pad",
    "Reading",
    "Recognizer",
    "Sample",
    "haar_approximation",
    "read_examples",
    "read_samples",
    "save_without_loss",
    "xy_graphs",
]
