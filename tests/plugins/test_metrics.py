from functools import partial

import numpy as np
import pytest
from imblearn import metrics as imb
from sklearn import metrics as sk
from sklearn.calibration import calibration_curve

from imbbench import InputError
from imbbench.data.prediction import Prediction
from imbbench.fit.resolve.metric import resolve_metric
from imbbench.registry.discovery import Registry
from imbbench_plugins.metrics import METRICS

ANY_CLASSES = {
    "gmean": imb.geometric_mean_score,
    "balanced-accuracy": sk.balanced_accuracy_score,
    "wca": sk.balanced_accuracy_score,
    "accuracy": sk.accuracy_score,
    "mcc": sk.matthews_corrcoef,
    "cost": sk.zero_one_loss,
}
BINARY = {
    "flagged": lambda y, said: said.mean(),
    "tpr": imb.sensitivity_score,
    "tnr": imb.specificity_score,
    "fpr": lambda y, said: 1 - imb.specificity_score(y, said),
    "fnr": lambda y, said: 1 - sk.recall_score(y, said),
    "precision": partial(sk.precision_score, zero_division=0),
    "f1": sk.f1_score,
    "wca:w=0.7": lambda y, said: sk.recall_score(y, said, average=None) @ [0.3, 0.7],
    "cost:fn=10:fp=2": lambda y, said: np.where(y == said, 0, np.where(y, 10, 2)).mean(),
}
COSTS = np.array([[0, 1, 2], [3, 0, 4], [5, 6, 0]])
SEVERAL = {
    "precision": partial(sk.precision_score, average="macro", zero_division=0),
    "f1": partial(sk.f1_score, average="macro"),
    "wca:w=[1,3,4]": lambda y, said: sk.recall_score(y, said, average=None) @ [1, 3, 4] / 8,
    "wca:w=0.6": lambda y, said: sk.recall_score(y, said, average=None) @ [0.2, 0.2, 0.6],
    "cost:matrix=[[0,1,2],[3,0,4],[5,6,0]]": lambda y, said: COSTS[y, said].mean(),
}


@pytest.fixture(scope="module")
def metric():
    return partial(resolve_metric, registry=Registry())


def case(n_classes, seed):
    random = np.random.default_rng(seed)
    y = random.permutation(np.repeat(range(n_classes), [40, 12, 6][:n_classes]))
    # Small whole numbers, so that many scores tie.
    votes = random.integers(1, 4, (len(y), n_classes)) + np.eye(n_classes)[y]
    proba = votes / votes.sum(axis=1, keepdims=True)
    labels = {0: 0 * y, 1: y, 2: 0 * y + 1}.get(seed, proba.argmax(axis=1))
    return y, Prediction(labels, proba[:, 1] if n_classes == 2 else proba, proba)


@pytest.mark.filterwarnings("ignore::UserWarning", "ignore::RuntimeWarning")
@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize(("n_classes", "references"), [(2, BINARY), (3, SEVERAL)])
def test_count_metrics_agree_with_other_libraries(metric, n_classes, references, seed):
    y, prediction = case(n_classes, seed)
    for text, reference in (ANY_CLASSES | references).items():
        expected = reference(y, prediction.y_pred)
        assert metric(text).score([y], [prediction]) == pytest.approx(expected, abs=1e-12), text


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("n_classes", [2, 3])
def test_ranking_and_probability_metrics_agree_with_scikit_learn(metric, n_classes, seed):
    y, prediction = case(n_classes, seed)
    references = {
        "roc-auc": partial(sk.roc_auc_score, multi_class="ovr"),
        "average-precision": sk.average_precision_score,
        "brier": sk.brier_score_loss,
    }
    for text, reference in references.items():
        expected = reference(y, prediction.y_score)
        assert metric(text).score([y], [prediction]) == pytest.approx(expected, abs=1e-12), text


@pytest.mark.parametrize("seed", range(3))
def test_rankings_with_ties_and_weights_agree_with_scikit_learn(seed):
    random = np.random.default_rng(seed)
    y = (random.random(200) < 0.2).astype(int)
    scores = random.normal(y).round()
    for weights in None, random.uniform(0.1, 5, 200):
        for name, reference in (
            ("roc-auc", sk.roc_auc_score),
            ("pr-auc", sk.average_precision_score),
        ):
            found = METRICS[name].thing(y, scores, weights)
            assert found == pytest.approx(reference(y, scores, sample_weight=weights), abs=1e-12)


def test_counts_are_pooled_and_rankings_averaged(metric):
    truths, predictions = zip(case(2, 0), case(2, 4), strict=True)
    pooled = np.concatenate(truths), np.concatenate([p.y_pred for p in predictions])
    areas = [sk.roc_auc_score(y, p.y_score) for y, p in zip(truths, predictions, strict=True)]
    assert metric("f1").score(truths, predictions) == pytest.approx(sk.f1_score(*pooled))
    assert metric("roc-auc").score(truths, predictions) == pytest.approx(np.mean(areas))


@pytest.mark.parametrize("n_classes", [2, 3])
def test_log_loss_is_scikit_learns(metric, n_classes):
    y, prediction = case(n_classes, 4)
    expected = sk.log_loss(y, prediction.y_proba)
    assert metric("log-loss").score([y], [prediction]) == pytest.approx(expected)


def test_calibration_error_is_the_mean_gap_of_scikit_learns_curve(metric):
    random = np.random.default_rng(0)
    p = random.random(500)
    y = (random.random(500) < p**2).astype(int)
    frequencies, means = calibration_curve(y, p, n_bins=10, strategy="quantile")
    score = metric("calibration-error").score([y], [Prediction(y, p, np.c_[1 - p, p])])
    assert score == pytest.approx(np.abs(frequencies - means).mean())


def test_a_constant_true_share_has_no_calibration_error_in_any_order(metric):
    y = np.repeat([0, 1], [80, 20])
    said = Prediction(y, None, np.tile([0.8, 0.2], (100, 1)))
    assert metric("calibration-error").score([y], [said]) == pytest.approx(0)


def test_net_benefit_is_as_in_the_worked_example_of_vickers_and_elkin(metric):
    # At a threshold of 10%, 65 true and 225 false positives among 902 men give 0.0443.
    y = np.repeat([1, 0, 1, 0], [65, 225, 22, 590])
    p = np.repeat([0.1, 0.09], [290, 612])
    said = Prediction(0 * y, p, np.c_[1 - p, p])
    assert metric("net-benefit:threshold=0.1").score([y], [said]) == pytest.approx(0.0443, abs=5e-5)
    with pytest.raises(InputError, match="threshold must be a number above 0 and below 1"):
        metric("net-benefit:threshold=10").check(2)


@pytest.mark.parametrize(
    "text", [*METRICS, "cost:fn=@amount:fp=0.5*@amount:tp=1", "unweighted-precision"]
)
def test_a_prevalence_scores_as_if_the_negatives_had_been_repeated(plugin, text):
    hook = '{"unweighted-precision": lambda y_true, y_pred: y_true[y_pred == 1].mean()}'
    metric = resolve_metric(text, Registry(plugin(metrics=hook)))
    (y, said), amount = case(2, 4), np.arange(52.0)
    rows = np.repeat(np.arange(52), np.where(y, 1, 3))
    repeated = Prediction(*(part[rows] for part in vars(said).values()))
    expected = metric.score([y[rows]], [repeated], [{"amount": amount[rows]}])
    assert metric.score([y], [said], [{"amount": amount}], 12 / 132) == pytest.approx(expected)
