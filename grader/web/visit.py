"""What every route needs: who is asking, when, and of which reading of the course."""

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime
from io import BytesIO
from pathlib import Path
from typing import Any, TypeVar

from flask import Response, abort, g, request, send_file, url_for
from flask_wtf.csrf import generate_csrf

from gabarito.grader.desk.desk import Desk
from gabarito.grader.desk.links import Holder, Links, Role
from gabarito.grader.desk.queue import Queue
from gabarito.grader.desk.receipts import Receipt
from gabarito.grader.desk.rules import Position
from gabarito.grader.desk.view import Offered, View
from gabarito.templates.html import page
from gabarito.templates.phrases import date_and_time, say

# A key of the request's headers. Those that a client sends are in upper case, so none can take its place.
ARRIVAL = "gabarito.arrival"
Route = TypeVar("Route", bound=Callable[..., Any])


@dataclass
class Visit:
    desk: Desk
    queue: Queue
    view: View
    now: datetime  # when the request arrived
    holder: Holder | None = None
    links: Links = field(init=False)

    def __post_init__(self) -> None:
        self.links = Links(self.desk.store, self.view.course)

    @property
    def student(self) -> str:
        assert self.holder and self.holder.role == "student"
        return self.view.present_id(self.holder.person)

    def admit(self, holder: Holder | None) -> None:
        """A student who has left the roster is nobody."""
        if holder and (holder.role != "student" or self.view.present_id(holder.person) in self.view.roster):
            self.holder = holder

    def offered(self, name: str) -> Offered:
        return self.view.offered.get(name) or abort(404)

    def position(self, name: str) -> Position:
        """The student's own. An assignment that is not open to them looks like one that does not exist."""
        if not (offered := self.offered(name)).is_open_to(self.student, self.now):
            abort(404)
        return self.desk.position(offered, self.student, self.now)

    def own_receipt(self, id: str) -> tuple[Position, Receipt]:
        receipt = self.desk.receipts.get(id) or abort(404)
        at = self.position(receipt.assignment)
        if id not in (each.id for each in at.attempts):
            abort(404)
        return at, receipt

    def say(self, phrase: str, /, **values: Any) -> str:
        return say(f"web.{phrase}", self.view.course.settings.language, **values)

    def when(self, moment: datetime) -> str:
        settings = self.view.course.settings
        return date_and_time(moment.astimezone(settings.zone), settings.language)

    def frame(self) -> dict[str, Any]:
        """What the templates' common parts use."""
        role = self.holder and self.holder.role
        return {
            "role": role,
            "person": self.holder and self.holder.person,
            "me": self.view.roster[self.student] if role == "student" else None,
            "course_title": self.view.course.settings.title or "Gabarito",
            "url": url_for,
            "here": request.endpoint,
            "csrf": generate_csrf,
            "t": self.say,
            "when": self.when,
        }

    def page(self, template: str, /, **values: Any) -> str:
        return page(f"web/{template}.html", self.view.course.settings.language, **self.frame(), **values)


def visit() -> Visit:
    current: Visit = g.visit
    return current


def open_to(*roles: Role | None) -> Callable[[Route], Route]:
    """Says who may use a route. None is for anybody, signed in or not. A route that says nothing is for nobody."""

    def mark(route: Route) -> Route:
        vars(route)["roles"] = roles
        return route

    return mark


def uploads() -> list[tuple[str, bytes]]:
    return [(each.filename, each.read()) for each in request.files.getlist("file") if each.filename]


def download(name: str, content: bytes | Path) -> Response:
    """Whatever the file holds, a browser saves it and never shows it."""
    source = BytesIO(content) if isinstance(content, bytes) else content
    response = send_file(source, "application/octet-stream", as_attachment=True, download_name=name)
    response.headers["Content-Security-Policy"] = "default-src 'none'; sandbox"
    return response
