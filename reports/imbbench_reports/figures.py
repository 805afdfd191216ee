"""The figures of a result."""

import math
from collections.abc import Callable
from functools import partial

import numpy as np

from imbbench_reports import curves, plots
from imbbench_reports.drawing import COLOURS, Drawing
from imbbench_reports.findings import Findings, Row
from imbbench_reports.text import count

_OUTPUTS = ("y_score", "y_proba")


def _wide(name: str, caption: str, layout: Callable[[bool], plots.Layout]) -> Drawing:
    return Drawing(name, caption, *layout(False), narrow=Drawing(name, caption, *layout(True)))


def leaderboard(found: Findings) -> Drawing | None:
    metric, subject = found.result.metric, found.subject
    differ = {b for (a, b), pair in found.pairs.items() if a == subject and pair["verdict"] != "="}
    estimates = [
        plots.Estimate(name, row[metric], row["ci_low"], row["ci_high"], name not in differ)
        for name, row in zip(found.order, found.board, strict=True)
        if not math.isnan(row[metric])
    ]
    if not estimates:
        return None
    label = f"Mean {metric}" if found.across else metric
    caption = f"{label} in order of rank"
    if not all(math.isnan(estimate.low) for estimate in estimates):
        caption += f", with its {found.interval} over {'datasets' if found.across else 'folds'}"
    caption += "."
    if differ:
        caption += (
            f" A hollow dot differs significantly from {subject}. The test is paired, so it can "
            "tell methods apart whose intervals overlap."
        )
    if len(estimates) < len(found.board):
        caption += " Methods that failed are left out."
    label += f" ({found.direction})"
    return _wide("leaderboard", caption, partial(plots.intervals, estimates, label))


def critical_difference(found: Findings) -> Drawing | None:
    result = found.result
    if not (found.across and found.pairs):
        return None
    ranks = {row["method"]: row["mean_rank"] for row in found.board}
    caption = (
        f"Mean ranks by {result.metric} on {count(len(result.ranks()), 'dataset')}; 1 is best."
    )
    if result.options.control is None:
        caption += " A bar joins neighbours with no significant difference between any two"
    else:
        caption += (
            f" The dots on the bar are {found.subject} and the methods not told apart from it"
        )
    caption += f" ({found.test_in_words})."
    if result.datasets_needed:
        caption += f" No difference can be significant on fewer than {result.datasets_needed}."
    elif found.test != "nemenyi" and result.options.control is None:
        caption += " Methods that share no bar need not differ: the matrix has every pair."
    layout = partial(plots.critical_difference, ranks, result.groups(), result.critical_difference)
    return _wide("critical-difference", caption, layout)


def cost_ratio(found: Findings) -> Drawing | None:
    decision = found.result.decision
    if decision is None or decision.ratio is None:
        return None
    lines = [
        plots.CostLine(str(name), own["cost"].to_numpy(), own["best"].to_numpy(), bool(trivial))
        for (trivial, name), own in decision.curve.groupby(["trivial", "method"], sort=False)
    ]
    caption = (
        "Expected cost if a miss cost more or less than stated, at the same price for a false "
        "alarm. A mark shows the cheapest choice at each ratio. Nothing is refitted: a threshold "
        "moves with the ratio, and a method with none keeps its predictions."
    )
    layout = partial(plots.costs, decision.curve["ratio"].unique(), lines, decision.ratio)
    return _wide("cost-ratio", caption, layout)


def dataset_curves(found: Findings, facts: Row) -> dict[str, Drawing]:
    """Return the curves of one dataset. Of many classes, the smallest stands against the rest."""
    if "classes" not in facts:
        return {}
    name, classes = facts["dataset"], facts["classes"]
    label = len(classes) - 1
    drawn, share = _curves(found, facts, label)
    diagonal = (0, 1), (0, 1)
    of = f"'{classes[label]}'" + (" against the other classes" if label > 1 else "")
    kinds = {
        "roc": (
            ("False positive rate", "True positive rate"),
            ("chance", diagonal),
            f"ROC curves for {of}, averaged over the folds.",
        ),
        "precision-recall": (
            ("Recall", "Precision"),
            ("chance", ((0, 1), (share, share))),
            f"Precision-recall curves for {of}, averaged over the folds.",
        ),
        "calibration": (
            ("Predicted probability", "Observed share"),
            ("calibrated", diagonal),
            f"Calibration for {of}, of the methods that give probabilities.",
        ),
    }
    # A method keeps its colour from one figure to the next.
    named = [method for method in found.order if method in drawn["roc"]][: len(COLOURS)]
    return {
        kind: Drawing(
            f"{name}-{kind}",
            caption,
            *plots.unit_square(name, axes, drawn[kind], named, guide, dotted=kind == "calibration"),
        )
        for kind, (axes, guide, caption) in kinds.items()
        if drawn[kind]
    }


def _curves(
    found: Findings, facts: Row, label: int
) -> tuple[dict[str, dict[str, curves.Curve]], float]:
    """Return each kind of curve for each method, and the share of positives among test rows."""
    drawn: dict[str, dict[str, curves.Curve]] = {}
    drawn["roc"], drawn["precision-recall"], drawn["calibration"] = {}, {}, {}
    frame = found.result.predictions(facts["dataset"])
    if frame.empty:
        return drawn, math.nan
    fold = (frame["repeat"] * facts["folds"] + frame["fold"]).to_numpy()
    positive = frame["y_true"].to_numpy() == label
    score, probability = (
        frame[name].to_numpy() if name in frame else np.full(len(frame), np.nan)
        for name in (f"{output}_{label}" if label > 1 else output for output in _OUTPUTS)
    )
    for method, rows in frame.groupby("method", observed=True).indices.items():
        name = str(method)
        if not np.isnan(score[rows]).any():
            both = curves.ranking_curves(fold[rows], positive[rows], score[rows])
            drawn["roc"][name], drawn["precision-recall"][name] = both
        if not np.isnan(probability[rows]).any():
            own = positive[rows], probability[rows]
            drawn["calibration"][name] = curves.calibration_curve(*own, facts["repeats"])
    return drawn, float(positive.mean())
