"""Checks what an author gives to `@task`, where a slip would otherwise fail far from its cause."""

import inspect
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import lru_cache
from typing import Any

from gabarito.exercises.randomness import Rng
from gabarito.exercises.text import Item

DrawCases = Callable[[Rng], Mapping[str, Sequence[tuple[Any, ...]]]]
_CASES_REMEDY = 'Write cases=lambda rng: {"ordinary": [(argument, ...), ...]}'
_signature = lru_cache(maxsize=256)(inspect.signature)


def check_options(cases: Any, needs: Any, shortcuts: Any) -> None:
    if not callable(cases):
        raise TypeError(f"`cases` is a function of `rng`, so that each student gets others. {_CASES_REMEDY}")
    if isinstance(needs, Item) or not all(isinstance(need, Item) for need in needs):
        raise TypeError("`needs` is a list of the tasks themselves, without quotes. Write needs=[other_task]")
    if isinstance(shortcuts, str):
        raise TypeError(f'`shortcuts` is a list. Write shortcuts=["{shortcuts}"]')


def check_arguments(reference: Callable[..., Any], calls: Iterable[Any], what: str) -> None:
    signature, counts = _signature(reference), set[int]()
    for arguments in calls:
        try:
            if (count := len(tuple(arguments))) not in counts:
                signature.bind(*range(count))
                counts.add(count)
        except TypeError:
            wanted = f"({', '.join(signature.parameters)}{',' if len(signature.parameters) == 1 else ''})"
            raise TypeError(f"{what} must be a tuple of {reference.__name__}'s arguments. Write {wanted}") from None


def checked_cases(
    reference: Callable[..., Any], cases: DrawCases, check: Callable[..., None] = check_arguments
) -> DrawCases:
    """`cases`, refusing what is not named groups of arguments for `reference`."""

    def draw(rng: Rng) -> Mapping[str, Sequence[tuple[Any, ...]]]:
        drawn = cases(rng)
        if not isinstance(drawn, Mapping) or not drawn:
            raise TypeError(f"the `cases` of {reference.__name__} must return named groups. {_CASES_REMEDY}")
        groups = {group: list(members) for group, members in drawn.items()}
        for group, members in groups.items():
            check(reference, members, f"each case of the group '{group}'")
        return groups

    return draw
