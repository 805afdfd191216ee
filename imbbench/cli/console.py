"""Printing to a terminal, where users' text must stay text."""

import re
import sys

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def printable(text: object) -> str:
    """Spell out the control characters that a terminal would act on."""
    return _CONTROL.sub(lambda match: repr(match[0])[1:-1], str(text))


def say(text: str) -> None:
    """Print progress, a notice or an error. Results go to stdout instead."""
    print(printable(text), file=sys.stderr)
