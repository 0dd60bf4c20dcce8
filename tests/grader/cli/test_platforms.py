"""From a platform's download to its upload, in three commands."""

import pytest
from click.testing import CliRunner

from gabarito.grader.cli import main
from support.courses import run_cli
from support.platforms import CANVAS, LATE, ON_TIME, Classroom, moodle, records


def three_commands(room, source, worksheet, platform):
    for command in (
        ["collect", "hw", source, "--worksheet", worksheet],
        ["grade", "hw"],
        ["export", "hw", "--to", platform],
    ):
        done = run_cli(room.root, *map(str, command))
        assert done.returncode == 0, done.stderr
    assert f"exports/hw-{platform}.csv" in done.stdout
    assert ("before any feedback zip" in done.stdout) == (platform == "moodle")
    return records((room.root / f"exports/hw-{platform}.csv").read_bytes())


def test_portuguese_moodle(tmp_path):
    room = Classroom(tmp_path)
    files = {
        moodle("001", "Cópia de hw.ipynb"): room.notebook("001"),
        moodle("003"): room.notebook("003", ["entropy"]),
        moodle("004"): room.notebook("004"),
    }
    worksheet = room.worksheet({"001": ON_TIME, "003": ON_TIME, "004": LATE})
    expected = records(worksheet.read_bytes())
    for index, grade, comment in ((0, "10", "4 de 4"), (2, "2.5", "1 de 4"), (3, "7.5", "3 de 4")):
        expected[index] |= {"Nota": grade, "Comentários de feedback": f"[Gabarito] {comment} pontos."}
    expected[3]["Comentários de feedback"] += "<br>Desconto por atraso: 25%."
    assert three_commands(room, room.zip(files), worksheet, "moodle") == expected


def test_canvas_with_a_pair_and_an_excused_student(tmp_path):
    room = Classroom(tmp_path, 'groups = [["001", "003"]]')
    files = {
        "conceicaosimulada_501_90001_hw.ipynb": room.notebook("003", ["gini"]),
        "araujosimulado_502_90002_hw.ipynb": room.notebook("002"),
    }
    expected = records(CANVAS.encode())
    expected[2]["Árvores (71)"] = expected[4]["Árvores (71)"] = "15"
    assert three_commands(room, room.zip(files), room.write("canvas.csv", CANVAS), "canvas") == expected


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("collect hw", "Give a zip or a folder"),
        ("collect hw . ", "holds the course itself"),
        ("collect hw --assign file", "FILE=ID"),
        ("export --to junit", "needs an ASSIGNMENT"),
        ("export hw --to moodle", "--worksheet"),
        ("export hw --to moodle --scale 10", "does not take --scale"),
        ("export hw --to csv --scale nan", "above 0"),
        ("export --to csv", "no grades"),
    ],
)
def test_misuse_gets_a_message(tmp_path, monkeypatch, arguments, message):
    monkeypatch.chdir(Classroom(tmp_path).root)
    result = CliRunner().invoke(main, arguments.split())
    assert result.exit_code == 2 and message in result.output
