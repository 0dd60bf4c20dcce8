"""Seeds from seeds: the course's secret gives each student's, and that gives each item's."""

import hmac


def derive(seed: bytes, *labels: str) -> bytes:
    """A seed that reveals nothing about `seed` or about the seed for other labels."""
    return hmac.digest(seed, "\0".join(labels).encode(), "sha256")
