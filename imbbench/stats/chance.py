"""Whether predictions beat chance: on the real labels, and after the labels were shuffled."""

from collections.abc import Sequence

import numpy as np
from scipy import stats

from imbbench.data.prediction import Floats, Labels
from imbbench.fit.resolve.metric import Metric
from imbbench.stats.scoring import Scorer

# Each fold's labels train the other folds' models, so two folds' hits are correlated. That can
# double the variance of their sum, which a test for independent rows would take for skill.
_SHUFFLED_INFLATION = 2.0

Folds = Sequence[Labels]


def beats_guessing(scorer: Scorer, method: str, metric: Metric) -> float:
    """Return the one-sided p that a method's outputs are higher for a class where it is true.

    The outputs are the labels if the metric counts those, or else the scores. The test is Mann and
    Whitney's, so it means the same for every metric. It must hold both within the folds, whose
    shares of a class may differ, and over all rows together, as they are scored. With several
    classes it is of the class that is learnt best, with Bonferroni's correction.
    """
    sampling, n_classes = scorer.sampling(metric), len(scorer.counts)
    classes = [1] if n_classes == 2 else range(n_classes)
    z = np.zeros((scorer.dataset.n_repeats, len(classes)))
    for repeat, predictions in enumerate(scorer.predictions(method)):
        outputs = np.concatenate([getattr(one, metric.needs) for one in predictions])
        rows = np.concatenate(scorer.rows[repeat])
        groupings = [np.zeros_like(rows)]
        # A fold that lacks a class can show nothing alone.
        if not scorer.has_thin_fold:
            groupings.append(scorer.dataset.test_fold[repeat, rows])
        for place, label in enumerate(classes):
            if metric.needs == "y_pred":
                output = outputs == label
            else:
                output = outputs if outputs.ndim == 1 else outputs[:, label]
            is_true = 1.0 * (scorer.dataset.y[rows] == label)
            z[repeat, place] = min(
                _rank_sum_z(is_true, output, folds, sampling.units[rows]) for folds in groupings
            )
    best = z.mean(axis=0).max() / np.sqrt(sampling.inflation)
    return min(1.0, len(classes) * float(stats.norm.sf(best)))


def _rank_sum_z(is_true: Floats, output: Floats, folds: Labels, units: Labels) -> float:
    """Return the standardised sum of the ranks of the true rows, each ranked within its fold."""
    ranks, surprise, variance, steps = np.zeros(len(folds)), np.zeros(len(folds)), 0.0, [0.0]
    for fold in np.unique(folds):
        own = folds == fold
        ranks[own] = (stats.rankdata(output[own]) - 0.5) / own.sum() - 0.5
        surprise[own] = is_true[own] - is_true[own].mean()
        variance += (ranks[own] ** 2).sum() * (surprise[own] ** 2).sum() / max(own.sum() - 1, 1)
        if len(values := np.unique(ranks[own])) > 1:
            steps.append(np.diff(values).min())
    if not variance:
        return 0.0
    # Half a step is the correction for continuity, without which one lucky hit would be skill.
    total = ranks @ surprise - max(steps) / 2
    return float(total / np.sqrt(variance * _design_effect(ranks, surprise, units)))


def _design_effect(ranks: Floats, surprise: Floats, units: Labels) -> float:
    """Return by how much the variance grows where a unit's rows are alike (Moulton 1986)."""
    sizes = np.bincount(units).astype(float)
    if not (pairs := sizes @ (sizes - 1)):
        return 1.0

    def alike(values: Floats) -> float:
        """Return the sum of products over pairs within a unit, as a share of the sum of squares."""
        return max(0.0, float((np.bincount(units, values) ** 2).sum() / (values @ values)) - 1)

    correlation = min(1.0, alike(surprise) * len(units) / pairs)
    return float(1 + correlation * alike(ranks))


def shuffled_order(n_rows: int, seed: int) -> Labels:
    """Return the row whose features each row gets in the check. Labels and folds stay in place."""
    return np.random.default_rng(seed).permutation(n_rows)


def beats_chance(truths: Sequence[Folds], labels: Sequence[Folds], n_classes: int) -> float:
    """Return the one-sided p that a class is predicted more often where it is true.

    The test is Fisher's, stratified by fold: folds may differ both in their share of a class and
    in how often their model predicts it, and that is no skill. The lists are by repeat and fold.
    """
    classes = [1] if n_classes == 2 else range(n_classes)
    p = [[_hits_p(*repeat, c) for c in classes] for repeat in zip(truths, labels, strict=True)]
    z = stats.norm.isf(np.clip(p, 1e-300, 0.5)).mean(axis=0).max()
    z /= np.sqrt(_SHUFFLED_INFLATION)
    return min(1.0, float(stats.norm.sf(z)) * len(classes)) if z > 0 else 1.0


def _hits_p(truths: Folds, labels: Folds, label: int) -> float:
    """Return the chance of so many hits, from the sum of each fold's hypergeometric count."""
    hits, chances = 0, np.ones(1)
    for y_true, y_pred in zip(truths, labels, strict=True):
        true, said = y_true == label, y_pred == label
        hits += int((true & said).sum())
        possible = np.arange(min(true.sum(), said.sum()) + 1)
        fold = np.exp(stats.hypergeom.logpmf(possible, len(true), true.sum(), said.sum()))
        chances = np.convolve(chances, np.trim_zeros(fold, "b"))
    return float(chances[hits:].sum())
