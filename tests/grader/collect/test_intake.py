import os
import stat
import zipfile

import pytest

from gabarito.errors import InputError
from gabarito.grader.collect import contents, download, placing
from support.platforms import ANONYMOUS, CANVAS, LATE, ON_TIME, Classroom, moodle, said, zipped

PDF = b"%PDF-1.7"


@pytest.fixture
def room(tmp_path):
    return Classroom(tmp_path)


@pytest.mark.parametrize("joint", ["file/", "file_/", "file_"])
@pytest.mark.parametrize("wrapper", ["", "ML-Tarefa 1-77/"])
def test_each_moodle_layout(room, joint, wrapper):
    prefix, work = f"{wrapper}Simulada Conceição_11_assignsubmission_{joint}", room.notebook("001")
    files = {"Cópia de hw.ipynb": work, "data.csv": b"1", "timestamp.txt": b"2020-01-01"}
    source = room.zip({prefix + name: content for name, content in files.items()})
    report = room.collect(source, worksheet=room.worksheet({"001": ON_TIME}))
    assert room.submitted("001") == {
        "hw.ipynb": work,
        "data.csv": b"1",
        "2-timestamp.txt": b"2020-01-01",
        "timestamp.txt": b"2026-09-15 00:51:00.000000 UTC",
    }
    assert ([each.id for each in report.missing], report.warnings, report.unmatched) == (["002", "003", "004"], [], {})


def test_the_platform_outranks_the_notebook_and_the_disagreement_is_flagged(room):
    report = room.collect(room.zip({moodle("001"): room.notebook("002")}))
    assert report.handed_in == ["001"] and said(report, "its notebook names '002'")


def test_namesakes_are_told_apart_by_the_worksheet_or_their_own_notebooks(room):
    source = room.zip({moodle("003"): room.notebook("003"), moodle("004"): ANONYMOUS})
    report = room.collect(source)
    assert report.handed_in == ["003"] and "003 or 004" in report.unmatched["Simulado Xará_14"]
    report = room.collect(None, worksheet=room.worksheet({"004": LATE}))
    assert report.handed_in == ["003", "004"] and not report.unmatched
    assert room.submitted("004")["timestamp.txt"].startswith(b"2026-09-15 03:30")


def test_namesakes_who_hand_in_the_same_handout_are_both_left_to_the_instructor(room):
    report = room.collect(room.zip({moodle("003"): room.notebook("003"), moodle("004"): room.notebook("003", [])}))
    assert not report.handed_in and len(report.unmatched) == 2


def test_a_stranger_with_a_copy_does_not_stand_in_for_its_owner(room):
    files = {"Outra Pessoa_99_assignsubmission_file/hw.ipynb": room.notebook("001"), moodle("001"): ANONYMOUS}
    report = room.collect(room.zip(files))
    assert room.submitted("001") == {"hw.ipynb": ANONYMOUS} and list(report.unmatched) == ["Outra Pessoa_99"]


def test_canvas_takes_the_last_attachment_and_tells_of_lateness(room):
    files = {
        "conceicaosimulada_LATE_501_90002_hw-2.ipynb": room.notebook("001"),
        "conceicaosimulada_501_90001_hw.ipynb": room.notebook("001", ["gini"]),
        "xarasimulado_504_90003_my_work.ipynb": ANONYMOUS,
    }
    report = room.collect(room.zip(files), worksheet=room.write("canvas.csv", CANVAS))
    assert report.handed_in == ["001", "004"] and room.submitted("001")["hw.ipynb"] == room.notebook("001")
    assert [each.id for each in room.course.collected("hw").notices["001"]] == ["late_without_time"]


def test_a_folder_of_any_names(room):
    files = {
        "turma/hw_2027_03_final.ipynb.txt": room.notebook("001"),
        "turma/Simulado Araújo/x/a.ipynb": ANONYMOUS,
        "turma/Simulado Araújo/x/data/b.csv": b"1",
        "turma/003 tarefa.pdf": PDF,
        "turma/004.ipynb": room.notebook("002"),
        "turma/hw (1).ipynb": ANONYMOUS,
        "turma/.DS_Store": b"",
    }
    (room.loose(files) / "link.ipynb").symlink_to(room.root / "roster.csv")
    report = room.collect(room.folder / "loose")
    assert room.submitted("001") == {"hw.ipynb": room.notebook("001")}
    assert room.submitted("002") == {"hw.ipynb": ANONYMOUS, "data/b.csv": b"1"}
    assert room.submitted("003") == {"003 tarefa.pdf": PDF}
    assert sorted(report.unmatched) == ["turma/004.ipynb", "turma/hw (1).ipynb"]
    assert said(report, "link.ipynb was left out") and said(report, "No time is known")


