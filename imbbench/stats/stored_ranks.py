"""What stands in for scores and probabilities in shipped results, and which metrics that serves.

Negatives that lie between two consecutive scores of positives share one rank, and a negative that
ties with a positive keeps the tie. The order of each positive against every other row survives, so
count and ranking metrics are exact, on any subset of a fold's rows too. With several classes, each
is ranked against the rest.

A probability becomes the centre of a narrow cell of log-odds. The methods that are scored beside
stored ones are rounded alike, so that a method ties with its stored self.
"""

import warnings
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cache, lru_cache
from math import asinh, isclose
from typing import TYPE_CHECKING

import numpy as np
from scipy.special import expit, logit, softmax

from imbbench.data.prediction import Floats, Labels, Prediction
from imbbench.errors import InputError
from imbbench.fit.resolve.metric import Metric, ScoreError
from imbbench.text import quoted

if TYPE_CHECKING:
    from imbbench.stats.scoring import FoldPrediction

# These four numbers are part of the format of shipped results. There are 2^BITS cells, and each
# holds a whole number of the fine ones. They widen beyond the log-odds _BEND, and end where
# log loss no longer tells a probability from 0.
BITS, FINE_BITS = 9, 21
_BEND, _END = 2.0, 35.0
_HALF_SPAN = asinh(_END / _BEND)
# The rows and positives of the samples that a metric is tried on.
_TRIALS = ((30, 3), (100, 4), (150, 50), (500, 10), (1000, 30), (1000, 200), (2000, 20))


def ranks_of(y: Labels, scores: Floats) -> Floats:
    """Return each row's rank from 0, for each column of scores."""
    if scores.ndim == 2:
        return np.column_stack([ranks_of((y == k) * 1, own) for k, own in enumerate(scores.T)])
    positives = np.unique(scores[y == 1])
    places = np.searchsorted(positives, scores) + np.searchsorted(positives, scores, "right")
    return np.unique(places, return_inverse=True)[1].astype(np.float64)


def cells_of(proba: Floats, bits: int = BITS) -> Labels:
    """Return the cell of each probability as ``[class][row]``. Two classes need only the second."""
    log_odds = logit(proba.T[1:] if proba.shape[1] == 2 else proba.T)
    shares = np.arcsinh(log_odds / _BEND) / (2 * _HALF_SPAN) + 0.5
    return np.asarray((shares * 2**bits).clip(0, 2**bits - 1).astype(np.int64))


def centres_of(cells: Labels, bits: int = BITS) -> Floats:
    """Return the probabilities that cells stand for. Those of several classes sum to nearly 1."""
    proba = _centres(bits).take(cells)
    return np.asarray(np.concatenate([1 - proba, proba]).T if len(proba) == 1 else proba.T)


@cache
def _centres(bits: int) -> Floats:
    shares = (np.arange(2**bits) + 0.5) / 2**bits
    return np.asarray(expit(_BEND * np.sinh((shares - 0.5) * (2 * _HALF_SPAN))))


def rounded(proba: Floats) -> Floats:
    """Return probabilities as they are scored where some method is stored."""
    centres = centres_of(cells_of(proba))
    return np.asarray(centres / centres.sum(axis=1, keepdims=True))


@lru_cache
def ranks_suffice(metric: Metric, n_classes: int = 2) -> bool:
    """Tell whether ranks give a metric exactly.

    A metric of scores may use their values, or the order among negatives, and only trying it shows.
    """
    if metric.needs != "y_score":
        return metric.needs == "y_pred"
    random, agreed = np.random.default_rng(0), []
    for rows, positives in _TRIALS:
        y = np.zeros(rows, np.int64)
        y[random.permutation(rows)[:positives]] = 1 + np.arange(positives) % (n_classes - 1)
        proba = softmax(random.normal(np.eye(n_classes)[y]), axis=1)
        scores = proba[:, 1] if n_classes == 2 else proba
        costs = [{name: random.uniform(1, 9, rows) for name in metric.cost_columns}]
        values = []
        with suppress(ScoreError), warnings.catch_warnings(action="ignore"):
            for given in scores, ranks_of(y, scores):
                values.append(metric.score([y], [Prediction(y, given)], costs))
        if values:
            agreed.append(len(values) == 2 and isclose(values[0], values[1], abs_tol=1e-12))
    return bool(agreed) and all(agreed)


def check_scorable(
    metric: Metric, folds: Mapping[str, Sequence["FoldPrediction"]], n_classes: int
) -> None:
    """Refuse a metric that cannot score those methods on a dataset that are reduced to ranks."""
    if metric.needs == "y_pred":
        return
    reduced = [label for label, own in folds.items() if own[0].ranks_only]
    if not reduced or ranks_suffice(metric, n_classes):
        return
    needs = "the scores themselves"
    if metric.needs == "y_proba":
        needs, said = "probabilities", (one.prediction for m in reduced for one in folds[m])
        if any(one and one.y_proba is not None for one in said):
            return
    raise InputError(
        f"'{metric.label}' needs {needs}, and only labels and ranks are stored for "
        f"{quoted(reduced)}. Choose a metric of counts or ranks with --metric, or compute the "
        "methods afresh with 'imbbench compare -m', without --against."
    )
