"""Turns a CSV file's bytes into text. It reads Unicode and Windows-1252, and refuses what looks like anything else."""

import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from gabarito.errors import InputError
from gabarito.templates.causes import cause
from gabarito.templates.recognised import RECOGNISED

_UNICODE = ("utf-16", "utf-16-le", "utf-16-be", "utf-32")
_TAKEN_FOR_WESTERN = ("cp1250", "cp1251", "mac-roman", "cp850")
_USUAL_ACCENTS = re.compile("|".join(map(re.escape, RECOGNISED["windows_1252"]["usual"])))
_ACCENT_IN_UTF8 = re.compile(rb"\xc3[\x80-\xbf]")


def decoded(path: Path, content: bytes) -> str:
    # Nearly every file is UTF-8, and loading the detector would add a tenth of a second to every command.
    with suppress(UnicodeDecodeError):
        if b"\0" not in content:
            return content.decode("utf-8-sig")
    encoding = _likeliest(content, _UNICODE)
    text = content.decode(encoding, "replace")
    if "\0" in text:
        raise InputError(cause("faults.not_a_table", path=path))
    damaged = text != content.decode(encoding, "ignore")
    if damaged or not (encoding.lower().startswith("utf") or _looks_western(content)):
        raise InputError(cause("faults.odd_encoding", path=path))
    return text


def doubtful(path: Path, texts: Iterable[str]) -> list[str]:
    """Those of a table's texts that only the detector vouches for. In another code page, they are garbled."""
    unusual = [text for text in texts if not _has_usual_accents(text.lower())]
    if not unusual or path.suffix != ".csv":
        return []
    content = path.read_bytes()
    return [] if b"\0" in content or content.decode(errors="ignore").encode() == content else unusual


def _has_usual_accents(text: str) -> bool:
    return _USUAL_ACCENTS.sub("", text).isascii()


def _looks_western(content: bytes) -> bool:
    """Whether the file was probably written in Windows-1252. Its bytes alone cannot prove that."""
    if _ACCENT_IN_UTF8.search(content):  # It was pasted together from files in two encodings.
        return False
    text = content.decode("cp1252").lower()  # The detector's statistics are for prose, and misjudge lists in capitals.
    # A few accents give the detector too little to go on, so those of our own languages need no second opinion.
    if _has_usual_accents(text):
        return True
    lowered = text.encode("cp1252")
    return lowered.decode(_likeliest(lowered, _TAKEN_FOR_WESTERN), "replace") == text


def _likeliest(content: bytes, others: tuple[str, ...]) -> str:
    """Windows-1252, or one of the `others`."""
    import chardet

    sample = content.rstrip(b"\x1a")  # Some Windows programs end a file with Ctrl-Z.
    found = chardet.detect(sample, include_encodings=("cp1252", *others), max_bytes=len(content) + 1)
    return found["encoding"] or "utf-8"
