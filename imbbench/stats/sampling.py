"""How a score would vary if other rows had been sampled. The metric may be any function.

Rows are sampled in units: single rows, groups or blocks of time. The share of each class is held
fixed, as it is in stratified folds.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import stats

from imbbench.data.prediction import Floats, Labels, confusion_matrix


@dataclass(frozen=True, eq=False)
class Variation:
    """The sampling error of one method's score.

    The product of two methods' ``influence`` is the covariance of their scores. ``unseen`` is the
    variance that one more disagreement with a rival in each class would add: few rows can agree by
    luck. The score's interval reaches ``down`` below it and ``up`` above it.
    """

    influence: Floats
    unseen: float
    down: float
    up: float


def of_labels(
    metric: Callable[[Labels, Labels], float],
    y: Labels,
    repeats: Sequence[Labels],
    units: Labels,
    quantile: float,
) -> Variation:
    """Return the variation of a metric of predicted labels, from two calls for each kind of error.

    Each error rate gets Wilson's interval, and the metric is called with that rate at either end.
    The changes add as squares (Zou and Donner 2008), and their slope is the influence of an error.
    """
    k, n_units = int(y.max()) + 1, int(units.max()) + 1
    table = np.mean([confusion_matrix(y, y_pred, k) for y_pred in repeats], axis=0)
    whole = np.diff(table.cumsum(axis=1).round(), axis=1, prepend=0).astype(int)
    sides = np.indices((k, k)).reshape(2, -1)

    def score(true: int | Labels, said: int | Labels, moved: int | Labels) -> float:
        """Score the table with this many more rows of a class given a wrong label."""
        counts = whole.copy()
        counts[true, true] -= moved
        counts[true, said] += moved
        return metric(*sides.repeat(counts.ravel(), axis=1))

    base, influence, unseen, changes = score(0, 1, 0), np.zeros(n_units), np.zeros(k), []
    for true, said in np.argwhere(~np.eye(k, dtype=bool)):
        rows = np.flatnonzero(y == true)
        sizes, share = np.bincount(units[rows], minlength=n_units), table[true, said] / len(rows)
        wrong = np.mean([y_pred[rows] == said for y_pred in repeats], axis=0)
        excess = np.bincount(units[rows], wrong - share, n_units)
        excess *= np.sqrt(n_units / max(n_units - 1, 1))
        # The design effect. With no errors to judge by, the rows of a unit count as copies.
        unit_size = sizes @ sizes / len(rows)
        effect = (excess @ excess + unit_size) / (len(rows) * share * (1 - share) + 1)
        ends = (np.array(wilson(share, len(rows) / effect, quantile)) - share) * len(rows)
        moves = np.clip((ends + np.sign(ends) / 2).round(), -whole[true, said], whole[true, true])
        change = np.array([score(true, said, int(move)) - base if move else 0.0 for move in moves])
        changes.append(change * np.minimum(abs(ends) / np.maximum(abs(moves), 1), 1))
        slope = (change[1] - change[0]) / max(moves[1] - moves[0], 1)
        influence += slope * excess
        unseen[true] = max(unseen[true], unit_size * slope**2)
    if len(missed := np.flatnonzero(whole.diagonal() == 0)) > 1:
        # A product of recalls stays at 0 until all the classes that were never found have a hit.
        hits = np.array([n * wilson(0, n, quantile)[1] for n in whole[missed].sum(axis=1)])
        hits = np.minimum(hits.round().clip(1), whole[missed].max(axis=1)).astype(int)
        changes.append(np.array([0.0, score(missed, whole[missed].argmax(axis=1), -hits) - base]))
    down, up = np.min(changes, axis=1).clip(max=0), np.max(changes, axis=1).clip(min=0)
    return Variation(
        influence, unseen.sum(), float(np.hypot.reduce(down)), float(np.hypot.reduce(up))
    )


def of_losses(paid: Floats, flips: Floats, y: Labels, units: Labels, quantile: float) -> Variation:
    """Return the variation of a sum over rows of what each ``paid``.

    ``flips`` is by how much a row's part would change if it went from right to wrong, or back. Each
    end of the interval is stretched as in Wilson's, by the third moment over the second. One
    flipped unit is added to both, since the dearest rows may all have been found by luck.
    """
    n_units = int(units.max()) + 1
    influence, unseen, reaches = np.zeros(n_units), 0.0, []
    for rows in (np.flatnonzero(y == label) for label in np.unique(y)):
        sizes = np.bincount(units[rows])
        centred, one_row = paid[rows] - paid[rows].mean(), np.mean(flips[rows] ** 2)
        excess = np.bincount(units[rows], centred, n_units) * np.sqrt(n_units / max(n_units - 1, 1))
        variance, one_unit = excess @ excess, one_row * (sizes @ sizes / len(rows))
        # The design effect. With no errors to judge by, the rows of a unit count as copies.
        effect = (variance + one_unit) / (centred @ centred + one_row or 1)
        flipped, one_more = flips[rows] * effect, one_row * effect
        ends, margin = [], quantile * np.sqrt(variance)
        for side in -1, 1:
            towards = (side * flips[rows]).clip(0)
            third = side * np.sum(excess**3) + np.mean(flipped**2 * towards)
            lean = quantile**2 / 2 * max(third, 0) / (variance + one_more or 1)
            # Flipping every row that can flip goes only so far, which damps the stretch.
            stretch, room = lean + np.hypot(margin, lean) - margin, towards.sum() + margin
            ends.append(margin + stretch * room / (stretch + room or 1))
        reaches.append(ends)
        influence, unseen = influence + excess, unseen + float(one_unit)
    return Variation(influence, unseen, *np.hypot.reduce(reaches).tolist())


def of_blocks(
    values: Floats,
    has_rare: NDArray[np.bool_],
    reach: tuple[float, float],
    n: int,
    quantile: float,
    *,
    only_rare_varies: bool,
) -> Variation:
    """Return the variation from jackknife pseudo-values: a row a repeat, and a column a block.

    ``has_rare`` marks the blocks that hold some of the smallest class. They are compared only with
    each other, since the share of that class is fixed. ``reach`` is how far down and up the score
    could go if its ``n`` units went otherwise. As in Wilson's interval, n units leave a share of
    that open. If the variance is nearly all that class's, the margin shrinks by the same share.
    """
    repeats, blocks = values.shape
    centred = values.copy()
    for row, marks in zip(centred, has_rare, strict=True):
        for alike in (marks, ~marks):
            if alike.any():
                row[alike] -= row[alike].mean()
    influence = centred.ravel() / np.sqrt(repeats * blocks * (blocks - 1))
    margin, open_share = quantile * np.sqrt(influence @ influence), wilson(0, n, quantile)[1]
    if only_rare_varies:
        margin *= 1 - open_share
    down, up = np.hypot(margin, open_share * np.array(reach))
    return Variation(influence, (max(reach) / n) ** 2, float(down), float(up))


def wilson(share: float, n: float, quantile: float) -> tuple[float, float]:
    """Return Wilson's interval for a share of n trials."""
    prior = quantile**2 / n
    half = np.sqrt(prior * share * (1 - share) + prior**2 / 4)
    return (share + prior / 2 - half) / (1 + prior), (share + prior / 2 + half) / (1 + prior)


def trend(values: Floats, weights: Floats, variance: float) -> float:
    """Return the chance of so steep a fall, if each value has ``variance`` over its weight."""
    steps = np.arange(len(values)) - np.average(np.arange(len(values)), weights=weights)
    error = np.sqrt(variance * (weights @ steps**2))
    return float(stats.norm.sf(-(weights * steps) @ values / error)) if error > 0 else 0.5
