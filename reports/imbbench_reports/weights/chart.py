"""A small panel of lines and marks, with its legend beneath."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from imbbench_reports.axes import Scale, frame, heading, legend, points, round_ticks
from imbbench_reports.drawing import Drawing, Line, Marks, Shape

_WIDTH, _HEIGHT, _LEFT = 340, 220, 56


class Series(NamedTuple):
    """Values in the style of a line or of marks. One with no name stays out of the legend."""

    name: str
    xs: Any
    ys: Any
    style: Line | Marks


class Axis(NamedTuple):
    label: str
    log: bool = False


def chart(
    name: str, title: str, caption: str, across: Axis, up: Axis, series: Sequence[Series]
) -> Drawing:
    """Draw the series, the first in front."""
    shapes, top = heading(title, _LEFT, _WIDTH)
    x = Scale(_ticks([one.xs for one in series], across), _LEFT, _WIDTH - 16, across.log)
    y = Scale(_ticks([one.ys for one in series], up), top + _HEIGHT, top, up.log)
    drawn: list[Shape] = []
    for one in reversed(series):
        shape = one.style._replace(points=points(x, y, one.xs, one.ys))
        drawn.append(shape._replace(name=one.name) if isinstance(shape, Line) else shape)
    entries = [(one.name, one.style) for one in series if one.name]
    half, middle = math.ceil(len(entries) / 2), _WIDTH / 2 + 10
    left, bottom = legend(entries[:half], 20, y.start + 52, middle)
    right, other = legend(entries[half:], middle, y.start + 52, _WIDTH)
    shapes += [*frame(x, y, across.label, up.label), *drawn, *left, *right]
    return Drawing(name, caption, _WIDTH, max(bottom, other), shapes)


def _ticks(values: Sequence[Any], axis: Axis) -> list[float]:
    every = np.concatenate([np.ravel(part) for part in values])
    low, high = float(every.min()), float(every.max())
    if not axis.log:
        return round_ticks(low, high)
    base = 2.0 if high / low <= 32 else 10.0
    first = math.floor(math.log(low, base) + 1e-9)
    last = max(math.ceil(math.log(high, base) - 1e-9), first + 1)
    return [base**power for power in range(first, last + 1)]
