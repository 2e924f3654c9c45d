"""Finds a request's candidates in the engine."""
