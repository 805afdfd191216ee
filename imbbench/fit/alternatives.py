"""What a fold must keep so that another metric can make its choices again, with no new fit.

A metric of labels sees the inner folds only through their confusion counts. So the counts of each
option, and a way to the test labels of the option that wins, serve all such metrics and all costs.
"""

import inspect
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from imbbench.data.prediction import Floats, Labels, Prediction, confusion_matrix
from imbbench.data.splits import Rows
from imbbench.fit.decide.costs import Cost, RowCosts
from imbbench.fit.decide.learning import (
    LearnedRule,
    costs_on,
    folds_for_tuning,
    least,
    loss,
    middle,
)
from imbbench.fit.decide.rule import Rule
from imbbench.fit.guard import MethodError
from imbbench.fit.resolve.method import Method
from imbbench.fit.resolve.metric import Metric, ScoreError
from imbbench.fit.resolve.step import Step
from imbbench.fit.training import Trained, train
from imbbench.fit.tuning import Position, judge_all, output_of, pick

# Of so few candidates all are kept, and not only those that some known metric chooses.
_FEW_CANDIDATES = 8


@dataclass(frozen=True, eq=False)
class Cuts:
    """The costs that one fit's probabilities can be cut for, and the inner counts of each.

    Attributes
    ----------
    strategy, costs
        The name of the step that offers them, and a ratio or a matrix for each.
    counts, inner_folds
        The rows of so many inner folds, as ``[cut][true][predicted]``.
    by_theory
        Whether a metric that knows its own best cut takes that in place of a search.
    corrections
        Where rounded probabilities give a test row the wrong label: the cuts, rows and labels.
    """

    strategy: str
    costs: Floats
    counts: Labels
    inner_folds: int
    by_theory: bool
    corrections: Labels = field(default_factory=lambda: np.zeros((3, 0), np.int64))

    def cost(self, number: int) -> Cost:
        return float(self.costs[number]) if self.costs.ndim == 1 else self.costs[number]

    def best(self, metric: Metric) -> int:
        """Return the number of the cut that a metric of labels chooses."""
        return middle(least(_losses(metric, self.counts)))

    def decide(self, number: int, prediction: Prediction) -> Prediction:
        """Return the fold's prediction with the labels of one cut."""
        decided = Rule().cut_for(self.cost(number)).decide(prediction, {})
        _, rows, labels = self.corrections[:, self.corrections[0] == number]
        decided.y_pred[rows] = labels
        return decided


@dataclass(frozen=True, eq=False)
class Winner:
    """A candidate as it is when trained on the whole fold. The fields are those of ``Fold``."""

    prediction: Prediction
    chosen: Mapping[str, Any]
    cost_ratio: float | None
    threshold: float | None


@dataclass(frozen=True, eq=False)
class Candidates:
    """The points of a grid, which each need a fit of their own.

    Attributes
    ----------
    counts
        The rows of the inner folds, as ``[candidate][true][predicted]``.
    learner_places, cost_places
        Each candidate's place on each axis of the grid, by which ties are broken.
    choices
        The candidates that tie as the best by each known metric of scores, by its text.
    winners
        Those that some known metric or some cost chooses, by their numbers as text.
    """

    counts: Labels
    learner_places: Labels
    cost_places: Labels
    choices: Mapping[str, Sequence[int]] = field(default_factory=dict)
    winners: Mapping[str, Winner] = field(default_factory=dict)

    @property
    def positions(self) -> list[Position]:
        return list(zip(self.learner_places.tolist(), self.cost_places.tolist(), strict=True))

    def best(self, metric: Metric, label_metric: Metric) -> int | None:
        """Return the number of the candidate that a metric chooses, if that can be told."""
        if metric.needs == "y_pred":
            return pick(self.positions, _losses(metric, self.counts))[0]
        if not (tied := self.choices.get(metric.spec.text)):
            return None
        by_labels = dict(zip(tied, _losses(label_metric, self.counts[tied]).values(), strict=True))
        return pick(self.positions, dict.fromkeys(tied, 0.0), by_labels)[0]


