"""What each step did, in words. The command line prints these accounts, and the staff's pages show them."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

Tone = Literal["plain", "change", "warning", "fault"]


@dataclass
class Section:
    """A list under a title, or else sentences. One with no lines is not shown."""

    lines: list[str]
    title: str = ""
    tone: Tone = "plain"
    advice: str = ""  # what to type next, where a page has a button


def telling(language: str) -> Callable[..., str]:
    """Fills the phrases of `told.toml`."""

    def tell(phrase: str, /, **values: Any) -> str:
        from gabarito.templates.phrases import say  # Imported late, so that `gabarito --help` stays instant.

        return say(f"told.{phrase}", language, **values)

    return tell


def shown(path: Path) -> str:
    """A path as the user would type it from where they are."""
    here = Path.cwd()
    return str(path.relative_to(here) if path.is_relative_to(here) else path)
