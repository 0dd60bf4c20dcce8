"""The error that is the user's to fix, and so reaches them as a message and not as a traceback."""


class InputError(Exception):
    """Bad input. The message names the file and the cause."""
