"""What ties a printed exam to its row of the answer spreadsheet: the boxes' labels and the variant code."""

from dataclasses import dataclass
from itertools import count, product
from string import ascii_lowercase

import msgspec

from gabarito.exercises.seeds import derive
from gabarito.grader.assign.record import student_seed
from gabarito.grader.course.assignment import Assignment
from gabarito.grader.course.course import Course
from gabarito.grader.course.issued import IssuedSheet
from gabarito.grader.course.roster import Student
from gabarito.grader.kinds.question import Question
from gabarito.templates.phrases import say

IDENTITY = ("id", "name", "variant")  # the columns that come filled in
# No vowel and no digit: a code spells no word, and no spreadsheet takes it for a number or a date.
_CODE_LETTERS = "BCDFGHJKLMNPRSTVXZ"
_CODE_LENGTH = 6


@dataclass(frozen=True)
class Box:
    number: int  # of the question
    letter: str  # empty when the box is marked by hand
    question: Question
    field: str = ""

    def label(self, language: str) -> str:
        """At the head of its column and, for a typed answer, beside it on the paper."""
        return f"{self.number}{self.letter}" if self.letter else say("paper.column_mark", language, number=self.number)


@dataclass(frozen=True)
class Exam:
    student: Student
    code: str
    questions: list[Question]
    boxes: list[Box]


def boxes_of(number: int, question: Question) -> list[Box]:
    letters = ("".join(word) for length in count(1) for word in product(ascii_lowercase, repeat=length))
    typed = [Box(number, letter, question, name) for name, letter in zip(question.forms(), letters, strict=False)]
    return typed or [Box(number, "", question)]


def exam_of(course: Course, assignment: Assignment, id: str, questions: list[Question], issued: IssuedSheet) -> Exam:
    boxes = [box for number, question in enumerate(questions, 1) for box in boxes_of(number, question)]
    # Whatever would put an answer against other numbers, or in another field, changes the code.
    printed = msgspec.json.encode([(box.question.id, box.field, issued[box.question.id]) for box in boxes])
    digest = derive(student_seed(course, assignment.name, id), "variant", printed.decode())
    code = "".join(_CODE_LETTERS[byte % len(_CODE_LETTERS)] for byte in digest[:_CODE_LENGTH])
    return Exam(course.roster.get(id, Student(id)), code, questions, boxes)


def columns(exams: list[Exam]) -> list[Box]:
    """A box for each label in any of the exams, in order. Drawn items give students different boxes."""
    distinct = {(box.number, len(box.letter), box.letter): box for exam in exams for box in exam.boxes}
    return [distinct[place] for place in sorted(distinct)]
