"""The Typst source of an exam's answer pages: calls to what `templates/paper/answers.typ` defines."""

from functools import lru_cache

import zxingcpp

from gabarito.grader.assign.paper.boxes import Exam
from gabarito.grader.assign.paper.geometry import Page, Place, Rect
from gabarito.grader.assign.paper.layout import CAPTION_OFFSET, frame_of, lay_out, short_box
from gabarito.grader.assign.paper.page_codes import PageCode
from gabarito.grader.assign.paper.typesetting import array, content, line, string
from gabarito.grader.kinds.question import Question
from gabarito.templates.markup import number


def pages_of(exam: Exam) -> tuple[Page, ...]:
    fields = {question.id: {each.name: each for each in question.fields()} for question in exam.questions}
    shorts = tuple(short_box(box, fields[box.question.id][box.field]) for box in exam.boxes if box.letter)
    return lay_out(shorts, tuple(frame_of(box) for box in exam.boxes if not box.letter))


def answer_pages(exam: Exam, pages: tuple[Page, ...], code: PageCode) -> list[str]:
    """An array of pieces for each page. Those of a trial have the right answers filled in."""
    questions = {question.id: question for question in exam.questions}
    openings = {box.question.id: frame_of(box).opening for box in exam.boxes if not box.letter}
    sources = []
    for count, page in enumerate(pages, 1):
        own = code._replace(page=count)
        pieces = [f"drawn({_at(rect)}, {qr_code(own.text(corner))})" for corner, rect in enumerate(page.codes)]
        pieces.append(_boxes(page))
        for place in (place for place in page.places if not place.field):
            question = questions[place.item]
            out_of, opening = string(number(question.slot.points, question.language)), string(openings[place.item])
            pieces.append(f"frame({_at(place.rect)}, {place.label}, {line(question.title)}, {out_of}, {opening})")
        if code.is_trial:
            pieces += [_filled(place, questions[place.item]) for place in page.places]
        sources.append(array(pieces))
    return sources


def qr_code(text: str) -> str:
    """As a string of SVG."""
    code = zxingcpp.create_barcode(text, zxingcpp.BarcodeFormat.QRCode, ec_level="M")
    return string(code.to_svg(add_quiet_zones=False).replace("\n", ""))


@lru_cache(maxsize=256)
def _boxes(page: Page) -> str:
    """All that exams with one layout have in common. Typst remembers a call, and so sets it once for a batch."""
    side, (width, height) = page.anchor_size, page.size
    outlines = [_rectangle(place.rect) for place in page.places]
    bubbles = [bubble for place in page.places for bubble in place.bubbles]
    outlines += [f'<circle cx="{each.x}" cy="{each.y}" r="{page.bubble_radius}"/>' for each in bubbles]
    anchors = "".join(f"M{x - side / 2} {y - side / 2}h{side}v{side}h-{side}z" for x, y in page.anchors)
    swatches = map(_rectangle, page.swatches)
    svg = (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}"><path d="{anchors}"/>'
        f'<g fill="none" stroke="black" stroke-width="{page.line_width}">{"".join(outlines)}</g>'
        f'<g fill="#bfbfbf">{"".join(swatches)}</g></svg>'
    )
    labels = [f"({place.rect.x}mm, {place.rect.y}mm, {string(place.label)})" for place in page.places if place.field]
    captions = [f"({each.x + CAPTION_OFFSET:.2f}mm, {each.y}mm, {string(each.caption)})" for each in bubbles]
    return f"boxes({string(svg)}, {array(labels)}, {array(captions)})"


def _rectangle(rect: Rect) -> str:
    return '<rect x="{}" y="{}" width="{}" height="{}"/>'.format(*rect)


def _filled(place: Place, question: Question) -> str:
    if not place.field:
        return f"written({_at(place.rect)}, {content(question.solution_for_marker() or question.title)})"
    key = question.key()[place.field]
    if not place.bubbles:
        return f"typed({_at(place.rect)}, {string(key)})"
    # A guess has no key among its options, and any of them earns its credit.
    bubble = next((each for each in place.bubbles if each.answer == key), place.bubbles[0])
    return f"filled({bubble.x}mm, {bubble.y}mm)"


def _at(rect: Rect) -> str:
    return array([f"{length}mm" for length in rect])
