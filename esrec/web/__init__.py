"""Serve the HTTP API, the page and the feeds. They rank through `Recommender`, and keep no state of their own."""
