"""Scores for each value of a column, and the test of whether one is served worse."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import astuple, replace
from typing import Any

import numpy as np
import pandas as pd

from imbbench.data.dataset import Dataset
from imbbench.errors import InputError
from imbbench.fit.resolve.metric import Metric
from imbbench.io.columns import Conventions, convert
from imbbench.io.raw_table import Table, spell
from imbbench.io.readers import naming
from imbbench.results.classes import chance_of_fewer_hits, confusion_counts, resemblance
from imbbench.results.periods import class_of_interest
from imbbench.spec.options import DataOptions
from imbbench.stats.scoring import Estimate, Scorer
from imbbench.wording import Finding

# Subgroups travel with the rows as columns of text, named with this in front. Names are trimmed,
# so a cost from the same column stays apart.
BY = " by "
BLANK = "(blank)"

_MOST_NUMBERS, _MOST_VALUES = 20, 100
# With many rows any gap is significant, so a smaller one in a class's recall is passed over.
_LEAST_GAP = 0.1
_COUNTS = ["rows", "positives", "flagged", "caught", "missed", "false_alarms"]


def with_subgroups(dataset: Dataset, wanted: Sequence[str]) -> Dataset:
    """Return a dataset that carries each row's subgroups. Nothing that is learnt from changes."""
    if not wanted:
        return dataset
    columns = dataset._columns
    aside = columns.table.frame.drop(columns=dataset.X.columns, errors="ignore")
    frame = dataset.X.join(aside) if len(aside.columns) else dataset.X.copy()
    frame[dataset.target] = dataset.y
    table = replace(columns.table, frame=frame)
    with naming(dataset.name):
        cells, notices = read(table, wanted, dataset.target, columns.options, columns.conventions)
    carrying = replace(dataset, _columns=columns.adding("subgroup", cells))
    return carrying._noting([*dataset._findings, *notices])


def read(
    table: Table, wanted: Sequence[str], target: str, options: DataOptions, usual: Conventions
) -> tuple[pd.DataFrame, list[Finding]]:
    """Return each row's subgroup by each column, as text, and notices of numbers that were cut."""
    cells, notices = pd.DataFrame(index=table.frame.index), list[Finding]()
    if not wanted:
        return cells, notices
    # A column is named, since a position would depend on what was dropped.
    table = replace(table, from_file=False, has_header=True)
    names = list(dict.fromkeys(table.find(one, "--by") for one in wanted))
    if target in names:
        raise InputError(f"'{target}' is the target, so --by cannot name it. Name another column.")
    nominal = {str(name) for name in options.nominal}
    values, _, found = convert(table, names, options, nominal=nominal, usual=usual)
    for name in names:
        column, count = values[name], values[name].nunique()
        if name in (*usual.dates, *found.dates):
            raise InputError(
                f"'{name}' holds dates, which --by does not take. Name a column with the year or "
                "month, or give --time for scores by period."
            )
        if column.dtype == np.float64 and count > _MOST_NUMBERS:
            column = _quarters(column)
            notices.append(Finding("subgroups-cut", column=name, values=count))
        elif count > _MOST_VALUES:
            raise InputError(
                f"'{name}' has {count:,} different values, and --by takes at most {_MOST_VALUES}. "
                "Name a column with fewer."
            )
        cells[BY + name] = column.astype(object).map(spell, na_action="ignore").fillna(BLANK)
    return cells, notices


def _quarters(numbers: "pd.Series[float]") -> "pd.Series[Any]":
    """Cut numbers at their quartiles, and name each part by its least and greatest value."""
    parts = numbers.dropna()
    quartiles = np.quantile(parts, [0.25, 0.5, 0.75], method="lower")
    # If one value fills several quarters, those below it and those above it are kept apart.
    below = parts[parts < quartiles[0]].max() if quartiles[0] == quartiles[1] else np.nan
    cuts = np.unique([cut for cut in (below, *quartiles) if not np.isnan(cut)])
    quarter = np.searchsorted(cuts, parts)
    ends = parts.groupby(quarter).agg(["min", "max"])
    # The fewest digits that tell the parts apart. Where two meet, their ends may read the same.
    values = np.unique([*ends["min"], parts.max()])
    digits = next(n for n in range(4, 18) if len({f"{v:.{n}g}" for v in values}) == len(values))
    shown = ends.map(lambda end: spell(end if end % 1 == 0 else float(f"{end:.{digits}g}")))
    names = shown["min"].where(shown["min"] == shown["max"], shown["min"] + " to " + shown["max"])
    return pd.Series(names.reindex(quarter).to_numpy(), parts.index).reindex(numbers.index)


def _in_order(value: str) -> tuple[bool, float, str]:
    """Sort values by the number that they start with, then by their text, with blanks last."""
    number = re.match(r"-?[0-9]+(\.[0-9]+)?(e[-+][0-9]+)?", value)
    return value == BLANK, float(number[0]) if number else np.inf, value.casefold()


