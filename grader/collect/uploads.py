"""Sorts a download's files into uploads, by the names that Moodle and Canvas give them, or else by folder."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from gabarito.grader.collect.download import DownloadedFile
from gabarito.grader.collect.people import Directory, Person

# The folder of Moodle's default group has no id.
_MOODLE = re.compile(
    r"(?:.*?/)??(?P<label>(?P<name>[^/]*?)(?:_(?P<id>\d+))?)"
    r"_assignsubmission_(?:file|onlinetext)(?:_?/|_)(?P<file>.+)"
)
_ATTACHMENT = r"_(?P<attachment>\d+)_(?P<file>.+)"
_CANVAS = re.compile(r"(?P<name>\w+?)(?P<late>_LATE|_late)?_(?P<id>\d+)" + _ATTACHMENT)
_CANVAS_ANONYMOUS = re.compile(r"(?P<name>)(?P<late>LATE_)?(?P<id>anon_[A-Za-z0-9]{5})" + _ATTACHMENT)


@dataclass(frozen=True)
class UploadedFile:
    name: str  # as the student named it
    entry: DownloadedFile
    attachment: int = 0  # Canvas numbers files in the order of their upload
    late: bool = False


@dataclass
class Upload:
    label: str  # what the report calls it
    files: list[UploadedFile] = field(default_factory=list)
    sender: Person | None = None
    folder: bool = False  # `label` is a folder that somebody sorted the files into


def sort_uploads(entries: list[DownloadedFile], directory: Directory, canvas_ids: set[str]) -> list[Upload]:
    sent: dict[tuple[str, str, str], Upload] = {}
    loose = []
    for entry in entries:
        if found := _MOODLE.fullmatch(entry.path):
            sender = Person("moodle", found["id"] or "", found["name"])
            upload = Upload(found["label"], sender=sender)
            file = UploadedFile(found["file"].lstrip("/"), entry)
        elif found := _from_canvas(entry.path.rpartition("/")[2], directory, canvas_ids):
            sender = Person("canvas", found["id"], found["name"])
            upload = Upload("_".join(filter(None, (sender.name, sender.id))), sender=sender)
            file = UploadedFile(found["file"], entry, int(found["attachment"][:18]), bool(found["late"]))
        else:
            loose.append(UploadedFile(entry.path, entry))
            continue
        # A Moodle group's id may equal a participant's, so the name counts too.
        sent.setdefault((sender.platform, sender.id, sender.name), upload).files.append(file)
    return [*sent.values(), *_by_folder(loose, "", directory)]


def _from_canvas(file: str, directory: Directory, canvas_ids: set[str]) -> re.Match[str] | None:
    if anonymous := _CANVAS_ANONYMOUS.fullmatch(file):
        return anonymous
    if not (found := _CANVAS.fullmatch(file)):
        return None
    # A student's own `hw_2027_03_final.ipynb` has the same shape, so something else must point to Canvas.
    name = found["name"]
    known = found["id"] in canvas_ids or ("_" not in name and directory.by_name(name))
    plausible = (found["late"] or name.isalpha()) and name.islower() and len(found["attachment"]) > 4
    return found if known or plausible else None


def _by_folder(files: list[UploadedFile], prefix: str, directory: Directory) -> Iterator[Upload]:
    """A folder is one upload if it is named after a student, or is one of several and holds a single notebook."""
    folders: dict[str, list[UploadedFile]] = defaultdict(list)
    for file in files:
        first, slash, rest = file.name.partition("/")
        if slash:
            folders[first].append(replace(file, name=rest))
        else:
            yield Upload(prefix + file.name, [file])
    for name, inside in folders.items():
        notebooks = sum(file.name.lower().endswith(".ipynb") for file in inside)
        if directory.by_handle(name) or directory.mentioned(name) or (notebooks == 1 and len(inside) < len(files)):
            yield Upload(prefix + name, inside, folder=True)
        else:
            yield from _by_folder(inside, f"{prefix}{name}/", directory)
