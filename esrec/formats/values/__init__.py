"""Turn the cells of a row into clean values."""
