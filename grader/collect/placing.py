"""Puts the attempt that counts into `submitted/`, whole or not at all, and sets aside whatever else was there."""

import os
import shutil
from collections.abc import Callable, Mapping
from contextlib import suppress
from datetime import UTC
from itertools import count
from pathlib import Path

from gabarito.errors import InputError
from gabarito.grader.collect.ledger import CollectedAttempt, Ledger, attempt_folder
from gabarito.grader.course.assignment import Assignment
from gabarito.grader.course.collected import ClockTime
from gabarito.grader.course.course import Course
from gabarito.grader.course.files import PARTIAL_SUFFIX, write_file
from gabarito.grader.decode.notebook import NotANotebook, read_notebook
from gabarito.grader.decode.submission import TIMESTAMP_FILE, Files, find_submissions, read_files
from gabarito.templates.causes import cause


def digest_of(files: Mapping[str, bytes]) -> str:
    return Files(dict(sorted(files.items()))).digest()[:20]


def write_folder(target: Path, files: Mapping[str, bytes], make_room: Callable[[], None] = lambda: None) -> None:
    """`make_room` is called once the new files are on the disk, so that a full disk costs nothing."""
    staged = target.with_name(f".{target.name}{PARTIAL_SUFFIX}")
    shutil.rmtree(staged, ignore_errors=True)
    try:
        staged.mkdir(parents=True)
        for name, content in files.items():
            if "/" in name:
                (staged / name).parent.mkdir(parents=True, exist_ok=True)
            (staged / name).write_bytes(content)
        make_room()
        os.rename(staged, target)
    except OSError:
        shutil.rmtree(staged, ignore_errors=True)
        raise


def _stamped(files: dict[str, bytes], clock: ClockTime | None) -> dict[str, bytes]:
    return files | {TIMESTAMP_FILE: clock.written.encode()} if clock else files


