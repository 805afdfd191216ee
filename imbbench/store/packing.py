"""The small form in which shipped results keep their folds, in a part and in a run's store.

Scores become ranks and probabilities are rounded, as stats/stored_ranks.py describes. The arrays of
a method's folds are then laid end to end, in an order that makes them compress well.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from math import prod
from typing import Any, Self

import numpy as np

from imbbench.data.prediction import Floats, Labels, Prediction, narrow
from imbbench.fit.alternatives import Candidates, Cuts, Winner
from imbbench.fit.decide.rule import Rule
from imbbench.spec.method import plain
from imbbench.stats.stored_ranks import BITS, FINE_BITS, cells_of, centres_of, ranks_of
from imbbench.store.predictions import DatasetRecord, Fold
from imbbench.wording import Finding

_FACTS = [one.name for one in fields(Fold) if one.name not in ("prediction", "cuts", "candidates")]
_OUTPUTS = ("y_pred", "y_score", "y_proba")


@dataclass(frozen=True, eq=False)
class PackedFolds(Sequence[Fold]):
    """A method's folds as :func:`pack` gave them, which are unpacked when they are first read."""

    packed: Mapping[str, Any]
    n_classes: int

    def __len__(self) -> int:
        return len(self.packed["predictions"]["outputs"])

    def __getitem__(self, index: Any) -> Any:
        return self.unpacked[index]

    def __iter__(self) -> Iterator[Fold]:
        return iter(self.unpacked)

    @cached_property
    def unpacked(self) -> list[Fold]:
        own, n_classes, none = self.packed, self.n_classes, [None] * len(self)
        predictions = _unpack_predictions(own["predictions"], n_classes)
        cuts = _unpack_cuts(own["cuts"]) if own["cuts"] else none
        grids = _unpack_candidates(own["candidates"], n_classes) if own["candidates"] else none
        return [
            Fold(said, cuts=cut, candidates=grid, **facts)
            for said, cut, grid, facts in zip(
                predictions, cuts, grids, facts_by_fold(own["folds"]), strict=True
            )
        ]


class _Unpacked(Prediction):
    """A prediction whose probabilities are unpacked when first read, as few runs read them."""

    _steps: Mapping[str, Any]
    _bits: int

    def with_steps(self, steps: Mapping[str, Any], bits: int) -> Self:
        del vars(self)["y_proba"]
        vars(self).update(_steps=steps, _bits=bits)
        return self

    @cached_property
    def y_proba(self) -> Floats:
        assert self.y_score is not None
        order, (steps,) = _order(np.atleast_2d(self.y_score.T)), _split(self._steps)
        cells = np.empty_like(order)
        cells[np.arange(len(order))[:, None], order] = steps.cumsum(axis=1)
        return centres_of(cells, self._bits)


def reduced(fold: Fold, y: Labels) -> Fold:
    """Return a fold as packing keeps it. ``y`` has the classes of its test rows."""
    said, cuts, grid = fold.prediction, fold.cuts, fold.candidates
    if fold.ranks_only:
        return fold
    kept = said and _reduced(said, y, _bits([cuts]))
    if said and kept and cuts:
        cuts = replace(cuts, corrections=_corrections(cuts, said, kept))
    if kept and grid:
        winners = {number: _reduced_winner(one, kept, y) for number, one in grid.winners.items()}
        grid = replace(grid, winners=winners)
    return replace(
        fold,
        prediction=kept,
        cuts=cuts,
        candidates=grid,
        ranks_only=True,
        chosen=plain(fold.chosen),
        seconds=float(f"{fold.seconds:.4g}"),
        times={part: float(f"{seconds:.4g}") for part, seconds in fold.times.items()},
    )


def settled(folds: Sequence[Fold]) -> Sequence[Fold]:
    """Return reduced folds without what only another metric needs, which a run does not keep."""
    if not isinstance(folds, PackedFolds):
        return list(map(_settled, folds))
    said = folds.packed["predictions"]
    if finer := said["bits"] - BITS:
        steps = [_differences(one.cumsum(axis=1) >> finer) for one in _split(said["steps"])]
        said = {**said, "bits": BITS, "steps": _join(steps)}
    rest = {"predictions": said, "cuts": None, "candidates": None}
    return replace(folds, packed={**folds.packed, **rest})


def _settled(fold: Fold) -> Fold:
    if not (fold.cuts or fold.candidates):
        return fold
    said = fold.prediction
    if said and said.y_proba is not None and _bits([fold.cuts]) != BITS:
        said = replace(said, y_proba=centres_of(cells_of(said.y_proba)))
    return replace(fold, prediction=said, cuts=None, candidates=None)


