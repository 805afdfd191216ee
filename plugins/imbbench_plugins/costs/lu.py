"""The cost weights of Lu et al. (2019): the grid search and the fitted functions."""

import warnings
from collections.abc import Callable, Sequence
from math import floor
from typing import Any

import numpy as np

from imbbench import Notice
from imbbench_plugins import checks
from imbbench_plugins.checks import Floats, Labels
from imbbench_plugins.costs.forms import PRINTED, evaluate

LU = (
    "Lu et al. 2019, Learning misclassification costs for imbalanced classification on gene "
    "expression data"
)
PAPER_W, PAPER_P = (0.1, 0.9), (1.0, 8.0)
_MOST_STEPS = 10_000


def imbalance(y: Labels) -> float:
    """Return p: negative rows for each positive one."""
    negatives, positives = np.bincount(y, minlength=2)
    return float(negatives / positives)


def clamp(name: str, value: float, bounds: Sequence[float]) -> float:
    """Keep w or p where a function was fitted. Beyond, it may meet a pole or turn negative."""
    low, high = bounds
    if not low <= value <= high:
        words = {"w": "the weight w", "p": "the imbalance ratio p"}[name]
        warnings.warn(
            f"{words} was clamped to the function's range, {low:g} to {high:g}; "
            "'bayes' has no such limit",
            Notice,
            stacklevel=1,
        )
    return min(max(value, low), high)


def printed_function(form: str) -> Callable[..., float]:
    """Return the strategy that evaluates one of the paper's functions."""

    def strategy(y: Labels, w: float = 0.5, as_printed: bool = False) -> float:
        w, p = clamp("w", w, PAPER_W), clamp("p", imbalance(y), PAPER_P)
        # The printed functions fall as w rises: their w is the majority's weight.
        return float(evaluate(form, PRINTED[form], w if as_printed else 1 - w, p))

    return strategy


def check_function(w: float = 0.5, as_printed: bool = False) -> dict[str, Any]:
    checks.number("w", w, 0, 1, ends=True)
    checks.one_of("as_printed", as_printed, (True, False))
    return {"w": w, "as_printed": as_printed}


def grid(
    y: Labels,
    w: float = 0.5,
    low: float = 0.1,
    high: float | None = None,
    step: float | None = None,
) -> Floats:
    """Lu's search: the ratio from low to high, by step, with the best WCA on inner folds."""
    if high is None:
        high = max(10.0, 2 * low, 4 * imbalance(y) * w / max(1 - w, 0.01))
    if step is None:
        # Even steps over so wide a region would pass over the small ratios.
        return np.geomspace(low, high, 60)
    return low + step * np.arange(min(_steps(low, high, step), _MOST_STEPS + 1), dtype=np.float64)


def _steps(low: float, high: float, step: float) -> int:
    return floor((high - low) / step + 1e-9) + 1


def check_grid(
    w: float = 0.5, low: float = 0.1, high: float | None = None, step: float | None = None
) -> dict[str, Any]:
    checks.number("w", w, 0, 1, ends=True)
    checks.number("low", low)
    if high is not None:
        checks.number("high", high, low, ends=True)
    if step is not None:
        checks.number("step", step)
    if high is not None and step is not None and _steps(low, high, step) > _MOST_STEPS:
        raise ValueError(f"the region has more than {_MOST_STEPS:,} steps; take a larger step")
    return {"w": w, "low": low, "high": high, "step": step}
