"""What is read from the picture of one page."""

import cv2
import numpy as np
import pytest

from gabarito.grader.collect.scans import files
from gabarito.grader.collect.scans.boxes import evenly_lit, read_boxes
from gabarito.grader.collect.scans.locating import find_codes, flatten
from gabarito.grader.collect.scans.tones import is_two_tone
from support import scans
from support.scanned_exam import area
from support.scans import SCALE


def read(paper, picture):
    picture = cv2.imdecode(np.frombuffer(picture, np.uint8), 0) if isinstance(picture, bytes) else picture
    (corners,) = find_codes(picture).values()
    flat = flatten(files.without_streaks(picture), paper.layout[0], corners)
    return {} if flat is None else read_boxes(flat, paper.layout[0], is_two_tone(picture, flat, paper.layout[0]))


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


def drawn_on(picture, bubble, darkness, *strokes, width=3):
    """Each stroke is two points, in millimetres from the bubble's centre. One of no length fills the bubble."""
    ink = np.zeros(picture.shape, np.float32)
    for stroke in strokes:
        start, end = np.int32((np.array(stroke) + np.array([bubble.x, bubble.y])) * SCALE).tolist()
        cv2.line(ink, start, end, darkness, 38 if start == end else width)
    return np.uint8(picture * (1 - ink))


FILL, CROSS, TICK = [[(0, 0), (0, 0)]], [[(-3, -3), (3, 3)], [(-3, 3), (3, -3)]], [[(-2, 0), (0, 2)], [(0, 2), (3, -4)]]
DASH, UPRIGHT = [[(-4.5, 0.4), (4.5, -0.2)]], [[(0, -4), (0, 4)]]


def states_of(paper, marks, scanner=scans.fed):
    """Of the first boxes with bubbles, when each has one of these marks: a darkness and its strokes."""
    page, places = paper.blanks["s001"][0], [each for each in paper.layout[0].places if each.bubbles][: len(marks)]
    for place, (darkness, strokes) in zip(places, marks, strict=True):
        page = drawn_on(page, place.bubbles[0], darkness, *strokes)
    found = read(paper, scanner(page, np.random.default_rng(0)))
    return [found[place.key].state for place in places]


@pytest.mark.parametrize("scanner", [scans.fed, scans.photographed])
def test_a_bubble_that_is_struck_out_waits(paper, scanner):
    struck = [FILL + DASH, FILL + CROSS, CROSS + DASH, TICK + DASH]
    assert states_of(paper, [(0.8, each) for each in struck], scanner) == ["stray"] * 4
    small_cross, short_dash = (np.array(CROSS) * 0.85).tolist(), (np.array(DASH) * 0.7).tolist()
    assert states_of(paper, [(0.8, FILL + small_cross), (0.8, small_cross + short_dash)], scanner) == ["stray"] * 2
    for plain in ([FILL] * 2, [CROSS, TICK, DASH + UPRIGHT]):
        assert states_of(paper, [(0.8, each) for each in plain], scanner) == ["marked"] * len(plain)


ZIGZAG = [[(x, 3.3 * (-1) ** step), (x + 0.9, -3.3 * (-1) ** step)] for step, x in enumerate(np.arange(-3.6, 3.5, 0.9))]
DOT, FOLD = [[(-0.3, 0), (0.3, 0)], [(0, -0.3), (0, 0.3)]], [[(0.4, -7), (0, 7)]]


@pytest.mark.parametrize("scanner", [scans.fed, scans.photographed])
@pytest.mark.parametrize("others", [0, 3])
def test_a_dot_a_scribble_and_a_fold_are_no_answers(paper, scanner, others):
    for odd in (DOT, TICK + ZIGZAG, FOLD):
        assert states_of(paper, [(0.8, odd)] + [(0.8, TICK)] * others, scanner) == ["stray"] + ["marked"] * others


def test_a_fill_among_crosses_may_be_a_cross_that_was_cancelled(paper):
    assert states_of(paper, [(0.8, FILL)] + [(0.8, TICK)] * 3) == ["stray"] + ["marked"] * 3


