"""Curves whose axes both run from 0 to 1."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from imbbench_reports.figures.axes import Scale, both_axes, heading, legend, points
from imbbench_reports.figures.drawing import (
    COLOURS,
    DASHES,
    FAINT,
    INK,
    MUTED,
    Line,
    Marks,
    Point,
    Shape,
)
from imbbench_reports.figures.plots.layout import Layout

_UNIT_TICKS = (0, 0.2, 0.4, 0.6, 0.8, 1)


def unit_curves(
    title: str,
    labels: tuple[str, str],
    curves: Mapping[str, Any],
    named: Sequence[str],
    reference: tuple[str, Any],
    sparse: Mapping[str, Any] | None = None,
) -> Layout:
    """Plot curves of (xs, ys) from 0 to 1. The ``named`` stand out, and the others are grey.

    With ``sparse``, each point gets a dot, which is hollow where that curve's mask is true.
    """
    width = 340
    shapes, top = heading(title, 46, width)
    x, y = Scale(_UNIT_TICKS, 46, width - 10), Scale(_UNIT_TICKS, top + 260, top)
    shapes += both_axes(x, y, *labels)
    guide = Line(points(x, y, *reference[1]), INK, 1, (1, 3))
    others = [
        Line(_simplified(x, y, *c), FAINT, name=n) for n, c in curves.items() if n not in named
    ]
    entries: list[tuple[str, Line | Marks]] = []
    lines: list[Shape] = []
    for name, colour, dash in zip(named, COLOURS, DASHES, strict=False):
        if name in curves:
            line = Line(points(x, y, *curves[name]), colour, 1.8, dash, name)
            entries.append((name, line))
            lines[:0] = [line, *_dots(line, sparse[name])] if sparse else [line]
    if others:
        entries.append((others[0].name if len(others) == 1 else f"{len(others)} others", others[0]))
    if sparse and any(sparse[name].any() for name in named if name in sparse):
        entries.append(("few rows, so unsure", Marks((), MUTED, radius=2.6, hollow=True)))
    keys, bottom = legend([*entries, (reference[0], guide)], 46, y.start + 54, width)
    return width, bottom - 6, [*shapes, *others, guide, *lines, *keys]


def _dots(line: Line, hollow: Any) -> list[Marks]:
    at = np.array(line.points)
    return [
        Marks(at[hollow == h].tolist(), line.colour, radius=2.6, hollow=h) for h in (False, True)
    ]


def _simplified(x: Scale, y: Scale, xs: Any, ys: Any) -> list[Point]:
    """Round to whole pixels and drop points inside level runs, to keep big pages small."""
    across, down = x(xs).round(), y(ys).round()
    kept = np.ones(len(down), dtype=bool)
    kept[1:-1] = (down[1:-1] != down[:-2]) | (down[1:-1] != down[2:])
    return list(zip(across[kept].tolist(), down[kept].tolist(), strict=True))
