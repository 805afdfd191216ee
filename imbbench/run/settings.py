"""The settings of a run, checked."""

from dataclasses import dataclass
from numbers import Integral, Real

from imbbench.errors import InputError
from imbbench.method.encoding import check_scale

_RANGES = {"folds": (2, 1000), "repeats": (1, 1000), "seed": (0, 2**32 - 1), "jobs": (0, 1024)}


@dataclass(frozen=True)
class Settings:
    """The first five decide the results. The rest decide only where and how long they may run."""

    folds: int = 10
    repeats: int = 1
    seed: int = 0
    scale: str = "standard"
    sanity: bool = False
    jobs: int | None = None
    timeout: float = 3600.0
    scheduler: str | None = None

    def __post_init__(self) -> None:
        for name, (low, high) in _RANGES.items():
            value = getattr(self, name)
            if name == "jobs" and value is None:
                continue
            if (
                isinstance(value, bool)
                or not isinstance(value, Integral)
                or not low <= int(value) <= high
            ):
                raise InputError(f"{name} is {value!r}. Give a whole number from {low} to {high}.")
            object.__setattr__(self, name, int(value))
        check_scale(self.scale)
        if not (isinstance(self.timeout, Real) and self.timeout > 0):
            raise InputError(f"timeout is {self.timeout!r}. Give seconds above 0, or inf for none.")
        if self.scheduler is not None and self.jobs is not None:
            raise InputError("A cluster has its own workers. Leave out --jobs or --scheduler.")
