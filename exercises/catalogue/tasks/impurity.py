"""Tasks on the impurity of a node."""

from typing import Any

import numpy as np

from gabarito import reference
from gabarito.exercises import Rng, task


def class_counts(rng: Rng) -> dict[str, list[tuple[Any, ...]]]:
    return {
        "two_classes": [(rng.integers(1, 40, size=2),) for _ in range(12)],
        "several_classes": [(rng.integers(1, 40, size=rng.integers(3, 7)),) for _ in range(12)],
        "zero_counts": [(rng.permutation([0, *rng.integers(1, 40, size=size)]),) for size in (1, 1, 2, 2, 3, 4)],
    }


@task(cases=class_counts, examples=[(np.array([5, 5]),), (np.array([3, 0, 1]),)], shortcuts=["scipy.stats.entropy"])
def entropy(counts: Any) -> float:
    return reference.entropy(counts)


@entropy.mistake
def log_base_2(counts: Any) -> float:
    return reference.entropy(counts, base=2)
