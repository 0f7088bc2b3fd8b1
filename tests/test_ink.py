"""The default recogniser, and its kernels against plain versions."""

import itertools

import numpy as np
import pen
import pytest
from symbols import SYMBOLS

import mottle
from mottle import MottleError
from mottle.ink import Recognizer, fitting, pairing, runs
from mottle.ink.figures import LIFT, MOST_VERTICES, Figures
from mottle.ink.strokes import Inks
from mottle.io.model_file import read_model, write_model


@pytest.fixture(scope="module")
def model():
    return Recognizer().fit(SYMBOLS.values(), SYMBOLS)


def figure_of(strokes):
    return Figures.of(Inks.of([[np.asarray(stroke, float) for stroke in strokes]]), 0.0)


@pytest.mark.parametrize(
    ("way", "least"),
    [
        (pen.shuffled, 1),
        (pen.joined, 0.95),
        (pen.backwards, 1),
        (pen.broken, 0.95),
        (pen.traced, 0.95),
        (pen.shaky, 0.95),
        (pen.hurried, 0.9),
        (pen.by_a_learner, 0.85),
    ],
)
def test_other_ways_of_writing_are_read(model, way, least):
    random, labels = np.random.default_rng(0), list(SYMBOLS) * 5
    found = model.predict(way(SYMBOLS[label], random) for label in labels)
    assert np.mean([a == b for a, b in zip(found, labels, strict=True)]) >= least


def test_a_box_in_one_stroke_or_four_and_a_circle_from_anywhere(model):
    corners = [(10, 10), (10, 90), (90, 90), (90, 10), (10, 10)]
    circle = SYMBOLS["circle"][0][:-1]
    inks = [[corners], list(itertools.pairwise(corners)), [np.roll(circle, 9, axis=0)[::-1]]]
    assert [model.rank(ink)[0][0] for ink in inks] == ["口", "口", "circle"]


@pytest.mark.parametrize(("scale", "shift"), [(1e-30, 0), (1e30, 0), (1, 1e9), (0.01, -7)])
def test_size_and_place_change_nothing(model, scale, shift):
    ink = pen.traced(SYMBOLS["木"], np.random.default_rng(1))
    moved = dict(model.rank([stroke * scale + shift for stroke in ink], 3))
    assert moved == pytest.approx(dict(model.rank(ink, 3)), abs=1e-4)


def test_repeated_points_empty_strokes_and_further_channels_change_nothing(model):
    ink = SYMBOLS["山"]
    timed = [np.column_stack([stroke, np.arange(len(stroke))]) for stroke in ink]
    for twin in [stroke.repeat(5, axis=0) for stroke in ink], [[], *ink, []], timed:
        assert model.rank(twin) == model.rank(ink)


def test_scores_are_probabilities_of_distinct_labels(model):
    labels, scores = zip(*model.rank(SYMBOLS["王"], 1000), strict=True)
    assert sorted(labels) == sorted(SYMBOLS)
    assert list(scores) == sorted(scores, reverse=True)
    assert (labels[0], len(model.rank(SYMBOLS["王"], 3))) == ("王", 3)
    assert 0.9 < scores[0] <= sum(scores) <= 1


def test_nothing_fits_a_scribble(model):
    random = np.random.default_rng(0)
    readings = model.read_all(pen.scribble(random) for _ in range(40))
    assert sum(reading.label is None for reading in readings) >= 38
    assert all(len(reading.candidates) == 10 for reading in readings)


def test_empty_ink_and_dots(model):
    assert model.read([]) == model.read([[]]) == (None, [])
    assert model.read([[(3, 4)]]) == model.read([[(9, 9)] * 50])
    assert model.read([[(3, 4)]]).label is None
    dots = Recognizer().fit([[[(0, 0)]], [[(0, 0)], [(0, 9)]], [[(0, 0), (0, 9)]]], ".:|")
    assert dots.predict([[[(5, 5)]], [[(7, 1)], [(7, 90)]], [[(7, 1), (8, 90)]]]) == list(".:|")


def test_ink_with_more_corners_than_there_is_room_for_is_read_and_learned():
    noise = list(np.random.default_rng(0).random((128, 20, 2)))
    zigzag = [np.concatenate(noise)]
    assert len(figure_of(zigzag).vertices) == len(figure_of(noise).vertices) == MOST_VERTICES
    wild = Recognizer().fit([noise[:100], SYMBOLS["十"]], ["noise", "十"])
    assert wild.rank(noise[:100])[0][0] == "noise"
    assert np.isfinite([score for _, score in wild.rank(zigzag)]).all()


