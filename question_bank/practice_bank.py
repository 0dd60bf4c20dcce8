"""The statements that are only for practice. Grading uses a plain `Bank`, which never opens their files."""

from dataclasses import replace
from functools import cache
from pathlib import Path

from gabarito.question_bank.bank import Bank
from gabarito.question_bank.files import StatementsFile, read_statements

PRACTICE = Path(__file__).parent / "practice"
# No file may use a colon in a name, so a course's own pair never clashes with one of these.
PREFIX = "practice:"


class PracticeBank(Bank):
    """A bank whose shipped topics also have their practice pairs."""

    def _files(self, topic: str) -> list[StatementsFile]:
        return super()._files(topic) + [file for file in _practice_files() if file.topic == topic]


@cache
def _practice_files() -> list[StatementsFile]:
    files = map(read_statements, sorted(PRACTICE.glob("*.toml")))
    return [replace(file, pairs={PREFIX + name: pair for name, pair in file.pairs.items()}) for file in files]
