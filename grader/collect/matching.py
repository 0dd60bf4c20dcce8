"""Whose each attempt is: by the instructor's word, then the platform's, then the notebook's. It never guesses."""

from collections import Counter, defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from pathlib import PurePosixPath

from gabarito.grader.collect.decisions import Decisions
from gabarito.grader.collect.ledger import NOBODY, CollectedAttempt, Ledger
from gabarito.grader.collect.people import Directory, Person, alike, words
from gabarito.grader.course.tables import fold
from gabarito.templates.causes import cause


class MatchStrength(IntEnum):
    NONE = 0
    NOTEBOOK = 1
    NAME = 2
    HANDLE = 3  # an id or an email
    INSTRUCTOR = 4


@dataclass(frozen=True)
class Match:
    student: str | None
    evidence: MatchStrength = MatchStrength.NONE
    remark: str = ""  # why there is no student, or what is worth a look


def listed(sender: Person, people: Collection[Person]) -> list[Person]:
    """The worksheet's rows for the sender of an upload: their own, or all those of a Moodle group."""
    name = fold(sender.name)
    if not sender.id:
        return [each for each in people if each.in_default_group]
    if sender.platform == "moodle" and (
        members := [each for each in people if each.group and fold(each.group) == name]
    ):
        # Moodle drops some punctuation from a folder's name, but "Group 1.1" is still not "Group 11".
        return [each for each in members if words(each.group) == words(sender.name)] or members
    own = [each for each in people if each.id == sender.id and each.platform == sender.platform]
    # Canvas's ids last, but Moodle's are for one assignment, and a group's may equal one by chance.
    return [
        each
        for each in own
        if each.platform == "canvas" or not each.name or alike(name.removeprefix(fold(each.group)), each.name)
    ]


