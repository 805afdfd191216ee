"""From rows and predictions to scores and their intervals, each computed once."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import KW_ONLY, dataclass, field, replace
from functools import cached_property, wraps
from itertools import accumulate, chain
from statistics import fmean
from typing import Any, Self, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

from imbbench.data.prediction import Floats, Labels, Prediction
from imbbench.fit.resolve.metric import Metric, ScoreError
from imbbench.stats.row_sampling import RowSampling, take
from imbbench.stats.stored_ranks import check_scorable, rounded

F = TypeVar("F", bound=Callable[..., Any])

# What `Scorer.by` takes for the periods of a split by time. No column can have this name.
PERIOD = ""


@dataclass(frozen=True, eq=False)
class ScoredRows:
    """Labelled rows: all that scoring needs to know of them, and no features.

    ``test_fold[repeat, row]`` is the fold that tests the row, or -1 for the earliest rows of a
    split by time, which are only trained on.
    """

    name: str
    classes: Sequence[str]
    y: Labels
    test_fold: Labels
    _: KW_ONLY
    groups: Labels | None = None
    by_time: bool = False
    time_order: Labels | None = None
    """Each row's rank among the distinct times, if those are known."""
    columns: Mapping[str, NDArray[Any]] = field(default_factory=dict)
    """The table's columns that travel with the rows, such as those that hold costs, by name."""

    @staticmethod
    def of(
        classes: Sequence[str],
        y: Labels,
        *,
        name: str = "",
        groups: Labels | None = None,
        times: Floats | None = None,
        columns: Mapping[str, NDArray[Any]] | None = None,
        fold_sizes: Sequence[int] | None = None,
    ) -> "ScoredRows":
        """Return rows that are each tested once: in consecutive folds of these sizes, or in one."""
        sizes = fold_sizes or [len(y)]
        return ScoredRows(
            name,
            classes,
            y,
            np.repeat(np.arange(len(sizes)), sizes)[None],
            groups=groups,
            by_time=times is not None,
            time_order=None if times is None else np.unique(times, return_inverse=True)[1],
            columns=columns or {},
        )

    @property
    def costs(self) -> dict[str, Floats]:
        """Those of the columns that hold costs. The others hold subgroups, as text."""
        return {name: cells for name, cells in self.columns.items() if cells.dtype.kind != "U"}

    @property
    def n_repeats(self) -> int:
        return len(self.test_fold)

    @cached_property
    def n_folds(self) -> int:
        return int(self.test_fold.max()) + 1

    def test_rows(self, repeat: int, fold: int) -> Labels:
        return np.flatnonzero(self.test_fold[repeat] == fold)


@dataclass(frozen=True, eq=False)
class FoldPrediction:
    """A prediction for a fold's test rows in row order, or else the cause of its ``failure``."""

    prediction: Prediction | None = None
    failure: str = ""
    _: KW_ONLY
    ranks_only: bool = False
    """Whether ranks stand in for the scores, and any probabilities are rounded."""


@dataclass(frozen=True)
class Score:
    """A value, or NaN and the reason why there is none."""

    value: float
    cause: str = ""


@dataclass(frozen=True)
class Estimate:
    """A score and its interval. What is not known is NaN, and ``cause`` says why."""

    value: float = np.nan
    low: float = np.nan
    high: float = np.nan
    cause: str = ""


def _remembered(method: F) -> F:
    """Keep a method's results in its scorer. ``functools.cache`` would keep the scorer alive."""

    @wraps(method)
    def remembering(self: "Scorer", *arguments: Any) -> Any:
        key = method, *[one.label if isinstance(one, Metric) else one for one in arguments]
        if key not in self._known:
            self._known[key] = method(self, *arguments)
        return self._known[key]

    return cast(F, remembering)


