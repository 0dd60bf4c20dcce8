"""An assignment as Moodle XML: a category of variants for each item, from which a quiz draws at random."""

from collections import defaultdict

from gabarito.errors import InputError
from gabarito.grader.assign.record import read_record
from gabarito.grader.course.assignment import Assignment
from gabarito.grader.course.course import Course
from gabarito.grader.course.embargo import embargo
from gabarito.grader.publish.export.moodle_quiz.document import QuizFile
from gabarito.grader.publish.export.moodle_quiz.drawing import QuizDraw
from gabarito.grader.publish.export.totals import Exported
from gabarito.grader.publish.graded import graded_by
from gabarito.templates.locales import decimal_separator
from gabarito.templates.phrases import say

MOST_VARIANTS = 500


def moodle_quiz(course: Course, assignment: Assignment, variants: int = 20, moodle_only: bool = False) -> Exported:
    _check(course, assignment, variants, moodle_only)
    uses = {use for slot in assignment.slots for use in slot.uses}
    graded = graded_by([course], but_for=assignment.name if moodle_only else "", about=uses)
    draw = QuizDraw(course, assignment, graded, variants, moodle_only)
    categories = draw.categories()
    if not categories:
        raise InputError("\n".join([f"{assignment.path}: none of its items can go into a quiz.", *_lines(draw.notes)]))

    file, language = QuizFile(), assignment.language
    file.start_category(assignment.title)
    for name, text in _passages(assignment):
        file.add_passage(name, text)
    listing = []
    for number, (slot, questions) in enumerate(categories, 1):
        titles = dict.fromkeys(question.title for question, _ in questions)
        # Moodle sorts categories by name, and gives a random question one mark whatever its variants are worth.
        worth = say("quiz.worth", language, points=slot.points, mark=_as_mark(slot.points))
        name = f"{number:02} {', '.join(titles)[:150]} ({worth})"
        file.start_category(assignment.title, name)
        for position, (question, form) in enumerate(questions, 1):
            with draw.store.blaming(question.use):
                file.add_question(f"{question.title} {position:02}", question, form)
        listing.append(f"  {name}: {len(questions)} variant{'s' * (len(questions) > 1)}")

    total = _as_mark(sum(slot.points for slot, _ in categories))
    check = f"The quiz's 'Total of marks' must come to {total}. Moodle rescales that to its 'Maximum grade'."
    warnings = ["Categories:", *listing, check, *_lines(draw.notes)]
    if file.pictures_outside:
        warnings.append(f"Add these pictures in Moodle by hand: {', '.join(sorted(file.pictures_outside))}.")
    if decimal_separator(language) != ".":
        warnings.append("Set 'Force language' in the Moodle course: in English, Moodle reads 0,693 as 693.")
    if not (course.roster or moodle_only):
        warnings.append("The roster is empty, so students who join later may get variants that are in this file.")
    return Exported(file.content(), warnings)


def _check(course: Course, assignment: Assignment, variants: int, moodle_only: bool) -> None:
    if not assignment.is_generated:
        raise InputError(f"'{assignment.name}' is a hand-written notebook, and a quiz can only be made from items.")
    if not 1 <= variants <= MOST_VARIANTS:
        raise InputError(f"--variants takes a number from 1 to {MOST_VARIANTS}, not {variants}.")
    if moodle_only and read_record(course, assignment.name).students and embargo(assignment).hides_keys:
        raise InputError(
            f"'{assignment.name}' was handed out and its keys are not released, so --moodle-only would give them away. "
            "Export it without that option, or release its keys first."
        )


def _as_mark(points: float) -> str:
    """With a dot in every language: Moodle's box for a question's maximum mark silently reads 1,5 as 1."""
    return f"{points:g}"


def _passages(assignment: Assignment) -> list[tuple[str, str]]:
    language = assignment.language
    passages = [(say("quiz.instructions", language), assignment.instructions)] if assignment.instructions else []
    for id, text in assignment.texts.items():
        passages.append((say("quiz.text_before" if id else "quiz.text_at_end", language, name=id), text))
    return passages


def _lines(notes: list[tuple[str, str]]) -> list[str]:
    """Each note once, with the items that it is about."""
    items: dict[str, dict[str, None]] = defaultdict(dict)
    for note, item in notes:
        items[note][item] = None
    return [f"{note}: {', '.join(names)}." for note, names in items.items()]
