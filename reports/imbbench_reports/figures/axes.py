"""What all plots share: their widths, scales, ticks, labels and legends."""

import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from imbbench.text import visible
from imbbench_reports.figures.drawing import (
    FAINT,
    GRID,
    MUTED,
    Drawing,
    Line,
    Marks,
    Point,
    Shape,
    Text,
)
from imbbench_reports.figures.fonts import text_width

# The width, the height and the shapes of a Drawing.
Layout = tuple[float, float, list[Shape]]

NARROW = 340
TEXT_LINE = 14
_WIDEST_LABEL = 240
_WIDEST_NARROW_LABEL = 140
_LEGEND_ROW = 17
_WORD = re.compile(r"[^ +:,_-]*[ +:,_-]*")
# What a legend shows beside a name: a line, a marker, or a marker on a line.
Swatch = Line | Marks | list[Line | Marks]


@dataclass(frozen=True)
class Scale:
    """Maps the values from the first tick to the last onto the pixels ``start`` to ``end``."""

    ticks: Sequence[float]
    start: float
    end: float
    log: bool = False
    # Shown in place of the ticks' values, if given.
    labels: Sequence[str] = ()
    # How many pixels the plot reaches beyond the first and the last tick.
    margin: float = 0

    def __call__(self, value: Any) -> Any:
        low, high = self.ticks[0], self.ticks[-1]
        if self.log:
            value, low, high = np.log(value), math.log(low), math.log(high)
        return self.start + (value - low) / (high - low) * (self.end - self.start)


def round_ticks(low: float, high: float, most: int = 6) -> list[float]:
    """Return evenly spaced round numbers that enclose ``low`` and ``high``."""
    if high - low <= 1e-6 * max(abs(low), abs(high), 1e-6):
        margin = abs(low) / 20 or 0.05
        low, high = low - margin, high + margin
    unit = 10.0 ** math.floor(math.log10((high - low) / most))
    step = next(unit * k for k in (1, 2, 5, 10, 20) if (high - low) / (unit * k) <= most)
    first, last = math.floor(low / step + 1e-9), math.ceil(high / step - 1e-9)
    return [float(f"{i * step:.12g}") for i in range(first, last + 1)]


def _tick_label(scale: Scale, tick: float) -> str:
    if scale.labels:
        return scale.labels[scale.ticks.index(tick)]
    if scale.log:
        return f"{float(f'{tick:.3g}'):g}"
    decimals = -math.floor(math.log10(scale.ticks[1] - scale.ticks[0]) + 1e-6)
    return f"{tick:.{max(decimals, 0)}f}"


def x_ticks(x: Scale, y: float) -> list[Shape]:
    """Return the labels of the ticks, leaving out as many as it takes to keep them apart."""
    labels = [(x(tick), _tick_label(x, tick)) for tick in x.ticks]
    room = (x.end - x.start) / (len(labels) - 1)
    every = math.ceil((max(text_width(text, 11) for _, text in labels) + 4) / room)
    return [Text(at, y, text, "middle", 11, MUTED) for at, text in labels[::every]]


def every_label(x: Scale, y: float) -> tuple[list[Shape], float]:
    """Return the labels of all the ticks, and how far they reach below one line.

    They are broken into lines where that parts no word, or else turned on their side.
    """
    room = (x.end - x.start) / (len(x.ticks) - 1) - 4
    labels = list(zip(map(x, x.ticks), x.labels, strict=True))
    if any(text_width(word, 11) > room for label in x.labels for word in _WORD.findall(label)):
        turned = [Text(at, y - 6, text, "end", 11, MUTED, vertical=True) for at, text in labels]
        return [*turned], max(text_width(label, 11) for label in x.labels) - 8
    texts = [
        Text(at, y + 13 * i, line, "middle", 11, MUTED)
        for at, label in labels
        for i, line in enumerate(wrap(label, room, 11))
    ]
    return [*texts], max(text.y for text in texts) - y


