"""What a question tells its student about their result. Texts are Markdown unless they are the student's own."""

from dataclasses import dataclass, field
from typing import Any

LONGEST_TEXT = 20_000


@dataclass
class AnswerRow:
    """One typed answer."""

    name: str
    question: str
    typed: str
    verdict: str
    mistake: str = ""
    key: str | None = None
    why: str = ""


@dataclass
class Helper:
    """Another item's solution, which a worked solution builds on."""

    use: str
    heading: str
    solution: str


@dataclass
class Explanation:
    rows: list[AnswerRow] = field(default_factory=list)
    mistake: str = ""
    solution: str = ""
    helpers: list[Helper] = field(default_factory=list)
    advice: str = ""  # names the phrase that says what to do next, when no mistake was recognised
    details: dict[str, Any] = field(default_factory=dict)  # for the kind's own template

    @property
    def mistakes(self) -> list[str]:
        return list(dict.fromkeys(filter(None, [self.mistake, *(row.mistake for row in self.rows)])))


def cut(text: str, limit: int = LONGEST_TEXT) -> str:
    return text if len(text) <= limit else f"{text[:limit]} […]"
