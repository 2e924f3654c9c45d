"""Pure NumPy: no network, files or clock."""
