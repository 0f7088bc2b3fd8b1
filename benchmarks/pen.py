"""Simulated ways of writing. Each takes strokes and a random generator, and returns strokes."""

import numpy as np
from scipy.ndimage import gaussian_filter1d


def shuffled(strokes, random):
    return [strokes[i] for i in random.permutation(len(strokes))]


def moved(strokes, random):
    """From half to twice the size, and shifted by up to a quarter of its first size each way."""
    points = np.concatenate(strokes)
    middle, size = (points.max(0) + points.min(0)) / 2, np.ptp(points, axis=0).max()
    scale, shift = 2 ** random.uniform(-1, 1), size * random.uniform(-0.25, 0.25, 2)
    return [(stroke - middle) * scale + middle + shift for stroke in strokes]


def joined(strokes, random, share=1 / 3):
    """That share of the pen lifts, rounded, become straight lines."""
    lifts = len(strokes) - 1
    down = set(random.permutation(lifts)[: round(share * lifts)] + 1)
    result = []
    for place, stroke in enumerate(strokes):
        result.append(np.concatenate([result.pop(), stroke]) if place in down else stroke)
    return result


def backwards(strokes, random, share=1 / 3):
    return [stroke[::-1] if random.random() < share else stroke for stroke in strokes]


def broken(strokes, random, share=1 / 3):
    """That share of the strokes lose a twentieth of their length, somewhere in the middle."""
    result = []
    for stroke in strokes:
        if random.random() < share:
            points, cut = _resampled(stroke, np.linspace(0, 1, 41)), random.integers(10, 30)
            result += [points[:cut], points[cut + 1 :]]
        else:
            result.append(stroke)
    return result


def traced(strokes, random, sloppiness=1.0, rounding=0.015):
    """As a tablet reports a hand: slanted, out of proportion, hooked, rounded, dense and shaky."""
    points = np.concatenate(strokes)
    middle, size = (points.max(0) + points.min(0)) / 2, np.ptp(points, axis=0).max()

    def normal(spread, *shape):
        return random.normal(0, spread * sloppiness, shape)

    turn, slant, stretch = normal(0.06), normal(0.13), np.exp(normal(0.15))
    lean = np.array([[stretch, turn], [slant - turn, 1 / stretch]])
    waves, phases, swell = (
        random.normal(0, 3.5, (2, 4)),
        random.uniform(0, 7, 4),
        normal(0.02, 4, 2),
    )
    jitter, rate = random.uniform(0.001, 0.007), random.uniform(40, 200)
    result = []
    for stroke in strokes:
        stroke = (np.asarray(stroke, float) - middle) / size
        centre = stroke.mean(0)
        stroke = (stroke - centre) @ (np.eye(2) + normal(0.07, 2, 2)) + centre + normal(0.012, 2)
        for _ in range(2):  # the pen skids as it lands and as it leaves
            if random.random() < 0.35:
                stroke = np.vstack([stroke, stroke[-1] + normal(0.025, 2)])
            stroke = stroke[::-1]
        length = np.linalg.norm(np.diff(stroke, axis=0), axis=1).sum()
        time = np.linspace(0, np.pi, 4 + int(rate * length))
        stroke = _resampled(stroke, (1 - np.cos(time)) / 2)  # slow at both ends
        stroke = gaussian_filter1d(stroke, rounding * rate, axis=0, mode="nearest")
        tremor = gaussian_filter1d(normal(0.02, *stroke.shape), 0.04 * rate, axis=0)
        stroke = (stroke + tremor + np.sin(stroke @ waves + phases) @ swell) @ lean
        result.append(np.round(300 * (stroke + random.normal(0, jitter, stroke.shape)) + 400))
    return result


def shaky(strokes, random):
    """With noise of 1.5% of the size on every point."""
    return [stroke + random.normal(0, 4.5, stroke.shape) for stroke in traced(strokes, random)]


def hurried(strokes, random):
    return traced(joined(strokes, random), random)


def cursive(strokes, random):
    """Most lifts joined, and the corners cut."""
    return traced(joined(strokes, random, 0.6), random, rounding=0.04)


def by_a_learner(strokes, random):
    """Some strokes broken, backwards or out of turn, and all of it half as sloppy again."""
    strokes = backwards(broken(strokes, random, 0.1), random, 0.15)
    order = np.argsort(np.arange(len(strokes)) + random.normal(0, 1.2, len(strokes)))
    return traced(joined([strokes[i] for i in order], random, 0.1), random, 1.5)


def scribble(random):
    """Strokes that are no character."""
    strokes = random.integers(3, 13)
    return [
        random.random(2) + random.normal(0, 0.22, (random.integers(2, 6), 2)).cumsum(0)
        for _ in range(strokes)
    ]


def _resampled(stroke, shares):
    along = np.append(0, np.linalg.norm(np.diff(stroke, axis=0), axis=1).cumsum())
    return np.column_stack([np.interp(shares * along[-1], along, axis) for axis in stroke.T])
