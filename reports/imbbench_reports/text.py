"""Words and signs that the reports share."""

from imbbench.text import markdown as markdown

MISSING = "\N{EN DASH}"
MINUS = "\N{MINUS SIGN}"
DIFFICULTY = {
    "imbalance_ratio": "Imbalance ratio",
    "safe": "Safe",
    "borderline": "Borderline",
    "rare": "Rare",
    "outlier": "Outlier",
    "noise": "Noise",
    "small_disjuncts": "Small disjuncts",
    "overlap": "Overlap",
    "fisher_ratio": "Fisher's ratio",
}
CONDITIONS = {
    "noise": "Label noise in training",
    "ratio": "Imbalance ratio in training",
    "size": "Training size",
}


def p_value(p: float) -> str:
    """Write a p-value to three decimals."""
    return "<0.001" if p < 0.001 else f"{p:.3f}"
