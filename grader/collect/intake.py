"""`gabarito collect`: keeps every upload of a download, and puts each student's latest whole one in `submitted/`."""

import shutil
from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path

import msgspec

from gabarito.errors import InputError
from gabarito.grader.collect.contents import Contents, Inspector, too_large
from gabarito.grader.collect.decisions import Decision, Decisions
from gabarito.grader.collect.download import file_entry, is_called, open_download
from gabarito.grader.collect.ledger import NOBODY, CollectedAttempt, KeptFile, attempt_folder, read_ledger, write_ledger
from gabarito.grader.collect.matching import Matcher, listed
from gabarito.grader.collect.order import latest, possibly_latest
from gabarito.grader.collect.people import Directory, Person, enrolled
from gabarito.grader.collect.placing import Placer, digest_of, write_folder
from gabarito.grader.collect.review import OUR_NOTICES, Review
from gabarito.grader.collect.uploads import Upload, UploadedFile, sort_uploads
from gabarito.grader.collect.worksheet import Worksheet, is_older_than_kept, keep_worksheet, read_worksheet
from gabarito.grader.course.assignment import Assignment
from gabarito.grader.course.collected import COLLECTED_FILE
from gabarito.grader.course.course import Course
from gabarito.grader.course.files import exclusive, write_file
from gabarito.grader.course.result import Notice
from gabarito.grader.course.roster import Student, id_problem
from gabarito.grader.decode.submission import MOST_BYTES, MOST_FILES, find_submissions, read_files
from gabarito.templates.causes import cause, nearest


@dataclass
class Report:
    """It covers all that was ever collected for the assignment, so that nothing unsettled is forgotten."""

    handed_in: list[str] = field(default_factory=list)  # with the members of a group
    changed: list[str] = field(default_factory=list)
    missing: list[Student] = field(default_factory=list)
    unmatched: dict[str, str] = field(default_factory=dict)  # a label that `assign` takes, and the reason
    warnings: list[str] = field(default_factory=list)
    replaced: dict[str, str] = field(default_factory=dict)  # whose work this run replaced or took back, and why


def collect(
    course: Course,
    assignment: Assignment,
    source: Path | None,
    *,
    worksheet: Path | None = None,
    assign: Mapping[str, str] | None = None,
) -> Report:
    """With no `source`, it matches again what was collected before. `assign` maps files to student ids."""
    sheet = read_worksheet(worksheet) if worksheet else None
    if sheet:
        sheet.read_times()
    with exclusive(course.root):
        intake = _Intake(course, assignment)
        newest_sheet = sheet if sheet and intake.take_people(sheet) else None
        if source:
            intake.take_in(source, sheet, assign or {})
        elif not intake.ledger.attempts:
            raise InputError(cause("nothing_collected", name=assignment.name))
        elif sheet:
            intake.fill_in_times(sheet)
        for name, student in (assign or {}).items():
            intake.assign(name, student, reread=source is not None)
        if newest_sheet:
            keep_worksheet(intake.folder, newest_sheet)
        intake.decisions.save(intake.ledger)
        write_ledger(intake.folder, intake.ledger)
        try:
            return intake.settle()
        finally:
            write_ledger(intake.folder, intake.ledger)


