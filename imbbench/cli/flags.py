"""A group of optional flags that several commands share."""

import inspect
from collections.abc import Callable, Mapping
from functools import wraps
from typing import Annotated, Any

import typer

Flags = Mapping[str, tuple[Any, str, str]]


def with_flags(command: Callable[..., None], keyword: str, flags: Flags) -> Callable[..., None]:
    """Add ``{name: (type, placeholder, help)}``, and pass those given as one dict, ``keyword``."""

    @wraps(command)
    def run(**arguments: Any) -> None:
        values = {name: arguments.pop(name) for name in flags}
        given = {name: value for name, value in values.items() if value not in (None, [])}
        command(**arguments, **{keyword: given})

    signature = inspect.signature(command, eval_str=True)
    parameters = [p for p in signature.parameters.values() if p.name != keyword]
    for name, (kind, placeholder, text) in flags.items():
        option = typer.Option(f"--{name.replace('_', '-')}", metavar=placeholder, help=text)
        annotation: Any = Annotated[kind | None, option]
        keyword_only = inspect.Parameter.KEYWORD_ONLY
        parameters.append(
            inspect.Parameter(name, keyword_only, default=None, annotation=annotation)
        )
    run.__signature__ = signature.replace(parameters=parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {p.name: p.annotation for p in parameters}
    return run
