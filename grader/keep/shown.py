"""Our one table in nbgrader's gradebook: what we last put before formgrader's markers.

A mark in the gradebook that differs from it was typed in formgrader since then. The table lies in the gradebook so that
the two always agree, also in a backup or in a marker's copy. nbgrader ignores it.
"""

from collections.abc import Collection

import msgspec

from gabarito.grader.keep.database import Database, among
from gabarito.grader.keep.mark_files import Entry, Value
from gabarito.grader.keep.rows import StudentRows
from gabarito.grader.keep.rubrics import Line

_TABLE = "gabarito_shown"
_CREATE = f"CREATE TABLE IF NOT EXISTS {_TABLE} (id VARCHAR(32) PRIMARY KEY, total_is_set INTEGER, content TEXT)"
_SCORE = "coalesce(coalesce({0}.manual_score, {0}.auto_score) + coalesce({0}.extra_credit, 0), 0)"
# nbgrader cannot set a total, so an override is stored as a penalty. When formgrader changes a mark, this moves the
# penalty by as much, and the total stays. It is plain SQL, so it also works where only nbgrader is installed.
_KEEP_TOTAL = f"""
    CREATE TRIGGER IF NOT EXISTS gabarito_keep_total AFTER UPDATE OF manual_score, extra_credit ON grade BEGIN
        UPDATE submitted_notebook
        SET late_submission_penalty =
            coalesce(late_submission_penalty, 0) + {_SCORE.format("NEW")} - {_SCORE.format("OLD")}
        WHERE id = NEW.notebook_id
            AND (SELECT total_is_set FROM {_TABLE} WHERE {_TABLE}.id = submitted_notebook.assignment_id);
    END
"""


class Shown(msgspec.Struct, omit_defaults=True):
    """For one student and assignment."""

    submission: str = ""  # digest of the files
    points: dict[str, float] = {}  # by item
    values: dict[str, Value] = {}  # as `StudentRows.manual_values` gives them
    entries: list[Entry] = []  # a copy of the student's files in `marks/`
    lines: list[Line] = []  # a copy of the rubric lines that those depend on
    total_is_set: bool = False  # by an override


def read_shown(database: Database, assignment: str, only: Collection[str] | None = None) -> dict[str, Shown]:
    if not database.has_table(_TABLE):
        return {}
    chosen, ids = among("s.student_id", only)
    rows = database.rows(
        f"SELECT s.student_id, x.content FROM assignment a CROSS JOIN submitted_assignment s CROSS JOIN {_TABLE} x "
        f"WHERE a.name = :name AND s.assignment_id = a.id AND x.id = s.id AND {chosen}",
        name=assignment,
        **ids,
    )
    return {student: msgspec.json.decode(content, type=Shown) for student, content in rows}


def write_shown(database: Database, changed: Collection[tuple[StudentRows, Shown]]) -> None:
    if not changed:
        return
    database.execute(_CREATE)
    if database.is_sqlite and any(shown.total_is_set for _, shown in changed):
        database.execute(_KEEP_TOTAL)
    database.run(f"DELETE FROM {_TABLE} WHERE id = :id", [{"id": rows.id} for rows, _ in changed])
    new = [
        {"id": rows.id, "total_is_set": int(shown.total_is_set), "content": msgspec.json.encode(shown).decode()}
        for rows, shown in changed
    ]
    database.insert(_TABLE, new)
