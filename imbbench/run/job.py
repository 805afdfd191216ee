"""What a worker needs, and the evaluation of one method on one fold."""

import gc
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from imbbench.clock import timing_imports
from imbbench.data.features import Features
from imbbench.data.prediction import Labels
from imbbench.data.splits import Rows
from imbbench.fit.alternatives import Rehearsal
from imbbench.fit.guard import MethodError
from imbbench.fit.honesty import find_mistake, needs_trial
from imbbench.fit.resolve.method import Method
from imbbench.fit.split import Split
from imbbench.fit.training import train
from imbbench.run.conditions import vary
from imbbench.spec.requests import Condition
from imbbench.store.identity import digest
from imbbench.store.predictions import Fold


@dataclass(frozen=True, eq=False)
class FoldedData:
    """A dataset as arrays, with the fold that tests each row in each repeat.

    ``source`` is the dataset's position among those compared. A copy of it is ``shuffled``, or has
    a ``condition`` on its training rows. ``revealing`` names the costs that give the label away.
    """

    features: Features
    rows: Rows
    test_fold: Labels
    classes: Sequence[str]
    source: int = 0
    shuffled: bool = False
    condition: Condition | None = None
    revealing: Sequence[str] = ()

    @cached_property
    def digest(self) -> str:
        """A digest of the features, classes, groups and times. Costs count only where used."""
        features, rows = self.features, self.rows
        carried = (rows.y, rows.groups, rows.times, *([rows.gap] if rows.gap else []))
        return digest(*features.digest_parts, *carried, *map(str, self.classes))

    @property
    def folds(self) -> list[tuple[int, int]]:
        count = int(self.test_fold.max()) + 1
        return [(repeat, fold) for repeat in range(len(self.test_fold)) for fold in range(count)]

    def sides(self, repeat: int, fold: int, seed: int) -> tuple[Rows, Labels, Labels]:
        """Return the rows of a fold under the condition, and the positions to train and test on."""
        rows, (train, test) = self.rows, self.rows.split(self.test_fold[repeat], fold)
        if self.condition:
            seed = fold_seed(seed, repeat, fold)
            # Some folds round up and others down, so that a share holds even in a class of five.
            rounding = (fold + 0.5) / (self.test_fold.max() + 1)
            rows, train = vary(self.condition, rows, train, seed, self.revealing, rounding)
        return rows, train, test

    def changes(self, repeat: int, fold: int, seed: int) -> list[str]:
        """Return a digest of a fold's training rows if the condition changes them, else nothing."""
        if not self.condition:
            return []
        rows, train, _ = self.sides(repeat, fold, seed)
        usual = self.rows.split(self.test_fold[repeat], fold)[0]
        same = len(train) == len(usual) and np.array_equal(rows.y, self.rows.y)
        return [] if same else [digest(train, rows.y)]


class Task(NamedTuple):
    """One method on one fold, by their positions in the job."""

    dataset: int
    repeat: int
    fold: int
    method: int


class Outcome(NamedTuple):
    """A task's result. ``probed`` is what the job's probe returned."""

    task: Task
    fold: Fold
    probed: Any = None


@dataclass(frozen=True, eq=False)
class Job:
    """All the data and methods of a comparison. It reaches each worker once.

    A ``probe`` is called in place of evaluating each method. With a ``rehearsal``, each fold
    also keeps what other metrics would choose from.
    """

    datasets: Sequence[FoldedData]
    methods: Sequence[Method]
    seed: int
    scale: str
    probe: Callable[[Method, Split], Any] | None = None
    rehearsal: Rehearsal | None = None

    def batches(self, tasks: Sequence[Task], workers: int) -> list[list[Task]]:
        """Group tasks that share a fold's work, the largest data first and equal steps together."""
        steps = [
            [step.settings[0].key for step in (*method.stages, method.classifier)]
            for method in self.methods
        ]
        # Neighbour searches and kernels grow faster than the rows do.
        sizes = [len(data.features) ** 1.5 * len(data.features.names) for data in self.datasets]
        # With more workers than folds, encoding a fold again beats leaving a worker idle.
        has_few_folds = len({task[:3] for task in tasks}) < workers
        batches: dict[tuple[Any, ...], list[Task]] = {}
        for task in sorted(tasks, key=lambda t: (-sizes[t.dataset], t[:3], steps[t.method])):
            first_step = steps[task.method][0] if has_few_folds else None
            batches.setdefault((*task[:3], first_step), []).append(task)
        return list(batches.values())


def fold_seed(seed: int, repeat: int, fold: int) -> int:
    """Return the seed of every step on a fold, which depends on nothing else in the run."""
    return int(np.random.SeedSequence([seed, repeat, fold]).generate_state(1)[0] >> 1)


class Evaluator:
    """Evaluates tasks. While they stay on one fold, they share its prepared rows and fits."""

    def __init__(self, job: Job) -> None:
        self._job = job
        self._splits: dict[tuple[int, ...], Split] = {}
        self._mistakes: dict[int, str] = {}
        self._tried: set[tuple[int, int]] = set()

    @timing_imports()
    def __call__(self, task: Task) -> Outcome:
        method, split = self._job.methods[task.method], self._split(task)
        if mistake := self._mistake(task, split):
            return Outcome(task, Fold(failure=mistake))
        try:
            if self._job.probe:
                return Outcome(task, Fold(), probed=self._job.probe(method, split))
            result = train(method, split)
        except MethodError as error:
            return Outcome(task, Fold(failure=str(error)))
        fold = Fold(
            split.in_table_order(result.prediction),
            seconds=sum(result.times.values()),
            chosen=result.chosen,
            route=result.route,
            cost_ratio=result.cost_ratio,
            threshold=result.threshold,
            counts_before=np.bincount(split.rows.y[split.train]).tolist(),
            counts_after=np.bincount(result.data.y).tolist(),
            notices=list(dict.fromkeys(result.notices)),
            inner_folds=result.inner_folds,
            tuned=result.tuned,
            calibrated=result.calibrated,
            limit_met=result.limit_met,
            times=dict(result.times),
        )
        if rehearsal := self._job.rehearsal:
            cuts, candidates = rehearsal.cuts(method, result), rehearsal.candidates(method, result)
            fold = replace(fold, cuts=cuts, candidates=candidates)
        return Outcome(task, fold)

    def _mistake(self, task: Task, split: Split) -> str:
        """Try a method before its first fold in this process, which is where its state lives."""
        method, pair = self._job.methods[task.method], (task.method, task.dataset)
        if task.method not in self._mistakes and pair not in self._tried and needs_trial(method):
            self._tried.add(pair)
            if (found := find_mistake(method, split)) is not None:
                self._mistakes[task.method] = found
        return self._mistakes.get(task.method, "")

    def _split(self, task: Task) -> Split:
        if task[:3] not in self._splits:
            # A model may hold its rows in a cycle, and Python collects by count and not by size.
            self._splits.clear()
            gc.collect(1)
            data = self._job.datasets[task.dataset]
            sides = data.sides(task.repeat, task.fold, self._job.seed)
            seed = fold_seed(self._job.seed, task.repeat, task.fold)
            split = Split(data.features, *sides, seed, self._job.scale)
            self._splits[task[:3]] = split
        return self._splits[task[:3]]
