"""The keys under which folds are stored, so that a stale prediction is never reused.

A key is the fold's identity, which is what was asked, and the fingerprint of the code behind it.
Code is known by the files that its import statements lead to, and by the versions of libraries.
What cannot be known in that way gets a random fingerprint, so it is always computed again.
"""

import secrets
import sys
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, partial
from inspect import isclass, isroutine
from pathlib import Path
from typing import Any, NamedTuple

import joblib

from imbbench.fit import PREDICTION_VERSION
from imbbench.fit.resolve.method import Method
from imbbench.fit.resolve.metric import Metric
from imbbench.registry.discovery import Entry
from imbbench.registry.import_walk import OWN_PACKAGES, Sources, library_version, sources_of
from imbbench.registry.user_files import file_digest, is_as_imported
from imbbench.run.job import FoldedData, Job, Task
from imbbench.spec.grammar import column_terms
from imbbench.store.identity import digest, method_identity, step_identity, training_identity
from imbbench.store.records import Provenance

_NUMERICAL_LIBRARIES = ("numpy", "scipy", "scikit-learn", "imbalanced-learn")

# The digest that each installed file had when its module was first seen loaded.
_first_digests: dict[Path, str] = {}


@dataclass(frozen=True)
class Fingerprint:
    """What a method or metric is made of.

    ``key`` digests the provenance less its paths, since a project may be moved. It is random
    unless the code is ``known``. ``unread`` has the user's files that only a fit will import.
    """

    provenance: Provenance
    key: str
    known: bool
    unread: Sequence[str]

    def was_edited(self) -> bool:
        """Tell whether a fit may have imported other code than the fingerprint was taken of."""
        return any(file_digest(Path(file)) != self.provenance.files[file] for file in self.unread)


class MethodCode(NamedTuple):
    """The fingerprints of a method and of the metric that would tune it."""

    method: Fingerprint
    metric: Fingerprint


class FoldKeys(NamedTuple):
    """A fold's ``identity/provenance`` in the store: if it tunes nothing, and if it does."""

    untuned: str
    tuned: str


class Fingerprints:
    """Takes fingerprints. ``sources`` gathers the files and libraries behind all of them."""

    def __init__(self) -> None:
        self.sources = Sources()
        self.version = cache(library_version)
        self._sources_of, self._digest = cache(sources_of), cache(file_digest)

    def of(self, method: Method) -> MethodCode:
        steps = [(step.entry, [one.params for one in step.settings]) for step in method.steps()]
        steps += map(_as_step, filter(None, [method.label_metric, method.search_metric]))
        return MethodCode(self._take(steps, method.routes), self._take([_as_step(method.metric)]))

    def versions(self, sources: Sources | None = None) -> dict[str, str]:
        """Return the versions of the libraries that some code imports; by default, all of it."""
        names = (*_NUMERICAL_LIBRARIES, *sorted((sources or self.sources).libraries))
        return {name: self.version(name) for name in names}

    def _take(self, steps: Sequence[tuple[Entry, Any]], routes: Sequence[str] = ()) -> Fingerprint:
        sources = Sources()
        for entry, _ in steps:
            for module in _modules_of(entry):
                sources.add(self._sources_of(module))
        self.sources.add(sources)
        users = sources.users_files
        known = sources.complete and all(entry.module for entry, _ in steps)
        known &= all(map(is_as_imported, users)) and not self._reinstalled(sources, users)
        try:
            values = joblib.hash([(_named(entry.thing), params) for entry, params in steps])
        except Exception:  # a parameter may hold anything, such as a lock
            values, known = "", False
        texts = [(name, self._digest(file)) for name, file in sorted(sources.files.items())]
        code, libraries = digest(values, list(routes), texts), self.versions(sources)
        files = {str(file): self._digest(file) for file in users.values()}
        return Fingerprint(
            Provenance(PREDICTION_VERSION, code, files, libraries),
            digest(PREDICTION_VERSION, code, libraries) if known else secrets.token_hex(16),
            known,
            [str(file) for name, file in users.items() if name not in sys.modules],
        )

    def _reinstalled(self, sources: Sources, users: Mapping[str, Path]) -> bool:
        """Tell whether an installed plugin's file has changed while its module was loaded."""
        loaded = sources.files.keys() & sys.modules.keys() - users.keys()
        now = {file: self._digest(file) for file in map(sources.files.__getitem__, loaded)}
        changed = [file for file in now if _first_digests.setdefault(file, now[file]) != now[file]]
        return bool(changed)


def _as_step(metric: Metric) -> tuple[Entry, Any]:
    return metric.entry, (dict(metric.params), metric.lower_is_better)


def _modules_of(entry: Entry) -> set[str]:
    """Return the module that defines an entry, and the one that registered it."""
    thing = entry.thing.func if isinstance(entry.thing, partial) else entry.thing
    modules = {getattr(thing, "__module__", None) or ""}
    # The built-in hooks import every method, and an edit to one must not recompute the others.
    if entry.module.partition(".")[0] not in OWN_PACKAGES:
        modules.add(entry.module)
    return modules - {""}


def _named(thing: Any) -> Any:
    """Return a class or function as its name, which a lambda has too, and an object as it is."""
    return thing.__qualname__ if isclass(thing) or isroutine(thing) else thing


def fold_keys(job: Job, code: Sequence[MethodCode]) -> dict[Task, FoldKeys]:
    """Return the keys of all of a job's tasks. Tasks with equal keys are the same experiment."""
    made_by = [(digest(own.key)[:16], digest(own.key, metric.key)[:16]) for own, metric in code]
    keys = {}
    for position, data in enumerate(job.datasets):
        values = (data if data.shuffled else job.datasets[data.source]).digest
        splits = [digest(test_fold) for test_fold in data.test_fold]
        identities = [_identities(method, data) for method in job.methods]
        for repeat, fold in data.folds:
            changes = data.changes(repeat, fold, job.seed)
            split = (values, splits[repeat], repeat, fold, job.seed, job.scale, *changes)
            for number, pairs in enumerate(map(zip, identities, made_by)):
                keys[Task(position, repeat, fold, number)] = FoldKeys(
                    *(f"{digest(split, *asked)}/{provenance}" for asked, provenance in pairs)
                )
    return keys


def _identities(method: Method, data: FoldedData) -> tuple[list[object], list[object]]:
    """Return what a method adds to a split's identity: if it tunes nothing, and if it does."""
    spec, shared = method_identity(method.spec), training_identity(method.training)
    if method.encoding_for(data.features).table:
        shared.append(digest(data.features.columns))
    settings = (setting for step in method.steps() for setting in step.settings)
    own = {name for one in settings for _, name in column_terms(one.params).values()}
    return (
        [spec, *shared, *_costs(data, own)],
        [(spec, step_identity(method.metric.spec)), *shared, *_costs(data, method.cost_columns)],
    )


def _costs(data: FoldedData, names: Iterable[str]) -> list[str]:
    return [
        digest(name, data.rows.costs[name]) for name in sorted(names) if name in data.rows.costs
    ]
