"""Whether each method kept the limits, and whether it beats chance on shuffled labels."""

from itertools import product
from typing import NamedTuple

import numpy as np
import pandas as pd

from imbbench.data.prediction import Floats, Labels
from imbbench.fit.resolve.metric import Metric
from imbbench.results.scope import Scope
from imbbench.spec.requests import Limit
from imbbench.stats.chance import beats_chance, shuffled_order
from imbbench.stats.paired import adjust
from imbbench.stats.scoring import Scorer
from imbbench.store.predictions import SHUFFLED

_NUMBERS = ("value", "ci_low", "ci_high")
_VERDICTS = ("promised", "held", "broken", "eligible")
# Predictions count as unchanged if they move by less than this share of their spread. Scaling and
# imputing are fitted on other rows, so even a frozen model moves a little.
_UNCHANGED = 0.25


class LimitCheck(NamedTuple):
    """A limited metric on test rows. The limit is ``broken`` if the whole interval is beyond it."""

    limit: str
    value: float
    ci_low: float
    ci_high: float
    held: bool
    broken: bool


def check_limit(
    scorer: Scorer, method: str, limit: Limit, metric: Metric, alpha: float = 0.05
) -> LimitCheck:
    """Return how a method kept one limit. ``metric`` is the one that the limit names."""
    value = scorer.score(method, metric).value
    low, high = np.clip(scorer.sampling(metric, alpha).interval(method), 0, 1).tolist()
    broken = high < limit.value if limit.at_least else low > limit.value
    return LimitCheck(limit.text, value, low, high, within(limit, value), broken)


def check_limits(scope: Scope) -> pd.DataFrame:
    """Return the table of :meth:`Result.limits`. A method that failed has no rows."""
    rows, limits, alpha = [], scope.record.training.limits, scope.options.alpha
    scorers = scope.narrow(options={"average": "pooled"}).scorers if limits else []
    for scorer, limit, method in product(scorers, limits, scope.methods):
        if not scorer.failure(method):
            found = check_limit(scorer, method, limit, scope.metric(limit.metric), alpha)
            # An imported method promises nothing, and is judged on the test rows alone.
            met = [fold.limit_met for fold in scorer.folds[method]]
            eligible = (all(met) and not found.broken) or (None in met and found.held)
            facts = {"dataset": scorer.dataset.name, "method": method, "promised": all(met)}
            rows.append({**facts, **found._asdict(), "eligible": eligible})
    table = pd.DataFrame(rows, columns=["dataset", "method", "limit", *_NUMBERS, *_VERDICTS])
    return table.astype(dict.fromkeys(_NUMBERS, float) | dict.fromkeys(_VERDICTS, bool))


def within(limit: Limit, value: float) -> bool:
    """Return whether a value keeps a limit, with no regard to rounding in its last bits."""
    margin = round(value - limit.value, 12)
    return margin >= 0 if limit.at_least else margin <= 0


def sanity(scope: Scope) -> pd.DataFrame:
    """Return the table of :meth:`Result.sanity`."""
    rows, frozen, alpha = [], [], scope.options.alpha
    for trial in scope.record.predictions.select(SHUFFLED, scope.datasets):
        real, shuffled = scope.all_scorers[trial.dataset.name], trial.scorer()
        order = shuffled_order(len(real.dataset.y), scope.record.settings.get("seed", 0))
        for method in (name for name in scope.methods if name in shuffled.folds):
            rows.append((real.dataset.name, method, *_against_chance(shuffled, method)))
            same = _unchanged(real, shuffled, method, order)
            frozen.append(same and _against_chance(real, method)[2] < alpha)
    table = pd.DataFrame(rows, columns=["dataset", "method", "balanced_accuracy", "chance", "p"])
    adjusted = adjust(table["p"].to_numpy(dtype=float), "holm")
    return table.assign(
        p_adjusted=adjusted, flagged=adjusted < alpha, ignores_labels=np.array(frozen, bool)
    )


def _against_chance(scorer: Scorer, method: str) -> tuple[float, float, float]:
    """Return the balanced accuracy, its value by chance, and the p-value of beating chance."""
    k = len(scorer.dataset.classes)
    if scorer.failure(method):
        return np.nan, 1 / k, np.nan
    labels = [[fold.y_pred for fold in repeat] for repeat in scorer.predictions(method)]
    y, tested = scorer.dataset.y, scorer.counts > 0
    hits = np.mean([np.bincount(y[y == said], minlength=k) for said in scorer.labels(method)], 0)
    recall = float(np.mean(hits[tested] / scorer.counts[tested]))
    return recall, 1 / k, beats_chance(scorer.truths, labels, k)


def _unchanged(real: Scorer, shuffled: Scorer, method: str, order: Labels) -> bool:
    """Return whether the same features get the same prediction, whatever the training labels."""
    if real.failure(method) or shuffled.failure(method):
        return False
    before, after = _outputs(real, method)[order], _outputs(shuffled, method)
    if before.shape != after.shape:
        return False
    both = np.isfinite(before + after).all(axis=1)
    before, after = before[both], after[both]
    return bool(both.any()) and bool(
        abs(before - after).sum() < _UNCHANGED * abs(before - before.mean(axis=0)).sum()
    )


def _outputs(scorer: Scorer, method: str) -> Floats:
    """Return the first repeat's scores, or else its labels one-hot. Untested rows have NaN."""
    folds = scorer.predictions(method)[0]
    scores = [fold.y_score for fold in folds if fold.y_score is not None]
    if len(scores) < len(folds):
        scores = [np.eye(len(scorer.dataset.classes))[fold.y_pred] for fold in folds]
    rows = np.concatenate(scorer.rows[0])
    values = np.concatenate(scores).reshape(len(rows), -1)
    placed = np.full((len(scorer.dataset.y), values.shape[1]), np.nan)
    placed[rows] = values
    return placed
