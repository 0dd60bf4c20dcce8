"""Puts a receipt's files into `submitted/`, where the command line finds them too."""

import os
import shutil
import time
from collections.abc import Collection
from pathlib import Path

from gabarito.grader.collect.placing import digest_of, write_folder
from gabarito.grader.course.files import PARTIAL_SUFFIX
from gabarito.grader.decode.submission import TIMESTAMP_FILE, find_submissions, read_files
from gabarito.grader.desk.receipts import Receipt, Receipts
from gabarito.grader.desk.view import Offered


def place(offered: Offered, student: str, receipt: Receipt, receipts: Receipts) -> None:
    """Does nothing if this or later work is there already, so it can be repeated after a crash."""
    course = offered.course
    present = find_submissions(course, offered.assignment, {}, [student]).get(student)
    if present and present.submitted_at and present.submitted_at >= receipt.received_at:
        return
    target = course.layout.folder("submitted", offered.name, student)
    kept = [each.digest for each in receipts.of(offered.name, [receipt.sender])]
    aside = course.collected_folder(offered.name) / "replaced" / f"{student}-{time.time_ns()}"
    files = receipts.files(receipt) | {TIMESTAMP_FILE: receipt.timestamp}
    write_folder(target, files, lambda: _make_room(target, kept, aside))


def is_displaced(offered: Offered, student: str, receipt: Receipt, receipts: Receipts) -> bool:
    """Whether a power cut or an older backup undid `place`. A time or a file that was mended by hand does not count."""
    present = find_submissions(offered.course, offered.assignment, {}, [student]).get(student)
    if not present or present.bad_timestamp:
        return True
    if present.submitted_at == receipt.received_at:
        return False
    return present.submitted_at in [each.received_at for each in receipts.of(offered.name, [receipt.sender])]


def _make_room(target: Path, kept: Collection[str], aside: Path) -> None:
    if not os.path.lexists(target):
        return
    files = read_files(target, [TIMESTAMP_FILE])
    if not files.skipped and digest_of(files.contents) in kept:
        old = target.with_name(f".{target.name}.old{PARTIAL_SUFFIX}")
        shutil.rmtree(old, ignore_errors=True)
        os.rename(target, old)
        shutil.rmtree(old, ignore_errors=True)
    else:  # It came from a platform, or was mended by hand, and we may have no other copy.
        aside.parent.mkdir(parents=True, exist_ok=True)
        shutil.move(target, aside)
