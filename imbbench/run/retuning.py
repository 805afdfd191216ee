"""Stored methods as they would be had they been tuned for another metric."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from imbbench.fit.alternatives import Candidates, Cuts
from imbbench.fit.decide.costs import ask_strategy
from imbbench.fit.decide.rule import Rule
from imbbench.fit.guard import MethodError
from imbbench.fit.resolve.lookup import cutter_for_metric, goal_from
from imbbench.fit.resolve.metric import Metric, ScoreError, resolve_metric
from imbbench.fit.resolve.step import Step
from imbbench.registry.discovery import Registry
from imbbench.spec.method import MethodSpec, StepSpec, plain
from imbbench.store.identity import step_identity
from imbbench.store.packing import settled
from imbbench.store.predictions import DatasetResults, Fold, Predictions
from imbbench.store.records import Record

# Notices that depend on the metric, or on the labels that it chose.
_ABOUT_THE_CHOICE = ("flags-every-row", "threshold-metric")


class Retuner:
    """Makes the choices of stored methods again, for one metric.

    It needs no library of theirs, since it fits nothing.
    """

    def __init__(self, metric: Metric, registry: Registry) -> None:
        self._metric, self._registry = metric, registry
        takes_labels = metric.needs == "y_pred"
        self._label_metric = metric if takes_labels else resolve_metric(metric.for_labels, registry)

    def __call__(self, record: Record) -> tuple[Record, dict[str, str]]:
        """Return a run on one dataset as it would be with this metric first.

        A method for which that cannot be had is left out. Each such comes back with the metric
        that tuned it, or with nothing if it lacks the output that this metric needs.
        """
        (trial,), metric = record.trials, self._metric
        kept, specs, left_out = {}, dict(record.specs), {}
        for label in record.methods:
            if self._lacks_output(trial.folds[label]):
                left_out[label] = ""
            elif (folds := self._folds(record, label)) is None:
                left_out[label] = record.first_metric(label)
            else:
                kept[label] = settled(folds)
                if folds is not trial.folds[label]:
                    chooser = self._label_metric if any(f.cuts for f in folds) else metric
                    specs[label] = replace(specs[label], tuned_for=chooser.label)
        fair = replace(record, specs=specs).select(list(kept))
        return replace(
            fair,
            metrics=[metric.label],
            metric_specs={metric.label: metric.spec},
            predictions=Predictions([DatasetResults(trial.dataset, kept)]),
            origins={label: replace(one, metric="") for label, one in fair.origins.items()},
            notices=[note for note in fair.notices if note.code != "tuned-by-other-metric"],
        ), left_out

    def _lacks_output(self, folds: Sequence[Fold]) -> bool:
        needs = self._metric.needs
        return needs != "y_pred" and any(
            fold.prediction and getattr(fold.prediction, needs) is None for fold in folds
        )

    def _folds(self, record: Record, label: str) -> Sequence[Fold] | None:
        folds, first = record.trials[0].folds[label], record.first_metric(label)
        earlier = record.metric_specs.get(first, StepSpec(first))
        if label in record.imported or _is_same(earlier, self._metric.spec):
            return folds
        spec = record.specs[label]
        # A failure that names the earlier metric was its doing.
        if any(f"'{first}'" in fold.failure for fold in folds):
            return None
        if self._goal(spec, earlier) != self._goal(spec, self._metric.spec):
            return None
        if not any(fold.tuned for fold in folds) or self._has_own_metric(spec, "cost strategy"):
            return folds
        is_cut_alike = _is_same(self._cut_for(earlier), self._label_metric.spec)
        if is_cut_alike and self._only_cut(spec, folds):
            return folds
        # Counts do not show which rows were mistaken, and so not what each of them cost.
        if self._metric.cost_columns:
            return None
        try:
            chosen = [self._choose_again(fold) for fold in folds]
        except (MethodError, ScoreError):
            return None
        return list(filter(None, chosen)) if all(chosen) else None

    def _choose_again(self, fold: Fold) -> Fold | None:
        if not fold.tuned:
            return fold
        notices = [note for note in fold.notices if note.code not in _ABOUT_THE_CHOICE]
        if fold.cuts:
            return replace(fold, notices=notices, **self._best_cut(fold, fold.cuts))
        if fold.candidates and (facts := self._best_candidate(fold, fold.candidates)):
            return replace(fold, notices=notices, **facts)
        return None

    def _best_cut(self, fold: Fold, cuts: Cuts) -> dict[str, Any]:
        assert fold.prediction is not None
        key = f"{cuts.strategy}.{'cost_ratio' if cuts.costs.ndim == 1 else 'cost_matrix'}"
        chosen = {name: value for name, value in fold.chosen.items() if name != key}
        if cuts.by_theory and self._theory:
            y = np.repeat(np.arange(len(fold.counts_before)), fold.counts_before)
            cost = ask_strategy(self._theory, self._theory.settings[0], y, 0)[0]
            prediction = Rule().cut_for(cost).decide(fold.prediction, {})
        else:
            number = cuts.best(self._label_metric)
            cost, prediction = cuts.cost(number), cuts.decide(number, fold.prediction)
            if cuts.inner_folds:
                chosen[key] = plain(cost)
        return {
            "prediction": prediction,
            "chosen": chosen,
            "cost_ratio": cost if isinstance(cost, float) else None,
            "threshold": Rule().cut_for(cost).threshold,
            "inner_folds": cuts.inner_folds if chosen else 0,
        }

    def _best_candidate(self, fold: Fold, grid: Candidates) -> dict[str, Any] | None:
        assert fold.prediction is not None
        number = grid.best(self._metric, self._label_metric)
        if (winner := grid.winners.get(str(number))) is None:
            return None
        said = winner.prediction
        if said.y_score is None:
            said = replace(fold.prediction, y_pred=said.y_pred)
        return vars(winner) | {"prediction": said}

    @cached_property
    def _theory(self) -> Step | None:
        """The strategy that gives this metric's best cut of calibrated probabilities, if any."""
        if not self._label_metric.entry.about.cut_by:
            return None
        return cutter_for_metric(self._label_metric, self._registry, calibrated=True)

    def _only_cut(self, spec: MethodSpec, folds: Sequence[Fold]) -> bool:
        """Tell whether a cut is all that the metric chose."""
        has_grid = any(step.grid for step in spec.steps if step.kind != "cost strategy")
        if has_grid and not self._has_own_metric(spec, "classifier"):
            return False
        return all(fold.route == "threshold" or fold.failure for fold in folds)

    def _cut_for(self, metric: StepSpec) -> StepSpec:
        """Return the metric that chose the cuts of a run that had this one first."""
        is_known = self._registry.find(metric.name, "metric")
        if is_known and resolve_metric(metric.name, self._registry).needs != "y_pred":
            return StepSpec(self._metric.for_labels)
        return metric

    def _has_own_metric(self, spec: MethodSpec, kind: str) -> bool:
        entries = (self._registry.find(step.name, kind) for step in spec.steps if step.kind == kind)
        return any(entry and entry.about.tuned_by for entry in entries)

    def _goal(self, spec: MethodSpec, metric: StepSpec) -> Any:
        """Return the parameters that a method's cost strategy takes from a metric."""
        for step in (step for step in spec.steps if step.kind == "cost strategy"):
            entry = self._registry.find(step.name, step.kind)
            # A strategy that is not installed here may take any of them.
            return plain(goal_from(entry, step.values, metric.fixed) if entry else metric.fixed)
        return {}


def _is_same(metric: StepSpec, other: StepSpec) -> bool:
    return step_identity(metric) == step_identity(other)
