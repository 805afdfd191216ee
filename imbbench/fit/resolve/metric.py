"""A metric with its parameters, applied to the folds of a cross-validation."""

import inspect
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from math import isclose, isfinite
from statistics import fmean
from typing import Any

import numpy as np

from imbbench.data.costs import Costs
from imbbench.data.prediction import Floats, Labels, Prediction
from imbbench.errors import InputError, explain
from imbbench.fit.resolve.step import check_classes, check_names
from imbbench.registry.discovery import Entry, Registry
from imbbench.spec.grammar import column_terms, parse_step, with_columns
from imbbench.spec.method import StepSpec

_OUTPUTS = {"y_pred": "labels", "y_score": "scores", "y_proba": "probabilities"}
# scikit-learn's own metric functions use these names too.
_ALIASES = {"y_prob": "y_proba", "probas_pred": "y_score"}
# Copies of a row of the lighter class, and rows in all, where repeats stand in for weights.
_MOST_COPIES, _MOST_ROWS = 20, 50_000_000


class ScoreError(ValueError):
    """A metric has no value for these predictions."""


@dataclass(frozen=True, eq=False)
class Metric:
    """A registered metric with its parameters set. ``label`` is the text that the user typed.

    If it ignores labels, then ``for_labels`` names the metric that chooses thresholds and costs.
    """

    label: str
    entry: Entry
    params: Mapping[str, Any]
    needs: str
    for_labels: str = "gmean"

    @property
    def spec(self) -> StepSpec:
        values = {key: (value,) for key, value in self.params.items()}
        return StepSpec(self.entry.name, values, "metric", self.params)

    @property
    def lower_is_better(self) -> bool:
        return self.entry.about.lower_is_better

    @property
    def ideal(self) -> float | None:
        """Its best value, if a score can be too high as well as too low."""
        return self.entry.about.ideal

    def check_ranks(self) -> None:
        """Refuse to rank or tune by a metric for which neither more nor less is better."""
        if self.ideal is not None:
            raise InputError(
                f"'{self.label}' is best at {self.ideal:g}, so it cannot rank or tune methods. "
                "Give another --metric first, such as brier."
            )

    @property
    def needs_in_words(self) -> str:
        return _OUTPUTS[self.needs]

    @cached_property
    def cost_columns(self) -> list[str]:
        """The columns that its parameters name, as in ``fn=@amount``."""
        return list(dict.fromkeys(name for _, name in column_terms(self.params).values()))

    def cost_matrix(self, n_classes: int, costs: Costs | None = None) -> Floats | None:
        """Return costs as ``[true][predicted]`` if this metric is a mean cost per row.

        If it has cost columns, ``costs`` holds them and the result is ``[row][true][predicted]``.
        """
        matrix = self.entry.about.cost_matrix
        if matrix is None:
            return None
        return np.asarray(matrix(n_classes, **self._with(costs or {})), dtype=float)

    def score(
        self,
        truths: Sequence[Labels],
        predictions: Sequence[Prediction],
        costs: Sequence[Costs] | None = None,
        prevalence: float | None = None,
    ) -> float:
        """Score the folds of one repeat, or a single fold.

        Ranking metrics are averaged over folds, since each fold's model has a scale of its own,
        unless a fold lacks a class. All others are computed once, on the pooled predictions.
        ``costs`` has each fold's cost columns. With a ``prevalence``, the two classes are weighted
        to that positive share.
        """
        outputs, costs = self.outputs(predictions), costs or [{}] * len(truths)
        if len(truths) == 1:
            return self.of_rows(truths[0], outputs[0], costs[0], prevalence)
        if self.needs == "y_score" and _each_has_every_class(truths):
            folds = zip(truths, outputs, costs, strict=True)
            return fmean([self.of_rows(*fold, prevalence) for fold in folds])
        names = [name for name in self.cost_columns if name in costs[0]]
        columns = {name: np.concatenate([fold[name] for fold in costs]) for name in names}
        return self.of_rows(np.concatenate(truths), np.concatenate(outputs), columns, prevalence)

    def outputs(self, predictions: Sequence[Prediction]) -> list[Any]:
        """Return the part of each prediction that it ``needs``."""
        outputs = [getattr(prediction, self.needs) for prediction in predictions]
        if any(output is None for output in outputs):
            raise ScoreError(f"it gives no {self.needs_in_words}, which '{self.label}' needs")
        return outputs

    def of_rows(self, y_true: Labels, output: Any, costs: Costs, prevalence: float | None) -> float:
        """Score one set of rows. ``output`` is as :meth:`outputs` gives it."""
        if self.needs == "y_proba" and output.shape[1] == 2:
            output = output[:, 1]
        weights = {}
        if prevalence is not None and 0 < y_true.sum() < len(y_true):
            share = y_true.mean()
            by_class = np.array([(1 - prevalence) / (1 - share), prevalence / share])
            if self._takes_weights:
                weights["sample_weight"] = by_class[y_true]
            else:
                rows = self._repeated_rows(y_true, by_class)
                y_true, output = y_true[rows], output[rows]
                costs = {name: values[rows] for name, values in costs.items()}
        params = {**self._with(costs), **weights}
        # Wide integers and copies: a plugin may do arithmetic on its arguments, even in place.
        output = output.astype(np.int64 if self.needs == "y_pred" else np.float64)
        try:
            value = float(self.entry.thing(y_true.astype(np.int64), output, **params))
        except (Exception, SystemExit) as error:
            raise ScoreError(f"the metric '{self.label}' raised {explain(error)}") from error
        if not isfinite(value):
            raise ScoreError(f"the metric '{self.label}' gave {value}")
        return value

    def check(self, n_classes: int) -> None:
        """Refuse parameters that cannot score a task with this many classes."""
        y_true = np.tile(np.arange(n_classes), 4)
        costs = dict.fromkeys(self.cost_columns, np.ones(len(y_true)))
        check_classes(self.entry, self._with(costs), n_classes)
        y_pred = np.concatenate([y_true[:-n_classes], np.roll(y_true[:n_classes], 1)])
        proba = 0.5 * np.eye(n_classes)[y_pred] + 0.5 / n_classes
        trial = Prediction(y_pred, proba[:, 1] if n_classes == 2 else proba, proba)
        try:
            with warnings.catch_warnings(action="ignore"):
                self.score([y_true], [trial], [costs])
        except ScoreError as error:
            raise InputError(f"On a trial with {n_classes} classes, {error}") from error

    @cached_property
    def is_symmetric(self) -> bool:
        """Whether it gives the same value whichever of two classes is positive, on a trial."""
        random = np.random.default_rng(0)
        y_true = np.repeat([0, 1], [60, 40])
        p = (y_true + 3 * random.random(len(y_true))) / 4
        costs = {name: 1 + random.random(len(y_true)) for name in self.cost_columns}
        proba = np.column_stack([1 - p, p])
        trial = Prediction((p > 0.4).astype(int), p, proba)
        swapped = Prediction(1 - trial.y_pred, 1 - p, proba[:, ::-1])
        try:
            with warnings.catch_warnings(action="ignore"):
                one = self.score([y_true], [trial], [costs])
                return isclose(one, self.score([1 - y_true], [swapped], [costs]), rel_tol=1e-6)
        except ScoreError:
            return False

    @cached_property
    def _takes_weights(self) -> bool:
        return "sample_weight" in inspect.signature(self.entry.thing).parameters

    def _with(self, costs: Costs) -> Mapping[str, Any]:
        """Return the parameters, with an array for each that names a column."""
        if not self.cost_columns:
            return self.params
        if lacking := [name for name in self.cost_columns if name not in costs]:
            raise ScoreError(f"the metric '{self.label}' needs the column '{lacking[0]}'")
        return with_columns(self.params, costs)

    def _repeated_rows(self, y_true: Labels, weights: Floats) -> Labels:
        """Stand in for class weights by repeating rows, for a function that takes no weights."""
        ratio = Fraction(weights.max() / weights.min()).limit_denominator(_MOST_COPIES)
        copies = np.where(weights == weights.max(), ratio.numerator, ratio.denominator)[y_true]
        if copies.sum() > _MOST_ROWS:
            raise ScoreError(
                f"the metric '{self.label}' needs a sample_weight parameter to be weighted to this "
                "prevalence"
            )
        return np.repeat(np.arange(len(y_true)), copies)


