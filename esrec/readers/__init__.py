"""What readers did, and what is learned from it."""