class Placer:
    def __init__(self, course: Course, assignment: Assignment, ledger: Ledger, warn: Callable[[str], None]) -> None:
        self.course = course
        self.assignment = assignment.name
        self.ledger = ledger
        self.warn = warn
        self.folder = course.collected_folder(assignment.name)
        self.before = find_submissions(course, assignment, {})
        self.times = course.collected(assignment.name).times
        self.replaced: dict[str, str] = {}  # why, for each student whose work or time was changed or taken back

    def place(self, student: str, attempt: CollectedAttempt) -> bool:
        """Returns whether the student's folder changed."""
        kept = attempt_folder(self.folder, attempt.digest)
        files = read_files(kept, (), trusted=True).contents
        if digest_of(files) != attempt.digest:
            raise InputError(f"{kept}: the files of {attempt.label} were changed or removed. Collect them again.")
        clock = self._clock(attempt)
        target = self.course.layout.folder("submitted", self.assignment, student)
        stamped, present, placed = _stamped(files, clock), self._present(student), self.ledger.placed.get(student)
        digest, changed = digest_of(stamped), True
        self._recall_time(student, files, present or {}, clock)
        # With no new work for the student, a repair that the instructor made by hand stays.
        if present is not None and digest in (placed, digest_of(present)):
            changed = False
        elif present is not None and clock and placed == digest_of(_stamped(files, self.times.get(student))):
            changed = self._set_time(student, target, present, clock)
        else:
            foreign = present is not None and digest_of(present) != placed
            if present and foreign and self._is_better(student, present, attempt):
                self.warn(
                    f"{student}: what is already in {target} is later or more complete than {attempt.label}, and stays."
                )
                return False
            write_folder(target, stamped, lambda: self._clear(student, target, foreign))
            if present is not None:
                when = f"{clock.shown:%Y-%m-%d %H:%M}" if clock else ""
                self.replaced[student] = cause("replaces", file=attempt.notebook, when=when)
        self.ledger.placed[student] = digest
        if clock:
            self.times[student] = clock
        else:
            self.times.pop(student, None)
        return changed

    def _clock(self, attempt: CollectedAttempt) -> ClockTime | None:
        if not attempt.submitted_at:
            return None
        moment = attempt.submitted_at.replace(tzinfo=self.course.settings.zone)
        return ClockTime(attempt.submitted_at, f"{moment.astimezone(UTC):%Y-%m-%d %H:%M:%S.%f} UTC")

    def _recall_time(
        self, student: str, files: dict[str, bytes], present: Mapping[str, bytes], clock: ClockTime | None
    ) -> None:
        """Version 0.1.0 did not note which time it wrote, but the digest of what it placed tells."""
        if clock and student not in self.times and TIMESTAMP_FILE in present:
            found = ClockTime(clock.shown, present[TIMESTAMP_FILE].decode(errors="replace"))
            if digest_of(_stamped(files, found)) == self.ledger.placed.get(student):
                self.times[student] = found

    def _set_time(self, student: str, target: Path, present: Mapping[str, bytes], clock: ClockTime) -> bool:
        """Changes only the time of work that is already in place, unless the instructor has set one."""
        earlier, when = self.times.get(student), f"{clock.shown:%Y-%m-%d %H:%M}"
        if present.get(TIMESTAMP_FILE) != _stamped({}, earlier).get(TIMESTAMP_FILE):
            self.warn(f"{student}: the time that was set by hand in {target} stays. The worksheet has {when}.")
            return False
        write_file(target / TIMESTAMP_FILE, clock.written)
        if earlier and earlier.shown != clock.shown:
            self.replaced[student] = cause("same_files", when=when)
        return True

    def withdraw(self, student: str, *, graded_too: bool) -> None:
        """Takes back what was placed, when it has turned out to be somebody else's, or not the group's latest."""
        layout = self.course.layout
        if (present := self._present(student)) is not None:
            target = layout.folder("submitted", self.assignment, student)
            self._clear(student, target, digest_of(present) != self.ledger.placed[student])
        graded = [layout.folder(step, self.assignment, student) for step in ("autograded", "feedback")]
        for folder in filter(Path.exists, graded if graded_too else []):
            # A result outlives its submission, and would be exported.
            self.warn(f"{student} was graded on work that is no longer theirs: {self._set_aside(student, folder)}")
        del self.ledger.placed[student]
        self.times.pop(student, None)
        self.replaced[student] = cause("taken_back", is_anothers=graded_too)

    def _present(self, student: str) -> dict[str, bytes] | None:
        if student not in self.before:
            return None
        files = self.before[student].read(())
        return files.contents | dict.fromkeys(files.skipped, b"")

    def _is_better(self, student: str, present: Mapping[str, bytes], attempt: CollectedAttempt) -> bool:
        readable = 0
        for name, content in present.items():
            if name.endswith(".ipynb"):
                with suppress(NotANotebook):
                    readable += read_notebook(content).assignment in (None, self.assignment)
        moment = attempt.submitted_at and attempt.submitted_at.replace(tzinfo=self.course.settings.zone)
        since = self.before[student].submitted_at
        return readable > 0 and (not attempt.readable or bool(since and moment and since > moment))

    def _clear(self, student: str, target: Path, foreign: bool) -> None:
        if foreign:
            self.warn(f"{student} had other files in place: {self._set_aside(student, target)}")
        elif target.exists():
            old = target.with_name(f".{target.name}.old{PARTIAL_SUFFIX}")
            shutil.rmtree(old, ignore_errors=True)
            os.rename(target, old)
            shutil.rmtree(old)

    def _set_aside(self, student: str, folder: Path) -> str:
        places = (self.folder / "replaced" / student / str(number) for number in count(1))
        place = next(each for each in places if not os.path.lexists(each))
        place.parent.mkdir(parents=True, exist_ok=True)
        shutil.move(folder, place)
        return f"{folder} was moved to {place}."
