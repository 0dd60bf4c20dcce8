"""From simulated paper to grades."""

import json
import re
import shutil
import zipfile
from typing import get_args

import cv2
import numpy as np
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
from gabarito.grader.collect.scans.pile import State
from gabarito.grader.collect.scans.sorting import Sorted
from gabarito.grader.course.course import Course
from gabarito.templates.phrases import phrases_of
from support import scans
from support.courses import make_course, questions_of, result_of
from support.paper import type_in
from support.scanned_exam import ESSAY, EXAM, SPARE, area
from support.scans import SCALE, Intent
from support.server import Site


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
    assert "1 of questions, 1 empty" in told and "Empty frames, which score 0: s002 (3)." in told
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


def in_black_and_white(page):
    return cv2.imencode(".png", np.uint8(255 * (page > 160)))[1].tobytes()


def test_black_and_white_waits_until_a_scan_in_grey_agrees(paper):
    page = paper.page("s001", acts={"2d": "blank"})
    paper.collect(in_black_and_white(page))
    assert [label for label, why in paper.waiting() if why == "two_tone"] == ["1b", "2a", "2b", "2c", "2d"]

    paper.collect(paper.page("s001", acts={"2a": "wrong", "2d": "blank"}))
    assert [each for each in paper.waiting() if each[0].startswith("2")] == [("2a", "differs")]


def test_a_scan_in_grey_replaces_one_that_dropped_light_pencil(paper):
    page = paper.page("s001", acts={"2a": "faint", "2b": "erased"})
    paper.collect(in_black_and_white(page))
    paper.collect(page)

    assert [each for each in paper.waiting() if each[0].startswith("2")] == [("2a", "faint"), ("2b", "faint")]
    (exam,) = Sorted(paper.course, paper.hw).of_student["s001"]
    assert not any(scan.is_two_tone for number, place in exam.places() for scan in exam.versions(number, place))


def test_an_exam_is_not_called_blank_on_a_scan_that_would_not_show_pencil(paper):
    told = paper.collect(*map(in_black_and_white, paper.blanks["s001"]))
    assert "Scanned without greys" in told and "every box blank" not in told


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
    for why in {*get_args(State), *of_pages}:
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
    (folder / "notes.txt").write_text("no scan")
    refused("notes.txt", "notes.txt: is no scan")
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
