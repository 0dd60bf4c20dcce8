"""The latest attempt counts, at the right time, in whatever order things are collected or corrected."""

import json
from itertools import permutations

import pytest

from gabarito.grader.keep.standings import standing
from support.platforms import ANONYMOUS, LATE, ON_TIME, Classroom, moodle, said


@pytest.fixture
def room(tmp_path):
    return Classroom(tmp_path)


def version(day):
    return ANONYMOUS.replace(b"x = 1", b"x = %d" % day)


def collect_day(room, day, timed):
    worksheet = room.worksheet({"001": f"{day} set. 2026, 10:00"}) if timed else None
    return room.collect(room.zip({moodle("001"): version(day)}, day=day), worksheet=worksheet)


@pytest.mark.parametrize("timed", [(), (10,), (1,), (1, 10), (1, 5, 10)])
def test_the_latest_download_counts_in_any_order(room, timed):
    for number, days in enumerate(permutations((1, 5, 10))):
        for folder in ("collected", "submitted"):
            if (room.root / folder).exists():
                (room.root / folder).rename(room.folder / f"{folder}-{number}")
        for count, day in enumerate(days, 1):
            report = collect_day(room, day, day in timed)
            assert room.submitted("001")["hw.ipynb"] == version(max(days[:count]))
            assert ("001" in report.replaced) == (count > 1 and day == max(days[:count]))


def test_an_older_download_is_named_and_can_be_chosen_until_a_newer_one_comes(room):
    collect_day(room, 10, timed=True)
    advice = next(each for each in collect_day(room, 1, timed=False).warnings if "collected later" in each)
    digest = advice.partition("--assign ")[2].partition("=")[0]
    assert "001" in room.collect(None, assign={digest: "001"}).replaced
    collect_day(room, 10, timed=True)
    assert room.submitted("001") == {"hw.ipynb": version(1)}
    collect_day(room, 12, timed=False)
    assert room.submitted("001") == {"hw.ipynb": version(12)}


def test_where_dates_tell_nothing_the_timed_attempt_stays_until_a_worksheet_tells(room):
    room.collect(room.zip({moodle("001"): version(1)}, day=20), worksheet=room.worksheet({"001": ON_TIME}))
    assert said(room.collect(room.zip({moodle("001"): version(2)}, day=20)), "nothing shows that it is newer")
    assert room.submitted("001")["hw.ipynb"] == version(1)
    room.collect(None, worksheet=room.worksheet({"001": LATE}))
    assert room.submitted("001")["hw.ipynb"] == version(2)


def test_an_older_worksheet_times_no_newer_upload_and_is_not_kept_for_export(room):
    collect_day(room, 5, timed=True)
    kept = (room.root / "collected/hw/moodle-worksheet.csv").read_bytes()
    collect_day(room, 10, timed=False)
    report = room.collect(None, worksheet=room.worksheet({"001": "1 set. 2026, 10:00"}))
    assert room.submitted("001") == {"hw.ipynb": version(10)} and said(report, "older than a worksheet")
    assert (room.root / "collected/hw/moodle-worksheet.csv").read_bytes() == kept


def set_zone(room, zone):
    (room.root / "course.toml").write_text(f'language = "pt-BR"\ntimezone = "{zone}"\n')


def test_lateness_follows_a_corrected_time_zone(room):
    work = {moodle(id): room.notebook(id) for id in ("001", "002")}
    room.collect(room.zip(work), worksheet=room.worksheet({"001": ON_TIME, "002": LATE}))
    room.graded()
    for zone in ("Asia/Tokyo", "America/Los_Angeles"):
        set_zone(room, zone)
        assert [standing(*room.opened, id).total for id in ("001", "002")] == [4, 3]
    assert room.graded() == {"001": 4, "002": 3, "003": None, "004": None}


@pytest.mark.parametrize("first_release", [False, True])
def test_a_new_time_keeps_a_repair_and_a_time_set_by_hand(room, first_release):
    work = {moodle(id): ANONYMOUS for id in ("001", "002")}
    room.collect(room.zip(work), worksheet=room.worksheet({"001": ON_TIME, "002": LATE}))
    (room.root / "submitted/001/hw/hw.ipynb").write_bytes(b"repaired")
    if first_release:
        (room.root / "collected/hw/collected.json").write_text(json.dumps({"groups": []}))
        room.collect(None)
    (room.root / "submitted/002/hw/timestamp.txt").write_bytes(b"2026-09-14 12:00")
    set_zone(room, "UTC")
    report = room.collect(None)
    assert room.submitted("001") == {"hw.ipynb": b"repaired", "timestamp.txt": b"2026-09-14 21:51:00.000000 UTC"}
    assert room.submitted("002")["timestamp.txt"] == b"2026-09-14 12:00" and said(report, "002: the time that was set")
    assert not report.replaced
