import re
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from samples import blobs
from scipy.stats import fisher_exact, hypergeom
from sklearn.datasets import load_digits
from sklearn.metrics import mutual_info_score
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.tree import DecisionTreeClassifier

from mottle.learn import SignificanceTreeClassifier as Tree

NOISE = {
    "5 numbers": lambda rng: rng.normal(size=(150, 5)),
    "200 numbers": lambda rng: rng.normal(size=(150, 200)),
    "blanks": lambda rng: np.where(rng.random((150, 5)) < 0.3, np.nan, rng.random((150, 5))),
    "categories": lambda rng: (
        rng.integers([2, 5, 30, 150], size=(150, 4)).astype(str).astype(object) + "x"
    ),
}


@pytest.mark.parametrize("kind", NOISE)
@pytest.mark.parametrize("shares", [[0.5, 0.5], [0.6, 0.2, 0.1, 0.1]])
def test_noise_is_one_leaf(kind, shares):
    rngs = map(np.random.default_rng, range(100))
    trees = [Tree().fit(NOISE[kind](r), r.choice(len(shares), 150, p=shares)) for r in rngs]
    assert np.mean([tree.node_count_ == 1 for tree in trees]) >= 0.93


def test_the_published_rule_grows_on_noise():
    rng = np.random.default_rng(0)
    assert Tree("published").fit(rng.random((100, 5)), rng.integers(2, size=100)).node_count_ > 10


def test_the_p_value_bounds_the_best_of_all_cuts_closely():
    rng = np.random.default_rng(1)
    x = np.arange(80)
    y = rng.random(80) < np.where(x < 30, 0.25, 0.62)

    def best(y):
        ones = np.cumsum(y)[:-1]
        law = hypergeom(80, y.sum(), x[1:])
        return np.minimum(law.sf(ones - 1), law.cdf(ones)).min()

    seen, law = best(y), hypergeom(80, y.sum(), x[1:, None])
    tails = np.minimum(law.sf(x - 1), law.cdf(x))
    ones = np.cumsum(rng.permuted(np.tile(y, (40_000, 1)), axis=1), axis=1)[:, :-1]
    exact = (tails[x[:-1], ones].min(axis=1) <= seen * (1 + 1e-9)).mean()
    assert exact < Tree().fit(x[:, None], y).p_values_[0] < 5 * exact


def test_a_lone_yes_no_column_gets_fishers_test():
    x, y = np.repeat([[0, 0, 1, 1], [0, 1, 0, 1]], [14, 6, 5, 15], axis=1)
    wanted = fisher_exact([[14, 6], [5, 15]])[1]  # equal margins make the two tails equal
    assert Tree().fit(x[:, None], y).p_values_[0] == pytest.approx(wanted)


@pytest.mark.parametrize("seed", range(5))
def test_the_published_split_has_the_largest_s(seed):
    X, y = blobs(60, 3, 2, apart=0.6, seed=seed)

    def s(above):
        law, a = hypergeom(60, y.sum(), above.sum()), y[above].sum()
        return abs(law.cdf(a - 1) + law.pmf(a) / 2 - 0.5)

    best = max(s(column > cut) for column in X.T for cut in np.sort(column)[:-1])
    tree = Tree("published", alpha=1, max_depth=1).fit(X, y)
    assert s(tree.apply(X) == 2) == pytest.approx(best, abs=1e-12)
    assert tree.p_values_[0] == pytest.approx(1 - 2 * best, abs=1e-12)


def test_the_best_cut_need_not_border_a_longest_run():
    tree = Tree("published", 1, max_depth=1).fit(np.arange(8)[:, None], [0, 0, 0, 1, 0, 0, 1, 1])
    assert tree.tree_.threshold[0] == 5.5


def test_information_splits_as_scikit_learn_does():
    X, y = blobs(2000, apart=0.6)
    ours = Tree("information", min_bits=0, max_depth=3, min_samples_leaf=40).fit(X, y)
    peer = DecisionTreeClassifier(criterion="entropy", max_depth=3, min_samples_leaf=40).fit(X, y)
    assert np.allclose(ours.predict_proba(X), peer.predict_proba(X), atol=1e-4)
    assert np.allclose(ours.feature_importances_, peer.feature_importances_)


def test_the_best_subset_of_categories_is_found():
    rng = np.random.default_rng(0)
    codes = rng.integers(7, size=600)
    y = rng.random(600) < rng.random(7)[codes]
    X = pd.DataFrame({"kind": np.array([*"abcdef", None])[codes]})
    subsets = (s for size in range(1, 4) for s in combinations(range(7), size))
    best = max(mutual_info_score(np.isin(codes, subset), y) for subset in subsets)
    assert mutual_info_score(Tree(max_depth=1).fit(X, y).apply(X), y) == pytest.approx(best)


@pytest.mark.parametrize(
    ("is_sick", "lines"),
    [
        (lambda x: ~(x > 49), ["x0 ≤ 49.5 or missing: True", "x0 > 49.5: False"]),
        (lambda x: x < 50, ["x0 ≤ 49.5: True", "x0 > 49.5 or missing: False"]),
        (np.isnan, ["x0 is known: False", "x0 is missing: True"]),
    ],
)
def test_missing_values_go_where_they_belong(is_sick, lines):
    x = np.r_[np.arange(100.0), [np.nan] * 30]
    tree = Tree().fit(x[:, None], is_sick(x))
    assert re.findall(r"─ (.*) \(", tree.describe()) == lines
    assert np.array_equal(tree.predict(x[:, None]), is_sick(x))


def test_an_identifier_does_not_hide_a_real_split():
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=200)
    table = pd.DataFrame({"name": [f"n{k}" for k in range(200)], "size": rng.normal(y)})
    assert Tree().fit(table, y).feature_importances_.tolist() == [0, 1]


def test_rows_near_a_threshold_get_a_blend():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(300, 1))
    y = x[:, 0] + rng.normal(size=300) > 0
    soft, hard = (Tree(max_depth=1, soft=soft).fit(x, y) for soft in (True, False))
    cut, doubt = map(float, re.search(r"≤ (\S+) \(±(\S+)\)", soft.describe()).groups())
    places = cut + doubt * np.array([[-2], [-1], [0], [0.5], [1], [2]])
    low, high = hard.predict_proba([[-9], [9]])[:, 1]
    wanted = low + (high - low) * np.array([0, 0, 0.5, 0.75, 1, 1])
    assert np.allclose(soft.predict_proba(places)[:, 1], wanted)
    assert np.array_equal(soft.apply(x), hard.apply(x))
    assert "±" not in hard.describe()


def test_equally_good_cuts_far_apart_are_not_doubt_about_one():
    x = np.arange(1000)[:, None]
    y = x[:, 0] // 100 % 2
    assert Tree().fit(x, y).score(x, y) == 1


def test_a_blank_that_training_never_saw_gives_the_priors():
    X, y = blobs(600)
    chances = Tree().fit(X, y).predict_proba([[np.nan] * 4])
    assert np.allclose(chances, np.bincount(y) / 600)


def test_digits():
    X, y = load_digits(return_X_y=True)
    folds = StratifiedKFold(10, shuffle=True, random_state=0)
    ours, peer = (
        cross_val_score(m, X, y, cv=folds).mean()
        for m in (Tree(), DecisionTreeClassifier(random_state=0))
    )
    assert ours > peer - 0.02
