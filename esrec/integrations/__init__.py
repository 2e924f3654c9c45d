"""Drop esrec into the frameworks that portals are built on."""