def _each_has_every_class(truths: Sequence[Labels]) -> bool:
    present = [np.flatnonzero(np.bincount(y)) for y in truths]
    return all(np.array_equal(present[0], each) for each in present)


def default_metric(n_classes: int) -> str:
    """Return the metric to use if none is named.

    With several classes, one that cannot be learnt makes G-mean 0 unless a method guesses it for
    many rows. F1, averaged over the classes, loses only that class's share and punishes guessing.
    """
    return "gmean" if n_classes == 2 else "f1"


def resolve_metric(text: str | None, registry: Registry, n_classes: int = 2) -> Metric:
    """Look up the text of a metric, such as ``wca:w=0.7``, or the default for so many classes."""
    if text is None:
        text = default_metric(n_classes)
    step = parse_step(text)
    for key, values in step.values.items():
        if len(values) > 1 and column_terms({key: values[0]}):
            raise InputError(
                f"In '{text}', the comma gives '{key}' several values, and a metric takes one. If "
                'it is part of the column\'s name, write that as @"NAME".'
            )
        if len(values) > 1:
            raise InputError(
                f"In '{text}', '{key}' has several values, and a metric is not tuned. Give the "
                "metric once for each value, write a list as [1,2], and use a decimal point."
            )
    params = {key: values[0] for key, values in step.values.items()}
    entry = registry.get(step.name, "metric")
    if usual := entry.about.same_as:
        text, entry = text.replace(step.name, usual, 1), registry.get(usual, "metric")
    return replace(make_metric(text, entry, params), for_labels=default_metric(n_classes))


def make_metric(label: str, entry: Entry, params: Mapping[str, Any]) -> Metric:
    """Bind parameters to a registered metric."""
    check_names(entry, params)
    column_terms(params)
    arguments = list(inspect.signature(entry.thing).parameters)
    needs = _ALIASES.get(arguments[1], arguments[1]) if len(arguments) > 1 else None
    if needs not in _OUTPUTS:
        raise InputError(
            f"The second argument of the metric '{entry.name}' says what it is given. "
            "Name it y_pred, y_score or y_proba."
        )
    return Metric(label, entry, {**entry.about.defaults, **params}, needs)
