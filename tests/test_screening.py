import itertools
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from scipy import sparse, special, stats
from scipy.spatial.distance import pdist

import mottle
from mottle.stats import mantel_test, screen, select_forward
from mottle.stats.columns import read_columns
from mottle.stats.nulls import draw_tables


def noise(seed, shape=(120, 8), row_spread=0.0):
    rng = np.random.default_rng(seed)
    odds = rng.uniform(-2.5, 0, shape[1]) + row_spread * rng.normal(size=(shape[0], 1))
    return rng.random(shape) < special.expit(odds)


def planted(seed, **options):
    table = noise(seed, (300, 12), **options)
    table[:130, 7] = table[:130, 2] = table[:130, 2] | table[:130, 7]
    return table


@pytest.mark.parametrize("alternative", ["greater", "less", "two-sided"])
@pytest.mark.parametrize("gaps", [False, True])
def test_the_correction_sums_each_tests_own_null_law(alternative, gaps):
    table = noise(3, (30, 6)).astype(float)
    table[:, 0], table[:20, 5] = np.arange(30) % 2, table[:20, 4]
    if gaps:
        table[np.random.default_rng(0).random(table.shape) < 0.1] = np.nan
    pairs = screen(table, alternative=alternative, null="H02").pairs
    laws = []
    for total, n, r in pairs[["rows", "first_yes", "second_yes"]].to_numpy():
        for a in range(max(n + r - total, 0), min(n, r) + 1):
            p = stats.fisher_exact([[a, n - a], [r - a, total - n - r + a]], alternative).pvalue
            laws.append((p, stats.hypergeom.pmf(a, total, n, r)))
    expected = np.array([sum(h for p, h in laws if p <= t * (1 + 1e-9)) for t in pairs["p_value"]])
    np.testing.assert_allclose(pairs["p_family"], expected.clip(max=1), rtol=1e-8)
    rates = expected / np.arange(1, len(pairs) + 1)
    np.testing.assert_allclose(pairs["q_value"], [min(*rates[i:], 1) for i in pairs.index], 1e-8)
    assert (pairs["q_value"] <= stats.false_discovery_control(pairs["p_value"]) * 1.000001).all()


@pytest.mark.parametrize(("null", "target"), [("H01", None), ("H02", None), ("H03", 0), ("H04", 0)])
def test_permutation_agrees_with_the_analytic_level(null, target):
    table = noise(0, (150, 6))
    table[:59, 0] = table[:59, 3]
    analytic = screen(table, target, null=null)
    assert 0.005 < analytic.p_value < 0.3
    for statistic, tolerance in ("s", 0.03), ("correlation", 0.06):
        drawn = screen(
            table, target, null=null, statistic=statistic, method="permutation", draws=2000
        )
        assert drawn.p_value == pytest.approx(analytic.p_value, abs=tolerance)
        assert drawn.draws == 2000


@pytest.mark.slow
@pytest.mark.parametrize("alternative", ["greater", "less", "two-sided"])
def test_the_exact_law_of_the_correlation_is_what_shuffling_gives(alternative):
    table = np.random.default_rng(3).random((60, 7)) < np.linspace(0.15, 0.6, 7)
    options = {"statistic": "correlation", "alternative": alternative}
    exact = screen(table, 0, method="published", **options).pairs["p_family"]
    drawn = screen(table, 0, draws=20_000, **options).pairs["p_family"]
    assert exact.tolist() == pytest.approx(drawn.tolist(), abs=0.012)


def test_the_published_level():
    table = noise(1)
    largest = max(mottle.stats.association(table[:, 0], column).s for column in table.T[1:])
    result = screen(table, 0, alternative="greater", method="published")
    assert result.p_value == pytest.approx(1 - largest**7)


@pytest.mark.parametrize("row_spread", [0, 1.5])
def test_null_tables_rarely_raise_an_alarm(row_spread):
    results = [screen(noise(seed, row_spread=row_spread), draws=99) for seed in range(200)]
    # 5% of 200 is 10, with a standard deviation of 3.
    assert 2 <= sum(result.significant for result in results) <= 17
    assert np.mean([result.null == "margins" for result in results]) == pytest.approx(
        float(row_spread > 0), abs=0.05
    )


