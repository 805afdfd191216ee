"""Metrics. Those that count come from one confusion matrix, ``[true][predicted]``."""

from collections.abc import Iterator
from functools import partial
from math import inf, isfinite, prod
from numbers import Real
from statistics import fmean
from typing import Any, Literal

import numpy as np

from imbbench import describe
from imbbench_plugins import checks
from imbbench_plugins.arrays import Floats, Labels

Weights = Floats | None
_BINS = 10
_LEAST_PROBABILITY = 1e-15


def _confusion(y_true: Labels, y_pred: Labels, sample_weight: Weights = None) -> Floats:
    size = int(np.maximum(y_true, y_pred).max(initial=1)) + 1
    cells = np.bincount(y_true * size + y_pred, sample_weight, minlength=size * size)
    return cells.reshape(size, size).astype(np.float64)


def _recalls(y_true: Labels, y_pred: Labels, sample_weight: Weights = None) -> list[float]:
    """Return the recall of each class that has rows."""
    matrix = _confusion(y_true, y_pred, sample_weight)
    classes = zip(matrix.diagonal().tolist(), matrix.sum(axis=1).tolist(), strict=True)
    return [found / rows for found, rows in classes if rows > 0]


def _positive_or_macro(hits: Floats, totals: Floats) -> float:
    shares = np.divide(hits, totals, out=np.zeros(len(hits)), where=totals > 0)
    return float(shares[1] if len(shares) == 2 else shares.mean())


def gmean(y_true: Labels, y_pred: Labels, sample_weight: Weights = None) -> float:
    """Balances the shares of each class that are found: their geometric mean."""
    recalls = _recalls(y_true, y_pred, sample_weight)
    return float(prod(recalls) ** (1 / len(recalls)))


def balanced_accuracy(y_true: Labels, y_pred: Labels, sample_weight: Weights = None) -> float:
    """Mean of the classes' recalls: Chao and Peng's "AUC" and Lu's ACA."""
    return fmean(_recalls(y_true, y_pred, sample_weight))


def wca(y_true: Labels, y_pred: Labels, w: Any = None, sample_weight: Weights = None) -> float:
    """Weighted sum of recalls: w on the minority's, or a list with a weight for each class."""
    matrix = _confusion(y_true, y_pred, sample_weight)
    # Inner folds may lack a class with a single row; its weight then goes unused.
    size = max(len(matrix), np.size(w)) if np.ndim(w) and len(matrix) > 2 else len(matrix)
    recalls = matrix.diagonal() / np.where(matrix.any(axis=1), matrix.sum(axis=1), 1)
    return float(checks.class_weights(w, size)[: len(matrix)] @ recalls)


def accuracy(y_true: Labels, y_pred: Labels, sample_weight: Weights = None) -> float:
    """Share of rows classified correctly."""
    matrix = _confusion(y_true, y_pred, sample_weight)
    return float(matrix.trace() / matrix.sum())


def tpr(y_true: Labels, y_pred: Labels, sample_weight: Weights = None) -> float:
    """True positive rate: recall, or sensitivity."""
    return _recalls(y_true, y_pred, sample_weight)[1]


def tnr(y_true: Labels, y_pred: Labels, sample_weight: Weights = None) -> float:
    """True negative rate: specificity."""
    return _recalls(y_true, y_pred, sample_weight)[0]


def fpr(y_true: Labels, y_pred: Labels, sample_weight: Weights = None) -> float:
    """False positive rate: the share of negatives that are flagged."""
    return 1 - tnr(y_true, y_pred, sample_weight)


def fnr(y_true: Labels, y_pred: Labels, sample_weight: Weights = None) -> float:
    """False negative rate: the share of positives that are missed."""
    return 1 - tpr(y_true, y_pred, sample_weight)


def precision(y_true: Labels, y_pred: Labels, sample_weight: Weights = None) -> float:
    """Share of flagged rows that are positive, or 0 if none is flagged. Macro over classes."""
    matrix = _confusion(y_true, y_pred, sample_weight)
    return _positive_or_macro(matrix.diagonal(), matrix.sum(axis=0))


def f1(y_true: Labels, y_pred: Labels, sample_weight: Weights = None) -> float:
    """Harmonic mean of precision and recall. Macro over classes."""
    matrix = _confusion(y_true, y_pred, sample_weight)
    return _positive_or_macro(2 * matrix.diagonal(), matrix.sum(axis=0) + matrix.sum(axis=1))


def mcc(y_true: Labels, y_pred: Labels, sample_weight: Weights = None) -> float:
    """Matthews correlation coefficient, or 0 if one class is predicted for every row."""
    matrix = _confusion(y_true, y_pred, sample_weight)
    true, predicted = matrix.sum(axis=1), matrix.sum(axis=0)
    n = predicted.sum()
    spread = (n * n - true @ true) * (n * n - predicted @ predicted)
    return float((matrix.trace() * n - true @ predicted) / np.sqrt(spread)) if spread > 0 else 0.0


