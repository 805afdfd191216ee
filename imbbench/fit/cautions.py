"""Notices for a method that runs as the user wrote it, but cannot do what was meant."""

import re
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from imbbench.data.dataset import Dataset
from imbbench.data.prediction import Prediction
from imbbench.fit.adapt.estimators import has_fixed_weights, ignores_weights, smallest_leaf
from imbbench.fit.decide.costs import RowCosts, as_matrix, weights_express
from imbbench.fit.guard import guarded
from imbbench.fit.resolve.method import Method
from imbbench.fit.stages import Prepared, build_for
from imbbench.fit.tuning import Candidate
from imbbench.wording import Finding

_ENOUGH_ROWS = 20
_FEW_FOR_TREES = 200


def without_needless_advice(dataset: Dataset, methods: Sequence[Method]) -> Dataset:
    """Drop the notice that advises ``--missing-indicators``, if every method sees the gaps."""
    if not all(one.training.missing_indicators or one.takes_table for one in methods):
        return dataset
    return dataset._noting(one for one in dataset._findings if one.code != "telling-gaps")


def without_others_deprecations(method: Method, notices: Iterable[Finding]) -> list[Finding]:
    """Keep a library's word that something is deprecated only if the user set that parameter."""
    steps = [*method.spec.steps, *(step.spec for step in method.steps())]
    named = {key for step in steps for key in (step.values if method.spec.typeable else step.fixed)}
    named = {key.rpartition("__")[2] for key in named}
    return [
        notice
        for notice in notices
        if notice.code != "deprecated" or named & set(re.findall(r"\w+", notice.text))
    ]


def fit_cautions(
    method: Method, choice: Candidate, data: Prepared, inner_folds: int
) -> Iterator[Finding]:
    """Yield notices of how the chosen classifier meets its cost, and the number of its rows."""
    step, cost, route = method.classifier, choice.cost.cost, method.route(len(data.original_counts))
    # A calibrator undoes any correction made in the fit, and the rule then applies the cost once.
    corrects = not method.calibrator and (method.resamples or route.endswith("_weight"))
    fewest_rows = len(data.y) * (1 - 1 / max(inner_folds, 2) if inner_folds else 1)
    if not corrects and fewest_rows > _FEW_FOR_TREES:
        return
    with guarded(step.name, 0):
        classifier = build_for(data, step, choice.classifier.params, 0)
    if corrects and cost is None:
        if not choice.classifier.tuned and has_fixed_weights(classifier):
            yield Finding("corrects-twice", classifier=step.name)
    elif corrects and route.endswith("_weight") and not isinstance(cost, RowCosts | None):
        if not weights_express(cost):
            yield Finding("weights-drop-costs")
        mistakes = as_matrix(cost)[as_matrix(cost) > 0]
        is_uneven = len(mistakes) and np.max(mistakes) > 1.1 * np.min(mistakes)
        if is_uneven and ignores_weights(classifier):
            yield Finding("cost-has-little-effect", route=route)
    leaf = smallest_leaf(classifier)
    if fewest_rows <= _FEW_FOR_TREES and fewest_rows < 2 * leaf:
        only_inner = len(data.y) >= 2 * leaf
        yield Finding(
            "too-few-rows-to-split", classifier=step.name, leaf=leaf, only_inner=only_inner
        )


def decision_cautions(method: Method, route: str, prediction: Prediction) -> Iterator[Finding]:
    """Yield a notice if a cost flagged every test row, or no threshold could change a label."""
    proba, labels = prediction.y_proba, prediction.y_pred
    if route and len(labels) >= _ENOUGH_ROWS and labels.min() == labels.max() > 0:
        yield Finding("flags-every-row", limited=bool(method.training.require))
    if route == "threshold" and proba is not None and ((proba == 0) | (proba == 1)).all():
        yield Finding("cost-has-little-effect", route=route)
