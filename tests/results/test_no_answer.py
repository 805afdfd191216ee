"""When nothing is recommended, and what price of a miss a metric implies."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import mannwhitneyu

from imbbench import Result
from imbbench.data.prediction import Prediction
from imbbench.stats.chance import beats_guessing
from imbbench.stats.scoring import ScoredRows, Scorer
from imbbench.store.predictions import DatasetResults, Fold
from imbbench.store.records import Record
from tests.results.records import from_labels, make_dataset, make_result, registry

Y = np.repeat([1, 0], [100, 900])


def on_file(y, folds=5, **facts):
    data = make_dataset("d", y, folds, **facts)
    return replace(data, source=replace(data.source, text="d.csv"))


def flags(caught, alarms):
    return np.repeat([1, 0, 1, 0], [caught, 100 - caught, alarms, 900 - alarms])


def from_probabilities(data, metric, **said):
    tested = [data.test_rows(0, fold) for fold in range(data.n_folds)]
    folds = {}
    for method, p in said.items():
        score = p[:, 1] if p.shape[1] == 2 else p
        folds[method] = [Fold(Prediction(p[r].argmax(axis=1), score[r], p[r])) for r in tested]
    return Result(Record(list(said), [metric], [DatasetResults(data, folds)]), registry())


def fields_of(result, code):
    return next(one.fields for one in result.findings() if one.code == code)


@pytest.mark.parametrize("classes", ["ab", "abc"])
@pytest.mark.parametrize("metric", ["gmean", "f1", "mcc", "average-precision", "brier", "cost"])
def test_the_luckiest_of_many_guessers_is_not_recommended(metric, classes):
    rng, k = np.random.default_rng(0), len(classes)
    data = on_file(np.arange(150) % k, 3, classes=classes)
    said = {f"m{place}": rng.dirichlet([2] * k, 150) for place in range(6)}
    answer = from_probabilities(data, metric, **said).answer
    assert (answer.method, answer.command) == ("", "")
    assert "no method beats guessing" in answer.headline
    knowing = (said["m0"] + 0.5 * np.eye(k)[data.y]) / 1.5
    answer = from_probabilities(data, metric, knowing=knowing, m1=said["m1"]).answer
    assert (answer.method, answer.command[:12]) == ("knowing", "imbbench fit")


def test_on_one_split_the_test_is_mann_and_whitneys():
    score, metric = np.random.default_rng(0).normal(0.2 * Y), make_result(1, 1)._scope.metric
    scorer = Scorer.of(ScoredRows.of("ab", Y), {"m": [Prediction(1 * (score > 1), score)]})
    for name, output in ("roc-auc", score), ("gmean", 1.0 * (score > 1)):
        expected = mannwhitneyu(output[Y == 1], output[Y == 0], alternative="greater").pvalue
        if name == "gmean":  # SciPy's correction for continuity takes no account of ties
            assert expected < beats_guessing(scorer, "m", metric(name)) < 2 * expected
        else:
            assert beats_guessing(scorer, "m", metric(name)) == pytest.approx(expected)


@pytest.mark.parametrize("copies", [1, 10])
def test_guessing_passes_for_skill_no_more_often_than_alpha_though_rows_repeat(copies):
    rng, gmean = np.random.default_rng(0), make_result(1, 1)._scope.metric("gmean")
    groups = np.repeat(np.arange(80), copies)
    rows = ScoredRows.of("ab", 1 * (groups < 20), groups=groups)
    said = {str(m): [Prediction(rng.integers(2, size=80)[groups])] for m in range(300)}
    scorer = Scorer.of(rows, said)
    assert 0.01 < np.mean([beats_guessing(scorer, m, gmean) < 0.05 for m in said]) < 0.07


def test_one_lucky_fold_is_no_skill_if_the_pooled_score_is_at_chance():
    y = np.repeat([1, 0, 1, 0], [190, 286, 110, 352])
    data = replace(on_file(y, 2), test_fold=np.repeat([0, 1], [476, 462])[None])
    said = np.repeat([1, 0, 1, 0, 1, 0], [34, 442, 58, 52, 195, 157])
    assert "no method beats guessing" in from_labels(data, model=said).answer.headline


def test_five_positives_that_are_all_found_are_enough():
    y = np.repeat([1, 0], [5, 95])
    assert from_labels(on_file(y), model=1 * (np.arange(100) < 12)).answer.method == "model"


@pytest.mark.parametrize(
    ("metric", "rule", "score"),
    [("accuracy", "flag nobody", 0.9), ("tpr", "flag everybody", 1), ("cost", "flag nobody", 0.1)],
)
def test_skill_that_does_not_beat_one_answer_for_all_is_not_recommended(metric, rule, score):
    result = from_labels(on_file(Y), metric, model=flags(70, 200))
    assert (result.answer.method, result.answer.command) == ("", "")
    found = fields_of(result, "no-gain")
    assert (found["rule"], found["rule_score"]) == (rule, pytest.approx(score))


def test_probabilities_must_beat_the_base_rate_unless_only_calibration_counts():
    p = 0.4 + 0.2 * flags(70, 200)
    result = from_probabilities(on_file(Y), "brier", model=np.column_stack([1 - p, p]))
    assert fields_of(result, "no-gain")["rule_score"] == pytest.approx(0.1 * 0.9)
    assert result.view("calibration-error").answer.method == "model"


def test_a_saving_that_picking_the_best_explains_is_not_recommended():
    rng = np.random.default_rng(0)
    said = {f"m{place}": 1 * (rng.random(1000) < np.where(Y, 0.43, 0.05)) for place in range(12)}
    result = from_labels(on_file(Y), "cost", **said)
    assert (result.decision.beats_trivial, result.decision.command) == (True, "")
    assert (result.answer.method, fields_of(result, "no-gain")["by_selection"]) == ("", True)


# F1 is 140 / 200, or 138 / 199 with one more miss, or 140 / 201 with one more false alarm.
@pytest.mark.parametrize(
    ("metric", "price"),
    [
        ("gmean", 9),
        ("balanced-accuracy", 9),
        ("accuracy", 1),
        ("wca:w=0.7", 21),
        ("f1", (0.7 - 138 / 199) / (0.7 - 140 / 201)),
    ],
)
def test_the_price_of_a_miss_that_a_metric_implies(metric, price):
    result = from_labels(on_file(Y), metric, model=flags(70, 30))
    assert fields_of(result, "implied-price")["price"] == pytest.approx(price)
    assert any("--metric cost:fn=" in text for text in result.answer.details)
    assert "implied-price" not in [one.code for one in result.view("cost:fn=3").findings()]
