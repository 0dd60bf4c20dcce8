"""Essays that are nearly the same, word for word. Unlike code, prose has no usual way, however many share it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from markupsafe import Markup
from rapidfuzz import fuzz, process

from gabarito.grader.publish.report.responses import grouped
from gabarito.grader.publish.report.similar_code import Submitted

FEWEST_WORDS = 20
ALIKE = 85  # percent of the words in common, in order
_PICTURE = re.compile(r"!\[[^]\n]*\]\([^)\s]*\)?")


@dataclass
class SameText:
    title: Markup | str
    students: list[str]
    texts: dict[str, list[str]]  # each wording, with who handed it in
    similarity: int  # in percent, between the first text and the least alike of the others
    like_model: bool


def similar_text(everything: list[Submitted]) -> list[SameText]:
    return [found for submitted in everything if submitted.is_prose for found in _circles(submitted)]


def _circles(submitted: Submitted) -> Iterator[SameText]:
    letters: dict[str, str] = {}
    # Students may quote the question, and that is no sign of copying.
    given = " ".join(_words(submitted.stub))

    def shape(text: str) -> str:
        """One character a word."""
        lines = (_words(line) for line in _PICTURE.sub("", text).splitlines())
        words = (word for line in lines if " ".join(line) not in given for word in line)
        return "".join(letters.setdefault(word, chr(len(letters) % 0xD800)) for word in words)

    writers = grouped(submitted.answers, lambda student: shape(submitted.answers[student]))
    forms = [form for form in writers if len(form) >= FEWEST_WORDS]
    reported = np.zeros(len(forms), dtype=bool)
    for index, row in enumerate(process.cdist(forms, forms, scorer=fuzz.ratio, dtype=np.uint8, workers=-1)):
        circle = row >= ALIKE
        students = [student for each in np.flatnonzero(circle) for student in writers[forms[each]]]
        if len(students) > 1 and not reported[circle].all():
            reported |= circle
            texts = grouped(students, lambda student: submitted.answers[student].strip())
            like_model = any(fuzz.ratio(forms[index], shape(model)) >= ALIKE for model in submitted.models)
            yield SameText(submitted.title, students, texts, int(row[circle].min()), like_model)


def _words(text: str) -> list[str]:
    return re.findall(r"\w+", text.casefold())
