"""Score, order and explain candidates. This is pure NumPy, with no network, files or clock."""
