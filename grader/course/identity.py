"""Who is behind each id. A student's numbers come from their id, so a changed id must never pass for a newcomer."""

import getpass
import hashlib
import json
import sqlite3
from collections.abc import Mapping
from contextlib import closing, suppress
from pathlib import Path

import msgspec

from gabarito.errors import InputError
from gabarito.exercises.errors import read_toml
from gabarito.grader.course.files import write_file
from gabarito.grader.course.layout import Layout
from gabarito.grader.course.roster import Student, id_problem
from gabarito.grader.course.tables import fold

FORMER_IDS_FILE = "records/former-ids.toml"
FormerIds = dict[str, list[str]]  # by present id, oldest first
Identity = tuple[str, str]  # digests of the name and the email, each empty if the roster has none


class _Recorded(msgspec.Struct):
    """The people in a record of handouts. What each student got is left unparsed, which is much quicker."""

    students: dict[str, msgspec.Raw] = {}
    people: dict[str, Identity] = {}


def identity_of(student: Student) -> Identity:
    return _digest(fold(student.name)), _digest(student.email.casefold())


def _digest(text: str) -> str:
    return text and hashlib.sha256(text.encode()).hexdigest()[:12]


def read_former_ids(root: Path) -> FormerIds:
    path = root / FORMER_IDS_FILE
    former = read_toml(path, FormerIds) if path.exists() else {}
    for id, earlier in former.items():
        if problem := next(filter(None, map(id_problem, earlier or [""])), None):
            raise InputError(f"{path}: among the former ids of '{id}', {problem}")
    return former


def with_rename(former: FormerIds, old: str, new: str) -> FormerIds:
    return {id: earlier for id, earlier in former.items() if id != old} | {new: [*former.get(old, []), old]}


def login_name() -> str:
    """Whoever runs this, for the files that say who decided something."""
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # A container may run as a user who has no name.
        return "unknown"


def write_former_ids(root: Path, former: FormerIds) -> None:
    lines = [
        f"{json.dumps(id, ensure_ascii=False)} = {json.dumps(earlier, ensure_ascii=False)}\n"
        for id, earlier in sorted(former.items())
    ]
    heading = "# `gabarito rename` writes this. Commit it: each student's numbers come from the first of their ids.\n"
    write_file(root / FORMER_IDS_FILE, heading + "".join(lines))


def check_ids(path: Path, roster: Mapping[str, Student], former: FormerIds, layout: Layout) -> None:
    """Refuses a roster in which somebody has another id than when work was handed out."""
    for id, earlier in former.items():
        if reused := [old for old in earlier if old in roster and old not in former]:
            raise InputError(
                f"{path}: '{reused[0]}' was renamed to '{id}'. Write the new id, "
                f"or undo the change with `gabarito rename {id} {reused[0]}`."
            )
    recorded = _recorded_people(path.parent)
    changed = {id for id, was in recorded.items() if id not in roster or (was and differ(was, identity_of(roster[id])))}
    newcomers = [id for id in roster if id not in recorded or id in changed]
    if not changed or not newcomers:
        return
    known = _people_in_gradebook(layout) if not all(recorded[id] for id in changed) else {}
    holders = {part: id for id in sorted(changed) for part in recorded[id] or known.get(id, ("", "")) if part}
    unpadded = {id.lstrip("0").casefold(): id for id in changed if id not in roster}
    for id in newcomers:
        name, email = identity_of(roster[id])
        if id not in recorded and (was := unpadded.get(id.lstrip("0").casefold())):
            raise InputError(
                f"{path}: the id '{id}' was '{was}' when work was handed out. Write it as it was; "
                "in a spreadsheet, format the column as text so that it keeps leading zeros. "
                f"If it really has changed, run `gabarito rename {was} {id}`."
            )
        if was := holders.get(email) or holders.get(name):
            raise InputError(
                f"{path}: '{id}' has the {'email' if email in holders else 'name'} that '{was}' had when work was "
                f"handed out. If the id has changed, run `gabarito rename {was} {id}`, which keeps the student's "
                "numbers, work and marks. If they are two people, list both until you have run `gabarito generate`."
            )


def differ(one: Identity, other: Identity) -> bool:
    """Whether neither the name nor the email is the same."""
    return not any(part and part == same for part, same in zip(one, other, strict=True))


def _recorded_people(root: Path) -> dict[str, Identity | None]:
    people: dict[str, Identity | None] = {}
    # The latest record comes last, as it has the latest spelling of each name.
    for path in sorted((root / "records").glob("*.json"), key=lambda path: path.stat().st_mtime):
        # A damaged record is reported when its assignment is used, and must not stop the other assignments.
        with suppress(msgspec.DecodeError, UnicodeDecodeError):
            record = msgspec.json.decode(path.read_bytes(), type=_Recorded)
            people = dict.fromkeys(record.students) | people | record.people
    return people


def _people_in_gradebook(layout: Layout) -> dict[str, Identity]:
    """Version 0.1.0 kept names and emails only there."""
    path = layout.root / layout.database_url.partition("sqlite:///")[2]
    with suppress(sqlite3.Error), closing(sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True, timeout=120)) as book:
        rows = book.execute("SELECT id, first_name, last_name, email FROM student")
        return {
            id: identity_of(Student(id, f"{first or ''} {last or ''}", mail or "")) for id, first, last, mail in rows
        }
    return {}
