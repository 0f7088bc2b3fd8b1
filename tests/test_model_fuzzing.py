"""A model file that was altered, even with a right checksum, is refused or can be used."""

import numpy as np
import pytest
from samples import plants
from scenes import scene
from zoo import DEFAULTS, VARIANTS, each, fitted, results

import mottle
from mottle.io.model_file import read_model, write_model

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")  # absurd weights overflow

DTYPES = "f2", "f4", "f8", "i1", "i4", "i8", "u1", "u8", "?"
VALUES = 0, 1, -1, 2, 3, 100, 2**31 - 1, 2**62, -(2**63), 0.5, 1e-320, 1e30, 1e308, np.nan, np.inf
PLUS, CROSS = [[(0, 5), (9, 5)], [(5, 0), (5, 9)]], [[(0, 0), (4, 5), (9, 9)], [(9, 0), (0, 9)]]


def resized(array, axis, size):
    old = array.shape[axis]
    return array.take(np.arange(size) % old, axis) if old else array


def with_other_arrays(arrays, random):
    """One with another type, shape or values; or all that have some size with another."""
    name = random.choice(sorted(arrays))
    array = arrays[name].copy()
    old = array.shape[axis := random.randrange(array.ndim)]
    size = random.choice([0, 1, max(old - 1, 0), old + 1, 2 * old, old + 40])
    match random.randrange(9):
        case 0:
            array = array.astype(random.choice(DTYPES))
        case 1:
            array = random.choice([array.T, array.ravel(), array[None], np.asarray(array.sum())])
        case 2:
            array = resized(array, axis, size)
        case 3:
            return {
                key: resized(a, a.shape.index(old), size) if old in a.shape else a
                for key, a in arrays.items()
            }
        case 4:
            array = random.choice([array[::-1], *arrays.values()])
        case kind if array.size:
            where = slice(None) if kind == 5 else random.randrange(array.size)
            array.flat[where] = np.array(random.choice(VALUES)).astype(array.dtype)
    return arrays | {name: array}


def run(fuzz, model, use, path, rounds):
    model.save(path)
    stored, content = read_model(path), path.read_bytes()

    def attempt():
        match fuzz.random.randrange(10):
            case 0:
                path.write_bytes(fuzz.bytes(content))
            case 1:
                kinds = [type(other).__name__ for other in DEFAULTS]
                write_model(path, stored._replace(kind=fuzz.random.choice([*kinds, [], None])))
            case 2 | 3 | 4 | 5:
                write_model(path, stored._replace(settings=fuzz.json(stored.settings)))
            case _:
                arrays = with_other_arrays(stored.arrays, fuzz.random)
                write_model(path, stored._replace(arrays=arrays))
        loaded = mottle.load(path)
        use(loaded)
        loaded.save(path)

    fuzz.run(attempt, rounds)


@each(DEFAULTS + VARIANTS)
def test_fuzzed_estimators(model, fuzz, tmp_path):
    table = plants(60)
    table["soil"] = table["soil"].where(table["species"] != "fern", "peat")
    table.loc[::7, ["rain", "soil"]] = np.nan

    def use(loaded):
        results(loaded, table)
        for name in dir(type(loaded)):
            if name.endswith("_") and not name.startswith("_"):
                hasattr(loaded, name)
        assert mottle.table.explain(loaded).text

    run(fuzz, fitted(model, table), use, tmp_path / "a.mottle", 6)


@pytest.mark.parametrize(
    ("model", "name", "corrupt"),
    [
        (mottle.learn.SignificanceTreeClassifier(), "tree_.column", lambda a: a * 50),
        (mottle.learn.SignificanceTreeClassifier(), "tree_.left", lambda a: a * 0),
        (mottle.learn.RuleNetworkClassifier(), "conditions_.column", lambda a: a + 50),
        (mottle.learn.RuleNetworkClassifier(), "rule_ends_", lambda a: a + 50),
        (mottle.learn.NetworkClassifier(), "network_.hidden_weights", lambda a: a[:, :1]),
    ],
)
def test_arrays_that_would_index_out_of_bounds_are_refused(model, name, corrupt, tmp_path):
    fitted(model, plants()).save(path := tmp_path / "model.mottle")
    stored = read_model(path)
    write_model(path, stored._replace(arrays=stored.arrays | {name: corrupt(stored.arrays[name])}))
    with pytest.raises(mottle.MottleError, match="damaged"):
        mottle.load(path)


@pytest.mark.slow
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"classifier": "gaussian", "features": 4},
        *({"preset": name} for name in ("network", "gaussian", "polynomial", "tree", "rules")),
    ],
    ids=str,
)
def test_fuzzed_segmenters(options, grey_model, fuzz, tmp_path):
    image, strokes, _ = scene()
    model = mottle.Segmenter(**options).fit(image, strokes) if options else grey_model

    def use(loaded):
        assert loaded.predict(image[:40, :50]).shape == (40, 50)
        assert loaded.predict_proba(image[:40, :50]).shape[-1] == len(loaded.classes_)
        assert loaded.explain().as_dict()

    run(fuzz, model, use, tmp_path / "a.mottle", 20)


@pytest.mark.parametrize("method", ["elastic", "correlation"])
def test_fuzzed_recognizers(method, fuzz, tmp_path):
    model = mottle.ink.Recognizer(method=method).fit([PLUS, CROSS, PLUS[:1]], ["+", "x", 1])

    def use(loaded):
        assert {label for label, _ in loaded.rank(PLUS)} <= set(loaded.classes_)
        assert loaded.examples_

    run(fuzz, model, use, tmp_path / "a.mottle", 15)
