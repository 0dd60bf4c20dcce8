"""Reads the boxes of the instructor's forms."""

import re
from datetime import datetime
from typing import Any

from flask import request

from gabarito.errors import InputError
from gabarito.grader.web.visit import visit
from gabarito.templates.phrases import say

_NUMBER = re.compile(r"-?\d{1,15}([.,]\d{1,15})?")


def shown_moment(moment: datetime | bool | None) -> str:
    """As a `datetime-local` box holds it: in the course's time zone, to the minute."""
    zone = visit().view.course.settings.zone
    return f"{moment.astimezone(zone):%Y-%m-%dT%H:%M}" if isinstance(moment, datetime) else ""


def with_offset(moment: datetime) -> datetime:
    """An offset in place of its zone keeps it exact in the hour that repeats when the clocks go back."""
    return datetime.fromisoformat(moment.isoformat())


def present_moment() -> datetime:
    return with_offset(visit().now.astimezone(visit().view.course.settings.zone).replace(microsecond=0))


def moment(box: str) -> datetime | None:
    """With no zone, as the settings have it."""
    if not (text := request.form.get(box, "").strip()):
        return None
    try:
        found = datetime.strptime(text.replace(" ", "T")[:16], "%Y-%m-%dT%H:%M")
    except ValueError:
        raise refusal("bad_moment", text=text[:40]) from None
    if not 2000 <= found.year < 2200:
        raise refusal("bad_moment", text=text[:40])
    return found


def new_moment(box: str, keys: tuple[str, ...], was: datetime | None) -> dict[tuple[str | int, ...], Any]:
    """The change that the box asks for. One that was left alone must not take the seconds off a deadline."""
    return {} if request.form.get(box, "") == shown_moment(was) else {keys: moment(box)}


def number(box: str) -> float | None:
    """A comma or a dot is the decimal separator. A whole number stays one, so that the file reads as typed."""
    if not (text := request.form.get(box, "").strip()):
        return None
    if not (found := _NUMBER.fullmatch(text)):
        raise refusal("bad_number", text=text[:40])
    return float(text.replace(",", ".")) if found[1] else int(text)


def refusal(phrase: str, /, **values: object) -> InputError:
    return InputError(say(f"staff.{phrase}", visit().view.course.settings.language, **values))
