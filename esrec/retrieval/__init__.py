"""Find a request's candidates in the engine."""
