"""Fill the catalogue from OAI-PMH repositories and from OpenAlex."""
