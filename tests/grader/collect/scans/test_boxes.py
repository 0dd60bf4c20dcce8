"""What is read from the picture of one page."""

import cv2
import numpy as np
import pytest

from gabarito.grader.collect.scans import files
from gabarito.grader.collect.scans.boxes import evenly_lit, read_boxes
from gabarito.grader.collect.scans.locating import find_codes, flatten
from support import scans
from support.scanned_exam import area
from support.scans import SCALE


def read(paper, picture):
    picture = cv2.imdecode(np.frombuffer(picture, np.uint8), 0) if isinstance(picture, bytes) else picture
    (corners,) = find_codes(picture).values()
    flat = flatten(files.without_streaks(picture), paper.layout[0], corners)
    return {} if flat is None else read_boxes(flat, paper.layout[0], files.is_two_tone(picture))


@pytest.mark.parametrize("scanner", [scans.fed, scans.photographed])
def test_plain_marks_are_read_and_doubtful_ones_are_never_misread(paper, scanner):
    page = paper.layout[0]
    for seed in range(2):
        made = scans.intents(page, rng := np.random.default_rng(seed), doubtful=2)
        found = read(paper, scanner(scans.written_on(paper.blanks["s001"][0], page, made, rng), rng))
        for place in page.places:
            intent, state = made[place.key], found[place.key].state
            assert not scans.is_misread(place, intent, found[place.key])
            assert state == {"mark": "marked", "write": "written", "blank": "blank"}.get(intent.act, state)


def rubbed_out(picture, bubble, darkness):
    """With the blurred remains of a cross."""
    trace, (x, y), arm = np.zeros(picture.shape, np.float32), (round(bubble.x * SCALE), round(bubble.y * SCALE)), 16
    for slope in (arm, -arm):
        cv2.line(trace, (x - arm, y - slope), (x + arm, y + slope), darkness, 6)
    return np.uint8(picture * (1 - cv2.GaussianBlur(trace, (0, 0), 2)))


@pytest.mark.parametrize("scanner", [scans.fed, scans.photographed])
def test_an_erasure_that_is_too_pale_to_be_ink_is_never_a_blank(paper, scanner):
    boxes, rng = paper.places, np.random.default_rng(0)
    page = paper.page("s001", acts=dict.fromkeys(("2a", "2b", "2c"), "blank"))
    page = rubbed_out(rubbed_out(page, boxes["2a"].bubbles[0], 0.05), boxes["2b"].bubbles[1], 0.05)
    found = read(paper, scanner(page, rng))
    assert [found[boxes[label].key].state for label in ("2a", "2b", "2c", "2d")] == [
        "faint",
        "faint",
        "blank",
        "marked",
    ]


def test_the_other_side_showing_through_is_no_erasure(paper):
    page = paper.blanks["s001"][0]
    back = cv2.blur(np.roll(page[:, ::-1], 90, 0), (7, 7)) / 255
    found = read(paper, scans.fed(np.uint8(page * (0.95 + 0.05 * back)), np.random.default_rng(0)))
    assert {each.state for each in found.values()} == {"blank"}


def test_what_the_picture_hides_is_never_a_blank(paper):
    page, boxes = paper.page("s001", acts={"2d": "blank"}), paper.places
    clean = read(paper, page)
    assert read(paper, page[:, ::-1].copy()) == clean
    page[area(boxes["2a"].rect)], page[area(boxes["1a"].rect)] = 255, 120  # glare, and a thumb
    page[:, round(boxes["2d"].bubbles[0].x * SCALE)] //= 2  # a feeder's streak
    for corner in paper.layout[0].codes[1:3]:
        page[area(corner)] = 255
    assert {key: each.state for key, each in read(paper, page).items() if each != clean[key]} == {
        boxes["2a"].key: "unseen",
        boxes["1a"].key: "unseen",
    }


def test_shade_is_taken_off_a_frame_and_pencil_stays():
    frame = np.full((600, 900), 240.0)
    frame[100:103] = frame[300:380, 700:780] = 150  # a line in pencil, and a shaded part of a sketch
    lit = evenly_lit(np.uint8(frame * np.linspace(1, 0.45, 900)))
    assert lit[200].min() > 210 and lit[101].max() < 165 and lit[310:370, 710:770].max() < 175
