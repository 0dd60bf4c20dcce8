"""Mistakes that one part of the results proves, when no explanation accounts for the whole of them."""

from collections.abc import Sequence

import numpy as np

from gabarito.exercises.diagnosis.evidence import Evidence
from gabarito.exercises.diagnosis.views import View
from gabarito.exercises.tasks import Inspection, Result

_LUCKY_CASES = 6  # So many results of mistaken code may be right by chance.


def inspected(evidence: Evidence, views: Sequence[View]) -> list[str]:
    """What the task's inspections find. `views` start with those that undo the fewest mistakes."""
    names: list[str] = []
    if evidence.task.inspections:
        # A view that spoils right results would plant the mistake that the inspection then finds.
        right = [index for index in evidence.order if index not in evidence.wrong]
        views = [view for view in views if 2 * _still_right(evidence, view, right) >= len(right) - _LUCKY_CASES]
    for inspection in evidence.task.inspections:
        if not (names and inspection.is_last_resort):
            names += _best_finding(evidence, inspection, views)
    return list(dict.fromkeys(names))


def _still_right(evidence: Evidence, view: View, cases: Sequence[int]) -> int:
    return sum(evidence.gives(evidence.task.reference, index, view.values[index]) for index in cases)


def _best_finding(evidence: Evidence, inspection: Inspection, views: Sequence[View]) -> list[str]:
    """The finding with the fewest mistakes. Those of the view do not count, since they seldom fit by chance."""
    findings = []
    for view in views:
        results = [Result(view.values[index], evidence.cases[index].arguments) for index in evidence.order]
        try:
            with np.errstate(all="ignore"):
                found = inspection.examine(results)
        except Exception:  # The student's values have another form.
            continue
        if found is not None and evidence.may_name([*view.undone.general, *set(found) - set(inspection.mistakes)]):
            findings.append((len(found), [*view.undone.own, *view.undone.general, *found]))
            if len(found) <= 1:
                break
    return min(findings, key=lambda finding: finding[0], default=(0, []))[1]
