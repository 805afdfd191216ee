"""Combining runs: several folders, a store's comparisons, or a run and stored results.

Runs can be combined if they have the same data, splits and training options, and if a label means
the same in each. They need not have been made by the same code, but a finding says so.
"""

from collections import ChainMap
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np

from imbbench.errors import InputError
from imbbench.spec.method import format_value
from imbbench.spec.options import flag, options_of
from imbbench.store.identity import method_identity, step_identity
from imbbench.store.predictions import AS_IS, HOLDOUT, SHUFFLED, DatasetRecord, Predictions
from imbbench.store.records import Record
from imbbench.text import listed, quoted
from imbbench.wording import Finding

_LISTS = ("methods", "metrics", "plugins", "rivals", "notices")
_MAPPINGS = ("specs", "provenance", "origins", "metric_specs", "citations", "versions", "settings")


class Run(NamedTuple):
    """A record, and what messages call it, such as a folder's name in quotes."""

    name: str
    record: Record


def combine(runs: Sequence[Run]) -> Record:
    """Return some runs as one, with findings on how they differ, or refuse them.

    It has all their methods, on the datasets that every method was run on. Where two runs say
    something about one thing, the first counts.
    """
    runs = _named_alike(runs)
    for first, second in combinations(runs, 2):
        check_comparable(first, second, "Run them with the same data and options.")
        _check_labels(first, second)
    whole = join([run.record for run in runs])
    notices = [
        *(note for run in runs for note in _about_run(run, whole)),
        *(note for pair in combinations(runs, 2) for note in _about_pair(*pair)),
    ]
    return replace(whole, notices=_distinct([*notices, *whole.notices]))


def join(records: Sequence[Record]) -> Record:
    """Return the union of some records that are known to be comparable."""
    facts: dict[str, Any] = {}
    for name in _LISTS:
        facts[name] = _distinct(item for record in records for item in getattr(record, name))
    for name in _MAPPINGS:
        mappings = [getattr(record, name) for record in records]
        facts[name] = {key: ChainMap(*mappings)[key] for mapping in mappings for key in mapping}
    whole = replace(records[0], **facts)
    table = Predictions().combine(*(record.predictions for record in records))
    lacking = {
        one.dataset.name: [label for label in whole.methods if label not in one.folds]
        for one in table.select(AS_IS)
    }
    names = [name for name in lacking if not lacking[name]]
    gaps = [f"'{name}' lacks {quoted(lacking[name])}" for name in lacking if lacking[name]]
    if not names:
        raise InputError(
            f"The methods have no dataset in common: {listed(gaps, 3, '; and ')}. Run what is "
            "missing, or choose methods with -m."
        )
    notices = []
    if gaps:
        lost = [name for name in lacking if lacking[name]]
        notices.append(Finding("datasets-not-shared", datasets=lost, gaps=gaps))
    # Imported and stored methods were not trained, so no condition can have them.
    untrained = {*whole.imported, *(label for record in records for label in record.stored)}
    kept, left_out = _complete_conditions(whole, table.select(datasets=names), untrained)
    kept = kept.combine(records[0].predictions.select(HOLDOUT))
    return replace(whole, predictions=kept, notices=[*notices, *left_out, *whole.notices])


def _complete_conditions(
    whole: Record, table: Predictions, untrained: set[str]
) -> tuple[Predictions, list[Finding]]:
    """Keep each condition on the datasets where every method was run under it."""
    skipped = {
        (note.fields["condition"], note.fields["value"], note.fields["dataset"])
        for note in whole.notices
        if note.code == "condition-skipped"
    }
    kept, notices = table.select(AS_IS), []
    names, trained = [one.dataset.name for one in kept], set(whole.methods) - untrained
    for condition in (one for one in table.conditions if one != HOLDOUT):
        done = [one.dataset.name for one in table.select(condition) if trained <= one.folds.keys()]
        key = condition.name, condition.value
        lost = [name for name in names if name not in done and (*key, name) not in skipped]
        if lost and condition == SHUFFLED:
            notices.append(Finding("sanity-not-shared"))
            continue
        if lost:
            notices.append(Finding("condition-not-shared", under=condition.text, datasets=lost))
        kept = kept.combine(table.select(condition, done))
    return kept, notices


def on_dataset(record: Record, dataset: DatasetRecord) -> Record | None:
    """Return a run on one dataset: that with the same data, or failing that the same name."""

    def likeness(theirs: DatasetRecord) -> tuple[bool, bool]:
        return dataset.has_data_of(theirs), dataset.name == theirs.name

    theirs = max(record.datasets.values(), key=likeness)
    if not any(likeness(theirs)):
        return None
    return record.select(record.methods, {dataset.name: theirs.name})


def _named_alike(runs: Sequence[Run]) -> list[Run]:
    """Give a dataset the name that an earlier run has for it, so that it does not count twice."""
    known, renamed = dict[str, DatasetRecord](), []
    for run, record in runs:
        own, names = record.datasets, dict[str, str]()
        for name, dataset in own.items():
            free = [] if name in known else [n for n in known if n not in own and n not in names]
            names[next((n for n in free if known[n].has_data_of(dataset)), name)] = name
        renamed.append(Run(run, record.select(record.methods, names)))
        known |= renamed[-1].record.datasets
    return renamed


