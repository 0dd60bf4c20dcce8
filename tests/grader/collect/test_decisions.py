import getpass
import json
import shutil
import subprocess
from datetime import datetime

import pytest

from gabarito.errors import InputError
from support.platforms import ANONYMOUS, Classroom, moodle

OTHER = ANONYMOUS.replace(b"x = 1", b"x = 2")
STRANGER = "Outra Pessoa_99_assignsubmission_file"


@pytest.fixture
def room(tmp_path):
    return Classroom(tmp_path)


@pytest.fixture
def source(room):
    loose = {"a.ipynb": ANONYMOUS, "b.ipynb": OTHER, "notes.txt": b"x"}
    return room.zip(loose | {f"{STRANGER}/v1.ipynb": ANONYMOUS, f"{STRANGER}/v2.ipynb": OTHER})


def record(room):
    return room.root / "records/assigned/hw.jsonl"


def as_in_a_fresh_clone(room, source):
    for folder in ("collected", "submitted"):
        shutil.rmtree(room.root / folder)
    return room.collect(source)


def check_decided(room, report):
    assert (report.handed_in, report.unmatched) == (["002", "003"], {})
    assert room.submitted("002")["hw.ipynb"] == room.submitted("003")["hw.ipynb"] == ANONYMOUS


def test_decisions_say_who_and_when_and_need_only_the_records(room, source):
    assign = {"b.ipynb": "003", "a.ipynb": "003", "notes.txt": "-", "v1.ipynb": "002"}
    check_decided(room, room.collect(source, assign=assign))
    check_decided(room, as_in_a_fresh_clone(room, source))
    room.collect(source, assign={"notes.txt": "-"})
    lines = [json.loads(line) for line in record(room).read_text().splitlines()]
    assert [line["student"] for line in lines] == ["003", "003", "-", "002"]
    assert all(line["by"] == getpass.getuser() and datetime.fromisoformat(line["at"]).tzinfo for line in lines)


def test_a_loose_file_of_the_same_name_is_not_covered(room):
    room.collect(room.zip({"a.ipynb": ANONYMOUS}), assign={"a.ipynb": "003"})
    assert list(room.collect(room.zip({"a.ipynb": OTHER})).unmatched) == ["a.ipynb"]


def test_two_peoples_decisions_merge_in_git_and_the_later_wins(room, source):
    def git(*arguments):
        identity = ["-c", "user.name=x", "-c", "user.email=x@example.org"]
        subprocess.run(["git", *identity, *arguments], cwd=room.root / "records", check=True, capture_output=True)

    def decide(assign):
        room.collect(source, assign=assign)
        git("add", ".")
        git("commit", "-m", "Decide")

    git("init", "-b", "one")
    decide({"notes.txt": "-"})
    git("checkout", "-b", "two")
    decide({"a.ipynb": "004", "v1.ipynb": "002"})
    git("checkout", "one")
    decide({"a.ipynb": "003", "b.ipynb": "-"})
    git("merge", "two")
    check_decided(room, as_in_a_fresh_clone(room, source))


def test_the_first_releases_decisions_move_to_the_records(room, source):
    room.collect(source, assign={"v1.ipynb": "002"})
    record(room).unlink()
    ledger = json.loads((path := room.root / "collected/hw/attempts.json").read_text())
    ledger |= {"runs": 2, "assigned": {"Outra Pessoa_99": "002"}, "preferred": {"Outra Pessoa_99": "v1.ipynb"}}
    old = {"a.ipynb": ("003", 2), "b.ipynb": ("003", 1), "notes.txt": ("-", 1)}
    for attempt in ledger["attempts"]:
        attempt["assigned"], attempt["assigned_in"] = old.get(attempt["label"], ("", 1))
    path.write_text(json.dumps(ledger))
    check_decided(room, room.collect(None))
    check_decided(room, as_in_a_fresh_clone(room, source))


@pytest.mark.parametrize(
    ("line", "message"),
    [("<<<<<<< HEAD", "line 2 is damaged"), ('{"file":"a","student":"../x","digest":"0"}', "line 2: .*cannot name")],
)
def test_a_damaged_line_is_named(room, line, message):
    record(room).parent.mkdir()
    record(room).write_text(f"\r\n{line}\r\n")
    with pytest.raises(InputError, match=f"hw.jsonl: {message}"):
        room.collect(room.zip({moodle("001"): ANONYMOUS}))
