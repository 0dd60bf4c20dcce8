"""An item or a whole assignment as its author wants to see it: questions, keys and worked solutions."""

import re

from gabarito.exercises.seeds import derive
from gabarito.exercises.standalone.vault import SPECIAL_FENCE
from gabarito.grader.assign.notebook import question_markdown
from gabarito.grader.assign.sheet import issue
from gabarito.grader.course.assignment import Assignment
from gabarito.grader.course.settings import Settings
from gabarito.grader.kinds.question import Question, trial_origin
from gabarito.grader.kinds.store import ItemStore
from gabarito.templates.html import page, to_html
from gabarito.templates.markup import literal
from gabarito.templates.phrases import say


def preview(store: ItemStore, settings: Settings, name: str, seed: int, *, html: bool) -> str:
    """A page, or else Markdown in which each figure is replaced by its description."""
    item = store.settings_for(store.resolve(name)[0])
    origin = trial_origin(item, store, settings, derive(f"preview {seed}".encode(), item.use))
    with store.blaming(item.use):
        question = store.kind_of(item.use).draw(origin, item.use, [])
    return _shown([_markdown(question, 1, html)], name, settings.language, html)


def preview_assignment(store: ItemStore, assignment: Assignment, seed: int, *, html: bool) -> str:
    """The same for an imaginary student's questions, with the assignment's own text among them."""
    store.check(assignment)
    pieces = [assignment.header, f"# {literal(assignment.title)}", assignment.instructions]
    for number, question in enumerate(issue(assignment, store, f"preview {seed}".encode(), {}), 1):
        pieces += [assignment.texts.get(question.id, ""), _markdown(question, number, html)]
    return _shown([*pieces, assignment.texts.get("", "")], assignment.title, assignment.language, html)


def _markdown(question: Question, number: int, html: bool) -> str:
    with question.origin.store.blaming(question.use):
        answers = ["\n".join(f"- {line}" for line in question.key_for_author()), question.solution()]
        heading = f"### {say('handout.solution', question.language)}" if any(answers) else ""
        text = "\n\n".join([question_markdown(question, number), heading, *answers])
        if html:
            to_html(text)  # A formula fails here, where we know whose it is.
    return text


def _shown(pieces: list[str], title: str, language: str, html: bool) -> str:
    text = "\n\n".join(filter(None, pieces))
    if html:
        return page("preview.html", language, title=title, markdown=text)
    return re.sub(r"\n{3,}", "\n\n", SPECIAL_FENCE.sub(_described, text)).strip()


def _described(fence: re.Match[str]) -> str:
    title = re.search("<title>(.*?)</title>", fence[2]) if fence[1] == "svg" else None
    return f"[{title[1]}]" if title else fence[0]
