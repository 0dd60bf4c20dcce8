"""Inspections of a boosted model, which is fitted in rounds."""

from collections.abc import Callable, Sequence
from typing import Any

from gabarito.exercises.catalogue.tasks._slips import assumes_distinct_values
from gabarito.exercises.tasks import Function, Result, Task


def inspect_rounds(item: Task, solution: Function, first_round: Callable[[Any], Any]) -> None:
    """Makes a task examine all but its choice of splits. `first_round` cuts a result short.

    `solution` is what the task varies. With `any_split`, it must take the student's splits as they are.
    """

    def given_the_splits(results: Sequence[Result]) -> list[str] | None:
        # A search that parts equal values also gets the numbers of that round wrong.
        clear = [result for result in results if assumes_distinct_values(*result.arguments)]

        def fits(variant: Function) -> bool:
            return all(item.agrees(value, variant(*case, any_split=True), case) for value, case in clear)

        if fits(solution):
            return []
        for count in (1, 2):
            if found := [
                name for names, each in item.variations if len(names) == count and fits(each) for name in names
            ]:
                return found
        return None

    def later_rounds(results: Sequence[Result]) -> list[str] | None:
        for value, (X, y, _, *others) in results:
            if not item.agrees(first_round(value), solution(X, y, 1, *others), (X, y, 1, *others)):
                return None
        is_right = all(item.agrees(value, solution(*case), case) for value, case in results)
        return [] if is_right else ["wrong_after_first_round"]

    item.inspection(given_the_splits, list(dict(item.wrong_solutions())))
    item.inspection(later_rounds, ["wrong_after_first_round"], is_last_resort=True)
