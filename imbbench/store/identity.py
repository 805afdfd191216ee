"""What makes two folds the same experiment, whatever code computed them.

A fold's identity is its data, split, training options and method, the metric if that tuned it,
and the costs that either of them reads.
"""

import hashlib
import re
from functools import lru_cache
from typing import Any

import numpy as np

from imbbench.spec.method import MethodSpec, StepSpec, plain
from imbbench.spec.options import TrainingOptions, given_options

_MEMORY_ADDRESS = re.compile(r" at 0x[0-9a-fA-F]+")
_FOLDERS = re.compile(r".*[/\\](?=[^/\\]*\.py:)")


def digest(*parts: Any) -> str:
    """Digest arrays by their contents, and other values by their ``repr``."""
    hasher = hashlib.sha256()
    for part in parts:
        if isinstance(part, np.ndarray):
            hasher.update(f"{part.dtype}{part.shape}".encode())
            hasher.update(np.ascontiguousarray(part).reshape(-1).view(np.uint8).data)
        else:
            hasher.update(f"{part!a},".encode())
    return hasher.hexdigest()[:32]


def step_identity(step: StepSpec) -> str:
    """Digest what a step or metric does, however it was spelt and wherever its file lies."""
    return _step_digest(step.name, step.resolved_text)


@lru_cache(maxsize=1024)  # stored results have each step once for every dataset
def _step_digest(name: str, parameters: str) -> str:
    return digest(_FOLDERS.sub("", name), _MEMORY_ADDRESS.sub("", parameters))


def method_identity(method: MethodSpec) -> str:
    """Digest a method's steps. Its label and the place of its cost strategy do not count."""
    steps = sorted(method.steps, key=lambda step: step.kind == "cost strategy")
    return digest(*map(step_identity, steps))


def training_identity(training: TrainingOptions) -> list[str]:
    """Digest each option that is not at its default, but for the split's own seed and scale."""
    given = given_options(training)
    if training.require:
        given |= {"require": sorted(training.require), "confidence": training.confidence}
    else:
        given.pop("confidence", None)
    return [digest(name, plain(given[name])) for name in sorted(given.keys() - {"seed", "scale"})]
