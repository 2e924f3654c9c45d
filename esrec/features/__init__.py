"""Makes ALVectors from records, stores them in the engine and caches them in memory."""
