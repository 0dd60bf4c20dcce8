"""Edits of the instructor's TOML files, however those are laid out."""

import tomllib

import pytest

from gabarito.errors import InputError
from gabarito.grader.course.editing import version_of, with_changes

LAYOUTS = [
    '# Top.\ntitle = "T"  # Beside.\n\n# About the item.\n[[item]]\nuse = "a"\n\n# About b.\n[[item]]\nuse = "b"',
    'text = """\n[not a heading]\n# nor a comment"""\nitem = [{ use = "a" }, { use = "b" }]  # Inline.\n',
    'extensions.s0 = 1  # Dotted.\nexcused = [\n  "s0",  # Ill.\n]\n'
    '[[item]]\nuse = "a"\n[item.keys]\nx = true\n[[item]]\nuse = "b"\n',
    '[[override]]\nscore = 0\n\n# Items.\n[[item]]\nuse = "a"\nkeys = { x = true }\n'
    '[extensions]\ns0 = 1\n[[item]]\nuse = "b"\n',
]


def edited(path, changes):
    with_changes(path.parent, path, version_of(path), changes).save(path.parent)
    return path.read_text("utf-8-sig")


@pytest.mark.parametrize("text", LAYOUTS)
@pytest.mark.parametrize(("start", "newline"), [("", "\n"), ("\ufeff", "\r\n")])
def test_an_edit_keeps_comments_line_endings_and_rights(tmp_path, text, start, newline):
    (path := tmp_path / "hw.toml").write_bytes((start + text.replace("\n", newline)).encode())
    path.chmod(0o640)
    was = tomllib.loads(text)
    changes = {
        ("due",): 5,
        ("extensions", "a.b@c"): 2,
        ("excused", len(was.get("excused", []))): "s1",
        ("item", 0, "keys", "p/true"): False,
        ("item", 1, "annul"): True,
        ("override", len(was.get("override", []))): {"score": 1},
    }
    now = tomllib.loads(edited(path, changes))
    assert (now["due"], now["extensions"]["a.b@c"], now["excused"][-1]) == (5, 2, "s1")
    assert (now["item"][0]["keys"]["p/true"], now["item"][1]["annul"], now["override"][-1]) == (
        False,
        True,
        {"score": 1},
    )
    after = edited(path, {("override", n): None for n in reversed(range(len(now["override"])))} | {("due",): None})
    assert not tomllib.loads(after).keys() & {"override", "due"}
    assert all(line[line.index("#") :] in after for line in text.splitlines() if "#" in line)
    content = path.read_bytes().decode()
    assert content.startswith(start) and content.count("\n") == content.count(newline)
    assert path.stat().st_mode & 0o777 == 0o640


def test_a_new_setting_does_not_part_a_comment_from_its_heading(tmp_path):
    (path := tmp_path / "hw.toml").write_text(LAYOUTS[0])
    assert "# Beside.\ndue = 5\n\n# About the item.\n[[item]]" in edited(path, {("due",): 5})


def test_an_edit_made_meanwhile_is_not_overwritten(tmp_path):
    (path := tmp_path / "hw.toml").write_text("a = 1")
    edit = with_changes(tmp_path, path, version_of(path), {("a",): 2})
    path.write_text("a = 3")
    with pytest.raises(InputError, match="changed meanwhile"):
        edit.save(tmp_path)
    assert path.read_text() == "a = 3"
