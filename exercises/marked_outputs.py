"""Marked outputs: the student's function draws or prints something from inputs of their own, and a person marks it."""

from collections.abc import Callable
from functools import partial
from typing import Any

from gabarito.errors import InputError
from gabarito.exercises.code_item import Arguments, CodeItem, Function
from gabarito.exercises.randomness import Rng, stream


class MarkedOutput(CodeItem):
    """See `marked_output`."""

    kind = "marked_output"

    def __init__(self, reference: Function, *, inputs: Callable[[Rng], Arguments], cpu_seconds: float) -> None:
        super().__init__(reference)
        self._inputs, self.cpu_seconds = inputs, cpu_seconds

    def inputs(self, seed: bytes) -> dict[str, Any]:
        """One student's arguments, by parameter."""
        arguments = self._inputs(stream(seed, "inputs"))
        if not isinstance(arguments, tuple) or len(arguments) != len(self.parameters):
            raise InputError(f"the inputs of '{self.id}' must be a tuple: ({', '.join(self.parameters)},).")
        return dict(zip(self.parameters, arguments, strict=True))


def marked_output(
    *, inputs: Callable[[Rng], Arguments] = lambda rng: (), cpu_seconds: float = 30
) -> Callable[[Function], MarkedOutput]:
    """Makes an item of a model solution that draws, prints or returns something.

    Args:
        inputs: `inputs(rng)` gives the tuple of one student's arguments. The item's text can use them by name.
        cpu_seconds: The time for the call, unless the assignment's [[item]] sets another.
    """
    return partial(MarkedOutput, inputs=inputs, cpu_seconds=cpu_seconds)
