"""Names the mistakes behind a task's wrong results, and only those that the results prove.

`search` combines the task's own mistakes with the general ones of `shapes` and `arithmetic`. When no combination
accounts for every case, `inspections` and `symptoms` may still say something that is true of all the results.
"""

from collections.abc import Sequence
from typing import Any

from gabarito.exercises.diagnosis import search, symptoms
from gabarito.exercises.diagnosis.evidence import Evidence
from gabarito.exercises.tasks import Case, Task


def diagnose(
    task: Task, cases: Sequence[Case], outcomes: Sequence[Any], keys: Sequence[Any], wrong: list[int]
) -> list[str]:
    """The ids of the mistakes. `keys` is what the reference returned, and `wrong` indexes the cases that failed."""
    evidence = Evidence(task, cases, outcomes, keys, wrong)
    if own := search.single_mistakes(evidence):
        return own
    general = symptoms.nothing_computed(evidence) or symptoms.telling_error(evidence)
    if not general and (combined := search.combined_mistakes(evidence)):
        return combined
    general = general or symptoms.wrong_form(evidence)
    return general if evidence.may_name(general) else []
