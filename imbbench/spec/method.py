"""What a method or a metric is, as data that a store can keep."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from functools import cached_property
from typing import Any


@dataclass(frozen=True)
class StepSpec:
    """One step of a method, or a metric.

    ``values`` is what the user set: for each parameter one value, or several to choose from. The
    rest is filled in once the name is looked up: the step's ``kind``, the parameters that are
    ``fixed``, and the ``grid`` that is tuned. Those two include what the plugin describes.
    A range is one value, its text, as in ``0.1..10``.
    """

    name: str
    values: Mapping[str, tuple[Any, ...]] = field(default_factory=dict)
    kind: str = ""
    fixed: Mapping[str, Any] = field(default_factory=dict)
    grid: Mapping[str, tuple[Any, ...]] = field(default_factory=dict)

    @property
    def text(self) -> str:
        """The step as it would be typed."""
        settings = (f"{key}={format_values(values)}" for key, values in self.values.items())
        return ":".join([self.name, *settings])

    @cached_property
    def resolved_text(self) -> str:
        """``fixed`` and ``grid`` as JSON, which is the same however they were typed."""
        return json.dumps(plain([self.fixed, self.grid]), sort_keys=True)

    @classmethod
    def from_data(cls, data: Mapping[str, Any]) -> "StepSpec":
        return cls(**{key: _frozen(value) for key, value in data.items()})


@dataclass(frozen=True)
class MethodSpec:
    """A method's label and steps. An estimator object is not ``typeable``: no text names it."""

    label: str
    steps: tuple[StepSpec, ...]
    typeable: bool = True
    tuned_for: str = ""
    """The label of the metric that chooses among its candidates."""
    search: int = 0
    """The most candidates that are drawn at random, or 0 if its whole grid is tried."""
    designs: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    """The braced texts that made it, each with its level of each factor."""

    @property
    def design(self) -> str:
        """The first of its designs, or nothing."""
        return next(iter(self.designs), "")

    @property
    def levels(self) -> dict[str, str]:
        """Its level of each factor. No two designs of a comparison share a factor's name."""
        return {name: level for levels in self.designs.values() for name, level in levels.items()}

    @property
    def text(self) -> str:
        """The method as ``-m`` takes it, or nothing for an estimator object."""
        return "+".join(step.text for step in self.steps) if self.typeable else ""

    def to_data(self) -> dict[str, Any]:
        return dict(plain(asdict(self)))


def format_value(value: Any) -> str:
    """Write a parameter value as it would be typed."""
    if isinstance(value, list | tuple):
        return f"[{format_values(value)}]"
    return str(value).lower() if value is None or isinstance(value, bool) else str(value)


def format_values(values: Any) -> str:
    """Write the values that a parameter may take, as in ``0.1,1,10``."""
    return ",".join(map(format_value, values))


def plain(value: Any) -> Any:
    """Return a value as JSON holds it. What JSON cannot hold becomes its ``repr``."""
    value = value.tolist() if hasattr(value, "tolist") and not isinstance(value, type) else value
    if isinstance(value, Mapping):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    return value if value is None or isinstance(value, bool | int | float | str) else repr(value)


def _frozen(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {key: _frozen(item) for key, item in value.items()}
    return tuple(map(_frozen, value)) if isinstance(value, list) else value
