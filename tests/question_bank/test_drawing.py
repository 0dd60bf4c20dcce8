from collections import Counter

import pytest
from scipy.stats import chisquare

from gabarito.errors import InputError
from gabarito.question_bank import Bank, draw_block

BANK = Bank()


def names(block):
    return [id.split("/")[0] for id in block]


def computed_in(block, topic="impurity"):
    return [name in BANK.generators(topic) for name in names(block)]


@pytest.fixture(scope="module")
def blocks():
    return [draw_block(BANK, "impurity", str(n).encode()) for n in range(3200)]


def test_twins_never_meet_and_every_statement_comes_up(blocks):
    assert all(len(set(names(block))) == 4 for block in blocks)
    assert {id for block in blocks for id in block} == set(BANK.statement_ids("impurity"))


def test_patterns_are_equally_likely_wherever_the_computed_statement_is(blocks):
    seen = Counter((computed_in(block).index(True), *(id.endswith("/true") for id in block)) for block in blocks)
    assert len(seen) == 4 * 16
    assert chisquare(list(seen.values())).pvalue > 0.001


def test_a_block_is_a_function_of_its_seed(blocks):
    assert draw_block(Bank(), "impurity", b"7") == blocks[7] != blocks[8]


@pytest.mark.parametrize("computed", [0, 1, 2, 3])
def test_the_number_of_computed_statements_can_be_chosen(computed):
    assert sum(computed_in(draw_block(BANK, "impurity", b"", computed=computed))) == computed


@pytest.mark.parametrize("topic", BANK.topics())
def test_every_topic_fills_two_blocks_with_one_computed_statement_each(topic):
    first = draw_block(BANK, topic, b"1")
    second = draw_block(BANK, topic, b"2", exclude=names(first))
    assert len(set(names(first + second))) == 8
    assert sum(computed_in(first, topic)) == sum(computed_in(second, topic)) == 1


def test_without_computed_statements_left_the_block_is_fixed():
    assert not any(computed_in(draw_block(BANK, "impurity", b"", exclude=BANK.generators("impurity"))))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"computed": 4}, r"needs 4 computed statement\(s\), but the topic has 3\."),
        ({"computed": -1}, "between 0 and 4, not -1"),
        ({"computed": 5}, "between 0 and 4, not 5"),
        ({"private_only": True}, "needs 4 private pair.* has 0"),
        ({"exclude": BANK.pairs("impurity")[2:]}, "needs 3 pair.* has 2 that no other block uses"),
    ],
)
def test_a_block_that_cannot_be_filled_says_why(options, message):
    with pytest.raises(InputError, match=message):
        draw_block(BANK, "impurity", b"", **options)
