"""From simulated paper to grades. One course is printed, and each test works on a copy of it."""

import io
import json
import re
import shutil
import zipfile
from typing import get_args

import cv2
import numpy as np
import openpyxl
import pypdfium2
import pytest
import zxingcpp
from PIL import Image

from gabarito import grader
from gabarito.errors import InputError
from gabarito.grader.api.accounts.collecting import collect_anything
from gabarito.grader.assign.paper.page_codes import assignment_code
from gabarito.grader.assign.paper.printed import read_printed
from gabarito.grader.collect.scans import files, intake, sorting, sources
from gabarito.grader.collect.scans.boxes import evenly_lit, read_boxes
from gabarito.grader.collect.scans.locating import find_codes, flatten
from gabarito.grader.collect.scans.pile import State
from gabarito.grader.collect.scans.sorting import Sorted
from gabarito.grader.course.course import Course
from gabarito.grader.publish.export.term import read_term
from gabarito.grader.publish.export.totals import totals
from gabarito.templates.phrases import phrases_of
from support import scans
from support.browser import PHONE, chromium, overflows
from support.courses import make_course, questions_of, result_of
from support.paper import type_in
from support.scans import SCALE, Intent
from support.server import Site, running

EXAM = """
[[item]]
use = "committee_vote"
points = 5
[[item]]
use = "true_false"
topic = "impurity"
[[item]]
use = "essay_error_rate"
answer_lines = 25
"""
ESSAY, SPARE = "essay_error_rate", "spare/1"


@pytest.fixture(scope="module")
def printed(tmp_path_factory):
    course = make_course(tmp_path_factory.mktemp("printed"), EXAM, students=2)
    grader.hand_out(course, course.assignment("hw"), pdf=True, solutions=True, spares=1)
    handouts = course.handout_folder("hw")
    pdfs = {"s001": handouts / "s001/hw.pdf", "s002": handouts / "s002/hw.pdf", SPARE: handouts / "hw-spares.pdf"}
    # A spare has a blank back after its one page of questions.
    blanks = {id: [scans.blank_page(pdf, index + (id == SPARE)) for index in (1, 2)] for id, pdf in pdfs.items()}
    (layout,) = read_printed(course, "hw").layouts.values()
    return course, blanks, layout


class Paper:
    def __init__(self, printed, folder):
        original, self.blanks, self.layout = printed
        self.course, self.folder, self.piles = Course(shutil.copytree(original.root, folder / "course")), folder, 0
        self.places = {place.label: place for page in self.layout for place in page.places}

    @property
    def hw(self):
        return self.course.assignment("hw")

    def page(self, id, number=1, acts=None):
        """Rightly answered, but for the boxes in `acts`."""
        keys, made = {each.id: each.key() for each in questions_of(self.course, id)}, {}
        for place in self.layout[number - 1].places:
            key, answers = keys[place.item].get(place.field, "essay"), [each.answer for each in place.bubbles]
            right = answers.index(key) if answers else 0
            act = (acts or {}).get(place.label, "mark" if answers else "write")
            made[place.key] = Intent("mark", 1 - right) if act == "wrong" else Intent(act, right, 1 - right, key)
        return scans.written_on(self.blanks[id][number - 1], self.layout[number - 1], made, np.random.default_rng(1))

    def collect(self, *pages):
        self.piles += 1
        (pile := self.folder / f"pile-{self.piles}").mkdir()
        for index, page in enumerate(pages):
            (pile / f"{index}.jpg").write_bytes(page if isinstance(page, bytes) else cv2.imencode(".jpg", page)[1])
        return "\n".join(grader.collect_scans(self.course, self.hw, pile))

    def waiting(self):
        found = Sorted(self.course, self.hw)
        return sorted(
            (each.place.label if each.place else "", each.why) for each in found.queries() if found.waits(each)
        )

    def read(self, answers, name="readings.xlsx"):
        """Fills in the readings sheet. `answers` is by words of a row's box or of what it says to type."""
        book = openpyxl.load_workbook(io.BytesIO(grader.export(self.course, self.hw, "readings").content))
        for reading, _, _, box, what, _ in book.active.iter_rows(min_row=2):
            reading.value = next(
                (text for part, text in answers.items() if part in f"{box.value} {what.value}"), reading.value
            )
        book.save(self.folder / name)
        return grader.collect_answer_sheet(self.course, self.hw, self.folder / name)

    def scores(self):
        run = grader.grade_class(self.course, self.hw, jobs=1)
        return {each.student.id: [item.score for item in each.items] or each.state for each in run.standings}

    def exported(self):
        rows = grader.export(self.course, self.hw, "csv", missing_as_zero=True).content.decode("utf-8-sig").splitlines()
        total = rows[0].split(",").index("score")
        return [row.split(",")[total] for row in rows[1:]]


