"""The layout of each kind of figure, from plain numbers."""
