"""Which method to use, if any, and at what cost. It is decided here once, and worded elsewhere."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Literal

import numpy as np
import pandas as pd

from imbbench.data.prediction import Floats, Labels
from imbbench.fit.model import gives_one_answer
from imbbench.results.checks import check_limits
from imbbench.results.classes import confusion_counts
from imbbench.results.counts import Tally, cheapest_rule, scores_without_model
from imbbench.results.ranking import Ranking
from imbbench.results.tables import median
from imbbench.spec.options import DataOptions, TrainingOptions, as_flags, given_options
from imbbench.stats.chance import beats_guessing
from imbbench.store.predictions import HOLDOUT, DatasetRecord, DatasetScorer, Fold
from imbbench.store.records import Record
from imbbench.text import command_line
from imbbench.wording import Finding

Reason = Literal[
    "leads",
    "all-failed",
    "limits-unmet",
    "leak",
    "ignores-labels",
    "no-saving",
    "no-skill",
    "one-answer",
    "holdout-broke",
]

# The cost of a miss is moved from a sixteenth to sixteen times the stated one.
_FACTORS = 2.0 ** np.linspace(-4, 4, 33)
_CURVE = ["ratio", "method", "cost", "threshold", "trivial", "best"]
# What stands in a command for a part that has no text.
_DATA, _METHOD, _COLUMN = "DATA", "FILE.py:CLASS", "COLUMN"


@dataclass(frozen=True, eq=False)
class Decision:
    """The method with the least cost on one dataset. Costs are means per row.

    Attributes
    ----------
    method : str
    cost, ci_low, ci_high : float
    threshold, cost_ratio : float or None
        Low medians over the folds, each of which chose its own from its training rows. The
        threshold is on the probability of the positive class; None if the method sets none.
    trivial : dict
        The cost of each rule that needs no model, such as "flag nobody" and "flag everybody".
    beats_trivial : bool
        Whether ``cost`` is below all of those that are not ``barred``.
    alike : tuple of str
        The other contenders: the methods that cannot be ruled out as the cheapest.
    command : str
        The command that trains it on all rows. ``DATA`` stands in it for data in memory, and
        ``FILE.py:CLASS`` for an estimator object. There is none if the method is imported, or is
        not recommended.
    curve : DataFrame
        ``ratio``, ``method``, ``cost``, ``threshold``, ``trivial``, ``best``: the cost of each
        method and trivial rule if a miss cost ``ratio`` false alarms, the price of a false alarm
        staying as it is. A method's threshold moves with the ratio by the rule for odds; one with
        no threshold, or under limits, keeps its predictions. Nothing is tuned on test rows. Empty
        for more than two classes.
    ratio : float or None
        The stated cost of a miss over that of a false alarm. Each is what the error adds to the
        cost of the right label, and a mean if it differs by row.
    by_row : bool
        Whether the costs differ by row.
    barred : tuple of str
        The trivial rules that break a limit of ``--require``.
    """

    method: str
    cost: float
    ci_low: float
    ci_high: float
    threshold: float | None
    cost_ratio: float | None
    trivial: Mapping[str, float]
    beats_trivial: bool
    alike: tuple[str, ...]
    command: str
    _curve: Callable[[], pd.DataFrame] = field(repr=False)
    ratio: float | None
    by_row: bool = False
    barred: tuple[str, ...] = ()

    @cached_property
    def curve(self) -> pd.DataFrame:
        return self._curve()

    @property
    def cheapest_rule(self) -> str:
        """The name of the trivial rule that costs least, of those not barred if there are any."""
        return cheapest_rule(self.trivial, self.barred)


@dataclass(frozen=True)
class Recommendation:
    """The ``method`` to use, which is empty unless the ``reason`` is that it leads.

    ``suspects`` are the methods that may have seen test rows, if that is the reason. ``decision``
    has the leader's costs, if there is one dataset and its metric is a cost. If the reason is that
    it saves nothing, ``rule`` is the rule that does as well with no model, and its score.
    """

    method: str
    reason: Reason
    decision: Decision | None = None
    suspects: tuple[str, ...] = ()
    rule: tuple[str, float] = ("", np.nan)


def recommend(ranking: Ranking) -> Recommendation:
    """Return the highest placed method that is not ruled out, unless its lead is worthless."""
    if ranking.scores.empty:
        return Recommendation("", "all-failed")
    if not (contenders := ranking.with_status("contender")):
        return Recommendation("", "limits-unmet")
    decision = _decide(ranking, contenders)
    if refusal := _refusal(ranking, contenders):
        return replace(refusal, decision=decision and replace(decision, command=""))
    return Recommendation(contenders[0], "leads", decision)


def _refusal(ranking: Ranking, contenders: Sequence[str]) -> Recommendation | None:
    """Return why the first contender is not to be used, if there is a reason."""
    leader, sanity = contenders[0], ranking.sanity
    flagged = set(sanity.loc[sanity["flagged"], "method"])
    if leaking := tuple(method for method in contenders if method in flagged):
        return Recommendation("", "leak", suspects=leaking)
    if leader in set(sanity.loc[sanity["ignores_labels"], "method"]):
        return Recommendation("", "ignores-labels", suspects=(leader,))
    if not _has_skill(ranking):
        return Recommendation("", "no-skill")
    if rule := _unbeaten_rule(ranking, leader):
        return Recommendation("", "no-saving", rule=rule)
    if _ignores_features(ranking, leader):
        return Recommendation("", "one-answer")
    held = ranking.scope.under(HOLDOUT)
    if held and leader in held.methods and check_limits(held)["broken"].any():
        return Recommendation("", "holdout-broke")
    return None


def _has_skill(ranking: Ranking) -> bool:
    """Return whether some method beats guessing on some dataset, allowing for how many were tried.

    Scores made elsewhere cannot be tested, and pass.
    """
    scope = ranking.scope
    tried = [
        (scorer, method)
        for method in ranking.order
        for scorer in scope.scorers
        if not scope.score(ranking.label, scorer.dataset.name, method).cause
    ]
    return not tried or any(
        len(tried) * beats_guessing(scorer, method, scope.metric(ranking.label))
        < scope.options.alpha
        for scorer, method in tried
    )


def _unbeaten_rule(ranking: Ranking, leader: str) -> tuple[str, float] | None:
    """Return a rule that needs no model, with its score, if the leader beats it on no dataset."""
    found = None
    for scorer in ranking.scope.scorers:
        score = ranking.scope.score(ranking.label, scorer.dataset.name, leader).value
        if not (rules := scores_without_model(ranking.scope, scorer)):
            return None
        found = max(rules.items(), key=lambda rule: ranking.sign * rule[1])
        if ranking.sign * (score - found[1]) - _luck(ranking, leader) > 1e-9 * abs(found[1]):
            return None
    return found


def _luck(ranking: Ranking, leader: str) -> float:
    """Return how much of the leader's score on one dataset comes from its having been picked."""
    corrected = ranking.selection_corrected
    if ranking.single is None or corrected is None or leader != ranking.order[0]:
        return 0.0
    # An erratic rival raises the correction, but not the leader's own luck, which is at most the
    # expected largest of so many normal errors.
    variance = ranking.row_sampling(ranking.single).covariance([leader])[0].item()
    most = np.sqrt(2 * np.log(len(ranking.order)) * variance)
    return float(min(abs(ranking.scores[leader].iloc[0] - corrected.score), most))


