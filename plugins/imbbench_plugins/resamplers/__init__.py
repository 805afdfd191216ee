"""Resamplers, on imbalanced-learn."""
