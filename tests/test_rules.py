import re
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from samples import plants

from mottle.learn import KohonenQuantizer
from mottle.learn import RuleNetworkClassifier as Rules
from mottle.learn.rules.search import best_rules
from mottle.stats.bits import full_column, pack_columns


def plain_j(fires, members):
    before, after = members.mean(), members[fires].mean()
    terms = [p * np.log2(p / q) for p, q in [(after, before), (1 - after, 1 - before)] if p]
    return fires.mean() * sum(terms)


def rows_meeting(premise, table):
    """Reads a printed premise."""
    met = np.ones(len(table), bool)
    for part in premise.split(" and "):
        if words := re.fullmatch(r"(\w+) is (not )?(.*)", part):
            column = table[words[1]]
            among = column.astype(object).fillna("missing").isin(re.split(", | or ", words[3]))
            met &= column.notna() & ~among if words[2] else among
        else:
            met &= table.eval(part.replace("≤", "<="))
    return np.asarray(met)


@pytest.mark.parametrize("seed", range(4))
def test_the_bound_loses_none_of_the_best_rules(seed):
    rng = np.random.default_rng(seed)
    met = rng.random((9, 500)) < 0.6
    members = (met[0] & met[3] & met[5]) ^ (rng.random(500) < 0.2)
    every = [
        plain_j(fires, members)
        for size in (1, 2, 3)
        for places in combinations(range(9), size)
        if members[fires := met[list(places)].all(axis=0)].mean() > members.mean()
    ]
    found = best_rules(pack_columns(met), full_column(500), pack_columns(members[None]), 4, 3)
    assert [rule.j for rule in found] == pytest.approx(sorted(every)[::-1][:4])
    assert set(found[0].premise) == {0, 3, 5}


@pytest.mark.parametrize("options", [{}, {"conditions": "levels", "selection": "j-measure"}])
def test_the_printed_rules_are_the_model(options):
    table = plants(600)
    table.loc[table.index % 5 == 0, ["width", "soil"]] = np.nan
    y = table.pop("species").where(table["soil"] != "clay", "moss").to_numpy()
    model = Rules(30, **options).fit(table, y)
    assert 3 < model.n_rules_ <= 30
    for premise, label, _, rows, right, j in model.rules_.itertuples(index=False):
        fires = rows_meeting(premise, table)
        assert (fires.sum(), (y[fires] == label).sum()) == (rows, right)
        assert j == pytest.approx(plain_j(fires, y == label))


def test_published_evidence_is_the_prior_times_the_ratios():
    table = plants(3000)
    y = table.pop("species").where(table.index % 4 > 0, "fern").to_numpy()
    model = Rules(6, 1, 3, "levels", "j-measure").fit(table, y)
    members = y[:, None] == model.classes_
    priors = members.mean(axis=0)
    wanted = np.tile(np.log(priors), (3000, 1))
    for premise in model.rules_["if"]:
        fires = rows_meeting(premise, table)
        wanted[fires] += np.log((members[fires].sum(axis=0) / priors + 4) / (fires.sum() + 4))
    assert np.allclose(model.log_evidence(table), wanted)


def test_contradicting_rules_leave_little_evidence():
    table = plants(600)
    y = table.pop("species")
    model = Rules(9, 1, selection="j-measure").fit(table, y)
    stranger = table[:1].assign(height=18, width=0.46)  # as tall as a reed, as wide as a sedge
    assert model.log_evidence(stranger).max() < np.median(model.log_evidence(table).max(axis=1)) - 3


def test_a_planted_rule_is_found_and_noise_gets_none():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(
        {"age": rng.integers(10, size=2000) * 10, "smokes": rng.random(2000) < 0.5}
    )
    table["other"] = rng.normal(size=2000)
    model = Rules().fit(table, (table["age"] > 55) & table["smokes"])
    assert set(model.rules_["if"][0].split(" and ")) == {"age > 55", "smokes is True"}
    assert Rules().fit(table, rng.integers(2, size=2000)).n_rules_ == 0


def test_a_lone_rule_multiplies_the_odds_as_printed():
    y = np.arange(2000) < 100
    x = (y | (np.arange(2000) % 5 == 0))[:, None] * 1.0
    model = Rules(1).fit(x, y)
    ((premise, label, factor, *_),) = model.rules_.itertuples(index=False)
    chance = model.predict_proba([[float(">" in premise)]])[0, int(label)]
    assert chance / (1 - chance) == pytest.approx(factor * (y == label).sum() / (y != label).sum())


def test_many_classes():
    y = np.arange(1000) % 20
    assert Rules().fit(y[:, None], y).score(y[:, None], y) == 1
    assert Rules().fit(np.random.default_rng(0).normal(size=(1000, 10)), y).n_rules_ == 0


def test_kohonen_levels_follow_the_density():
    rng = np.random.default_rng(0)
    clumps = rng.integers(4, size=2000)
    x = np.array([0, 10, 20, 30])[clumps] + rng.normal(size=2000)
    assert np.array_equal(KohonenQuantizer(4).fit_transform(x[:, None])[:, 0], clumps)
    # The optimal thresholds for a Gaussian in four levels are 0 and ±0.98; clipping narrows them.
    normal = np.r_[rng.normal(size=50_000), 1e9][:, None]
    assert KohonenQuantizer(4).fit(normal).edges_[0] == pytest.approx([-0.98, 0, 0.98], abs=0.1)
