"""Checks of the parameters that a user sets on a registered thing."""

import inspect
from collections.abc import Collection, Iterable, Mapping
from typing import Any

from imbbench.errors import InputError, suggest
from imbbench.registry import Entry


def check_names(entry: Entry, given: Collection[str], also_known: Iterable[str] = ()) -> None:
    """Refuse a parameter that the thing does not have, and the lack of one that it needs."""
    declared = entry.parameters
    known = [*declared, *also_known]
    for key in given:
        if key not in known and not entry.takes_any_parameter:
            raise InputError(f"'{entry.name}' has no parameter '{key}'. {suggest(key, known)}")
    for key, default in declared.items():
        if default is inspect.Parameter.empty and key not in given:
            raise InputError(f"'{entry.name}' needs '{key}'. Write {entry.name}:{key}=VALUE.")


def check_classes(entry: Entry, params: Mapping[str, Any], n_classes: int) -> None:
    """Refuse a thing, or its parameters, that cannot serve a task with this many classes."""
    if n_classes > 2 and entry.about.binary_only:
        raise InputError(
            f"The {entry.kind} '{entry.name}' is for two classes, and the target has {n_classes}. "
            "Name the positive class or classes with --positive."
        )
    try:
        if entry.about.check:
            entry.about.check(n_classes, **params)
    except (TypeError, ValueError) as error:
        raise InputError(f"For the {entry.kind} '{entry.name}', {error}.") from error
