"""Drop esrec into InvenioRDM, where `ESREC_ENABLED = True` is the whole set-up."""