def _keys(scorer: Scorer) -> list[str]:
    return [key for key in scorer.dataset.columns if key.startswith(BY)]


def scores(
    scorers: Sequence[Scorer], methods: Sequence[str], metrics: Sequence[Metric], alpha: float
) -> pd.DataFrame:
    """Return the table of :meth:`Result.subgroups`."""
    rows = []
    for scorer in filter(_keys, scorers):
        positive = class_of_interest(scorer.counts)
        for key in _keys(scorer):
            parts = scorer.by(key)
            for value in sorted(parts, key=_in_order):
                for method in methods:
                    part, about = parts[value], (scorer.dataset.name, key.removeprefix(BY), value)
                    first = _estimate(part, method, metrics[0], alpha)
                    values = [_estimate(part, method, metric, None).value for metric in metrics]
                    counts = _counts(part, method, positive)
                    rows.append((*about, method, *counts, *astuple(first)[:3], *values))
    labels = [metric.label for metric in metrics]
    # A metric may have the name of a count, as flagged does.
    named = [f"{name}_count" if name in labels else name for name in _COUNTS]
    columns = ["dataset", "column", "value", "method", *named, "score", "ci_low", "ci_high"]
    table = pd.DataFrame(rows, columns=[*columns, *labels])
    if any(len(scorer.counts) > 2 for scorer in scorers):
        counted = {s.dataset.name: s.dataset.classes[class_of_interest(s.counts)] for s in scorers}
        table.insert(5, "positive_class", table["dataset"].map(counted))
    return table


def _estimate(part: Scorer, method: str, metric: Metric, alpha: float | None) -> Estimate:
    """Score a subgroup. If it lacks a class, only a cost means what it does for the others."""
    if part.counts.all():
        return part.estimate(method, metric, alpha)
    if metric.entry.about.cost_matrix and part.prevalence is None:
        return part.estimate(method, metric, None)
    return Estimate()


def _counts(part: Scorer, method: str, positive: int) -> tuple[float, ...]:
    matrix, positives = confusion_counts(part, method), int(part.counts[positive])
    flagged, caught = matrix[:, positive].sum(), matrix[positive, positive]
    return int(part.counts.sum()), positives, flagged, caught, positives - caught, flagged - caught


def served_worse(scorer: Scorer, method: str, metric: Metric, alpha: float) -> Iterator[Finding]:
    """Yield for each column the subgroups that a method serves clearly worse, or that none is.

    Each class's recall in a subgroup is tested against that in the other rows, with Bonferroni's
    correction for all the tests. Scores would not do: many follow a subgroup's share of positives.
    """
    if not (keys := _keys(scorer)):
        return
    gaps = pd.DataFrame([gap for key in keys for gap in _gaps(scorer, method, metric, key)])
    if gaps.empty:
        return
    gaps["gap"] = gaps["elsewhere"] - gaps["recall"]
    # What a subgroup gains in the other classes is set against what it loses in one.
    overall = gaps.groupby(["column", "value"])["gap"].transform("sum")
    is_large = np.minimum(gaps["gap"], overall) >= _LEAST_GAP
    gaps["clear"] = is_large & (gaps["p"] < alpha / len(gaps))
    for column, own in gaps.groupby("column", sort=False):
        worse = own[own["clear"]].sort_values("gap", ascending=False).drop_duplicates("value")
        if worse.empty:
            yield Finding("subgroups-undecided", column=column)
        else:
            worst = worse.drop(columns=["gap", "clear"]).to_dict("records")[0]
            fields = {str(name): value for name, value in worst.items()}
            others = worse["value"].tolist()[1:]
            yield Finding("subgroup-worse", method=method, others=others, **fields)


def _gaps(scorer: Scorer, method: str, metric: Metric, key: str) -> Iterator[dict[str, Any]]:
    """Yield each class's recall in each subgroup and elsewhere, if both have rows of it."""
    data, all_units = scorer.dataset, scorer.sampling(metric).units
    right = (scorer.labels(method) == data.y).mean(axis=0)
    for label in np.flatnonzero(scorer.counts).tolist():
        rows = (data.y == label) & (data.test_fold[0] >= 0)
        hits, units = right[rows], all_units[rows]
        values, subgroup = np.unique(data.columns[key][rows], return_inverse=True)
        alike = resemblance(hits, units)
        for number, value in enumerate(values.tolist() if len(values) > 1 else ()):
            inside = subgroup == number
            yield {
                "column": key.removeprefix(BY),
                "value": value,
                "label": data.classes[label],
                "rows": int(inside.sum()),
                "recall": hits[inside].mean(),
                "elsewhere": hits[~inside].mean(),
                "p": chance_of_fewer_hits(hits, units, inside, alike),
            }
