"""The Moodle XML file: categories, and the questions that follow each."""

import base64
import re
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from gabarito.grader.kinds.question import Question
from gabarito.grader.kinds.quiz import QuizForm
from gabarito.grader.publish.export.moodle_quiz.cloze import cloze, whole_weights
from gabarito.grader.publish.export.moodle_quiz.html import Attachments, plain_text, to_moodle

_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
# Moodle strips whatever looks like a tag from a name, so these get their wide forms.
_IN_NAMES = str.maketrans("<>", "＜＞")


class QuizFile:
    def __init__(self) -> None:
        self._root = Element("quiz")
        self.pictures_outside: set[str] = set()

    def start_category(self, *path: str) -> None:
        # A doubled slash stands for itself, except beside the slash that separates two names.
        names = (_name(name).strip("/ ").replace("/", "//") or "-" for name in path)
        category = SubElement(SubElement(self._root, "question", type="category"), "category")
        SubElement(category, "text").text = "/".join(["$course$", "top", *names])

    def add_passage(self, name: str, markdown: str) -> None:
        self._add_markdown(self._question("description", name, 0), "questiontext", markdown)

    def add_question(self, name: str, question: Question, form: QuizForm) -> None:
        element = self._question("cloze" if form.rows else "essay", name, question.slot.points)
        attachments = Attachments()
        self._add_html(element, "questiontext", _question_text(question, form, attachments), attachments)
        if form.rows:
            self._add_markdown(element, "generalfeedback", question.solution())
        else:
            SubElement(element, "responseformat").text = "editor"
            self._add_markdown(element, "graderinfo", question.solution_for_marker())

    def content(self) -> bytes:
        indent(self._root)
        text = _NOT_XML.sub("", tostring(self._root, encoding="unicode"))
        return f'<?xml version="1.0" encoding="UTF-8"?>\n{text}\n'.encode()

    def _question(self, kind: str, name: str, points: float) -> Element:
        element = SubElement(self._root, "question", type=kind)
        SubElement(SubElement(element, "name"), "text").text = _name(name)
        SubElement(element, "defaultgrade").text = f"{points:g}"
        return element

    def _add_markdown(self, parent: Element, tag: str, markdown: str) -> None:
        attachments = Attachments()
        self._add_html(parent, tag, to_moodle(markdown, attachments), attachments)

    def _add_html(self, parent: Element, tag: str, html: str, attachments: Attachments) -> None:
        element = SubElement(parent, tag, format="html")
        SubElement(element, "text").text = html
        for name, content in attachments.files.items():
            file = SubElement(element, "file", name=name, path="/", encoding="base64")
            file.text = base64.b64encode(content).decode()
        self.pictures_outside |= attachments.outside


def _question_text(question: Question, form: QuizForm, attachments: Attachments) -> str:
    weights = iter(whole_weights([gap for row in form.rows for gap in row.gaps], question.slot.points))
    pieces = [to_moodle(question.statement(), attachments)]
    for row in form.rows:
        pieces.append(to_moodle(row.text, attachments))
        if gaps := " ".join(cloze(gap, next(weights), question.mistake_text) for gap in row.gaps):
            hint = f" <small>({plain_text(row.hint)})</small>" if row.hint else ""
            pieces.append(f"<p>{gaps}{hint}</p>")
    if form.advice:
        pieces.append(f'<div class="small">{to_moodle(form.advice, attachments)}</div>')
    return "\n".join(filter(None, pieces))


def _name(text: str) -> str:
    return " ".join(text.translate(_IN_NAMES).split())
