"""The flags that shape the significance tests, shared by every command that prints them."""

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

# A decorator: the command gets the flags that were given as ``analysis_options``.
with_analysis_options = with_flags("analysis_options", _FLAGS)
