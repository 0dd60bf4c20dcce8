"""Text in English and Brazilian Portuguese, and the templates that set it."""

from typing import Literal

Language = Literal["en", "pt-BR"]
LANGUAGES: tuple[Language, ...] = ("en", "pt-BR")