def _ignores_features(ranking: Ranking, method: str) -> bool:
    """Return whether a method whose labels count gives nearly all rows one, on every dataset.

    ``imbbench fit`` refuses to save such a model.
    """
    scope = ranking.scope
    scorers = [scorer for scorer in scope.scorers if not scorer.failure(method)]
    if not scorers or not (scope.metric(ranking.label).needs == "y_pred" or len(ranking.limits)):
        return False
    counts = (confusion_counts(scorer, method) * scorer.dataset.n_repeats for scorer in scorers)
    return all(gives_one_answer(one.round().astype(int)) for one in counts)


def _decide(ranking: Ranking, contenders: Sequence[str]) -> Decision | None:
    """Return the first contender's costs, if there is one dataset and its metric is a cost."""
    scope, scorer = ranking.scope, ranking.single
    if scorer is None or not (metric := scope.metric(ranking.label)).entry.about.cost_matrix:
        return None
    method, tally = contenders[0], Tally.of(scope, scorer)
    cost, folds = float(ranking.scores[method].iloc[0]), scorer.folds[method]
    trivial = {rule: total / tally.rows for rule, total in tally.trivial.items()}
    to_beat = [trivial[rule] for rule in trivial if rule not in tally.barred]
    ratio, command = _ratio(tally), fit_command(scope.record, scorer.dataset, method)
    return Decision(
        method,
        cost,
        *ranking.intervals[method],
        threshold=median([fold.threshold for fold in folds]),
        cost_ratio=median([fold.cost_ratio for fold in folds]),
        trivial=trivial,
        beats_trivial=all(cost < other - 1e-12 * abs(other) for other in to_beat),
        alike=tuple(contenders[1:]),
        command="" if scope.is_imported(method) else command.text,
        _curve=partial(_cost_curve, tally, scorer, ranking.judged, ratio),
        ratio=ratio,
        by_row=bool(metric.cost_columns),
        barred=tally.barred,
    )