def test_unequal_rows_would_fool_the_plain_null():
    table = noise(0, (300, 12), row_spread=1.5)
    fooled = screen(table, null="H02")
    assert fooled.p_value < 1e-4
    assert "Some rows say yes far more often" in fooled.verdict
    assert not screen(table).significant


@pytest.mark.parametrize("row_spread", [0, 1.5])
def test_a_planted_pair_is_found_and_named(row_spread):
    result = screen(pd.DataFrame(planted(0, row_spread=row_spread), columns=list("abcdefghijkl")))
    assert result.null == ("margins" if row_spread else "H02")
    assert result.significant
    assert "The clearest: c and h are together" in result.verdict
    assert result.correlations.loc["c", "h"] == pytest.approx(result.pairs["correlation"][0])


def alarms(make, count=60):
    return sum(screen(make(seed), draws=39).significant for seed in range(count))


def with_a_typo(seed):
    table = pd.DataFrame(np.where(noise(seed, row_spread=1.5), "yes", "no"))
    table.iloc[0, 0] = "yse"
    return table


def with_a_category_that_follows_the_rate(seed):
    table = pd.DataFrame(noise(seed, row_spread=1.5))
    return table.assign(size=np.digitize(table.sum(axis=1), [2, 4]))


def without_empty_rows(seed):
    table = np.random.default_rng(seed).random((600, 8)) < 0.1
    return table[table.any(axis=1)]


def with_missing_codes(seed):
    return pd.DataFrame(np.where(np.arange(120)[:, None] < 15, 99, noise(seed)))


@pytest.mark.parametrize(
    "make",
    [
        with_a_typo,
        with_a_category_that_follows_the_rate,
        without_empty_rows,
        with_missing_codes,
        lambda seed: noise(seed, row_spread=1.5) + 1,
        lambda seed: noise(seed, (400, 3), row_spread=2),
    ],
)
def test_the_way_a_null_table_was_recorded_raises_no_alarm(make):
    assert alarms(make) <= 8  # 3 are expected


def test_what_was_taken_as_missing_or_as_no_is_said():
    assert "Taken as missing answers: yse in 0." in screen(with_a_typo(0)).verdict
    table = pd.DataFrame(planted(0)).astype(float)
    ticked = table.assign(a=table[2].where(table[2] == 1)).drop(columns=2)
    assert screen(ticked).p_value == pytest.approx(screen(table).p_value)
    assert "Blanks were taken as no where only yes is written: a." in screen(ticked).verdict


def test_a_rare_letter_code_is_a_category_and_not_a_slip():
    table = pd.DataFrame({"gill": ["a"] * 6 + ["f"] * 194, "odd": [1] * 6 + [0] * 194})
    assert screen(table).p_value == pytest.approx(1 / special.comb(200, 6))


def test_columns_that_all_agree_are_not_called_unrelated():
    assert "rise and fall together" in screen(np.repeat(noise(0)[:, :1], 5, axis=1)).verdict


def test_a_target_series_is_matched_by_its_index_and_odd_columns_are_left_out():
    table = survey().assign(lists=[[i] for i in range(300)], mixed=[pd.Timestamp(0), *range(299)])
    shuffled = table["region"].sample(frac=1, random_state=0)
    assert screen(table, shuffled).p_value == screen(survey(), "region").p_value


def test_trades_visit_every_table_with_the_same_totals_equally():
    start = np.array([[1, 1, 0, np.nan], [1, 0, 0, 1], [0, 0, 1, 0], [1, 1, 1, 0]])
    known = ~np.isnan(start)
    possible = set()
    for cells in itertools.product([0, 1], repeat=known.sum()):
        table = np.zeros((4, 4), int)
        table[known] = cells
        if all((table.sum(axis) == np.nansum(start, axis)).all() for axis in (0, 1)):
            possible.add(np.where(known, table, -1).T.astype(np.int8).tobytes())
    draws = draw_tables(read_columns(start)[0], "margins", np.random.default_rng(0))
    seen = Counter(table.codes().tobytes() for table in itertools.islice(draws, 0, 12_000, 3))
    assert set(seen) == possible
    assert stats.chisquare(list(seen.values())).pvalue > 0.01


