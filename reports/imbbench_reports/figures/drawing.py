"""A figure as plain shapes in pixels, with y downwards. One layout serves every format."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from html import escape
from itertools import pairwise
from typing import NamedTuple

from markupsafe import Markup

from imbbench.text import visible

Point = tuple[float, float]

INK = "#1c2430"
MUTED = "#5b6676"
FAINT = "#c3c9d2"
GRID = "#e8ebef"
# Okabe and Ito's colours, which the colour-blind can tell apart. Each goes with a dash or a shape.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#b8578f", "#b87f00")
DASHES: tuple[tuple[float, ...], ...] = ((), (7, 3), (2, 2.5), (8, 3, 2, 3), (4, 4))
# The corners of each marker, at a radius of about 1. A circle has none.
SHAPES: dict[str, tuple[Point, ...]] = {
    "circle": (),
    "triangle": ((0, -1.3), (1.2, 0.9), (-1.2, 0.9)),
    "square": ((-0.9, -0.9), (0.9, -0.9), (0.9, 0.9), (-0.9, 0.9)),
    "diamond": ((0, -1.3), (1.3, 0), (0, 1.3), (-1.3, 0)),
    "wedge": ((0, 1.3), (1.2, -0.9), (-1.2, -0.9)),
    "arrow": ((1.3, 0), (-0.9, 1.2), (-0.9, -1.2)),
}


class Line(NamedTuple):
    """A line through points. ``name`` is shown when the pointer is over it."""

    points: Sequence[Point]
    colour: str = INK
    width: float = 1.0
    dash: tuple[float, ...] = ()
    name: str = ""


class Marks(NamedTuple):
    """The same marker at each point. ``shape`` is a key of ``SHAPES``."""

    points: Sequence[Point]
    colour: str = INK
    shape: str = "circle"
    radius: float = 3.5
    hollow: bool = False


class Text(NamedTuple):
    """One line of text, centred on ``y``. ``anchor`` is start, middle or end."""

    x: float
    y: float
    text: str
    anchor: str = "start"
    size: float = 12
    colour: str = INK
    bold: bool = False
    vertical: bool = False


Shape = Line | Marks | Text


@dataclass(frozen=True)
class Drawing:
    """Shapes in the order they are painted. ``name`` names the saved file.

    A wide drawing has a ``narrow`` one that a phone shows in its place.
    """

    name: str
    caption: str
    width: float
    height: float
    shapes: Sequence[Shape] = field(repr=False)
    narrow: "Drawing | None" = None


def tile(name: str, drawings: Sequence[Drawing], columns: int = 3) -> Drawing:
    """Return one drawing that has these in a grid, with the caption of the first."""
    width = max(drawing.width for drawing in drawings)
    height = max(drawing.height for drawing in drawings)
    shapes = [
        _moved(shape, i % columns * width, i // columns * height)
        for i, drawing in enumerate(drawings)
        for shape in drawing.shapes
    ]
    rows = -(-len(drawings) // columns)
    across = min(columns, len(drawings))
    return Drawing(name, drawings[0].caption, across * width, rows * height, shapes)


def _moved(shape: Shape, dx: float, dy: float) -> Shape:
    if isinstance(shape, Text):
        return shape._replace(x=shape.x + dx, y=shape.y + dy)
    return shape._replace(points=[(x + dx, y + dy) for x, y in shape.points])


def to_svg(drawing: Drawing) -> Markup:
    """Return an ``svg`` element that is valid both in a page and as a file."""
    width, height = round(drawing.width), round(drawing.height)
    body = "".join(map(_svg, drawing.shapes))
    return Markup(
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" width="{width}" '
        f'height="{height}" role="img" aria-label="{escape(visible(drawing.caption))}" '
        'font-family="Helvetica, Arial, sans-serif" stroke-linejoin="round">'
        f'<rect width="{width}" height="{height}" fill="#fff"/>{body}</svg>'
    )


def _svg(shape: Shape) -> str:
    if isinstance(shape, Line):
        return _svg_line(shape)
    return _svg_marks(shape) if isinstance(shape, Marks) else _svg_text(shape)


def _svg_line(line: Line) -> str:
    path = " ".join([f"{x:.1f} {y:.1f}" for x, y in line.points]).replace(".0", "")
    style = f' stroke-width="{line.width:g}"' if line.width != 1 else ""
    if line.dash:
        style += f' stroke-dasharray="{" ".join(map(str, line.dash))}"'
    end = f"><title>{escape(visible(line.name))}</title></path>" if line.name else "/>"
    return f'<path d="M{path}" fill="none" stroke="{line.colour}"{style}{end}'


def _svg_marks(marks: Marks) -> str:
    r = marks.radius
    if corners := SHAPES[marks.shape]:
        x0, y0 = corners[0]
        steps = pairwise(corners)
        outline = "".join(f"l{r * (b[0] - a[0]):.1f} {r * (b[1] - a[1]):.1f}" for a, b in steps)
    else:
        x0, y0 = -1, 0
        outline = f"a{r:g} {r:g} 0 1 0 {2 * r:g} 0a{r:g} {r:g} 0 1 0 {-2 * r:g} 0"
    path = "".join(f"M{x + r * x0:.1f} {y + r * y0:.1f}{outline}z" for x, y in marks.points)
    if marks.hollow:
        return f'<path d="{path}" fill="#fff" stroke="{marks.colour}" stroke-width="1.5"/>'
    return f'<path d="{path}" fill="{marks.colour}"/>'


def _svg_text(text: Text) -> str:
    style = f' text-anchor="{text.anchor}"' if text.anchor != "start" else ""
    if text.bold:
        style += ' font-weight="bold"'
    if text.vertical:
        style += f' transform="rotate(-90 {text.x:.0f} {text.y:.0f})"'
    return (
        f'<text x="{text.x:.0f}" y="{text.y + 0.35 * text.size:.0f}" font-size="{text.size:g}" '
        f'fill="{text.colour}"{style}>{escape(visible(text.text))}</text>'
    )
