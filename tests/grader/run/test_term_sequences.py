"""Random sequences of all that happens in a term. `benchmarks/term_sequences.py` runs a thousand."""

import pytest

from support.term_machine import STEPS, Term, new_start


@pytest.fixture(scope="module")
def start(tmp_path_factory):
    return new_start(tmp_path_factory.mktemp("term"))


# The later seeds reach an extension past the release of the keys, and a total that only its lateness changes.
@pytest.mark.parametrize("seed", [*range(12), 23, 27, 34, 45])
def test_nothing_is_lost_changed_silently_or_leaked(start, tmp_path, seed):
    term = Term(start, tmp_path, seed)
    term.run()
    assert len(term.log) == STEPS
