"""A platform's courses: which are linked, who is in them, and which columns take grades."""

from collections.abc import Iterable

from msgspec.structs import replace

from gabarito.grader.desk.links import Holder, Links, Role
from gabarito.grader.lti.calls import checked_origin
from gabarito.grader.lti.messages import LineItem, Member, Message, role_of
from gabarito.grader.lti.records import NEVER, Column, Context, Person, Platform, Records, key_of

TAG = "gabarito"


def context_of(records: Records, platform: Platform, message: Message, own_url: str) -> Context | None:
    """Notes what a launch says of its course. One that is not linked is remembered only if a teacher came from it."""
    key = key_of(platform.key, message.deployment, message.context.id)
    with records.transaction():
        was = records.contexts.get(key)
        if not (was and was.linked) and role_of(message.roles) != "instructor":
            return None
        context = replace(was) if was else Context(platform.key, message.deployment, message.context.id, key=key)
        context.title = (message.context.title or message.context.label or message.context.id)[:200]
        # A message may leave a service out. Moodle names the list only once the course has an activity of ours.
        if message.members and message.members.context_memberships_url != context.members_url:
            context.members_url, context.synced_at = message.members.context_memberships_url, NEVER
        context.columns_url = (message.grades and message.grades.lineitems) or context.columns_url
        if not context.linked:
            context.asked_by = " ".join(filter(None, [message.full_name, message.email])) or message.sub
            urls = [context.members_url, context.columns_url, message.grades and message.grades.lineitem]
            context.origins = sorted({checked_origin(url, own_url) for url in urls if url})
        if context != was:
            records.contexts.put(context)
    return context


def unlink(records: Records, links: Links, contexts: list[Context]) -> None:
    """Signs their staff out. The roster, the work and what we know of each account stay."""
    with records.transaction():
        records.contexts.delete(contexts)
        for person in records.people.all():
            if any(each.key in person.teaches for each in contexts):
                sign_out_staff(links, person)


def sign_out_staff(links: Links, person: Person) -> None:
    links.revoke(Holder("instructor", person.staff_name))
    links.revoke(Holder("marker", person.staff_name))


def note_member(records: Records, platform: Platform, context: Context, member: Member, role: Role | None) -> None:
    key = key_of(platform.issuer, str(member.user_id))
    with records.transaction():
        was = records.people.get(key)
        person = replace(was) if was else Person(platform.issuer, str(member.user_id), key=key)
        person.name, person.email = member.full_name, (member.email or "").strip()
        person.handles = [each.strip() for each in (member.lis_person_sourcedid, member.ext_user_username) if each]
        person.listed = person.listed | {context.key: role}
        if person != was:
            records.people.put(person)


def note_members(records: Records, links: Links, platform: Platform, context: Context, members: list[Member]) -> None:
    """`members` is the whole list, so whoever is not on it has left."""
    # A platform may list somebody once for each enrolment, and an active one counts.
    active = {str(each.user_id): each for each in members if each.status == "Active"}
    with records.transaction():
        for person in records.people.all():
            role = role_of(active[person.user].roles) if person.user in active else None
            if (was := person.listed.get(context.key)) and was != role:
                records.people.update(person.key, listed=person.listed | {context.key: role})
                if context.key in person.teaches:
                    sign_out_staff(links, person)
        for member in active.values():
            note_member(records, platform, context, member, role_of(member.roles))


def note_column(records: Records, context: Context, url: str, assignment: str) -> None:
    """From a launch, which knows best what its activity opens."""
    key = key_of(context.key, url)
    with records.transaction():
        if not records.columns.get(key):
            records.columns.put(Column(context.key, url, assignment, key=key))
        records.columns.update(key, assignment=assignment)


def note_columns(records: Records, context: Context, items: Iterable[LineItem], known: list[Column]) -> None:
    """From the platform's whole list. `known` are the columns from before it was asked for."""
    listed = {key_of(context.key, each.id): each for each in items}
    with records.transaction():
        for gone in (each for each in known if each.key not in listed):
            records.grades.delete(records.grades.all(gone.key))
            records.columns.delete([gone])
        for key, item in listed.items():
            was = records.columns.get(key)
            if item.tag != TAG or not item.resource_id or (was and was.resource == item.resource_id):
                continue
            # A name that has changed means that a teacher picked another assignment for the activity.
            assignment = was.assignment if was and not was.resource else item.resource_id
            records.columns.put(Column(context.key, item.id, assignment, item.resource_id, key=key))
