"""The Moodle XML file: categories, and the questions that follow each."""

import base64
import re
from xml.dom.minidom import Document, Element

from gabarito.grader.kinds.question import Question
from gabarito.grader.kinds.quiz import QuizForm
from gabarito.grader.publish.export.moodle_quiz.cloze import cloze, whole_weights
from gabarito.grader.publish.export.moodle_quiz.html import Attachments, plain_text, to_moodle

_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
# Moodle strips whatever looks like a tag from a name, so these get their wide forms.
_IN_NAMES = str.maketrans("<>", "＜＞")


class QuizFile:
    def __init__(self) -> None:
        self._document = Document()
        self._root = self._document.appendChild(self._document.createElement("quiz"))
        self.pictures_outside: set[str] = set()

    def start_category(self, *path: str) -> None:
        # A doubled slash stands for itself, except beside the slash that separates two names.
        names = (_name(name).strip("/ ").replace("/", "//") or "-" for name in path)
        question = self._add(self._root, "question", type="category")
        self._add_text(question, "category", "/".join(["$course$", "top", *names]))

    def add_passage(self, name: str, markdown: str) -> None:
        self._add_markdown(self._question("description", name, 0), "questiontext", markdown)

    def add_question(self, name: str, question: Question, form: QuizForm) -> None:
        element = self._question("cloze" if form.rows else "essay", name, question.slot.points)
        attachments = Attachments()
        self._add_html(element, "questiontext", _question_text(question, form, attachments), attachments)
        if form.rows:
            self._add_markdown(element, "generalfeedback", question.solution())
        else:
            self._add(element, "responseformat", "editor")
            self._add_markdown(element, "graderinfo", question.solution_for_marker())

    def content(self) -> bytes:
        return self._document.toprettyxml("  ", encoding="UTF-8")

    def _question(self, kind: str, name: str, points: float) -> Element:
        element = self._add(self._root, "question", type=kind)
        self._add_text(element, "name", _name(name))
        self._add(element, "defaultgrade", f"{points:g}")
        return element

    def _add_markdown(self, parent: Element, tag: str, markdown: str) -> None:
        attachments = Attachments()
        self._add_html(parent, tag, to_moodle(markdown, attachments), attachments)

    def _add_html(self, parent: Element, tag: str, html: str, attachments: Attachments) -> None:
        element = self._add_text(parent, tag, html, format="html")
        for name, content in attachments.files.items():
            self._add(element, "file", base64.b64encode(content).decode(), name=name, path="/", encoding="base64")
        self.pictures_outside |= attachments.outside

    def _add_text(self, parent: Element, tag: str, text: str, **attributes: str) -> Element:
        element = self._add(parent, tag, **attributes)
        # Outside CDATA, Moodle's parser drops a space that stands between two entities or before an accent.
        self._add(element, "text").appendChild(self._document.createCDATASection(_NOT_XML.sub("", text)))
        return element

    def _add(self, parent: Element, tag: str, value: str = "", /, **attributes: str) -> Element:
        element = parent.appendChild(self._document.createElement(tag))
        for attribute in attributes.items():
            element.setAttribute(*attribute)
        if value:
            element.appendChild(self._document.createTextNode(value))
        return element


def _question_text(question: Question, form: QuizForm, attachments: Attachments) -> str:
    weights = iter(whole_weights([gap for row in form.rows for gap in row.gaps], question.slot.points))
    pieces = [to_moodle(question.statement(), attachments)]
    for row in form.rows:
        pieces.append(to_moodle(row.text, attachments))
        gaps = [cloze(gap, next(weights), question.mistake_text) for gap in row.gaps]
        if len(gaps) > 1:  # They run over several lines, so numbers say in which order.
            gaps = [f'<span class="text-nowrap mr-2">({number}) {gap}</span>' for number, gap in enumerate(gaps, 1)]
        if gaps:
            hint = f" <small>({plain_text(row.hint)})</small>" if row.hint else ""
            pieces.append(f"<p>{' '.join(gaps)}{hint}</p>")
    if form.advice:
        pieces.append(f'<div class="small">{to_moodle(form.advice, attachments)}</div>')
    return "\n".join(filter(None, pieces))


def _name(text: str) -> str:
    return " ".join(text.translate(_IN_NAMES).split())
