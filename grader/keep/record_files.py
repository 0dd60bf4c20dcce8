"""The small files in `marks/`, each of which is written once under a name of its own."""

import os
import secrets
from datetime import datetime
from pathlib import Path
from typing import TypeVar

import msgspec

from gabarito.errors import InputError
from gabarito.grader.course.files import write_file

Record = TypeVar("Record", bound=msgspec.Struct)


def new_id(now: datetime) -> str:
    return f"{now:%Y%m%d-%H%M%S}-{secrets.token_hex(4)}"


def write_record(folder: Path, id: str, record: msgspec.Struct) -> None:
    write_file(folder / f"{id}.json", msgspec.json.format(msgspec.json.encode(record), indent=1) + b"\n")


def read_records(folder: Path, type: type[Record]) -> list[Record]:
    try:
        names = [name for name in os.listdir(folder) if name.endswith(".json") and not name.startswith(".")]
    except FileNotFoundError:
        return []
    return [_read(folder / name, type) for name in names]


def _read(path: Path, type: type[Record]) -> Record:
    try:
        return msgspec.json.decode(path.read_bytes(), type=type)
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise InputError(
            f"{path}: damaged ({error}). Restore it from version control, or delete it to use the gradebook's copy."
        ) from None
