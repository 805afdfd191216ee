"""Carrying out a plan: reuse what the store has, compute the rest, and record the whole."""

import secrets
from collections.abc import Callable, Generator, Iterable, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from importlib.util import find_spec
from typing import Any, NamedTuple

from imbbench.errors import InputError
from imbbench.fit.guard import MethodError
from imbbench.fit.resolve.method import Method
from imbbench.fit.split import Split
from imbbench.run.against import add_stored
from imbbench.run.executors.local import run_here, run_in_workers
from imbbench.run.executors.worker import STARTING
from imbbench.run.fingerprint import FoldKeys
from imbbench.run.job import Outcome, Task
from imbbench.run.plan import Plan
from imbbench.run.recording import make_record
from imbbench.store.database import DamagedRowError, Store
from imbbench.store.predictions import Fold
from imbbench.store.records import Record
from imbbench.store.rows import get_fold, put_copy, put_fold, put_record
from imbbench.wording import Finding

# Called with the folds that are done and their total: first for those reused, then after each.
Progress = Callable[[int, int], None]


class _StoredFold(NamedTuple):
    key: str
    fold: Fold


def run_plan(
    plan: Plan,
    store: Store,
    options: Mapping[str, Any],
    command: str,
    progress: Progress,
    meanwhile: Iterable[None] = (),
) -> Record:
    """Run what is missing, storing each fold as it comes, and return the whole comparison.

    After each fold, when this thread would only wait, it takes a step of ``meanwhile``.
    """
    steps = iter(meanwhile)
    done, notices = _reuse(plan, store)
    # Methods that differ only in their labels are computed once.
    missing = {keys: task for task, keys in plan.keys.items() if keys not in done}
    total = len(done) + len(missing)
    progress(len(done), total)
    if missing:
        with closing(_compute(plan, list(missing.values()))) as outcomes:
            for task, fold, _ in outcomes:
                keys = plan.keys[task]
                # A failure may be the tuning metric's doing.
                prefix = keys.tuned if fold.tuned or fold.failure else keys.untuned
                if any(code.was_edited() for code in plan.code[task.method]):
                    prefix = f"edited/{secrets.token_hex(8)}"
                done[keys] = _StoredFold(put_fold(store, prefix, fold), fold)
                progress(len(done), total)
                with STARTING:  # a fork would inherit the locks that the step holds
                    next(steps, None)
    stored = [
        {
            method.label: [
                done[plan.keys[Task(position, *fold, number)]].fold for fold in data.folds
            ]
            for number, method in enumerate(plan.job.methods)
        }
        for position, data in enumerate(plan.job.datasets)
    ]
    record = add_stored(make_record(plan, stored, notices), plan)
    record = replace(record, options=options, command=command)
    key_of = {one.fold: one.key for one in done.values()}
    put_record(store, record, lambda fold: key_of.get(fold) or put_copy(store, fold))
    return record


def probe(
    plan: Plan, method: str, folds: Sequence[int], function: Callable[[Method, Split], Any]
) -> list[Any]:
    """Call a function on some folds of the first dataset, where and as safely as methods run.

    Return what it gives for each fold. The first failure is raised as a MethodError.
    """
    number = [one.label for one in plan.job.methods].index(method)
    tasks, found = [Task(0, 0, fold, number) for fold in folds], {}
    probing = replace(plan, job=replace(plan.job, probe=function))
    with closing(_compute(probing, tasks)) as outcomes:
        for outcome in outcomes:
            if outcome.fold.failure:
                raise MethodError(outcome.fold.failure)
            found[outcome.task] = outcome.probed
    return [found[task] for task in tasks]


def _reuse(plan: Plan, store: Store) -> tuple[dict[FoldKeys, _StoredFold], list[Finding]]:
    """Find the finished folds. A failed one is tried again, as its cause may be gone."""
    done, damaged = {}, set()
    for keys in plan.keys.values():
        for key in (key for prefix in keys for key in store.keys("folds", prefix)):
            try:
                fold = get_fold(store, key)
            except DamagedRowError:
                damaged.add(keys)
                continue
            if not fold.failure:
                done[keys] = _StoredFold(key, replace(fold, tuned=key.startswith(keys.tuned)))
                break
    notices = []
    if count := len(damaged - done.keys()):
        notices.append(Finding("store-damaged", folds=count))
    if labels := _not_reusable(plan, store):
        notices.append(Finding("code-unknown", methods=labels))
    return done, notices


def _not_reusable(plan: Plan, store: Store) -> list[str]:
    """Return the methods that have stored folds, but whose code cannot be shown to be the same."""
    keys_of = {task.method: keys for task, keys in plan.keys.items()}
    return [
        plan.job.methods[number].label
        for number, keys in keys_of.items()
        if not plan.code[number].method.known
        and any(store.keys("folds", key.partition("/")[0]) for key in keys)
    ]


def _compute(plan: Plan, tasks: Sequence[Task]) -> Generator[Outcome, None, None]:
    if plan.settings.scheduler is None:
        return (run_here if plan.settings.jobs == 0 else run_in_workers)(plan, tasks)
    if find_spec("distributed") is None:
        raise InputError("--scheduler needs Dask. In a clone of imbbench, pip install '.[dask]'.")
    from imbbench.run.executors.cluster import run_on_cluster

    return run_on_cluster(plan, tasks)
