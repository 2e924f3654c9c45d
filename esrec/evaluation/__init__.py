"""Measures and tunes ranking on events that were held out."""
