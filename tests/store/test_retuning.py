"""Under any metric, a stored method is what computing it for that metric gives."""

from dataclasses import replace
from unittest.mock import Mock

import numpy as np
import pytest

import imbbench
from imbbench.fit.alternatives import Candidates, Rehearsal
from imbbench.registry.discovery import Registry
from imbbench.run.job import Evaluator, Task
from imbbench.run.plan import resolve_methods, resolve_metrics
from imbbench.run.shipping import plan_part, update_part
from imbbench.stats.stored_ranks import ranks_of, rounded
from imbbench.store import packing
from imbbench.store.database import to_bytes
from imbbench.store.packing import pack, settled
from imbbench.store.shipped import read_part

PLUGIN = """
def f2(y_true, y_pred):
    hits = np.sum(y_true * y_pred)
    return 5 * hits / (4 * y_true.sum() + y_pred.sum())
"""
METRICS = ["gmean", "f1", "mcc", "average-precision", "brier"]
TWO = ["threshold+logistic", "smote+threshold+naive-bayes", "auto", "tuned-logistic:C=0.01,1"]
TWO += ["cs-elm:n_estimators=2", "cs-mcqp"]
SEVERAL = ["threshold+naive-bayes", "tuned-logistic:C=0.01,1", "cs-elm:n_estimators=2"]
CASES = {
    "haberman": (TWO, [*METRICS, "cost:fn=3.7", "cost:fn=2", "f2"]),
    "contraceptive": (SEVERAL, [*METRICS, "cost:matrix=[[0,1,1],[5,0,2],[3,1,0]]"]),
}


@pytest.fixture(scope="module")
def parts(tmp_path_factory):
    home = tmp_path_factory.mktemp("retuning")
    for name, (methods, _) in CASES.items():
        update_part(home / "parts", imbbench.load_dataset(name), methods, home, folds=2, jobs=0)
    return home / "parts"


@pytest.mark.parametrize("name", CASES)
def test_each_fold_is_that_of_tuning_for_the_metric(name, parts, plugin, quick):
    (methods, metrics), dataset = CASES[name], imbbench.load_dataset(name)
    plugins = [plugin(PLUGIN, metrics='{"f2": f2}')]
    registry, job = Registry(plugins), plan_part(dataset, methods, folds=2).job
    runs = [quick(name, None, one, against=parts, folds=2, plugins=plugins) for one in metrics]
    goals = resolve_metrics(metrics, registry, len(dataset.classes))
    # In one job the metrics share their fits.
    everyone = [method for goal in goals for method in resolve_methods(methods, registry, goal)]
    evaluate = Evaluator(replace(job, methods=everyone, rehearsal=None))
    fresh = [[evaluate(Task(0, 0, f, n)).fold for n in range(len(everyone))] for f in range(2)]
    labels = {method: set() for method in methods}
    for goal, run in zip(goals, runs, strict=True):
        (trial,) = run._scope.record.trials
        without_probabilities = {"cs-mcqp"} if goal.label == "brier" else set()
        assert set(trial.folds) == set(methods) - without_probabilities
        for number, method in enumerate(everyone):
            if method.metric is goal and method.label in trial.folds:
                for fold, stored in enumerate(trial.folds[method.label]):
                    y = dataset.y[trial.dataset.test_rows(0, fold)]
                    assert_same(stored, fresh[fold][number], y, (method.label, goal.label))
                labels[method.label].add(trial.scorer().labels(method.label).tobytes())
    assert min(map(len, labels.values())) > 1, "the metrics must choose differently"


def assert_same(stored, fresh, y, case):
    ours, theirs = stored.prediction, fresh.prediction
    assert np.array_equal(ours.y_pred, theirs.y_pred), case
    assert np.array_equal(ours.y_score, ranks_of(y, theirs.y_score)), case
    if theirs.y_proba is not None:
        assert np.array_equal(rounded(ours.y_proba), rounded(theirs.y_proba)), case
        assert np.abs(ours.y_proba - theirs.y_proba).max() < 0.004
    assert stored.chosen.keys() == fresh.chosen.keys(), case
    for key, value in fresh.chosen.items():
        assert stored.chosen[key] == value or np.allclose(stored.chosen[key], value), case
    assert stored.inner_folds == fresh.inner_folds, case
    for fact in "threshold", "cost_ratio":
        assert getattr(stored, fact) == pytest.approx(getattr(fresh, fact)), case


@pytest.mark.parametrize("metric", ["gmean", "f1", "brier"])
def test_a_copy_ties_with_its_stored_method_and_the_run_opens_again(parts, quick, tmp_path, metric):
    copy = {"copy": "threshold+logistic:C=1.0"}
    run = quick("haberman", copy, [metric, "log-loss"], against=parts, folds=2, out=tmp_path)
    scores = run.scores().set_index("method")[[metric, "log-loss"]]
    assert scores.loc["copy"].tolist() == scores.loc["threshold+logistic"].tolist()
    assert imbbench.open_results(tmp_path).predictions().equals(run.predictions())


def test_folds_lose_their_alternatives_alike_whether_packed_or_not(parts):
    (trial,) = read_part(parts / "haberman.part.gz").trials
    assert any(folds[0].cuts and folds[0].cuts.by_theory for folds in trial.folds.values())
    packed, unpacked = (
        to_bytes(pack({label: settled(form(folds)) for label, folds in trial.folds.items()}))
        for form in (lambda folds: folds, list)
    )
    assert packed == unpacked


def test_probabilities_are_unpacked_only_for_a_run_that_reads_them(parts, quick, monkeypatch):
    unpacked = Mock(wraps=packing.centres_of)
    monkeypatch.setattr(packing, "centres_of", unpacked)
    run = quick("haberman", "logistic", "gmean", against=parts, folds=2)
    run.leaderboard()
    assert not unpacked.called
    assert run.view(metrics=["brier"]).scores()["brier"].between(0.1, 0.3).any()
    assert unpacked.called


def test_with_no_method_left_the_run_is_refused(parts, quick):
    with pytest.raises(imbbench.InputError, match=r"No method of .* were tuned for gmean"):
        quick("haberman", "majority", "cost:fn=@Age:fp=20", against=parts, folds=2)


def test_the_winner_for_every_cost_is_kept():
    random, registry = np.random.default_rng(0), Registry()
    costs = resolve_metrics([f"cost:fn={n / 6}" for n in range(1, 90)], registry)
    for _ in range(5):
        misses = random.integers(0, 13, 40)
        alarms = (12 - misses) ** 2 // 2 + random.integers(0, 4, 40)
        counts = np.array([[99 - alarms, alarms], [misses, 12 - misses]]).transpose(2, 0, 1)
        grid = Candidates(counts, np.arange(40)[:, None] // 5, np.arange(40)[:, None] % 5)
        kept = Rehearsal([], None, None)._can_win(grid)
        assert {grid.best(cost, cost) for cost in costs} <= set(kept)
        assert len(kept) < 20
