"""The Typst source of an exam and of the keys: calls to what `templates/paper/exam.typ` defines."""

from pathlib import Path

from gabarito import templates
from gabarito.errors import InputError
from gabarito.grader.assign.paper.answer_pages import answer_pages, qr_code
from gabarito.grader.assign.paper.boxes import Box, Exam
from gabarito.grader.assign.paper.geometry import Page
from gabarito.grader.assign.paper.layout import captions
from gabarito.grader.assign.paper.page_codes import PageCode
from gabarito.grader.assign.paper.typesetting import array, content, line, string
from gabarito.grader.course.assignment import Assignment
from gabarito.grader.course.issued import spare_number
from gabarito.grader.kinds.question import Field, Question
from gabarito.templates.phrases import say

_TEMPLATES = Path(templates.__file__).parent / "paper"
_WORDS = ("variant", "page", "signature", "name", "answer_page", "how_to_answer", "trial", "end", "mark", "keys_note")


def preamble(assignment: Assignment, code: PageCode) -> str:
    language = assignment.language
    words = array([f"{name}: {string(say(f'paper.{name}', language))}" for name in _WORDS])
    looks = "\n".join((_TEMPLATES / name).read_text("utf-8") for name in ("exam.typ", "answers.typ"))
    setup = f"setup.with({string(assignment.title)}, {string(language[:2])})"
    return f"#let words = {words}\n#let questions-code = {qr_code(code.text(0))}\n{looks}\n#show: {setup}\n"


def questions_source(assignment: Assignment, exam: Exam) -> str:
    language = assignment.language
    total = _points(sum(slot.points for slot in assignment.slots if not slot.settings.bonus), language)
    instructions = say("paper.instructions", language, total=total, is_spare=bool(spare_number(exam.student.id)))
    rules = dict.fromkeys(rule for question in exam.questions for rule in question.paper_rules())
    heading = [
        *map(string, (assignment.title, assignment.course_settings.title, _who(exam, language), exam.code)),
        string("\n".join([instructions, *rules])),
    ]
    # Two spaces at the end of a line keep its break, which Markdown would otherwise join.
    header = assignment.header.strip().replace("\n", "  \n")
    heading += [f"header: {content(header)}"] if header else []
    body = _passage(assignment.instructions)
    for place, question in enumerate(exam.questions, 1):
        body += _passage(assignment.texts.get(question.id, ""))
        body.append(_question(place, question, [box for box in exam.boxes if box.number == place]))
    return f"#exam{array([*heading, *body, *_passage(assignment.texts.get('', ''))])}\n"


def answers_source(assignment: Assignment, exam: Exam, pages: tuple[Page, ...], code: PageCode) -> str:
    arguments = [string(assignment.title), string(_who(exam, assignment.language)), string(exam.code)]
    arguments.append(array(answer_pages(exam, pages, code)))
    arguments += ["is-spare: true"] if spare_number(exam.student.id) else []
    arguments += ["note: words.trial"] if code.is_trial else []
    return f"#answer-pages{array(arguments)}\n"


def _passage(markdown: str) -> list[str]:
    return [f"passage({content(markdown)})"] if markdown else []


def keys_source(assignment: Assignment, exams: list[Exam]) -> str:
    """Each student's keys, then the model answer of everything that is marked by hand."""
    language = assignment.language
    students = [array([string(_who(exam, language)), string(exam.code), string(_key_lines(exam))]) for exam in exams]
    by_hand = {box.question.use: box.question for exam in exams for box in exam.boxes if not box.letter}
    solutions = [
        array([line(question.title), content(question.solution_for_marker())])
        for question in by_hand.values()
        if question.solution_for_marker()
    ]
    title = say("paper.keys_title", assignment.language, title=assignment.title)
    return f"#keys{array([string(title), array(students), *solutions])}\n"


def _who(exam: Exam, language: str) -> str:
    student = exam.student
    if number := spare_number(student.id):
        return say("paper.spare", language, number=number)
    return " ".join(f"{student.name} ({student.id})".split()) if student.name else student.id


def _points(points: float, language: str) -> str:
    return say("handout.points", language, points=points)


def _question(place: int, question: Question, boxes: list[Box]) -> str:
    language, statement = question.language, question.paper_statement()
    if "```python run" in statement:
        raise InputError(f"'{question.id}' has code for the student to run, so it cannot be set on paper.")
    fields = [
        f"field({string(box.label(language))}, {content(field.question)}, {_hint(field)})"
        for box, field in zip(boxes, question.fields(), strict=False)
    ]
    heading = [str(place), line(question.title), string(question.worth)]
    return f"question{array([*heading, content(statement), *fields])}"


def _hint(field: Field) -> str:
    """Options that are too long to stand beside their bubbles are listed here, with their letters."""
    letters = captions(field)
    if letters and letters != field.options:
        return string("\u2003".join(map("{}:\xa0{}".format, letters, field.options)))
    return line(field.hint) if field.hint else "none"


def _key_lines(exam: Exam) -> str:
    lines = []
    for place, question in enumerate(exam.questions, 1):
        key = question.key()
        typed = [f"{place}{box.letter})\xa0{key[box.field]}" for box in exam.boxes if box.number == place and key]
        by_hand = f"{place}) {say('paper.by_hand', question.language, title=question.title)}"
        lines.append("\u2003".join(typed) or by_hand)
    return "\n".join(lines)
