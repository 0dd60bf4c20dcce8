"""The kinds of typed answer. A part knows its key, its known mistakes and how close is close enough."""

import inspect
import math
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import Any, ClassVar, TypedDict, Unpack

import numpy as np

from gabarito.exercises.expected import admits, example_of
from gabarito.exercises.rounding import ByHand, rounding_error
from gabarito.exercises.text import Item
from gabarito.templates.causes import nearest
from gabarito.templates.markup import number
from gabarito.templates.phrases import say


class PartOptions(TypedDict, total=False):
    mistakes: Mapping[str, Any]  # id: the answer that this mistake leads to
    # The key given the student's own answers to the earlier parts that its parameters name.
    # It returns None where those answers make this part trivial.
    follows: Callable[..., Any]
    weight: float
    show: Mapping[str, Any]  # for an exercise of one part: see `Parts`
    work: Mapping[str, Any]


_OPTIONS = PartOptions.__annotations__.keys()
_FLOAT_ERROR = 2**-51  # relative, of a difference between two numbers that were each rounded to a float


class Part:
    """`key` is a value, or an `AnyOf`, `Between` or `Accepts`."""

    kind: ClassVar[str]
    options: Sequence[str] = ()

    def __init__(self, key: Any, **options: Unpack[PartOptions]) -> None:
        if unknown := options.keys() - _OPTIONS:
            remedy = nearest(min(unknown), {*inspect.signature(type(self)).parameters, *_OPTIONS} - {"options", "rest"})
            raise TypeError(f"{type(self).__name__} has no option {min(unknown)!r}. {remedy}")
        for name in ("mistakes", "show", "work"):
            if not isinstance(options.get(name, {}), Mapping):
                raise TypeError(f'`{name}` must be a dict. Write {name}={{"name": value}}')
        self.key = key
        self.mistakes = options.get("mistakes", {})
        self.follows = options.get("follows")
        self.weight = options.get("weight", 1.0)
        self.show = options.get("show", {})
        self.work = options.get("work", {})

    @cached_property
    def followed(self) -> list[str]:
        """The earlier parts whose answers `follows` takes."""
        return list(inspect.signature(self.follows).parameters) if self.follows else []

    def matches(self, value: Any, expected: Any, slack: float = 1) -> bool:
        """Whether a parsed answer is `expected`, within `slack` times the tolerance."""
        return admits(expected, value, lambda got, target: self.same(got, target, slack))

    def same(self, value: Any, target: Any, slack: float) -> bool:
        return bool(value == target)

    def value_of(self, expected: Any) -> Any:
        """One answer that `expected` admits, as the parser would return it."""
        return example_of(expected)

    def form(self, item: Item) -> dict[str, Any]:
        """What the parser needs to read this part. It goes into handouts, so it holds no key."""
        return {"kind": self.kind, "options": {option: item.names_of(option) for option in self.options}}

    def typed(self, expected: Any, item: Item, language: str) -> str:
        """`expected` as a student would type it."""
        value = self.value_of(expected)
        return str(item.text(language).words.get(value, value))

    def hint(self, item: Item, language: str) -> str:
        """Tells the student what form the answer takes."""
        names = [self.typed(option, item, language) for option in self.options]
        return say("items.hint_choice", language, options=[f"`{name}`" for name in names])