def check_comparable(first: Run, second: Run, remedy: str) -> None:
    """Refuse two runs with other training options, or other data or folds under one name."""
    ours, theirs = first.record.datasets, second.record.datasets
    differences = [
        f"{difference} on '{name}'"
        for name in theirs
        if name in ours and (difference := _other_data(ours[name], theirs[name]))
    ]
    settings = list(options_of(first.record.training))
    # A small class, or folds that came with the data, make the same folds of different --folds.
    if differences or not theirs.keys() <= ours.keys():
        settings += ["folds", "repeats"]
    one, other = ({**run.record.settings, **vars(run.record.training)} for run in (first, second))
    for name in reversed(settings):
        mine, yours = (sorted(at[name]) if name == "require" else at[name] for at in (one, other))
        if mine != yours:
            values = f"{format_value(yours)}, not {format_value(mine)}"
            differences.insert(0, f"another {flag(name)} ({values})")
    if differences:
        raise InputError(
            f"The scores of {second.name} cannot be compared with those of {first.name}, as it "
            f"has {differences[0]}. {remedy}"
        )


def _other_data(ours: DatasetRecord, theirs: DatasetRecord) -> str:
    if not ours.has_data_of(theirs):
        return "other data"
    for name in sorted(ours.costs.keys() & theirs.costs.keys()):
        if not np.array_equal(ours.columns[name], theirs.columns[name]):
            return f"other values in the column '{name}'"
    return "" if np.array_equal(ours.test_fold, theirs.test_fold) else "other folds or repeats"


def same_method(ours: Record, theirs: Record, label: str) -> bool:
    """Tell whether a label stands for the same steps in two runs, tuned for the same metric."""
    runs = ours, theirs
    specs = (run.specs[label] for run in runs if label in run.specs)
    steps = {method_identity(spec) for spec in specs if spec.steps[0].kind}
    metrics = {_metric_identity(run, run.first_metric(label)) for run in runs}
    tuned_apart = len(metrics) > 1 and any(run.tuned_for(label) for run in runs)
    both_or_neither_imported = (label in ours.imported) == (label in theirs.imported)
    return len(steps) < 2 and not tuned_apart and both_or_neither_imported


def _metric_identity(record: Record, metric: str) -> str:
    return step_identity(record.metric_specs[metric]) if metric in record.metric_specs else metric


def _check_labels(first: Run, second: Run) -> None:
    def meaning(record: Record, label: str) -> str:
        if label in record.imported:
            return "imported predictions"
        text, metric = record.specs[label].text or "an estimator object", record.tuned_for(label)
        return f"{text} tuned for {metric}" if metric else text

    ours, theirs = first.record, second.record
    for label in theirs.methods:
        if label in ours.methods and not same_method(ours, theirs, label):
            raise InputError(
                f"'{label}' stands for {meaning(ours, label)} in {first.name} and for "
                f"{meaning(theirs, label)} in {second.name}. Give one of them another label, or "
                "leave it out by naming the others with -m."
            )


def _about_run(run: Run, whole: Record) -> Iterator[Finding]:
    record, first = run.record, whole.metrics[0]
    # A stored method's origin names the metric that tuned it.
    for label in (label for label in record.methods if label not in record.stored):
        metric = record.tuned_for(label)
        if metric and _metric_identity(record, metric) != _metric_identity(whole, first):
            yield Finding("tuned-by-other-metric", method=label, metric=metric, first=first)
    if not all(dataset.digest for dataset in record.datasets.values()):
        yield Finding("provenance-unknown", run=run.name)


def _about_pair(first: Run, second: Run) -> Iterator[Finding]:
    ours, theirs = first.record, second.record
    if changed := code_changes(ours, theirs, theirs.methods):
        other = f"that of {first.name}"
        yield Finding("provenance-differs", run=second.name, other=other, changed=changed)
    both = [label for label in theirs.methods if label in ours.methods]
    if unlike := [label for label in both if not labels_equal(ours, theirs, label).all()]:
        yield Finding("merged-twice", first=first.name, second=second.name, methods=unlike)


def code_changes(ours: Record, theirs: Record, labels: Iterable[str]) -> list[str]:
    """Name what differs between the code that made some of their methods and that of our run."""
    changes = []
    for label in (label for label in labels if label in theirs.provenance):
        made = theirs.provenance[label]
        version = next(iter(ours.provenance.values()), made).prediction_version
        if (used := made.prediction_version) != version:
            changes.append(f"imbbench's training code (version {used}, not {version})")
        for name, then in {"imbbench": theirs.versions.get("imbbench"), **made.libraries}.items():
            if then != ours.versions.get(name, then):
                changes.append(f"{name} ({then}, not {ours.versions[name]})")
        if made.code != ours.provenance.get(label, made).code:
            changes.append(f"the source of '{label}'")
    return _distinct(changes)


def labels_equal(ours: Record, theirs: Record, label: str) -> np.typing.NDArray[np.bool_]:
    """Return whether two runs of a method agree, for each row that both of them predicted."""
    known = {one.dataset.name: one.folds[label] for one in ours.trials}
    equal = [
        one.prediction.y_pred == other.prediction.y_pred
        for trial in theirs.trials
        for one, other in zip(known.get(trial.dataset.name, ()), trial.folds[label], strict=False)
        if one.prediction and other.prediction
    ]
    return np.concatenate([np.zeros(0, bool), *equal])


def _distinct(items: Iterable[Any]) -> list[Any]:
    return list(dict.fromkeys(items))
