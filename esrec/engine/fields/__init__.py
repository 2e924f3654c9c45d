"""What the fields of an index hold."""
