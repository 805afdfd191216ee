"""``--against``: adding stored results to a run, if they have its data, folds and settings."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from math import prod
from pathlib import Path
from typing import Any

from imbbench.errors import InputError, suggest
from imbbench.fit.resolve.metric import Metric
from imbbench.registry.discovery import Registry
from imbbench.run.challenge import challenge_newcomers
from imbbench.run.plan import Plan
from imbbench.run.recording import describe_dataset, recorded_settings
from imbbench.run.retuning import Retuner
from imbbench.spec.grammar import parse_range
from imbbench.spec.method import MethodSpec
from imbbench.spec.options import flag
from imbbench.stats.stored_ranks import check_scorable
from imbbench.store import combining
from imbbench.store.combining import Run
from imbbench.store.comparisons import read_record
from imbbench.store.database import FILE_NAME
from imbbench.store.identity import method_identity
from imbbench.store.predictions import AS_IS, DatasetRecord, DatasetResults, Predictions
from imbbench.store.records import Origin, Provenance, Record
from imbbench.store.shipped import parts_in, read_part
from imbbench.text import listed, quoted
from imbbench.wording import Finding

_NEED_TRAINING = ("sanity", "vary", "holdout", "importance")


def plan_against(plan: Plan, registry: Registry) -> Plan:
    """Add the stored methods to a plan, or refuse them. One that the plan computes is set aside."""
    if (source := plan.settings.against) is None:
        return plan
    metric, runs, left_out = plan.metrics[0], [], dict[str, str]()
    retune = Retuner(metric, registry)
    for run in _read(source, plan, registry):
        (trial,) = run.trials
        for each in plan.metrics:
            check_scorable(each, trial.folds, len(trial.dataset.classes))
        fair, lost = retune(run)
        runs.append(fair)
        left_out |= lost
    record, notices = _gather(source, runs, metric, left_out)
    if not record.methods:
        raise InputError(
            f"No method of '{source}' can be ranked here. {' '.join(map(str, notices))}"
        )
    twins = {
        method.label: label
        for label, spec in record.specs.items()
        for method in plan.job.methods
        if _is_twin(method.spec, spec)
    }
    shown: dict[str, str] = {}
    for label in (label for label in record.methods if label not in twins.values()):
        own = label
        while own in plan.labels or own in shown or (own != label and own in record.methods):
            own += f" ({Path(source).name or source})"
        shown[own] = label
    stored = record.select(shown)
    flags = [flag(name) for name in _NEED_TRAINING if getattr(plan.settings, name)]
    if shown and flags:
        if not (trained := [one.label for one in plan.job.methods]):
            raise InputError(
                f"Stored methods are not trained again, so {listed(flags)} would have no method. "
                "Name one to train with -m."
            )
        notices.append(Finding("stored-not-trained", flags=flags, methods=trained))
    if shown and (entry := registry.find(source, "stored result")) and entry.about.help:
        notices.append(Finding("stored-about", source=source, about=entry.about.help))
    new = [one.spec for one in plan.job.methods if one.label not in twins]
    notices = [*_budgets(new, stored), *notices, *plan.notices]
    plan = replace(plan, stored=stored, twins=record.select(twins), notices=notices)
    return challenge_newcomers(plan, registry)


def _budgets(ours: Sequence[MethodSpec], stored: Record) -> Iterator[Finding]:
    """Say how many settings each side could try."""
    sizes = {label: _candidates(spec) for label, spec in stored.specs.items()}
    own = [[spec.label, size] for spec in ours if (size := _candidates(spec)) > 1]
    if own and sizes:
        yield Finding("own-budgets", budgets=own, stored=sorted(set(sizes.values())))
    if searches := sorted(set(sizes.values()) - {1}, reverse=True):
        budgets = [[size, [label for label in sizes if sizes[label] == size]] for size in searches]
        yield Finding("stored-budgets", budgets=budgets, untuned=list(sizes.values()).count(1))


def _candidates(spec: MethodSpec) -> int:
    """Count the settings that a method tries. Its thresholds share a fit, and do not count."""
    grids = [values for step in spec.steps for values in step.grid.values()]
    has_range = any(parse_range(value) for values in grids for value in values)
    size = prod(map(len, grids))
    return spec.search if has_range else min(size, spec.search or size)


def default_data(options: Mapping[str, Any], registry: Registry) -> tuple[Any, dict[str, Any]]:
    """Return the data and the options of a comparison that names no data.

    Against a folder of results these are the folder's datasets, read and split as they were there
    unless ``options`` say otherwise. In any other case the data is the suite ``quick``.
    """
    given = {name: value for name, value in options.items() if value is not None}
    source = given.get("against")
    if source is None or (isinstance(source, str) and registry.find(source, "stored result")):
        return "quick", given
    folder = _folder(str(source), registry)
    if parts := parts_in(folder):
        return list(parts), given
    record = read_record(folder)
    datasets = record.datasets.values()
    found = {one.name: _data_of(one, registry) for one in datasets}
    if lost := [name for name, data in found.items() if not data]:
        raise InputError(
            f"No data was named, and the data of {quoted(lost)} in '{source}' is not to be found "
            "here. Name its file, as in 'imbbench compare FILE --against DIR'."
        )
    reading = {name: value for one in datasets for name, value in one.source.options.items()}
    drawn = {name: record.settings[name] for name in ("folds", "repeats", "seed")}
    return [data for sources in found.values() for data in sources], reading | drawn | given


def _data_of(dataset: DatasetRecord, registry: Registry) -> list[str | Path]:
    """Return what loads a stored dataset again, from any working folder, or nothing."""
    text, files = dataset.source.text, [Path(file) for file in dataset.source.files]
    if registry.find(text, "dataset"):
        return [text]
    if files and all(file.exists() for file in files):
        return [*files]
    if text:  # the project may have moved as a whole
        return [Path(text)] if Path(text).exists() else []
    return [dataset.name] if registry.find(dataset.name, "dataset") else []


def _is_twin(ours: MethodSpec, stored: MethodSpec) -> bool:
    """Tell whether two methods are the same. Without stored steps, their text must do."""
    if not stored.steps[0].kind:
        return ours.text == stored.text
    same_steps = method_identity(ours) == method_identity(stored)
    return same_steps and _candidates(ours) == _candidates(stored)


def _folder(source: str, registry: Registry) -> Path:
    if entry := registry.find(source, "stored result"):
        return Path(entry.thing())
    if (folder := Path(source).expanduser()).is_dir():
        return folder
    names = [entry.name for entry in registry.entries("stored result")]
    raise InputError(
        f"--against takes a folder of results or the name of stored ones, and '{source}' is "
        f"neither. {suggest(source, names)}"
    )


def _read(source: str, plan: Plan, registry: Registry) -> list[Record]:
    """Return the stored results on each of the plan's datasets, under the plan's name for it."""
    folder = _folder(source, registry)
    ours = [describe_dataset(plan, position) for position in range(len(plan.datasets))]
    afresh = f"-m {source}" if registry.find(source, "method set") else "-m"
    remedy = f"leave out --against and compute its methods with {afresh}."
    if (folder / FILE_NAME).exists():
        whole = read_record(folder)
        held = list(whole.datasets)
        found = {one.name: run for one in ours if (run := combining.on_dataset(whole, one))}
    else:
        held = list(parts := parts_in(folder))
        found = {one.name: read_part(parts[one.name]) for one in ours if one.name in parts}
    if lacking := [one.name for one in ours if one.name not in found]:
        instead = f"Compare on what it has ({quoted(held)})" if held else "Name other results"
        raise InputError(f"'{source}' has no results on {quoted(lacking)}. {instead}, or {remedy}")
    planned = Predictions(DatasetResults(dataset, {}) for dataset in ours)
    this_run = Run("this run", Record([], [], planned, recorded_settings(plan.settings)))
    # Each side may have its own budget, which is shown.
    search = {"search": plan.settings.search}
    runs = [replace(record, settings={**record.settings, **search}) for record in found.values()]
    for record in runs:
        advice = f"Use its settings and data options, or {remedy}"
        combining.check_comparable(this_run, Run(f"'{source}'", record), advice)
    return runs


def _gather(
    source: str, runs: Sequence[Record], metric: Metric, left_out: Mapping[str, str]
) -> tuple[Record, list[Finding]]:
    """Join the datasets, with the methods that all of them have, and mark those as stored."""
    first, *others = runs
    shared = [
        label
        for label in first.methods
        if all(label in run.methods and combining.same_method(first, run, label) for run in others)
    ]
    origins = {label: Origin("stored", [source]) for label in shared}
    origins |= {m: first.origins[m] for m in (*first.imported, *first.stored) if m in shared}
    whole = combining.join([run.select(shared) for run in runs])
    steps = {step.name for spec in whole.specs.values() for step in spec.steps}
    # Only the methods are taken over, and not the experiments of their run.
    stored = replace(
        whole,
        origins={label: replace(one, metric=metric.label) for label, one in origins.items()},
        specs={label: replace(spec, designs={}) for label, spec in whole.specs.items()},
        provenance={
            label: _joint_provenance([run.provenance.get(label, made) for run in runs])
            for label, made in whole.provenance.items()
        },
        citations={name: text for name, text in whole.citations.items() if name in steps},
        notices=(),
        rivals=(),
        plugins=(),
    )
    # What the first source said about its results holds wherever they are copied to.
    notices = [note for note in whole.notices if note.code == "stored-about"]
    for tuned_for in dict.fromkeys(left_out.values()):
        methods = [label for label in left_out if left_out[label] == tuned_for]
        facts = {"metric": metric.label, "needs": metric.needs_in_words, "tuned_for": tuned_for}
        notices.append(Finding("stored-left-out", methods=methods, **facts))
    known = dict.fromkeys(label for run in runs for label in run.methods)
    if lost := [label for label in known if label not in shared and label not in left_out]:
        notices.append(Finding("stored-not-shared", source=source, methods=lost))
    return stored, notices


def _joint_provenance(made: Sequence[Provenance]) -> Provenance:
    """Name every processor and version behind a method, whose parts may have been built apart."""

    def every(values: Iterable[str]) -> str:
        return " or ".join(sorted(set(values) - {""}))

    libraries = dict.fromkeys(name for one in made for name in one.libraries)
    return replace(
        min(made, key=lambda one: one.prediction_version),
        libraries={name: every(one.libraries.get(name, "") for one in made) for name in libraries},
        processor=every(one.processor for one in made),
    )


def add_stored(record: Record, plan: Plan) -> Record:
    """Return a finished run with the plan's stored methods, and notices about them."""
    if plan.stored is None or plan.twins is None:
        return record
    stored, source = plan.stored, str(plan.settings.against)
    # The run has already taken over each dataset's difficulty, if it has a use for that.
    folds = Predictions(
        replace(one, dataset=replace(one.dataset, difficulty={})) for one in stored.predictions
    )
    whole = combining.combine(
        [Run("this run", record), Run(f"'{source}'", replace(stored, predictions=folds))]
    )
    notices = [*whole.notices, *_about_twins(source, plan.twins, record, plan.metrics[0])]
    if count := len(stored.methods):
        processors = sorted({made.processor for made in stored.provenance.values()} - {""})
        notices.append(Finding("stored", source=source, methods=count, processors=processors))
    own = {name: getattr(record, name) for name in ("metrics", "settings", "versions")}
    return replace(whole, notices=notices, **own)


def _about_twins(source: str, twins: Record, record: Record, metric: Metric) -> Iterator[Finding]:
    """Say how far each method that was computed afresh agrees with its stored results."""
    # The stored probabilities are rounded.
    same, tolerance = [], 1e-3 if metric.needs == "y_proba" else 1e-12
    for label in twins.methods:
        equal = combining.labels_equal(record, twins, label)
        both = [run.predictions.select(AS_IS, methods=[label]) for run in (record, twins)]
        failed = any(one.scorer().failure(label) for table in both for one in table)
        fresh, old = (one.score(metric, prevalence=record.training.prevalence) for one in both)
        gaps = (fresh["score"] - old["score"]).abs().dropna().tolist()
        if equal.all() and not failed and max(gaps, default=0) < tolerance:
            same.append(label)
            continue
        yield Finding(
            "stored-differs",
            method=label,
            source=source,
            labels=int((~equal).sum()),
            predicted=len(equal),
            metric=metric.label,
            gap=max(gaps, default=None),
            failed=failed,
            changed=combining.code_changes(record, twins, [label]),
        )
    if same:
        yield Finding("stored-agrees", source=source, methods=same)
