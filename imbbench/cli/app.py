"""The ``imbbench`` command.

Each subcommand imports the scientific libraries within its function, so that ``--help`` is quick.
"""

import gc
import io
import sys
from collections.abc import Sequence
from itertools import pairwise
from typing import Annotated

import typer

from imbbench import __version__
from imbbench.cli import comparing, models, plugins
from imbbench.cli.flags import Command, check_command, with_flags
from imbbench.cli.help import CommandHelp, GroupHelp
from imbbench.cli.output import say
from imbbench.errors import InputError, explain, in_command
from imbbench.registry.discovery import Registry

_COMMANDS: dict[str, Command] = {
    "compare": comparing.compare,
    "report": comparing.report,
    "stats": comparing.stats,
    "bundle": comparing.bundle,
    "splits": comparing.splits,
    "fit": models.fit,
    "predict": models.predict,
    "evaluate": models.evaluate,
    "list": plugins.list_registered,
}
_CORE_NAMES = (*_COMMANDS, "plugin")


def start() -> None:
    """Run a command in a process of its own."""
    # Imports and reports make a great many objects and little garbage. Searching them for cycles
    # at the usual pace, and again on exit, takes a fifth of a short run.
    gc.set_threshold(2_000_000)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        main()
    finally:
        gc.freeze()


@in_command()
def main() -> None:
    """Run a command. Bad input ends in one message and exit status 2."""
    try:
        make_app(sys.argv[1:])(prog_name="imbbench")
    except InputError as error:
        say(f"Error: {error}")
    except OSError as error:
        where = f" ({error.filename})" if error.filename else ""
        say(f"Error: {error.strerror or error}{where}. Put that right and run the command again.")
    except MemoryError:
        say("Error: There is not enough memory. Use fewer rows, columns or --jobs.")
    sys.exit(2)


def make_app(words: Sequence[str] = ()) -> typer.Typer:
    """Return the commands. Those of plugins are loaded only if ``words`` may ask for one."""
    app = typer.Typer(
        cls=GroupHelp,
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    )
    app.callback()(_root)
    app.add_typer(plugins.PLUGIN, name="plugin")
    # Reading a command's flags takes time, so where one is named the others are left out.
    is_named = bool(words) and words[0] in _COMMANDS
    for name in words[:1] if is_named else _COMMANDS:
        app.command(name, cls=CommandHelp)(with_flags(_COMMANDS[name]))
    if not words or words[0] not in (*_CORE_NAMES, "--version"):
        for name, command in _commands_of_plugins(words).items():
            app.command(name, cls=CommandHelp)(command)
    return app


def _commands_of_plugins(words: Sequence[str]) -> dict[str, Command]:
    """Return the commands of installed plugins, and of the plugin files that ``words`` name.

    A faulty command stops no other. Faults are printed unless ``words`` ask for a sound command.
    """
    files = [file for word, file in pairwise(words) if word == "--plugin"]
    files += [word.removeprefix("--plugin=") for word in words if word.startswith("--plugin=")]
    registry = Registry(files, strict=False, kinds=["command"])
    commands = {}
    for entry in registry.entries("command"):
        try:
            if entry.name in _CORE_NAMES:
                raise ValueError("imbbench has a command of that name")
            commands[entry.name] = check_command(registry.get(entry.name, "command").thing)
        except Exception as error:
            registry.problems.append(
                f"The command '{entry.name}' of plugin '{entry.plugin}' cannot be used: "
                f"{explain(error)}"
            )
    if not words or words[0] not in commands:
        for problem in registry.problems:
            say(f"Notice: {problem}")
    return commands


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"imbbench {__version__}")
        raise typer.Exit


def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """Find which way of handling class imbalance is best, and whether the difference is real.

    'imbbench COMMAND --help' has a command's options.

    Examples:
    imbbench compare churn.csv --target churned
    imbbench compare core -m model.py:MyClassifier --against field
    """