@dataclass(frozen=True, eq=False)
class Scorer:
    """Scores the methods that predicted one set of rows.

    ``folds[method]`` lists a method's folds repeat by repeat. ``prevalence`` reweights two classes
    to that positive share. With ``by_folds`` every metric is averaged over folds, and not only
    those that rank. ``members`` and ``source`` are set by :meth:`averaging`.
    """

    dataset: ScoredRows
    folds: Mapping[str, Sequence[FoldPrediction]]
    prevalence: float | None = None
    by_folds: bool = False
    members: Mapping[str, Sequence[str]] = field(default_factory=dict)
    source: "Scorer | None" = None
    _known: dict[tuple[Any, ...], Any] = field(default_factory=dict, init=False, repr=False)

    @staticmethod
    def of(
        rows: ScoredRows,
        predictions: Mapping[str, Sequence[Prediction]],
        prevalence: float | None = None,
    ) -> "Scorer":
        """Return the scorer of some methods, given each one's prediction for each fold."""
        folds = {method: list(map(FoldPrediction, own)) for method, own in predictions.items()}
        return Scorer(rows, folds, prevalence)

    def averaging(self, members: Mapping[str, Sequence[str]]) -> Self:
        """Return a scorer of groups of methods, such as the levels of a factor.

        A group's score is the mean of its members' scores, and it fails if any of them does.
        """
        return replace(self, members=members, source=self)

    def take_over(self, other: "Scorer") -> None:
        """Keep the scores that another has found for some of these methods, on the same terms."""
        self._known.update(other._known)

    def by(self, key: str) -> dict[Any, "Scorer"]:
        """Return a scorer for the rows of each value of a column, or of each ``PERIOD`` from 0."""
        data = self.dataset
        if key == PERIOD and not data.by_time:
            return {}
        values = data.test_fold[0] if key == PERIOD else data.columns[key]
        tested = data.test_fold[0] >= 0
        return {
            value: self._part(tested & (values == value), data.by_time and key != PERIOD)
            for value in np.unique(values[tested]).tolist()
        }

    def _part(self, kept: NDArray[np.bool_], by_time: bool) -> "Scorer":
        """Return the scorer of some rows. If a fold has none of them, they count as one fold."""
        data = self.dataset
        stays_split = all(kept[rows].any() for repeat in self.rows for rows in repeat)
        part = ScoredRows(
            data.name,
            data.classes,
            data.y[kept],
            data.test_fold[:, kept] if stays_split else np.zeros_like(data.test_fold[:, kept]),
            groups=None if data.groups is None else data.groups[kept],
            by_time=by_time,
            time_order=None if data.time_order is None else data.time_order[kept],
            columns={name: values[kept] for name, values in data.columns.items()},
        )
        # Ranks count within a fold, so those of several folds cannot be pooled.
        spans_folds = len(np.unique(data.test_fold[:, kept])) > 1
        pools_ranks = spans_folds and (not stays_split or Scorer(part, {}).has_thin_fold)
        orders = [np.concatenate(repeat) for repeat in self.rows]
        # Where each row of the part lies among a repeat's predictions, which go fold by fold.
        places = [np.argsort(order)[kept[np.sort(order)]] for order in orders]
        folds: dict[str, list[FoldPrediction]] = {method: [] for method in self.folds}
        for method, own in folds.items():
            if failure := self.failure(method):
                own.append(FoldPrediction(failure=failure))
                continue
            ranks_only = self.folds[method][0].ranks_only
            for repeat, predictions in enumerate(self.predictions(method)):
                whole = _joined(predictions)
                if ranks_only and pools_ranks:
                    whole = replace(whole, y_score=None)
                for fold in range(part.n_folds):
                    said = take(whole, places[repeat][part.test_rows(repeat, fold)])
                    own.append(FoldPrediction(said, ranks_only=ranks_only))
        return Scorer(part, folds, self.prevalence, self.by_folds)

    @cached_property
    def rows(self) -> list[list[Labels]]:
        """The test rows, by repeat and fold."""
        data = self.dataset
        folds = range(data.n_folds)
        return [[data.test_rows(repeat, f) for f in folds] for repeat in range(data.n_repeats)]

    @cached_property
    def truths(self) -> list[list[Labels]]:
        return [[self.dataset.y[rows] for rows in repeat] for repeat in self.rows]

    @cached_property
    def counts(self) -> Labels:
        """How many rows of each class are tested in a repeat."""
        return np.bincount(np.concatenate(self.truths[0]), minlength=len(self.dataset.classes))

    @cached_property
    def weights(self) -> Floats:
        """What each row of the dataset counts for. They add up to the number of tested rows."""
        by_class = np.ones(len(self.counts))
        if self.prevalence is not None:
            shares = np.array([1 - self.prevalence, self.prevalence])
            by_class = shares * self.counts.sum() / self.counts
        weights: Floats = by_class[self.dataset.y] * (self.dataset.test_fold[0] >= 0)
        return weights

    @cached_property
    def has_thin_fold(self) -> bool:
        """Whether some test fold lacks a class, as folds that came with the data may."""
        n_classes = np.count_nonzero(self.counts)
        return any(len(np.unique(y)) < n_classes for repeat in self.truths for y in repeat)

    def prices(self, metric: Metric) -> Floats | None:
        """Return what each label would cost, as ``[row][predicted]``, if the metric is a cost."""
        y, columns = self.dataset.y, self.dataset.columns
        if not columns.keys() >= set(metric.cost_columns):
            return None
        if (costs := metric.cost_matrix(len(self.counts), columns)) is None:
            return None
        prices: Floats = costs[np.arange(len(y)), y] if metric.cost_columns else costs[y]
        return prices

    def pools(self, metric: Metric) -> bool:
        """Return whether a repeat's score comes from all its predictions at once."""
        if self.dataset.n_folds == 1 or self.has_thin_fold:
            return True
        return not (self.by_folds or metric.needs == "y_score")

    def failure(self, method: str) -> str:
        """Return the cause of the method's first failed fold, or nothing if all ran."""
        for fold in self.folds[method]:
            if fold.failure or fold.prediction is None:
                return fold.failure or "it gave no prediction"
        return ""

    def predictions(self, method: str) -> list[list[Prediction]]:
        """Return the predictions of a method that did not fail, by repeat and fold."""
        flat = [fold.prediction for fold in self.folds[method] if fold.prediction]
        size = len(self.rows[0])
        return [flat[start : start + size] for start in range(0, len(flat), size)]

    def labels(self, method: str) -> Labels:
        """Return the predicted labels, a row a repeat, in the dataset's order. -1 is untested."""
        labels = np.full(self.dataset.test_fold.shape, -1, self.dataset.y.dtype)
        for out, rows, folds in zip(labels, self.rows, self.predictions(method), strict=True):
            out[np.concatenate(rows)] = np.concatenate([fold.y_pred for fold in folds])
        return labels

    @_remembered
    def check(self, metric: Metric, /) -> None:
        """Refuse a metric that needs more than was kept of the stored methods."""
        check_scorable(metric, self.folds, len(self.counts))

    def _rounds(self, metric: Metric) -> bool:
        """Beside stored probabilities all are rounded, so that a method ties with its copy."""
        return metric.needs == "y_proba" and any(own[0].ranks_only for own in self.folds.values())

    @_remembered
    def score(self, method: str, metric: Metric, /) -> Score:
        """Return the mean over repeats."""
        if self.source:
            scores = [self.source.score(member, metric) for member in self.members[method]]
            cause = next((score.cause for score in scores if score.cause), "")
            return Score(fmean(score.value for score in scores), cause)
        if self.folds[method][0].ranks_only:
            self.check(metric)
        found = self._by_repeat(method, metric)
        return Score(np.nan, found) if isinstance(found, str) else Score(sum(found) / len(found))

    @_remembered
    def sampling(self, metric: Metric, alpha: float = 0.05, /) -> RowSampling:
        """Return how a metric varies with the rows, with intervals at the level 1 - ``alpha``."""
        return RowSampling(self, metric, alpha)

    def estimate(self, method: str, metric: Metric, alpha: float | None = 0.05) -> Estimate:
        """Return a score and, given ``alpha``, its interval, which stays in the metric's range."""
        score = self.score(method, metric)
        if score.cause or alpha is None:
            return Estimate(score.value, cause=score.cause)
        least, most = self.bounds(metric)
        # A score beyond that of all-right or all-wrong predictions shows that to be no limit.
        least = -np.inf if score.value < least - 1e-9 else least
        most = np.inf if score.value > most + 1e-9 else most
        low, high = np.clip(self.sampling(metric, alpha).interval(method), least, most).tolist()
        return Estimate(score.value, low, high)

    def apply(
        self, metric: Metric, folds: Sequence[Labels], predictions: Sequence[Prediction]
    ) -> float:
        """Score some folds of one repeat, each given as its rows and the prediction for them."""
        if len(folds) > 1 and not self.pools(metric):
            pairs = zip(folds, predictions, strict=True)
            return fmean(self.apply(metric, [rows], [said]) for rows, said in pairs)
        if self._rounds(metric):
            predictions = [
                one if one.y_proba is None else replace(one, y_proba=rounded(one.y_proba))
                for one in predictions
            ]
        y, costs = self.dataset.y, [self._costs(metric, rows) for rows in folds]
        return metric.score([y[rows] for rows in folds], predictions, costs, self.prevalence)

    @_remembered
    def spread(self, method: str, metric: Metric, /) -> tuple[float, str]:
        """Return the standard deviation of the scores of the "repeats" or "folds", and which.

        A pooled score varies over repeats if there are several. A single split has no spread.
        """
        found, data = self._by_repeat(method, metric), self.dataset
        over = "repeats" if self.pools(metric) and data.n_repeats > 1 else "folds"
        if data.n_repeats == data.n_folds == 1:
            return np.nan, ""
        if isinstance(found, str):
            return np.nan, over
        if over == "repeats":
            return float(np.std(found, ddof=1)), over
        if not self.has_thin_fold:
            with suppress(ScoreError):
                return float(np.std(list(chain(*self._by_fold(method, metric))), ddof=1)), over
        return np.nan, over

    @_remembered
    def fold_values(self, method: str, metric: Metric, /) -> Floats:
        """Return one value a fold, such that their mean is the method's score.

        The mean of a pooled metric's fold scores is not the pooled score, and with few positives
        it can even order two methods the other way. Jackknife pseudo-values carry the spread of
        the pooled score itself. For a metric that is a mean over rows, on folds of one size, they
        are the fold scores.
        """
        if self.source:
            each = [self.source.fold_values(member, metric) for member in self.members[method]]
            return np.asarray(np.mean(each, axis=0))
        blocks = [list(map(np.zeros_like, folds)) for folds in self.rows]
        try:
            values = [self.pseudo_values(method, metric, *one) for one in enumerate(blocks)]
        except ScoreError:
            return np.full(sum(map(len, self.rows)), np.nan)
        return np.concatenate(values)

    def pseudo_values(
        self, method: str, metric: Metric, repeat: int, blocks: Sequence[Labels]
    ) -> Floats:
        """Return a jackknife pseudo-value for each block of rows. Their mean is the repeat's score.

        ``blocks`` numbers the rows of each fold from 0. Leaving out one of b blocks turns the score
        s into s_-i, and the pseudo-value is b s - (b - 1) s_-i. A metric that is averaged over
        folds has its pseudo-values computed within them.
        """
        if isinstance(scores := self._by_repeat(method, metric), str):
            raise ScoreError(scores)
        folds, outputs = self.rows[repeat], self._outputs(metric, self.predictions(method)[repeat])
        if self.pools(metric):
            firsts = accumulate((int(block.max()) + 1 for block in blocks), initial=0)
            numbered = [first + block for first, block in zip(firsts, blocks, strict=False)]
            rows, output, block = map(np.concatenate, (folds, outputs, numbered))
            return self._jackknife(metric, rows, output, block, scores[repeat])
        parts = zip(folds, outputs, blocks, self._by_fold(method, metric)[repeat], strict=True)
        return np.concatenate([self._jackknife(metric, *part) for part in parts])

    def _jackknife(
        self, metric: Metric, rows: Labels, output: Floats | Labels, block: Labels, score: float
    ) -> Floats:
        if not block.any():
            return np.array([score])
        without = []
        for left_out in range(block.max() + 1):
            kept = block != left_out
            y, costs = self.dataset.y[rows[kept]], self._costs(metric, rows[kept])
            without.append(metric.of_rows(y, output[kept], costs, self.prevalence))
        values: Floats = score + (len(without) - 1) * (np.mean(without) - np.array(without))
        return values

    def _outputs(self, metric: Metric, predictions: Sequence[Prediction]) -> list[Any]:
        outputs = metric.outputs(predictions)
        return list(map(rounded, outputs)) if self._rounds(metric) else outputs

    def _costs(self, metric: Metric, rows: Labels) -> dict[str, Floats]:
        columns = self.dataset.columns
        return {name: columns[name][rows] for name in metric.cost_columns if name in columns}

    @_remembered
    def extremes(self, metric: Metric, /) -> tuple[float, float]:
        """Return the scores of all-right and of all-wrong predictions, or NaN for none."""
        n_classes, found = len(self.dataset.classes), [np.nan, np.nan]
        for shift in 0, 1:
            said = [_certain((y + shift) % n_classes, n_classes) for y in self.truths[0]]
            with suppress(ScoreError):
                found[shift] = self.apply(metric, self.rows[0], said)
        return found[0], found[1]

    def bounds(self, metric: Metric) -> tuple[float, float]:
        """Return the lowest and the highest score that predictions can have, where known."""
        if metric.cost_columns:  # other rows would have other costs
            prices = self.prices(metric)
            return (0.0 if prices is not None and prices.min() >= 0 else -np.inf), np.inf
        right, wrong = self.extremes(metric)
        sign = -1 if metric.lower_is_better else 1
        if len(self.dataset.classes) > 2:  # there are many ways to be wrong, and some may be worse
            wrong = 0.0 if sign > 0 and wrong >= 0 else np.nan
        if np.isnan(wrong):
            wrong = -sign * np.inf
        if not sign * right > sign * wrong:
            return -np.inf, np.inf
        return min(right, wrong), max(right, wrong)

    @_remembered
    def _by_repeat(self, method: str, metric: Metric) -> list[float] | str:
        """Return each repeat's score, or the reason why there are none."""
        if failure := self.failure(method):
            return failure
        try:
            if not self.pools(metric):
                return list(map(fmean, self._by_fold(method, metric)))
            repeats = zip(self.rows, self.predictions(method), strict=True)
            return [self.apply(metric, folds, said) for folds, said in repeats]
        except ScoreError as error:
            return str(error)

    @_remembered
    def _by_fold(self, method: str, metric: Metric) -> list[list[float]]:
        """Return each fold's own score, by repeat. A mean and a spread share them."""
        outputs = (self._outputs(metric, said) for said in self.predictions(method))
        return [
            [
                metric.of_rows(y, output, self._costs(metric, rows), self.prevalence)
                for rows, y, output in zip(*repeat, strict=True)
            ]
            for repeat in zip(self.rows, self.truths, outputs, strict=True)
        ]


def _joined(folds: Sequence[Prediction]) -> Prediction:
    """Return the predictions for several folds as one, with the outputs that all of them have."""
    outputs: list[Any] = [[fold.y_score for fold in folds], [fold.y_proba for fold in folds]]
    whole = (None if any(part is None for part in one) else np.concatenate(one) for one in outputs)
    return Prediction(np.concatenate([fold.y_pred for fold in folds]), *whole)


def _certain(y_pred: Labels, n_classes: int) -> Prediction:
    """Return a prediction with no doubt. Its scores have no ties, which would flatter the worst."""
    proba = np.eye(n_classes)[y_pred]
    score = proba + np.linspace(0, 1e-6, len(proba))[:, None] * (1 - 2 * proba)
    return Prediction(y_pred, score[:, 1] if n_classes == 2 else score, proba)
