"""The two precisions of points: as they are kept and exported, and as people are shown them."""

from gabarito.templates.rounding import half_up

__all__ = ["DIGITS", "half_up"]

DIGITS = 9  # points are kept to this many places, because sums of thirds would otherwise miss a round total
