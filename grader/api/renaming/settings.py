"""Changes an id in the files that the instructor edits, and leaves their comments, layout and encoding as they are."""

import re
import tempfile
from pathlib import Path
from typing import Any

import tomlkit

from gabarito.errors import InputError
from gabarito.exercises.errors import read_toml
from gabarito.grader.course.roster import read_roster


def renamed_in_assignment(path: Path, old: str, new: str) -> bytes:
    content = path.read_bytes()
    if old.encode() not in content:
        return content
    read_toml(path, dict[str, Any])  # It gives our usual message for a file that is not TOML.
    document = tomlkit.parse(content.decode("utf-8-sig"))
    for ids in (document.get("excused", []), *document.get("groups", [])):
        if isinstance(ids, list) and old in ids:
            ids[ids.index(old)] = new
    for override in document.get("override", []):
        if isinstance(override, dict) and override.get("student") == old:
            override["student"] = new
    for table in (document.get("extensions", {}), document.get("extra_minutes", {})):
        if old in table:
            table[new] = table[old]
            del table[old]
    return tomlkit.dumps(document).encode()


def renamed_in_roster(path: Path, old: str, new: str) -> bytes:
    content = path.read_bytes()
    expected = [(new if id == old else id, each.name, each.email) for id, each in read_roster(path).items()]
    whole_cell = rb"(?<![^\n\r,;\t|\" ])" + re.escape(old.encode()) + rb"(?![^\n\r,;\t|\" ])"
    with tempfile.TemporaryDirectory() as folder:
        trial = Path(folder, path.name)
        # The same text may also be in another column, so each place is tried until the roster reads as it should.
        for found in re.finditer(whole_cell, content) if path.suffix == ".csv" else ():
            trial.write_bytes(edited := content[: found.start()] + new.encode() + content[found.end() :])
            if [(id, each.name, each.email) for id, each in read_roster(trial).items()] == expected:
                return edited
    raise InputError(f"{path}: change the id '{old}' to '{new}' in this file yourself, and then run this again.")
