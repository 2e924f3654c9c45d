"""What goes into esrec and what comes out."""
