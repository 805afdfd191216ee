"""Training a whole method on a split: tune it, fit it, and learn its rule."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any

from imbbench.data.prediction import Prediction
from imbbench.fit.cautions import decision_cautions, fit_cautions, without_others_deprecations
from imbbench.fit.classifier import Fitted
from imbbench.fit.decide.costs import CostChoice
from imbbench.fit.decide.learning import LearnedRule, cut_choices, folds_for_rule, learn_rule
from imbbench.fit.decide.rule import Rule
from imbbench.fit.guard import MethodError
from imbbench.fit.resolve.method import Method
from imbbench.fit.resolve.metric import ScoreError
from imbbench.fit.split import Split
from imbbench.fit.stages import Prepared
from imbbench.fit.tuning import Candidate, choose, fit_candidate, output_of
from imbbench.spec.method import plain
from imbbench.wording import Finding


@dataclass(frozen=True, eq=False)
class Trained:
    """A method trained on a split.

    Attributes
    ----------
    product
        The :attr:`prediction` of the test rows, or if there are none the :attr:`fitted` classifier.
    choice, chosen
        The candidate that won, and its tuned values by ``step.parameter``.
    threshold
        The probability above which a row is flagged, if that is the same for all rows.
    tuned, inner_folds
        Whether the metric had any part in training, and how many folds a search used.
    limit_met
        Whether the limits could be promised, or None if there are none.
    times
        The seconds of resampling, tuning, fitting and predicting, as if no work had been shared.
    """

    product: Prediction | Fitted
    split: Split
    data: Prepared
    choice: Candidate
    rule: Rule
    chosen: Mapping[str, Any]
    route: str
    cost_ratio: float | None
    threshold: float | None
    tuned: bool
    inner_folds: int
    calibrated: bool
    limit_met: bool | None
    notices: Sequence[Finding]
    times: Mapping[str, float]

    @property
    def prediction(self) -> Prediction:
        assert isinstance(self.product, Prediction)
        return self.product

    @property
    def fitted(self) -> Fitted:
        assert isinstance(self.product, Fitted)
        return self.product


def train(method: Method, split: Split, choice: Candidate | None = None) -> Trained:
    """Train a method, and predict the split's test rows. If it has none, keep the classifier.

    A ``choice`` takes the place of tuning.
    """
    split.cache.start_clock()
    split = split.with_encoding(method.encoding_for(split.features))
    if split.inner_folds != method.inner_folds:
        split = replace(split, inner_folds=method.inner_folds)
    cuts = cut_choices(method, split)
    choice = choice or choose(method, split, cuts)
    folds = folds_for_rule(method, split) if method.calibrator or len(cuts) > 1 else []
    if not folds and len(cuts) == 1 and method.needs_calibration:
        raise MethodError(
            "there are too few rows, groups or periods of the smallest class to calibrate on, and "
            f"with its {method.skewed_by} the cost would count twice; use only one of the two"
        )
    if not cuts and method.route(split.n_classes) == "threshold":
        # Tuning chose the cut together with the candidate.
        cuts = [choice.cost]
    try:
        inner_outputs = [output_of(method, fold, choice) for fold in folds]
    except MethodError as error:
        raise MethodError(f"on an inner fold, {error}") from error
    if split.test is None:
        fitted, output = fit_candidate(method, split, choice)
    else:
        fitted, output = None, output_of(method, split, choice)
    try:
        with split.timing("tuning" if folds else "fitting"):
            learned = learn_rule(method, split, cuts, folds, inner_outputs, output)
    except ScoreError as error:
        raise MethodError(f"while tuning, {error}") from error
    rule = learned.rule
    product: Prediction | Fitted
    if fitted:
        product = replace(fitted, rule=rule, skewed_by="" if rule.calibrated else method.skewed_by)
    else:
        with split.timing("predicting"):
            product = rule.calibrate(output, split.n_classes, split.seed)
            product = rule.decide(product, split.test_rows.costs)
    searched = len(cuts) > 1 and bool(folds)
    return _summarise(method, split, choice, learned, product, output.notices, searched=searched)


def _summarise(
    method: Method,
    split: Split,
    choice: Candidate,
    learned: LearnedRule,
    product: Prediction | Fitted,
    classifier_notices: Sequence[Finding],
    *,
    searched: bool,
) -> Trained:
    """Gather what training chose and noticed. The rule's cut was ``searched`` for, or given."""
    data, rule = split.prepare(choice.stages), learned.rule
    route = method.route(split.n_classes) or ("threshold" if method.cutter else "")
    rule_folds = len(learned.predictions)
    inner_folds = (rule_folds or len(split.inner)) if choice.tuned or searched else 0
    threshold = rule.threshold if rule.costs is None else None
    ratio = choice.cost.cost if route else choice.classifier.params.get("cost_ratio")
    if route == "threshold" and ratio is None and threshold is not None and 0 < threshold < 1:
        ratio = float(f"{1 / threshold - 1:.12g}")

    chosen: dict[str, Any] = {}
    for step, setting in choice.stages:
        chosen |= _named(step.name, setting.tuned)
    if method.strategy:
        chosen |= _chosen_cost(method.strategy.name, choice.cost)
    if method.cutter and route == "threshold" and rule_folds:
        # A limit may have moved the threshold away from the cut's own cost.
        cut = learned.cut if threshold is None else replace(learned.cut, cost=ratio)
        chosen |= _chosen_cost(method.cutter.name, cut)
    chosen |= _named(method.classifier.name, choice.classifier.tuned)

    notices = [*data.notices, *choice.cost.notices, *choice.notices]
    notices += [*fit_cautions(method, choice, data, inner_folds), *learned.notices]
    cut_by_metric = searched or method.cutter not in (None, method.strategy)
    if method.label_metric and cut_by_metric:
        notices.append(method.chosen_by_labels())
    notices += classifier_notices
    if isinstance(product, Prediction):
        notices += decision_cautions(method, route, product)
    return Trained(
        product,
        split,
        data,
        choice,
        rule,
        chosen,
        route,
        cost_ratio=float(ratio) if isinstance(ratio, Real) else None,
        threshold=threshold,
        tuned=choice.tuned or cut_by_metric,
        inner_folds=inner_folds,
        calibrated=rule.calibrated,
        limit_met=learned.limit_met,
        notices=without_others_deprecations(method, dict.fromkeys(notices)),
        times=split.cache.times(),
    )


def _named(step: str, values: Mapping[str, Any]) -> dict[str, Any]:
    return {f"{step}.{key}": plain(value) for key, value in values.items()}


def _chosen_cost(strategy: str, choice: CostChoice) -> dict[str, Any]:
    values = dict(choice.setting.tuned) if choice.setting else {}
    if choice.searched and choice.cost is not None:
        values["cost_ratio" if isinstance(choice.cost, float) else "cost_matrix"] = choice.cost
    return _named(strategy, values)
