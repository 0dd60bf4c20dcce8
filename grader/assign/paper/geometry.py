"""Where everything is on an answer page, in millimetres from its top left corner.

It is recorded when an exam is printed, and scans are read by the record alone. So a later layout cannot misread paper
that is already out.
"""

from typing import NamedTuple

from msgspec import Struct

Point = tuple[float, float]


class Rect(NamedTuple):
    x: float
    y: float
    width: float
    height: float

    @property
    def edges(self) -> tuple[float, float, float, float]:
        """Left, top, right and bottom."""
        return self.x, self.y, self.x + self.width, self.y + self.height

    def grown(self, margin: float) -> "Rect":
        return Rect(self.x - margin, self.y - margin, self.width + 2 * margin, self.height + 2 * margin)


class Bubble(Struct, frozen=True, array_like=True):
    x: float
    y: float
    caption: str
    answer: str  # what marking it means, as it would be typed


class Place(Struct, frozen=True, omit_defaults=True):
    """A box: it has bubbles, or takes a short handwritten answer, or is the frame of an essay or a task."""

    label: str
    item: str
    field: str  # empty for a frame
    rect: Rect
    bubbles: tuple[Bubble, ...] = ()

    @property
    def key(self) -> str:
        return box_key(self.item, self.field)


class Page(Struct, frozen=True):
    size: Point
    heading: Rect  # has the student's name
    codes: tuple[Rect, ...]  # one in each corner
    anchors: tuple[Point, ...]  # the centres of small squares, by which a curled page is flattened
    anchor_size: float
    bubble_radius: float
    line_width: float
    places: tuple[Place, ...]
    lettering: tuple[Rect, ...]  # printed text in or near the boxes, which is not the student's writing
    swatches: tuple[Rect, ...]  # as grey as a light pencil, to tell whether a scan would show one

    def around(self, place: Place) -> Rect:
        """Where a student goes on writing when a box is full, as far as the page's margins."""
        left, top, right, bottom = place.rect.edges
        right = min(right + 40, max(x for x, _ in self.anchors) + 4)
        bottom = min(bottom + 12, max(code.y for code in self.codes) - 2)
        return Rect(left - 14, top - 5, right - left + 14, bottom - top + 5)


def box_key(item: str, field: str) -> str:
    return f"{item}/{field}" if field else item
