"""The figures that compare methods. Each function returns None if the result has no such figure."""

import math
import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from imbbench.text import counted
from imbbench_reports.figures.axes import Sample
from imbbench_reports.figures.charts import Axis, Series, chart, named_lines, side_by_side
from imbbench_reports.figures.drawing import COLOURS, INK, Drawing, Line, Marks
from imbbench_reports.figures.plots.costs import CostLine, cost_curves
from imbbench_reports.figures.plots.layout import Layout, for_any_screen
from imbbench_reports.figures.plots.ranks import rank_diagram
from imbbench_reports.figures.plots.rows import FILLED, HOLLOW, Estimate, intervals, on_a_bar
from imbbench_reports.findings import Findings, Row, records

_MOST_GAPS = 12


def _failures(found: Findings) -> dict[str, str]:
    """Return the words that stand for the score of each method that failed."""
    scores = found.scores
    counts = scores["method"][scores[found.result.metric].isna()].value_counts()
    where = " on {} of {}" if found.across else ""
    return {str(m): "failed" + where.format(n, len(found.datasets)) for m, n in counts.items() if n}


def gaps(found: Findings) -> Drawing | None:
    """How far each method is behind the best, and whether that rules it out."""
    rows, failures = records(found.result.contenders()), _failures(found)
    statuses = [row["status"] for row in rows]
    everyone = len(rows)
    if found.crowded:
        shown = {*found.order[:_MOST_GAPS], *found.newcomers[:_MOST_GAPS]}
        rows = [row for row in rows if row["method"] in shown]
    proven = statuses.count("contender") == 1 and "failed" not in statuses
    ends = [row[end] for row in rows for end in ("gap", "gap_high")]
    widest = max(filter(math.isfinite, ends), default=0)
    first = "The best" if proven else "Could be the best"
    titles = {
        "contender": first,
        "ruled out": "Ruled out",
        "misses limits": "Misses the limits",
        "failed": "Failed",
    }
    estimates = [
        Estimate(
            _gap_label(found, row, failures, widest),
            row["gap"],
            row["gap_low"],
            math.inf if math.isnan(row["gap_high"]) else row["gap_high"],
            _marks(found, row["method"], FILLED if status == "contender" else HOLLOW),
            title + _shown_of(rows, statuses, status),
            failures.get(row["method"], "not compared"),
            row["method"] in found.newcomers,
        )
        for status, title in titles.items()
        for row in rows
        if row["status"] == status
    ]
    if len(rows) < 2 or all(math.isnan(estimate.value) for estimate in estimates):
        return None
    sure = f"{100 * (1 - found.result.options.alpha):.4g}% sure"
    meaning = f"the measured gap, on a bar where the true gap may be ({sure})"
    key: list[tuple[str, Sample]] = [(meaning, on_a_bar(FILLED))]
    if any(row["status"] == "ruled out" for row in rows):
        key.append(("the same, ruled out as it starts above 0", on_a_bar(HOLLOW)))
    caption = "Further right is worse." + found.corrected
    if len(rows) < everyone:
        caption += f" The leaderboard has all {everyone} methods."
    if any(math.isinf(e.high) and math.isfinite(e.value) for e in estimates):
        key.append(("too little data to say where it ends", Marks((), COLOURS[0], "arrow")))
    label = f"How far behind the best, in {found.result.metric_words}"
    label += ", on a typical dataset" * found.across
    layout = partial(intervals, estimates, label, key, reference=0, least=0)
    return for_any_screen("gaps", caption, layout)


def _marks(found: Findings, method: str, marks: Marks) -> Marks:
    return marks._replace(colour=COLOURS[1]) if method in found.newcomers else marks


def _shown_of(rows: list[Row], statuses: list[str], status: str) -> str:
    shown, total = sum(row["status"] == status for row in rows), statuses.count(status)
    return f" ({shown} of {total} shown)" * (shown < total)


def _gap_label(found: Findings, row: Row, failures: dict[str, str], widest: float) -> str:
    """Name a method, and say so if its bar starts too near 0 for the gap to be seen."""
    if math.isnan(row["gap"]):
        return found.label(row["method"])
    label = _with_failure(found, row["method"], failures)
    if row["status"] == "ruled out" and 0 < row["gap_low"] < widest / 40:
        label += " (only just)"
    return label


def leaderboard(found: Findings) -> Drawing | None:
    """Each method's score with its interval, in order of rank."""
    metric, control, failures = found.result.metric, found.result.options.control, _failures(found)
    if control is None:
        meaning = "not a contender for the best"
        hollow = {row["method"] for row in found.board if not row["contender"]}
    else:
        meaning = f"differs significantly from {control}"
        hollow = {b for (a, b), p in found.pairs.items() if a == control and p["verdict"] != "="}
    estimates = [
        Estimate(
            found.label(name),
            row[metric],
            row["ci_low"],
            row["ci_high"],
            _marks(found, name, HOLLOW if name in hollow else FILLED),
            note=failures.get(name, "no score"),
            bold=name in found.newcomers,
        )
        for name, row in zip(found.order, found.board, strict=True)
    ]
    if all(math.isnan(estimate.value) for estimate in estimates):
        return None
    label = "Mean " * found.across + found.result.metric_words
    caption = f"The methods in order of rank. {found.own_averaging}".rstrip()
    key: list[tuple[str, Sample]] = []
    if not all(math.isnan(estimate.low) for estimate in estimates):
        key.append((found.interval, on_a_bar(FILLED)))
    if hollow - set(failures):
        key.append((meaning, HOLLOW))
        caption += " The test is paired, so it can tell methods apart whose intervals overlap."
    label += f" ({found.direction})"
    return for_any_screen("leaderboard", caption, partial(intervals, estimates, label, key))