def flagged(y_true: Labels, y_pred: Labels, sample_weight: Weights = None) -> float:
    """Share of all rows that are flagged as positive."""
    return float(np.average(y_pred == 1, weights=sample_weight))


def costs_of(
    n_classes: int, fn: Any = 1, fp: Any = 1, matrix: Any = None, tp: Any = 0, tn: Any = 0
) -> Floats:
    """Return the costs that the parameters of ``cost`` stand for, by row if any is an array."""
    cells = {"tn": tn, "fp": fp, "fn": fn, "tp": tp}
    fixed = {name: value for name, value in cells.items() if not isinstance(value, np.ndarray)}
    for name, value in fixed.items():
        if isinstance(value, bool) or not isinstance(value, Real) or not isfinite(value):
            raise ValueError(f"{name} must be a number, or a column as {name}=@COL, not {value!r}")
    for wrong, right in (("fn", "tp"), ("fp", "tn")):
        if wrong in fixed and right in fixed and fixed[wrong] <= fixed[right]:
            raise ValueError(
                f"{wrong} must be a number above {fixed[right]}, the cost of {right}, "
                f"not {fixed[wrong]}"
            )
    if matrix is None and n_classes == 2:
        stacked = np.stack(np.broadcast_arrays(*cells.values()), axis=-1).astype(float)
        return stacked.reshape(*stacked.shape[:-1], 2, 2)
    if fixed != {"tn": 0, "fp": 1, "fn": 1, "tp": 0}:
        raise ValueError(
            "fn and fp are for two classes and no matrix, as are tp and tn; see also --positive"
        )
    return 1 - np.eye(n_classes) if matrix is None else checks.cost_matrix(matrix, n_classes)


def cost(
    y_true: Labels,
    y_pred: Labels,
    fn: Any = 1,
    fp: Any = 1,
    matrix: Any = None,
    tp: Any = 0,
    tn: Any = 0,
    sample_weight: Weights = None,
) -> float:
    """Mean cost per row: fn a miss, fp a false alarm, each a number or @COL; or a matrix."""
    counts = _confusion(y_true, y_pred, sample_weight)
    size = len(counts) if matrix is None else max(len(counts), len(checks.cost_matrix(matrix)))
    costs = costs_of(size, fn, fp, matrix, tp, tn)
    if costs.ndim == 3:
        paid = costs[np.arange(len(y_true)), y_true, y_pred]
        return float(np.average(paid, weights=sample_weight))
    return float((counts * costs[: len(counts), : len(counts)]).sum() / counts.sum())


class _Side:
    """The scores of some rows in rising order, and what those rows weigh."""

    def __init__(self, scores: Floats, weights: Weights, rows: Any) -> None:
        if weights is None:
            self.scores, self.weights = np.sort(scores[rows]), None
        else:
            order = scores[rows].argsort()
            self.scores, self.weights = scores[rows][order], weights[rows][order]

    def above(self, cuts: Floats | float, side: Literal["left", "right"] = "left") -> Any:
        """Return the weight at or above each cut, or with "right" that strictly above it."""
        count = len(self.scores) - self.scores.searchsorted(cuts, side)
        return count if self.weights is None else np.append(0, self.weights[::-1].cumsum())[count]

    def mean(self, values: Floats) -> float:
        if self.weights is None:
            return float(values.sum() / len(values))
        return float(values @ self.weights / self.weights.sum())


def _each_against_rest(
    y_true: Labels, y_score: Floats, weights: Weights
) -> Iterator[tuple[_Side, _Side]]:
    """Yield the positive class and the other rows or, with several classes, each and the rest."""
    for label in [1] if y_score.ndim == 1 else np.unique(y_true).tolist():
        score, is_own = y_score if y_score.ndim == 1 else y_score[:, label], y_true == label
        yield _Side(score, weights, is_own), _Side(score, weights, ~is_own)


def roc_auc(y_true: Labels, y_score: Floats, sample_weight: Weights = None) -> float:
    """Area under the ROC curve. With several classes, the mean of each against the rest."""
    areas = []
    for own, rest in _each_against_rest(y_true, y_score, sample_weight):
        beaten_by = (rest.above(own.scores) + rest.above(own.scores, "right")) / 2
        areas.append(1 - own.mean(beaten_by) / rest.above(-inf))
    return fmean(areas)


def average_precision(y_true: Labels, y_score: Floats, sample_weight: Weights = None) -> float:
    """Area under the precision-recall steps. With several classes, the mean over them."""
    areas = []
    for own, rest in _each_against_rest(y_true, y_score, sample_weight):
        hits = own.above(own.scores)
        areas.append(own.mean(hits / (hits + rest.above(own.scores))))
    return fmean(areas)


