"""What can be said of all the results without knowing how they were computed."""

import re
from collections.abc import Iterable
from typing import Any

from gabarito.exercises.diagnosis.data import kind_of, parts_of
from gabarito.exercises.diagnosis.evidence import Evidence
from gabarito.exercises.expected import Accepts, examples_of
from gabarito.exercises.standalone.values import Table, plain
from gabarito.exercises.tasks import Raised

_FEWEST_CASES = 3  # Fewer could give equal results by chance.
_ERRORS = {
    "array_as_condition": r"ValueError: The truth value of an (empty )?array",
    "array_as_other_type": r"AttributeError: 'numpy\.ndarray' object has no attribute",
    "array_as_number": r"TypeError: only (length-1|size-1|0-dimensional) arrays can be converted",
}


def nothing_computed(evidence: Evidence) -> list[str]:
    """The function returns nothing, a constant, or one of its arguments."""
    outcomes = evidence.outcomes
    if all(outcome is None for outcome in outcomes):
        return ["missing_return"]
    if len(evidence.wrong) < _FEWEST_CASES or len(evidence.usable) < len(outcomes):
        return []
    if all(outcome == outcomes[0] for outcome in outcomes):
        # Objects of one class all look alike to the judge, whatever they hold.
        is_visible = all(kind_of(part) != "object" for part in parts_of(outcomes[0]))
        varies = any(right != evidence.right[0] for right in evidence.right)
        return ["constant_result"] if is_visible and varies else []
    for column in zip(*(case.arguments for case in evidence.cases), strict=False):
        if all(outcome == plain(argument) for outcome, argument in zip(outcomes, column, strict=True)):
            return ["argument_returned"]
    return []


def telling_error(evidence: Evidence) -> list[str]:
    """Every wrong case raises an error that has only one cause."""
    outcomes = [evidence.outcomes[index] for index in evidence.wrong]
    messages = [outcome.message if isinstance(outcome, Raised) else "" for outcome in outcomes]
    return [name for name, pattern in _ERRORS.items() if all(re.match(pattern, each) for each in messages)]


def wrong_form(evidence: Evidence) -> list[str]:
    """Every result has a form that no right answer has."""
    returned = [index for index, outcome in enumerate(evidence.outcomes) if not isinstance(outcome, Raised)]
    if not returned or not set(returned) <= set(evidence.wrong):
        return []
    values = [evidence.outcomes[index] for index in returned]
    rights = [[plain(example) for example in examples_of(evidence.keys[index])] for index in returned]
    every_right = [right for options in rights for right in options]
    got, wanted = ({kind_of(value) for value in group} for group in (values, every_right))
    if len(got) > 1 or len(wanted) > 1:
        return []
    if got == {"table"} and wanted <= {"list", "dict"}:  # A Series may stand for either.
        got = wanted
    if got != wanted:
        return [":".join(["wrong_type", *got, *wanted])]
    if got == {"table"}:
        pairs = [(value, right) for value, options in zip(values, rights, strict=True) for right in options]
        return ["other_labels"] if all(_labels_of(value) != _labels_of(right) for value, right in pairs) else []
    # A task with its own comparison may take results of any length.
    lengths_are_free = evidence.task.compare_by or (
        isinstance(evidence.keys[0], Accepts) and not evidence.returns_tuple
    )
    if got == {"list"} and not lengths_are_free:
        excess = [len(value) - len(right) for value, options in zip(values, rights, strict=True) for right in options]
        if min(excess) > 0 or max(excess) < 0:
            return ["too_many_values" if excess[0] > 0 else "too_few_values"]
    if _has_objects(values) and not _has_objects(every_right):
        return ["holds_objects"]
    used, known = _keys_in(values), _keys_in(every_right)
    return ["other_keys"] if used - known and known - used else []


def _labels_of(table: Table) -> list[list[str]]:
    return [sorted(map(str, axis)) for axis in table.labels]


def _has_objects(values: list[Any]) -> bool:
    return any(kind_of(part) == "object" for part in parts_of(values))


def _keys_in(values: Iterable[Any]) -> set[str]:
    dicts = (part for part in parts_of(list(values)) if isinstance(part, dict))
    return {key for entries in dicts for key in entries if isinstance(key, str)}
