"""Work out what the fields of an index hold, and read their values."""
