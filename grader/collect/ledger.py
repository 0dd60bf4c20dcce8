"""Every attempt ever collected. Matching is worked out afresh from it, so a new roster or worksheet takes effect."""

from datetime import datetime
from pathlib import Path

import msgspec

from gabarito.errors import InputError
from gabarito.grader.collect.download import is_called
from gabarito.grader.collect.people import Person
from gabarito.grader.course.files import write_file

LEDGER_FILE = "attempts.json"
NOBODY = "-"  # what a file is assigned to, to have it left out
NOT_CHOSEN = ".not-chosen"  # The judge takes no file with this ending for a notebook.


class KeptFile(msgspec.Struct, omit_defaults=True):
    """A file of an upload, with all that is needed to look at the upload again without its download."""

    kept_as: str  # in the attempt's folder
    name: str  # as the student named it
    path: str  # in the download
    modified: float = 0
    attachment: int = 0
    late: bool = False


class CollectedAttempt(msgspec.Struct, omit_defaults=True, eq=False):
    label: str
    digest: str  # names the folder that holds its files
    run: int  # which `collect` first saw it
    paths: list[str]  # of its files in the download
    sender: Person | None = None
    folder: bool = False
    readable: int = 0  # how many of the assignment's notebooks
    notebook: str = ""  # the path of the main one
    claim: str = ""  # the student whom that notebook names
    passed_over: list[str] = []
    files: list[KeptFile] = []  # only where a notebook was passed over
    submitted_at: datetime | None = None  # with no zone, so that a corrected course.toml corrects it
    attachment: int = 0
    modified: float = 0  # the latest date that its file had in any download
    late: bool = False
    # Version 0.1.0 kept `--assign` here. `Decisions` takes these two over.
    assigned: str = ""
    assigned_in: int = 0

    @property
    def is_chosen(self) -> bool:
        """Whether the instructor has said which of its notebooks counts."""
        return any(each.kept_as.endswith(NOT_CHOSEN) for each in self.files)

    def has_notebook(self, name: str) -> bool:
        return any(is_called(path, name) for path in (self.notebook, *self.passed_over))


class Ledger(msgspec.Struct, omit_defaults=True):
    runs: int = 0
    attempts: list[CollectedAttempt] = []
    people: dict[str, Person] = {}  # from every worksheet given
    placed: dict[str, str] = {}  # by student: the digest of what was put in `submitted/`
    groups: list[list[str]] = []  # those that were passed on to the grader
    # Version 0.1.0 kept `--assign` here, by label. `Decisions` takes these two over.
    assigned: dict[str, str] = {}
    preferred: dict[str, str] = {}

    def newest(self) -> dict[str, CollectedAttempt]:
        """The last attempt seen under each label."""
        return {attempt.label: attempt for attempt in self.attempts}

    def add(self, attempt: CollectedAttempt) -> None:
        """Adds `attempt` unless it is one that was seen before."""
        earlier = [each for each in self.attempts if each.label == attempt.label]
        same = [each for each in earlier if (each.digest, each.attachment) == (attempt.digest, attempt.attachment)]
        if attempt.submitted_at:
            same = [each for each in same if each.submitted_at in (None, attempt.submitted_at)]
        elif same and any(same[-1].modified < each.modified < attempt.modified for each in earlier):
            same = []  # the student went back to an earlier file
        if same:
            same[-1].submitted_at = attempt.submitted_at or same[-1].submitted_at
            if attempt.modified >= same[-1].modified:
                # Canvas drops its LATE mark once the student has an extension there.
                same[-1].modified, same[-1].late = attempt.modified, attempt.late
            same[-1].passed_over, same[-1].files = attempt.passed_over, attempt.files
        else:
            self.attempts.append(attempt)


def attempt_folder(folder: Path, digest: str) -> Path:
    return folder / "attempts" / digest


def read_ledger(folder: Path) -> Ledger:
    path = folder / LEDGER_FILE
    try:
        return msgspec.json.decode(path.read_bytes(), type=Ledger)
    except FileNotFoundError:
        return Ledger()
    except msgspec.DecodeError as error:
        raise InputError(f"{path}: damaged ({error}). Delete it and collect again.") from None


def write_ledger(folder: Path, ledger: Ledger) -> None:
    write_file(folder / LEDGER_FILE, msgspec.json.format(msgspec.json.encode(ledger), indent=1))
