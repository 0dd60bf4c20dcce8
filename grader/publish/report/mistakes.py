"""The named mistakes, by how many students made each."""

from collections import Counter
from dataclasses import dataclass

from markupsafe import Markup

from gabarito.grader.publish.report.responses import Response
from gabarito.templates.html import to_inline_html


@dataclass
class Mistake:
    use: str
    id: str
    title: Markup | str
    text: Markup | str  # as one of the students read it
    students: list[str]
    out_of: int


def commonest_mistakes(responses: list[Response]) -> list[Mistake]:
    """Commonest first. A student counts once for a mistake, in however many parts they made it."""
    asked = Counter(use for use, _ in {(each.result.use, each.student) for each in responses})
    found: dict[tuple[str, str], Mistake] = {}
    for response in responses:
        result = response.result
        # An answer that fits several mistakes is counted under all of them together, as we cannot tell which it was.
        for named in dict.fromkeys(tuple(each.mistakes) for each in (result, *result.parts) if each.mistakes):
            id = " / ".join(named)
            if (result.use, id) not in found:
                text = to_inline_html(response.question.mistake_text(named)) if response.question else ""
                found[result.use, id] = Mistake(result.use, id, response.title, text or id, [], asked[result.use])
            students = found[result.use, id].students
            if response.student not in students[-1:]:
                students.append(response.student)
    return sorted(found.values(), key=lambda mistake: -len(mistake.students))