def both_axes(
    x: Scale,
    y: Scale,
    x_label: str,
    y_label: str,
    below: Sequence[Shape] | None = None,
    depth: float = 0,
) -> list[Shape]:
    """Return the grid, ticks and labels of a plot. The label of y stands at the left edge.

    ``below`` and ``depth``, from :func:`every_label`, take the place of the ticks of x.
    """
    shapes: list[Shape] = []
    left, right = x.start - x.margin, x.end + x.margin
    for tick in y.ticks:
        shapes.append(Line([(left, y(tick)), (right, y(tick))], GRID))
        shapes.append(Text(left - 8, y(tick), _tick_label(y, tick), "end", 11, MUTED))
    shapes.append(Text(11, (y.start + y.end) / 2, y_label, "middle", vertical=True))
    shapes.append(Text((x.start + x.end) / 2, y.start + depth + 30, x_label, "middle"))
    shapes += [Line([(x(tick), y.end), (x(tick), y.start)], GRID) for tick in x.ticks]
    shapes += below or x_ticks(x, y.start + 12)
    return [*shapes, Line([(left, y.start), (right, y.start)], FAINT)]


def points(x: Scale, y: Scale, xs: Any, ys: Any) -> list[Point]:
    """Return the pixels of these values."""
    across, down = x(np.asarray(xs, dtype=float)), y(np.asarray(ys, dtype=float))
    return list(zip(across.tolist(), down.tolist(), strict=True))


def wrap(text: str, width: float, size: float = 12, bold: bool = False) -> list[str]:
    """Break text into lines that fit a width in pixels, if possible after a space or sign."""
    lines = [""]
    for part in _WORD.findall(visible(text)):
        for piece in [part] if text_width(part, size, bold) <= width else part:
            if lines[-1] and text_width(lines[-1] + piece, size, bold) > width:
                lines.append("")
            lines[-1] += piece
    return lines


def legend(
    entries: Sequence[tuple[str, Swatch]], left: float, top: float, right: float
) -> tuple[list[Shape], float]:
    """Return a swatch of each line or mark beside its name, and the y below the legend."""
    shapes: list[Shape] = []
    y = top
    for name, swatch in entries:
        for shape in swatch if isinstance(swatch, list) else [swatch]:
            if isinstance(shape, Line):
                shapes.append(shape._replace(points=[(left, y), (left + 26, y)], name=""))
            else:
                shapes.append(shape._replace(points=[(left + 13, y)]))
        for line in wrap(name, right - left - 33, 11.5):
            shapes.append(Text(left + 33, y, line, size=11.5))
            y += _LEGEND_ROW
    return shapes, y


def heading(title: str, left: float, right: float) -> tuple[list[Shape], float]:
    """Return a title at the top of a drawing, and the y below it."""
    lines = wrap(title, right - left, 12.5, bold=True)
    shapes: list[Shape] = [
        Text(left, 12 + 16 * i, line, size=12.5, bold=True) for i, line in enumerate(lines)
    ]
    return shapes, 16 + 16 * len(lines)


def for_any_screen(name: str, caption: str, layout: Callable[[bool], Layout]) -> Drawing:
    """Lay a figure out twice: for a wide screen, and for a phone."""
    return Drawing(name, caption, *layout(False), narrow=Drawing(name, caption, *layout(True)))


def centred_lines(
    x: float, y: float, lines: Sequence[str], anchor: str, bold: bool = False
) -> list[Text]:
    """Return lines of text, centred on ``y``."""
    top = y - TEXT_LINE * (len(lines) - 1) / 2
    return [Text(x, top + TEXT_LINE * i, line, anchor, bold=bold) for i, line in enumerate(lines)]


def wrapped_names(names: Sequence[str], narrow: bool = False) -> tuple[list[list[str]], float]:
    """Return the lines of each name, and the width of the widest line."""
    labels = [wrap(name, _WIDEST_NARROW_LABEL if narrow else _WIDEST_LABEL) for name in names]
    return labels, max((text_width(line) for lines in labels for line in lines), default=0)
