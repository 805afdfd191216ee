"""Checks of a method against a dataset, made before a run so that it does not fail an hour in."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import psutil

from imbbench.data.costs import cost_columns
from imbbench.data.dataset import Dataset
from imbbench.data.features import Features
from imbbench.data.labels import means_yes
from imbbench.errors import InputError, suggest
from imbbench.fit.adapt.tables import TableUse
from imbbench.fit.resolve.method import Method
from imbbench.fit.resolve.metric import Metric
from imbbench.fit.resolve.step import listing_classes
from imbbench.registry.discovery import Entry
from imbbench.spec.grammar import column_terms, with_columns
from imbbench.text import shell_word

# For each class, the cost of mistaking a row and the cost of getting it right.
_OUTCOMES = {1: ("fn", "tp"), 0: ("fp", "tn")}
_ONE_SIDED_PARAMETERS = {"cost_ratio", "cost_matrix", "scale_pos_weight"}
_GIGABYTE = 1e9
# The encoded rows, the copy that a classifier is given, and one inner fold.
_COPIES = 3
_MOST_QUADRATIC_ROWS = 30_000


def check_goal(dataset: Dataset, methods: Sequence[Method], metrics: Sequence[Metric]) -> None:
    """Refuse methods and metrics that would aim at the wrong thing on a dataset."""
    if len(dataset.classes) > 2:
        return
    metrics = [*metrics, *(method.metric for method in methods)]
    _check_positive(dataset, methods, metrics)
    for metric in metrics:
        _check_costs(dataset, metric.entry, metric.params)
    for strategy in filter(None, (method.strategy for method in methods)):
        for setting in strategy.settings:
            _check_costs(dataset, strategy.entry, setting.params)


def _check_positive(dataset: Dataset, methods: Sequence[Method], metrics: Sequence[Metric]) -> None:
    """Ask for the positive class, if it was a guess and something depends on it."""
    given = dataset._source.options.get("positive") or dataset._columns.options.positive
    if given or dataset._source.is_catalogued:
        return
    negative, positive = dataset.classes
    down_sampled = any(method.training.prevalence for method in methods)
    if down_sampled and means_yes(negative, positive):
        # The file's shares are not the real ones, so they do not show which class is the event.
        doubt, user = f"'{negative}' is the larger class", "--prevalence"
    elif any(notice.code == "classes-tied" for notice in dataset._findings):
        doubt, user = "the classes are near equal in size", _what_takes_sides(methods, metrics)
    else:
        return
    if user:
        raise InputError(
            f"In '{dataset.name}', {doubt}, and {user} depends on which is positive. Add "
            f"--positive {shell_word(negative)} or --positive {shell_word(positive)}."
        )


def _what_takes_sides(methods: Sequence[Method], metrics: Sequence[Metric]) -> str:
    """Name an option, metric or cost whose meaning depends on which class is positive, if any."""
    for method in methods:
        if method.training.prevalence:
            return "--prevalence"
        if method.training.require:
            return "--require"
    for metric in metrics:
        if not metric.is_symmetric:
            return f"the metric '{metric.label}'"
    for method in methods:
        costed = method.strategy is not None and method.strategy.spec.values
        if costed or method.classifier.spec.values.keys() & _ONE_SIDED_PARAMETERS:
            return f"the cost in '{method.label}'"
    return ""


def _check_costs(dataset: Dataset, entry: Entry, params: Mapping[str, Any]) -> None:
    """Refuse columns by which a mistake costs no more than the right answer, as debits do."""
    if not (terms := column_terms(params)):
        return
    columns = cost_columns(dataset, (name for _, name in terms.values()))
    costs = {**entry.parameters, **with_columns(params, columns)}
    for label, (wrong, right) in _OUTCOMES.items():
        named = [key for key in (wrong, right) if key in terms]
        if not (named and wrong in costs and right in costs):
            continue
        paid, spared = (
            np.broadcast_to(costs[key], len(dataset.y))[dataset.y == label]
            for key in (wrong, right)
        )
        # The median tells a column of negative debits from costs that hold a few refunds.
        is_gain = np.median(paid) < 0 and (paid - spared).mean() <= 0
        if (paid > spared).any() and not is_gain:
            continue
        key = named[0]
        factor, column = terms[key]
        remedy = "Name a column that holds what a mistake costs."
        if columns[column][dataset.y == label].any():
            turned = f"{-factor:g}*@{params[key].partition('@')[2]}".removeprefix("1*")
            remedy = f"If '{column}' has the other sign, write {key}={turned}."
        raise InputError(
            f"{wrong} must be above {right}, but in '{dataset.name}', with {key}={params[key]}, a "
            f"mistake on the class '{dataset.classes[label]}' costs nothing or is a gain. {remedy}"
        )


def check_fit(method: Method, dataset: Dataset, features: Features, share: float = 1.0) -> None:
    """Refuse a method that cannot serve a dataset, when a ``share`` of its rows is trained on."""
    with listing_classes(dataset.name, dataset.classes):
        method.check_classes(len(dataset.classes))
    check_goal(dataset, [method], [])
    _check_table(method, features, dataset.name)
    rows, columns = int(len(dataset.y) * share), features.encoded_width
    _check_memory("Encoding", _COPIES * 8.0 * rows * columns, dataset, "Drop some columns")
    for step in method.steps():
        about = step.entry.about
        if about.max_rows is not None and len(dataset.y) > about.max_rows:
            raise InputError(
                f"'{step.name}' takes at most {about.max_rows:,} rows, and '{dataset.name}' has "
                f"{len(dataset.y):,}. Use a sample of the rows, or another method."
            )
        if about.memory:
            needed = max(about.memory(rows, columns, **each.params) for each in step.settings)
            _check_memory(f"'{method.label}'", needed, dataset, "Choose a linear method")


def check_affordable(method: Method, dataset: Dataset) -> None:
    """Refuse a method of the default set if it would take most of a large comparison's time."""
    slow = [step.name for step in method.steps() if step.entry.about.quadratic]
    if slow and len(dataset.y) > _MOST_QUADRATIC_ROWS:
        raise InputError(
            f"The time of '{slow[0]}' grows with the square of the rows, and '{dataset.name}' has "
            f"over {_MOST_QUADRATIC_ROWS:,}. Name the method with -m to run it all the same."
        )


