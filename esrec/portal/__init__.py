"""Personalise the searches that a portal already makes, on the index that it already has."""
