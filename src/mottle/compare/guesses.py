"""Rough guesses at where one image lies in another, from the cheapest to the most searching."""

import functools
import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import cv2
import numpy as np

from mottle.compare.pyramid import Pyramid, detail, resampled
from mottle.compare.transforms import Matrix, distances, moved, scale_of, through, turning
from mottle.compute.memory import Floats
from mottle.compute.threads import run_all

# The smaller image is searched at about this size, where these steps move its edge by two pixels.
_COARSE, _ANGLE_STEP, _SCALE_STEP = 48, math.radians(10), 2 ** (1 / 5)
_FINE = 160  # for shifts alone, which may leave little overlap
_LARGEST_SHIFTED, _LARGEST_TURNED = 1500, 200  # of the larger image
_CORNER_SIZE, _KEYPOINT_SIZE = 256, 640


class Guess(NamedTuple):
    matrix: Matrix  # from the moving image to the fixed
    sign: float  # -1 if one is the other's negative
    strength: float
    is_close: bool  # enough to skip the coarsest fit


def likely_scales(fixed: Pyramid, moving: Pyramid) -> list[float]:
    """The images may have one pixel size, or show one field, or state their pixels' sizes."""
    scales = [1.0]
    (size, unit), (other_size, other_unit) = fixed.pixel, moving.pixel
    stated = other_size / size if size and other_size and unit == other_unit else 1
    for scale in fixed.size / moving.size, stated:
        if all(abs(math.log(scale / other)) > 0.02 for other in scales):
            scales.append(scale)
    return scales


def shifted(fixed: Pyramid, moving: Pyramid) -> list[Guess]:
    scales = likely_scales(fixed, moving)
    found = [g for s in scales for g in _search(fixed, moving, s, [0], _FINE, _LARGEST_SHIFTED)]
    ratios = np.divide(fixed.shape, moving.shape)[::-1]
    if 1.1 < ratios.max() / ratios.min() < 4:  # one field, resized to other proportions
        found.append(Guess(through(np.diag(ratios), -0.5, -0.5), 1, 0, False))
    return found


def tilted(fixed: Pyramid, moving: Pyramid) -> list[Guess]:
    scales = [s * _SCALE_STEP**k for s in likely_scales(fixed, moving) for k in (-1, 0, 1)]
    return _best(fixed, moving, scales, [-_ANGLE_STEP, 0, _ANGLE_STEP], 3)


def turned(fixed: Pyramid, moving: Pyramid, scale: float | None = None) -> list[Guess]:
    """At any angle; and without a `scale`, from half to twice the likely ones."""
    angles = (_ANGLE_STEP * np.arange(-18, 18)).tolist()
    if scale:
        return _best(fixed, moving, [scale], angles, 3)
    likely = likely_scales(fixed, moving)
    middles = [round(math.log(s, _SCALE_STEP)) for s in likely]
    steps = sorted({middle + k for middle in middles for k in range(-5, 6)})
    return _best(fixed, moving, [_SCALE_STEP**k for k in steps], angles, 6)


def _best(
    fixed: Pyramid, moving: Pyramid, scales: list[float], angles: Sequence[float], count: int
) -> list[Guess]:
    found = run_all(lambda s: _search(fixed, moving, s, angles, _COARSE, _LARGEST_TURNED), scales)
    kept: list[Guess] = []
    for guess in sorted((g for guesses in found for g in guesses), key=lambda g: -g.strength):
        ends = moved(guess.matrix, moving.corners)
        near = 0.2 * scale_of(guess.matrix) * moving.size
        if all(distances(other.matrix, moving.corners, ends).mean() > near for other in kept):
            kept.append(guess)
        if len(kept) == count:
            break
    return kept