class Matcher:
    def __init__(self, directory: Directory, ledger: Ledger, decisions: Decisions | None = None) -> None:
        self.directory = directory
        self.ledger = ledger
        self._decisions = decisions
        people = ledger.people.values()
        self._namesakes = Counter((each.platform, fold(each.name)) for each in people)
        self._taken = {(each.platform, id) for each in people for id in directory.by_handles(each)}
        self.rows = {each: listed(each.sender, people) if each.sender else [] for each in ledger.attempts}
        self.matches = {attempt: self._match(attempt) for attempt in ledger.attempts}
        self._refuse_rivals()

    def unmatched(self) -> dict[str, CollectedAttempt]:
        """The attempts that are nobody's and were not left out on purpose, by the name that `--assign` takes."""
        newest, found = self.ledger.newest(), {}
        for attempt, match in self.matches.items():
            if not match.student and match.evidence != MatchStrength.INSTRUCTOR:
                # An older file whose name was used again goes by its folder under `attempts/`.
                shadowed = not attempt.sender and newest[attempt.label] is not attempt
                found[attempt.digest if shadowed else attempt.label] = attempt
        return found

    def student_of(self, person: Person) -> str | None:
        """Who a row of a worksheet is. It follows their uploads, so that a grade goes where the work came from."""
        sent = [
            self.matches[attempt]
            for attempt in self.ledger.attempts
            if attempt.sender and attempt.sender.id == person.id and self._is_own(attempt, person)
        ]
        found = {match.student for match in sent if match.student}
        if found and (
            max(match.evidence for match in sent) == MatchStrength.INSTRUCTOR or not self._identify(person).student
        ):
            return found.pop() if len(found) == 1 else None
        match = self._identify(person)
        return match.student if not sent or found or match.evidence == MatchStrength.HANDLE else None

    def groups(self) -> list[list[str]]:
        members: dict[str, set[str]] = defaultdict(set)
        for person in self.ledger.people.values():
            if person.group and (student := self.student_of(person)):
                members[person.group].add(student)
        return sorted(sorted(group) for group in members.values() if len(group) > 1)

    @cached_property
    def extensions(self) -> dict[str, str]:
        """Until when, for each student who has an extension on the platform."""
        extended = (person for person in self.ledger.people.values() if person.extension)
        return {student: person.extension for person in extended if (student := self.student_of(person))}

    def for_canvas_group(self, attempt: CollectedAttempt) -> bool:
        """Canvas names a group's upload after the group, with the id of one member."""
        sender = attempt.sender
        if not sender or sender.platform != "canvas":
            return False
        return any(not alike(sender.name, row.name) for row in self.rows[attempt])

    def claimed(self, attempt: CollectedAttempt) -> str | None:
        return _only(self.directory.ever_called(attempt.claim))

    def _is_own(self, attempt: CollectedAttempt, person: Person) -> bool:
        rows = self.rows[attempt]
        sender = attempt.sender
        return [row.key for row in rows] == [person.key] if rows else bool(sender and listed(sender, [person]))

    def _match(self, attempt: CollectedAttempt) -> Match:
        if chosen := self._decisions and self._decisions.owner(attempt):
            return Match(None if chosen == NOBODY else chosen, MatchStrength.INSTRUCTOR)
        claim = self.claimed(attempt)
        if attempt.sender is None:
            return self._match_file(attempt, claim)
        rows = self.rows[attempt] or [attempt.sender]
        known = [match for row in rows if (match := self._identify(row)).student]
        if len(rows) > 1 and rows[0].in_default_group:
            return self._match_default_group(attempt, [match.student for match in known if match.student])
        if known:
            return next((match for match in known if match.student == claim), known[0])
        person = rows[0]
        fitting = self.directory.by_handles(person) or self.directory.by_name(person.name)
        if claim and (claim in fitting or not fitting) and not self._listed_as_another(claim, attempt):
            return Match(claim, MatchStrength.NOTEBOOK, cause("by_notebook_alone", claim=claim))
        if fitting:
            return Match(None, remark=cause("namesakes", students=_either(fitting)))
        return Match(None, remark=cause("stranger", says=self._says(attempt)))

    def _match_default_group(self, attempt: CollectedAttempt, students: list[str]) -> Match:
        """Those who are in no group share one upload in Moodle, but did not choose to work together."""
        sharing = cause("shared", students=sorted(students))
        if (claim := self.claimed(attempt)) in students:
            return Match(claim, MatchStrength.NOTEBOOK, cause("shared_and_claimed", sharing=sharing, claim=claim))
        return Match(None, remark=cause("shared_and_unclaimed", sharing=sharing, says=self._says(attempt)))

    def _listed_as_another(self, student: str, attempt: CollectedAttempt) -> bool:
        """Whether the worksheet has `student` in a row other than the sender's."""
        rows = self.rows[attempt]
        return bool(rows) and (rows[0].platform, student) in self._taken

    def _identify(self, person: Person) -> Match:
        if found := self.directory.by_handles(person):
            return Match(_only(found), MatchStrength.HANDLE)
        student = _only(self.directory.by_name(person.name))
        from_worksheet = self.ledger.people.get(person.key) is person
        if from_worksheet and (
            self._namesakes[person.platform, fold(person.name)] > 1 or (person.platform, student) in self._taken
        ):
            return Match(None)
        return Match(student, MatchStrength.NAME)

    def _match_file(self, attempt: CollectedAttempt, claim: str | None) -> Match:
        path = PurePosixPath(attempt.label)
        name = path.name if attempt.folder else path.stem
        exact = self.directory.by_handle(name) or self.directory.by_name(name)
        if attempt.folder and len(exact) == 1:
            return Match(_only(exact), MatchStrength.NAME)
        named = exact or self.directory.mentioned(name)
        if claim and (claim in named or not named):
            return Match(claim, MatchStrength.NOTEBOOK)
        if len(named) == 1 and not claim:
            return Match(_only(named), MatchStrength.NAME)
        return Match(None, remark=cause("file_fits", students=_either(named), says=self._says(attempt)))

    def _says(self, attempt: CollectedAttempt) -> str:
        if not attempt.claim:
            return cause("no_claim")
        holders = self.directory.ever_called(attempt.claim)
        return cause("claim", claim=repr(attempt.claim), count=len(holders), students=_either(holders))

    def _refuse_rivals(self) -> None:
        """Two accounts are not one student. Unless one is known by id or has better evidence, neither is believed."""
        senders: dict[tuple[str, str], list[CollectedAttempt]] = defaultdict(list)
        for attempt, match in self.matches.items():
            if attempt.sender and match.student:
                senders[attempt.sender.platform, match.student].append(attempt)
        refused = {}
        for (_, student), attempts in senders.items():
            for attempt in attempts:
                rivals = [
                    each.label
                    for each in attempts
                    if each.label != attempt.label and self._weight(each) >= self._weight(attempt)
                ]
                if rivals and self.matches[attempt].evidence < MatchStrength.HANDLE:
                    refused[attempt] = Match(None, remark=cause("rival", student=student, rival=rivals[0]))
        self.matches |= refused

    def _weight(self, attempt: CollectedAttempt) -> tuple[MatchStrength, bool]:
        match = self.matches[attempt]
        return match.evidence, self.claimed(attempt) == match.student


def _only(students: Collection[str]) -> str | None:
    return next(iter(students)) if len(students) == 1 else None


def _either(students: Collection[str]) -> str:
    return cause("either", students=sorted(students))
