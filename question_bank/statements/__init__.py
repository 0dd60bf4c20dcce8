"""The shipped statements. `<topic>.toml` holds the text, and `<topic>.py` draws the numbers of the computed ones."""
