"""`gabarito serve`: the pages and the HTTP API over the hand-in desk."""
