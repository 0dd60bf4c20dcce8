"""The two precisions of points: as they are kept and exported, and as people are shown them."""

from decimal import ROUND_HALF_UP, Decimal

DIGITS = 9  # points are kept to this many places, because sums of thirds would otherwise miss a round total


def half_up(points: float) -> float:
    """To two places, with a half rounded up, as a student would do it by hand."""
    # Adding zero turns -0.0 into 0.0.
    return float(Decimal(f"{points:.{DIGITS}f}").quantize(Decimal("0.01"), ROUND_HALF_UP)) + 0.0
