"""Random numbers that are a pure function of a seed, on any machine and NumPy version."""

from typing import Any

import numpy as np

from gabarito.exercises.seeds import derive


class Rng(np.random.RandomState):
    """NumPy's frozen generator, whose streams never change, with `Generator`'s name for drawing integers."""

    def integers(self, low: int, high: int | None = None, size: Any = None) -> Any:
        drawn = self.randint(low, high, size, dtype=np.int64)
        return int(drawn) if size is None else drawn

    def pick(self, options: Any) -> Any:
        """One entry of a sequence, as the Python object that it is."""
        return options[self.integers(len(options))]


def stream(seed: bytes, *labels: str) -> Rng:
    return Rng(np.random.PCG64(int.from_bytes(derive(seed, *labels))))