@pytest.mark.parametrize(
    ("ink", "cause"),
    [
        ([[(0, 0), (np.nan, 1)]], "NaN"),
        ([[(0, 0), (1, np.inf)]], "infinite"),
        ([[(0, 0), (None, 1)]], "missing"),
        ([(0, 0), (1, 1)], "Stroke 1 is not a list of points"),
        ([[(0, 0)], [(0, 0), (1,)]], "Stroke 2 is not a list of points"),
        ([[range(9), range(9)]], "all x and then all y"),
        ("十", "cannot be a str"),
        (None, "cannot be a NoneType"),
        ([[(0, 0)]] * 129, "limit of 128 strokes"),
        ([np.zeros((100_001, 2))], "100,000 points"),
    ],
)
def test_bad_ink_is_refused(model, ink, cause):
    with pytest.raises(MottleError, match=cause):
        model.rank(ink)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda ink: Recognizer().rank(ink), "call `fit` first"),
        (lambda ink: Recognizer().fit([], []), "0 examples"),
        (lambda ink: Recognizer().fit([ink], "ab"), "1 inks and 2 labels"),
        (lambda ink: Recognizer().fit([ink, []], "ab"), "Example 2: It has no strokes"),
        (lambda ink: Recognizer().fit([ink], [None]), "no label"),
        (lambda ink: Recognizer().fit([ink], [1.5]), "neither text nor a whole number"),
        (lambda ink: Recognizer().fit([ink], "a").rank(ink, 0), "from 1 up"),
        (lambda ink: Recognizer(method="best").fit([ink], "a"), "choose from elastic"),
        (lambda ink: Recognizer(normalize=False).fit([ink], "a"), "always normalises"),
        (lambda ink: Recognizer(error_ratio=1).fit([ink], "a"), "method correlation"),
    ],
)
def test_bad_calls_are_refused(call, cause):
    with pytest.raises(MottleError, match=cause):
        call(SYMBOLS["十"])


def test_added_examples_are_learned_once_and_saved(tmp_path):
    star = [[(20, 95), (50, 5), (80, 95), (5, 38), (95, 38), (20, 95)]]
    model = Recognizer().fit(SYMBOLS.values(), SYMBOLS)
    assert model.read(star).label is None
    model.add([star, star, SYMBOLS["十"]], [np.int64(7), 7, "十"]).save(tmp_path / "a.mottle")
    loaded = mottle.load(tmp_path / "a.mottle")
    assert (loaded.classes_, len(loaded.examples_)) == ([*SYMBOLS, 7], len(SYMBOLS) + 1)
    assert loaded.read(star) == model.read(star)
    assert loaded.read(star).label == 7
    with pytest.raises(MottleError):
        model.add([star, []], "ab")
    assert model.classes_ == loaded.classes_


def test_a_number_and_its_text_are_one_label():
    model = Recognizer().fit([SYMBOLS["十"], SYMBOLS["十"], SYMBOLS["口"]], [7, "7", "0"])
    assert (model.classes_, model.read(SYMBOLS["十"]).label) == ([7, "0"], 7)


def test_dense_examples_are_learned_and_thinned_for_copying(model):
    dense = [[np.linspace(s[:-1], s[1:], 3000, axis=1).reshape(-1, 2) for s in SYMBOLS["山"]]]
    assert model.predict(dense) == ["山"]
    thin = Inks.of([SYMBOLS["十"], *dense]).thinned(50)
    np.testing.assert_array_equal(np.vstack(thin.ink(0)), np.vstack(SYMBOLS["十"]))
    assert 45 <= sum(map(len, thin.ink(1))) <= 56
    for kept, whole in zip(thin.ink(1), SYMBOLS["山"], strict=True):
        np.testing.assert_array_equal(kept[[0, -1]], whole[[0, -1]])


@pytest.mark.parametrize(
    ("name", "value"),
    [("points", np.nan), ("strokes", 10**6), ("inks", 0), ("strokes", [2**63 - 1, -2])],
)
def test_a_stored_model_with_impossible_strokes_is_refused(model, tmp_path, name, value):
    model.save(tmp_path / "a.mottle")
    stored = read_model(tmp_path / "a.mottle")
    stored.arrays[name][1:3] = value
    write_model(tmp_path / "a.mottle", stored)
    with pytest.raises(MottleError, match="damaged"):
        mottle.load(tmp_path / "a.mottle")


def test_of_twins_the_common_character_comes_first():
    model = Recognizer().fit([SYMBOLS["口"]] * 4, ["囗", "口", "box", "國"])
    scores = dict(model.rank(SYMBOLS["口"]))
    assert scores["口"] == scores["box"] == scores["國"] > 10 * scores["囗"]


