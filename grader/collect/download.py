"""Lists the files of a zip or a folder. Nothing is unpacked onto the disk under a name that an archive chose."""

import io
import re
import shutil
import stat
import time
import unicodedata
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import BinaryIO

from gabarito.errors import InputError
from gabarito.grader.decode.submission import DEEPEST_FOLDER, MOST_BYTES, MOST_FILES
from gabarito.templates.causes import cause

MOST_ENTRIES = 50_000
MOST_UNPACKED = 2 * 2**30
_LITTER = re.compile(
    r"(^|/)(__MACOSX|\.ipynb_checkpoints|__pycache__|\.git|\.DS_Store|Thumbs\.db|desktop\.ini|\._[^/]*)(/|$)"
)
_OFFICE_PARTS = ("[Content_Types].xml", "META-INF/manifest.xml")  # A .docx or an .odt is a zip too.
_DAMAGED = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, ValueError)


@dataclass(frozen=True)
class DownloadedFile:
    path: str  # relative, with forward slashes
    size: int
    modified: float  # it can order attempts, but is often the time of the download, and so never makes one late
    copy_to: Callable[[BinaryIO], None]

    def read(self) -> bytes:
        self.copy_to(content := io.BytesIO())
        return content.getvalue()


@contextmanager
def open_download(source: Path, warn: Callable[[str], None]) -> Iterator[list[DownloadedFile]]:
    if source.is_dir():
        yield _within_limits(list(_folder_entries(source, warn)), str(source), MOST_ENTRIES, MOST_UNPACKED)
    elif source.suffix.lower() == ".ipynb":
        yield [file_entry(source, source.name)]
    else:
        with source.open("rb") as file:
            entries = _zip_entries(file, str(source), MOST_ENTRIES, MOST_UNPACKED)
            if any(entry.path in _OFFICE_PARTS for entry in entries):
                raise InputError(cause("faults.document", path=source))
            yield entries


def unzipped(entry: DownloadedFile) -> list[DownloadedFile]:
    """The files of a zip that a student handed in."""
    return _zip_entries(io.BytesIO(entry.read()), entry.path, MOST_FILES, MOST_BYTES)


def is_called(path: str, name: str) -> bool:
    """Whether `name` is the path, its end or a folder on it, with or without the way to the download before it."""
    name = name.strip("/")
    return f"/{name}/" in f"/{path}/" or name.endswith(f"/{path}")


def _folder_entries(root: Path, warn: Callable[[str], None]) -> Iterator[DownloadedFile]:
    pending, count = [root], 0
    while pending:
        for path in sorted(pending.pop().iterdir()):
            name, mode = path.relative_to(root).as_posix(), path.lstat().st_mode
            if (count := count + 1) > MOST_ENTRIES:
                raise InputError(f"{root}: over {MOST_ENTRIES} files. Give the folder that holds only the submissions.")
            if _LITTER.search(name):
                continue
            if stat.S_ISDIR(mode) and name.count("/") < DEEPEST_FOLDER:
                pending.append(path)
            elif stat.S_ISREG(mode):
                yield file_entry(path, name)
            else:
                warn(f"{_printable(name)} was left out: it is a link, a device or too deep a folder.")


def file_entry(path: Path, name: str) -> DownloadedFile:
    def copy_to(target: BinaryIO) -> None:
        with path.open("rb") as file:
            shutil.copyfileobj(file, target)

    status = path.stat()
    return DownloadedFile(_printable(name), status.st_size, status.st_mtime, copy_to)


def _zip_entries(file: io.BufferedIOBase, where: str, most_files: int, most_bytes: int) -> list[DownloadedFile]:
    try:
        archive = zipfile.ZipFile(file)
    except _DAMAGED:
        raise InputError(cause("faults.not_a_zip", path=where)) from None

    def copy_to(member: zipfile.ZipInfo, target: BinaryIO) -> None:
        try:
            with archive.open(member) as packed:
                shutil.copyfileobj(packed, target)  # It stops at the stated size, even if that is a lie.
        except _DAMAGED as error:
            raise InputError(
                cause("faults.damaged_member", path=where, file=repr(member.filename), error=str(error))
            ) from None

    entries = []
    for member in archive.infolist():
        name = member.filename.replace("\\", "/")
        if problem := _refusal(member, name):
            raise InputError(
                cause("faults.refused_member", path=where, file=repr(member.filename[:200]), problem=problem)
            )
        path = "/".join(part for part in name.split("/") if part not in ("", "."))
        if path and not name.endswith("/") and not _LITTER.search(path):
            modified = time.mktime((*member.date_time, 0, 0, -1))
            entries.append(DownloadedFile(_printable(path), member.file_size, modified, partial(copy_to, member)))
    return _within_limits(entries, where, most_files, most_bytes)


def _refusal(member: zipfile.ZipInfo, name: str) -> str | None:
    parts = name.split("/")
    if ".." in parts or re.match(r"/|[A-Za-z]:", name):
        return cause("faults.outside")
    if stat.S_ISLNK(member.external_attr >> 16):
        return cause("faults.link")
    if member.flag_bits & 1:
        return cause("faults.password")
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        return cause("faults.packing")
    if len(parts) > DEEPEST_FOLDER or len(name.encode()) > 1500:
        return cause("faults.long_path")
    return None


def _within_limits(entries: list[DownloadedFile], where: str, most_files: int, most_bytes: int) -> list[DownloadedFile]:
    if len(entries) > most_files or sum(entry.size for entry in entries) > most_bytes:
        raise InputError(cause("faults.large_zip", path=where, files=most_files, megabytes=most_bytes >> 20))
    return entries


def _printable(name: str) -> str:
    """Names reach the terminal, where a control character could rewrite the report."""
    return "".join(each if each.isprintable() else " " for each in unicodedata.normalize("NFC", name))
