"""The critical difference diagram."""

import math
from collections.abc import Mapping, Sequence
from itertools import count

from imbbench_reports.figures.axes import Scale, legend
from imbbench_reports.figures.drawing import COLOURS, MUTED, Line, Marks, Shape, Text
from imbbench_reports.figures.plots.layout import (
    NARROW,
    TEXT_LINE,
    Layout,
    centred_lines,
    wrapped_names,
)


def rank_diagram(
    ranks: Mapping[str, float],
    groups: Sequence[Sequence[str]],
    difference: float | None,
    key: str,
    narrow: bool,
) -> Layout:
    """Draw Demšar's diagram: methods hang from their mean ranks, and a bar joins each group."""
    names = sorted(ranks, key=ranks.__getitem__)
    half = len(names) if narrow else math.ceil(len(names) / 2)
    last = max(len(names), math.ceil(ranks[names[-1]]), math.ceil(1 + (difference or 0)))
    left, left_width = wrapped_names(names[:half], narrow)
    right, right_width = wrapped_names(names[half:][::-1])
    start = left_width + 56
    end = NARROW - 12 if narrow else start + min(520, 220 + 24 * last)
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
            height = 7 + TEXT_LINE * len(lines)
            middle, foot = y + height / 2, x(ranks[name])
            shapes.append(
                Line([(foot, axis), (foot, middle), (edge + 44 * outward, middle)], MUTED)
            )
            shapes.append(Text(edge + 24 * outward, middle - 7, f"{ranks[name]:.2f}", "middle", 11))
            shapes += centred_lines(
                edge + 50 * outward, middle, lines, "start" if outward > 0 else "end"
            )
            y += height
        bottom = max(bottom, y)
    width = NARROW if narrow else x.end + 56 + right_width
    keys, bottom = legend([(key, Line((), COLOURS[0], 3))], 4, bottom + 16, width)
    return width, bottom - 6, [*shapes, *bars, *keys]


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
