"""The layout of each kind of figure, from plain numbers."""

import math
from collections.abc import Mapping, Sequence
from itertools import count
from typing import Any, NamedTuple

import numpy as np

from imbbench_reports.axes import Scale, frame, heading, legend, points, round_ticks, wrap, x_axis
from imbbench_reports.drawing import (
    COLOURS,
    DASHES,
    FAINT,
    GRID,
    INK,
    MUTED,
    SHAPES,
    Line,
    Marks,
    Point,
    Shape,
    Text,
    text_width,
)

# The width, the height and the shapes of a Drawing.
Layout = tuple[float, float, list[Shape]]

_WIDEST_LABEL = 260
_WIDEST_NARROW_LABEL = 140
_NARROW = 380
_TEXT_LINE = 14
_UNIT_TICKS = (0, 0.2, 0.4, 0.6, 0.8, 1)


class Estimate(NamedTuple):
    """A value with its interval, which may be NaN. ``filled`` ones are set apart from the rest."""

    name: str
    value: float
    low: float
    high: float
    filled: bool


class CostLine(NamedTuple):
    """The cost of a method or a trivial rule at each ratio, and where it is the cheapest."""

    name: str
    cost: Any
    cheapest: Any
    trivial: bool


def _label(x: float, y: float, lines: Sequence[str], anchor: str, bold: bool = False) -> list[Text]:
    top = y - _TEXT_LINE * (len(lines) - 1) / 2
    return [Text(x, top + _TEXT_LINE * i, line, anchor, bold=bold) for i, line in enumerate(lines)]


def _wrapped(names: Sequence[str], narrow: bool = False) -> tuple[list[list[str]], float]:
    labels = [wrap(name, _WIDEST_NARROW_LABEL if narrow else _WIDEST_LABEL) for name in names]
    return labels, max((text_width(line) for lines in labels for line in lines), default=0)


def intervals(estimates: Sequence[Estimate], label: str, narrow: bool) -> Layout:
    """Set each estimate on a row of its own, as a dot on a bar."""
    labels, widest = _wrapped([estimate.name for estimate in estimates], narrow)
    ends = [v for e in estimates for v in (e.value, e.low, e.high) if math.isfinite(v)]
    ticks = round_ticks(min(ends), max(ends), 3 if narrow else 6)
    x = Scale(ticks, widest + 18, _NARROW - 28 if narrow else widest + 438)
    shapes: list[Shape] = []
    bottom = 6.0
    for estimate, lines in zip(estimates, labels, strict=True):
        height = 7 + _TEXT_LINE * len(lines)
        y, colour = bottom + height / 2, COLOURS[0] if estimate.filled else MUTED
        shapes.append(Line([(x.start - 6, y), (x.end, y)], GRID, dash=(1, 2)))
        if math.isfinite(estimate.low) and math.isfinite(estimate.high):
            shapes.append(Line([(x(estimate.low), y), (x(estimate.high), y)], colour, 1.5))
        shapes.append(Marks([(x(estimate.value), y)], colour, radius=4, hollow=not estimate.filled))
        shapes += _label(x.start - 12, y, lines, "end")
        bottom += height
    lines = wrap(label, x.end - x.start + 50)
    shapes += _label((x.start + x.end) / 2, bottom + 27 + 7 * len(lines), lines, "middle")
    return x.end + 28, bottom + 32 + _TEXT_LINE * len(lines), x_axis(x, 4, bottom + 4) + shapes


def critical_difference(
    ranks: Mapping[str, float],
    groups: Sequence[Sequence[str]],
    difference: float | None,
    narrow: bool,
) -> Layout:
    """Draw Demšar's diagram: methods hang from their mean ranks, and a bar joins each group."""
    names = sorted(ranks, key=ranks.__getitem__)
    half = len(names) if narrow else math.ceil(len(names) / 2)
    last = max(len(names), math.ceil(ranks[names[-1]]), math.ceil(1 + (difference or 0)))
    left, left_width = _wrapped(names[:half], narrow)
    right, right_width = _wrapped(names[half:][::-1])
    start = left_width + 56
    end = _NARROW - 12 if narrow else start + min(520, 220 + 24 * last)
    x = Scale((1, last), start, end)
    shapes: list[Shape] = [Text((x.start + x.end) / 2, 10, "Mean rank", "middle", colour=MUTED)]
    axis = 44.0
    if difference is not None:
        ends = x(1), x(1 + difference)
        shapes.append(Line([(ends[0], 38), (ends[1], 38)], width=1.5))
        shapes += [Line([(end, 34), (end, 42)]) for end in ends]
        shapes.append(Text(ends[0], 26, f"CD = {difference:.2f}", size=11))
        axis += 28
    shapes.append(Line([(x.start, axis), (x.end, axis)]))
    every = next(step for step in (1, 2, 5, 10, 20, last) if x(1 + step) - x(1) >= 18)
    for rank in range(1, last + 1):
        shapes.append(Line([(x(rank), axis - 5), (x(rank), axis)]))
        if (rank - 1) % every == 0:
            shapes.append(Text(x(rank), axis - 14, str(rank), "middle", 11))
    bars, top = _bars([[x(ranks[name]) for name in group] for group in groups], axis + 12)
    bottom = top
    sides = (names[:half], left, x.start, -1), (names[half:][::-1], right, x.end, 1)
    for side, labels, edge, outward in sides:
        y = top
        for name, lines in zip(side, labels, strict=True):
            height = 7 + _TEXT_LINE * len(lines)
            middle, foot = y + height / 2, x(ranks[name])
            shapes.append(
                Line([(foot, axis), (foot, middle), (edge + 44 * outward, middle)], MUTED)
            )
            shapes.append(Text(edge + 24 * outward, middle - 7, f"{ranks[name]:.2f}", "middle", 10))
            shapes += _label(edge + 50 * outward, middle, lines, "start" if outward > 0 else "end")
            y += height
        bottom = max(bottom, y)
    return _NARROW if narrow else x.end + 56 + right_width, bottom + 6, shapes + bars


