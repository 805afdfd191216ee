"""Checking a whole comparison and laying out its tasks, before anything runs."""

import inspect
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from imbbench.data.costs import revealing_costs
from imbbench.data.dataset import Dataset
from imbbench.data.features import Features
from imbbench.data.splits import Rows, outer_folds
from imbbench.errors import InputError
from imbbench.fit.resolve.labels import label_methods
from imbbench.fit.resolve.lookup import resolve_method
from imbbench.fit.resolve.method import Method
from imbbench.fit.resolve.metric import Metric, resolve_metric
from imbbench.fit.resolve.refusals import check_affordable, check_fit
from imbbench.fit.resolve.step import listing_classes
from imbbench.registry.discovery import Registry
from imbbench.registry.user_files import noting_imports
from imbbench.run.conditions import UnreachableError
from imbbench.run.exchange import Imported, import_predictions, label_apart
from imbbench.run.fingerprint import Fingerprints, FoldKeys, MethodCode, fold_keys
from imbbench.run.job import FoldedData, Job, Task
from imbbench.spec.options import Settings, TrainingOptions, flag
from imbbench.stats.chance import shuffled_order
from imbbench.store.records import Record, Rival
from imbbench.wording import Finding

_DEFAULT_METHODS = "baselines"


@dataclass(frozen=True, eq=False)
class Plan:
    """A checked comparison. The job's datasets are these, then their copies.

    ``stored`` has the methods that ``--against`` adds. ``twins`` has the stored results of those
    that are computed afresh, under their labels in this run.
    """

    job: Job
    datasets: Sequence[Dataset]
    metrics: Sequence[Metric]
    settings: Settings
    notices: Sequence[Finding]
    fingerprints: Fingerprints
    code: Sequence[MethodCode]
    keys: dict[Task, FoldKeys]
    imported: Sequence[Imported] = ()
    plugins: Sequence[str] = ()
    rivals: Sequence[Rival] = ()
    stored: Record | None = None
    twins: Record | None = None

    @property
    def labels(self) -> list[str]:
        """The labels of the methods to run, and then of those that were imported or stored."""
        own = [*(one.label for one in self.job.methods), *(one.label for one in self.imported)]
        return [*own, *(self.stored.methods if self.stored else ())]


@noting_imports()
def resolve_metrics(
    texts: str | Sequence[str], registry: Registry, n_classes: int = 2
) -> list[Metric]:
    given = [texts] if isinstance(texts, str) else list(texts)
    if not given or not all(isinstance(text, str) for text in given):
        raise InputError("Name at least one metric, as text. A plugin registers one of your own.")
    resolved = (resolve_metric(text.strip(), registry, n_classes) for text in given)
    return list({metric.label: metric for metric in resolved}.values())


@noting_imports()
def resolve_methods(
    methods: Any, registry: Registry, metric: Metric, settings: Settings | None = None
) -> list[Method]:
    """Resolve the methods named, or else the default set and the plugin files' classifiers.

    Stored results take the place of the default set.
    """
    settings = settings or Settings()
    if methods is None:
        own = [
            entry.name
            for entry in registry.entries("classifier")
            if entry.plugin in registry.files
            and not any(value is inspect.Parameter.empty for value in entry.parameters.values())
        ]
        default = metric.entry.about.default_methods or _DEFAULT_METHODS
        methods = own if settings.against else [default, *own]
    labelled = label_methods(methods, registry)
    if not labelled and not (settings.predictions or settings.against):
        raise InputError("No method was given. Name one, or a set such as 'baselines'.")
    training = TrainingOptions.among(vars(settings))
    return [resolve_method(*pair, registry, metric, training) for pair in labelled.items()]


def fold_datasets(
    datasets: Sequence[Dataset], settings: Settings, costs: Sequence[str] = ()
) -> tuple[list[Dataset], list[FoldedData]]:
    """Return the datasets with any notices about their folds, and the same as folded arrays."""
    checked, folded = [], []
    for position, dataset in enumerate(datasets):
        test_fold, about_folds = outer_folds(
            dataset, settings.folds, settings.repeats, settings.seed
        )
        checked.append(dataset._noting([*dataset._findings, *about_folds]))
        features, rows = Features.of(dataset), Rows.of(dataset, costs)
        folded.append(FoldedData(features, rows, test_fold, dataset.classes, position))
    return checked, folded


