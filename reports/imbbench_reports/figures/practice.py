"""Figures of what a method means in use: the columns that it needs, and its run time."""

import math
from functools import partial

from imbbench_reports.figures.drawing import Drawing
from imbbench_reports.figures.plots.layout import for_any_screen
from imbbench_reports.figures.plots.rows import (
    FILLED,
    HOLLOW,
    Estimate,
    intervals,
    on_a_bar,
    stacked_bars,
)
from imbbench_reports.findings import Findings
from imbbench_reports.tables.practice import TIMES

_MOST_COLUMNS = 20


def importance(found: Findings) -> Drawing | None:
    """How much the chosen method loses without each of its main columns."""
    if not (rows := found.importance):
        return None
    estimates = [
        Estimate(
            row["column"],
            row["importance"],
            row["ci_low"],
            row["ci_high"],
            FILLED if row["ci_low"] > 0 else HOLLOW,
        )
        for row in rows[:_MOST_COLUMNS]
    ]
    key = [
        (f"{meaning}, with its {found.interval}", on_a_bar(marks))
        for meaning, marks in (("helps", FILLED), ("not shown to help", HOLLOW))
        if any(estimate.marks == marks for estimate in estimates)
    ]
    method, metric = rows[0]["method"], found.result.view(rows[0]["metric"]).metric_words
    caption = (
        f"What {method} loses on test rows when a column is shuffled. Columns that can stand in "
        "for each other all score low, and a column that matters need not be a cause."
    )
    if len(rows) > _MOST_COLUMNS:
        caption += f" These are the first {_MOST_COLUMNS} of {len(rows):,}."
    label = f"Loss when shuffled, in {metric}"
    layout = partial(intervals, estimates, label, key, reference=0)
    return for_any_screen("importance", caption + found.corrected, layout)


def run_times(found: Findings) -> Drawing | None:
    """Each method's seconds, as a bar of what they went on."""
    bars = {
        found.label(row["method"]): [row[part] for part in TIMES]
        for row in found.times
        if not math.isnan(row[TIMES[0]])
    }
    layout = partial(stacked_bars, bars, TIMES, found.seconds)
    caption = f"Run time, in the order of the key.{found.timed_elsewhere}"
    return for_any_screen("run-times", caption, layout) if bars else None
