"""The lines of TOML that correct an item's suspect keys. They keep the corrections that the item already has."""

import json
from dataclasses import dataclass

from gabarito.grader.course.assignment import Assignment
from gabarito.grader.publish.report.responses import grouped
from gabarito.grader.publish.report.statements import StatementFigures


@dataclass
class Correction:
    entry: str
    suspects: list[StatementFigures]
    keys: str
    annulment: str


def corrections(assignment: Assignment, statements: list[StatementFigures]) -> list[Correction]:
    """One for each item, since TOML allows a setting only once in a table."""
    settings = {slot.settings.id or slot.id: slot.settings for slot in assignment.slots}
    found = []
    for entry, suspects in grouped((each for each in statements if each.suspect), lambda each: each.entry).items():
        keys = settings[entry].keys | {each.id: not each.key for each in suspects}
        pairs = ", ".join(f"{_toml(id)} = {_toml(key)}" for id, key in keys.items())
        annulled = [*settings[entry].annul_statements, *(each.id for each in suspects)]
        found.append(Correction(entry, suspects, f"keys = {{ {pairs} }}", f"annul_statements = {_toml(annulled)}"))
    return found


def _toml(value: str | bool | list[str]) -> str:
    return json.dumps(value, ensure_ascii=False)
