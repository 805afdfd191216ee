"""Classifiers, a file for each algorithm."""
