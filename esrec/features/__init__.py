"""Make ALVectors from records, store them in the engine and cache them in memory."""
