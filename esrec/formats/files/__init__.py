"""Read each type of file as rows."""
