import json
import re
import subprocess
import sys

import pytest

from gabarito.errors import InputError
from gabarito.question_bank import Bank, draw_block
from gabarito.question_bank.bank import SHIPPED
from gabarito.question_bank.files import read_statements
from gabarito.templates.html import to_html
from support.witnesses import DEFINITIONS, assert_keyed_as_found

BANK = Bank()
PAIR = "[pair.mine]\ntrue.en = 'Yes.'\nfalse.en = 'No.'\nwhy.en = 'Because.'\n"
OWN = f"topic = 'own'\n{PAIR}"


def write(folder, text, name="own.statements.toml", encoding="utf-8"):
    path = folder / name
    path.write_bytes(text.encode(encoding))
    return path


def test_the_shipped_bank_has_the_promised_size_and_unique_names():
    topics = BANK.topics()
    assert len(topics) >= 20
    assert all(len(BANK.pairs(topic)) >= 6 and BANK.generators(topic) for topic in topics)
    assert sum(len(BANK.generators(topic)) for topic in topics) >= 40
    ids = [id for topic in topics for id in BANK.statement_ids(topic)]
    assert len(ids) == len(set(ids))


@pytest.mark.parametrize("topic", BANK.topics())
def test_every_shipped_statement_is_translated_explained_and_typesets(topic):
    assert read_statements(SHIPPED / f"{topic}.toml").topic == topic
    assert len({topic, *(BANK.title(topic, language) for language in ("en", "pt-BR"))}) == 3
    for id in BANK.statement_ids(topic):
        statement = BANK.statement(topic, id, b"")
        assert (statement.id, statement.truth, statement.private) == (id, id.endswith("/true"), False)
        assert bool(statement.numbers) == statement.computed
        assert json.loads(json.dumps(statement.numbers)) == statement.numbers
        for write_in in (statement.text, statement.explanation):
            english, portuguese = map(write_in, ("en", "pt-BR"))
            assert english != portuguese
            assert not re.search(r"\d\.\d", portuguese), id
            assert not re.search(r"\$|&lt;&lt;|merror|<em>", to_html(english) + to_html(portuguese)), id


@pytest.mark.parametrize("name", sorted(DEFINITIONS))
def test_the_true_twin_of_a_definition_is_the_one_that_states_it(name):
    assert_keyed_as_found(name)


def test_one_topic_is_loaded_without_the_others():
    script = """
import sys
from gabarito.question_bank import Bank
opened = []
sys.addaudithook(lambda event, arguments: event == "open" and opened.append(str(arguments[0])))
Bank().statement("impurity", "gini_of_node/true", b"")
print(*opened, sep="\\n")
"""
    opened = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert set(re.findall(r"statements/(?:__pycache__/)?([a-z]\w*)\.", opened)) == {"impurity"}


def test_a_mistyped_topic_or_id_gets_the_nearest_one():
    with pytest.raises(InputError, match="Did you mean 'impurity'"):
        BANK.statement_ids("impurty")
    with pytest.raises(InputError, match="Did you mean 'gini_two_draws/true'"):
        BANK.statement("impurity", "gini_two_draws/ture", b"")


def test_a_private_file_adds_a_topic_in_one_language(tmp_path):
    bank = Bank([write(tmp_path, OWN)])
    statement = bank.statement("own", "mine/false", b"")
    assert set(bank.topics()) == {*BANK.topics(), "own"}
    assert bank.title("own", "pt-BR") == "own"
    assert (statement.text("pt-BR"), statement.explanation("pt-BR")) == ("No.", "Because.")
    assert (statement.private, statement.truth, statement.computed) == (True, False, False)


def test_private_files_extend_a_shipped_topic_and_can_be_graded_alone(tmp_path):
    paths = [write(tmp_path, f"topic = 'impurity'\n{PAIR.replace('mine', name)}", f"{name}.toml") for name in "abcd"]
    bank = Bank(paths)
    own = bank.statement_ids("impurity", private_only=True)
    assert bank.title("impurity", "en") == BANK.title("impurity", "en")
    assert set(bank.statement_ids("impurity")) - set(BANK.statement_ids("impurity")) == set(own)
    assert sorted(id[0] for id in draw_block(bank, "impurity", b"", private_only=True)) == list("abcd")
    assert draw_block(bank, "impurity", b"") == draw_block(Bank(paths[::-1]), "impurity", b"")


def test_private_text_stays_as_typed_in_a_file_saved_on_windows(tmp_path):
    text = "topic = 'own'\ntitle = 'Regressão'\n[pair.a]\ntrue = 'n << p, $\\frac{1}{2}$'\nfalse = 'p <% n'\n"
    bank = Bank([write(tmp_path, text.replace("\n", "\r\n"), encoding="utf-8-sig")])
    assert bank.title("own", "en") == "Regressão"
    assert bank.statement("own", "a/true", b"").text("en") == r"n << p, $\frac{1}{2}$"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (PAIR, "`topic` is missing"),
        ("topic = 'own'", "there are no statements"),
        (OWN + "[pair", "not valid TOML"),
        (OWN.replace("[pair.", "[pairs."), "Did you mean 'pair'"),
        (OWN.replace("false.en", "fals.en"), r"\[pair.mine\].*Did you mean 'false'"),
        (OWN.replace("why.en", "why.pt-br"), "Did you mean 'pt-BR'"),
        (f"title.pt = 'Meu'\n{OWN}", "unknown language 'pt'. Did you mean 'pt-BR'"),
        (OWN.replace("'No.'", "' '"), "need some text"),
        (OWN.replace("No.", "Yes."), "the same text"),
        (OWN.replace("false.en", "false.pt-BR"), "the same languages"),
        (OWN.replace("'No.'", r'"$\frac{1}{2}$"'), "single quotes"),
        (OWN.replace("'No.'", r'"$2 \times 2$"'), "single quotes"),
        (OWN.replace("'No.'", r'"$\nu$"'), "single quotes"),
        (OWN.replace("mine", '"a/b"'), "'a/b' is not a valid name"),
        (OWN.replace("mine", "gini_two_draws"), "already used in the shipped topic 'impurity'"),
        (OWN.replace("mine", "gini_of_node"), "already used in the shipped topic 'impurity'"),
        (OWN + "[computed.c]\nclaim = 'x'\nwhy = 'y'", r"not \[computed\]"),
    ],
)
def test_a_faulty_private_file_is_named_with_the_cause(tmp_path, text, message):
    with pytest.raises(InputError, match=rf"own\.statements\.toml.*{message}"):
        Bank([write(tmp_path, text)]).topics()


def test_a_name_in_two_private_files_names_both(tmp_path):
    with pytest.raises(InputError, match=r"b\.toml.*'mine' is already used in .*a\.toml"):
        Bank([write(tmp_path, OWN, "a.toml"), write(tmp_path, OWN, "b.toml")]).topics()
