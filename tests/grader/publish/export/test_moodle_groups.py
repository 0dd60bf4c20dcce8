import pytest

from gabarito.errors import InputError
from gabarito.grader.publish.export.zips import moodle_feedback, moodle_handouts
from support.platforms import ANONYMOUS, Classroom, said, unzipped

GROUPS = {"001": "Grupo_1.1", "002": "Grupo_1.1", "003": "Grupo 11", "004": "Default group"}


@pytest.fixture
def room(tmp_path):
    return Classroom(tmp_path)


def test_feedback_takes_the_groups_id_and_goes_only_where_the_members_may_all_read_it(room):
    # The groups' ids are also participants' ids, of members of the other group.
    senders = {"Grupo 1.1_13": "002", "Grupo 11_11": "003", "Default group": "004"}
    work = {f"{label}_assignsubmission_file/hw.ipynb": room.notebook(id, []) for label, id in senders.items()}
    room.collect(room.zip(work), worksheet=room.worksheet(groups=GROUPS))
    room.graded()
    room.loose({f"{id}/hw/hw.html": id.encode() for id in GROUPS}, "course/feedback")
    exported = moodle_feedback(*room.opened)
    single = {"Grupo 11_11_assignsubmission_file_/hw.html": b"003"}
    assert unzipped(exported) == single | {"Grupo 1 1_13_assignsubmission_file_/hw.html": b"001"}
    assert exported.warnings == [
        "Left out, because they are in no group, or no download has shown their group's id: 004."
    ]
    room.configure(
        'override = [{student = "001", score = 1, reason = "a"}, {student = "002", score = 0, reason = "b"}]'
    )
    exported = moodle_feedback(*room.opened)
    assert unzipped(exported) == single and said(exported, "differ: 001, 002")


def test_handouts_need_the_ids_from_a_download_with_the_very_same_groups(room):
    worksheet = room.worksheet(groups=GROUPS)
    with pytest.raises(InputError, match="a group assignment"):
        moodle_handouts(*room.opened, worksheet)
    work = {f"{label}_assignsubmission_file/a.ipynb": ANONYMOUS for label in ("Grupo 1.1_7", "Grupo 11_8")}
    room.collect(room.zip(work), worksheet=worksheet)
    (room.root / "assignments/earlier.toml").write_bytes((room.root / "assignments/hw.toml").read_bytes())
    (room.root / "collected/hw").rename(room.root / "collected/earlier")
    exported = moodle_handouts(*room.opened, room.worksheet(groups=GROUPS | {"004": "Grupo 11"}))
    assert unzipped(exported) == {"Grupo 1 1_7_assignsubmission_file_/hw.ipynb": room.notebook("001", [])}
    assert said(exported, "003, 004")
