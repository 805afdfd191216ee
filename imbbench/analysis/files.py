"""Writing results, so that a reader never finds half a file."""

import re
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from imbbench.errors import InputError
from imbbench.registry import Registry

_TABLES = (
    *("leaderboard", "scores", "fold_scores", "pairwise", "bayesian", "omnibus", "breakdown"),
    *("sanity", "failures", "predictions", "datasets", "timings", "choices", "routes"),
    "class_counts",
)
# What a spreadsheet would evaluate. The lone + - = of a verdict is text to it already, and a label
# such as -1 is a number.
FORMULA = re.compile(r"(?![+-][0-9]+(\.[0-9]+)?\Z)(\s*[=+\-@].|[\t\r])", re.DOTALL)


def to_csv(table: pd.DataFrame) -> str:
    """Return a table at full precision, with an apostrophe before text that reads as a formula."""
    safe = table.copy()
    for name in table.select_dtypes(exclude=["number", "bool"]):
        safe[name] = table[name].map(_as_text)
    return safe.rename(columns=_as_text).to_csv(index=False, lineterminator="\n")


def _as_text(value: object) -> object:
    if isinstance(value, tuple):
        value = ", ".join(map(str, value))
    return f"'{value}" if isinstance(value, str) and FORMULA.match(value) else value


def write(result: object, path: Path, registry: Registry) -> Path:
    atomically(path, partial(writer_for(path, registry), result))
    return path


def writer_for(path: Path, registry: Registry) -> Callable[[object, Path], object]:
    """Return the reporter, or the table's writer, whose name is the longest end of the file's."""
    writers = {f"{name}.csv": partial(_write_table, name) for name in _TABLES}
    reporters = {entry.name.lower(): entry.name for entry in registry.entries("reporter")}
    ends = [end for end in (*reporters, *writers) if path.name.lower().endswith(end)]
    if not ends:
        known = ", ".join(sorted({*reporters, *writers}))
        raise InputError(
            " ".join(
                [
                    f"Nothing writes '{path.name}'. End the name in one of: {known}.",
                    *registry.problems,
                ]
            )
        )
    end = max(ends, key=len)
    return registry.get(reporters[end], "reporter").thing if end in reporters else writers[end]


def _write_table(name: str, result: object, path: Path) -> None:
    path.write_bytes(to_csv(getattr(result, name)()).encode())


def atomically(path: Path, fill: Callable[[Path], object]) -> None:
    """Have ``fill`` write a file of the same name elsewhere, and move what it made into place."""
    if path.is_dir():
        raise InputError(f"'{path}' is a folder. Give the name of a file to write.")
    path.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".writing-", dir=path.parent) as folder:
        fill(Path(folder, path.name))
        for made in list(Path(folder).iterdir()):
            made.replace(path.parent / made.name)
