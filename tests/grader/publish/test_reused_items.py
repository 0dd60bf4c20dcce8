"""A key stays hidden while another assignment that asks the same thing is open."""

from gabarito.grader import grade_class, hand_out, write_feedback
from support.courses import make_course, submit
from support.server import Site

ITEMS = "".join(f'[[item]]\nuse = "{use}"\n' for use in ("gini", "die", "split_diagnostic"))
DIE = '[die.en]\ntitle = "A die"\nstatement = "Its entropy."\nanswer = 1.792\nplaces = 3\n'


def test_only_the_student_who_can_still_hand_in_is_kept_from_keys_that_are_not_personal(tmp_path):
    files = {
        "items/die.toml": DIE,
        "assignments/later.toml": f"due = 2020-01-01\nextensions.s001 = 2999-01-01\n{ITEMS}",
    }
    course = make_course(tmp_path, f"release_keys = true\n{ITEMS}", 2, files=files)
    for student in course.roster:
        submit(course, student, {})
    grade_class(course, course.assignment("hw"), jobs=1)
    extended, other = (page.read_text("utf-8") for page in write_feedback(course, course.assignment("hw")))
    assert [page.count("will be released later") for page in (extended, other)] == [2, 0]
    assert [(key in extended, key in other) for key in ("1.792", "np.sum")] == [(False, True)] * 2
    assert ["Your total appears when" in page for page in (extended, other)] == [True, False]
    (warning,) = hand_out(course, course.assignment("later")).warnings
    assert warning.startswith("'die' has the same key in hw.")


def test_the_server_hides_a_reused_items_score_until_the_other_assignment_closes(tmp_path):
    die = '[[item]]\nuse = "die"\n'
    files = {"items/die.toml": DIE, "assignments/later.toml": f"due = 2999-01-01\n{die}"}
    course = make_course(tmp_path, f"attempts = 1\n{die}", 1, files=files)
    later = course.root / "assignments/later.toml"
    site = Site(course)
    student = site.visitor("s001")
    reply = student.upload()

    def shown():
        (item,) = student.result(reply)["items"]
        return item["score"], "Not shown yet" in student.get("/assignments/hw/feedback").text

    assert shown() == (None, True)
    later.write_text("due = never")  # A typo there neither stops this assignment nor lifts the embargo.
    assert shown() == (None, True)
    later.write_text(f"due = 2999-01-01\n{die}")
    site.settings("attempts = 1\nreveal_reused = true", die)
    assert shown() == (1, False)
    later.write_text(f"due = 2020-01-01\n{die}")
    site.settings("attempts = 1", die)
    assert shown() == (1, False)
