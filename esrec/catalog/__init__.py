"""Change the catalogue: match and merge records, apply overrides, link versions and work out PageRank."""
