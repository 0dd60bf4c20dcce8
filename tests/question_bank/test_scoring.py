from collections import Counter
from itertools import product

import pytest

from gabarito.question_bank import rule_text, score_block, scoring
from gabarito.templates import LANGUAGES

PATTERNS = list(product([True, False], repeat=4))
POLICIES = ["block_penalty", "per_blank"]


def expected_share(marks, policy):
    """The design's table, for marks R (right), W (wrong) and B (blank)."""
    if policy == "block_penalty":
        return 1 if marks == "RRRR" else -0.2 if "B" in marks else 0
    return 0 if "W" in marks else [1, 0.8, 0.6, 0.4, 0][marks.count("B")]


@pytest.mark.parametrize("policy", POLICIES)
@pytest.mark.parametrize("unreadable", [False, True])
def test_all_81_ways_to_answer_each_pattern(policy, unreadable):
    for keys, marks in product(PATTERNS, map("".join, product("RWB", repeat=4))):
        answers = [
            {"R": key, "W": "unreadable" if unreadable else not key, "B": None}[mark]
            for key, mark in zip(keys, marks, strict=True)
        ]
        assert score_block(keys, answers, policy) == expected_share(marks, policy), (keys, marks)


def test_how_many_ways_earn_each_share():
    ways = list(product([True, False, None], repeat=4))
    keys = [True, False, False, True]
    assert Counter(score_block(keys, way) for way in ways) == {1: 1, 0: 15, -0.2: 65}
    assert Counter(score_block(keys, way, "per_blank") for way in ways) == {1: 1, 0.8: 4, 0.6: 6, 0.4: 4, 0: 66}


@pytest.mark.parametrize("policy", POLICIES)
@pytest.mark.parametrize("typed", [True, False, None, "unreadable"])
def test_an_annulled_statement_counts_as_right(policy, typed):
    for others in product([True, False, None], repeat=3):
        annulled = score_block([None, True, False, True], [typed, *others], policy)
        assert annulled == score_block([True, True, False, True], [True, *others], policy)


def test_a_missing_answer_is_a_fault_and_not_a_blank():
    with pytest.raises(ValueError, match="shorter"):
        score_block([True] * 4, [True] * 3)


@pytest.mark.parametrize("policy", POLICIES)
@pytest.mark.parametrize("language", LANGUAGES)
def test_the_printed_rule_follows_the_penalty_in_force(policy, language, monkeypatch):
    assert "20%" in rule_text(policy, language)
    monkeypatch.setattr(scoring, "BLANK_PENALTY_PERCENT", 25)
    assert "25%" in rule_text(policy, language)
    assert score_block([True] * 4, [True, True, True, None], policy) in (-0.25, 0.75)
