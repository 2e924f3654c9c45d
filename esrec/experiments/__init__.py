"""Compare two rankings on real visitors."""
