"""A file of each type as rows."""
