"""Digests of all that predictions depend on, so that stale ones are never reused."""

import hashlib
import io
import pickle
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from importlib.metadata import PackageNotFoundError, packages_distributions, version
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

from imbbench.method.design import Method
from imbbench.method.estimator import MethodEstimator
from imbbench.method.metric import Metric
from imbbench.modules import Sources, is_users, sources_of

NUMERICAL_LIBRARIES = ("numpy", "scipy", "scikit-learn", "imbalanced-learn")

# Set by Python or scikit-learn, and no part of what a class does.
_BOOKKEEPING = {"__dict__", "__weakref__", "__doc__", "__slotnames__", "__annotations__"}
_BOOKKEEPING |= {"__firstlineno__", "_abc_impl"}


class Fingerprints:
    """Digests of methods and metrics. ``sources`` gathers the files and libraries behind them."""

    def __init__(self) -> None:
        self.sources = Sources()
        self._modules: dict[str, str] = {}

    def of_method(self, method: Method) -> str:
        steps = [
            (step.entry.kind, step.entry.thing, [setting.params for setting in step.settings])
            for step in method.steps()
        ]
        return self._digest((_engine(), steps, list(method.routes)))

    def of_metric(self, metric: Metric) -> str:
        return self._digest((metric.entry.thing, dict(metric.params), metric.lower_is_better))

    def versions(self) -> dict[str, str]:
        """Return the versions of the libraries that the digested code imports."""
        names = (*NUMERICAL_LIBRARIES, *sorted(self.sources.libraries))
        return {name: library_version(name) for name in names}

    def _digest(self, value: object, within: tuple[int, ...] = ()) -> str:
        buffer = io.BytesIO()
        pickler = _Describer(buffer, protocol=5)
        pickler.describe = lambda part: self._describe(part, within)
        # Without the memo, equal values give equal bytes, whether or not they are one object.
        pickler.fast = True
        pickler.dump(value)
        return hashlib.sha256(buffer.getbuffer()).hexdigest()

    def _describe(self, part: Any, within: tuple[int, ...]) -> str | None:
        """Stand in for what pickle would write by name only, or in no fixed order."""
        if type(part) in (set, frozenset):
            return str(sorted(self._digest(item, within) for item in part))
        if isinstance(part, MethodEstimator):
            method = part.resolve()
            return f"{part.get_params()}{self.of_method(method)}{self.of_metric(method.metric)}"
        if isinstance(part, ModuleType):
            return self._module(part.__name__)
        if isinstance(part, CodeType):
            return self._digest((part.co_code, part.co_names, part.co_consts), within)
        if not isinstance(part, type | FunctionType):
            return None
        module = part.__module__ or ""
        name = f"{self._module(module)}:{part.__qualname__}"
        file = getattr(sys.modules.get(module), "__file__", None)
        # The user's code is read as it is loaded too: a notebook has no file, and a file may have
        # changed since it was imported.
        users = module == "__main__" or (file and is_users(module, Path(file)))
        if id(part) in within or not (users or "<" in part.__qualname__):
            return name
        pieces = _pieces(part) if users else _closure(part)
        return name + str([self._loosely(piece, (*within, id(part))) for piece in pieces])

    def _loosely(self, value: object, within: tuple[int, ...]) -> str:
        try:
            return self._digest(value, within)
        except Exception:
            # A lock, a handle or the like, which holds nothing to compare.
            return type(value).__qualname__

    def _module(self, name: str) -> str:
        if name not in self._modules:
            sources = Sources() if name == "__main__" else sources_of(name)
            self.sources.files |= sources.files
            self.sources.libraries |= sources.libraries
            digest = hashlib.sha256(name.encode())
            for _, file in sorted(sources.files.items()):
                digest.update(hashlib.sha256(file.read_bytes()).digest())
            for library in sorted(sources.libraries):
                digest.update(f"{library}{library_version(library)}".encode())
            self._modules[name] = digest.hexdigest()
        return self._modules[name]


class _Describer(pickle.Pickler):
    describe: Any

    def persistent_id(self, part: Any) -> Any:
        return self.describe(part)


def _pieces(code: type | FunctionType) -> Iterator[object]:
    """Yield what a class or function is made of, and the globals that it names."""
    if isinstance(code, type):
        yield code.__bases__
        for name, member in vars(code).items():
            if name not in _BOOKKEEPING:
                yield name
                parts = ("__func__", "fget", "func", "fn")
                yield next((getattr(member, p) for p in parts if hasattr(member, p)), member)
        return
    yield from (code.__code__, code.__defaults__, code.__kwdefaults__, *_closure(code))
    yield from (code.__globals__.get(name) for name in sorted(_names(code.__code__)))


def _closure(code: type | FunctionType) -> Iterator[object]:
    for cell in getattr(code, "__closure__", None) or ():
        with suppress(ValueError):
            yield cell.cell_contents


def _names(code: CodeType) -> set[str]:
    inner = (_names(part) for part in code.co_consts if isinstance(part, CodeType))
    return {name for name in code.co_names if not name.startswith("__")}.union(*inner)


@cache
def library_version(name: str) -> str:
    """Return the version of a distribution, or of those that provide a top-level module."""
    try:
        return version(name)
    except PackageNotFoundError:
        return " ".join(map(version, sorted(_providers().get(name, ()))))


_providers = cache(packages_distributions)


@cache
def _engine() -> str:
    """Digest the core's own part in a prediction, and the libraries that it stands on."""
    core = Path(__file__).parents[1]
    files = [*sorted(core.glob("method/*.py")), core / "data/splits.py", core / "run/job.py"]
    versions = str([library_version(name) for name in NUMERICAL_LIBRARIES]).encode()
    return hashlib.sha256(b"".join([versions, *map(Path.read_bytes, files)])).hexdigest()
