"""Cost against the cost ratio."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from imbbench_reports.figures.axes import Scale, both_axes, legend, points, round_ticks
from imbbench_reports.figures.drawing import (
    COLOURS,
    DASHES,
    FAINT,
    INK,
    MUTED,
    SHAPES,
    Line,
    Marks,
    Point,
    Shape,
    Text,
)
from imbbench_reports.figures.plots.layout import NARROW, Layout, wrapped_names


class CostLine(NamedTuple):
    """The cost of a method or a trivial rule at each ratio, and where it is the cheapest."""

    name: str
    cost: Any
    cheapest: Any
    trivial: bool


def cost_curves(ratios: Any, lines: Sequence[CostLine], stated: float, narrow: bool) -> Layout:
    """Plot cost against the cost ratio, up to a little above what a trivial rule would cost."""
    shown = [line for line in lines if line.trivial] or lines  # limits may bar both rules
    ceiling = np.min([line.cost for line in shown], axis=0).max()
    floor = min(0, *(line.cost.min() for line in lines))  # a gain is a cost below 0
    x = Scale(
        [stated * 4.0**power for power in range(-2, 3)],
        62,
        NARROW - 20 if narrow else 522,
        log=True,
    )
    y = Scale(round_ticks(floor, ceiling + (ceiling - floor) / 10), 310, 26)
    shapes = both_axes(x, y, "Cost of a miss, in false alarms", "Expected cost a row")
    shapes.append(Line([(x(stated), y.start), (x(stated), y.end - 6)], MUTED))
    shapes.append(Text(x(stated), y.end - 15, "as stated", "middle", 11, MUTED))
    entries: list[tuple[str, Line | Marks]] = []
    front: list[Shape] = []
    others = [line for line in lines if not (line.trivial or line.cheapest.any())]
    for line in others:
        shapes += _clipped(Line((), FAINT, name=line.name), x, y, ratios, line.cost)
    rules = [line for line in lines if line.trivial]
    winners = [line for line in lines if line.cheapest.any() and not line.trivial]
    for position, line in enumerate([*winners, *rules]):
        marks = Marks((), INK, radius=2.5) if line.trivial else _marks(position)
        dash = DASHES[1 + position - len(winners)] if line.trivial else ()
        stroke = Line((), marks.colour, 1.4, dash, line.name)
        shapes += _clipped(stroke, x, y, ratios, line.cost)
        at = points(x, y, ratios[line.cheapest], line.cost[line.cheapest])
        front.append(marks._replace(points=at))
        entries.append((line.name, stroke if line.trivial else marks))
    if others:
        entries.append(("never the cheapest", Line((), FAINT)))
    if narrow:
        keys, bottom = legend(entries, x.start, y.start + 54, NARROW)
        return NARROW, bottom, [*shapes, *front, *keys]
    right = x.end + 60 + wrapped_names([name for name, _ in entries])[1]
    keys, bottom = legend(entries, x.end + 22, y.end + 6, right)
    return right, max(y.start + 42, bottom), [*shapes, *front, *keys]


def _marks(position: int) -> Marks:
    """Return a colour and a shape. After five, the shapes come again hollow."""
    turn, place = divmod(position, len(COLOURS))
    return Marks((), COLOURS[(place + turn) % len(COLOURS)], [*SHAPES][place], 4, turn % 2 == 1)


def _clipped(style: Line, x: Scale, y: Scale, xs: Any, ys: Any) -> list[Line]:
    """Return the parts of a line that are below the top of the plot."""
    parts: list[list[Point]] = [[]]
    path = points(x, y, xs, ys)
    for (x0, y0), (x1, y1) in zip([path[0], *path], path, strict=False):
        if (y0 < y.end) != (y1 < y.end):
            parts[-1].append((x0 + (x1 - x0) * (y.end - y0) / (y1 - y0), y.end))
        if y1 >= y.end:
            parts[-1].append((x1, y1))
        else:
            parts.append([])
    return [style._replace(points=part) for part in parts if len(part) > 1]
