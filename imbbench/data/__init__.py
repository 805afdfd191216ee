"""Datasets: reading, checking, splitting and measuring them."""
