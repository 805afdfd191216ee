"""What to expect of a model on new rows, and whether a later score is in line with that."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from statistics import fmean

import numpy as np
import scipy

from imbbench.data.dataset import Dataset
from imbbench.data.prediction import Labels, Prediction, confusion_matrix
from imbbench.data.splits import Rows, outer_folds
from imbbench.deploy.drift import WeightedRows, class_shares, summarise
from imbbench.deploy.labelled import hash_rows, roles_of
from imbbench.errors import InputError
from imbbench.fit.guard import MethodError, keeping_generators
from imbbench.fit.model import Predictor
from imbbench.fit.resolve.method import Method
from imbbench.fit.resolve.metric import Metric, ScoreError, resolve_metric
from imbbench.fit.split import FoldCache, Split
from imbbench.fit.training import train
from imbbench.registry.discovery import Registry
from imbbench.spec.method import plain
from imbbench.spec.options import given_options
from imbbench.stats.row_sampling import INTERVAL_INFLATION
from imbbench.stats.scoring import Estimate, ScoredRows, Scorer
from imbbench.store.identity import step_identity
from imbbench.store.models.baseline import Baseline, Expectation

# The name of the only method in a scorer of a model's predictions.
MODEL = "model"
ALPHA = 0.05
_FOLDS = 5
# Folds are used until they have trained on so many rows in all. One fold is always used, and trains
# on half of a larger table, up to the second number.
_ROWS_TRAINED = 10_000, 100_000
_ROWS_TESTED = 50_000
# The width of an interval from cross-validation, in standard errors.
_ERRORS_ACROSS = 2 * 1.96 * INTERVAL_INFLATION**0.5
# The spread between models that folds may overlook, in standard errors of the expected score. The
# variance of n folds is n times that error's square, and is itself uncertain by sqrt(2 / (n - 1)).
_UNSEEN_SPREAD = (_FOLDS * (2 / (_FOLDS - 1)) ** 0.5 / INTERVAL_INFLATION) ** 0.5


def make_baseline(
    method: Method, dataset: Dataset, split: Split, predictor: Predictor, registry: Registry
) -> Baseline:
    """Sum up the rows that a model was trained on, and measure what to expect of it."""
    rows = WeightedRows.of(dataset.y, dataset.groups, method.training.prevalence)
    baseline = Baseline(
        roles=roles_of(dataset),
        metric=method.metric.label,
        rows=len(dataset.y),
        options=plain(given_options(method.training)),
        classes=class_shares(dataset.y, dataset.classes, rows),
        columns=summarise(split.features, predictor.training, rows),
        hashes=hash_rows(dataset, split.features),
    )
    try:
        scorer, trained = _cross_validate(method, dataset, split, predictor)
    except (InputError, MethodError) as error:
        return replace(baseline, unmeasured=str(error).rstrip("."))
    names = [entry.name for entry in registry.entries("metric")]
    metrics = [method.metric, *suitable_metrics(names, registry, split.n_classes)]
    found = {step_identity(metric.spec): _measured(scorer, metric) for metric in metrics}
    scores = {key: numbers for key, numbers in found.items() if not np.isnan(numbers[0])}
    y = scorer.dataset.y
    confusion = confusion_matrix(y, scorer.labels(MODEL)[0], split.n_classes)
    return replace(baseline, expectation=Expectation(len(y), trained, scores, confusion.tolist()))


def _measured(scorer: Scorer, metric: Metric) -> list[float]:
    """Return a score, its interval, and the spread of its folds that their rows do not explain."""
    score, between_folds = scorer.estimate(MODEL, metric), scorer.spread(MODEL, metric)[0]
    from_rows = scorer.dataset.n_folds * ((score.high - score.low) / _ERRORS_ACROSS) ** 2
    between_models = float(np.fmax(between_folds**2 - from_rows, 0) ** 0.5)
    return [score.value, score.low, score.high, between_models]


@keeping_generators()
def _cross_validate(
    method: Method, dataset: Dataset, whole: Split, predictor: Predictor
) -> tuple[Scorer, int]:
    """Test the method on as many folds as take little time, starting from the latest.

    Return the scorer of their predictions, and how many rows a fold trained on.
    """
    test_fold, y = outer_folds(dataset, _FOLDS, 1, whole.seed)[0][0], whole.rows.y
    most = int(np.clip(len(y) // 2, *_ROWS_TRAINED))
    tests, predictions, sizes = list[Labels](), list[Prediction](), list[int]()
    for number in range(int(test_fold.max()), -1, -1):
        trained, tested = whole.rows.split(test_fold, number)
        if sizes and (sum(sizes) + len(trained) > _ROWS_TRAINED[0] or len(sizes) == _FOLDS):
            break
        trained = at_most(most, trained, y, whole.seed)
        tested = at_most(_ROWS_TESTED, tested, y, whole.seed)
        split = replace(whole, train=trained, test=tested, cache=FoldCache())
        predictions.insert(0, predictor.shown(train(method, split).prediction))
        assert split.test is not None
        tests.insert(0, split.test)  # The split shuffled these rows, and its predictions follow.
        sizes.append(len(trained))
    scored = tested_rows(whole.rows, tests)
    return Scorer.of(scored, {MODEL: predictions}, method.training.prevalence), round(fmean(sizes))


def tested_rows(rows: Rows, tests: Sequence[Labels]) -> ScoredRows:
    """Return the rows that some folds tested, one fold after another."""
    rows, sizes = rows.take(np.concatenate(tests)), list(map(len, tests))
    return ScoredRows.of(
        rows.classes,
        rows.y,
        groups=rows.groups,
        times=rows.times,
        columns=rows.costs,
        fold_sizes=sizes,
    )


def at_most(count: int, rows: Labels, y: Labels, seed: int) -> Labels:
    """Return about so many of the rows, in order, with each class in its share and none lost."""
    if len(rows) <= count:
        return rows
    random, by_class = np.random.default_rng(seed), (rows[y[rows] == c] for c in np.unique(y[rows]))
    drawn = [random.permutation(own)[: -(-len(own) * count // len(rows))] for own in by_class]
    return np.sort(np.concatenate(drawn))


def suitable_metrics(names: Sequence[str], registry: Registry, n_classes: int) -> Iterator[Metric]:
    """Yield those of the metrics that need no parameter, and suit so many classes."""
    for name in names:
        with suppress(InputError):
            metric = resolve_metric(name, registry)
            metric.check(n_classes)
            yield metric


def expected(metric: Metric, baseline: Baseline) -> tuple[Estimate, float]:
    """Return the expected score, and its standard deviation between models.

    A metric that training did not measure gets what the confusion matrix gives, with no interval.
    """
    if (expectation := baseline.expectation) is None:
        return Estimate(), 0
    if found := expectation.scores.get(step_identity(metric.spec)):
        value, low, high, between_models = found
        return Estimate(value, low, high), between_models
    if metric.needs == "y_pred" and not metric.cost_columns:
        counts, prevalence = np.array(expectation.confusion), baseline.options.get("prevalence")
        y, y_pred = (side.ravel().repeat(counts.ravel()) for side in np.indices(counts.shape))
        with suppress(ScoreError):
            return Estimate(metric.score([y], [Prediction(y_pred)], prevalence=prevalence)), 0
    return Estimate(), 0


def status(scorer: Scorer, metric: Metric, baseline: Baseline, n_metrics: int) -> str:
    """Return "worse", "better" or "within chance" for a score on new rows, or nothing if unknown.

    The margins of both scores and between models add as squares. They are widened so that all
    ``n_metrics`` together raise a false alarm no more often than one would.
    """
    then, between_models = expected(metric, baseline)
    now = scorer.estimate(MODEL, metric)
    if np.isnan(now.value + then.value):
        return ""
    plain, widened = scipy.stats.norm.isf([ALPHA / 2, ALPHA / 2 / n_metrics])
    gap = _without_luck_of_prevalence(scorer, metric, baseline, widened) - then.value
    low, high = (then, now) if gap > 0 else (now, then)
    errors = np.array([low.high - low.value, high.value - high.low]) / plain
    is_worse = (gap > 0) == metric.lower_is_better
    if not is_worse:
        # Five small folds often show no spread between models where there is one, and the model
        # had more rows than any of them. Only "better" allows for that, so that no fall is missed.
        between_models = max(between_models, _UNSEEN_SPREAD * errors[0 if gap > 0 else 1])
    margin = widened * np.hypot.reduce([*errors, between_models])
    if np.isnan(margin + gap):
        return ""
    if abs(gap) <= margin:
        return "within chance"
    return "worse" if is_worse else "better"


def _without_luck_of_prevalence(
    scorer: Scorer, metric: Metric, baseline: Baseline, quantile: float
) -> float:
    """Return the score with the positive share moved towards training's, as far as chance allows.

    Intervals hold that share fixed, yet a cost or a precision follows it from sample to sample.
    """
    if len(scorer.counts) > 2 or baseline.expectation is None:
        return scorer.score(MODEL, metric).value
    tested = np.sum(baseline.expectation.confusion, axis=1)
    then = baseline.options.get("prevalence") or tested[1] / tested.sum()
    y = scorer.dataset.y
    now = WeightedRows.of(y, scorer.dataset.groups).share("is", None, y == 1)
    reach = quantile * np.sqrt(then * (1 - then) * (1 / now.size + 1 / baseline.classes[1].size))
    moved = float(np.clip(then, now.value - reach, now.value + reach))
    return replace(scorer, prevalence=moved).score(MODEL, metric).value
