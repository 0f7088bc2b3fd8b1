from .fuzzy import FuzzyCMeans
from .hierarchy import HierarchicalClustering
from .isodata import Isodata
from .kmeans import DivisiveClustering, KMeans

__all__ = ["DivisiveClustering", "FuzzyCMeans", "HierarchicalClustering", "Isodata", "KMeans"]
