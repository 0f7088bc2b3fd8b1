"""Reading and writing files."""

from mottle.io.folders import find_images, pair_by_stem
from mottle.io.picture import Picture
from mottle.io.reading import read_image

__all__ = ["Picture", "find_images", "pair_by_stem", "read_image"]