def survey():
    table = pd.DataFrame(np.where(noise(0, (300, 4)), "Yes", "no"), columns=list("abcd"))
    rng = np.random.default_rng(0)
    region = np.where(table["b"] == "Yes", "north", rng.choice(["south", "east"], 300))
    return table.assign(id=np.arange(300), height=rng.normal(size=300), region=region, always="yes")


def test_categories_are_tested_but_never_against_themselves():
    result = screen(survey())
    assert (result.columns, result.tests) == (5, 6 + 4 * 3)
    assert result.pairs.loc[0, ["first", "second"]].tolist() == ["b", "region=north"]
    assert result.warnings[0].endswith("id, height.")
    assert result.warnings[1].endswith("never varies: always.")


def test_a_target_of_several_categories_however_it_is_given():
    table = survey()
    result = screen(table, "region")
    assert "1 column predicts region" in result.verdict
    assert result.selection.columns[0] == "b"
    assert result.mantel.p_value < 0.01
    others = table.drop(columns="region")
    for same in (
        screen(table, "Region "),
        screen(table, table["region"]),
        screen(others, list(table["region"])),
    ):
        assert same.p_value == result.p_value
    matrix = planted(0)
    by_number = [
        screen(kind(matrix), 7).p_value for kind in (np.array, sparse.csr_array, pd.DataFrame)
    ]
    assert by_number == [screen(np.delete(matrix, 7, axis=1), matrix[:, 7]).p_value] * 3


def test_a_rare_category_gets_a_warning_and_unknown_ones_are_left_out():
    target = np.array(["ill"] * 6 + ["well"] * 194 + [None] * 20)
    result = screen(noise(0, (220, 8)), target)
    assert (result.rows, result.significant, result.selection) == (200, False, None)
    assert "No column predicts the target" in result.verdict
    assert "ill in only 3.0% of rows. Always guessing well is already 97.0% right" in result.verdict


def test_forward_selection_against_a_direct_leave_one_out():
    table = noise(2, (200, 7))
    classes = (table[:, 1] | table[:, 5]) ^ (np.random.default_rng(0).random(200) < 0.05)
    result = select_forward(table, classes)
    assert set(result.columns) == {1, 5}
    answers, right = table[:, list(result.columns)], 0
    for row in range(200):
        alike = (answers == answers[row]).all(axis=1) & (np.arange(200) != row)
        right += (classes[alike].mean() > 0.5) == classes[row]
    assert result.rates[-1] == right / 200
    assert result.baseline == max(classes.mean(), 1 - classes.mean())


def test_the_mantel_test_against_every_shuffle():
    table = np.random.default_rng(4).random((7, 70)) < 0.4
    table[1, :20] = table[0, :20]
    classes = [0, 0, 0, 1, 1, 2, 2]
    similarity = 1 - pdist(table, "jaccard")
    correlations = [
        np.corrcoef(similarity, pdist(np.c_[list(shuffled)]) == 0)[0, 1]
        for shuffled in set(itertools.permutations(classes))
    ]
    result = mantel_test(table, classes, draws=9999)
    assert result.correlation == pytest.approx(
        np.corrcoef(similarity, pdist(np.c_[classes]) == 0)[0, 1]
    )
    expected = np.mean(np.array(correlations) >= result.correlation - 1e-9)
    assert result.p_value == pytest.approx(expected, abs=0.015)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"target": "regoin"}, "no column 'regoin'.*region"),
        ({"target": "height"}, "300 different values"),
        ({"target": "always"}, "never varies"),
        ({"target": [0, 1]}, "300 rows"),
        ({"null": "H04"}, "without a target"),
        ({"null": "margins", "method": "analytic"}, "no analytic law"),
        ({"alpha": 5}, "between 0 and 1"),
        ({"draws": 0}, "draws cannot be 0"),
    ],
)
def test_impossible_requests_are_refused(options, message):
    with pytest.raises(mottle.MottleError, match=message):
        screen(survey(), **options)


def test_stray_values_of_the_target_are_named():
    table = pd.DataFrame({"a": [0, 1] * 50, "ill": ["no", "yes"] * 48 + ["maybe"] * 3 + [None]})
    result = screen(table, "ill")
    assert result.rows == 96
    assert any("ill" in warning and "maybe" in warning for warning in result.warnings)
