"""Tables of venue, author and affiliation levels."""
