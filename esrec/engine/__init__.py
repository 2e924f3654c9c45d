"""All that knows the engine's protocol."""
