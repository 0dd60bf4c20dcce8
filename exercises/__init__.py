"""What an item is, and all that its author needs. `docs/item-authors.md` is the guide."""

from gabarito.exercises.exercise import Parts, Unit, exercise
from gabarito.exercises.expected import Accepts, AnyOf, Between
from gabarito.exercises.parts import Choice, Numeric, Prediction, Split, Vector
from gabarito.exercises.randomness import Rng
from gabarito.exercises.task import task

__all__ = [
    "Accepts",
    "AnyOf",
    "Between",
    "Choice",
    "Numeric",
    "Parts",
    "Prediction",
    "Rng",
    "Split",
    "Unit",
    "Vector",
    "exercise",
    "task",
]