def brier(y_true: Labels, y_proba: Floats, sample_weight: Weights = None) -> float:
    """Mean squared error of the probabilities."""
    truth = y_true if y_proba.ndim == 1 else np.eye(y_proba.shape[1])[y_true]
    errors = ((y_proba - truth) ** 2).reshape(len(y_true), -1).sum(axis=1)
    return float(np.average(errors, weights=sample_weight))


def log_loss(y_true: Labels, y_proba: Floats, sample_weight: Weights = None) -> float:
    """Mean negative log of the probability given to the true class."""
    proba = np.column_stack([1 - y_proba, y_proba]) if y_proba.ndim == 1 else y_proba
    given = proba[np.arange(len(y_true)), y_true].clip(_LEAST_PROBABILITY)
    return float(np.average(-np.log(given), weights=sample_weight))


def calibration_error(y_true: Labels, y_proba: Floats, sample_weight: Weights = None) -> float:
    """Mean gap between probability and frequency, in ten bins of equally many rows."""
    weights = np.ones(len(y_true)) if sample_weight is None else sample_weight
    columns = {1: y_proba} if y_proba.ndim == 1 else dict(enumerate(y_proba.T))
    gaps = []
    for label, proba in columns.items():
        # Rows of one probability stay in one bin, so that their order cannot matter.
        _, value_of = np.unique(proba, return_inverse=True)
        sizes = np.bincount(value_of, weights)
        bins = ((sizes.cumsum() - sizes / 2) * _BINS / sizes.sum()).astype(int)[value_of]
        excess = np.bincount(bins, weights * (proba - (y_true == label)))
        gaps.append(np.abs(excess).sum() / weights.sum())
    return fmean(gaps)


def calibration_slope(y_true: Labels, y_proba: Floats, sample_weight: Weights = None) -> float:
    """Best at 1, and below it if probabilities are too extreme. It cannot rank methods.

    It is the slope of a logistic regression of the class on their log-odds (Cox 1958).
    """
    from scipy.special import logit  # These are slow to import, and no other metric needs them.
    from sklearn.linear_model import LogisticRegression

    log_odds = logit(y_proba.clip(_LEAST_PROBABILITY, 1 - _LEAST_PROBABILITY))
    negatives, positives = log_odds[y_true == 0], log_odds[y_true == 1]
    if negatives.max() <= positives.min() or positives.max() <= negatives.min():
        raise ValueError("there is no slope unless the probabilities of the classes overlap")
    model = LogisticRegression(C=inf, solver="newton-cholesky", tol=1e-10)
    standard = (log_odds - log_odds.mean()) / log_odds.std()
    return float(model.fit(standard[:, None], y_true, sample_weight).coef_.item() / log_odds.std())


def net_benefit(
    y_true: Labels, y_proba: Floats, threshold: float = 0.5, sample_weight: Weights = None
) -> float:
    """Hits less weighted false alarms, per row, if a probability of threshold or more is flagged.

    A false alarm weighs threshold / (1 - threshold) of a hit (Vickers and Elkin 2006).
    """
    checks.number("threshold", threshold, 0, 1)
    gains = np.where(y_true == 1, 1, -threshold / (1 - threshold))
    return float(np.average(gains * (y_proba >= threshold), weights=sample_weight))


_share = partial(describe, bounds=(0, 1))

METRICS = {
    "gmean": _share(gmean, cut_by="balanced"),
    "balanced-accuracy": _share(balanced_accuracy, cut_by="balanced"),
    "wca": _share(wca, check=checks.one_weight_each, cut_by="bayes"),
    "accuracy": _share(accuracy, cut_by="cost"),
    "tpr": _share(tpr, binary_only=True),
    "tnr": _share(tnr, binary_only=True),
    "fpr": _share(fpr, binary_only=True, lower_is_better=True),
    "fnr": _share(fnr, binary_only=True, lower_is_better=True),
    "flagged": _share(flagged, binary_only=True, lower_is_better=True),
    "precision": _share(precision),
    "f1": _share(f1),
    "mcc": describe(mcc, bounds=(-1, 1)),
    "cost": describe(
        cost,
        lower_is_better=True,
        check=costs_of,
        cost_matrix=costs_of,
        default_methods="cost-baselines",
        cut_by="cost",
    ),
    "roc-auc": _share(roc_auc),
    "average-precision": _share(average_precision),
    "pr-auc": _share(
        average_precision, help="Another name for average-precision.", same_as="average-precision"
    ),
    "brier": describe(brier, lower_is_better=True, bounds=(0, 2)),
    "log-loss": describe(log_loss, lower_is_better=True, bounds=(0, inf)),
    "calibration-error": _share(calibration_error, lower_is_better=True),
    "calibration-slope": describe(calibration_slope, binary_only=True, ideal=1),
    "net-benefit": describe(net_benefit, binary_only=True, bounds=(-inf, 1)),
}