def _bars(groups: Sequence[Sequence[float]], top: float) -> tuple[list[Shape], float]:
    """Stack the bars in as few rows as keep them apart. A dot marks each member."""
    shapes: list[Shape] = []
    taken: dict[int, float] = {}
    for group in sorted((group for group in groups if len(group) > 1), key=min):
        row = next(i for i in count() if taken.get(i, -math.inf) + 20 < min(group))
        taken[row] = max(group)
        y = top + 10 * row
        shapes.append(Line([(min(group) - 5, y), (max(group) + 5, y)], COLOURS[0], 3))
        shapes.append(Marks([(x, y) for x in group], COLOURS[0], radius=3))
    return shapes, top + 10 * len(taken) + 2


def unit_square(
    title: str,
    labels: tuple[str, str],
    curves: Mapping[str, Any],
    named: Sequence[str],
    reference: tuple[str, Any],
    *,
    dotted: bool = False,
) -> Layout:
    """Plot curves of (xs, ys) from 0 to 1. The ``named`` stand out, and the others are grey."""
    width = 340
    shapes, top = heading(title, 46, width)
    x, y = Scale(_UNIT_TICKS, 46, width - 10), Scale(_UNIT_TICKS, top + 260, top)
    shapes += frame(x, y, *labels)
    guide = Line(points(x, y, *reference[1]), INK, 1, (1, 3))
    others = [Line(_coarse(x, y, *c), FAINT, name=n) for n, c in curves.items() if n not in named]
    entries: list[tuple[str, Line | Marks]] = []
    lines: list[Shape] = []
    for name, colour, dash in zip(named, COLOURS, DASHES, strict=False):
        if name in curves:
            line = Line(points(x, y, *curves[name]), colour, 1.8, dash, name)
            entries.append((name, line))
            lines[:0] = [line, Marks(line.points, colour, radius=2.4)] if dotted else [line]
    if others:
        entries.append((others[0].name if len(others) == 1 else f"{len(others)} others", others[0]))
    keys, bottom = legend([*entries, (reference[0], guide)], 46, y.start + 54, width)
    return width, bottom - 6, [*shapes, *others, guide, *lines, *keys]


def _coarse(x: Scale, y: Scale, xs: Any, ys: Any) -> list[Point]:
    """Return whole pixels without the inside of level runs. Grey curves are most of a big page."""
    across, down = x(xs).round(), y(ys).round()
    kept = np.ones(len(down), dtype=bool)
    kept[1:-1] = (down[1:-1] != down[:-2]) | (down[1:-1] != down[2:])
    return list(zip(across[kept].tolist(), down[kept].tolist(), strict=True))


def costs(ratios: Any, lines: Sequence[CostLine], stated: float, narrow: bool) -> Layout:
    """Plot cost against the cost ratio, up to a little above what a trivial rule would cost."""
    ceiling = np.min([line.cost for line in lines if line.trivial], axis=0).max()
    x = Scale(
        [stated * 4.0**power for power in range(-2, 3)],
        62,
        _NARROW - 20 if narrow else 522,
        log=True,
    )
    y = Scale(round_ticks(0, 1.1 * ceiling), 310, 26)
    shapes = frame(x, y, "Cost of a miss, in false alarms", "Expected cost a row")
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
        keys, bottom = legend(entries, x.start, y.start + 54, _NARROW)
        return _NARROW, bottom, [*shapes, *front, *keys]
    right = x.end + 60 + _wrapped([name for name, _ in entries])[1]
    keys, bottom = legend(entries, x.end + 22, y.end + 6, right)
    return right, max(y.start + 42, bottom), [*shapes, *front, *keys]


def _marks(position: int) -> Marks:
    """Return a colour and a shape. After five, the shapes come again hollow."""
    turn, place = divmod(position, len(SHAPES))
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
