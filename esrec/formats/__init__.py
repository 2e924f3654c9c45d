"""Read articles, events and tables of levels from export files, and write articles back."""
