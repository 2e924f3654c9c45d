"""What esrec reads from and keeps in the engine, an index each."""
