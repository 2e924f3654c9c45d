"""Turn text into vectors, on this machine."""
