"""The cells of a row as clean values."""