@pytest.fixture
def paper(printed, tmp_path):
    return Paper(printed, tmp_path)


def read(paper, picture):
    picture = cv2.imdecode(np.frombuffer(picture, np.uint8), 0) if isinstance(picture, bytes) else picture
    (corners,) = find_codes(picture).values()
    flat = flatten(files.without_streaks(picture), paper.layout[0], corners)
    return {} if flat is None else read_boxes(flat, paper.layout[0], files.is_two_tone(picture))


def area(rect, margin=1):
    x, y, width, height = (round(SCALE * each) for each in rect.grown(margin))
    return np.s_[y : y + height, x : x + width]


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
    assert read(paper, np.uint8(255 * (page > 128)))[boxes["2d"].key].state == "two_tone"


def test_shade_is_taken_off_a_frame_and_pencil_stays():
    frame = np.full((600, 900), 240.0)
    frame[100:103] = frame[300:380, 700:780] = 150  # a line in pencil, and a shaded part of a sketch
    lit = evenly_lit(np.uint8(frame * np.linspace(1, 0.45, 900)))
    assert lit[200].min() > 210 and lit[101].max() < 165 and lit[310:370, 710:770].max() < 175


def test_scans_end_in_the_judge_and_a_doubt_holds_only_its_item(paper):
    rng = np.random.default_rng(0)
    told = paper.collect(
        paper.page("s002", 2, {"3": "blank"}),
        scans.photographed(paper.page("s001", acts={"2b": "double"}), rng),
        np.rot90(paper.page("s001", 2)),
        paper.page("s002", acts={"1a": "blank", "1c": "blank", "2a": "blank"}),
        scans.blank_page(paper.course.handout_folder("hw", "s001") / "hw.pdf", 0),
        np.full((900, 600), 250, np.uint8),
    )
    assert "1 of questions, 1 empty" in told
    assert paper.waiting() == [("1a", "written"), ("1c", "written"), ("2b", "several")]
    assert paper.scores() == {"s001": [None, None, None], "s002": [1, -0.2, 0]}
    assert paper.exported() == ["", "0.8"]
    exercise, block, _ = questions_of(paper.course, "s001")
    with pytest.raises(InputError, match=r"row .*: That is not an answer"):
        paper.read({"1a": "0.1.2", "1c": "*"})
    assert not (paper.course.root / "readings").exists()
    with pytest.raises(InputError, match="Type what stands beside"):
        paper.read({"its bubble (T, F)": "2"})
    (cut := paper.folder / "cut.csv").write_text("reading,key,picture,box,what to type\n*,1,,s001 1a,\n")
    with pytest.raises(InputError, match="scan id"):
        grader.collect_answer_sheet(paper.course, paper.hw, cut)
    paper.read({"1a": "*", "1c": "987", "2b": block.key()["b"].lower()})
    assert paper.scores()["s001"] == [4, 1, None]
    typed = [part.typed for part in result_of(paper.course, "s001").items[0].parts]
    assert typed == [*[*exercise.key().values()][:2], "987"]
    kept = [json.loads(path.read_text()) for path in paper.course.root.glob("readings/hw/*/*.json")]
    assert len(kept) == 3 and all(each["by"] and each["at"] and each["pictures"] for each in kept)

    # A correction counts, and the sheet from before it does not undo it.
    paper.read({"1c": "*"}, "later.xlsx")
    grader.collect_answer_sheet(paper.course, paper.hw, paper.folder / "readings.xlsx")
    assert paper.scores()["s001"] == [5, 1, None]
    grader.set_mark(paper.course, paper.hw, "s001", ESSAY, 0.5)
    assert paper.exported() == ["6.5", "0.8"]
    page = grader.write_feedback(paper.course, paper.hw)[0].read_text()
    assert page.count('<svg class="scanned"') == 2 and f">{typed[0]}</text>" in page
    assert re.findall(r"<div><code>(\w+)</code>", page) == ["1a", "1b", "1c", "2a", "2b", "2c", "2d"]

    # The readings and the marks outlive everything that is not committed.
    for folder in ("collected", "submitted"):
        shutil.rmtree(paper.course.root / folder)
    for _ in range(2):
        grader.collect_scans(paper.course, paper.hw, paper.folder / "pile-1")
    assert paper.scores()["s001"] == [5, 1, 0.5]


