"""A group of optional flags that several commands share."""

import inspect
from collections.abc import Callable, Mapping
from functools import wraps
from typing import Annotated, Any

import typer

Command = Callable[..., None]
Flags = Mapping[str, tuple[Any, str, str]]


def with_flags(keyword: str, flags: Flags) -> Callable[[Command], Command]:
    """Add ``{name: (type, placeholder, help)}``, and pass those given as one dict, ``keyword``."""

    def decorate(command: Command) -> Command:
        @wraps(command)
        def run(**arguments: Any) -> None:
            values = {name: arguments.pop(name) for name in flags}
            given = {name: value for name, value in values.items() if value not in (None, [])}
            command(**arguments, **{keyword: given})

        signature = inspect.signature(command, eval_str=True)
        parameters = [p for p in signature.parameters.values() if p.name != keyword]
        parameters += [_parameter(name, *flag) for name, flag in flags.items()]
        run.__signature__ = signature.replace(parameters=parameters)  # type: ignore[attr-defined]
        run.__annotations__ = {p.name: p.annotation for p in parameters}
        return run

    return decorate


def _parameter(name: str, kind: Any, placeholder: str, text: str) -> inspect.Parameter:
    option = typer.Option(f"--{name.replace('_', '-')}", metavar=placeholder, help=text)
    annotation = Annotated[kind | None, option]
    return inspect.Parameter(
        name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation
    )