def _bits(cuts: Sequence[Cuts | None]) -> int:
    """Probabilities must be finer if any cost may cut them, and not only those of a search."""
    return FINE_BITS if any(one and one.by_theory for one in cuts) else BITS


def _reduced(said: Prediction, y: Labels, bits: int) -> Prediction:
    ranks = None if said.y_score is None else ranks_of(y, said.y_score)
    proba = None if said.y_proba is None else centres_of(cells_of(said.y_proba, bits), bits)
    return Prediction(said.y_pred, ranks, proba)


def _reduced_winner(winner: Winner, usual: Prediction, y: Labels) -> Winner:
    """A winner keeps only its labels if its scores are the fold's own, as where a cost cuts."""
    said = _reduced(winner.prediction, y, BITS)
    if all(np.array_equal(getattr(said, name), getattr(usual, name)) for name in _OUTPUTS[1:]):
        said = Prediction(said.y_pred)
    return replace(winner, prediction=said, chosen=plain(winner.chosen))


def _corrections(cuts: Cuts, exact: Prediction, rounded: Prediction) -> Labels:
    rules = [Rule().cut_for(cuts.cost(number)) for number in range(len(cuts.costs))]
    right, near = (
        np.array([rule.decide(said, {}).y_pred for rule in rules]) for said in (exact, rounded)
    )
    return np.array([*np.nonzero(right != near), right[right != near]])


def pack(methods: Mapping[str, Sequence[Fold]]) -> dict[str, Any]:
    """Return the reduced folds of some methods as plain values and arrays."""
    packed = {}
    for label, folds in methods.items():
        if isinstance(folds, PackedFolds):
            packed[label] = folds.packed
            continue
        facts = {name: [getattr(fold, name) for fold in folds] for name in _FACTS}
        facts["notices"] = [[Finding.of(n).to_data() for n in fold.notices] for fold in folds]
        cuts, grids = [fold.cuts for fold in folds], [fold.candidates for fold in folds]
        packed[label] = {
            "folds": facts,
            "predictions": _pack_predictions([fold.prediction for fold in folds], _bits(cuts)),
            "cuts": _pack_cuts(cuts) if any(cuts) else None,
            "candidates": _pack_candidates(grids) if any(grids) else None,
        }
    return {"methods": packed}


def unpack(dataset: DatasetRecord, packed: Mapping[str, Any]) -> dict[str, Sequence[Fold]]:
    """Return the folds that :func:`pack` was given."""
    n_classes = len(dataset.classes)
    return {label: PackedFolds(own, n_classes) for label, own in packed["methods"].items()}


def facts_by_fold(columns: Mapping[str, Sequence[Any]]) -> Iterator[dict[str, Any]]:
    """Yield the known facts of each fold, given a list of values for each fact."""
    known = {name: values for name, values in columns.items() if name in _FACTS}
    known["notices"] = [list(map(Finding.of, notices)) for notices in known["notices"]]
    for values in zip(*known.values(), strict=True):
        yield dict(zip(known, values, strict=True))


def _pack_predictions(predictions: Sequence[Prediction | None], bits: int) -> dict[str, Any]:
    """Labels and probabilities go in the order of their ranks, where neighbours differ little."""
    labels, ranks, steps, outputs = [], [], [], []
    for said in predictions:
        outputs.append(sum(getattr(said, name, None) is not None for name in _OUTPUTS))
        if said is None:
            continue
        if said.y_score is None:
            labels.append(said.y_pred)
            continue
        by_class = np.atleast_2d(said.y_score.T).astype(np.int64)
        order = _order(by_class)
        ranks.append(by_class)
        labels.append(said.y_pred[order[0]])
        if said.y_proba is not None:
            cells = np.take_along_axis(cells_of(said.y_proba, bits), order, axis=1)
            steps.append(_differences(cells))
    arrays = {"labels": _join(labels), "ranks": _join(ranks), "steps": _join(steps)}
    return {"outputs": outputs, "bits": bits, **arrays}


def _unpack_predictions(packed: Mapping[str, Any], n_classes: int) -> list[Prediction | None]:
    labels, ranks, steps = _split(packed["labels"]), _split(packed["ranks"]), _each(packed["steps"])
    predictions: list[Prediction | None] = []
    for outputs in packed["outputs"]:
        if outputs < 2:
            predictions.append(Prediction(narrow(next(labels), n_classes)) if outputs else None)
            continue
        by_class, by_rank = next(ranks), narrow(next(labels), n_classes)
        y_pred = np.empty_like(by_rank)
        y_pred[_order(by_class[0])] = by_rank
        said = _Unpacked(y_pred, (by_class[0] if n_classes == 2 else by_class.T).astype(np.float64))
        predictions.append(said.with_steps(next(steps), packed["bits"]) if outputs == 3 else said)
    return predictions


