"""Who a verified launch from a linked course is, here."""

from datetime import datetime, timedelta
from itertools import count

from gabarito.grader.course.tables import fold
from gabarito.grader.desk.links import ROLES, Holder, Role
from gabarito.grader.desk.marking.markers import LONGEST_NAME
from gabarito.grader.desk.view import View
from gabarito.grader.lti.contexts import note_column, note_member
from gabarito.grader.lti.errors import LtiError
from gabarito.grader.lti.matching import student_of
from gabarito.grader.lti.messages import Message, role_of
from gabarito.grader.lti.records import Context, Person, Platform, Records, key_of

_FRESH = timedelta(minutes=10)


def admit(
    records: Records, view: View, platform: Platform, context: Context, message: Message, launched: datetime
) -> Holder | None:
    """None means that the answer depends on the platform's list, which the courier has been asked to read."""
    if not (role := role_of(message.roles)):
        raise LtiError("role")
    if message.assignment and message.grades and message.grades.lineitem:
        note_column(records, context, message.grades.lineitem, message.assignment)
    person = _noted(records, platform, context, message, role, launched)
    listed = person.listed.get(context.key) if person else None
    student = person and context.key in person.studies_in and student_of(person, view)
    if role == "student":
        offered = view.offered.get(message.assignment)
        lacks_handout = (
            offered and offered.state(launched) == "open" and not offered.is_open_to(student or "", launched)
        )
        is_settled = bool(student) and not lacks_handout
    else:
        is_settled = bool(listed) and launched - context.synced_at < _FRESH
    if not is_settled and context.synced_at < launched:
        records.ask_for_reading([context.key], launched)
        return None
    if not person or not listed:
        raise LtiError("no_list" if context.problem else "not_listed")
    if role != "student":
        # Moodle calls a non-editing teacher an instructor in a launch, and only its list tells the two apart.
        return Holder("instructor" if role == listed == "instructor" else "marker", _staff_name(records, person))
    if not student:
        raise LtiError("unmatched" if context.key in person.studies_in else "not_a_student")
    return Holder("student", person.student)


def _noted(
    records: Records, platform: Platform, context: Context, message: Message, role: Role, now: datetime
) -> Person | None:
    with records.transaction():
        if not context.members_url:  # With no list, launches are all that we learn from.
            note_member(records, platform, context, message.as_member(), "student" if role == "student" else "marker")
        if person := records.people.get(key_of(platform.issuer, message.sub)):
            others = set(person.teaches) - {context.key}
            studied, person.teaches = person.studies_in, sorted(others if role == "student" else {*others, context.key})
            records.people.update(person.key, teaches=person.teaches)
            if person.studies_in != studied:
                records.ask_for_reading([context.key], now)
    return person


def _staff_name(records: Records, person: Person) -> str:
    """It is chosen once, and is nobody else's, as marks are signed with it."""
    if person.staff_name:
        return person.staff_name
    with records.transaction():
        linked = records.store.rows("SELECT person FROM link WHERE role != 'student'")
        others = [each.staff_name for each in records.people.all() if each.key != person.key]
        taken = {fold(name) for name in (*ROLES, *others, *(name for (name,) in linked))}
        own = (person.name or person.email or person.user)[: LONGEST_NAME - 3].strip()
        names = (own if number == 1 else f"{own} {number}" for number in count(1))
        name = next(each for each in names if fold(each) not in taken)
        records.people.update(person.key, staff_name=name)
    return name
