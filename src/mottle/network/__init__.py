"""A small classifying network: its weights and its training. It knows nothing of images."""

from mottle.network.training import train
from mottle.network.weights import Network

__all__ = ["Network", "train"]