def _ratio(tally: Tally) -> float | None:
    """Return what a miss adds to the cost over what a false alarm adds, with two classes."""
    if len(tally.trivial) > 2:
        return None
    y, tested = tally.scorer.dataset.y, tally.scorer.weights > 0
    alarm, miss = (tally.stakes[(y == label) & tested].mean() for label in (0, 1))
    return float(f"{miss / alarm:.12g}") if min(alarm, miss) > 0 else None


def _cost_curve(
    tally: Tally, scorer: DatasetScorer, methods: Sequence[str], ratio: float | None
) -> pd.DataFrame:
    """Return the table of :attr:`Decision.curve`."""
    if not ratio:
        return pd.DataFrame(columns=_CURVE)
    y, shares = scorer.dataset.y, scorer.weights / tally.rows
    base, stakes = tally.right_prices @ shares, tally.stakes * shares

    def line(name: str, added: Floats, threshold: Floats | float, is_rule: bool) -> pd.DataFrame:
        columns = ratio * _FACTORS, name, base + added, threshold, is_rule
        return pd.DataFrame(dict(zip(_CURVE, columns, strict=False)))

    all_missed, all_raised = _FACTORS * stakes[y == 1].sum(), stakes[y == 0].sum()
    rules = zip(tally.trivial, (all_missed, all_raised), strict=True)
    lines = [line(rule, added, np.nan, True) for rule, added in rules if rule not in tally.barred]
    tested = [rows for repeat in scorer.rows for rows in repeat]
    for method in methods:
        folds = zip(scorer.folds[method], tested, strict=True)
        errors = np.array(
            [_errors_by_factor(f, y[rows], stakes[rows], not tally.limits) for f, rows in folds]
        )
        missed, raised, _ = errors.sum(axis=0) / len(scorer.rows)
        thresholds = np.quantile(errors[:, 2], 0.5, axis=0, method="lower")
        lines.append(line(method, _FACTORS * missed + raised, thresholds, False))
    table = pd.concat(lines, ignore_index=True)
    # On a tie the first wins, which is a trivial rule before any model.
    cheapest = table["cost"].round(12).groupby(table["ratio"]).idxmin()
    return table.assign(best=table.index.isin(cheapest))


def _errors_by_factor(fold: Fold, y: Labels, stakes: Floats, may_move: bool) -> Floats:
    """Return the stakes of a fold's misses and false alarms, and its threshold, at each factor."""
    assert fold.prediction is not None
    y_pred, y_proba, t = fold.prediction.y_pred, fold.prediction.y_proba, fold.threshold
    found = np.outer([stakes @ (y > y_pred), stakes @ (y < y_pred), np.nan], np.ones(len(_FACTORS)))
    if t is None or y_proba is None or not may_move:
        return found
    # The best threshold's odds are inversely proportional to the cost of a miss.
    found[2] = t / (t + (1 - t) * _FACTORS)
    order, others = y_proba[:, 1].argsort(), _FACTORS != 1
    under = np.searchsorted(y_proba[order, 1], found[2, others], "right")
    negative, positive = (np.append(0, (stakes * (y == c))[order].cumsum()) for c in (0, 1))
    found[:2, others] = positive[under], negative[-1] - negative[under]
    return found


@dataclass(frozen=True)
class FitCommand:
    """A command line, with the ``placeholders`` in it that the user must replace."""

    text: str
    placeholders: tuple[str, ...]


def fit_command(record: Record, dataset: DatasetRecord, method: str) -> FitCommand:
    """Return the command that reads the data, and tunes the method, as the comparison did."""
    source, spec = dataset.source, record.specs.get(method)
    data = f"./{source.text}" if source.text.startswith("-") else source.text
    text = spec.text if spec else method
    # Groups and times that were given as arrays have no column to name.
    # Those that were found in the data need none, since 'fit' finds them again.
    found = {Finding.of(notice).code for notice in dataset.notices}
    grouped = dataset.groups is not None and not found & {"split-by-subject", "split-by-copies"}
    used = {"group": grouped, "time": dataset.by_time and "split-by-time" not in found}
    unnamed = {key: _COLUMN for key in used if used[key] and source.options.get(key) is None}
    words = [
        *("imbbench", "fit", data or _DATA),
        *as_flags({**source.options, **unnamed}, DataOptions),
        *("-m", text or _METHOD, "--metric", record.first_metric(method)),
        *as_flags(given_options(record.training), TrainingOptions),
        *(word for plugin in record.plugins for word in ("--plugin", plugin)),
    ]
    missing = {_DATA: not data, _COLUMN: bool(unnamed), _METHOD: not text}
    return FitCommand(command_line(words), tuple(name for name in missing if missing[name]))
