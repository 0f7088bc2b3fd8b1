"""Pairs of columns, of categories and of partitions."""

import itertools

import numpy as np
import pandas as pd
import pytest
from scipy import sparse, stats
from scipy.cluster.hierarchy import linkage
from sklearn import metrics

import mottle
from mottle.stats import (
    all_pairs,
    association,
    compare_partitions,
    nominal_association,
    strongest_pairs,
    validate_linkage,
)

RNG = np.random.default_rng(0)
TABLE = RNG.random((333, 9)) < [0, 1, 0.02, 0.1, 0.3, 0.3, 0.5, 0.7, 0.9]
TABLE[:150, 5] = TABLE[:150, 4]
GAPPY = np.where(RNG.random(TABLE.shape) < 0.2, np.nan, TABLE)


def fisher(table, alternative="greater"):
    p_values = []
    for x, y in itertools.combinations(table.T.astype(float), 2):
        counts = [[((x == i) & (y == j)).sum() for j in (1, 0)] for i in (1, 0)]
        p_values.append(stats.fisher_exact(counts, alternative).pvalue)
    return np.log(p_values)


@pytest.mark.parametrize("alternative", ["greater", "less", "two-sided"])
@pytest.mark.parametrize("table", [TABLE, GAPPY], ids=["whole", "missing answers"])
def test_all_pairs_are_fishers_test(table, alternative):
    np.testing.assert_allclose(
        all_pairs(table, alternative).log_p, fisher(table, alternative), atol=1e-9
    )


def in_words(yes, no, blank):
    return pd.DataFrame(np.where(np.isnan(GAPPY), blank, np.where(GAPPY == 1, yes, no)))


@pytest.mark.parametrize(
    ("given", "same"),
    [
        *((TABLE.astype(kind), TABLE) for kind in ("u1", "i1", "i4", "i8", "f2", "f4", ">f8", "O")),
        *(
            (make(TABLE), TABLE)
            for make in (sparse.csr_array, sparse.csc_matrix, np.asfortranarray)
        ),
        (TABLE.tolist(), TABLE),
        (pd.DataFrame(TABLE).astype({0: int, 3: float, 4: "category", 5: "boolean"}), TABLE),
        (pd.DataFrame.sparse.from_spmatrix(sparse.csc_array(TABLE.astype(int))), TABLE),
        (sparse.coo_array(GAPPY), GAPPY),
        (np.ma.masked_invalid(GAPPY), GAPPY),
        (pd.DataFrame(GAPPY).astype("Int64"), GAPPY),
        (in_words("yes", "No ", None), GAPPY),
        (in_words("Y", "N", "?"), GAPPY),
        (in_words("TRUE", "FALSE", ""), GAPPY),
    ],
)
def test_every_kind_of_table_gives_the_same_result(given, same):
    np.testing.assert_array_equal(all_pairs(given).log_p, all_pairs(same).log_p)


def test_a_constant_column_is_associated_with_nothing():
    for alternative in "greater", "less", "two-sided":
        assert not all_pairs(TABLE, alternative).log_p[:15].any()
    assert association(TABLE[:, 1], TABLE[:, 4]).s == 0.5


def test_one_pair_is_as_in_all_pairs():
    one, every = association(GAPPY[:, 4], pd.Series(GAPPY[:, 5])), all_pairs(GAPPY)
    place = list(itertools.combinations(range(9), 2)).index((4, 5))
    assert (one.log_p, one.s_prime) == (every.log_p[place], every.s_prime[place])
    assert one.counts.tolist() == pd.crosstab(-GAPPY[:, 4], -GAPPY[:, 5]).to_numpy().tolist()
    (a, b), (c, d) = association(GAPPY[:, 3], GAPPY[:, 6]).counts
    law = stats.hypergeom(a + b + c + d, a + b, a + c)
    assert association(GAPPY[:, 3], GAPPY[:, 6]).s == pytest.approx(law.cdf(a - 1) + law.pmf(a) / 2)


