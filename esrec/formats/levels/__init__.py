"""Read tables of venue, author and affiliation levels, and look articles up in them."""