def _check_memory(what: str, needed: float, dataset: Dataset, remedy: str) -> None:
    total = psutil.virtual_memory().total
    if needed > total:
        raise InputError(
            f"{what} would need about {needed / _GIGABYTE:,.0f} GB of memory for '{dataset.name}', "
            f"and this machine has {total / _GIGABYTE:,.0f} GB. {remedy}, or use fewer rows."
        )


def _check_table(method: Method, features: Features, dataset: str) -> None:
    """Refuse a step that needs the table and cannot have it, or names a column that it lacks."""
    first = method.first_step
    for step in method.steps():
        if step.table is None or step.table.how != "needs":
            continue
        if step.entry.kind == "resampler":
            raise InputError(
                f"'{step.name}' names columns, and a resampler gets an array. Put it inside an "
                "imblearn Pipeline, or leave categorical_features unset."
            )
        if step is not first:
            raise InputError(
                f"In '{method.label}', '{step.name}' needs the table with its column names, and "
                f"'{first.name}' would hand it an array. Put both inside one imblearn Pipeline, "
                f"or use '{step.name}' with no resampler, transformer or ensemble around it."
            )
        _check_columns(step.name, step.table, features.inputs, dataset)


def _check_columns(step: str, use: TableUse, names: list[str], dataset: str) -> None:
    for name in use.names:
        if name not in names:
            raise InputError(
                f"'{step}' asks for the column '{name}', which is not among the features of "
                f"'{dataset}'. {suggest(name, names)}"
            )
    for position in use.as_text:
        if not isinstance(position, str) and position not in range(len(names)):
            raise InputError(
                f"'{step}' asks for column {position}, and the features of '{dataset}' are 0 to "
                f"{len(names) - 1}. Give its columns by name."
            )