def test_missing_and_repeated_pages(paper):
    first = paper.page("s001")
    assert "Missing pages: s001 page 2." in paper.collect(first)
    paper.read({"1a": "*", "1c": "*"})
    assert paper.scores() == {"s001": [5, 1, None], "s002": "missing"}
    paper.read({"is missing": "-"})
    assert paper.scores()["s001"] == [5, 1, 0]
    paper.collect(paper.page("s001", 2), scans.fed(first, np.random.default_rng(3)))
    assert paper.waiting() == [] and paper.scores()["s001"] == [5, 1, None]
    grader.set_mark(paper.course, paper.hw, "s001", ESSAY, 1)

    x, y, *_ = paper.places["1a"].rect
    cv2.line(
        changed := paper.page("s001", acts={"2c": "wrong"}),
        *(np.int32(np.array([x + 1.5, y + at]) * SCALE) for at in (3, 7)),
        0,
        2,
    )
    paper.collect(changed, paper.page("s001", 2, {"3": "blank"}))
    assert paper.waiting() == [("1a", "differs"), ("2c", "differs")]
    assert paper.scores()["s001"] == [None, None, None]


def test_nobody_is_absent_while_a_page_or_a_spare_has_no_owner(paper):
    unknown = paper.page("s001", 2)
    for corner in paper.layout[0].codes:
        unknown[area(corner)] = 255
    told = paper.collect(paper.page(SPARE), paper.page(SPARE, 2), paper.blanks["s002"][0], unknown)
    assert "Unknown pages: 3.jpg." in told
    assert paper.scores() == {"s001": "held", "s002": "held"} and paper.exported() == ["", ""]
    with pytest.raises(InputError, match="No student has that id"):
        paper.read({"spare exam": "nobody"})
    paper.read({"spare exam": "s002", "No code": "s001 2"})
    paper.read({"1a": "*", "1c": "*"})
    assert paper.scores() == {"s001": [None, None, None], "s002": [5, 1, None]}
    assert result_of(paper.course, "s002").variant_of == SPARE and paper.waiting() == [("", "missing")]
    assert "Spare exam 1" in grader.write_feedback(paper.course, paper.hw)[1].read_text()

    paper.collect(paper.page("s002", acts={"2a": "wrong"}))
    assert paper.scores()["s002"] == [None, None, None]
    paper.read({"two exams": "s002"})
    assert paper.scores()["s002"] == [None, None, None]


def test_a_late_enrolment_who_sat_a_spare_is_not_asked_to_get_a_handout(paper):
    paper.collect(paper.page(SPARE), paper.page(SPARE, 2))
    with (paper.course.root / "roster.csv").open("a") as roster:
        roster.write("s003,,\n")
    paper.course = Course(paper.course.root)

    def is_asked():
        return "out again" in Site(paper.course).visitor("instructor").get("/staff/assignments/hw").text

    assert is_asked()
    paper.read({"spare exam": "s003"})
    assert not is_asked()


def test_a_scanned_task_is_shown_as_the_answer(tmp_path):
    course = make_course(tmp_path, '[[item]]\nuse = "gini"\n', students=1)
    grader.hand_out(course, hw := course.assignment("hw"), pdf=True, spares=0)
    ((layout,),) = read_printed(course, "hw").layouts.values()
    blank, made = scans.blank_page(course.handout_folder("hw", "s001") / "hw.pdf", 1), Intent("write", 0, 1, "code")
    written = scans.written_on(blank, layout, {layout.places[0].key: made}, np.random.default_rng(1))
    cv2.imwrite(str(tmp_path / "scan.jpg"), written)
    grader.collect_scans(course, hw, tmp_path / "scan.jpg")
    grader.grade_class(course, hw, jobs=1)
    page = grader.write_feedback(course, hw)[0].read_text()
    assert re.search(r"Your answer</h3><div[^>]*>\s*<p>Answered on paper.</p>\s*<p><img", page)
    assert 'class="added"' not in page


