"""Cost weights from a function that ``imbbench weights`` fitted, and the file that holds it."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from imbbench_plugins import checks
from imbbench_plugins.checks import Labels
from imbbench_plugins.costs.forms import PRINTED, evaluate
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
        version = content["format_version"] if content["format"] == FORMAT else None
        if version == FORMAT_VERSION:
            held = {key: content[key] for key in ("w_range", "p_range", "best", "coefficients")}
            _check(held["coefficients"], [*held["w_range"], *held["p_range"]])
    except OSError as error:
        raise ValueError(f"'{file}' cannot be read. Make it with 'imbbench weights'") from error
    except (KeyError, TypeError, ValueError) as error:
        raise ValueError(f"'{file}' is not a file that 'imbbench weights' wrote") from error
    if version != FORMAT_VERSION:
        raise ValueError(f"'{file}' has a format that this imbbench does not know; upgrade it")
    checks.one_of("form", form or held["best"], held["coefficients"])
    return {"w": w, "file": held, "form": form}


def _check(coefficients: dict[str, Sequence[float]], bounds: Sequence[float]) -> None:
    w_low, w_high, p_low, p_high = bounds
    sound = 0 < w_low <= w_high < 1 and 0 < p_low <= p_high
    for form, values in dict(coefficients).items():
        sound &= len([float(value) for value in values]) == len(PRINTED[form])
    if not sound:
        raise ValueError
