"""A fixed block's statements, and what would let a student who knows nothing guess statements with no twin."""

import math
import re
from collections.abc import Iterator, Sequence
from itertools import product

from gabarito.exercises.fixed import BLOCK_SIZE, FixedBlock
from gabarito.question_bank.bank import Statement
from gabarito.templates import DEFAULT_LANGUAGE, LANGUAGES
from gabarito.templates.phrases import say

WORRYING_SHARE = 0.25  # of the blocks, where guessing at random wins one in sixteen
_MUCH_LONGER = 2


def statements_of(block: FixedBlock) -> list[Statement]:
    """In the order in which they were written. Their ids count from 1, as in "coins/2"."""
    written = {language: block.statements(language) for language in LANGUAGES}
    return [
        Statement(
            id=f"{block.id}/{index + 1}",
            pair=f"{block.id}/{index + 1}",
            truth=each.key,
            computed=False,
            private=block.private,
            claim={language: " ".join(own[index].text.split()) for language, own in written.items()},
            why={language: " ".join(own[index].why.split()) for language, own in written.items()},
            has_twin=False,
        )
        for index, each in enumerate(written[DEFAULT_LANGUAGE])
    ]


def giveaways(block: FixedBlock) -> Iterator[str]:
    """The habits of guessing that would earn this block's points."""
    keys = [each.key for each in block.statements(DEFAULT_LANGUAGE)]
    if len(set(keys)) == 1:
        yield f"all four statements are {str(keys[0]).lower()}, which is the first guess. Reverse one or two."
        return
    for language in block.entry.texts:
        texts = [each.text for each in block.statements(language)]
        sweeping = re.compile(rf"\b(?:{say('true_false.sweeping_words', language)})\b", re.IGNORECASE)
        found = [sweeping.findall(text) for text in texts]
        if [not words for words in found] == keys:
            said = " or ".join(dict.fromkeys(f"'{word.lower()}'" for words in found for word in words))
            yield f"the false statements are just those that say {said}. Use such a word in a true one, or drop it."
        lengths = {
            key: [len(text) for text, own in zip(texts, keys, strict=True) if own is key] for key in (True, False)
        }
        for key in (True, False):
            if min(lengths[key]) >= _MUCH_LONGER * max(lengths[not key]):
                yield f"each {str(key).lower()} statement is at least twice as long as the others. Even them out."


def lopsided(statements: Sequence[Statement]) -> Iterator[str]:
    """Warns if one answer alone wins many of the blocks drawn from a topic. Twins never bring that about."""
    singles = [each for each in statements if not each.has_twin]
    pairs = (len(statements) - len(singles)) // 2
    for key in (True, False) if singles else ():
        alike = sum(each.truth is key for each in singles)
        ways = sum(math.comb(alike, BLOCK_SIZE - n) * math.comb(pairs, n) / 2**n for n in range(BLOCK_SIZE + 1))
        if (share := ways / math.comb(len(singles) + pairs, BLOCK_SIZE)) >= WORRYING_SHARE:
            yield (
                f"{singles[0].place}: answering {str(key).lower()} to everything wins {share:.0%} of the blocks. "
                "Reverse some statements, or give them twins."
            )


def repeated_pattern(blocks: Sequence[tuple[FixedBlock, bool, float]]) -> Iterator[str]:
    """Warns if the same four answers win many blocks. Each comes with whether it is shuffled, and how often drawn."""

    def expected_wins(answers: tuple[bool, ...]) -> float:
        wins = 0.0
        for block, shuffled, chance in blocks:
            keys = tuple(each.key for each in block.statements(DEFAULT_LANGUAGE))
            if shuffled:
                wins += chance * (sum(keys) == sum(answers)) / math.comb(BLOCK_SIZE, sum(keys))
            else:
                wins += chance * (keys == answers)
        return round(wins, 9)

    best = max(product((True, False), repeat=BLOCK_SIZE), key=expected_wins)
    wins, count = expected_wins(best), round(sum(chance for *_, chance in blocks), 9)
    if wins > 1 and wins >= WORRYING_SHARE * count:
        letters = " ".join("T" if answer else "F" for answer in best)
        yield (
            f"answering {letters} to every fixed block earns {wins / count:.0%} of their points, where guessing at "
            "random earns 6%. Vary how many statements are true, and let the blocks be shuffled."
        )
