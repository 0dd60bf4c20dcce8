"""Chooses a student's four statements."""

from collections.abc import Collection

from gabarito.errors import InputError
from gabarito.exercises.fixed import BLOCK_SIZE
from gabarito.exercises.randomness import stream
from gabarito.question_bank.bank import Bank


def draw_block(
    bank: Bank,
    topic: str,
    seed: bytes,
    *,
    computed: int | None = None,
    private_only: bool = False,
    exclude: Collection[str] = (),
) -> list[str]:
    """Ids from four different pairs that are not named in `exclude`.

    `computed` of them are computed: by default one, if the topic has any left.
    """
    fixed = [name for name in bank.pairs(topic, private_only=private_only) if name not in exclude]
    generators = [] if private_only else [name for name in bank.generators(topic) if name not in exclude]
    if computed is None:
        computed = min(1, len(generators))
    if not 0 <= computed <= BLOCK_SIZE:
        raise InputError(f"'computed' must be between 0 and {BLOCK_SIZE}, not {computed}.")

    rng = stream(seed, "block", topic)
    names = []
    for kind, pool, needed in (
        ("computed statement(s)", generators, computed),
        ("pair(s) or single statement(s)", fixed, BLOCK_SIZE - computed),
    ):
        if len(pool) < needed:
            raise InputError(
                f"a block on '{topic}' needs {needed} {'private ' if private_only else ''}{kind}, but the topic has "
                f"{len(pool)}{' that no other block uses' if exclude else ''}. "
                f"Add some to items/{topic}.statements.toml."
            )
        names += [pool[position] for position in rng.permutation(len(pool))[:needed]]
    # Each side is a fair coin, tossed apart from the choice and the order of the pairs.
    return [bank.id_of(topic, names[position], rng.integers(2) == 1) for position in rng.permutation(BLOCK_SIZE)]
