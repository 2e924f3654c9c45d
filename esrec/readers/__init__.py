"""Record what readers did, and learn their profiles from it."""
