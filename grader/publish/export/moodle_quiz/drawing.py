"""Draws the variants of a quiz, none of which gives away what the course grades."""

from collections.abc import Iterator
from itertools import groupby

from gabarito.exercises.gaps import NotForQuiz
from gabarito.exercises.seeds import derive
from gabarito.grader.course.assignment import Assignment, Slot
from gabarito.grader.course.course import Course
from gabarito.grader.kinds.question import Origin, Question
from gabarito.grader.kinds.quiz import QuizForm
from gabarito.grader.kinds.store import ItemStore
from gabarito.grader.publish.graded import Graded

Variants = list[tuple[Question, QuizForm]]
_PATIENCE = 60  # useless draws in a row, before concluding that an item has no variants left


class QuizDraw:
    def __init__(self, course: Course, assignment: Assignment, graded: Graded, count: int, moodle_only: bool) -> None:
        self.store = ItemStore(course.items_folder).for_course(assignment.course_settings)
        self.store.check(assignment)
        self.notes: list[tuple[str, str]] = []  # what the instructor should know, and about which item
        self._assignment, self._graded, self._count = assignment, graded, count
        # It comes from the secret, so that students cannot make the same file.
        self._seed = derive(course.secret, "moodle-quiz", assignment.name, "variants")
        self._graded_where = "in another assignment" if moodle_only else "here (see --moodle-only)"

    def categories(self) -> list[tuple[Slot, Variants]]:
        """Each slot that a quiz can have, with its variants."""
        found: list[tuple[Slot, Variants]] = []
        for _, group in groupby(self._assignment.slots, key=lambda slot: slot.entry):
            slots = list(group)
            pool = [variants for use in slots[0].uses if (variants := self._variants(slots[0], use))]
            # A quiz draws each question alone, so the slots of one draw share out its items, or one could come twice.
            for slot in slots[: len(pool)]:
                found.append((slot, [each for variants in pool[slot.position :: len(slots)] for each in variants]))
        return found

    def _variants(self, slot: Slot, use: str) -> Variants:
        name = use if slot.settings.draw else slot.id
        try:
            with self.store.blaming(use, f"{self._assignment.place_of(slot)}: "):
                variants = list(self._draw(slot, use))
        except NotForQuiz as reason:
            self.notes.append((f"Left out, since {reason}", name))
            return []
        self.notes += [(loss, name) for _, form in variants for loss in form.losses]
        if slot.settings.bonus:
            self.notes.append(("A quiz has no bonus, so these would count towards its maximum", name))
        return variants

    def _draw(self, slot: Slot, use: str) -> Iterator[tuple[Question, QuizForm]]:
        if slot.settings.annul:
            raise NotForQuiz("it is annulled")
        reason = NotForQuiz(f"its key would answer what is graded {self._graded_where}")
        seen: set[tuple[str, ...]] = set()
        draw = found = useless = 0
        while found < self._count and useless < _PATIENCE:
            draw, useless = draw + 1, useless + 1
            origin = Origin(self._assignment, self.store, slot, derive(self._seed, slot.id, use, str(draw)))
            question = self.store.kind_of(use).draw_for_quiz(origin, use, self._graded.pairs)
            texts = (question.statement(), *(each.question for each in question.fields()))
            if any("```python run" in text for text in texts):
                raise NotForQuiz("a quiz cannot run the Python in its statement")
            if texts in seen or self._graded.is_given_away_by(question):
                continue
            seen.add(texts)
            try:
                yield question, question.quiz_form()
                found, useless = found + 1, 0
            except NotForQuiz as fault:  # Other numbers may do.
                reason = fault
        if not found:
            raise reason
