"""Training one method on all rows, to be saved and used."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path
from typing import Any, Self

import numpy as np
from threadpoolctl import threadpool_limits

from imbbench.data.costs import without_revealing_costs
from imbbench.data.dataset import Dataset
from imbbench.data.new_rows import Training
from imbbench.data.prediction import Labels, confusion_matrix
from imbbench.data.screening import sample_rows
from imbbench.deploy.expectation import make_baseline
from imbbench.fit.cautions import without_needless_advice
from imbbench.fit.guard import MethodError
from imbbench.fit.model import (
    NewRows,
    Predictor,
    gives_one_answer,
    learn_frequencies,
    train_predictor,
    whole_split,
)
from imbbench.fit.resolve.lookup import resolve_method
from imbbench.fit.resolve.method import Method
from imbbench.fit.resolve.metric import resolve_metric
from imbbench.fit.split import Split
from imbbench.fit.training import Trained
from imbbench.registry.discovery import Registry
from imbbench.spec.options import TrainingOptions
from imbbench.store.identity import step_identity
from imbbench.store.models.archive import SavedModel
from imbbench.text import listed
from imbbench.wording import Finding

_ROWS_CHECKED_OF_A_CLASS = 10_000
# With fewer rows of a class, cross-validation may flag none of them by bad luck.
_ENOUGH_TESTED = 10


@dataclass(frozen=True, eq=False)
class FitRequest:
    """A method and the dataset to train it on, checked and ready."""

    dataset: Dataset
    method: Method
    registry: Registry

    @classmethod
    def of(
        cls,
        dataset: Dataset,
        method: Any,
        metric: str | None,
        plugins: Sequence[Path],
        options: TrainingOptions,
    ) -> Self:
        registry = Registry(plugins)
        label = method if isinstance(method, str) else type(method).__name__
        aim = resolve_metric(metric, registry, len(dataset.classes))
        resolved = resolve_method(label, method, registry, aim, options)
        dataset = without_needless_advice(dataset, [resolved])
        return cls(without_revealing_costs(dataset, resolved.cost_columns), resolved, registry)

    @property
    def input_files(self) -> list[str | Path]:
        """The files of the data, and those that parameters name, as in ``fitted:file=``."""
        values = list[Any]()
        for step in self.method.steps():
            values += {**step.entry.parameters, **step.spec.fixed}.values()
            values += chain(*step.spec.grid.values())
        # A bare word, as in kernel=linear, is no file even if one has that name.
        named = [one for one in values if isinstance(one, str) and ("." in one or os.sep in one)]
        return [*self.dataset._source.files, *named]

    def train(self, on_notice: Callable[[Finding], None]) -> SavedModel:
        """Train on all rows, and measure what to expect. Refuse a model that would be useless."""
        dataset, method = self.dataset, self.method
        split = whole_split(method, dataset)
        with threadpool_limits(1):
            predictor, chosen = self._calibrated_predictor(split, on_notice)
            baseline = make_baseline(method, dataset, split, predictor, self.registry)
        about = {"data": dataset.name, "seed": split.seed, "scale": method.training.scale, **chosen}
        if baseline.expectation is None:
            on_notice(Finding("no-expectation", cause=baseline.unmeasured))
            return SavedModel(predictor, baseline, about)
        confusion = np.array(baseline.expectation.confusion)
        if np.sort(confusion.sum(axis=1))[-2] >= _ENOUGH_TESTED:
            _refuse_one_answer(method, dataset, confusion, "rows tested in cross-validation")
        if score := baseline.expectation.scores.get(step_identity(method.metric.spec)):
            about["expected"] = score[:3]
        return SavedModel(predictor, baseline, about)

    def _calibrated_predictor(
        self, split: Split, on_notice: Callable[[Finding], None]
    ) -> tuple[Predictor, dict[str, Any]]:
        """Return the method trained on all rows, and what training chose."""
        dataset, method = self.dataset, self.method
        predictor, trained = train_predictor(method, split, Training.of(dataset))
        _refuse_unmet_limits(method, trained)
        _refuse_one_answer(method, dataset, _training_confusion(predictor, split), "training rows")
        frequencies, threshold = learn_frequencies(method, trained, self.registry)
        for notice in dict.fromkeys([*dataset._findings, *method.notices, *trained.notices]):
            on_notice(notice)
        if frequencies and frequencies.calibrator is None:
            on_notice(Finding("scores-only"))
        chosen = {**trained.chosen, "cost_ratio": trained.cost_ratio, "threshold": threshold}
        chosen = {name: value for name, value in chosen.items() if value is not None}
        return replace(predictor, frequencies=frequencies), chosen


def _refuse_unmet_limits(method: Method, trained: Trained) -> None:
    if trained.limit_met is not False:
        return
    options = method.training
    too_few = [note for note in trained.notices if note.code == "limit-too-few"]
    cause = " ".join(map(str, too_few)) or (
        f"No threshold of '{method.label}' promises {listed([one.text for one in options.limits])} "
        f"at confidence {options.confidence:g}."
    )
    other = "more rows" if too_few else "another method"
    raise MethodError(
        f"{cause} No model was saved. Loosen the limits, lower --confidence, or try {other}."
    )


def _training_confusion(predictor: Predictor, split: Split) -> Labels:
    """Count the training rows, or a sample of each large class, as ``[true][predicted]``."""
    chosen = sample_rows(split.rows.y, _ROWS_CHECKED_OF_A_CLASS)
    rows = split.rows.take(chosen)
    labels = predictor.predict(NewRows(split.features.take(chosen), rows.costs)).y_pred
    return confusion_matrix(rows.y, labels, split.n_classes)


def _refuse_one_answer(method: Method, dataset: Dataset, confusion: Labels, rows: str) -> None:
    """Refuse a model that gives all rows one label, unless only its scores were asked for."""
    options, given = method.training, confusion.sum(axis=0)
    if not (method.metric.needs == "y_pred" or options.require) or not gives_one_answer(confusion):
        return
    if len(given) > 2:
        outcome = f"calls all {given.sum():,} {rows} '{dataset.classes[given.argmax()]}'"
    elif given[1]:
        outcome = f"flags {given[1]:,} of the {given.sum():,} {rows}"
    else:
        outcome = f"flags none of the {given.sum():,} {rows}"
    if options.require:
        remedy = "Loosen the limits, or try a method with finer scores, such as 'auto'."
    else:
        if method.strategy or method.cutter:
            remedy = "Check the costs and the metric, or try another method."
        else:
            prefix = "threshold" if len(given) == 2 else "balanced"
            remedy = f"Try '{prefix}+{method.label}', or another method."
        remedy += " If you want only its probabilities, give --metric log-loss."
    raise MethodError(f"'{method.label}' {outcome}, so it was not saved. {remedy}")