def test_many_examples_of_one_label_leave_room_for_others():
    random = np.random.default_rng(0)
    crowd = [pen.traced(SYMBOLS["土"], random, 0.5) for _ in range(200)]
    model = Recognizer().fit([*crowd, *SYMBOLS.values()], ["土"] * 200 + list(SYMBOLS))
    assert len(dict(model.rank(SYMBOLS["土"]))) == 10
    assert model.predict([SYMBOLS["土"], SYMBOLS["王"]]) == ["土", "王"]


def test_the_shortlist_finds_one_among_hundreds():
    random = np.random.default_rng(0)
    pairs = list(itertools.product(list(SYMBOLS)[:16], repeat=2))
    inks = [[*SYMBOLS[a], *(np.add(stroke, (110, 0)) for stroke in SYMBOLS[b])] for a, b in pairs]
    model = Recognizer().fit(inks, map("".join, pairs))
    found = model.predict(pen.traced(pen.shuffled(ink, random), random, 0.5) for ink in inks[::4])
    assert np.mean(np.array(found) == model.classes_[::4]) > 0.9
    assert "木口" in model.shortlist(inks[model.classes_.index("木口")])


def test_a_shaky_trace_comes_down_to_its_key_points():
    along = np.linspace(0, 1, 400)
    corner = np.vstack([np.c_[along, 0 * along], np.c_[1 + 0 * along, along]])
    shaky = corner + np.random.default_rng(0).normal(0, 0.003, corner.shape)
    clean = figure_of([[(0, 0), (1, 0), (1, 1)]]).vertices
    np.testing.assert_allclose(figure_of([shaky]).vertices, clean, atol=0.04)


def legendre_terms(points):
    """A run's terms, by quadrature."""
    along = np.append(0, np.linalg.norm(np.diff(points, axis=0), axis=1).cumsum())
    u = np.linspace(-1, 1, 4001)
    path = np.column_stack([np.interp((u + 1) / 2 * along[-1], along, axis) for axis in points.T])
    means = [np.trapezoid(np.polynomial.Legendre.basis(k)(u) * path.T, u) / 2 for k in range(4)]
    weights = np.array([4 * runs._COURSE, 4 * runs._CURVE, 16 * runs._WIGGLE])
    return np.vstack([means[0], weights[:, None] * means[1:] / np.sqrt(along[-1] + runs._SHORT)])


def test_pairing_straight_strokes_costs_what_the_best_assignment_does():
    random = np.random.default_rng(3)
    example = [np.array(s, float) for s in ([(0, 0), (9, 0)], [(1, 4), (8, 4)], [(4, 9), (4, 2)])]
    example.append(np.array([(0, 9), (1, 7.0)]))
    for _ in range(5):
        ink = pen.backwards(pen.shuffled(example, random), random)
        ink = figure_of([stroke + random.normal(0, 0.2, (2, 2)) for stroke in ink]).vertices
        figure = figure_of(example)

        def cost(a, b):
            lengths = np.linalg.norm(np.diff(a, axis=0)) + np.linalg.norm(np.diff(b, axis=0))
            apart = []
            for way, toll in (a, 0), (a[::-1], pairing._BACKWARDS):
                difference = legendre_terms(way) - legendre_terms(b)
                difference[0] *= fitting._PLACE
                apart.append(np.hypot(np.linalg.norm(difference), pairing._NEGLIGIBLE) + toll)
            return (min(apart) - pairing._NEGLIGIBLE) * (1 + pairing._HEAVY * lengths)

        ours, theirs = (v[:, :2].reshape(4, 2, 2) for v in (ink, figure.vertices))
        costs = np.array([[cost(a, b) for b in theirs] for a in ours])
        best = min(costs[range(4), order].sum() for order in itertools.permutations(range(4)))
        (found,) = fitting.measure(ink, figure, np.array([0]), np.inf)
        assert found[fitting.COST] == pytest.approx(best, rel=1e-3)
        assert found[fitting.PAIRS] == 4
        assert found[fitting.BENT_COST] < found[fitting.COST]


def test_a_bent_runs_terms_are_its_legendre_coefficients():
    points = np.random.default_rng(0).random((6, 2))
    figure = np.column_stack([points, [2, 1, 1, 1, 1, LIFT]]).astype(np.float32)
    table = np.zeros((11, 1), np.float32)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(runs, "edge_length", runs.edge_length.py_func)
        runs.describe.py_func(figure, np.array([[0, 5]]), table)
    np.testing.assert_allclose(table[:8].reshape(4, 2), legendre_terms(points), atol=1e-4)
