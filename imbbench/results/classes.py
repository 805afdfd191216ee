"""How each class fares: the confusion matrix, recall and precision, and tests of two rates."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
import scipy
from numpy.typing import NDArray

from imbbench.data.prediction import Floats, Labels, confusion_matrix
from imbbench.errors import InputError
from imbbench.results.scope import Scope
from imbbench.stats.scoring import Scorer
from imbbench.wording import Finding

_PER_CLASS = ["dataset", "method", "class", "rows", "predicted", "found", "recall", "precision"]


def confusion_counts(scorer: Scorer, method: str, weights: Floats | None = None) -> Floats:
    """Count the tested rows as ``[true][predicted]``, as means over repeats. NaN for a failure."""
    data = scorer.dataset
    size, tested = len(data.classes), data.test_fold[0] >= 0
    if scorer.failure(method):
        return np.full((size, size), np.nan)
    weights = None if weights is None else weights[tested]
    repeats = scorer.labels(method)[:, tested]
    each = [confusion_matrix(data.y[tested], y_pred, size, weights) for y_pred in repeats]
    return np.asarray(np.mean(each, axis=0)).round(9)


def confusion(scope: Scope) -> pd.DataFrame:
    """Return the table of :meth:`Result.confusion` for the one method in view."""
    if len(scope.scorers) > 1:
        raise InputError("These results have several datasets. Name one, as dataset='NAME'.")
    (method,) = scope.methods
    if not scope.scorers or (scorer := scope.scorers[0]).failure(method):
        return pd.DataFrame()
    classes = pd.Index(scorer.dataset.classes)
    counts = confusion_counts(scorer, method, scorer.weights)
    return pd.DataFrame(counts, classes.rename("true"), classes.rename("predicted"))


def per_class(scope: Scope, methods: Sequence[str]) -> pd.DataFrame:
    """Return the table of :meth:`Result.per_class`."""
    rows = []
    for scorer in scope.scorers:
        data = scorer.dataset
        sizes = np.bincount(data.y, scorer.weights, len(data.classes)).round(9)
        for method in methods:
            counts = confusion_counts(scorer, method, scorer.weights)
            found, predicted = counts.diagonal(), counts.sum(axis=0)
            with np.errstate(invalid="ignore"):
                columns = data.classes, sizes, predicted, found, found / sizes, found / predicted
            rows += [(data.name, method, *values) for values in zip(*columns, strict=True)]
    return pd.DataFrame(rows, columns=_PER_CLASS)


def recalls(scorer: Scorer, method: str) -> Iterator[Finding]:
    """Yield how many rows of each class a method finds, the worst first, if there are several."""
    if len(scorer.counts) > 2:
        found = confusion_counts(scorer, method).diagonal().tolist()
        each = zip(scorer.dataset.classes, found, scorer.counts.tolist(), strict=True)
        tested = [(label, hits, rows) for label, hits, rows in each if rows]
        tested.sort(key=lambda one: one[1] / one[2])
        yield Finding("class-recalls", method=method, classes=tested)


def resemblance(hits: Floats, units: Labels) -> float:
    """Return how alike the rows of a unit are, from 0 to 1: the intraclass correlation.

    ``hits`` is the share of repeats in which each row got some label. ``units`` numbers each row's
    group or block of time. With nothing to judge by, the rows of a unit count as copies.
    """
    sizes, excess = np.bincount(units), hits - hits.mean()
    pairs, own = sizes @ (sizes - 1), excess @ excess
    if not pairs or not own or np.count_nonzero(sizes) < 3:
        return 1.0
    together = np.sum(np.bincount(units, excess) ** 2) - own
    return float(np.clip(together / pairs / (own / len(hits)), 0, 1))


def chance_of_fewer_hits(
    hits: Floats, units: Labels, inside: NDArray[np.bool_], alike: float
) -> float:
    """Return Fisher's one-sided p that the rows ``inside`` have so few hits, against the others.

    Rows of one unit are ``alike``, so each side counts for fewer rows, by Kish's design effect.
    """
    table = []
    for side in inside, ~inside:
        rows, sizes = np.count_nonzero(side), np.bincount(units[side])
        effect = 1 + (sizes @ sizes / rows - 1) * alike
        table.append(np.round(np.array([hits[side].sum(), rows - hits[side].sum()]) / effect))
    return float(scipy.stats.fisher_exact(np.array(table, np.int64), alternative="less").pvalue)
