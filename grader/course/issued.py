"""What the record holds about one student's questions: enough to rebuild them, given the course's secret."""

import msgspec


class IssuedStatement(msgspec.Struct, array_like=True):
    """Both are keyed digests, since a statement's id would be its key."""

    id: str
    content: str


class Issued(msgspec.Struct, omit_defaults=True):
    use: str
    edition: int = 0
    draw: int = 0
    unit: str = "nats"
    content: str = ""  # a keyed digest of the numbers shown
    statements: list[IssuedStatement] = []


IssuedSheet = dict[str, Issued]
_SPARE = "spare/"  # No student's id has a slash.


def spare_id(number: int) -> str:
    """A spare exam is recorded as a student is, under this id."""
    return f"{_SPARE}{number}"


def spare_number(id: str) -> int:
    """0 for a student."""
    return int(id.removeprefix(_SPARE)) if id.startswith(_SPARE) else 0
