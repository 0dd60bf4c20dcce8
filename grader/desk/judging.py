"""Judges receipts with judges that stay warm, and stores the results as `gabarito grade` does."""

import hashlib
import os
from contextlib import suppress
from pathlib import Path
from typing import Protocol

from gabarito.errors import InputError
from gabarito.grader.course.data_folders import hidden_paths
from gabarito.grader.course.files import exclusive
from gabarito.grader.course.result import Result
from gabarito.grader.decode.submission import TIMESTAMP_FILE, Files, Submission
from gabarito.grader.desk.receipts import Receipt, Receipts
from gabarito.grader.desk.store import Store
from gabarito.grader.desk.view import LiveCourse, Offered
from gabarito.grader.judge.job import Job, Judged, Plan
from gabarito.grader.judge.submission import Judge
from gabarito.grader.keep.snapshot import AssignmentSnapshot
from gabarito.grader.run.cluster import ClusterJudge
from gabarito.grader.run.grade import Grading, update_structure
from gabarito.grader.run.plan import Jobs, make_plan

MOST_WARM = 3  # assignments, each with an interpreter of its own


class _AnyJudge(Protocol):
    def judge(self, job: Job) -> Judged: ...

    def close(self) -> None: ...


class ReceiptJudge:
    def __init__(self, root: Path, scheduler: str | None = None) -> None:
        self._live, self._receipts, self._scheduler = LiveCourse(root), Receipts(Store(root)), scheduler
        self._warm: dict[str, tuple[Plan, _AnyJudge]] = {}
        self._registered: dict[str, Offered] = {}

    def close(self) -> None:
        while self._warm:
            self._warm.popitem()[1][1].close()

    def warm_up(self, name: str) -> None:
        """Starts an assignment's interpreter and runs its model solutions, before any student waits for that."""
        offered = self._offered(name)
        snapshot = AssignmentSnapshot(offered.course, offered.assignment, list(offered.course.roster)[:1])
        if isinstance(judge := self._judge_for(snapshot, make_plan(snapshot, confined=True)), Judge):
            _ = judge.model_check

    def judge(self, id: str) -> None:
        receipt = self._receipts.get(id)
        assert receipt
        offered, sender = self._offered(receipt.assignment), self._live.view().present_id(receipt.sender)
        try:
            self._receipts.set_result(receipt, self._result(receipt, offered, sender))
        except Exception:
            # The next try starts from a new judge, in case this one has lost its interpreter or its cluster.
            with suppress(KeyError, OSError):
                self._warm.pop(offered.name)[1].close()
            raise

    def _result(self, receipt: Receipt, offered: Offered, sender: str) -> Result:
        course, assignment, group = offered.course, offered.assignment, offered.group_of(sender)
        group = [id for id in group if id in course.roster or id == sender]
        snapshot = AssignmentSnapshot(course, assignment, group)
        plan = make_plan(snapshot, confined=True)
        grading = Grading(snapshot, plan, Jobs(snapshot, plan, offered.sheets.issued))
        present = snapshot.submissions.get(sender)
        if not present or present.submitted_at != receipt.received_at:
            # Later work counts, so this attempt is judged only for its own receipt.
            snapshot.submissions[sender] = Submission(sender, Path(), False, receipt.received_at)
            files = Files(self._receipts.files(receipt) | {TIMESTAMP_FILE: receipt.timestamp})
            return self._judge_for(snapshot, plan).judge(grading.job(sender, files)).result
        stored = {id: snapshot.stored_result(id) for id in group}
        current = all(each and grading.is_current(each) for each in stored.values())
        if current and (own := stored[sender]) and own.submitted_at == receipt.received_at:
            return own  # `gabarito grade` came first.
        jobs = {id: grading.job(id) for id in group}
        # The course is not locked while students' code runs.
        judged = {id: self._judge_for(snapshot, plan).judge(job) for id, job in jobs.items()}
        with exclusive(course.root, quietly=True):
            if self._live.view().offered.get(offered.name) is not offered:
                raise _changed(offered)
            snapshot = AssignmentSnapshot(course, assignment, group)
            grading = Grading(snapshot, plan, Jobs(snapshot, plan, offered.sheets.issued))
            if all(id in snapshot.submissions and grading.job(id) == job for id, job in jobs.items()):
                grading.keep([(jobs[id], judged[id]) for id in group])
            elif (now := snapshot.submissions.get(sender)) and now.submitted_at == receipt.received_at:
                raise _changed(offered)
        return judged[sender].result

    def _offered(self, name: str) -> Offered:
        if not (offered := self._live.view().offered.get(name)):
            raise InputError(f"the assignment '{name}' cannot be read, or is no longer in the course.")
        if offered.assignment.is_generated and self._registered.get(name) is not offered:
            with exclusive(offered.course.root, quietly=True):
                update_structure(offered.course, offered.assignment)
            self._registered[name] = offered
        return offered

    def _judge_for(self, snapshot: AssignmentSnapshot, plan: Plan) -> _AnyJudge:
        course, name = snapshot.course, plan.assignment.name
        was, judge = self._warm.pop(name, (None, None))
        if judge and was and (was.digest, was.assignment, was.written) != (plan.digest, plan.assignment, plan.written):
            judge.close()
            judge = None
        if not judge:
            if len(self._warm) >= MOST_WARM:
                self._warm.pop(next(iter(self._warm)))[1].close()
            judge = (
                ClusterJudge(self._scheduler, plan, snapshot.own_items, _run_name(plan))
                if self._scheduler
                else Judge(plan, course.items_folder, hidden_paths(course))
            )
        self._warm[name] = (plan, judge)
        return judge


def _changed(offered: Offered) -> InputError:
    return InputError(f"{offered.assignment.path}: the course changed during judging, so it is done again.")


def _run_name(plan: Plan) -> str:
    """The same in all of one server's judging processes."""
    return hashlib.sha256(repr((os.getppid(), plan.digest, plan.assignment, plan.written)).encode()).hexdigest()
