"""Shows a value as Python that a student can paste."""

from typing import Any

import numpy as np


def as_source(value: Any) -> str:
    """Python source that rebuilds an argument exactly."""
    if isinstance(value, np.ndarray):
        return f"np.array({value.tolist()!r})"
    if isinstance(value, dict):
        return "{" + ", ".join(f"{as_source(key)}: {as_source(child)}" for key, child in value.items()) + "}"
    if isinstance(value, list | tuple):
        entries = ", ".join(map(as_source, value))
        return f"[{entries}]" if isinstance(value, list) else f"({entries}{',' * (len(value) == 1)})"
    return repr(value.item() if isinstance(value, np.generic) else value)
