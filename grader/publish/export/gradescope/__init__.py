"""A Gradescope autograder: `build` makes the zip, and `run` grades inside Gradescope's container."""

from gabarito.grader.publish.export.gradescope.build import build_autograder

__all__ = ["build_autograder"]
