"""Measure speed, memory and relevance. docs/figures.md has the commands and the current results."""
