"""The shipped field is what today's code computes. `make field` rebuilds it."""

import gzip
import re
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from threadpoolctl import threadpool_limits

import imbbench
from imbbench.run.job import Evaluator, Task
from imbbench.run.shipping import current_methods, plan_part, update_part
from imbbench.store.packing import reduced
from imbbench.store.shipped import parts_in, read_part
from imbbench_datasets.downloads import DOWNLOADS
from imbbench_datasets.hooks import FIELD_SUITES, field_folder, methods_on, suites

PARTS = parts_in(field_folder())
MEMBERS = {suite: names for suite, (names, _) in suites().items()}
NAMES = sorted({name for suite in FIELD_SUITES for name in MEMBERS[suite]})
# Both are small. The first has a nominal column, and the second has three classes.
SAMPLED = ("abalone9-18", "new-thyroid")
TRIES = 5


def facts_of(name):
    with gzip.open(PARTS[name]) as file:
        return file.readline()


@cache
def spec_of(label):
    return imbbench.parse_methods(label)[0]


def changed(part, dataset, methods):
    """Return the methods whose labels, ranks or probabilities are no longer the stored ones.

    Each is computed on one fold. Another processor's rounding may tip a fold now and then, so one
    that differs there is tried on more, and has changed if most of them differ.
    """
    (trial,) = part.trials
    evaluate = Evaluator(replace(plan_part(dataset, methods).job, rehearsal=None))

    def differs(number, fold):
        y = trial.dataset.y[trial.dataset.test_rows(0, fold)]
        stored = trial.folds[methods[number]][fold].prediction
        fresh = reduced(evaluate(Task(0, 0, fold, number)).fold, y).prediction
        if not (stored and fresh):
            return stored is not fresh
        return not (
            np.array_equal(fresh.y_pred, stored.y_pred)
            and np.array_equal(fresh.y_score, stored.y_score)
            and (fresh.y_proba is None or np.allclose(fresh.y_proba, stored.y_proba, atol=0.01))
        )

    with threadpool_limits(1):
        suspects = [number for number in range(len(methods)) if differs(number, 0)]
        more = {n: sum(differs(n, fold) for fold in range(1, TRIES)) for n in suspects}
    return [methods[number] for number in suspects if more[number] >= TRIES // 2]


@pytest.mark.slow
@pytest.mark.parametrize("name", SAMPLED)
def test_no_method_differs_from_its_stored_results(name):
    pytest.importorskip("catboost")
    dataset = imbbench.load_dataset(name)
    found = changed(read_part(PARTS[name]), dataset, methods_on(dataset))
    assert not found, "Rebuild the methods that changed: see datasets/build_field.py."


@pytest.mark.slow
@pytest.mark.parametrize("name", NAMES)
def test_a_part_has_its_methods_on_todays_data_and_names_no_path(name, request, monkeypatch):
    if name in DOWNLOADS:
        monkeypatch.setenv(
            "IMBBENCH_DATA", str(request.getfixturevalue("test_data") / "data/genes")
        )
    dataset, part = imbbench.load_dataset(name), read_part(PARTS[name])
    labels = methods_on(dataset)
    assert current_methods(part, dataset, list(map(spec_of, labels))) == part.methods == labels
    assert not re.search(rb"""["' ](/\w+){2}|site-packages""", facts_of(name))
    for label, folds in part.trials[0].folds.items():
        assert name not in MEMBERS["core"] or not any(fold.failure for fold in folds), label
        assert all(fold.cuts or fold.candidates for fold in folds if fold.tuned), label


@pytest.mark.slow
@pytest.mark.parametrize(
    "metric", ["gmean", "f1", "mcc", "cost:fn=7:fp=1", "average-precision", "brier"]
)
def test_a_copy_of_a_stored_method_ties_with_it(metric):
    # A default that is typed out makes it another method, which is computed beside the stored one.
    copies = {"threshold+logistic": "threshold+logistic:C=1.0", "cs-elm": "cs-elm:n_hidden=10"}
    data = ["haberman", "abalone9-18"]
    run = imbbench.compare(data, list(copies.values()), metric, against="field", jobs=0)
    scores = run.scores().pivot(index="dataset", columns="method", values=run.metric)
    for stored, copy in copies.items():
        assert run.origins[stored] == "stored"
        assert scores[copy].tolist() == pytest.approx(scores[stored].tolist(), abs=1e-6)


def test_a_changed_method_or_spec_or_other_data_is_found(tmp_path, monkeypatch):
    dataset, methods = imbbench.load_dataset("haberman"), ["naive-bayes", "logistic"]
    update_part(tmp_path, dataset, methods, tmp_path, jobs=0)
    part, fit = read_part(tmp_path / "haberman.part.gz"), LogisticRegression.fit
    specs = imbbench.parse_methods({"logistic": "logistic:C=2", "naive-bayes": "naive-bayes"})
    assert current_methods(part, dataset, specs) == ["naive-bayes"]
    assert current_methods(part, replace(dataset, X=dataset.X + 1), specs) == []
    monkeypatch.setattr("imbbench.run.shipping.PREDICTION_VERSION", 99)
    assert current_methods(part, dataset, specs) == []
    monkeypatch.setattr(
        LogisticRegression, "fit", lambda self, *data: fit(self.set_params(C=0.1), *data)
    )
    assert changed(part, dataset, methods) == ["logistic"]


@pytest.mark.slow
def test_a_run_against_it_says_which_methods_the_data_favours():
    notices = imbbench.compare("zoo-3", against="field").findings()
    (about,) = [note for note in notices if note.code == "stored-about"]
    assert "auto and balanced-gb were designed on some of those sets" in about.text


def test_the_field_has_only_the_suites_and_leaves_room_in_the_wheel():
    assert sorted(PARTS) == NAMES
    assert sum(path.stat().st_size for path in PARTS.values()) <= 32e6
