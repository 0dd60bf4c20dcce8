"""Lays out an exam's answer pages: the short answers in rows, and then the frames wherever they first fit."""

from dataclasses import dataclass, field
from functools import lru_cache
from itertools import groupby
from math import ceil
from string import ascii_uppercase
from typing import NamedTuple

from gabarito.grader.assign.paper.boxes import Box
from gabarito.grader.assign.paper.geometry import Bubble, Page, Place, Point, Rect
from gabarito.grader.kinds.question import Field

# All lengths are in millimetres. `templates/paper/answers.typ` sets the text in the room that is left for it here.
A4 = (210.0, 297.0)
LEFT, WIDTH, BOTTOM = 18.0, 174.0, 267.0
FIRST_TOP, LATER_TOP = 60.0, 32.0
COLUMNS, LABEL_WIDTH, BOX_HEIGHT, GAP = 4, 8.0, 10.0, 5.0
TITLE_HEIGHT = 5.5  # above a frame
LINE_OF_WRITING = 8.0
CHARACTER_WIDTH = 1.85  # of the fixed-width type in captions and in a frame's first line
BUBBLE_RADIUS, CAPTION_OFFSET = 2.6, 3.9
_COLUMN = WIDTH / COLUMNS
_CODES = tuple(Rect(x, y, 15, 15) for y in (10, 272) for x in (10, 185))
_SWATCHES = (Rect(30, 277, 8, 5), Rect(172, 277, 8, 5))
_MARGIN_ANCHORS = tuple((x, 40.0 + 27 * row) for row in range(9) for x in (12.0, 198.0))
_LONGEST_CAPTION = 16
_ROOM_FOR_A_NUMBER = 18.0  # in a list of them


class Short(NamedTuple):
    """What decides the look of a short answer's box."""

    number: int
    label: str
    item: str
    field: str
    columns: int
    options: tuple[tuple[str, str], ...]  # each bubble's caption and answer


class Frame(NamedTuple):
    number: int
    item: str
    opening: str  # printed on its first line
    height: float  # at least


@dataclass
class _Draft:
    top: float
    places: list[Place] = field(default_factory=list)
    frames: list[Frame] = field(default_factory=list)

    @property
    def spare_height(self) -> float:
        return BOTTOM + GAP - self.top - sum(TITLE_HEIGHT + frame.height + GAP for frame in self.frames)


def captions(asked: Field) -> list[str]:
    """What stands beside each bubble: the options, or letters if they are long. With too many, there are no bubbles."""
    for shown in (asked.options, [*ascii_uppercase[: len(asked.options)]]):
        if all(len(each) <= _LONGEST_CAPTION for each in shown) and _columns_for(sum(map(_pitch, shown))) <= COLUMNS:
            return shown
    return []


def short_box(box: Box, asked: Field) -> Short:
    shown = captions(asked)
    if shown:
        columns = _columns_for(sum(map(_pitch, shown)))
    elif asked.form["kind"] == "vector":
        columns = min(COLUMNS, _columns_for(_ROOM_FOR_A_NUMBER * asked.form["length"]))
    else:
        columns = 1 if asked.form["kind"] == "number" else 2
    options = tuple(zip(shown, asked.options, strict=False))
    return Short(box.number, f"{box.number}{box.letter}", box.question.id, box.field, columns, options)


def frame_of(box: Box) -> Frame:
    opening, height = box.question.paper_space()
    lines = box.question.slot.settings.answer_lines
    tallest = BOTTOM - LATER_TOP - TITLE_HEIGHT
    opening = opening[: int((WIDTH - 6) / CHARACTER_WIDTH)]
    return Frame(box.number, box.question.id, opening, min(tallest, lines * LINE_OF_WRITING if lines else height))