class _Intake:
    def __init__(self, course: Course, assignment: Assignment) -> None:
        self.course = course
        self.assignment = assignment
        self.folder = course.collected_folder(assignment.name)
        self.ledger = read_ledger(self.folder)
        self.ledger.runs += 1
        self.decisions = Decisions(course, assignment.name, self.ledger)
        self.preferred: dict[str, str] = {}  # by label: the notebook that this run's `assign` chooses in an upload
        self.directory = Directory(enrolled(course).values(), course.former_ids)
        self.inspector = Inspector(course, assignment)
        self.report = Report()
        self.warn = self.report.warnings.append

    def take_people(self, sheet: Worksheet) -> bool:
        """Returns whether this is the newest worksheet. An older one must not bring back old groups or grades."""
        people = {person.key: person for person in sheet.people.values()}
        if older := is_older_than_kept(self.folder, sheet):
            self.warn(cause("older_worksheet", path=sheet.table.path))
        self.ledger.people = people | self.ledger.people if older else self.ledger.people | people
        return not older

    def take_in(self, source: Path, sheet: Worksheet | None, assign: Mapping[str, str]) -> None:
        if source.is_dir() and self.folder.is_relative_to(source.resolve()):
            raise InputError(f"{source}: this holds the course itself. Give the folder with only the submissions.")
        people = list(sheet.people.values()) if sheet else []
        canvas_ids = {person.id for person in self.ledger.people.values() if person.platform == "canvas"}
        others: Counter[str] = Counter()
        with open_download(source, self.warn) as entries:
            if not entries:
                raise InputError(cause("no_files", source=source))
            uploads = sort_uploads(entries, self.directory, canvas_ids)
            # Canvas's anonymous senders have no name, and no gradebook lists them.
            senders = [upload.sender for upload in uploads if upload.sender and upload.sender.name]
            if sheet and senders and not any(listed(sender, people) for sender in senders):
                raise InputError(cause("other_worksheet", path=sheet.table.path, source=source))
            for upload in uploads:
                if too_large(upload.files):
                    self.warn(cause("too_large", label=upload.label, files=MOST_FILES, megabytes=MOST_BYTES >> 20))
                elif claimed := self._keep(upload, people, assign):
                    others[claimed] += 1
        if others.total() > 1 and self.assignment.name not in others:
            raise InputError(cause("other_download", source=source, other=repr(others.most_common(1)[0][0])))

    def _keep(self, upload: Upload, people: list[Person], assign: Mapping[str, str]) -> str | None:
        """Returns the assignment that the upload's notebook says it belongs to."""
        paths = [file.entry.path for file in upload.files]
        for name in assign:
            if name.lower().endswith(".ipynb") and any(is_called(path, name) or f"{path}/" in name for path in paths):
                self.preferred[upload.label] = name
        contents = self._inspect(upload)
        attempt = self._stored(upload, contents, paths)
        # A worksheet from an earlier run is not asked: its time would make a late resubmission punctual.
        attempt.submitted_at = _time_of(attempt, people)
        self.ledger.add(attempt)
        return contents.notebook.assignment if contents.notebook else None

    def _inspect(self, upload: Upload) -> Contents:
        """A choice among notebooks binds the judge for the files that it was made for, and not for a later upload."""
        if chosen := self.preferred.get(upload.label):
            return self.inspector.inspect(upload.files, chosen, self.warn, alone=True)
        if earlier := self.decisions.notebook(upload.label):
            contents = self.inspector.inspect(upload.files, earlier, self.warn, alone=True)
            if not contents.passed_over or self.decisions.is_about(upload.label, digest_of(contents.files)):
                return contents
        return self.inspector.inspect(upload.files, earlier, self.warn)

    def _stored(self, upload: Upload, contents: Contents, paths: list[str]) -> CollectedAttempt:
        digest = digest_of(contents.files)
        kept = attempt_folder(self.folder, digest)
        if read_files(kept, (), trusted=True).contents != contents.files:
            write_folder(kept, contents.files, lambda: shutil.rmtree(kept, ignore_errors=True))
        main = contents.main or upload.files[-1]
        origins = contents.origins.items() if contents.passed_over else ()
        return CollectedAttempt(
            upload.label,
            digest,
            self.ledger.runs,
            list(dict.fromkeys([*paths, main.entry.path, *contents.passed_over])),
            upload.sender,
            upload.folder,
            contents.readable,
            notebook=main.entry.path,
            claim=(contents.notebook and contents.notebook.student) or "",
            passed_over=contents.passed_over,
            files=[
                KeptFile(kept_as, f.name, f.entry.path, f.entry.modified, f.attachment, f.late)
                for kept_as, f in origins
            ],
            attachment=main.attachment,
            modified=main.entry.modified,
            late=main.late,
        )

    def _with_notebook(self, attempt: CollectedAttempt, name: str) -> CollectedAttempt:
        """The same upload, from the files that were kept of it, with `name` as the notebook that counts."""
        upload = Upload(attempt.label, sender=attempt.sender, folder=attempt.folder)
        for each in attempt.files:
            entry = file_entry(attempt_folder(self.folder, attempt.digest) / each.kept_as, each.path)
            upload.files.append(
                UploadedFile(each.name, replace(entry, modified=each.modified), each.attachment, each.late)
            )
        self.preferred[upload.label] = name
        again = self._stored(upload, self._inspect(upload), attempt.paths)
        again.submitted_at = attempt.submitted_at
        self.ledger.add(again)
        return again

    def fill_in_times(self, sheet: Worksheet) -> None:
        """A worksheet that comes after its zip speaks of each sender's latest attempt, if its time is a new one."""
        by_label: dict[str, list[CollectedAttempt]] = defaultdict(list)
        for attempt in self.ledger.attempts:
            by_label[attempt.label].append(attempt)
        for attempts in by_label.values():
            if not (untimed := [each for each in possibly_latest(attempts) if not each.submitted_at]):
                continue
            last = latest(untimed)
            time = _time_of(last, list(sheet.people.values()))
            if time and all(each.submitted_at < time for each in attempts if each.submitted_at):
                last.submitted_at = time

    def assign(self, name: str, student: str, *, reread: bool) -> None:
        known = self.directory.students
        student = student if student in known else self.course.present_id(student)
        if student != NOBODY and student not in known and (not self.course.plain or id_problem(student)):
            raise InputError(f"--assign {name}: there is no student '{student}'. {nearest(student, known)}")
        attempts = self.ledger.attempts
        called = [each for each in attempts if name.rstrip("/") in (each.label, each.digest)] or [
            each for each in attempts if any(is_called(path, name) for path in (each.label, *each.paths))
        ]
        labels = sorted({each.label for each in called})
        if not labels:
            raise InputError(f"--assign: no file '{name}' was collected. {nearest(name, [a.label for a in attempts])}")
        if len(labels) > 1:
            raise InputError(f"--assign: '{name}' could be {labels[0]} or {labels[1]}. Give more of its path.")
        chosen = latest([each for each in called if is_called(each.notebook, name)] or called)
        last = latest([each for each in called if each.has_notebook(name)] or called)
        is_choice = name.lower().endswith(".ipynb") and bool(last.files) and last.has_notebook(name)
        if is_choice:
            chosen = self._with_notebook(last, name)
        elif not reread and any(is_called(path, name) for path in chosen.passed_over):  # An earlier version kept it.
            raise InputError(f"--assign {name}: to choose among the notebooks of one upload, give the download too.")
        decision = Decision(chosen.label, student, chosen.digest, self.preferred.get(chosen.label, ""))
        # Naming a sender says only who they are. Naming a file or an attempt also makes it the one that counts.
        if is_choice or not chosen.sender or is_called(chosen.notebook, name) or name == chosen.digest:
            team = self.course.groups(self.assignment).get(student, [student])
            matches = Matcher(self.directory, self.ledger, self.decisions).matches
            theirs = [
                each for each in attempts if matches[each].student in team or (each.sender and each.label in labels)
            ]
            decision.instead_of = sorted({each.digest for each in theirs} - {chosen.digest})
        self.decisions.add(decision)

    def settle(self) -> Report:
        matcher = Matcher(self.directory, self.ledger, self.decisions)
        collected = self.course.collected(self.assignment.name)
        found = matcher.groups()
        grouped = {id for group in found for id in group}
        others = [each for each in collected.groups if each not in self.ledger.groups and grouped.isdisjoint(each)]
        collected.groups, self.ledger.groups = sorted([*others, *found]), found
        write_file(self.folder / COLLECTED_FILE, msgspec.json.encode(collected))
        groups = self.course.groups(self.assignment)
        teams: dict[tuple[str, ...], list[CollectedAttempt]] = defaultdict(list)
        for attempt, match in matcher.matches.items():
            if match.student:
                teams[tuple(groups.get(match.student, [match.student]))].append(attempt)
        self.report.unmatched = {label: matcher.matches[each].remark for label, each in matcher.unmatched().items()}
        placer = Placer(self.course, self.assignment, self.ledger, self.warn)
        notices = self._place(placer, teams, matcher, set(collected.paper_marks))
        collected.times, self.report.replaced = placer.times, placer.replaced
        for id in {*collected.notices, *notices}:
            theirs = [each for each in collected.notices.pop(id, []) if each.id not in OUR_NOTICES]
            if merged := [*theirs, *notices.get(id, [])]:
                collected.notices[id] = merged
        write_file(self.folder / COLLECTED_FILE, msgspec.json.encode(collected, order="deterministic"))
        submissions = find_submissions(self.course, self.assignment, groups)
        self.report.handed_in = list(submissions)
        absent = (each for id, each in self.directory.students.items() if id not in submissions)
        self.report.missing = [each for each in absent if self.assignment.is_required_of(each.id)]
        untimed = [id for id, each in submissions.items() if not each.submitted_at and id not in collected.paper_marks]
        if untimed and self.assignment.due:
            self.warn(cause("untimed", ids=untimed))
        return self.report

    def _place(
        self,
        placer: Placer,
        teams: Mapping[tuple[str, ...], list[CollectedAttempt]],
        matcher: Matcher,
        on_paper: set[str],
    ) -> dict[str, list[Notice]]:
        review = Review(self.assignment, matcher, self.warn)
        review.name_extensions()
        notices: dict[str, list[Notice]] = {}
        holders = set()
        for team, attempts in teams.items():
            passed_over = self.decisions.passed_over(attempts)
            contenders = [each for each in attempts if each not in passed_over]
            most_readable = max(each.readable for each in contenders)
            chosen = latest([each for each in contenders if each.readable == most_readable])
            student = matcher.matches[chosen].student
            assert student
            holders.add(student)
            if student in on_paper:
                self.warn(cause("sat_on_paper", student=student, label=chosen.label))
                continue
            if placer.place(student, chosen):
                self.report.changed.append(student)
            notices |= dict.fromkeys(team, review.notices(student, team, chosen, contenders))
        with_work = {id for team in teams for id in team}
        for student in [id for id in self.ledger.placed if id not in holders | on_paper]:
            # Somebody who has left the roster keeps their work.
            if student in self.directory.students or self.course.plain:
                placer.withdraw(student, graded_too=student not in with_work)
                self.report.changed.append(student)
        return notices


def _time_of(attempt: CollectedAttempt, people: list[Person]) -> datetime | None:
    rows = listed(attempt.sender, people) if attempt.sender else []
    return max((row.submitted_at for row in rows if row.submitted_at), default=None)
