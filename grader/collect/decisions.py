"""What the instructor said with `--assign`. It is kept under `records/`, so that colleagues and CI know it too."""

from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated

import msgspec
from msgspec.structs import replace

from gabarito.errors import InputError
from gabarito.grader.collect.ledger import NOBODY, CollectedAttempt, Ledger
from gabarito.grader.course.course import Course
from gabarito.grader.course.files import write_file
from gabarito.grader.course.identity import login_name
from gabarito.grader.course.roster import id_problem


class Decision(msgspec.Struct, omit_defaults=True, forbid_unknown_fields=True):
    file: str  # the upload's label
    student: str  # stored as their first id, so that no line changes when they are renamed
    digest: str  # of the attempt that was meant
    notebook: str = ""  # the one chosen among the upload's several
    instead_of: list[str] = []  # digests of the student's other attempts, which this one was chosen over
    by: str = ""
    at: Annotated[datetime, msgspec.Meta(tz=True)] | None = None  # version 0.1.0 kept neither who nor when

    def names(self, attempt: CollectedAttempt) -> bool:
        return (self.file, self.digest) == (attempt.label, attempt.digest)


class Decisions:
    """One JSON line for each decision. The latest by its time wins, so the order of merged lines does not matter."""

    def __init__(self, course: Course, assignment: str, ledger: Ledger) -> None:
        self.path = course.root / "records" / "assigned" / f"{assignment}.jsonl"
        self._course = course
        self._stored = _read(self.path)
        inherited = [each for each in _from_old_ledger(ledger) if each not in self._stored]
        self._all = sorted([*inherited, *self._stored], key=lambda each: each.at.timestamp() if each.at else 0)

    def owner(self, attempt: CollectedAttempt) -> str:
        """A sender's later uploads are theirs too. A loose file's name may come again from somebody else."""
        about = (each for each in reversed(self._all) if each.file == attempt.label)
        return self._course.present_id(next((e.student for e in about if attempt.sender or e.names(attempt)), ""))

    def notebook(self, label: str) -> str:
        return next((each.notebook for each in reversed(self._all) if each.file == label and each.notebook), "")

    def is_about(self, label: str, digest: str) -> bool:
        return any((each.file, each.digest) == (label, digest) for each in self._all)

    def passed_over(self, attempts: list[CollectedAttempt]) -> list[CollectedAttempt]:
        """Those of one student's or group's attempts that the instructor last chose another over."""
        for decision in reversed(self._all):
            if decision.instead_of and any(map(decision.names, attempts)):
                return [each for each in attempts if each.digest in decision.instead_of and not decision.names(each)]
        return []

    def add(self, decision: Decision) -> None:
        """A script that repeats its `--assign` at every run adds one line only."""
        decision = replace(decision, student=self._course.first_id(decision.student))
        related = [
            each for each in self._all if each.file == decision.file or each.student == decision.student != NOBODY
        ]
        if not related or replace(related[-1], by="", at=None) != decision:
            self._all.append(replace(decision, by=login_name(), at=datetime.now(UTC)))

    def save(self, ledger: Ledger) -> None:
        """It also takes out of `ledger` the decisions that version 0.1.0 kept there."""
        if len(self._all) > len(self._stored):
            # Git then keeps the lines that both sides of a merge have added.
            write_file(self.path.with_name(".gitattributes"), "*.jsonl merge=union\n")
            write_file(self.path, msgspec.json.Encoder().encode_lines(self._all))
        ledger.assigned, ledger.preferred = {}, {}
        for attempt in ledger.attempts:
            attempt.assigned, attempt.assigned_in = "", 0


def _read(path: Path) -> list[Decision]:
    decisions = []
    lines = path.read_text("utf-8-sig", "replace").split("\n") if path.exists() else []
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        try:
            decision = msgspec.json.decode(line, type=Decision)
        except msgspec.DecodeError as error:
            raise InputError(f"{path}: line {number} is damaged ({error}). Mend it or delete it.") from None
        if decision.student != NOBODY and (problem := id_problem(decision.student)):
            raise InputError(f"{path}: line {number}: {problem}")
        decisions.append(decision)
    return decisions


def _from_old_ledger(ledger: Ledger) -> list[Decision]:
    decisions = []
    for attempt in sorted(ledger.attempts, key=lambda each: each.assigned_in):
        if student := attempt.assigned or ledger.assigned.get(attempt.label):
            # The ledger does not say whose each attempt is, so the choice is over all that were known then.
            known = {each.digest for each in ledger.attempts if each.run <= attempt.assigned_in}
            notebook = ledger.preferred.get(attempt.label, "")
            decisions.append(
                Decision(attempt.label, student, attempt.digest, notebook, sorted(known - {attempt.digest}))
            )
    return decisions
