"""What goes into the judge and what comes out. All of it can be sent to another machine."""

import os
import re
from dataclasses import dataclass, field

from gabarito.grader.course.assignment import Assignment
from gabarito.grader.course.issued import IssuedSheet
from gabarito.grader.course.master import MasterNotebook
from gabarito.grader.course.result import Notice, Result
from gabarito.grader.course.settings import Limits
from gabarito.grader.decode.source_notebook import SourceNotebook
from gabarito.grader.decode.submission import Files
from gabarito.grader.execute.process import Workspace


@dataclass
class Plan:
    """The same for every submission to an assignment."""

    assignment: Assignment
    written: list[MasterNotebook]
    shipped: dict[str, bytes]  # data and helper files
    students_keep: list[str]  # shipped files of which the student's version is used
    cell_limits: Limits
    ignored_stderr: str  # a pattern for output that does not fail a test
    modules: list[str]  # what the instructor's notebooks import
    confined: bool
    sources: dict[str, SourceNotebook]  # by name; the model solutions of the hand-written notebooks
    course_folder: str
    working_folder: str  # below `autograded/`, with `{student}` in it
    data_folders: list[str]
    digest: str  # of all that the model solution's result depends on
    only_paper: bool = False  # Every submission is a paper exam, so no interpreter need be warm.

    def absent_folders(self) -> list[str]:
        """A cluster's worker may lack the course's data."""
        return [folder for folder in self.data_folders if not os.path.exists(folder)]

    def workspace(self, student: str, files: dict[str, bytes]) -> Workspace:
        return Workspace(files, self.working_folder.replace("{student}", re.sub(r"^\.*$|[/\\]", "_", student)))


@dataclass
class Job:
    student: str
    files: Files
    # The seed and record of the student and of the others in their group. The course's secret never travels.
    variants: dict[str, tuple[bytes, IssuedSheet]] = field(default_factory=dict)
    notices: list[Notice] = field(default_factory=list)
    on_paper: bool = False
    sender: str = ""  # the member of the group who handed it in


@dataclass
class Judged:
    result: Result
    notebooks: dict[str, bytes]  # the autograded notebooks, by file name
    doubts: dict[str, str] = field(default_factory=dict)  # the items that the model solution fails by its own doing
