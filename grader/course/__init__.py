"""A course folder: its settings, roster, assignments and secret."""
