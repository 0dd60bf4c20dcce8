"""One question across the class, as a pile of the marking page."""

import html
import threading
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from functools import cached_property
from typing import TypeVar

import msgspec
from markupsafe import Markup

from gabarito.grader.desk.links import Holder
from gabarito.grader.desk.marking.board import Answer, Board
from gabarito.grader.desk.marking.controls import controls
from gabarito.grader.desk.marking.notes import LONGEST_NOTE, Kind, Note, Notes
from gabarito.grader.desk.marking.order import BLANK, MOST_TOGETHER, Order, Orderer
from gabarito.grader.desk.marking.pile import Form, NotSaved, Only, Pile, Progress, Stale, Unit
from gabarito.grader.desk.marking.rubric import Rubric, seeds
from gabarito.grader.desk.marking.saving import Seen, Undo, Wanted, latest, own_entries, typed_text
from gabarito.grader.desk.marking.shown import people_behind, without_names, work_and_beside
from gabarito.grader.desk.store import Store
from gabarito.grader.keep.database import transaction
from gabarito.grader.keep.marking import LONGEST_COMMENT, Marking, writing
from gabarito.grader.keep.rubrics import Line, Rubrics, score_of
from gabarito.templates.html import to_inline_html
from gabarito.templates.phrases import say

T = TypeVar("T")
_QUEUES: dict[Only, Kind] = {"flagged": "flag", "appealed": "appeal"}