@dataclass(frozen=True, eq=False)
class Rehearsal:
    """Asks for each fold's alternatives.

    ``metrics`` are the known ones, ``label_metric`` chooses where one of them ignores labels, and
    ``search`` is the strategy that searches for a cut.
    """

    metrics: Sequence[Metric]
    label_metric: Metric
    search: Step

    def cuts(self, method: Method, trained: Trained) -> Cuts | None:
        """Return the cuts of a method, if a cut is all that the metric chose for it."""
        if not (trained.tuned and _follows_the_metric(method) and _only_cuts(method, trained)):
            return None
        split, n_classes = trained.split, trained.split.n_classes
        is_the_metrics = method.cutter not in (None, method.strategy)
        strategy = self.search if is_the_metrics else method.strategy
        assert strategy is not None
        choices = costs_on(strategy, split, split.train_rows.y if method.cutter else trained.data.y)
        if len(strategy.settings) > 1 or isinstance(choices[0].cost, RowCosts):
            return None
        counts = np.zeros((len(choices), n_classes, n_classes), np.int64)
        folds = folds_for_tuning(method, split)
        for fold in folds:
            output = output_of(method, fold, trained.choice)
            said = trained.rule.calibrate(output, n_classes, split.seed)
            for own, choice in zip(counts, choices, strict=True):
                labels = Rule().cut_for(choice.cost).decide(said, {}).y_pred
                own += confusion_matrix(fold.test_rows.y, labels, n_classes)
        costs = np.array([choice.cost for choice in choices])
        by_theory = is_the_metrics and method.calibrator is not None
        return Cuts(strategy.name, costs, counts, len(folds), by_theory)

    def candidates(self, method: Method, trained: Trained) -> Candidates | None:
        """Return the grid of a method, if the metric chose a point of it and nothing else."""
        if not (trained.choice.tuned and _follows_the_metric(method)):
            return None
        if method.cutter or _only_cuts(method, trained):
            return None
        split, n_classes = trained.split, trained.split.n_classes
        of_scores = [metric for metric in self.metrics if metric.needs != "y_pred"]

        def measure(rows: Sequence[Rows], learned: LearnedRule) -> list[float]:
            pairs = zip(rows, learned.predictions, strict=True)
            each = [confusion_matrix(one.y, said.y_pred, n_classes) for one, said in pairs]
            losses = [_loss_or_nan(method, one, rows, learned.predictions) for one in of_scores]
            return [*losses, *np.sum(each, axis=0).ravel()]

        with_scores = replace(method, metric=replace(method.metric, needs="y_score"))
        judged = zip(*judge_all(with_scores, split, (), measure), strict=True)
        points, measured = zip(*(pair for pair in judged if isinstance(pair[1], list)), strict=True)
        losses, counts = np.hsplit(np.array(measured), [len(of_scores)])
        learner, cost = map(_numbered, zip(*(point.position() for point in points), strict=True))
        grid = Candidates(counts.astype(np.int64).reshape(-1, n_classes, n_classes), learner, cost)
        choices = {
            metric.spec.text: least(dict(enumerate(own)))
            for metric, own in zip(of_scores, losses.T, strict=True)
            if not np.isnan(own).any()
        }
        grid, winners = replace(grid, choices=choices), {}
        for number in self._can_win(grid):
            try:
                won = train(method, split, replace(points[number], tuned=True))
            except MethodError:
                continue
            said = split.in_table_order(won.prediction)
            winners[str(number)] = Winner(said, won.chosen, won.cost_ratio, won.threshold)
        return replace(grid, winners=winners)

    def _can_win(self, grid: Candidates) -> list[int]:
        if len(grid.counts) <= _FEW_CANDIDATES:
            return list(range(len(grid.counts)))
        numbers = {grid.best(metric, self.label_metric) for metric in self.metrics}
        if grid.counts.shape[1] == 2:
            positions, misses, alarms = grid.positions, grid.counts[:, 1, 0], grid.counts[:, 0, 1]
            for ratio in _telling_ratios(misses, alarms):
                numbers.add(
                    pick(positions, dict(enumerate(np.round(ratio * misses + alarms, 6))))[0]
                )
        return sorted(number for number in numbers if number is not None)


def _follows_the_metric(method: Method) -> bool:
    """Tell whether the run's metric alone makes a method's choices, on unweighted rows."""
    if method.training.require or method.training.prevalence:
        return False
    return not (method.strategy and method.strategy.entry.about.tuned_by)


def _only_cuts(method: Method, trained: Trained) -> bool:
    has_grid = any(len(step.settings) > 1 for step in (*method.stages, method.classifier))
    return trained.route == "threshold" and (method.search_metric is not None or not has_grid)


def _telling_ratios(misses: Labels, alarms: Labels) -> Floats:
    """Return each cost of a miss at which the cheapest candidate changes, and one between each."""
    more_misses, fewer_alarms = misses[:, None] - misses, alarms - alarms[:, None]
    trades = (more_misses > 0) & (fewer_alarms > 0)
    ratios = fewer_alarms[trades] / more_misses[trades]
    costs = ratios[:, None] * misses + alarms
    is_cheapest = costs[np.arange(len(ratios)), np.nonzero(trades)[0]] <= costs.min(axis=1) + 1e-6
    changes = np.unique([0, *ratios[is_cheapest], alarms.max() + 1])
    return np.concatenate([changes[1:], (changes[1:] + changes[:-1]) / 2])


def _numbered(places: Sequence[Sequence[Any]]) -> Labels:
    """Return each candidate's values with a number in place of each."""
    numbers: dict[Any, int] = {}
    rows = [[numbers.setdefault(value, len(numbers)) for value in own] for own in places]
    return np.array(rows, np.int64)


def _loss_or_nan(
    method: Method, metric: Metric, rows: Sequence[Rows], predictions: Sequence[Prediction]
) -> float:
    try:
        return loss(method, metric, rows, predictions)
    except ScoreError:
        return np.nan


def _losses(metric: Metric, counts: Labels) -> dict[int, float]:
    """Score each confusion matrix as the rows that it counts would be, so that less is better."""
    n_classes, n_rows = counts.shape[1], counts[0].sum()
    if not n_rows:  # too few rows to make inner folds of
        return dict.fromkeys(range(len(counts)), 0.0)
    if (costs := metric.cost_matrix(n_classes)) is not None:
        return dict(enumerate(((counts * costs).sum(axis=(1, 2)) / n_rows).tolist()))
    y, labels = np.nonzero(counts.sum(axis=0))
    options = list(map(tuple, counts[:, y, labels].tolist()))
    scores = {}
    if "sample_weight" in inspect.signature(metric.entry.thing).parameters:
        # One row for each cell will do. The weights are refilled, since there are very many calls.
        weights = np.zeros(len(y))
        weighted = replace(metric, params={**metric.params, "sample_weight": weights})
        for sizes in set(options):
            weights[:] = sizes
            scores[sizes] = weighted.of_rows(y, labels, {}, None)
    else:
        for sizes in set(options):
            scores[sizes] = metric.of_rows(y.repeat(sizes), labels.repeat(sizes), {}, None)
    sign = 1 if metric.lower_is_better else -1
    return {number: sign * scores[sizes] for number, sizes in enumerate(options)}
