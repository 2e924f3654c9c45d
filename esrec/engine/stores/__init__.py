"""Read and write what esrec keeps in the engine, with one store for each index."""
