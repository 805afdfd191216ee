"""Registers the built-in methods, metrics and command, through the hooks that any plugin uses.

Every command loads this module, even for ``--help``. The package imports each of its modules only
when a hook first uses it.
"""

from collections.abc import Mapping
from typing import Any

import imbbench_plugins as built_in
from imbbench import hookimpl
from imbbench_plugins.weights.command import weights


@hookimpl
def imbbench_classifiers() -> Mapping[str, Any]:
    return built_in.registered.CLASSIFIERS


@hookimpl
def imbbench_resamplers() -> Mapping[str, Any]:
    return built_in.registered.RESAMPLERS


@hookimpl
def imbbench_cost_strategies() -> Mapping[str, Any]:
    return built_in.registered.STRATEGIES


@hookimpl
def imbbench_transformers() -> Mapping[str, Any]:
    return built_in.registered.TRANSFORMERS


@hookimpl
def imbbench_calibrators() -> Mapping[str, Any]:
    return built_in.registered.CALIBRATORS


@hookimpl
def imbbench_metrics() -> Mapping[str, Any]:
    return built_in.metrics.METRICS


@hookimpl
def imbbench_method_sets() -> Mapping[str, Any]:
    return built_in.method_sets.METHOD_SETS


@hookimpl
def imbbench_commands() -> Mapping[str, Any]:
    return {"weights": weights}