def test_assigning_is_remembered_and_can_be_corrected(room):
    source = room.loose({"Untitled0.ipynb": ANONYMOUS, "notes.txt": b"x"})
    room.collect(source)
    assert room.collect(None, assign={"Untitled0.ipynb": "003", "notes.txt": "-"}).handed_in == ["003"]
    report = room.collect(source)
    assert (report.handed_in, report.unmatched) == (["003"], {})
    (graded := room.root / "autograded/003/hw").mkdir(parents=True)
    assert room.collect(None, assign={"Untitled0.ipynb": "004"}).handed_in == ["004"]
    assert not graded.exists()
    for assign, message in (({"Untitled0.ipynb": "04"}, "no student '04'"), ({"Untitled.ipynb": "004"}, "no file")):
        with pytest.raises(InputError, match=message):
            room.collect(None, assign=assign)


def test_the_blank_handout_beside_the_work_is_passed_over_unless_chosen(room):
    blank, work = room.notebook("001", []), room.notebook("001")
    source = room.zip({moodle("001", "a.ipynb"): work, moodle("001"): blank}, day=10)
    assert said(room.collect(source), "a.ipynb counts") and room.submitted("001")["hw.ipynb"] == work
    for given in (source, None):
        room.collect(given, assign={moodle("001"): "001"})
        room.collect(source)
        assert room.submitted("001") == {"hw.ipynb": blank, "a.ipynb.not-chosen": work}
        room.collect(given, assign={"a.ipynb": "001"})
        room.collect(source)
        assert room.submitted("001") == {"hw.ipynb": work, "hw.ipynb.not-chosen": blank}
    # In a later upload, the chosen name may be the blank one, so the judge must still see both.
    room.collect(room.zip({moodle("001", "a.ipynb"): blank, moodle("001"): work}, "later.zip", day=29))
    assert room.submitted("001") == {"hw.ipynb": blank, "2-hw.ipynb": work}


def test_every_attempt_is_kept_and_the_latest_whole_one_counts(room):
    first, second = room.notebook("001", ["gini"]), room.notebook("001")
    old = room.zip({moodle("001"): first}, "old.zip"), room.worksheet({"001": "13 set. 2026, 10:00"}, name="old.csv")
    room.collect(room.zip({moodle("001"): second}), worksheet=room.worksheet({"001": ON_TIME}))
    room.collect(old[0], worksheet=old[1])
    room.collect(room.zip({moodle("001"): second[:900]}), worksheet=room.worksheet({"001": LATE}))
    assert room.submitted("001") == {"hw.ipynb": second, "timestamp.txt": b"2026-09-15 00:51:00.000000 UTC"}
    assert {first, second, second[:900]} <= set(room.kept())
    assert [each.id for each in room.course.collected("hw").notices["001"]] == ["earlier_attempt"]


def test_a_resubmission_does_not_inherit_the_time_of_an_old_worksheet(room):
    room.collect(room.zip({moodle("001"): ANONYMOUS}, day=15), worksheet=room.worksheet({"001": ON_TIME}))
    report = room.collect(room.zip({moodle("001"): room.notebook("001")}, day=16))
    assert room.submitted("001") == {"hw.ipynb": room.notebook("001")} and said(report, "No time is known for 001")


def test_a_student_may_go_back_to_an_earlier_file(room):
    for day, content in ((1, ANONYMOUS), (2, room.notebook("001")), (3, ANONYMOUS), (2, room.notebook("001"))):
        room.collect(room.zip({zipfile.ZipInfo(moodle("001"), (2026, 9, day, 0, 0, 0)): content}))
    assert room.submitted("001") == {"hw.ipynb": ANONYMOUS}


def test_collecting_again_changes_nothing_and_loses_no_repair(room):
    source = room.zip({moodle("001"): ANONYMOUS})
    room.collect(source)
    (room.root / "submitted/001/hw/hw.ipynb").write_bytes(b"repaired")
    assert room.collect(source).changed == [] and room.submitted("001") == {"hw.ipynb": b"repaired"}
    assert room.collect(room.zip({moodle("001"): room.notebook("001")})).changed == ["001"]
    assert b"repaired" in room.kept()


def test_a_broken_upload_does_not_displace_a_whole_notebook_put_there_by_hand(room):
    room.loose({"001/hw/hw.ipynb": ANONYMOUS}, "course/submitted")
    room.collect(room.zip({moodle("001", "hw.pdf"): PDF}))
    assert room.submitted("001") == {"hw.ipynb": ANONYMOUS} and PDF in room.kept()