@lru_cache(maxsize=256)
def lay_out(shorts: tuple[Short, ...], frames: tuple[Frame, ...]) -> tuple[Page, ...]:
    drafts = [_Draft(FIRST_TOP)]
    for row in _rows(shorts):
        if drafts[-1].top + BOX_HEIGHT > BOTTOM:
            drafts.append(_Draft(LATER_TOP))
        draft, x = drafts[-1], LEFT
        for short in row:
            draft.places.append(_short_place(short, x, draft.top))
            x += short.columns * _COLUMN
        draft.top += BOX_HEIGHT + GAP
    for frame in frames:
        if not shorts and not drafts[0].frames:  # The first page is never left without a box.
            frame = frame._replace(height=min(frame.height, BOTTOM - FIRST_TOP - TITLE_HEIGHT))
        fitting = [each for each in drafts if each.spare_height >= TITLE_HEIGHT + frame.height + GAP]
        if not fitting:
            drafts.append(_Draft(LATER_TOP))
        (fitting or drafts[-1:])[0].frames.append(frame)
    return tuple(map(_finished, drafts))


def _rows(shorts: tuple[Short, ...]) -> list[list[Short]]:
    """Each question starts a row."""
    rows: list[list[Short]] = []
    for _, own in groupby(shorts, key=lambda short: short.number):
        rows.append([])
        for short in own:
            if sum(each.columns for each in rows[-1]) + short.columns > COLUMNS:
                rows.append([])
            rows[-1].append(short)
    return rows


def _short_place(short: Short, left: float, top: float) -> Place:
    rect = Rect(left + LABEL_WIDTH, top, short.columns * _COLUMN - LABEL_WIDTH, BOX_HEIGHT)
    bubbles, x = [], rect.x + 6
    for caption, answer in short.options:
        bubbles.append(Bubble(round(x, 2), top + BOX_HEIGHT / 2, caption, answer))
        x += _pitch(caption)
    return Place(short.label, short.item, short.field, rect, tuple(bubbles))


def _finished(draft: _Draft) -> Page:
    """The frames share what is left of the page."""
    places, top = [*draft.places], draft.top
    lettering = [Rect(each.rect.x - LABEL_WIDTH, each.rect.y + 2.5, LABEL_WIDTH - 1, 5) for each in places]
    lettering += [
        Rect(bubble.x + CAPTION_OFFSET, bubble.y - 1.7, CHARACTER_WIDTH * len(bubble.caption), 3.6)
        for place in places
        for bubble in place.bubbles
    ]
    for frame in sorted(draft.frames):
        height = frame.height + draft.spare_height // len(draft.frames)
        places.append(Place(str(frame.number), frame.item, "", Rect(LEFT, top + TITLE_HEIGHT, WIDTH, height)))
        lettering.append(Rect(LEFT, top, WIDTH, TITLE_HEIGHT))
        if frame.opening:
            lettering.append(Rect(LEFT + 3, top + TITLE_HEIGHT + 2.5, CHARACTER_WIDTH * len(frame.opening), 4))
        top += TITLE_HEIGHT + height + GAP
    heading = Rect(27, 7, 156, 30)
    anchors = (*_MARGIN_ANCHORS, *_middle_anchors(places))
    return Page(A4, heading, _CODES, anchors, 2.0, BUBBLE_RADIUS, 0.25, tuple(places), tuple(lettering), _SWATCHES)


def _middle_anchors(places: list[Place]) -> list[Point]:
    """They are in the gaps between rows, and too far apart to be taken for each other."""
    above = places[0].rect.y - GAP / 2 - (0 if places[0].field else TITLE_HEIGHT)
    heights = [above]
    for y in sorted({place.rect.y + place.rect.height + GAP / 2 for place in places}):
        heights += [y] if y - heights[-1] > 20 else []
    return [(LEFT + column * _COLUMN + LABEL_WIDTH / 2, y) for y in heights for column in range(1, COLUMNS)]


def _pitch(caption: str) -> float:
    return 10.5 + CHARACTER_WIDTH * len(caption)


def _columns_for(width: float) -> int:
    return ceil((LABEL_WIDTH + width + 1) / _COLUMN)
