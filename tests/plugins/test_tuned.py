"""The tuned rivals: against their libraries, and that only their cut follows the metric."""

import sys
from math import prod

import numpy as np
import pytest
from lightgbm import LGBMClassifier
from scipy.special import logsumexp
from sklearn.datasets import make_blobs
from sklearn.svm import SVC
from xgboost import XGBClassifier

import imbbench
from imbbench_plugins import calibrators, method_sets, registered
from imbbench_plugins.classifiers.tuned import TunedLightGBM, TunedSVM, TunedXGBoost

TUNED = [name for name in registered.CLASSIFIERS if name.startswith("tuned-")]
SETS = ["field", "field-multiclass"]


def test_all_have_one_budget():
    described = [registered.CLASSIFIERS[name] for name in TUNED]
    budgets = {(prod(map(len, one.grid.values())), one.inner_folds) for one in described}
    assert (len(described), budgets) == (5, {(9, 3)})


@pytest.mark.filterwarnings("ignore::imbbench.Notice")
@pytest.mark.parametrize("name", ["tuned-lightgbm:n_estimators=5,20", "tuned-rbf-svm"])
def test_only_the_cut_follows_the_metric(name, blobs):
    X, y = blobs(150, 30)
    goals = [{"metric": metric} for metric in ("gmean", "f1", "cost:fn=20", "brier")]
    goals.append({"require": "tpr>=0.5"})
    models = [imbbench.make_estimator(name, **goal).fit(X, y) for goal in goals]
    for model in models[1:]:
        np.testing.assert_array_equal(model.predict_proba(X), models[0].predict_proba(X))
    proba = models[0].predict_proba(X)[:, 1]
    assert (models[0].predict(X) == (proba > 30 / 180)).all()
    assert (models[2].predict(X) == (proba > 1 / 21)).all()


def test_tuning_finds_that_an_interaction_needs_depth():
    X = np.random.default_rng(0).standard_normal((600, 3))
    y = (X[:, 0] * X[:, 1] > 0.4).astype(int)
    model = imbbench.make_estimator("tuned-lightgbm:max_depth=1,6:n_estimators=5,60").fit(X, y)
    assert model.chosen_ == {"tuned-lightgbm.max_depth": 6, "tuned-lightgbm.n_estimators": 60}


def test_the_svm_is_scikit_learns(blobs):
    X, y = blobs()
    X *= [1, 2, 3]
    theirs = SVC(C=3, gamma=0.7 / X.var(axis=0).sum(), class_weight="balanced").fit(X, y)
    ours = TunedSVM(C=3, relative_gamma=0.7).fit(X + 1e9, y)
    np.testing.assert_allclose(
        ours.decision_function(X + 1e9), theirs.decision_function(X), atol=5e-3
    )


def test_the_boosters_are_their_libraries(blobs):
    X, y = blobs(200, 100)
    seed = np.random.RandomState(0).randint(2**31 - 1)
    common = {"n_estimators": 10, "learning_rate": 0.1, "max_depth": 6, "random_state": seed}
    common |= {"colsample_bytree": 0.5, "max_bin": 63, "reg_lambda": 1, "n_jobs": 1}
    lightgbm = LGBMClassifier(**common, min_data_in_bin=1, verbose=-1).fit(X, y)
    xgboost = XGBClassifier(**common).fit(X, y)
    for kind, expected in [
        (TunedLightGBM, lightgbm.predict(X, raw_score=True)),
        (TunedXGBoost, xgboost.predict(X, output_margin=True)),
    ]:
        scores = kind(n_estimators=10, random_state=0).fit(X, y).decision_function(X)
        np.testing.assert_allclose(scores, expected, atol=1e-5)


def test_a_wide_table_keeps_its_telling_columns(blobs):
    X, y = blobs(columns=400, gap=0)
    X[:, -1] += 5 * y
    model = TunedLightGBM(n_estimators=20, random_state=0).fit(X, y)
    assert len(model.columns_) == 300
    assert model.score(X, y) > 0.95


def test_the_field_is_named_without_its_extras_and_a_run_says_how_to_get_them(
    monkeypatch, quick, blobs
):
    for name in ("xgboost", "catboost"):
        monkeypatch.setitem(sys.modules, name, None)
    assert {"tuned-xgboost", "tuned-catboost"} < {one.label for one in imbbench.parse_methods(SETS)}
    for method in ("tuned-catboost", "catboost"):
        with pytest.raises(imbbench.InputError, match=r"pip install '\.\[catboost\]'"):
            quick(blobs(), [method])


def test_what_is_left_off_the_gene_sets_is_in_the_field():
    sets = method_sets.METHOD_SETS
    assert {*sets["field-costly-on-genes"].thing} < {*sets["field"].thing}


@pytest.mark.parametrize("method", method_sets.METHOD_SETS["field-multiclass"].thing)
def test_the_field_for_several_classes_takes_them(method):
    if "catboost" in method:
        pytest.importorskip("catboost")
    imbbench.make_estimator(method).resolve().check_classes(10)


def test_catboost_takes_its_own_parameters_and_writes_nothing(quick, blobs, tmp_path, monkeypatch):
    pytest.importorskip("catboost")
    monkeypatch.chdir(tmp_path)
    result = quick(blobs(gap=3), ["balanced+catboost:iterations=10:depth=2"], folds=2)
    assert result.scores()["gmean"].item() > 0.9
    assert not list(tmp_path.iterdir())
    with pytest.raises(imbbench.InputError, match="'depth'"):
        quick(blobs(), ["catboost:depht=2"])


def test_a_class_leads_by_its_score_less_the_log_sum_of_the_others():
    scores = (
        np.random.default_rng(0).standard_normal((50, 1, 6)) * np.logspace(-1, 3, 50)[:, None, None]
    )
    scores[0] = 0
    expected = [
        scores[:, 0, k] - logsumexp(np.delete(scores[:, 0], k, 1), axis=1) for k in range(6)
    ]
    np.testing.assert_allclose(calibrators._margins(scores), expected, atol=1e-9)


def test_with_several_classes_f1_chooses_the_cut_that_a_metric_of_scores_cannot():
    X, y = make_blobs([150, 40, 8], centers=[[0, 0], [2, 2], [0, 0]], random_state=0)
    with pytest.warns(imbbench.Notice, match="'f1' chose it"):
        by_scores = imbbench.make_estimator("threshold+logistic", metric="roc-auc").fit(X, y)
    by_f1, by_gmean = (
        imbbench.make_estimator("threshold+logistic", metric=metric).fit(X, y).predict(X).tolist()
        for metric in ("f1", "gmean")
    )
    assert by_scores.predict(X).tolist() == by_f1 != by_gmean
