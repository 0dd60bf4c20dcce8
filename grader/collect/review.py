"""What deserves a look in the attempt that counts, for the instructor and for the student."""

from collections.abc import Callable
from dataclasses import dataclass

from gabarito.grader.collect.ledger import CollectedAttempt
from gabarito.grader.collect.matching import Matcher
from gabarito.grader.collect.order import latest
from gabarito.grader.course.assignment import Assignment
from gabarito.grader.course.collected import EXTENDED, GROUP_UNKNOWN, HOW_TO_SETTLE, LATE_UNTIMED, REPLACED_UNTIMED
from gabarito.grader.course.result import Notice
from gabarito.templates import DEFAULT_LANGUAGE
from gabarito.templates.phrases import say

OUR_NOTICES = ("earlier_attempt", "draft", *HOW_TO_SETTLE)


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
            advice = f" To settle it, {HOW_TO_SETTLE[id]}." if id in HOW_TO_SETTLE else ""
            # Extensions are listed for the whole class, as they also matter for those who have yet to hand in.
            if id != EXTENDED:
                self.warn(f"{student}: {say(f'collect.{id}', DEFAULT_LANGUAGE, **values)}{advice}")
        return notices

    def name_extensions(self) -> None:
        for student, until in self.matcher.extensions.items():
            if not (own := self.assignment.extensions.get(student)):
                self.warn(
                    f"{student} has an extension in Moodle until {until}, which the assignment lacks. A grade with a "
                    f"late penalty is held, and keys do not wait for it. To settle it, {HOW_TO_SETTLE[EXTENDED]}."
                )
            elif not own.isoformat().startswith(until[: len("2027-03-15T23:59")]):
                self.warn(f"{student} has an extension in Moodle until {until}. The assignment's counts: {own}.")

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
            self.warn(f"{chosen.label} {remark}.")
        if chosen.claim and matcher.directory.ever_called(chosen.claim).isdisjoint(team):
            self.warn(f"{student}: {chosen.label} is theirs, but its notebook names {chosen.claim!r}.")
        if not chosen.readable:
            self.warn(f"{student}: {chosen.label} has no readable notebook of this assignment.")
        if matcher.for_canvas_group(chosen) and not any(student in group for group in self.assignment.groups):
            self.warn(
                f"{student}: {chosen.label} is a group's upload, and Canvas names only this member. The others count "
                f"as missing. To settle it, {HOW_TO_SETTLE[GROUP_UNKNOWN]}."
            )

    def _name_rivals(self, student: str, chosen: CollectedAttempt, contenders: list[CollectedAttempt]) -> None:
        others = [each for each in contenders if each.readable and each.digest != chosen.digest]
        if rivals := [*chosen.passed_over, *(each.notebook for each in others if each.run == chosen.run)]:
            self.warn(f"{student}: {chosen.notebook} counts, and not {', '.join(rivals)}. --assign picks another.")
        for each in others:
            if each.run > chosen.run and each.submitted_at and chosen.submitted_at:
                self.warn(
                    f"{student}: {each.notebook} was collected later, but is an older attempt and does not count."
                )
            elif each.run > chosen.run:
                self.warn(
                    f"{student}: {each.notebook} was collected later, but nothing shows that it is newer, so it does "
                    f"not count. Its worksheet would tell, and --assign {each.digest}={student} makes it count."
                )
