"""Small parts of sentences."""

from collections.abc import Sequence

TESTS = {
    "wilcoxon": "Wilcoxon signed-rank test",
    "t": "paired t-test",
    "corrected-t": "corrected t-test",
    "nemenyi": "Nemenyi test",
}
CORRECTIONS = {
    "holm": "Holm's correction",
    "hochberg": "Hochberg's correction",
    "benjamini-hochberg": "the Benjamini-Hochberg correction",
}


def counted(n: int, noun: str, plural: str = "") -> str:
    return f"{n:,} {noun if n == 1 else plural or noun + 's'}"


def listed(names: Sequence[str], most: int | None = 8) -> str:
    """Join names as in prose. Past ``most`` the rest are counted."""
    if most is not None and len(names) > most + 1:
        names = [*names[:most], f"{len(names) - most} others"]
    return f"{', '.join(names[:-1])} and {names[-1]}" if len(names) > 1 else "".join(names)


def number(value: float) -> str:
    """Write a score with three decimals, or with three significant digits if it is small."""
    if value and abs(value) < 0.01:
        return f"{value:.3g}"
    return f"{value:,.3f}" if abs(value) < 1000 else f"{value:,.0f}"


def interval(low: float, high: float, alpha: float) -> str:
    return f"{100 * (1 - alpha):.4g}% interval {number(low)} to {number(high)}"
