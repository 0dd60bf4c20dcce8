"""What nbgrader must subtract from each notebook so that its total is ours."""

from gabarito.grader.keep.rows import StudentRows, grade_key
from gabarito.grader.keep.total import Breakdown


def nbgrader_penalties(total: Breakdown, stored: StudentRows) -> dict[str, float]:
    """By notebook.

    nbgrader has no way to set a total. So an override is stored as the penalty that takes nbgrader's own sum of the
    student's rows to that total.
    """
    if not (override := total.rulings.total_override):
        return total.rulings.lateness.penalties
    summed = 0.0
    for item in total.items:
        grade = stored.grades.get(grade_key(item.result))
        score = item.automatic_score if not grade or grade.manual is None else grade.manual
        # nbgrader counts extra credit only on a cell that has a score.
        if score is not None:
            summed += score + (grade.extra_credit if grade else 0)
    return {item.result.notebook: summed - override.score for item in total.items[:1]}
