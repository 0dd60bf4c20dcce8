"""One variant of an item as its author wants to see it: the question, the key and the worked solution."""

import re
from pathlib import Path

from gabarito.errors import InputError
from gabarito.exercises.standalone.vault import SPECIAL_FENCE
from gabarito.grader.assign.notebook import question_markdown
from gabarito.grader.assign.sheet import issue
from gabarito.grader.course.assignment import Assignment, Slot
from gabarito.grader.course.settings import Settings
from gabarito.grader.kinds.store import ItemStore
from gabarito.templates.html import page
from gabarito.templates.phrases import say


def preview(store: ItemStore, settings: Settings, name: str, seed: int, *, html: bool) -> str:
    """A page, or else Markdown in which each figure is replaced by its description."""
    try:
        text = _markdown(store, settings, store.resolve(name)[0], seed)
        if html:
            return page("preview.html", settings.language, title=name, markdown=text)
    except InputError:
        raise
    except Exception as error:  # the author's slip
        raise InputError(f"the text of '{name}' failed: {type(error).__name__}: {error}") from None
    return re.sub(r"\n{3,}", "\n\n", SPECIAL_FENCE.sub(_described, text))


def _markdown(store: ItemStore, settings: Settings, name: str, seed: int) -> str:
    item = store.settings_for(name)
    assignment = Assignment("preview", Path("preview"), "", settings, [Slot(item.use, item, settings.limits)])
    (question,) = issue(assignment, store, f"preview {seed}".encode(), {})
    key = [f"- {line}" for line in question.key_for_author()]
    heading = f"### {say('handout.solution', settings.language)}"
    return "\n\n".join([question_markdown(question, 1), heading, "\n".join(key), question.solution()])


def _described(fence: re.Match[str]) -> str:
    title = re.search("<title>(.*?)</title>", fence[2]) if fence[1] == "svg" else None
    return f"[{title[1]}]" if title else fence[0]
