"""Changes the catalogue: loading, merging, levels, citations and rebuilding."""
