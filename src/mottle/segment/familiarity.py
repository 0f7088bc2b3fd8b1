"""Learning what the painted classes look like: which rows show each, and what else to allow."""

from typing import NamedTuple

import numpy as np

from mottle.compute.matrix import ROW_BLOCK
from mottle.compute.memory import Floats, Indices
from mottle.features.catalogue import Features, places_of, visible_steps
from mottle.segment.examples import Examples
from mottle.segment.folds import Folds
from mottle.segment.limits import Gaussian, Leeway, Limited, limited_gaussian, shared_in_blocks
from mottle.segment.novelty import Familiar

_UNBOUNDED = 1e30
_FAR, _STARK = 4, 0.05  # a class has stark borders if this share of their rows lies that far off
_TOLD_BY_VALUE, _PLAINLY_TOLD = 2, 5  # deviations between the classes' values
_MINGLED = 0.45
_GROW_WITH_CROWDING = {"slope", "range", "spread", "roughness", "edges", "log-gabor"}
_THINNING = 6  # a stroke's rows are few places, many times over
_STROKE_LIMITS = 0.85  # two thirds of so little paint make held-out strokes seem too strange


class _Group(NamedTuple):
    """What one Gaussian learns from."""

    places: Indices  # among the examples' rows
    rows: Floats


class Scene(NamedTuple):
    """Rows from all over some images, with their classes as far as those are known."""

    rows: Floats
    blocks: Indices
    classes: Indices


