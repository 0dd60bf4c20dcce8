"""What deserves a look in the attempt that counts, for the instructor and for the student."""

from collections.abc import Callable
from dataclasses import dataclass

from gabarito.grader.collect.ledger import CollectedAttempt
from gabarito.grader.collect.matching import Matcher
from gabarito.grader.collect.order import latest
from gabarito.grader.course.assignment import Assignment
from gabarito.grader.course.collected import DOUBTS, EXTENDED, GROUP_UNKNOWN, LATE_UNTIMED, REPLACED_UNTIMED
from gabarito.grader.course.result import Notice
from gabarito.templates.causes import cause
from gabarito.templates.phrases import say

OUR_NOTICES = ("earlier_attempt", "draft", *DOUBTS)


@dataclass
class Review:
    assignment: Assignment
    matcher: Matcher
    warn: Callable[[str], None]

    def notices(
        self, student: str, team: tuple[str, ...], chosen: CollectedAttempt, contenders: list[CollectedAttempt]
    ) -> list[Notice]:
        """Warns the instructor, and returns what the team's members should also be told."""
        self._check_owner(student, team, chosen)
        self._name_rivals(student, chosen, contenders)
        notices = []
        for id, values in self._findings(team, chosen, contenders).items():
            notices.append(Notice(id, say(f"collect.{id}", self.assignment.language, **values)))
            # Extensions are listed for the whole class, as they also matter for those who have yet to hand in.
            if id != EXTENDED:
                found, settled = cause(f"collect.{id}", **values), cause(id) if id in DOUBTS else ""
                self.warn(cause("finding", student=student, found=found, settled=settled))
        return notices

    def name_extensions(self) -> None:
        for student, until in self.matcher.extensions.items():
            if not (own := self.assignment.extensions.get(student)):
                self.warn(cause("extension_lacking", student=student, until=until, settled=cause(EXTENDED)))
            elif not own.isoformat().startswith(until[: len("2027-03-15T23:59")]):
                self.warn(cause("extension_differs", student=student, until=until, own=own))

    def _findings(
        self, team: tuple[str, ...], chosen: CollectedAttempt, contenders: list[CollectedAttempt]
    ) -> dict[str, dict[str, str]]:
        """The values for each notice's text, by its id."""
        matcher, found = self.matcher, dict[str, dict[str, str]]()
        if chosen.readable and (last := latest(contenders)) is not chosen:
            found["earlier_attempt"] = {"file": last.notebook.rpartition("/")[2]}
        if chosen.late and not chosen.submitted_at:
            found[LATE_UNTIMED] = {}
        elif not chosen.submitted_at and any(each.submitted_at for each in contenders):
            found[REPLACED_UNTIMED] = {}
        if any(row.draft and row.submitted_at == chosen.submitted_at for row in matcher.rows[chosen]):
            found["draft"] = {}
        if extensions := [matcher.extensions[id] for id in team if id in matcher.extensions]:
            found[EXTENDED] = {"until": max(extensions).replace("T", " ")}
        if matcher.for_canvas_group(chosen) and matcher.claimed(chosen) not in (None, *team):
            found[GROUP_UNKNOWN] = {}
        return found

    def _check_owner(self, student: str, team: tuple[str, ...], chosen: CollectedAttempt) -> None:
        matcher = self.matcher
        if remark := matcher.matches[chosen].remark:
            self.warn(cause("remark", label=chosen.label, remark=remark))
        if chosen.claim and matcher.directory.ever_called(chosen.claim).isdisjoint(team):
            self.warn(cause("names_another", student=student, label=chosen.label, claim=repr(chosen.claim)))
        if not chosen.readable:
            self.warn(cause("no_notebook", student=student, label=chosen.label))
        if matcher.for_canvas_group(chosen) and not any(student in group for group in self.assignment.groups):
            self.warn(cause("canvas_group", student=student, label=chosen.label, settled=cause(GROUP_UNKNOWN)))

    def _name_rivals(self, student: str, chosen: CollectedAttempt, contenders: list[CollectedAttempt]) -> None:
        others = [each for each in contenders if each.readable and each.digest != chosen.digest]
        if rivals := [*chosen.passed_over, *(each.notebook for each in others if each.run == chosen.run)]:
            is_open = bool(chosen.passed_over) and self.assignment.is_generated and not chosen.is_chosen
            about = {"is_one_upload": bool(chosen.files), "is_open": is_open}
            self.warn(cause("counts", student=student, file=chosen.notebook, rivals=rivals, **about))
        for each in others:
            if each.run > chosen.run and each.submitted_at and chosen.submitted_at:
                self.warn(cause("older_attempt", student=student, file=each.notebook))
            elif each.run > chosen.run:
                self.warn(cause("undated_attempt", student=student, file=each.notebook, digest=each.digest))
