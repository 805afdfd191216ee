"""Lu's three rational functions of w and p (equations 9 to 11), exactly as printed."""

from collections.abc import Sequence
from typing import Any

import numpy as np

PRINTED = {
    "f1": (1.323, -2.278, 3.047, -1.286, -1.746, 0.998, -0.4, 0.369, -2.606, 2.544, -0.818, 0.482),
    "f2": (1.008, 2.618, 1.743, -0.808, 0.297, 2.327, 4.605, 0.406, 0.699, -2.343, -4.984),
    "f3": (1.279, 0.574, 0.943, -0.152, -0.291, 0.113, 0.154, 0.009, 0.018, -0.062, -0.25),
}


def fraction(form: str, c: Sequence[float], w: Any, p: Any) -> tuple[Any, Any]:
    """Return the numerator and denominator of a form. Its ``w`` is the majority's weight."""
    if form == "f1":
        q = c[11] * np.log(p)
        above = c[0] + c[1] * w + c[2] * w**2 + c[3] * w**3 + c[4] * q + c[5] * q**2
        return above, 1 + c[6] * w + c[7] * w**2 + c[8] * q + c[9] * q**2 + c[10] * q**3
    u, v = (w, np.log(p)) if form == "f2" else (np.log(w), p)
    terms = (u, v, u**2, v**2, u * v)
    above = c[0] + sum(factor * term for factor, term in zip(c[2::2], terms, strict=True))
    return above, 1 + sum(factor * term for factor, term in zip(c[1::2], terms, strict=True))


def evaluate(form: str, c: Sequence[float], w: Any, p: Any) -> Any:
    """Return the cost ratio that a form gives with the coefficients ``c``."""
    above, below = fraction(form, c, w, p)
    return above / below
