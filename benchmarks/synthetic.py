"""Kinds of image that the public sets lack, made from photographs that scikit-image installs.

Each set is three scribbled images and five to score, like `protocol.load`'s.
"""

import numpy as np
import tifffile
from PIL import Image, ImageDraw
from scipy import ndimage
from skimage import data, morphology

SIDE, TILE = 448, 512


def field(rng, size):
    smooth = ndimage.gaussian_filter(rng.normal(size=(SIDE, SIDE)), size)
    return smooth / smooth.std()


def crop(rng, photograph):
    y, x = (rng.integers(length - SIDE + 1) for length in photograph.shape[:2])
    return np.rot90(photograph[y : y + SIDE, x : x + SIDE], rng.integers(4)).astype(float)


def cracks(rng):
    """Wandering dark lines, one to three pixels wide, over gravel or grass."""
    canvas = Image.new("L", (SIDE, SIDE))
    for _ in range(3):
        turns = rng.uniform(0, 6.3) + rng.normal(0, 0.25, 70).cumsum()
        points = rng.uniform(100, 350, 2) + 6 * np.c_[np.cos(turns), np.sin(turns)].cumsum(axis=0)
        ImageDraw.Draw(canvas).line(points.ravel().tolist(), 1, int(rng.integers(1, 4)))
    crack = np.array(canvas)
    ground = 70 + 0.55 * crop(rng, rng.choice([data.gravel, data.grass])())
    return ground * (1 - 0.5 * ndimage.gaussian_filter(crack / 1, 0.6)), crack + 1


def rare(rng):
    """Small bright and dark specks, each about 0.3% of a picture of the moon."""
    truth = np.ones((SIDE, SIDE), np.uint8)
    for value in 2, 3:
        centres = rng.random(truth.shape) < 1.2e-4
        truth[ndimage.binary_dilation(centres, morphology.disk(3))] = value
    specks = ndimage.gaussian_filter(np.array([0, 0, 16.0, -16.0])[truth], 1)
    return crop(rng, data.moon()) + specks + rng.normal(0, 5, truth.shape), truth


def colour(rng):
    """Five tints over one photograph's shading, in patches of very different sizes."""
    truth = np.argmax([field(rng, rng.choice([4, 10, 30])) for _ in range(5)], axis=0)
    tints = np.array([[1, 1, 1], [1.12, 1, 0.9], [0.9, 1.1, 0.9], [0.9, 1, 1.14], [1.1, 1.1, 0.8]])
    shading = 50 + 0.6 * crop(rng, data.camera())
    image = shading[..., None] * ndimage.gaussian_filter(tints[truth], (0.7, 0.7, 0))
    return image + rng.normal(0, 4, image.shape), truth + 1


def lighting(rng):
    """Pale grains on brick, under an exposure, a tint and a gradient that change every time."""
    grain = field(rng, 7) > rng.uniform(0.3, 1.2)
    surface = np.where(grain, 120 + 0.25 * crop(rng, data.gravel()), crop(rng, data.brick()))
    light = rng.uniform(0.45, 1.3) * np.exp(0.2 * field(rng, 90))
    image = (surface * light)[..., None] * rng.uniform(0.85, 1.15, 3)
    return image + rng.normal(0, 3, image.shape), grain + 1


def sizes(rng):
    """Three grey phases whose grains are from 5 to 100 pixels across, depending on the image."""
    size = rng.choice([3, 6, 12, 25, 50])
    truth = np.argmax([field(rng, size) for _ in range(3)], axis=0)
    return ndimage.gaussian_filter(80 + 35.0 * truth, 0.8) + rng.normal(
        0, 9, truth.shape
    ), truth + 1


def scribble(rng, truth):
    """Short strokes along the middle of each class's regions, on about 2% of the pixels."""
    strokes = np.zeros_like(truth)
    for value in np.unique(truth):
        inside = truth == value
        middle = ndimage.binary_dilation(morphology.skeletonize(inside)) & inside
        wanted = min(0.02 * truth.size / truth.max(), inside.sum() / 3)
        for y, x in rng.permutation(np.argwhere(middle)):
            near = np.s_[max(y - 14, 0) : y + 14, max(x - 14, 0) : x + 14]
            strokes[near][middle[near]] = value
            if (strokes == value).sum() >= wanted:
                break
    return strokes


def load(make, seed):
    rng = np.random.default_rng(seed)
    made = [make(rng) for _ in range(8)]
    images = [np.ascontiguousarray(image.clip(0, 255), np.uint8) for image, _ in made]
    truths = [truth.astype(np.uint8) for _, truth in made]
    return images[:3], [scribble(rng, truth) for truth in truths[:3]], images[3:], truths[3:]


def write_slide(path, tiles, side):
    """A compressed, tiled TIFF without a pyramid, of some squares over and over."""
    count = -(-side // TILE)
    tifffile.imwrite(
        path,
        (tiles[(7 * y + x) % len(tiles)] for y, x in np.ndindex(count, count)),
        shape=(side, side),
        dtype=tiles[0].dtype,
        tile=(TILE, TILE),
        compression="zlib",
        compressionargs={"level": 1},
        bigtiff=True,
    )
    return path


KINDS = (cracks, rare, colour, lighting, sizes)
