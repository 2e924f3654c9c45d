"""Talk to the search engine. This package holds all that knows its protocol."""
