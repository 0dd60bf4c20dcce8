"""What an item is, and all that its author needs. `docs/item-authors.md` is the guide."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from gabarito.exercises.class_tasks import calls, class_task
    from gabarito.exercises.expected import Accepts, AnyOf, Between
    from gabarito.exercises.marked_outputs import marked_output
    from gabarito.exercises.parts import Choice, Numeric, Prediction, Split, Vector
    from gabarito.exercises.randomness import Rng
    from gabarito.exercises.scored_models import scored_model
    from gabarito.exercises.tasks import task
    from gabarito.exercises.variants import Parts, Unit, exercise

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
    "calls",
    "class_task",
    "exercise",
    "marked_output",
    "scored_model",
    "task",
]
_MODULES = ("expected", "parts", "randomness", "tasks", "variants", "class_tasks", "marked_outputs", "scored_models")


def __getattr__(name: str) -> Any:
    # Found on first use, since commands that need only this package's errors or parser should not wait for NumPy.
    for module in _MODULES if name in __all__ else ():
        if found := getattr(import_module(f"{__name__}.{module}"), name, None):
            return found
    raise AttributeError(name)
