"""Whatever an estimator was fitted to, its file gives the same estimator."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from samples import plants
from sklearn.base import clone, is_regressor
from zoo import DEFAULTS, VARIANTS, each, fitted, results

import mottle
from mottle import learn

ROWS = 24
WORDS = st.text(max_size=5) | st.sampled_from(["", "01", "1", "nan", "unknown", "a\0"])
LABELS = st.one_of(
    st.tuples(st.lists(WORDS, min_size=3, max_size=3, unique=True), st.sampled_from([object, str])),
    st.tuples(st.just([0, 7, 100]), st.sampled_from(["u1", "i4", "u8", ">i2", "f2", "f8", object])),
    st.just(([-(2**63), -1, 2**63 - 1], int)),
)


@st.composite
def columns(draw):
    rng = np.random.default_rng(draw(st.integers(0, 99)))
    numbers = rng.normal(np.arange(ROWS) % 3 * 3)
    column = draw(
        st.sampled_from([1, 1e-200, 1e-9, 1e90, 0]).map(lambda unit: pd.Series(numbers * unit))
        | st.sampled_from(["Int8", "boolean", "category"]).map(pd.Series(numbers > 2).astype)
        | st.lists(WORDS, min_size=1, max_size=4).map(lambda w: pd.Series(w * ROWS)[:ROWS])
        | st.just(pd.Series(pd.to_datetime(numbers, unit="D")))
    )
    return column.mask(rng.random(ROWS) < draw(st.sampled_from([0, 0.2, 1])))


def assert_kept(before, X, folder):
    before.save(first := folder / "first.mottle")
    after = mottle.load(first)
    assert (type(after), after.get_params()) == (type(before), before.get_params())
    assert repr(results(after, X)) == repr(results(before, X))  # NaN and NaT are unequal
    after.save(second := folder / "second.mottle")
    assert first.read_bytes() == second.read_bytes()


@each(DEFAULTS + VARIANTS)
def test_saving_keeps_options_and_results(model, tmp_path):
    table = plants()
    table.loc[::7, ["rain", "soil"]] = np.nan
    assert_kept(fitted(model, table), plants(seed=1), tmp_path)


@pytest.mark.slow
@each(DEFAULTS + VARIANTS)
@settings(phases=[Phase.generate])  # shrinking would take minutes
@given(
    table=st.dictionaries(WORDS | st.integers(1, 9), columns(), min_size=1, max_size=3),
    labels=LABELS,
    name=st.none() | WORDS,
)
def test_saving_keeps_them_whatever_the_table(tmp_path, model, table, labels, name):
    X, classes = pd.DataFrame(table).join(plants(ROWS)["height"]), np.array(*labels)
    y = X["height"].rename(name) if is_regressor(model) else classes[np.arange(ROWS) % 3]
    try:
        before = clone(model).fit(X, y)
    except mottle.MottleError:  # as for 1 and "1", which are one name
        assert len(set(map(str, X))) < X.shape[1] or len(set(y)) < 3
        return
    assert_kept(before, X[::-1], tmp_path)


@pytest.mark.parametrize("sequence", [tuple, np.array, pd.Series])
def test_options_that_are_sequences_come_back_as_lists(sequence, tmp_path):
    model = learn.GaussianClassifier(priors=sequence([1, 2, 3]), categorical=sequence(["soil"]))
    fitted(model, plants()).save(tmp_path / "a")
    loaded = mottle.load(tmp_path / "a")
    assert (loaded.priors, loaded.categorical) == ([1, 2, 3], ["soil"])


def test_a_file_that_would_not_open_is_not_written(tmp_path):
    model = fitted(learn.PolynomialClassifier(), plants())
    with pytest.raises(mottle.MottleError, match="changed after it was fitted"):
        model.set_params(degree=3).save(tmp_path / "a")
    model.set_params(degree=2).target_name_ = "x" * 50_000_000
    with pytest.raises(mottle.MottleError, match="over 50 MB"):
        model.save(tmp_path / "a")
    assert not any(tmp_path.iterdir())
