"""Drawings as PDF and PNG, through matplotlib."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import matplotlib as mpl
from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.transforms import Affine2D, Transform

from imbbench.text import visible
from imbbench_reports.figures.drawing import SHAPES, Drawing, Line, Marks, Text

_POINTS_A_PIXEL = 0.75
# DejaVu Sans, the one font that matplotlib always has, is wider than the page's.
_FONT_SCALE = 0.9
_ALIGNMENT = {"start": "left", "middle": "center", "end": "right"}
_STYLE: Any = {"pdf.fonttype": 42, "font.family": "DejaVu Sans", "savefig.bbox": "standard"}
_DOTS_AN_INCH, _MOST_DOTS = 300, 8000


def write_pdf(drawings: Iterable[Drawing], path: Path) -> None:
    """Write a page for each drawing, with TrueType fonts, which journals ask for."""
    with mpl.rc_context(_STYLE), PdfPages(path, metadata={"CreationDate": None}) as pages:
        for drawing in drawings:
            pages.savefig(to_figure(drawing))


def write_png(drawing: Drawing, path: Path) -> None:
    """Write at 300 dots an inch, or fewer if the picture would be too large to open."""
    inches = max(drawing.width, drawing.height) / 96
    with mpl.rc_context(_STYLE):
        to_figure(drawing).savefig(path, format="png", dpi=min(_DOTS_AN_INCH, _MOST_DOTS / inches))


def to_figure(drawing: Drawing) -> Figure:
    """Return a matplotlib figure with the same shapes, at 96 pixels an inch."""
    figure = Figure(figsize=(drawing.width / 96, drawing.height / 96), facecolor="white")
    flip = Affine2D().scale(1 / drawing.width, -1 / drawing.height).translate(0, 1)
    pixels = flip + figure.transFigure
    for shape in drawing.shapes:
        if isinstance(shape, Text):
            _add_text(figure, shape, pixels)
        elif shape.points:
            line = _line(shape) if isinstance(shape, Line) else _marks(shape)
            line.set_data(*zip(*shape.points, strict=True))
            line.set_transform(pixels)
            figure.add_artist(line)
    return figure


def _add_text(figure: Figure, text: Text, pixels: Transform) -> None:
    drop = 0.35 * text.size
    figure.text(
        text.x + drop * text.vertical,
        text.y + drop * (not text.vertical),
        visible(text.text),
        transform=pixels,
        fontsize=text.size * _POINTS_A_PIXEL * _FONT_SCALE,
        fontweight="bold" if text.bold else "normal",
        color=text.colour,
        ha=_ALIGNMENT[text.anchor],
        rotation=90 * text.vertical,
        rotation_mode="anchor",
        parse_math=False,
        usetex=False,
    )


def _line(line: Line) -> Line2D:
    # matplotlib measures dashes in line widths.
    dashes = (0, [length / line.width for length in line.dash]) if line.dash else None
    width = line.width * _POINTS_A_PIXEL
    return Line2D(
        [], [], linewidth=width, linestyle=dashes, color=line.colour, solid_capstyle="butt"
    )


def _marks(marks: Marks) -> Line2D:
    corners = [(x, -y) for x, y in SHAPES[marks.shape]]
    marker: Any = [*corners, corners[0]] if corners else "o"
    reach = max((abs(value) for corner in corners for value in corner), default=1)
    return Line2D(
        [],
        [],
        linestyle="none",
        marker=marker,
        markersize=2 * marks.radius * reach * _POINTS_A_PIXEL,
        markerfacecolor="white" if marks.hollow else marks.colour,
        markeredgecolor=marks.colour,
        markeredgewidth=1.5 * _POINTS_A_PIXEL * marks.hollow,
    )