def critical_difference(found: Findings) -> Drawing | None:
    """Mean ranks across datasets, and which of them differ."""
    result = found.result
    if not (found.across and found.pairs):
        return None
    caption = (
        f"Mean ranks by {result.metric} on {counted(len(result.ranks()), 'dataset')}; 1 is best."
    )
    failures = _failures(found)
    if failures:
        caption += " A failure takes the last rank."
    if result.datasets_needed:
        caption += f" No difference can be significant on fewer than {result.datasets_needed}."
    if result.options.control is not None:
        return for_any_screen("critical-difference", caption, _against_control(found, failures))
    if not result.datasets_needed and found.test != "nemenyi":
        caption += " Methods that share no bar need not differ: the matrix has every pair."
    labels = {name: _with_failure(found, name, failures) for name in found.order}
    ranks = {labels[row["method"]]: row["mean_rank"] for row in found.board}
    groups = [[labels[name] for name in group] for group in result.groups()]
    key = f"no significant difference between any two dots on a bar ({found.test_in_words})"
    layout = partial(rank_diagram, ranks, groups, result.critical_difference, key)
    drawing = for_any_screen("critical-difference", caption, layout)
    if any(pair["verdict"] != "=" for pair in found.pairs.values()):
        summary = f"The critical-difference diagram has all {len(ranks)} methods."
        return replace(drawing, summary=summary * found.crowded)
    return replace(drawing, summary="The critical-difference diagram joins every method.")


def _with_failure(found: Findings, method: str, failures: dict[str, str]) -> str:
    return found.label(method) + (f" ({failures[method]})" if method in failures else "")


def _against_control(found: Findings, failures: dict[str, str]) -> Callable[[bool], Layout]:
    """List the methods under their verdicts. One bar could run through a method that differs."""
    control = found.subject
    verdicts = {a: pair["verdict"] for (a, b), pair in found.pairs.items() if b == control}
    verdicts[control] = "control"
    groups = {
        "+": ("Better than the control", HOLLOW),
        "control": ("The control", FILLED),
        "=": ("No evidence of a difference", FILLED),
        "-": ("Worse than the control", HOLLOW),
        None: ("Not tested", Marks((), COLOURS[1], "diamond")),
    }
    estimates = [
        Estimate(
            _with_failure(found, row["method"], failures),
            row["mean_rank"],
            math.nan,
            math.nan,
            marks,
            title,
        )
        for verdict, (title, marks) in groups.items()
        for row in found.board
        if verdicts.get(row["method"]) == verdict
    ]
    test = found.test_in_words
    if found.result.critical_difference is not None:
        test += f", CD = {found.result.critical_difference:.2f}"
    key = [(f"differs significantly from {control} ({test})", HOLLOW)]
    own = found.board[found.order.index(control)]["mean_rank"]
    return partial(intervals, estimates, "Mean rank (1 is best)", key, reference=own, least=1)


def periods(found: Findings) -> list[Drawing]:
    """Each method's score, and the share of positives, in each period of each dataset."""
    timed = found.result.periods().groupby("dataset", sort=False)
    return [drawing for name, rows in timed if (drawing := _periods(found, str(name), rows))]


def _periods(found: Findings, dataset: str, rows: pd.DataFrame) -> Drawing | None:
    facts = rows.drop_duplicates("period").sort_values("period")
    if len(facts) < 2 or not np.isfinite(rows["score"]).any():
        return None
    scores = rows.pivot(index="period", columns="method", values="score").dropna(axis=1, how="all")
    xs, metric = range(len(facts)), found.result.metric
    names = [name for name in found.order if name in scores]
    lines = named_lines(xs, {found.label(name): scores[name] for name in names})
    share = [Series("", xs, 100 * facts["prevalence"], Line((), INK, 1.8))]
    # A point at 0 starts the axis there, so that a small change does not look like a large one.
    share.append(Series("", [math.nan], [0], FILLED))
    across = Axis("Period", categories=facts["period"].astype(str).tolist())
    if facts["start"].astype(str).all():
        across = Axis("Start of the period", categories=_short_times(facts["start"]))
    caption = f"Each period of {dataset} is scored by models trained on the rows before it."
    panels = [
        chart("", f"Score by period ({found.direction})", caption, across, Axis(metric), lines),
        chart("", "Prevalence by period", caption, across, Axis("% of rows"), share),
    ]
    return side_by_side(f"{dataset}-periods", panels)


def _short_times(times: "pd.Series[Any]") -> list[str]:
    """Return times as text, with dates cut to the day if that tells them apart."""
    texts = [f"{time:.10g}" if isinstance(time, float) else str(time) for time in times]
    days = [re.sub(r"[T ]\d\d:.*", "", text) for text in texts]
    return days if len(set(days)) == len(days) else texts


def cost_ratio(found: Findings) -> Drawing | None:
    """The expected cost of each choice, if a miss cost more or less than stated."""
    decision = found.result.decision
    if decision is None or decision.ratio is None:
        return None
    lines = [
        CostLine(str(name), own["cost"].to_numpy(), own["best"].to_numpy(), bool(trivial))
        for (trivial, name), own in decision.curve.groupby(["trivial", "method"], sort=False)
    ]
    caption = (
        "Expected cost if a miss cost more or less than stated, at the same price for a false "
        "alarm. A mark shows the cheapest choice at each ratio. Nothing is refitted: "
    )
    if decision.curve["threshold"].notna().any():
        caption += "a threshold moves with the ratio, and a method with none keeps its predictions."
    else:
        caption += "each method keeps its predictions."
    caption += found.corrected
    layout = partial(cost_curves, decision.curve["ratio"].unique(), lines, decision.ratio)
    return for_any_screen("cost-ratio", caption, layout)
