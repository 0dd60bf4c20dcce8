"""The parts of a platform's messages that we read, and what its roles mean here."""

import re
from typing import Any, Literal, TypeVar

import msgspec
from msgspec import Struct, field

from gabarito.grader.desk.links import Role
from gabarito.grader.lti.errors import LtiError

CLAIM = "https://purl.imsglobal.org/spec/lti/claim/"
DEEP_LINKING = "https://purl.imsglobal.org/spec/lti-dl/claim/"
SCORE_SCOPE = "https://purl.imsglobal.org/spec/lti-ags/scope/score"
COLUMNS_SCOPE = "https://purl.imsglobal.org/spec/lti-ags/scope/lineitem.readonly"
MEMBERS_SCOPE = "https://purl.imsglobal.org/spec/lti-nrps/scope/contextmembership.readonly"
_IN_THE_COURSE = re.compile(r"(?:http://purl\.imsglobal\.org/vocab/lis/v2/membership[#/])?(\w+)(?:#(\w+))?")
_TEST_USER = "http://purl.imsglobal.org/vocab/lti/system/person#TestUser"
T = TypeVar("T")


def read(value: object, type: type[T]) -> T:
    try:
        return msgspec.convert(value, type)
    except msgspec.ValidationError as error:
        raise LtiError("malformed", detail=str(error)[:200]) from None


def role_of(roles: list[str]) -> Role | None:
    """Only roles in the course count: a teacher of the institution may be a student here."""
    found = [match.groups("") for role in roles if (match := _IN_THE_COURSE.fullmatch(role))]
    names = {principal for principal, _ in found}
    parts = {part for principal, part in found if principal == "Instructor"}
    # An assistant also has the role Instructor.
    if any(each.startswith("TeachingAssistant") or each == "Grader" for each in names | parts):
        return "marker"
    if "Instructor" in names:
        return "instructor"
    return "student" if "Learner" in names and _TEST_USER not in roles else None


class _Named(Struct, kw_only=True):
    name: str | None = None
    given_name: str | None = None
    family_name: str | None = None
    email: str | None = None

    @property
    def full_name(self) -> str:
        name = self.name or f"{self.given_name or ''} {self.family_name or ''}"
        return " ".join(re.sub(r"[\x00-\x1f]", " ", name).split())[:200]


class Member(_Named):
    user_id: str | int
    roles: list[str]
    status: str = "Active"
    lis_person_sourcedid: str | None = None
    ext_user_username: str | None = None  # Moodle's


class Members(Struct):
    members: list[Member]


class LineItem(Struct, rename="camel"):
    id: str
    resource_id: str | None = None
    tag: str | None = None


class _Course(Struct):
    id: str
    title: str | None = None
    label: str | None = None


class _Grades(Struct):
    lineitems: str | None = None
    lineitem: str | None = None


class _List(Struct):
    context_memberships_url: str


class _Registrar(Struct):
    person_sourcedid: str | None = None


class Picking(Struct):
    deep_link_return_url: str
    accept_types: list[str]
    data: Any = None


class Message(_Named):
    sub: str
    version: Literal["1.3.0"] = field(name=f"{CLAIM}version")
    type: Literal["LtiResourceLinkRequest", "LtiDeepLinkingRequest"] = field(name=f"{CLAIM}message_type")
    deployment: str = field(name=f"{CLAIM}deployment_id")
    roles: list[str] = field(name=f"{CLAIM}roles")
    context: _Course = field(name=f"{CLAIM}context")
    link: dict[str, Any] = field(default={}, name=f"{CLAIM}resource_link")
    custom: dict[str, Any] | None = field(default=None, name=f"{CLAIM}custom")
    lis: _Registrar | None = field(default=None, name=f"{CLAIM}lis")
    grades: _Grades | None = field(default=None, name="https://purl.imsglobal.org/spec/lti-ags/claim/endpoint")
    members: _List | None = field(default=None, name="https://purl.imsglobal.org/spec/lti-nrps/claim/namesroleservice")
    picking: Picking | None = field(default=None, name=f"{DEEP_LINKING}deep_linking_settings")

    def __post_init__(self) -> None:
        if not self.sub:
            raise ValueError("`sub` is empty")
        if self.type == "LtiDeepLinkingRequest":
            if not self.picking or "ltiResourceLink" not in self.picking.accept_types:
                raise ValueError("`deep_linking_settings` must accept `ltiResourceLink`")
        elif self.picking or not self.link.get("id"):
            raise ValueError("a launch needs `resource_link.id`, and no `deep_linking_settings`")

    @property
    def assignment(self) -> str:
        return str((self.custom or {}).get("assignment") or "")

    def as_member(self) -> Member:
        number = self.lis.person_sourcedid if self.lis else None
        return Member(self.sub, self.roles, lis_person_sourcedid=number, name=self.full_name, email=self.email)
