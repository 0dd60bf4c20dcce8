"""The Typst source of an exam and of the keys: calls to what `templates/paper/exam.typ` defines."""

from pathlib import Path

from gabarito import templates
from gabarito.errors import InputError
from gabarito.grader.assign.paper.boxes import Box, Exam
from gabarito.grader.assign.paper.typesetting import array, content, line, string
from gabarito.grader.course.assignment import Assignment
from gabarito.grader.kinds.question import Question
from gabarito.templates.markup import number
from gabarito.templates.phrases import say

TEMPLATE = Path(templates.__file__).parent / "paper" / "exam.typ"
_BOX_WIDTHS = {"truth": "12mm", "number": "36mm", "choice": "36mm", "split": "56mm", "vector": "72mm"}


def preamble(assignment: Assignment) -> str:
    language = assignment.language
    names = ("variant", "page", "signature", "end", "mark", "keys_note")
    words = array([f"{name}: {string(say(f'paper.{name}', language))}" for name in names])
    setup = f"setup.with({string(assignment.title)}, {string(language[:2])})"
    return f"#let words = {words}\n{TEMPLATE.read_text('utf-8')}\n#show: {setup}\n"


def exam_source(assignment: Assignment, exam: Exam) -> str:
    total = _points(sum(slot.points for slot in assignment.slots if not slot.settings.bonus), assignment.language)
    instructions = say("paper.instructions", assignment.language, total=total)
    rules = dict.fromkeys(rule for question in exam.questions for rule in question.paper_rules())
    heading = [
        *map(string, (assignment.title, assignment.course_settings.title, _who(exam), exam.code)),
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


def _passage(markdown: str) -> list[str]:
    return [f"passage({content(markdown)})"] if markdown else []


def keys_source(assignment: Assignment, exams: list[Exam]) -> str:
    """Each student's keys, then the model answer of everything that is marked by hand."""
    students = [array([string(_who(exam)), string(exam.code), string(_key_lines(exam))]) for exam in exams]
    by_hand = {box.question.use: box.question for exam in exams for box in exam.boxes if not box.letter}
    solutions = [
        array([line(question.title), content(question.solution_for_marker())])
        for question in by_hand.values()
        if question.solution_for_marker()
    ]
    title = say("paper.keys_title", assignment.language, title=assignment.title)
    return f"#keys{array([string(title), array(students), *solutions])}\n"


def _who(exam: Exam) -> str:
    student = exam.student
    return " ".join(f"{student.name} ({student.id})".split()) if student.name else student.id


def _points(points: float, language: str) -> str:
    return say("handout.points", language, points=points)


def _question(place: int, question: Question, boxes: list[Box]) -> str:
    language, statement = question.language, question.paper_statement()
    if "```python run" in statement:
        raise InputError(f"'{question.id}' has code for the student to run, so it cannot be set on paper.")
    answers = [
        f"field({string(box.label(language))}, {content(field.question)}, "
        f"{content(field.hint) if field.hint else 'none'}, {_BOX_WIDTHS.get(field.form['kind'], '56mm')})"
        for box, field in zip(boxes, question.fields(), strict=False)
    ]
    heading = [str(place), line(question.title), string(question.worth)]
    stated = content(statement) if statement else "none"
    short = len(statement) < 1800 and statement.count("\n") < 20 and "```svg" not in statement
    return f"question{array([*heading, str(short).lower(), stated, *(answers or [_hand_box(question)])])}"


def _hand_box(question: Question) -> str:
    opening, height = question.paper_space()
    out_of = number(question.slot.points, question.language)
    return f"by-hand({string(opening)}, {height}mm, {string(out_of)})"


def _key_lines(exam: Exam) -> str:
    lines = []
    for place, question in enumerate(exam.questions, 1):
        key = question.key()
        typed = [f"{place}{box.letter})\xa0{key[box.field]}" for box in exam.boxes if box.number == place and key]
        by_hand = f"{place}) {say('paper.by_hand', question.language, title=question.title)}"
        lines.append("\u2003".join(typed) or by_hand)
    return "\n".join(lines)
