"""Takes submissions in from a learning platform, a folder or a paper exam."""
