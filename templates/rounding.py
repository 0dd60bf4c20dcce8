"""The one rounding of every figure that people are shown."""

import math
from decimal import ROUND_HALF_UP, Decimal, localcontext

_TRUSTED_PLACES = 7  # beyond those that are shown; what follows them is a float's noise
_HALF = "5".ljust(_TRUSTED_PLACES, "0")


def half_up(value: float, places: int = 2) -> float:
    """A half is rounded away from zero, as by hand, whichever side of it the float's last bit fell."""
    if not math.isfinite(value):
        return value
    trusted, rounded = f"{value:.{places + _TRUSTED_PLACES}f}", f"{value:.{places}f}"
    if trusted.endswith(_HALF):
        with localcontext(rounding=ROUND_HALF_UP):
            rounded = f"{Decimal(trusted):.{places}f}"
    return float(rounded) + 0.0  # Adding zero turns -0.0 into 0.0.
