"""An answer as its marker sees it, and the statement and model answer that go beside it."""

import html
import re
from dataclasses import dataclass, field
from itertools import takewhile
from pathlib import Path

from markupsafe import Markup

from gabarito.grader.course.embargo import Embargo
from gabarito.grader.course.result import ItemResult, Result
from gabarito.grader.course.roster import Student
from gabarito.grader.course.scanned import read_scanned
from gabarito.grader.desk.view import Offered
from gabarito.grader.keep.answers import Answers
from gabarito.grader.keep.marking import Marking
from gabarito.grader.keep.standings import Standing
from gabarito.grader.keep.total import Breakdown
from gabarito.grader.kinds.explanation import cut
from gabarito.grader.kinds.question import Question
from gabarito.grader.publish.feedback.cards import Card, cards_of, general_notices
from gabarito.grader.publish.feedback.outputs import joined, shown_outputs
from gabarito.grader.publish.feedback.own_cells import AddedCell, RawCell, own_cells, prose_of, read_cells
from gabarito.grader.publish.feedback.written import ShownCell
from gabarito.templates.html import page, to_html

_NOTHING_HIDDEN = Embargo(hides_keys=False, hides_telling_scores=False)
_SHORTEST_NAME = 4  # A shorter id, such as 42, may well be part of an answer.


@dataclass
class Work:
    """What `web/marking/work.html` shows of one answer."""

    notices: list[str]
    on_paper: bool  # and not scanned
    is_scanned: bool
    card: Card | None = None  # of an item in a generated notebook
    cells: list[ShownCell] = field(default_factory=list)  # of a hand-written one
    elsewhere: list[AddedCell] = field(default_factory=list)  # what the student added under other questions
    unread: list[ShownCell] = field(default_factory=list)  # the cell of typed answers that wait to be read
    files: list[str] = field(default_factory=list)  # the endings of those handed in, if the answer may be in them


def work_and_beside(offered: Offered, marking: Marking, **values: object) -> tuple[Markup, Markup]:
    snapshot, result, judged = marking.snapshot, marking.result, marking.item.result
    notices = [each.text for each in (*general_notices(result, []), *judged.notices)]
    is_scanned = read_scanned(snapshot.autograded_folder(marking.student)).seen_in.get(judged.id)
    work = Work(notices, marking.answers.on_paper and not is_scanned, bool(is_scanned))
    if question := offered.sheets.one(result.variant_of, judged.id):
        statement, model = _generated(work, marking, question)
    else:
        work.cells = [_shown(cell) for cell in raw_cells(marking.answers, judged)]
        source = snapshot.course.layout.folder("source", offered.name) / f"{judged.notebook}.ipynb"
        statement, model = _asked_in(source, judged.name)
    if needs_files(marking):
        work.files = [Path(name).suffix for name in handed_in(marking)]
    language = offered.assignment.language
    shown = page("web/marking/work.html", language, work=work, card=work.card, **values)
    beside = page("web/marking/beside.html", language, statement=statement, model=model)
    return Markup(without_names(shown, people_behind(offered, result))), Markup(beside)


def needs_files(marking: Marking) -> bool:
    judged = marking.item.result
    unread = marking.answers.is_somewhere_unknown(judged.id)
    return not marking.answers.on_paper and (unread or judged.verdict == "grader_fault")


def handed_in(marking: Marking) -> dict[str, bytes]:
    submission = marking.snapshot.submissions.get(marking.student)
    ignored = [*marking.snapshot.course.layout.ignore, "timestamp.txt"]
    return submission.read(ignored).contents if submission else {}


def _generated(work: Work, marking: Marking, question: Question) -> tuple[list[ShownCell], list[ShownCell]]:
    snapshot, id = marking.snapshot, question.id
    own = own_cells(snapshot.autograded_folder(marking.student) / f"{snapshot.assignment.name}.ipynb")
    standing = Standing(Student(""), "to_mark", 0, breakdown=Breakdown([marking.item]))
    (card,) = cards_of(snapshot.assignment, _NOTHING_HIDDEN, standing, [question], own)
    statement = [card.text_above, card.statement]
    model = to_html(question.solution_for_marker())
    work.card, card.statement, card.voice = card, None, "marking"
    if card.explanation.rows and marking.item.automatic_score is None and not marking.answers.on_paper:
        work.unread = [ShownCell("code", cut(each.source)) for each in marking.answers.cells(id)[:1]]
    work.elsewhere = [cell for under, cells in own.added.items() if under != id for cell in cells]
    return [ShownCell("markdown", "", each) for each in statement if each], [ShownCell("markdown", "", model)] * bool(
        model
    )


def raw_cells(answers: Answers, judged: ItemResult) -> list[RawCell]:
    """The cells of a hand-written notebook that its marker looks at, with their outputs."""
    assert answers.folder
    cells = read_cells(answers.folder / f"{judged.notebook}.ipynb")
    wanted = {id(cell) for cell in answers.cells(judged.id)}
    is_test = (master := answers.master_cell(judged)) and master.is_test
    pairs = zip(cells, answers.notebook(judged.notebook), strict=False)
    return [raw for raw, cell in pairs if id(cell) in wanted or (is_test and cell.grade_id == judged.name)]


def _asked_in(source: Path, name: str) -> tuple[list[ShownCell], list[ShownCell]]:
    """From the instructor's notebook: the cells that lead up to one, and its solution."""

    def tracked(cell: RawCell) -> dict[str, object]:
        return dict(cell.get("metadata", {}).get("nbgrader", {}))

    cells = read_cells(source)
    place = next((index for index, cell in enumerate(cells) if tracked(cell).get("grade_id") == name), None)
    if place is None:
        return [], []
    own = [] if tracked(cells[place]).get("task") else [cells[place]]
    if own and not tracked(cells[place]).get("solution"):  # It is a test, of the solution above it.
        place = next((index for index in reversed(range(place)) if tracked(cells[index]).get("solution")), place)
        own = [cells[place]]
    above = takewhile(
        lambda cell: not (tracked(cell).get("solution") or tracked(cell).get("grade")), cells[:place][::-1]
    )
    statement = [*above][::-1] + ([] if own else [cells[place]])
    return [_shown(cell) for cell in statement], [_shown(cell) for cell in own]


def _shown(cell: RawCell) -> ShownCell:
    source, type = joined(cell.get("source")), cell.get("cell_type", "raw")
    return ShownCell(type, cut(source), prose_of(cell, source) if type == "markdown" else None, shown_outputs(cell))


def people_behind(offered: Offered, result: Result) -> list[Student]:
    ids = [*offered.group_of(result.student), result.variant_of]
    return [offered.course.roster.get(id) or Student(id) for id in ids]


def without_names(markup: str, people: list[Student]) -> str:
    """Students sign their work, and our notices may name them."""
    names = [text for each in people for text in (each.email, each.name, each.id) if text and _can_tell(text)]
    spellings, lower = (
        {spelt for name in names for spelt in (name, html.escape(name), Markup.escape(name))},
        markup.lower(),
    )
    if not (present := [each for each in spellings if each.lower() in lower]):
        return markup
    pattern = "|".join(map(re.escape, sorted(present, key=len, reverse=True)))
    return re.sub(rf"(<[^>]*>)|(?<![\w.,&])(?:{pattern})(?!\w)", lambda found: found[1] or "█████", markup, flags=re.I)


def _can_tell(name: str) -> bool:
    """Whether it is unlike a word or a number of an answer."""
    return len(name) >= (6 if name.isdigit() else _SHORTEST_NAME) and not name.isalpha()
