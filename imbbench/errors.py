"""What imbbench says when input is wrong or worth a second look."""

from collections.abc import Iterable
from difflib import get_close_matches

_MOST_LISTED = 20


class InputError(ValueError):
    """Input that cannot be used. The message names the cause and the remedy."""


class Notice(UserWarning):
    """Something the user should know. A plugin gives one with ``warnings.warn(text, Notice)``."""


def explain(error: BaseException) -> str:
    """Return an exception as one line."""
    return " ".join(f"{type(error).__name__}: {error}".split()).removesuffix(":")


def suggest(name: str, known: Iterable[str]) -> str:
    """Return a sentence with the known name nearest to ``name``, or else the known names."""
    by_lower = {option.lower(): option for option in known}
    if nearest := get_close_matches(name.lower(), by_lower, n=1):
        return f"Did you mean '{by_lower[nearest[0]]}'?"
    if not by_lower:
        return "There are none to choose from."
    options = list(by_lower.values())
    more = f" and {len(options) - _MOST_LISTED} more" if len(options) > _MOST_LISTED else ""
    return f"Choose from: {', '.join(options[:_MOST_LISTED])}{more}."