@pytest.mark.parametrize("failing", range(3))
def test_a_run_that_stops_at_any_rename_is_finished_by_the_next(room, monkeypatch, failing):
    room.collect(room.zip({moodle("001"): ANONYMOUS}))
    source, calls, rename = room.zip({moodle("001"): room.notebook("001")}), iter(range(9)), os.rename

    def interrupted(*paths):
        if next(calls) == failing:
            raise KeyboardInterrupt
        rename(*paths)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(placing.os, "rename", interrupted)
        room.collect(source)
    room.collect(source)
    assert room.submitted("001") == {"hw.ipynb": room.notebook("001")} and ANONYMOUS in room.kept()
    assert os.listdir(room.root / "submitted/001") == ["hw"]


def test_a_moodle_group_whose_id_equals_a_participants(room):
    room.loose({"collected.json": b'{"paper_marks": {"004": {}}}'}, "course/collected/hw")
    worksheet = room.worksheet({"002": ON_TIME, "003": ON_TIME}, {"002": "Dupla 1", "003": "Dupla 1"})
    source = room.zip({"Dupla 1_11_assignsubmission_file/hw.ipynb": room.notebook("003")})
    report = room.collect(source, worksheet=worksheet)
    assert (report.handed_in, report.warnings) == (["002", "003"], [])
    collected = room.course.collected("hw")
    assert (collected.groups, collected.paper_marks) == ([["002", "003"]], {"004": {}})


def test_a_partners_later_broken_upload_does_not_count(room):
    room.configure('groups = [["001", "002"]]')
    source = room.zip({moodle("001"): room.notebook("002"), moodle("002", "hw.pdf"): PDF})
    report = room.collect(source, worksheet=room.worksheet({"001": ON_TIME, "002": LATE}))
    assert report.handed_in == ["001", "002"] and not room.submitted("002") and not said(report, "notebook names")


def test_a_students_zip_is_opened_and_a_hostile_one_stops_nobody(room):
    good = zipped({"work/a.ipynb": ANONYMOUS, "work/timestamp.txt/x": b"1", "work/d": b"2", "work/d/e": b"3"})
    hostile = zipped({"../a.ipynb": ANONYMOUS})
    report = room.collect(room.zip({moodle("001", "a.zip"): good, moodle("002", "b.zip"): hostile}))
    assert room.submitted("001") == {"hw.ipynb": ANONYMOUS, "_timestamp.txt/x": b"1", "d": b"2", "_d/e": b"3"}
    assert room.submitted("002") == {"b.zip": hostile} and said(report, "left packed")


def link():
    member = zipfile.ZipInfo("link.ipynb")
    member.external_attr = stat.S_IFLNK << 16
    return member


@pytest.mark.parametrize(
    ("name", "message"),
    [("../x", "outside"), ("/x", "outside"), ("a\\..\\..\\x", "outside"), ("C:x", "outside"), (link(), "is a link")],
)
def test_an_unsafe_archive_is_refused_whole(room, name, message):
    with pytest.raises(InputError, match=f"download.zip: refused.*{message}"):
        room.collect(room.zip({moodle("001"): ANONYMOUS, name: b"x"}))
    assert not room.submitted("001")


def test_sizes_are_limited(room, monkeypatch):
    source = room.zip({moodle("001"): bytes(5000), moodle("002"): ANONYMOUS})
    monkeypatch.setattr(contents, "MOST_BYTES", 4000)
    report = room.collect(source)
    assert report.handed_in == ["002"] and said(report, "Simulada Conceição_11 was refused")
    monkeypatch.setattr(download, "MOST_UNPACKED", 4000)
    with pytest.raises(InputError, match="holds over"):
        room.collect(source)


def test_the_wrong_download_or_worksheet_is_refused(room):
    other = {moodle(id): room.notebook(id).replace(b"handout hw", b"handout hw2") for id in ("001", "002")}
    with pytest.raises(InputError, match="are of 'hw2'"):
        room.collect(room.zip(other))
    with pytest.raises(InputError, match="lists nobody"):
        room.collect(room.zip({"Simulado Araújo_11_assignsubmission_file/a": ANONYMOUS}), worksheet=room.worksheet())
    with pytest.raises(InputError, match="not a zip"):
        room.collect(room.write("cut.zip", "PK"))
    assert not (room.root / "submitted").exists()


def test_a_plain_nbgrader_assignment_with_two_notebooks(room):
    (room.root / "course.toml").unlink()
    (room.root / "source/hw/hw.ipynb").unlink()
    room.loose({"p1.ipynb": ANONYMOUS, "p2.ipynb": ANONYMOUS}, "course/source/hw")
    room.collect(room.loose({"002/P1 (1).ipynb": ANONYMOUS, "002/p2-3.ipynb": ANONYMOUS}))
    assert sorted(room.submitted("002")) == ["p1.ipynb", "p2.ipynb"]
