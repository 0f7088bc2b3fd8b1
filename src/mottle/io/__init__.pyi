from .folders import find_images, pair_by_stem
from .picture import Picture
from .reading import open_image, read_image
from .tables import read_table, write_table
from .writing import write_image

__all__ = [
    "Picture",
    "find_images",
    "open_image",
    "pair_by_stem",
    "read_image",
    "read_table",
    "write_image",
    "write_table",
]
