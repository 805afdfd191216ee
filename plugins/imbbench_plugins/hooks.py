"""Registers the built-in methods and metrics, through the hooks that any plugin uses."""

from typing import Any

from imbbench import hookimpl
from imbbench_plugins.metrics import METRICS


@hookimpl
def imbbench_metrics() -> dict[str, Any]:
    return METRICS
