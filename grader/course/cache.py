"""A folder for what is slow to work out and safe to lose. Students' code cannot reach it."""

from pathlib import Path

from platformdirs import user_cache_path


def cache_folder(name: str) -> Path | None:
    """None where the user has no folder to write in, as in some containers."""
    folder = user_cache_path("gabarito", appauthor=False) / name
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError:
        return None
    return folder