def _differences(cells: Labels) -> Labels:
    cells[:, 1:] -= cells[:, :-1]
    return cells


def _order(ranks: Labels | Floats) -> Labels:
    """Sort rows by rank. NumPy sorts integers of one or two bytes many times sooner."""
    return ranks.astype(np.min_scalar_type(int(ranks.max()))).argsort(kind="stable")


def _pack_cuts(folds: Sequence[Cuts | None]) -> dict[str, Any]:
    kept = [cuts for cuts in folds if cuts]
    return {
        "facts": [cuts and [cuts.strategy, cuts.inner_folds, cuts.by_theory] for cuts in folds],
        "costs": np.concatenate([cuts.costs for cuts in kept]),
        "counts": _join([_steps(cuts.counts) for cuts in kept]),
        "corrections": _join([cuts.corrections for cuts in kept]),
    }


def _unpack_cuts(packed: Mapping[str, Any]) -> list[Cuts | None]:
    steps, corrections, rest = (
        _split(packed["counts"]),
        _split(packed["corrections"]),
        packed["costs"],
    )
    folds: list[Cuts | None] = []
    for facts in packed["facts"]:
        if facts is None:
            folds.append(None)
            continue
        (strategy, inner_folds, by_theory), counts = facts, _totals(next(steps))
        costs, rest = rest[: len(counts)], rest[len(counts) :]
        folds.append(Cuts(strategy, costs, counts, inner_folds, by_theory, next(corrections)))
    return folds


def _pack_candidates(folds: Sequence[Candidates | None]) -> dict[str, Any]:
    def facts(grid: Candidates) -> dict[str, Any]:
        winners = {
            n: [one.chosen, one.cost_ratio, one.threshold] for n, one in grid.winners.items()
        }
        return {"choices": grid.choices, "winners": winners}

    kept = [grid for grid in folds if grid]
    predictions = [winner.prediction for grid in kept for winner in grid.winners.values()]
    return {
        "facts": [grid and facts(grid) for grid in folds],
        "counts": _join([_steps(grid.counts) for grid in kept]),
        "places": _join([one for grid in kept for one in (grid.learner_places, grid.cost_places)]),
        "predictions": _pack_predictions(predictions, BITS),
    }


def _unpack_candidates(packed: Mapping[str, Any], n_classes: int) -> list[Candidates | None]:
    steps, places = _split(packed["counts"]), _split(packed["places"])
    predictions = filter(None, _unpack_predictions(packed["predictions"], n_classes))
    folds: list[Candidates | None] = []
    for facts in packed["facts"]:
        if facts is None:
            folds.append(None)
            continue
        winners = {n: Winner(next(predictions), *own) for n, own in facts["winners"].items()}
        counts = _totals(next(steps))
        folds.append(Candidates(counts, next(places), next(places), facts["choices"], winners))
    return folds


def _steps(counts: Labels) -> Labels:
    """Return how the running sums of each true class's counts change from option to option.

    These are small numbers, and the last sum never changes.
    """
    return np.diff(counts.cumsum(axis=2).T, prepend=0)


def _totals(steps: Labels) -> Labels:
    return np.diff(steps.cumsum(axis=2).T, prepend=0)


def _join(arrays: Sequence[Labels]) -> dict[str, Any]:
    """Lay arrays of integers end to end: first the low byte of each, then the next, and so on.

    A number n is written as 2n, and -n as 2n - 1, so that the high bytes of both are mostly 0.
    """
    values = np.concatenate([np.zeros(0, np.int64), *(array.ravel() for array in arrays)])
    if is_signed := bool(values.min(initial=0) < 0):
        values = 2 * np.abs(values) - (values < 0)
    shifts = range(0, int(values.max(initial=1)).bit_length(), 8)
    planes = np.array([(values >> shift).astype(np.uint8) for shift in shifts])
    return {"shapes": [array.shape for array in arrays], "signed": is_signed, "bytes": planes}


def _each(joined: Mapping[str, Any]) -> Iterator[dict[str, Any]]:
    """Yield each array as if it had been joined alone."""
    planes = joined["bytes"]
    for shape in joined["shapes"]:
        size = prod(shape)
        yield {"shapes": [shape], "signed": joined["signed"], "bytes": planes[:, :size]}
        planes = planes[:, size:]


def _split(joined: Mapping[str, Any]) -> Iterator[Labels]:
    values = joined["bytes"][-1].astype(np.int64)
    for plane in joined["bytes"][-2::-1]:
        values <<= 8
        values |= plane
    if joined["signed"]:
        values = (values >> 1) ^ -(values & 1)
    for shape in joined["shapes"]:
        size = prod(shape)
        yield values[:size].reshape(shape)
        values = values[size:]
