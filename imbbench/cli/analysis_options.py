"""The flags that shape the significance tests, shared by every command that prints them."""

from collections.abc import Callable

from imbbench.cli.flags import Flags, with_flags

# Keyword of Options: its type, its placeholder and its help.
_FLAGS: Flags = {
    "control": (str, "METHOD", "Test this method against each other one, not all pairs."),
    "alpha": (float, "LEVEL", "The significance level. Default: 0.05."),
    "test": (str, "NAME", "The test across datasets: wilcoxon (default) or t."),
    "correction": (str, "NAME", "holm (default), hochberg, benjamini-hochberg or nemenyi."),
    "rope": (float, "WIDTH", "The largest difference that does not matter. Default: 0.01."),
    "zeros": (str, "RULE", "What Wilcoxon's test does with ties: split (default) or drop."),
}


def with_analysis_options(command: Callable[..., None]) -> Callable[..., None]:
    """Add the flags to a command, which gets those that were given as ``analysis_options``."""
    return with_flags(command, "analysis_options", _FLAGS)