class Numeric(Part):
    """A number to `places` decimals. With `places=0` and no `by_hand` it is a count, and must be exact.

    `by_hand(r)` repeats the calculation as a student does it, passing each intermediate value through `r`. The
    tolerance then covers rounding any of them to `places`. Without it, the student is told to round only at the end.
    """

    kind = "number"

    def __init__(self, key: Any, places: int = 3, by_hand: ByHand | None = None, **options: Unpack[PartOptions]):
        super().__init__(key, **options)
        if not isinstance(places, int | np.integer):
            raise TypeError(
                f"`places` is the number of decimals, not {places!r}. Write places=3, and name other options"
            )
        if self.kind == "number" and isinstance(key, list | tuple | str):
            raise TypeError("the key of Numeric is one number. Otherwise use Vector, AnyOf or Choice")
        self.places = places
        self.by_hand = by_hand

    @cached_property
    def tolerance(self) -> float:
        if self.by_hand is None and self.places == 0:
            return 1e-9
        # A whole unit in the last place, since some students cut where others round.
        unit = 10.0**-self.places
        drift = rounding_error(self.by_hand, self.places) if self.by_hand else 0
        return max(unit, unit / 2 + drift) + 1e-12

    @property
    def float_error(self) -> float:
        """A float holds a large number's decimals only roughly, which must not cost an answer at the limit."""
        return _FLOAT_ERROR if self.places else 0

    def same(self, value: Any, target: Any, slack: float) -> bool:
        distance = abs(value - target) - self.float_error * abs(target)
        # Most answers are plainly right, and deriving the tolerance is the slow part.
        return bool(distance <= (10.0**-self.places if self.places else 0) or distance <= slack * self.tolerance)

    def value_of(self, expected: Any) -> Any:
        return float(example_of(expected))

    def form(self, item: Item) -> dict[str, Any]:
        return {"kind": self.kind}

    def typed(self, expected: Any, item: Item, language: str) -> str:
        return number(self.value_of(expected), language, self.places)

    def hint(self, item: Item, language: str) -> str:
        return self.precision(language)

    def precision(self, language: str) -> str:
        if self.places == 0:
            return say("items.hint_whole", language)
        return say("items.hint_places", language, places=self.places, rounding=self.by_hand is not None)


class Vector(Numeric):
    """Several numbers in order, right only if each is."""

    kind = "vector"

    def same(self, value: Any, target: Any, slack: float) -> bool:
        same_entry = super().same
        return all(same_entry(got, wanted, slack) for got, wanted in zip(value, target, strict=True))

    def value_of(self, expected: Any) -> Any:
        return np.asarray(example_of(expected), dtype=float).tolist()

    def form(self, item: Item) -> dict[str, Any]:
        return {"kind": self.kind, "length": len(example_of(self.key))}

    def typed(self, expected: Any, item: Item, language: str) -> str:
        return "; ".join(number(entry, language, self.places) for entry in self.value_of(expected))

    def hint(self, item: Item, language: str) -> str:
        listed = say("items.hint_vector", language, length=len(example_of(self.key)))
        return f"{listed}; {self.precision(language)}"


class Choice(Part):
    """One of `options`, which are ids. The text's `words` may name them in each language."""

    kind = "choice"

    def __init__(self, key: Any, options: Sequence[str], **rest: Unpack[PartOptions]) -> None:
        super().__init__(key, **rest)
        self.options = [str(option) for option in options]

    def same(self, value: Any, target: Any, slack: float) -> bool:
        return str(value) == str(target)


class Prediction(Choice):
    """A guess made before an experiment. Whatever is typed earns the credit."""

    def __init__(self, options: Sequence[str], **rest: Unpack[PartOptions]) -> None:
        super().__init__(options[0], options, **rest)

    def same(self, value: Any, target: Any, slack: float) -> bool:
        return True

    def form(self, item: Item) -> dict[str, Any]:
        return super().form(item) | {"any_text": True}


class Split(Part):
    """A question typed as `feature <= threshold`. Any threshold that sends the same rows left is right.

    `key` is `(feature, threshold)` or an `AnyOf` them, and `columns` gives each feature's values in the node.
    """

    kind = "split"

    def __init__(self, key: Any, columns: Mapping[str, Any], **options: Unpack[PartOptions]) -> None:
        super().__init__(key, **options)
        self.columns = {name: np.asarray(column) for name, column in columns.items()}
        self.options = list(columns)

    def same(self, value: Any, target: Any, slack: float) -> bool:
        return bool(np.array_equal(self.columns[value[0]] <= value[1], self.columns[target[0]] <= target[1]))

    def typed(self, expected: Any, item: Item, language: str) -> str:
        feature, threshold = self.value_of(expected)
        return f"{item.text(language).words.get(feature, feature)} <= {number(threshold, language)}"

    def hint(self, item: Item, language: str) -> str:
        names = [item.text(language).words.get(feature, feature) for feature in self.options]
        return say("items.hint_split", language, features=[f"`{name}`" for name in names])


def is_finite(value: Any) -> bool:
    entries = value if isinstance(value, list | tuple) else [value]
    return all(math.isfinite(entry) for entry in entries if isinstance(entry, float))
