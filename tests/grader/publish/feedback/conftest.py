"""One class is graded, and each test works on a copy of it."""

import shutil

import pytest

from gabarito.grader.course.course import Course
from support.feedback import graded_course


@pytest.fixture(scope="module")
def graded(tmp_path_factory):
    return graded_course(tmp_path_factory.mktemp("feedback"), "en")


@pytest.fixture
def course(graded, tmp_path):
    return Course(shutil.copytree(graded.root, tmp_path / "course"))