class QuestionPile(Pile):
    def __init__(self, board: Board, key: str, store: Store) -> None:
        self.board, self.key, self._store, self._notes = board, key, store, Notes(store)
        self._offered, self._orderer, self._ordering = board.offered, Orderer(board, key), threading.Lock()
        some = [answer for _, answer in sorted(self.answers().items())[:4]]
        judged = some[0].item.result
        self.item = judged.id
        asked = (self._offered.sheets.one(each.result.variant_of, self.item) for each in some)
        self._asked = [each for each in asked if each and not each.fault]
        self.title = to_inline_html(self._asked[0].title) if self._asked else judged.id
        cell = some[0].answers().master_cell(judged)
        self.is_for_people = bool(cell and not cell.is_test) or any(each.marked_by_hand for each in self._asked)

    def answers(self) -> dict[str, Answer]:
        return self.board.answers(self.key)

    @property
    def out_of(self) -> float:
        return next((each.item.result.max_score for each in self.answers().values()), 0)

    def order(self) -> Order:
        with self._ordering:
            return self._orderer.order()

    def excerpt_of(self, answer: Answer) -> str:
        text = self._orderer.reading(answer)[1][:400]
        return html.unescape(without_names(html.escape(text), people_behind(self._offered, answer.result)))[:240]

    def first_twin(self, handle: str) -> str:
        return self.order().twins.get(handle, [handle])[0]

    def open_notes(self) -> dict[str, list[Note]]:
        """By handle."""
        notes = defaultdict(list)
        for note in (each for each in self._notes.open(self._offered.name) if each.item == self.item):
            answer = self.board.answer_of(self._offered.course.present_id(note.student), self.item)
            if answer and answer.question == self.key:
                notes[answer.handle].append(note)
        return dict(notes)

    def progress(self) -> Progress:
        answers, notes = self.answers(), self.open_notes()
        kinds = Counter(kind for each in notes.values() for kind in {note.kind for note in each})
        waiting = sum(each.waits and handle not in notes for handle, each in answers.items())
        return Progress(waiting, len(answers), kinds["flag"], kinds["appeal"])

    def handles(self, only: Only) -> Sequence[str]:
        places, answers, notes = self.order().places, self.answers(), self.open_notes()
        return [
            each for each in places if each in answers and _is_among(only, answers[each].waits, notes.get(each, []))
        ]

    def place_of(self, handle: str) -> int:
        return self.order().places.get(handle, -1)

    def unit(self, handle: str, only: Only | None, who: Holder, taken: Collection[str]) -> Unit | None:
        order, answers, notes = self.order(), self.answers(), self.open_notes()
        if handle not in answers:
            return None

        def state(answers: dict[str, Answer], each: str) -> object:
            item = answers[each].item
            said = [(note.by, note.text) if note.kind == "flag" else note.id for note in notes.get(each, [])]
            return item.score, item.steps, item.applied, item.comment, item.held, answers[each].waits, said

        def twins(answers: dict[str, Answer], among: Collection[str]) -> list[str]:
            others = (each for each in among if each != handle and each in answers and each not in taken)
            own = state(answers, handle)
            return [handle, *(each for each in others if state(answers, each) == own)]

        handles = twins(answers, order.twins.get(handle, []))
        if only == "all" and min(handles, key=lambda each: order.places.get(each, 0)) != handle:
            return None  # It has been dealt with its first twin.
        markings, now = self.board.read({answers[each].student for each in handles}), self.answers()
        if handle not in markings or not _is_among(only, markings[handle].waits, notes.get(handle, [])):
            return None
        # Some may have been marked or handed in again since the board last read them.
        unchanged = [each for each in handles if each in now and now[each].result == answers[each].result]
        handles = twins(now, unchanged if handle in unchanged else [])
        first, digest = markings[handle], self._orderer.reading(now[handle])[0]
        about = {"together": len(handles), "is_blank": digest.startswith(BLANK), "handle": handle, "question": self.key}
        work, beside = work_and_beside(self._offered, first, is_instructor=who.role == "instructor", **about)
        rubric, shown = self.rubric(first.snapshot.mark_files.rubrics), {each: markings[each] for each in handles}
        own_notes = [note for each in handles for note in notes.get(each, [])]
        return Unit(handles, work, beside, Markup(controls(shown, rubric, own_notes, self._comments(now), who)))

    def save(self, form: Form, who: Holder) -> str:
        seen = _decoded(form.get("seen", ""), dict[str, Seen])
        seen = dict([*seen.items()][:1]) if "alone" in form else seen
        markings = self._read(seen)
        first, by = next(iter(markings.values())), who.person
        snapshot, students = first.snapshot, [each.student for each in markings.values()]
        notes = [note for handle, each in self.open_notes().items() if handle in seen for note in each]
        shown = [each for each in notes if who.role == "instructor" and each.id in form.getlist("note")]
        closing = [each for each in shown if each.kind == "appeal" or "flag" not in form]
        reply, flag = typed_text(form, "reply", LONGEST_COMMENT), typed_text(form, "flag_note", LONGEST_NOTE)
        if not reply and any(each.kind == "appeal" for each in closing):
            raise NotSaved("no_reply")
        with writing(snapshot, students) as sync:
            rubric = self.rubric(snapshot.mark_files.rubrics, first.item.result.max_score)
            wanted = Wanted.read(form, rubric)
            changes = {handle: wanted.changes(each, seen[handle]) for handle, each in markings.items()}
            if first.waits and wanted.score.value is None and "flag" not in form:
                raise NotSaved("no_score")
            if wanted.score.lines:
                rubric.store()
            for handle, marking in markings.items():
                for given in changes[handle]:
                    marking.write(sync, given, by)
        self.board.note(snapshot, students)
        done = Undo({handle: own_entries(each, seen[handle].entries, by) for handle, each in markings.items()})
        with self._store.transaction():
            for note in closing:
                self._notes.close(note.id, reply if note.kind == "appeal" else "")
                done.closed.append(note.id)
            flags = [each for each in notes if each.kind == "flag"]
            flagged = {each.student for each in flags if not flag or (each.by, each.text) == (by, flag)}
            for student in map(self._offered.course.first_id, students if "flag" in form else ()):
                if student not in flagged:
                    done.raised.append(self._notes.add(self._offered.name, student, self.item, "flag", by, flag))
        return msgspec.json.encode(done).decode() if any(done.entries.values()) or done.raised or done.closed else ""

    def undo(self, token: str, who: Holder) -> None:
        done = _decoded(token, Undo)
        markings = self._read(done.entries)
        snapshot, students = next(iter(markings.values())).snapshot, [each.student for each in markings.values()]
        with writing(snapshot, students):
            for handle, marking in markings.items():
                if not set(done.entries[handle]) <= {each.id for each in latest(marking) if each.by == who.person}:
                    raise Stale("stale_undo")
            for handle, marking in markings.items():
                marking.undo(done.entries[handle], who.person)
        self.board.note(snapshot, students)
        members = {snapshot.course.first_id(id) for each in students for id in snapshot.group_of(each)}
        with self._store.transaction():
            for note in self._notes.about(self._offered.name, members):
                if note.id in done.raised and (note.kind, note.by) == ("flag", who.person):
                    self._notes.remove(note.id)
                elif note.id in done.closed and who.role == "instructor":
                    self._notes.reopen(note.id)

    def rubric(self, rubrics: Rubrics | None = None, out_of: float | None = None) -> Rubric:
        return Rubric(rubrics or self.board.rubrics(), self.key, self.out_of if out_of is None else out_of, self._seeds)

    def rescored_by(self, edited: Line) -> dict[str, float]:
        """The marks that a new version of a line would change, and by how much."""
        rubrics, out_of, changes = self.board.rubrics(), self.out_of, {}
        was_disputed = rubrics.disputed(edited.replaces)  # Its marks have no score now.
        for handle, answer in self.answers().items():
            if (mark := answer.mark) and mark.out_of and (lines := rubrics.now(mark.lines)):
                adjustment = mark.adjustment * out_of / mark.out_of
                before, after = (
                    score_of((each.worth(out_of) for each in ticked), adjustment, out_of)
                    for ticked in (lines, [edited if each.line == edited.line else each for each in lines])
                )
                if before != after or (was_disputed and edited.line in (each.line for each in lines)):
                    changes[handle] = after - before
        return changes

    def edit_line(self, form: Form, who: Holder) -> tuple[Line, dict[str, float] | None]:
        """Gives the line's new version, and the marks that it changes if the form has yet to agree to their number."""
        self.board.refresh()
        with transaction(self._offered.course.layout, write=True):  # It keeps saves and other edits waiting.
            rubric = self.rubric()
            version, text, points = (form.get(name, "") for name in ("version", "text", "points"))
            line = rubric.edited(version, text, points, removed="remove" in form, by=who.person)
            if (changes := self.rescored_by(line)) and form.get("agreed", 0, int) != len(changes):
                return line, changes
            rubric.store()
            rubric.rubrics.add([line])
        self.board.refresh()  # Reading the marks that have the line also gives formgrader their new scores.
        return line, None

    @cached_property
    def _seeds(self) -> list[Line]:
        language = self._offered.assignment.language
        # A criterion that quotes a student's own numbers cannot be a line of everybody's rubric.
        criteria = [
            texts[0] if len(set(texts)) == 1 else say("marking.criterion", language, number=number)
            for number, texts in enumerate(zip(*(each.criteria() for each in self._asked), strict=False), 1)
        ]
        return seeds(self.key, criteria, self.out_of, language)

    def _read(self, handles: Collection[str]) -> dict[str, Marking]:
        answers = self.answers()
        if not 0 < len(handles) <= MOST_TOGETHER or any(each not in answers for each in handles):
            raise Stale("stale_answer")
        markings = self.board.read({answers[each].student for each in handles})
        if any(each not in markings for each in handles):
            raise Stale("stale_answer")
        return {each: markings[each] for each in handles}

    @staticmethod
    def _comments(answers: dict[str, Answer]) -> list[str]:
        """Those that were given before, the commonest first."""
        return [
            text for text, _ in Counter(filter(None, (each.item.comment for each in answers.values()))).most_common(100)
        ]


def _is_among(only: Only | None, waits: bool, notes: list[Note]) -> bool:
    if only and only in _QUEUES:
        return any(each.kind == _QUEUES[only] for each in notes)
    return only != "waiting" or (waits and not notes)


def _decoded(text: str, type: type[T]) -> T:
    try:
        return msgspec.json.decode(text, type=type)
    except msgspec.DecodeError:
        raise Stale("stale_answer") from None