def test_a_wide_table_in_many_blocks_and_its_strongest_pairs():
    table = np.random.default_rng(1).random((300, 1100)) < np.linspace(0.01, 0.5, 1100)
    table[:, 700:703] = table[:, 300:303]
    first, second = np.triu_indices(1100, 1)
    both, totals = (table.T @ table.astype(int))[first, second], table.sum(axis=0)
    log_p = all_pairs(table).log_p
    some = slice(None, None, 97)
    tables = both[some] - 1, 300, totals[first[some]], totals[second[some]]
    np.testing.assert_allclose(np.exp(log_p[some]), stats.hypergeom.sf(*tables), rtol=1e-9)

    order = np.argsort(log_p, kind="stable")[:500]
    top = strongest_pairs(sparse.csr_array(table), top=500)
    assert top[["first", "second"]].to_numpy().tolist() == np.c_[first, second][order].tolist()
    assert top["both"].tolist() == both[order].tolist()
    significant = strongest_pairs(table)
    assert len(significant) == (log_p <= np.log(0.05 / len(log_p))).sum() >= 3


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: all_pairs(TABLE * 2), "holds 2, so it is not yes/no"),
        (lambda: all_pairs(sparse.csr_array(TABLE * 0.5)), "holds 0.5"),
        (lambda: all_pairs(pd.DataFrame({"id": ["a", "b"], "x": [0, 1]})), "Column id holds"),
        (lambda: all_pairs(TABLE[0]), "rows and columns"),
        (lambda: all_pairs(sparse.csr_array((10**6, 10**6))), "past the limit"),
        (lambda: all_pairs(sparse.csr_array((3, 10**5))), "strongest_pairs"),
        (lambda: association([0, 1], [0, 1, 1]), "one length"),
    ],
)
def test_unusable_tables_are_refused(call, message):
    with pytest.raises(mottle.MottleError, match=message):
        call()


def every_shuffle(statistic, x, y):
    return np.array([statistic(x, shuffled) for shuffled in itertools.permutations(y)])


@pytest.mark.parametrize(
    ("matches", "exact"),
    [
        ([("a", 3), ("a", 4), ("b", 2), ("c", 1), ("c", 2)], False),
        ([("a", 1), ("a", 2), ("b", 1), ("b", 2)], True),
        ([("a", 3), ("a", 4), ("b", 1), ("b", 2), ("c", 1), ("c", 2)], True),
    ],
)
def test_matches_of_categories_against_every_shuffle(matches, exact):
    def count(x, y):
        return sum(pair in matches for pair in zip(x, y, strict=True))

    x, y = list("aaabbcc"), [3, 4, 1, 2, 2, 1, 4]
    counts, result = every_shuffle(count, x, y), nominal_association(x, y, matches)
    observed, tolerance = count(x, y), 1e-12 if exact else 0.015
    assert (result.matches, result.exact) == (observed, exact)
    assert result.expected == pytest.approx(counts.mean())
    assert result.p_value == pytest.approx((counts >= observed).mean(), abs=tolerance)
    s = (counts < observed).mean() + (counts == observed).mean() / 2
    assert result.s == pytest.approx(s, abs=tolerance)


@pytest.mark.parametrize(
    ("first", "second"),
    [("aaabbbb", "xxyyyyy"), ("aaabbbb", "yyxxxxy"), ("aaabbb", "xxyxyy"), ("aabbbcc", "xxyyzzz")],
)
def test_partitions_against_scikit_learn_and_every_shuffle(first, second):
    def together(labels):
        return np.array([a == b for a, b in itertools.combinations(labels, 2)])

    first, second = list(first), list(second)
    result = compare_partitions(first, second)
    assert result.rand == pytest.approx(metrics.rand_score(first, second))
    assert result.fowlkes_mallows == pytest.approx(metrics.fowlkes_mallows_score(first, second))
    assert result.gamma == pytest.approx(np.corrcoef(together(first), together(second))[0, 1])
    shared = every_shuffle(lambda x, y: (together(x) & together(y)).sum(), first, second)
    tolerance = 1e-12 if result.exact else 0.015
    assert result.p_value == pytest.approx((shared >= shared[0]).mean(), abs=tolerance)


def test_only_the_true_splits_of_a_hierarchy_are_valid():
    groups = np.repeat([0, 1, 2], 20)
    points = np.random.default_rng(0).normal(size=(60, 2)) + np.array([0, 12, 40])[groups, None]
    splits = validate_linkage(linkage(points, "ward"), np.array(list("abc"))[groups], splits=5)
    assert (splits["p_family"] < 0.05).tolist() == [True, True, False, False, False]
    assert splits["category"][0] == "c"
    assert splits["p_value"][1] == pytest.approx(stats.fisher_exact([[20, 0], [0, 20]]).pvalue)
    with pytest.raises(mottle.MottleError, match="not one of 59 rows"):
        validate_linkage(linkage(points), groups[1:])
