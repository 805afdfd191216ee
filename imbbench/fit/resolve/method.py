"""A resolved method, and the candidates that it is tuned over: a grid or a random search."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import product
from math import lcm, prod
from typing import Any

import numpy as np

from imbbench.data.features import Features
from imbbench.data.splits import INNER_FOLDS
from imbbench.fit.decide.costs import CostChoice
from imbbench.fit.encoding import Encoding
from imbbench.fit.resolve.metric import Metric
from imbbench.fit.resolve.step import (
    Setting,
    Stages,
    Step,
    check_classes,
    check_size,
    require_two_classes,
)
from imbbench.spec.grammar import Range, column_terms, with_columns
from imbbench.spec.method import MethodSpec
from imbbench.spec.options import TrainingOptions
from imbbench.wording import Finding

_DEFAULT_BUDGET = 20
# A point that is drawn twice counts once, so up to this many draws are made for each candidate.
_TRIES = 200

# A place on an axis: the number of one of its items, and a value if that item is a range.
_Place = tuple[int, float]
# Stages, with the classifier settings and the costs that are all crossed after them.
_Group = tuple[Stages, Sequence[Setting], Sequence[CostChoice]]


@dataclass(frozen=True, eq=False)
class Method:
    """The steps of a method, and how they work together.

    Attributes
    ----------
    stages
        The transformers and resamplers, in order.
    strategy, routes
        The cost strategy, and the routes by which its cost can reach the classifier, best first.
    metric, label_metric
        What tunes the method. If ``metric`` ignores labels, ``label_metric`` chooses among the
        thresholds or costs that it cannot tell apart.
    search_metric
        If set, this chooses the settings, and ``metric`` only the cut.
    draws
        In a random search, each candidate's settings of the stages and the classifier.
    cutter
        The strategy whose cost the rule is cut for once the candidate is chosen. The user may not
        have named it. With none, a threshold is tuned as part of each candidate.
    skewed_by
        What keeps the classifier's own probabilities from being frequencies, as in ``Fitted``.
    keeps_labels
        As in ``Rule``.
    by_members
        Whether the calibrator is given the classifier's ``predict_members``.
    """

    spec: MethodSpec
    stages: Sequence[Step]
    strategy: Step | None
    classifier: Step
    metric: Metric
    routes: Sequence[str] = ()
    notices: Sequence[Finding] = ()
    label_metric: Metric | None = None
    search_metric: Metric | None = None
    training: TrainingOptions = field(default_factory=TrainingOptions)
    draws: Sequence[tuple[Setting, ...]] = ()
    calibrator: Step | None = None
    cutter: Step | None = None
    skewed_by: str = ""
    keeps_labels: bool = False
    by_members: bool = False

    @property
    def label(self) -> str:
        return self.spec.label

    @property
    def inner_folds(self) -> int:
        return self.classifier.entry.about.inner_folds or INNER_FOLDS

    def as_searched(self) -> "Method":
        """Return the method as ``search_metric`` judges it: with nothing of the user's goal."""
        assert self.search_metric is not None
        training = replace(self.training, require=(), prevalence=None)
        return replace(self, metric=self.search_metric, label_metric=None, training=training)

    @property
    def needs_calibration(self) -> bool:
        """Whether its cost counts twice if its calibrator has no rows to learn from.

        A classifier's own calibrator knows of its balancing, and a limit sets the cut anyway.
        """
        if self.classifier.entry.about.calibrator or self.training.require:
            return False
        return bool(self.calibrator and self.strategy and self.skewed_by)

    @property
    def resamples(self) -> bool:
        return any(step.entry.kind == "resampler" for step in self.stages)

    @property
    def cost_columns(self) -> list[str]:
        """The columns that its cost strategy or its tuning metric reads."""
        settings = self.strategy.settings if self.strategy else ()
        own = [name for each in settings for _, name in column_terms(each.params).values()]
        return list(dict.fromkeys([*own, *self.metric.cost_columns]))

    @property
    def first_step(self) -> Step:
        """The step that is given the encoded rows."""
        return (*self.stages, self.classifier)[0]

    @property
    def takes_table(self) -> bool:
        """Whether the first step always gets the table, with its gaps."""
        use = self.first_step.table
        return use is not None and use.how != "position"

    def encoding_for(self, features: Features) -> Encoding:
        """Return the form in which the first step takes these features."""
        use = self.first_step.table
        has_levels = any(kind.levels is not None for kind in features.kinds.values())
        if use is None or (use.how == "position" and not has_levels):
            # A user's own step is given unscaled numbers exactly as they are.
            built_in = all(step.entry.plugin == "imbbench-plugins" for step in self.steps())
            return Encoding(
                indicators=self.training.missing_indicators,
                drops_offsets=built_in and self.training.scale == "none",
            )
        names = features.inputs
        as_text = tuple(one if isinstance(one, str) else names[one] for one in use.as_text)
        return Encoding(
            table=True, keeps_unseen=use.keeps_unseen, as_text=as_text, plain_names=use.plain_names
        )

    def steps(self) -> Iterator[Step]:
        """Yield every step, wrapped classifiers too."""
        cutter = None if self.cutter is self.strategy else self.cutter
        for step in (*self.stages, self.strategy, self.classifier, self.calibrator, cutter):
            while step is not None:
                yield step
                step = step.base

    def route(self, n_classes: int) -> str:
        """Return the route by which the cost reaches the classifier, or "" if there is no cost."""
        return next((route for route in self.routes if route != "cost_ratio" or n_classes == 2), "")

    def chosen_by_labels(self) -> Finding:
        """Return the notice that ``label_metric`` chose where ``metric`` could not."""
        assert self.label_metric is not None
        return Finding("threshold-metric", asked=self.metric.label, metric=self.label_metric.label)

    def check_classes(self, n_classes: int) -> None:
        """Refuse a task with a number of classes that some step cannot serve."""
        for option in ("require", "prevalence"):
            if getattr(self.training, option):
                require_two_classes(f"--{option}", n_classes)
        columns = dict.fromkeys(self.cost_columns, np.ones(1))
        in_pairs: list[Step | None] = []
        for step in self.steps():
            if step.entry.about.two_class_base or step in in_pairs:
                in_pairs.append(step.base)
            for setting in step.settings:
                params = setting.params
                if step.entry.kind == "cost strategy":
                    params = with_columns(params, columns)
                check_classes(step.entry, params, 2 if step in in_pairs else n_classes)
        if self.strategy and not self.route(n_classes):
            require_two_classes(f"The one cost ratio of '{self.label}'", n_classes)


