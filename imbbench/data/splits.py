"""Cross-validation splits in which every fold has every class."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from sklearn.model_selection import RepeatedStratifiedKFold

from imbbench.data.assembly import LONE_LABEL
from imbbench.data.dataset import Dataset
from imbbench.errors import InputError

INNER_FOLDS = 5

Indices = NDArray[np.integer]


@dataclass(frozen=True, eq=False)
class Rows:
    """What a split must respect: each row's class, and its group and time if there are any."""

    y: Indices
    groups: Indices | None = None
    times: NDArray[np.float64] | None = None

    def take(self, rows: Indices) -> "Rows":
        groups = None if self.groups is None else self.groups[rows]
        return Rows(self.y[rows], groups, None if self.times is None else self.times[rows])

    def split(self, test_fold: Indices, fold: int) -> tuple[Indices, Indices]:
        """Return the training and test rows of a fold, given the fold that tests each row."""
        test = test_fold == fold
        train = ~test if self.times is None else test_fold < fold
        if self.times is not None and self.groups is not None:
            train &= ~np.isin(self.groups, self.groups[test])
        return np.flatnonzero(train), np.flatnonzero(test)


def outer_folds(dataset: Dataset, folds: int, repeats: int, seed: int) -> tuple[Indices, list[str]]:
    """Return the fold that tests each row in each repeat, and notices."""
    rows = Rows(dataset.y, dataset.groups, dataset.times)
    if rows.times is not None and repeats > 1:
        raise InputError("A split by time is the same every time. Leave out --repeats or --time.")
    test_fold = next(_assignments(rows, folds, repeats, seed, fewest=2), None)
    if test_fold is None:
        lone = [notice for notice in dataset.notices if notice.startswith(LONE_LABEL)]
        lone_class = lone and np.bincount(dataset.y).min() == 1
        bring = f"{lone[0]} Otherwise bring" if lone_class else "Bring"
        raise InputError(
            f"'{dataset.name}' cannot be split into even 2 folds that each have every class: "
            f"{_scarcity(dataset)}. {bring} more rows of it, or merge classes with --positive."
        )
    used = int(test_fold.max()) + 1
    notice = (
        f"{used} folds in place of {folds}, so that each has every class: {_scarcity(dataset)}."
    )
    return test_fold, [notice] if used < folds else []


def inner_splits(rows: Rows, seed: int) -> list[tuple[Indices, Indices]]:
    """Split training rows as the outer folds were. The list is empty if that cannot be done."""
    counts = _units(rows)
    # A class with one row or group cannot be on both sides, so it is only trained on. In a
    # split by time that could mean training on the future.
    alone = counts[rows.y] < 2
    if rows.times is not None and alone.any():
        return []
    if rows.groups is not None:
        alone = np.isin(rows.groups, rows.groups[alone])
    shared = np.flatnonzero(~alone)
    if len(np.unique(rows.y[shared])) < 2:
        return []
    fewest = 2 if rows.times is None else 1
    found = next(_assignments(rows.take(shared), INNER_FOLDS, 1, seed, fewest), None)
    if found is None:
        return []
    test_fold = np.full(len(rows.y), -1)
    test_fold[shared] = found[0]
    return [rows.split(test_fold, fold) for fold in range(int(found.max()) + 1)]


def _assignments(rows: Rows, folds: int, repeats: int, seed: int, fewest: int) -> Iterator[Indices]:
    """Yield the sound assignments of rows to folds, from the most folds down."""
    counts = _units(rows)
    for count in range(min(folds, int(counts[counts > 0].min())), fewest - 1, -1):
        if rows.times is not None:
            test_fold = _by_time(rows.times, count)
        elif rows.groups is not None:
            test_fold = _by_group(rows.y, rows.groups, count, repeats, seed)
        else:
            yield _by_row(rows.y, count, repeats, seed)
            continue
        if all(
            np.count_nonzero(np.bincount(rows.y[side])) == np.count_nonzero(counts)
            for repeat in test_fold
            for fold in range(count)
            for side in rows.split(repeat, fold)
        ):
            yield test_fold


def _by_row(y: Indices, folds: int, repeats: int, seed: int) -> Indices:
    test_fold = np.empty((repeats, len(y)), dtype=np.int32)
    splitter = RepeatedStratifiedKFold(n_splits=folds, n_repeats=repeats, random_state=seed)
    for number, (_, test) in enumerate(splitter.split(y, y)):
        test_fold[number // folds, test] = number % folds
    return test_fold


def _by_group(y: Indices, groups: Indices, folds: int, repeats: int, seed: int) -> Indices:
    """Deal shuffled groups out in turn, those that hold the same classes one after another."""
    _, group_of = np.unique(groups, return_inverse=True)
    holds = np.zeros((y.max() + 1, group_of.max() + 1), dtype=bool)
    holds[y, group_of] = True
    rarest_last = holds[np.argsort(-holds.sum(axis=1), kind="stable")]
    random = np.random.default_rng(seed)
    fold_of = np.empty((repeats, holds.shape[1]), dtype=np.int32)
    for dealt in fold_of:
        order = np.lexsort((random.permutation(len(dealt)), *rarest_last))
        dealt[order] = np.arange(len(dealt)) % folds
    return fold_of[:, group_of]


def _by_time(times: NDArray[np.float64], folds: int) -> Indices:
    """Cut time into one period more than there are folds. Rows of one moment stay together."""
    _, moment_of, sizes = np.unique(times, return_inverse=True, return_counts=True)
    middles = np.cumsum(sizes) - sizes / 2
    period = (middles * (folds + 1) / len(times)).astype(np.int32)
    return period[None, moment_of] - 1


def _units(rows: Rows) -> Indices:
    """Count, for each class, the rows or groups that can go to different folds."""
    if rows.groups is None:
        return np.bincount(rows.y)
    size = rows.y.max() + 1
    return np.bincount(np.unique(rows.groups.astype(np.int64) * size + rows.y) % size)


def _scarcity(dataset: Dataset) -> str:
    counts = _units(Rows(dataset.y, dataset.groups))
    count, label = counts.min(), dataset.classes[int(counts.argmin())]
    unit = ("row" if dataset.groups is None else "group") + "s" * int(count != 1)
    when = "" if dataset.times is None else ", and some periods lack a class"
    return f"the class '{label}' is in {count} {unit}{when}"