def test_trial_sheets_are_compared_with_what_was_printed(paper):
    filled = paper.course.solution_folder("hw") / "hw-filled.pdf"
    told = " ".join(grader.collect_scans(paper.course, paper.hw, filled))
    assert "scanner passed" in told and "Trial pages: 4. Boxes read as they were printed: 16 of 16." in told

    spoilt, unknown, key = scans.blank_page(filled, 0), scans.blank_page(filled, 1), paper.places["2a"]
    spoilt[area(key.rect)] = paper.page("s001", acts={"2a": "wrong"})[area(key.rect)]
    spoilt[area(paper.places["1a"].rect)] = 255
    for corner in paper.layout[0].codes:
        unknown[area(corner)] = 255
    two_tone = cv2.imencode(".png", np.uint8(255 * (scans.blank_page(filled, 1) > 160)))[1].tobytes()
    told = paper.collect(spoilt, unknown, two_tone)
    assert "scanner failed" in told and "0.jpg: not read as printed: 1a, 2a." in told
    assert "No code could be read in: 1.jpg." in told and "black and white" in told

    # One that strays into the real pile is not its student's either.
    assert "1 of trial sheets" in paper.collect(scans.blank_page(filled, 2), paper.page("s001"))
    assert paper.scores() == {"s001": [None, 1, None], "s002": "missing"}


def test_trial_sheets_are_graded_for_the_staff_alone(paper):
    course = paper.course
    grader.collect_scans(course, paper.hw, course.solution_folder("hw") / "hw-filled.pdf")
    paper.read({"1a": "*", "1c": "*"})
    paper.scores()
    for id in course.roster:
        grader.set_mark(course, paper.hw, id, ESSAY, 1, by="marker 1")
    assert paper.exported() == ["7", "7"]
    assert "no student's: s001, s002" in grader.export(course, paper.hw, "csv").warnings[-1]

    # Platforms, LTI and the zips of feedback all start from these totals.
    assert {(each.status, each.total, each.result) for each in totals(course, paper.hw)} == {("missing", None, None)}
    assert read_term(course, missing_as_zero=True).assignments == {}
    assert grader.write_feedback(course, paper.hw) == []
    with pytest.raises(InputError, match="hw has only trial sheets"):
        grader.export(course, paper.hw, "moodle-feedback")
    assert "This is a rehearsal" in Site(course).visitor("instructor").get("/staff/assignments/hw").text
    paper.hw.path.write_text(f"opens = 2020-01-01T00:00:00\n{EXAM}")
    assert Site(course).visitor("s001").get("/assignments/hw/feedback").status_code == 302
    assert paper.scores() == {"s001": "missing", "s002": "missing"}
    assert read_term(course, missing_as_zero=True).assignments == {}


def test_nothing_that_was_said_in_a_rehearsal_counts_for_the_real_exam(paper):
    course, filled = paper.course, paper.course.solution_folder("hw") / "hw-filled.pdf"
    paper.collect(scans.blank_page(filled, 0), scans.blank_page(filled, 2))
    paper.read({"1a": "*", "1c": "*", "is missing": "-"})
    paper.scores()
    for item in ("true_false", ESSAY):
        grader.set_mark(course, paper.hw, "s001", item, 0.5, by="marker 1")
    assert paper.exported() == ["6", "6"]

    # The student gives the trial's own answers, and the feeder skips the page that the trial lacked.
    assert "Missing pages: s001 page 2." in paper.collect(paper.page("s001"))
    run = grader.grade_class(course, paper.hw, jobs=1)
    assert run.changes == [] and not any(item.held for item in run.standings[0].items)
    assert paper.scores() == {"s001": [None, 1, None], "s002": "missing"}
    paper.read({"1a": "*", "1c": "*", "is missing": "-"})
    assert paper.scores()["s001"] == [5, 1, 0]


