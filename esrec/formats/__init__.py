"""Export files to articles, events and ranks, and back."""