@pytest.mark.parametrize("scanner", [scans.fed, scans.photographed])
@pytest.mark.parametrize("act", ["blank", "write"])
def test_an_answer_that_is_written_outside_its_box_waits(paper, scanner, act):
    page, place = paper.page("s001", acts={"1c": act}), paper.places["1c"]
    _, _, right, bottom = (round(SCALE * each) for each in place.rect.edges)
    cv2.putText(page, "1.79", (right + 30, bottom - 20), cv2.FONT_HERSHEY_SCRIPT_SIMPLEX, 1.4, 90, 2)
    found = read(paper, scanner(page, np.random.default_rng(0)))
    assert [found[paper.places[label].key].state for label in ("1a", "1c")] == ["written", "outside"]


@pytest.mark.parametrize("scanner", [scans.fed, scans.photographed])
@pytest.mark.parametrize("act", ["blank", "mark"])
def test_a_letter_between_two_rows_holds_the_bubbles_beside_it(paper, scanner, act):
    page, place = paper.page("s001", acts={"2d": act}), paper.places["2d"]
    at = round(SCALE * (place.rect.x + 20)), round(SCALE * (place.rect.y - 1.2))
    cv2.putText(page, "F", at, cv2.FONT_HERSHEY_SIMPLEX, 1, 70, 3)
    found = read(paper, scanner(page, np.random.default_rng(0)))
    assert [found[paper.places[label].key].state for label in ("2a", "2d")] == [
        "marked",
        "stray" if act == "blank" else "outside",
    ]


def test_marks_that_are_a_step_lighter_than_the_rest_wait(paper):
    assert states_of(paper, [(0.9, FILL)] * 2 + [(0.55, FILL)] * 3) == ["marked"] * 2 + ["faint"] * 3
    assert states_of(paper, [(0.55, FILL)] * 3) == ["marked"] * 3
    assert states_of(paper, [(0.4, FILL)] * 3) == ["faint"] * 3


@pytest.mark.parametrize("threshold", [150, 215])
def test_black_and_white_is_known_after_it_was_resized(paper, threshold):
    def shrunk(page, _):
        return cv2.resize(np.uint8(255 * (page > threshold)), None, fx=0.75, fy=0.75, interpolation=cv2.INTER_AREA)

    assert states_of(paper, [(0.8, FILL), (0.1, TICK)], shrunk) == ["two_tone"] * 2


@pytest.mark.parametrize(("white", "state"), [(245, "marked"), (190, "two_tone")])
def test_whitening_is_known_though_a_laser_prints_grey_as_black_dots(paper, white, state):
    def whitened(page, _):
        rows, columns = np.indices(page.shape)
        for swatch in map(area, paper.layout[0].swatches):
            page[swatch] = np.where((rows + 2 * columns) % 4, 255, 0)[swatch]
        return np.uint8((cv2.GaussianBlur(page, (0, 0), 0.6) * (255 / white)).clip(0, 255))

    assert states_of(paper, [(0.8, FILL)], whitened) == [state]


def test_the_other_side_showing_through_is_no_erasure_and_hides_none(paper):
    page, box = paper.blanks["s001"][0], paper.places["2a"]
    back = cv2.blur(np.roll(page[:, ::-1], 90, 0), (7, 7)) / 255
    page = rubbed_out(np.uint8(page * (0.95 + 0.05 * back)), box.bubbles[0], 0.035)
    found = read(paper, scans.fed(page, np.random.default_rng(0)))
    assert {key: each.state for key, each in found.items() if each.state != "blank"} == {box.key: "faint"}


def test_a_speck_of_dust_in_a_bubble_is_no_erasure(paper):
    page, bubble = paper.blanks["s001"][0].copy(), paper.places["2a"].bubbles[0]
    cv2.circle(page, (round(bubble.x * SCALE), round(bubble.y * SCALE)), 1, 140, -1)
    assert {each.state for each in read(paper, page).values()} == {"blank"}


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