def learn_familiar(
    examples: Examples,
    used: Features,
    folds: Folds,
    noise: float,
    scene: Scene,
    from_swatches: bool,
) -> Familiar:
    """`noise` grows as paint gets scarce. The `scene` is the unpainted rows, or collages."""
    rows, targets = examples.only(used).rows, examples.targets
    classes = [np.flatnonzero(examples.usable & (targets == k)) for k in np.unique(targets)]
    beside = np.where(examples.neighbors < 0, -1, folds.targets[examples.neighbors])
    around = [len(targets) + np.flatnonzero(beside == k) for k in range(len(classes))]
    variances = np.mean([rows[own].var(axis=0, dtype=float) for own in classes], axis=0)
    is_value = np.array([feature.family == "value" for feature in used])
    floor, drifts = 0.01 * variances + 1e-4, 1.0 * is_value  # light falls unevenly
    lowest = np.full(len(used), -_UNBOUNDED, np.float32)
    is_mingled = not from_swatches and _is_mingled(scene)

    if from_swatches:
        leeway, groups = Leeway(floor, drifts), [_Group(own, rows[own]) for own in classes]
    elif is_mingled:
        # Texture is then mostly the borders, size and crowding of known things. So only gross
        # changes count, and an emptier place is not strange, down to the bare ground.
        steps = visible_steps(used) + is_value * (_apart_in_value(examples) < _TOLD_BY_VALUE)
        leeway = Leeway(floor + 0.15 * noise**2 * variances + steps**2, np.maximum(drifts, steps))
        grows = [feature.family in _GROW_WITH_CROWDING for feature in used]
        lowest[grows] = np.quantile(rows[:: len(rows) // 2000 + 1, grows], 0.05, axis=0)
        # Strokes keep away from borders, so what lies around them gets Gaussians of its own.
        places = classes + [near for near in around if len(near) > len(used)]
        groups = [_Group(own, np.maximum(rows[own], lowest)) for own in places]
        ground = groups[np.bincount(scene.classes).argmax()]
        bare = np.where(grows, lowest, [0.5 * (f.family == "rank") for f in used])
        groups.append(ground._replace(rows=np.where(is_value, ground.rows, bare)))
    else:
        # The classes are regions, so what lies around a stroke shows more of its texture.
        leeway, groups = Leeway(floor + 0.05 * noise**2 * variances, drifts, _STROKE_LIMITS), []
        for k, (own, near) in enumerate(zip(classes, around, strict=True)):
            agreeing = near[scene.classes[near - len(targets)] == k]
            both = np.append(own[:: min(_THINNING, len(own) // 200 + 1)], agreeing)
            groups.append(_Group(both, rows[both]))
    gaussians = _gaussians(groups, examples, folds, leeway)
    # Unless brightness decides, an unpainted texture may get mixed classes and pass for a border.
    if from_swatches or (not is_mingled and _apart_in_value(examples) > _PLAINLY_TOLD):
        gaussians += _of_borders(scene, gaussians, leeway)
    weights, offsets, scales = (
        np.array(
            [np.pad(part, [(0, -len(used) % ROW_BLOCK), (0, 0)][: part.ndim]) for part in parts],
            np.float32,
        )
        for parts in zip(*gaussians, strict=True)
    )
    input_range = np.column_stack([lowest, np.full_like(lowest, _UNBOUNDED)])
    return Familiar(used, input_range, weights, offsets, scales)


def _gaussians(
    groups: list[_Group], examples: Examples, folds: Folds, leeway: Leeway
) -> list[Limited]:
    pixels, found = np.append(examples.pixels, examples.neighbors), []
    held_out, trained_on = (np.hstack(m)[:, pixels] for m in (folds.held_out, folds.trained_on))
    held_out[:, examples.as_given : len(examples.targets)] = False
    for places, rows in groups:
        order = np.argsort(examples.blocks[places], kind="stable")
        at = places[order]
        masks = held_out[:, at], trained_on[:, at]
        found.append(limited_gaussian(rows[order], examples.blocks[at], *masks, leeway))
    return found


def _of_borders(scene: Scene, gaussians: list[Limited], leeway: Leeway) -> list[Limited]:
    """One for each class that a much stronger neighbour makes unlike itself for some way."""
    _, blocks = np.unique(scene.blocks, return_inverse=True)
    counts = np.zeros((len(blocks), scene.classes.max(initial=0) + 1))
    np.add.at(counts, (blocks, scene.classes), 1)
    places = np.flatnonzero((counts.max(axis=1) < 0.9 * counts.sum(axis=1))[blocks])
    places, found = places[np.argsort(blocks[places], kind="stable")], []
    mixed, rows = np.bincount(scene.classes[places], minlength=counts.shape[1]), scene.rows[places]
    squares = np.min([((rows @ w.T + offsets) ** 2).sum(axis=1) for w, offsets, _ in gaussians], 0)
    for k, count in enumerate(mixed):
        own = scene.classes[places] == k
        if (own & (squares > _FAR)).sum() > max(_STARK * count, 2 * len(leeway.drifts)):
            own &= squares > 1
            held_out = blocks[places[own]] % 3 == np.arange(3)[:, None]
            found.append(
                limited_gaussian(
                    rows[own], blocks[places[own]], held_out, ~held_out, leeway._replace(factor=1)
                )
            )
    return found


def _is_mingled(scene: Scene) -> bool:
    """Whether the classes are small things among each other, and not regions side by side."""
    if len(scene.classes) < 2:
        return False
    order = np.argsort(scene.blocks)
    flags = np.eye(scene.classes.max() + 1)[scene.classes[order]]
    products, pairs = shared_in_blocks(flags, scene.blocks[order])
    unlike_near = 1 - np.trace(products) / max(pairs, 1)
    return bool(unlike_near > _MINGLED * (1 - (flags.mean(axis=0) ** 2).sum()))


def _apart_in_value(examples: Examples) -> float:
    """How many deviations lie between the two classes that are nearest in brightness or colour."""
    wanted = tuple(f for f in examples.features if (f.measure, f.octave) == ("value", 1))
    targets = examples.targets[: examples.as_given]
    values = examples.rows[: examples.as_given, places_of(wanted, examples.features)]
    floor = np.full(len(wanted), 1e-4)
    gaussians = [Gaussian.of(values[targets == k], floor) for k in np.unique(targets)]
    gaps = np.array(
        [[np.linalg.norm(a.whitener @ (b.mean - a.mean)) for b in gaussians] for a in gaussians]
    )
    pairs = np.triu_indices(len(gaps), 1)
    return float((2 * gaps * gaps.T / (gaps + gaps.T + 1e-9))[pairs].min())
