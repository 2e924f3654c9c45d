"""Turns text into vectors, on this machine."""
