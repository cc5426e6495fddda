import pickle
from pathlib import Path

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import sunsift


@pytest.fixture
def rows(cube):
    return cube.reshape(16, -1).T


def test_it_finds_the_odd_rows_in_a_pipeline_and_after_pickling(rows):
    pipeline = clone(make_pipeline(StandardScaler(), sunsift.Flow(seed=1))).fit(rows)
    logp = pipeline.score_samples(rows)
    y, x = np.unravel_index(np.argsort(logp)[:9], (40, 50))
    assert (set(y), set(x)) == ({11, 12, 13}, {33, 34, 35})
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(pipeline)).score_samples(rows), logp)
    flow = pipeline[-1]
    assert (repr(flow), flow.n_features_in_) == ("Flow(seed=1)", 16)
    assert flow.loss_curve_[-1] < flow.loss_curve_[0]


def test_a_flow_that_was_pickled_in_format_1_scores_as_it_did():
    folder = Path(__file__).parents[2] / "tests" / "fixtures" / "flow-format-1"
    flow = pickle.loads((folder / "flow.pickle").read_bytes())
    scored = np.loadtxt(folder / "scored.csv", delimiter=",")
    np.testing.assert_allclose(flow.score_samples(scored[:, :2]), scored[:, 2], atol=1e-3)


def test_a_search_prefers_the_flow_on_curved_data():
    a, noise = np.random.default_rng(0).normal(size=(2, 3000))
    rows = np.column_stack([a, a**2 + 0.1 * noise])
    search = GridSearchCV(sunsift.Flow(members=1), {"method": ["gaussian", "spline"]}, cv=2)
    assert search.fit(rows).best_params_ == {"method": "spline"}


def test_rows_with_missing_values_are_passed_over(rows):
    spoilt = np.ma.array(np.vstack([rows, np.full(16, 1e9)]), mask=False)
    spoilt[-1, 3] = np.ma.masked
    logp = sunsift.Flow(method="gaussian").fit(spoilt).score_samples(spoilt)
    expected = sunsift.Flow(method="gaussian").fit(rows).score_samples(rows)
    np.testing.assert_array_equal(logp, [*expected, np.nan])


def test_misuse_is_named(rows):
    flow = sunsift.Flow(method="gaussian")
    for call, text in [
        (lambda: flow.score_samples(rows), "not fitted"),
        (lambda: flow.fit(rows[0]), "samples × features"),
        (lambda: flow.fit(rows[:30]), "needs 100 rows .* there are 30"),
        (lambda: flow.fit(rows).score_samples(rows[:, :3]), "3 features"),
        (lambda: flow.set_params(depth=1), "no parameter"),
        (lambda: flow.set_params(preset="best").fit(rows), "preset: "),
    ]:
        with pytest.raises(ValueError, match=text):
            call()
