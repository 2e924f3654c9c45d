"""Measure and tune ranking on events that were held out."""