def _search(
    fixed: Pyramid, moving: Pyramid, scale: float, angles: Sequence[float], size: int, largest: int
) -> list[Guess]:
    """The best shift at each angle, by correlating the two images' detail."""
    if scale * moving.size > fixed.size:
        found = _search(moving, fixed, 1 / scale * (1 - 1e-12), angles, size, largest)
        return [guess._replace(matrix=np.linalg.inv(guess.matrix)) for guess in found]
    zoom = min(
        size / (scale * moving.size), largest / fixed.size, max(1, _COARSE / moving.size) / scale
    )
    if zoom * scale * moving.size < 0.6 * _COARSE or zoom * scale * min(moving.shape) < 8:
        return []
    (scene, into_scene), (piece, into_piece) = _shrunk(fixed, zoom), _shrunk(moving, zoom * scale)
    middle = (np.array(piece.shape[::-1]) - 1) / 2
    spans = [np.abs(turning(angle, 1)[:2, :2]) @ piece.shape for angle in angles]
    span = np.max(spans, axis=0)
    # Shifts that leave less than an eighth of a side in common wrap round on to one another.
    rows, columns = (
        cv2.getOptimalDFTSize(int(n)) for n in np.maximum(scene.shape + 0.75 * span, span + 1)
    )
    canvas = np.zeros((rows, columns), np.float32)
    canvas[: len(scene), : scene.shape[1]] = scene
    spectrum, energy = cv2.dft(canvas), cv2.norm(piece)
    centre, room = span[::-1] / 2, np.array([columns, rows])
    first = (np.array(scene.shape[::-1]) - room) / 2  # the least that the middle's place can be
    guesses, out_of_scene = [], np.linalg.inv(into_scene)
    for angle in angles if energy and scene.any() else ():
        moved_piece = resampled(piece, turning(angle, 1, middle, centre), (rows, columns), 0)
        product = cv2.mulSpectrums(spectrum, cv2.dft(moved_piece), 0, conjB=True)
        surfaces = [cv2.idft(product, flags=cv2.DFT_REAL_OUTPUT)]
        if size == _FINE:  # plain sums favour a loose match of much over a close one of little
            shared = map(_shared_lengths, scene.shape, piece.shape, (rows, columns), strict=True)
            surfaces.append(surfaces[0] / np.sqrt(np.outer(*shared)))
        for shift, (sign, peak) in dict(map(_peak, surfaces)).items():
            place = (centre + shift - first) % room + first
            matrix = out_of_scene @ turning(angle, 1, middle, place) @ into_piece
            guesses.append(Guess(matrix, sign, peak / (energy * canvas.size), size == _FINE))
    return guesses


def _shared_lengths(scene: int, piece: int, room: int) -> Floats:
    """Along one axis, at each shift that wraps round in `room`; a block's side at least."""
    shifts = np.arange(-room, room, dtype=np.float32).reshape(2, room)
    shared = np.minimum(shifts + piece, scene) - shifts.clip(0)
    return np.asarray(shared.clip(0).sum(axis=0).clip(16))


def _peak(surface: Any) -> tuple[Sequence[int], tuple[int, float]]:
    """Its place, sign and height."""
    low, high, at_low, at_high = cv2.minMaxLoc(surface)
    return (at_high, (1, high)) if high >= -low else (at_low, (-1, -low))


def _whole(image: Pyramid, zoom: float) -> tuple[Floats, Matrix]:
    matrix = turning(0, zoom)
    rows, columns = (int((n - 1) * zoom) + 1 for n in image.shape)
    return image.view(matrix, (rows, columns)), matrix


def _shrunk(image: Pyramid, zoom: float) -> tuple[Floats, Matrix]:
    view, matrix = _whole(image, zoom)
    return detail(view), matrix


def from_corners(fixed: Pyramid, moving: Pyramid) -> list[Guess]:
    """For two like views of a scene with some detail, at any angle."""
    detector = functools.partial(cv2.ORB.create, 300, nlevels=4, edgeThreshold=19, patchSize=19)
    return _from_features(fixed, moving, detector, _CORNER_SIZE)


def from_keypoints(fixed: Pyramid, moving: Pyramid) -> list[Guess]:
    """For what the search cannot reach: a strong zoom, or a turn with little overlap."""
    return _from_features(fixed, moving, lambda: cv2.SIFT.create(1500), _KEYPOINT_SIZE)


def _from_features(
    fixed: Pyramid, moving: Pyramid, detector: Callable[[], Any], size: int
) -> list[Guess]:
    def keypoints(image: Pyramid) -> tuple[Any, Any]:
        view, matrix = _whole(image, min(size / image.size, 1))
        if min(view.shape) < 8:
            return (), None
        known = view[np.isfinite(view)]
        low, middle, high = np.percentile(known[::3], [0.2, 50, 99.8]) if known.size else (0, 0, 0)
        grey = (np.nan_to_num(view, nan=middle) - low) * (255 / (high - low or 1))
        found, descriptors = detector().detectAndCompute(grey.clip(0, 255).astype(np.uint8), None)
        return np.asarray(cv2.KeyPoint.convert(found)) / matrix[0, 0], descriptors

    (targets, wanted), (sources, offered) = run_all(keypoints, [fixed, moving])
    if min(len(targets), len(sources)) < 4:
        return []
    nearest = cv2.BFMatcher(detector().defaultNorm()).knnMatch(offered, wanted, k=2)
    clear = [(a.queryIdx, a.trainIdx) for a, b in nearest if a.distance < 0.8 * b.distance]
    if len(clear) < 4:
        return []
    i, j = np.transpose(clear)
    tolerance = 4 * max(fixed.size / size, 1)
    matrix, agreeing = cv2.estimateAffinePartial2D(
        sources[i], targets[j], ransacReprojThreshold=tolerance
    )
    if matrix is None or agreeing.sum() < 4:
        return []
    guess = Guess(np.vstack([matrix, [0.0, 0, 1]]), 1, 0, True)
    return [guess] if 1 / 32 < scale_of(guess.matrix) < 32 else []
