"""One notebook for the whole class, in which each student types their id and sees their own questions."""

import base64
import hashlib
import zlib
from pathlib import Path

import msgspec

from gabarito.exercises.standalone.vault import SPECIAL_FENCE, drawer_and_key, enciphered
from gabarito.grader.assign.companions import data_files
from gabarito.grader.assign.notebook import answer_cells, opening_cells, question_markdown, text_cells
from gabarito.grader.assign.setup_cell import COLLAPSED, check_of, embedded_json, setup_cell
from gabarito.grader.assign.sheet import issue
from gabarito.grader.course.assignment import Assignment
from gabarito.grader.course.cells import (
    OURS_BEGIN,
    OURS_END,
    STUDENT_FIELD,
    answer_mark,
    cell,
    field_line,
    notebook_bytes,
)
from gabarito.grader.course.course import Course
from gabarito.grader.course.files import write_file
from gabarito.grader.kinds.question import Question
from gabarito.grader.kinds.store import ItemStore
from gabarito.templates.notebook_markdown import notebook_markdown
from gabarito.templates.phrases import date_and_time, say


def shared_notebook_path(course: Course, assignment: Assignment) -> Path:
    """Where nbgrader's exchange looks for a release."""
    return course.layout.folder("release", assignment.name) / f"{assignment.name}.ipynb"


def write_shared_notebook(course: Course, assignment: Assignment, sheets: dict[str, list[Question]]) -> Path:
    language = assignment.language
    store = ItemStore(course.items_folder)
    sample = issue(assignment, store, b"sample", {})
    sources = [_common_answer([each, *(sheet[n] for sheet in sheets.values())]) for n, each in enumerate(sample)]

    # Code that is the same for everybody stays a cell that students can edit, between the pieces of its question.
    code = [_common_code([each, *(sheet[n] for sheet in sheets.values())]) for n, each in enumerate(sample)]

    def payloads(questions: list[Question]) -> list[bytes]:
        return [_payload(question, n + 1, code[n], sources[n] is None) for n, question in enumerate(questions)]

    samples = payloads(sample)
    packed = {}
    for id, questions in sheets.items():
        due = assignment.due_for([id])
        own = {
            "initials": "".join(word[0].upper() for word in course.roster[id].name.split()),
            "due": date_and_time(due, language) if due and due != assignment.due else "",
        }
        packed[id] = b"".join(map(_compressed, [msgspec.json.encode(own), *payloads(questions)], [b"", *samples]))
    # The salt follows the content, so that no two editions are enciphered alike.
    salt = hashlib.sha256(b"".join(packed.values())).hexdigest()[:16]
    drawers = {}
    for id, data in packed.items():
        drawer, key = drawer_and_key(id, salt)
        drawers[drawer] = base64.b64encode(enciphered(data, key)).decode()
    vault = {
        "salt": salt,
        "samples": {question.id: text.decode() for question, text in zip(sample, samples, strict=True)},
        "drawers": dict(sorted(drawers.items())),
    }
    # After a restart the kernel has none of our code, so each cell says what to do instead of raising NameError.
    not_set_up = f"print({say('handout.not_set_up', language)!r})"
    guard = f' if "gabarito_check" in globals() else {not_set_up}'
    opening = f"{OURS_BEGIN}\ngabarito_check.open({STUDENT_FIELD}){guard}\n{OURS_END}"
    stand_in = f'{OURS_BEGIN}\ngabarito_show = globals().get("gabarito_show", lambda *_: {not_set_up})\n{OURS_END}'
    identity = (
        f'# @title {say("handout.type_id", language)}\n{STUDENT_FIELD} = ""  # @param {{type:"string"}}\n{opening}'
    )
    cells = [
        *opening_cells(assignment, None),
        setup_cell(assignment, None, next(iter(sheets.values()), sample), vault=vault),
        cell("code", "gabarito-id", identity),
    ]
    for number, (question, blocks, source) in enumerate(zip(sample, code, sources, strict=True), 1):
        id, title = question.id, f"# @title {say('handout.run_to_see', language, number=number)}\n{stand_in}"
        cells += text_cells(assignment, id)
        cells.append(cell("code", f"{id}-0", f'{title}\ngabarito_show("{id}")', **COLLAPSED))
        for piece, block in enumerate(blocks, 1):
            cells.append(cell("code", f"{id}-{piece}c", block))
            cells.append(cell("code", f"{id}-{piece}", f'{title}\ngabarito_show("{id}", {piece})', **COLLAPSED))
        # The empty lines catch the click of a student who is about to paste.
        cells += answer_cells(question, source or f"{answer_mark(id)}\n\n", guard)
    cells += text_cells(assignment, "")
    path = shared_notebook_path(course, assignment)
    for name, content in data_files(course, assignment, store).items():
        write_file(path.parent / name, content)
    write_file(path, notebook_bytes(cells, gabarito={"assignment": assignment.name}))
    return path


def _common_answer(questions: list[Question]) -> str | None:
    """An answer cell that suits every student, or None where drawn items ask for different things."""
    first = questions[0]
    if not first.answered_in_text and any(question.use != first.use for question in questions):
        return None
    if all(question.forms() == first.forms() for question in questions):
        return first.answer_source()
    return "\n".join([answer_mark(first.id), *(field_line(field.name, "", []) for field in first.fields())])


def _code_in(markdown: str) -> list[str]:
    return [code for kind, code in SPECIAL_FENCE.findall(markdown) if kind != "svg"]


def _common_code(questions: list[Question]) -> list[str]:
    common = _code_in(questions[0].statement())
    for question in questions[1:] if common else []:
        own = _code_in(question.statement())
        common = [block for block in common if block in own]
    return common


def _payload(question: Question, number: int, common_code: list[str], paste: bool) -> bytes:
    whole = notebook_markdown(question_markdown(question, number))
    pieces = [whole]
    for block in common_code:
        pieces[-1:] = pieces[-1].split(f"```python run\n{block}\n```", 1)
    # It starts with the mark, so that no field joins a comment when it is pasted at the end of one.
    to_paste = question.answer_source() if paste else ""
    return embedded_json(check_of(question) | {"pieces": pieces, "paste": to_paste, "code": _code_in(whole)}).encode()


def _compressed(data: bytes, sample: bytes) -> bytes:
    stream = zlib.compressobj(zdict=sample)
    return stream.compress(data) + stream.flush()
