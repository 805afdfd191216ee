"""What all kinds of plot share: their widths, and the names of their rows."""

from collections.abc import Callable, Sequence

from imbbench_reports.figures.axes import wrap
from imbbench_reports.figures.drawing import Drawing, Shape, Text
from imbbench_reports.figures.fonts import text_width

# The width, the height and the shapes of a Drawing.
Layout = tuple[float, float, list[Shape]]

NARROW = 340
TEXT_LINE = 14
_WIDEST_LABEL = 240
_WIDEST_NARROW_LABEL = 140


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
