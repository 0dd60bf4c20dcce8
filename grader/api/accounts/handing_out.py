"""The account of handing an assignment out."""

from gabarito.grader.api.accounts import Section, shown, telling
from gabarito.grader.api.handing_out import HandedOut
from gabarito.grader.course.course import Course


def handout_account(course: Course, name: str, made: HandedOut, solutions: bool, language: str = "en") -> list[Section]:
    tell, folder = telling(language), shown(course.handout_folder(name))
    lines = [tell("handouts", count=len(course.roster), new=len(made.newcomers), folder=folder)]
    if solutions:
        lines.append(tell("solutions", folder=shown(course.solution_folder(name))))
    if made.shared_notebook:
        lines.append(tell("to_post", again=made.post_again, path=shown(made.shared_notebook)))
    return [
        Section([*lines, *(tell("wrote", path=shown(path)) for path in made.exams)]),
        Section([tell("warning", text=each) for each in made.warnings], tone="warning"),
        Section([tell("not_ready", text=each) for each in made.faults], tone="fault"),
    ]
