"""Cost weights from a function that ``imbbench weights`` fitted, and the file that holds it."""

import json
import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from imbbench_plugins import checks
from imbbench_plugins.checks import Labels
from imbbench_plugins.costs.forms import PRINTED, Range, evaluate, flaw
from imbbench_plugins.costs.lu import clamp, imbalance

FORMAT = "imbbench-weights"
FORMAT_VERSION = 1
DEFAULT_FILE = "imbbench-weights/weights.json"


def fitted(y: Labels, w: float = 0.5, file: Any = DEFAULT_FILE, form: str | None = None) -> float:
    """The ratio from a function fitted by 'imbbench weights': the best one, or the form named."""
    w, p = clamp("w", w, file["w_range"]), clamp("p", imbalance(y), file["p_range"])
    name = form or file["best"]
    return float(evaluate(name, file["coefficients"][name], 1 - w, p))


def read_file(w: float = 0.5, file: Any = DEFAULT_FILE, form: str | None = None) -> dict[str, Any]:
    """Put the file's content in place of its name, so that workers and the store see it."""
    checks.number("w", w, 0, 1, ends=True)
    try:
        content = json.loads(Path(str(file)).expanduser().read_bytes())
        if content["format"] != FORMAT:
            raise ValueError
        version = content["format_version"]
        if version == FORMAT_VERSION:
            held = {key: content[key] for key in ("w_range", "p_range", "best", "coefficients")}
            _check(held)
    except OSError as error:
        raise ValueError(f"'{file}' cannot be read. Make it with 'imbbench weights'") from error
    except (AttributeError, KeyError, OverflowError, TypeError, ValueError) as error:
        raise ValueError(f"'{file}' is not a file that 'imbbench weights' wrote") from error
    if version != FORMAT_VERSION:
        raise ValueError(f"'{file}' has a format that this imbbench does not know; upgrade it")
    name = form or held["best"]
    checks.one_of("form", name, held["coefficients"])
    if found := flaw(name, held["coefficients"][name], held["w_range"], held["p_range"]):
        raise ValueError(f"{name} in '{file}' {found}. Fit it again with 'imbbench weights'")
    return {"w": w, "file": held, "form": form}


def file_text(
    coefficients: Mapping[str, Sequence[float]],
    best: str,
    w_range: Range,
    p_range: Range,
    origin: Mapping[str, Any],
) -> str:
    """Return what :func:`read_file` reads. ``origin`` tells people how the fit was made."""
    content = {
        "format": FORMAT,
        "format_version": FORMAT_VERSION,
        "origin": origin,
        "w_range": w_range,
        "p_range": p_range,
        "best": best,
        "coefficients": coefficients,
    }
    return json.dumps(content, indent=2) + "\n"


def _check(held: Mapping[str, Any]) -> None:
    (w_low, w_high), (p_low, p_high) = held["w_range"], held["p_range"]
    sound = 0 < w_low <= w_high < 1 and 0 < p_low <= p_high < math.inf
    sound &= held["best"] in held["coefficients"]
    for form, values in held["coefficients"].items():
        sound &= len(values) == len(PRINTED[form]) and all(map(math.isfinite, values))
    if not sound:
        raise ValueError