def make_plan(
    datasets: Sequence[Dataset],
    methods: Sequence[Method],
    metrics: Sequence[Metric],
    settings: Settings,
    *,
    by_default: bool,
) -> Plan:
    """Split the data and check each method on it.

    A method that cannot run on the data is an error, unless the methods were chosen
    ``by_default``: then it is left out, with a notice. Those are not run at all if there are
    several imported methods to compare.
    """
    named = [*(one.cost_columns for one in metrics), *(one.cost_columns for one in methods)]
    costs = dict.fromkeys(name for names in named for name in names)
    checked, folded = fold_datasets(datasets, settings, list(costs))
    imported, notices = import_predictions(settings.predictions, datasets, folded)
    if by_default and len(imported) > 1:
        methods = []
    for n_classes, dataset in {len(dataset.classes): dataset for dataset in datasets}.items():
        with listing_classes(dataset.name, dataset.classes):
            for metric in metrics:
                metric.check(n_classes)
    kept, about_methods = _runnable(methods, datasets, folded, settings, by_default)
    notices += about_methods
    imported = label_apart(imported, [method.label for method in kept])
    if not kept and (settings.sanity or settings.vary):
        raise InputError("--sanity and --vary train methods again. Name one to train with -m.")
    notices += _import_notices(imported, settings)
    shuffled = [_shuffled(data, settings.seed) for data in folded if settings.sanity]
    varied, skipped = _varied(datasets, folded, settings)
    prints = Fingerprints()
    code = [prints.of(method) for method in kept]
    job = Job([*folded, *shuffled, *varied], kept, settings.seed, settings.scale)
    notices = list({notice.text: notice for notice in (*notices, *skipped)}.values())
    return Plan(
        job, checked, metrics, settings, notices, prints, code, fold_keys(job, code), imported
    )


def with_methods(plan: Plan, methods: Sequence[Method]) -> Plan:
    """Return a plan that runs these methods, of which the first are its own."""
    if not (added := methods[len(plan.job.methods) :]):
        return plan
    job, code = replace(plan.job, methods=methods), [*plan.code, *map(plan.fingerprints.of, added)]
    return replace(plan, job=job, code=code, keys=fold_keys(job, code))


@noting_imports()
def _runnable(
    methods: Sequence[Method],
    datasets: Sequence[Dataset],
    folded: Sequence[FoldedData],
    settings: Settings,
    by_default: bool,
) -> tuple[list[Method], list[Finding]]:
    """Return the methods that can run on all the data, and the notices about the methods."""
    kept, notices = list[Method](), []
    for method in methods:
        try:
            for dataset, data in zip(datasets, folded, strict=True):
                check_fit(method, dataset, data.features, 1 - 1 / settings.folds)
                if by_default:
                    check_affordable(method, dataset)
        except InputError as error:
            if not by_default or (method is methods[-1] and not kept):
                raise
            notices.append(Finding("method-left-out", method=method.label, cause=str(error)))
        else:
            kept.append(method)
            notices += method.notices
    return kept, notices


def _import_notices(imported: Sequence[Imported], settings: Settings) -> Iterator[Finding]:
    unused = [flag(n) for n in ("require", "prevalence", "sanity", "vary") if getattr(settings, n)]
    by_files: dict[tuple[str, ...], list[str]] = {}
    for one in imported:
        by_files.setdefault(tuple(Path(file).name for file in one.files), []).append(one.label)
    for files, labels in by_files.items():
        yield Finding("imported-from", files=list(files), methods=labels, unused=unused)


def _shuffled(data: FoldedData, seed: int) -> FoldedData:
    """Shuffle the features, which leaves the splits and class counts as they are.

    Costs go with them, or a method that decides by cost would still know of the labels.
    """
    order = shuffled_order(len(data.rows.y), seed)
    rows = replace(data.rows, costs=data.rows.take(order).costs)
    return replace(data, features=data.features.take(order), rows=rows, shuffled=True)


def _varied(
    datasets: Sequence[Dataset], folded: Sequence[FoldedData], settings: Settings
) -> tuple[list[FoldedData], list[Finding]]:
    """Copy each dataset for each condition that it can reach, with notices of the others."""
    copies, notices = [], []
    for dataset, data in zip(datasets, folded, strict=True):
        revealing = revealing_costs(data.rows) if settings.vary else []
        for condition in settings.conditions:
            copy = replace(data, condition=condition, revealing=revealing)
            try:
                changes = [copy.changes(*fold, settings.seed) for fold in copy.folds]
                if condition.name == "noise" and condition.value and not any(changes):
                    raise UnreachableError("that share of its smallest class is less than a row")
            except UnreachableError as error:
                about = {"dataset": dataset.name, "cause": str(error), "asked": condition.text}
                fields = {"condition": condition.name, "value": condition.value, **about}
                notices.append(Finding("condition-skipped", **fields))
            else:
                copies.append(copy)
    return copies, notices
