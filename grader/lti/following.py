"""Makes the roster follow the people of the linked courses."""

from datetime import datetime

from msgspec.structs import replace

from gabarito.errors import InputError
from gabarito.grader.course.course import Course
from gabarito.grader.course.create import is_sample_roster
from gabarito.grader.course.files import exclusive
from gabarito.grader.course.identity import identity_of
from gabarito.grader.course.roster import Student
from gabarito.grader.desk.view import View
from gabarito.grader.keep.database import transaction
from gabarito.grader.keep.structure import read_students, save_students
from gabarito.grader.lti.matching import is_still, match, new_id
from gabarito.grader.lti.records import Departure, Person, Records
from gabarito.grader.lti.roster_file import RosterFile, start_roster

# When more than both of these leave at once, it is more likely the end of term or the platform's mistake.
_FEW, _SHARE = 2, 0.2


def known_students(records: Records, course: Course) -> dict[str, Student]:
    """Everybody who is or has been on the roster, by present id."""
    with transaction(course.layout) as database:
        past = read_students(database)
    for each in records.departures.all():
        id = course.present_id(each.key)
        past[id] = Student(id, each.student.name, each.student.email)
    return past | course.roster


class Following:
    """One pass. Whoever is in doubt is left as they are, with `waits_for` set."""

    def __init__(self, records: Records, view: View, now: datetime) -> None:
        self._records, self._view, self._now = records, view, now
        self._course, self._linked = self._open(), records.linked().keys()
        self._known = known_students(records, self._course)
        self._were = records.people.all()
        self._people = [replace(each, waits_for="", candidates=[], problem="") for each in self._were]
        self._studying = [each for each in self._people if each.studies_in & self._linked]

    def run(self) -> None:
        samples = set(self._course.roster) if self._course.roster and is_sample_roster(self._course) else set()
        for person in self._studying:
            student = self._known.get(self._id(person))
            self._bind(person, student if student and is_still(person, student) else None)
        for issuer in {each.issuer for each in self._studying}:
            self._match([each for each in self._people if each.issuer == issuer])
        self._add([each for each in self._studying if each.student and self._id(each) not in self._course.roster])
        self._remove(samples if self._course.roster.keys() - samples else set())
        with self._records.transaction():
            for was, person in zip(self._were, self._people, strict=True):
                # A decision that the instructor has made meanwhile wins, and the next pass acts on it.
                if person != was and self._records.people.get(was.key) == was:
                    self._records.people.put(person)

    def _open(self) -> Course:
        course = Course(self._view.course.root)
        if not self._view.roster and not course.has_roster:
            course.roster = {}
        return course

    def _id(self, person: Person) -> str:
        return self._course.present_id(person.student)

    def _bind(self, person: Person, student: Student | None) -> None:
        person.student = self._course.first_id(student.id) if student else ""
        if student:
            person.identity, person.decision = identity_of(student), ""

    def _match(self, people: list[Person]) -> None:
        unknown = [each for each in people if not each.student and each.studies_in & self._linked]
        if not unknown:
            return
        taken = {self._id(each) for each in people if each.student and each.decision != "ignore"}
        seen = {self._id(each) for each in people if each.student and each.studies_in}
        former = self._course.former_ids
        matches = match([each for each in unknown if each.decision != "new"], self._known, former, taken, seen)
        used = {id.casefold() for id in (*self._known, *(old for ids in former.values() for old in ids))}
        placed = taken | {each.candidates[0] for each in matches.values() if each.is_sure}
        free = [each for id, each in self._course.roster.items() if id not in placed]
        from_email = self._course.has_roster and RosterFile(self._course).ids_come_from_emails
        for person in unknown:
            candidates, is_sure = matches.get(person.key, ([], False))
            if is_sure:
                self._bind(person, self._known[candidates[0]])
            elif candidates or (person.decision != "new" and not all(person.name and each.name for each in free)):
                # Without names to compare, nothing shows that they are not on the roster already.
                person.waits_for, person.candidates = "match", candidates
            else:
                id = new_id(person, used, from_email)
                used.add(id.casefold())
                self._known[id] = Student(id, person.name, person.email)
                self._bind(person, self._known[id])

    def _add(self, people: list[Person]) -> None:
        departures = self._records.departures
        if people:
            rows = {self._id(each): departures.get(each.student) for each in people}
            try:
                self._change([(self._known[id], left.cells if left else {}) for id, left in rows.items()], [])
            except InputError as error:
                if len(people) > 1:  # One person's trouble must not keep the others out.
                    for person in people:
                        self._add([person] if self._id(person) not in self._course.roster else [])
                    return
                people[0].student, people[0].waits_for, people[0].problem = "", "match", str(error)
            for person in people:  # The roster may have no column for a name or an email.
                self._bind(person, self._course.roster.get(self._id(person)))
        back = {each.student for each in self._studying if self._id(each) in self._course.roster}
        departures.delete([each for each in departures.all() if each.key in back])

    def _remove(self, samples: set[str]) -> None:
        """`samples` are the simulated students that a new course comes with, who make way for real ones."""
        roster = self._course.roster
        # Somebody who was taken off once and is there again was put back by the instructor.
        staying = {each.student for each in self._people if each.studies_in}
        staying |= {each.key for each in self._records.departures.all()}
        # So is somebody whom an account that waits for the instructor may turn out to be.
        staying |= {self._course.first_id(id) for each in self._people for id in each.candidates}
        leaving = [
            each
            for each in self._people
            if each.listed.keys() & self._linked and each.student not in staying
            if (student := roster.get(self._id(each))) and is_still(each, student)
        ]
        unconfirmed = [each for each in leaving if each.decision not in ("leave", "ignore")]
        if len(unconfirmed) > max(_FEW, _SHARE * len(roster)):
            for person in unconfirmed:
                person.waits_for = "leaving"
        ids = {self._id(each) for each in leaving if not each.waits_for}
        if samples.isdisjoint(staying):
            ids |= samples
        if ids:
            self._change([], sorted(ids))

    def _change(self, added: list[tuple[Student, dict[str, str]]], removed: list[str]) -> None:
        with exclusive(self._course.root, quietly=True):
            course = self._open()
            if course.roster != self._course.roster:
                raise RosterChanged
            if not course.has_roster:
                start_roster(course, added[0][0])
                added = added[1:]
            file = RosterFile(course)
            left = [
                Departure(course.roster[id], file.cells_of(id), self._now, key=course.first_id(id)) for id in removed
            ]
            # An assignment may name them in an extension or a group, and the gradebook vouches for such ids.
            with transaction(course.layout, write=True) as database:
                save_students(database, [each.student for each in left])
            file.change(added, removed)
            for each in left:
                self._records.departures.put(each)
            self._course = self._open()


class RosterChanged(Exception):
    """Somebody else edited the roster during a pass, which has to start again."""
