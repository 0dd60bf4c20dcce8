"""The form beside an answer: the rubric, the score and the comment as they stand, and how they came to be."""

from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache

import msgspec

from gabarito.grader.course.settings import Settings
from gabarito.grader.desk.links import Holder
from gabarito.grader.desk.marking.notes import LONGEST_NOTE, Note
from gabarito.grader.desk.marking.rubric import Rubric
from gabarito.grader.desk.marking.saving import seen_of
from gabarito.grader.keep.mark_files import Entry
from gabarito.grader.keep.marking import LONGEST_COMMENT, Marking
from gabarito.grader.keep.rubrics import START, Line
from gabarito.templates.html import page
from gabarito.templates.phrases import date_and_time
from gabarito.templates.typeset import typeset

_typeset = lru_cache(1024)(typeset)  # The same lines are on every screen.


@dataclass
class Event:
    """A line of a mark's history."""

    entry: Entry
    when: str
    lines: list[Line]  # as they were then
    is_for_earlier_answer: bool


def controls(markings: dict[str, Marking], rubric: Rubric, notes: list[Note], comments: list[str], who: Holder) -> str:
    """The answers of `markings`, by handle, all have the same mark."""
    first = next(iter(markings.values()))
    item, settings = first.item, first.snapshot.assignment.course_settings
    marked = [(marks, entry) for marks in first.group().values() for entry in marks.latest("score")]
    marks, entry = next((pair for pair in marked if pair[1].value is not None and not item.held), (None, None))
    lines = rubric.rubrics.now(entry.lines) or [] if entry else []
    edits = rubric.rubrics.behind(entry.lines if entry else ())
    return page(
        "web/marking/controls.html",
        settings.language,
        seen=msgspec.json.encode({handle: seen_of(each) for handle, each in markings.items()}).decode(),
        item=item,
        others=len(markings) - 1,
        is_settled=first.is_settled,
        waits=first.waits,
        rubric=rubric,
        ticked={each.line for each in lines},
        entry=entry,
        score=marks.today(entry) if marks and entry else None,
        adjustment=marks.adjustment(entry) if marks and entry else 0,
        notes=notes,
        is_instructor=who.role == "instructor",
        comments=comments,
        history=_history(first, rubric),
        edits=[(each, _when(each.at, settings)) for each in edits if entry and each.at > entry.at][::-1],
        typeset=_typeset,
        longest={"comment": LONGEST_COMMENT, "note": LONGEST_NOTE},
    )


def _when(moment: datetime, settings: Settings) -> str:
    return date_and_time(moment.astimezone(settings.zone), settings.language)


def _history(marking: Marking, rubric: Rubric) -> list[Event]:
    snapshot, versions = marking.snapshot, rubric.rubrics.versions
    settings, group = snapshot.assignment.course_settings, snapshot.group_of(marking.student)
    entries = [each for id in group for each in snapshot.mark_files.of(id) if each.item == marking.item.result.id]
    return [
        Event(
            entry,
            _when(entry.at, settings),
            [versions[id] for id in entry.lines if id in versions and versions[id].key != START],
            not marking.answers.fit(entry),
        )
        for entry in sorted(entries, key=lambda each: each.at, reverse=True)
    ]
