"""The bodies from which esrec creates its indices."""