def test_a_page_of_another_exam_is_named_in_the_course_language_and_holds_nobody(paper):
    (paper.course.root / "assignments/quiz.toml").write_text(EXAM)
    text = assignment_code(paper.course.secret, "quiz").text(0)
    code = zxingcpp.create_barcode(text, zxingcpp.BarcodeFormat.QRCode).to_image(scale=6)
    other = np.pad(np.array(code), 400, constant_values=255)
    with pytest.raises(InputError, match=r"they are of the assignment 'quiz': 0.jpg. Nothing was collected"):
        paper.collect(other)
    cv2.imwrite(str(paper.folder / "pile-1/1.jpg"), paper.page("s001"))
    (told,) = collect_anything(paper.course, paper.hw, paper.folder / "pile-1", None, {}, "pt-BR")
    assert told.lines[:7] == [
        "Páginas lidas: 1.",
        "Páginas deixadas de fora, porque são da atividade 'quiz': 0.jpg.",
        "Estudantes com prova digitalizada: 1.",
        "Sem prova, e por isso ausentes: s002.",
        "À espera de uma pessoa: respostas manuscritas (2), páginas que faltam (1).",
        "Páginas que faltam: s001 página 2.",
        "Só faltam páginas pares. Se as provas foram impressas em frente e verso, digitalize também os versos.",
    ]
    assert paper.scores()["s002"] == "missing"


def test_whatever_can_wait_has_its_words():
    of_pages = (sorting.UNKNOWN, sorting.MISSING, sorting.SPARE, sorting.SECOND_EXAM, sorting.DIFFERS)
    for why in {*get_args(State), *of_pages} - {"blank", "marked"}:
        assert f"waiting_{why}" in phrases_of("scanning") and f"why_{why}" in phrases_of("scans")


def test_typed_cells_join_the_scans(paper):
    paper.collect(paper.page("s001", acts={"2a": "wrong"}), paper.page("s001", 2))
    assert paper.scores() == {"s001": [None, 0, None], "s002": "missing"}
    sheet = paper.course.collected_folder("hw") / "answers.xlsx"
    spare = next(each.code for each in read_printed(paper.course, "hw").exams.values() if each.owner == SPARE)
    block = {f"2{letter}": key for letter, key in questions_of(paper.course, SPARE)[1].key().items()}
    type_in(sheet, {"s001": {"1a": "-", "1c": "-", "3 mark": "0.5"}, "s002": {"variant": spare, **block}})
    grader.collect_answer_sheet(paper.course, paper.hw, sheet)
    assert paper.scores() == {"s001": [1, 0, 0.5], "s002": [0, 1, None]}


def test_paper_that_is_out_is_read_as_it_was_printed(paper):
    pages = paper.page("s001"), paper.page("s001", 2, {"3": "blank"})
    exercise, block, essay = EXAM.split("[[item]]")[1:]
    paper.hw.path.write_text("[[item]]".join(["", essay, block, exercise, '\nuse = "weight_ratio"\n']))
    grader.hand_out(paper.course, paper.hw, pdf=True, redraw=["committee_vote"], spares=0)
    paper.collect(*pages)
    assert paper.scores()["s001"] == [0, 1, None, None]


