"""Measurements, not tests. docs/figures.md has the commands and the current results."""
