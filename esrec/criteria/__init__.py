"""What candidates are ranked by, a file each."""
