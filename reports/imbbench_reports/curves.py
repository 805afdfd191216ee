"""ROC, precision-recall and calibration curves from stored predictions.

Each fold's model has a scale of its own, so ranking curves are drawn for each fold and then
averaged, as ROC AUC and average precision are.
"""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]
Curve = tuple[Floats, Floats]

# Closer together near 0, where a rare class is won or lost.
FALSE_POSITIVE_RATES = np.linspace(0, 1, 41) ** 2
RECALLS = np.linspace(0, 1, 41)
BINS = 10
FEWEST_IN_BIN = 20


def ranking_curves(fold: NDArray[np.int64], positive: Mask, score: Floats) -> tuple[Curve, Curve]:
    """Return the mean ROC and precision-recall curves. Every fold has both classes."""
    order = np.lexsort((-score, fold))
    fold, positive, score = fold[order], positive[order], score[order]
    opens = np.concatenate([[True], fold[1:] != fold[:-1]])
    starts, fold = np.flatnonzero(opens), np.cumsum(opens) - 1
    found = np.cumsum(positive)
    # A threshold can fall only after the last of a run of tied scores.
    cut = np.flatnonzero(np.concatenate([opens[1:] | (score[1:] != score[:-1]), [True]]))
    of = fold[cut]
    hits: NDArray[np.int64] = found[cut] - (found - positive)[starts][of]
    flagged = cut + 1 - starts[of]
    positives = np.bincount(fold, weights=positive)
    negatives = np.bincount(fold) - positives
    recall, false_rate = hits / positives[of], (flagged - hits) / negatives[of]

    # Moving each fold 2 to the right of the last lets one search serve them all.
    shift = 2.0 * np.arange(len(starts))
    first = np.searchsorted(of, np.arange(len(starts)))
    xs, ys = np.insert(false_rate + shift[of], first, shift), np.insert(recall, first, 0.0)
    roc = np.interp(FALSE_POSITIVE_RATES + shift[:, None], xs, ys).mean(axis=0)
    # The precision at the first threshold that reaches a recall: its area is average precision.
    wanted = np.maximum(RECALLS - 1e-9, 1e-9) + shift[:, None]
    precision = (hits / flagged)[np.searchsorted(recall + shift[of], wanted)].mean(axis=0)
    from_origin = np.concatenate([[0.0], FALSE_POSITIVE_RATES]), np.concatenate([[0.0], roc])
    return from_origin, (RECALLS, precision)


def calibration_curve(positive: Mask, probability: Floats, repeats: int = 1) -> Curve:
    """Return the mean probability and the share of positives in bins of equal width.

    A bin of too few rows joins the next, or the last joins the one before.
    """
    bins = np.searchsorted(np.linspace(0, 1, BINS + 1)[1:-1], probability)
    merged, waiting = [0], 0
    for rows in np.bincount(bins, minlength=BINS).tolist():
        waiting += rows
        full = waiting >= FEWEST_IN_BIN * repeats
        merged.append(merged[-1] + full)
        waiting *= not full
    bins = np.minimum(merged[:-1], max(merged[-1] - 1, 0))[bins]
    sizes = np.bincount(bins)
    return np.bincount(bins, probability) / sizes, np.bincount(bins, positive) / sizes
