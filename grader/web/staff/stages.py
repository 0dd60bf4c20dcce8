"""Where an assignment is on its way from handing out to exported grades, and so what to do next."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property

from flask import request

from gabarito.grader.api.surveying import Survey
from gabarito.grader.course.embargo import embargo
from gabarito.grader.desk.marking.notes import Notes
from gabarito.grader.desk.view import Offered
from gabarito.grader.lti.records import Records
from gabarito.grader.web.staff.common import surveys
from gabarito.grader.web.visit import visit


@dataclass
class Stage:
    offered: Offered
    state: str  # as `Offered.state` gives it
    survey: Survey | None  # None until a large class has first been counted
    is_counting: bool

    @cached_property
    def counts(self) -> Counter[str]:
        return Counter(self.survey.states.values() if self.survey else ())

    @property
    def handed_in(self) -> int:
        return self.survey.handed_in if self.survey else 0

    @cached_property
    def without_handout(self) -> int:
        """How many students lack a handout, or one of its items. Somebody who sat a spare exam needs none."""
        issued, slots = self.offered.sheets.issued, {slot.id for slot in self.offered.assignment.slots}
        lacking = {id for id in visit().view.roster if not slots <= issued.get(id, {}).keys()}
        return len(lacking - self.offered.course.collected(self.offered.name).paper_marks.keys()) if lacking else 0

    @property
    def queued(self) -> int:
        return visit().queue.waiting_for(self.offered.name)

    @cached_property
    def notes(self) -> int:
        """How many appeals and markers' flags are open."""
        return len(Notes(visit().desk.store).open(self.offered.name))

    @cached_property
    def barred(self) -> int:
        return len(visit().desk.barred(self.offered, visit().now))

    @cached_property
    def is_on_platform(self) -> bool:
        """Whether a linked course has an activity for it, so that students need no links."""
        records = Records(visit().desk.store)
        linked = records.linked()
        return any(each.assignment == self.offered.name and each.context in linked for each in records.columns.all())

    @property
    def is_before_deadline(self) -> bool:
        return bool(embargo(self.offered.assignment, [], now=visit().now).open_until)

    @property
    def keys_are_out(self) -> bool:
        """For the students who have no extension."""
        return not embargo(self.offered.assignment, [], now=visit().now).hides_keys

    @property
    def is_exported(self) -> bool:
        """Whether the grades are those that were last downloaded."""
        return bool(self.survey and self.survey.grades == visit().desk.store.setting(exported_key(self.offered.name)))

    @cached_property
    def next(self) -> str:
        """It names the phrase `staff.next_<next>`."""
        assignment, survey, counts = self.offered.assignment, self.survey, self.counts
        if self.state == "not_generated" and not self.handed_in:
            return "hand_out"
        if not survey or not survey.is_whole:
            return "mend" if survey else "count"
        is_running = self.is_before_deadline or not (assignment.due or self.keys_are_out or self.is_exported)
        # The first that applies is the one.
        steps = {
            "hand_out_again": self.without_handout and (is_running or not self.handed_in),
            "match": survey.unmatched,
            "scans": survey.unplaced_scans,
            "judging": self.queued,
            "grade": counts["ungraded"],
            "fault": counts["fault"],
            "hand_out": not self.handed_in and self.state == "hidden" and not assignment.is_generated,
            "print": not self.handed_in and self.state == "hidden",
            "reopen": self.barred,
            "await_platform": not self.handed_in and self.is_on_platform,
            "collect": not self.handed_in,
            "wait": self.is_before_deadline,
            "appeals": self.notes,
            "mark": counts["to_mark"] or counts["unreadable"],
            "held": counts["held"],
            "done": self.is_exported,
            "release": assignment.is_generated and assignment.release_keys is False,
        }
        return next((name for name, applies in steps.items() if applies), "export")


def stage_of(offered: Offered, *, closely: bool = True) -> Stage:
    # A page's script asks again until a count is ready. That must not start another, or it would never end.
    recount = "Gabarito-Polling" not in request.headers
    return Stage(offered, offered.state(visit().now), *surveys().of(offered, closely=closely, recount=recount))


def exported_key(name: str) -> str:
    return f"exported {name}"
