from datetime import datetime

import pytest

from gabarito.errors import InputError
from gabarito.grader.collect.times import read_time
from gabarito.grader.collect.worksheet import read_worksheet


@pytest.mark.parametrize(
    "text",
    [
        "segunda-feira, 14 set. 2026, 21:51",
        "segunda, 14 Set 2026, 21:51",
        "14 de setembro de 2026 às 21h51",
        "Monday, 14 September 2026, 9:51 PM",
        "Monday, September 14, 2026, 9:51\u202fpm",
        "Monday, 14 Sept 2026, 9:51 PM",
        "14-Sep-2026 21:51",
        "2026-09-14T21:51:00",
        "14/09/2026 21:51",
        "9/14/2026 9:51 PM",
    ],
)
def test_times_in_both_languages(text):
    assert read_time(text) == datetime(2026, 9, 14, 21, 51)


def test_every_month_as_moodle_writes_it_in_portuguese():
    names = ["jan.", "fev", "março", "abr.", "maio", "jun.", "jul.", "ago.", "setembro", "out.", "nov.", "dez."]
    assert [read_time(f"sábado, 2 {name} 2027, 13:52").month for name in names] == list(range(1, 13))


def test_midnight_and_noon():
    assert [read_time(f"1 May 2026, 12:05 {half}").hour for half in ("AM", "PM")] == [0, 12]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("Participant 2,B,04/09/2026 21:51", "day or the month first"),
        ("Participant 2,B,01/02/2027 21:51", "day or the month first"),
        ("Participant 2,B,14 Marble 2026 21:51", "no date that can be read"),
        ("Participant 2,B,31 Feb 2026 21:51", "does not exist"),
        ("Participant 2,B,14 Sep 2026", "hour"),
        ("Participant 1,B,-", "also in row 2"),
        ("Somebody,B,-", "not an id from Moodle"),
    ],
)
def test_doubtful_rows_are_named(tmp_path, row, message):
    (path := tmp_path / "w.csv").write_text(
        f"Identifier,Full name,Last modified (submission)\nParticipant 1,A,-\n{row}"
    )
    with pytest.raises(InputError, match=f"w.csv: row 3: .*{message}"):
        read_worksheet(path).read_times()