def test_other_containers_and_refusals(paper, monkeypatch):
    page, folder = Image.fromarray(paper.page("s001")), paper.folder
    page.save(folder / "good.pdf")
    pypdfium2.PdfDocument.new().save(folder / "empty.pdf")
    (folder / "cut.pdf").write_bytes((folder / "good.pdf").read_bytes()[:5000])
    (folder / "text.jpg").write_text("no picture")
    Image.effect_noise((300, 200), 60).save(folder / "cat.png")
    with zipfile.ZipFile(folder / "mixed.zip", "w") as archive:
        archive.write(folder / "good.pdf", "a.pdf")
        archive.writestr("b.heic", "from a phone")

    def refused(name, cause):
        before = set(paper.course.root.rglob("*"))
        assert grader.are_scans(paper.course, paper.hw, folder / name)
        with pytest.raises(InputError, match=cause):
            grader.collect_scans(paper.course, paper.hw, folder / name)
        assert set(paper.course.root.rglob("*")) == before

    refused("cut.pdf", "cut.pdf: is damaged")
    refused("empty.pdf", "empty.pdf: ")
    refused("text.jpg", "text.jpg: is no scan")
    refused("cat.png", "no page in it has a code of 'hw'")
    refused("mixed.zip", "b.heic: is no scan")
    for module, limit, cause in (
        (files, "MOST_MEGAPIXELS", "megapixels"),
        (intake, "MOST_PAGES", "pages"),
        (sources, "MOST_UNPACKED", "MB"),
    ):
        with monkeypatch.context() as patch:
            patch.setattr(module, limit, 0)
            refused("good.pdf", f"over 0 {cause}")
    page.save(folder / "both.tif", save_all=True, append_images=[Image.fromarray(paper.page("s001", 2))])
    with zipfile.ZipFile(folder / "scans.zip", "w") as archive:
        archive.write(folder / "both.tif", "Scans/both.TIF")
        archive.write(folder / "good.pdf", "Scans/again.pdf")
    grader.collect_scans(paper.course, paper.hw, folder / "scans.zip")
    assert paper.waiting() == [("1a", "written"), ("1c", "written")]
    assert len([*paper.course.root.glob("collected/hw/scans/originals/*")]) == 2


def test_a_marker_reads_with_one_key_and_marks_the_essay_from_its_crop(paper):
    axe = pytest.importorskip("axe_playwright_python.sync_playwright").Axe()
    paper.collect(paper.page("s001", acts={"2b": "faint"}), paper.page("s001", 2))
    paper.scores()
    exercise, block, _ = questions_of(paper.course, "s001")
    with running(paper.course.root) as (_, links), chromium() as browser:
        page = browser.new_page(viewport={"width": PHONE, "height": 800})
        page.goto(links[-1])
        page.wait_for_url(lambda url: "signin" not in url)
        marking = links[-1].partition("/signin")[0] + "/marking/assignments/hw/mark?question="
        page.goto(marking + "scans/handwriting")
        assert page.inner_text("#key") == next(iter(exercise.key().values())) and not overflows(page)
        assert axe.run(page).violations_count == 0
        page.keyboard.press("=")
        page.wait_for_selector("#work h2:has-text('1c')")
        page.keyboard.press("Escape")
        page.keyboard.press("z")
        page.wait_for_selector("#work h2:has-text('1a')")
        page.keyboard.press("=")
        page.wait_for_selector("#work h2:has-text('1c')")
        page.keyboard.type("-987\n")
        page.wait_for_selector("#end", state="visible")
        page.goto(marking + "scans/bubbles")
        page.wait_for_selector("#work img")
        page.keyboard.press("1" if block.key()["b"] == "T" else "2")
        page.wait_for_selector("#end", state="visible")
        page.goto(marking.replace("mark?question=", "students/s001"))
        assert axe.run(page).violations_count == 0
        page.click(".pile:has-text('-987') a")
        assert "-987" in page.inner_text("#standing")
        page.goto(marking + ESSAY)
        assert page.wait_for_selector("#work img").evaluate("image => image.naturalWidth") > 1000
    assert [each.score for each in grader.standing(paper.course, paper.hw, "s001").items] == [4, 1, None]


def test_two_markers_do_not_overwrite_each_other_and_a_reading_can_be_undone(paper):
    paper.collect(paper.page("s001", acts={"1c": "blank"}))
    site = Site(paper.course)
    one, other = site.visitor("instructor"), site.visitor("marker")

    def ask(who, action, **form):
        return who.post(f"/marking/assignments/hw/{action}", {"question": "scans/handwriting", **form})

    (handle,) = ask(one, "next").json["unit"]["handles"]
    assert ask(one, "save", handle=handle).status_code == 422
    token = ask(one, "save", handle=handle, choice="*").json["undo"]
    assert ask(other, "save", handle=handle, reading="5").status_code == 409
    assert grader.standing(paper.course, paper.hw, "s001").items[0].score == 4
    assert ask(one, "undo", token=token).status_code == 200
    assert grader.standing(paper.course, paper.hw, "s001").items[0].score is None