def with_candidates(method: Method) -> Method:
    """Draw a method's candidates if there is a budget or a range, and else check its grid."""
    learners, strategy = (*method.stages, method.classifier), method.strategy
    steps = [*learners, *filter(None, [strategy])]
    budget, seed, notices = method.training.search, method.training.seed, list(method.notices)
    if budget is None and not any(step.has_range for step in steps):
        check_size(method.label, prod(len(step.settings) for step in steps))
        return method
    if budget is None:
        budget = _DEFAULT_BUDGET
        notices.append(Finding("default-budget", candidates=budget))
    elif not any(step.axes for step in steps):
        notices.append(Finding("not-searched", method=method.label))
        if not strategy:
            return replace(method, notices=notices)
    drawn, settings = zip(*_draw(learners, budget, seed), strict=True)
    return replace(
        method,
        spec=replace(method.spec, search=budget),
        stages=drawn[:-1],
        classifier=drawn[-1],
        strategy=strategy and _draw([strategy], budget, seed)[0][0],
        draws=list(zip(*settings, strict=True)),
        notices=notices,
    )


def _draw(steps: Sequence[Step], budget: int, seed: int) -> list[tuple[Step, list[Setting]]]:
    """Return each step with its drawn settings, and which of them each candidate has."""
    axes = {(n, key): items for n, step in enumerate(steps) for key, items in step.axes.items()}
    points, drawn = _points(axes, budget, seed), []
    for n, step in enumerate(steps):
        own = [{key: _value(axes[n, key], point[n, key]) for key in step.axes} for point in points]
        distinct = {repr(values): values for values in own}
        narrowed = step.with_settings(list(distinct.values()))
        settings = dict(zip(distinct, narrowed.settings, strict=True))
        drawn.append((narrowed, [settings[repr(values)] for values in own]))
    return drawn


def _points(axes: Mapping[Any, Sequence[Any]], budget: int, seed: int) -> list[dict[Any, _Place]]:
    """Return distinct points in the order of a grid: all of them, if the budget allows."""
    sizes = [sum(i.size if isinstance(i, Range) else 1 for i in items) for items in axes.values()]
    if prod(sizes) <= budget:
        found = set(product(*map(_every_place, axes.values())))
    else:
        found, random = set(), np.random.RandomState(seed)
        for _ in range(_TRIES * budget):
            point = {key: _random_place(axes[key], random) for key in sorted(axes)}
            found.add(tuple(point[key] for key in axes))
            if len(found) == budget:
                break
    return [dict(zip(axes, point, strict=True)) for point in sorted(found)]


def _every_place(items: Sequence[Any]) -> list[_Place]:
    return [
        (number, value)
        for number, item in enumerate(items)
        for value in (range(int(item.low), int(item.high) + 1) if isinstance(item, Range) else [0])
    ]


def _random_place(items: Sequence[Any], random: np.random.RandomState) -> _Place:
    number = random.randint(len(items))
    return number, items[number].at(random.uniform()) if isinstance(items[number], Range) else 0


def _value(items: Sequence[Any], place: _Place) -> Any:
    number, drawn = place
    return drawn if isinstance(items[number], Range) else items[number]


def candidate_groups(
    method: Method, n_classes: int, costs_after: Callable[[Stages], Sequence[CostChoice]]
) -> list[_Group]:
    """Return a method's candidates, in groups that share their stages.

    In a search, thresholds are free, since they share a fit. Any other cost needs a fit of its
    own, so settings and costs are paired within the budget.
    """
    if not method.draws:
        options = [[(step, setting) for setting in step.settings] for step in method.stages]
        return [(each, method.classifier.settings, costs_after(each)) for each in product(*options)]
    after: dict[Stages, list[Setting]] = {}
    for *staged, setting in method.draws:
        after.setdefault(tuple(zip(method.stages, staged, strict=True)), []).append(setting)
    groups: list[_Group] = [(stages, after[stages], costs_after(stages)) for stages in after]
    fits = sum(len(settings) * len(costs) for _, settings, costs in groups)
    if fits <= method.spec.search or method.route(n_classes) == "threshold":
        return groups
    draws = [(stages, one, costs) for stages, settings, costs in groups for one in settings]
    most_costs = max(len(costs) for *_, costs in draws)
    order = np.random.default_rng(method.training.seed).permutation(most_costs)
    paired: list[set[int]] = [set() for _ in draws]
    for turn in range(method.spec.search):
        # Shift the cost index after each full cycle, so that pairs do not repeat.
        cost = order[(turn + turn // lcm(len(draws), most_costs)) % most_costs]
        draw = turn % len(draws)
        paired[draw].add(cost % len(draws[draw][2]))
    return [
        (stages, [setting], [costs[number] for number in sorted(numbers)])
        for (stages, setting, costs), numbers in zip(draws, paired, strict=True)
    ]
