"""What a block of statements earns, and that rule in the words that students read."""

from collections.abc import Sequence
from typing import Literal, assert_never

from gabarito.templates.phrases import say

BlankRule = Literal["block_penalty", "per_blank"]
Answer = bool | Literal["unreadable"] | None  # None is a blank

BLANK_PENALTY_PERCENT = 20


def score_block(keys: Sequence[bool | None], answers: Sequence[Answer], policy: BlankRule = "block_penalty") -> float:
    """The share of the block's points, which `block_penalty` can make negative.

    An unreadable answer is wrong. A key of None marks an annulled statement, which counts as judged rightly.
    """
    standing = [(key, answer) for key, answer in zip(keys, answers, strict=True) if key is not None]
    blanks = sum(answer is None for _, answer in standing)
    any_wrong = any(answer is not None and answer != key for key, answer in standing)
    match policy:
        case "block_penalty":
            return -BLANK_PENALTY_PERCENT / 100 if blanks else float(not any_wrong)
        case "per_blank":
            return 0.0 if any_wrong or blanks == len(keys) else (100 - BLANK_PENALTY_PERCENT * blanks) / 100
    assert_never(policy)


def rule_text(policy: BlankRule, language: str) -> str:
    return say(f"true_false.rule_{policy}", language, percent=BLANK_PENALTY_PERCENT)
