"""Measures what a student who knows nothing could gain from the true/false bank. Exits with 1 if a limit is passed.

Run: python benchmarks/bank_fairness.py
"""

import re
import sys
from collections import Counter
from collections.abc import Sequence

import numpy as np
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GroupKFold, cross_val_score
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeClassifier

from gabarito.question_bank import BLOCK_SIZE, Bank, Statement, draw_block
from gabarito.question_bank.practice_bank import PREFIX, PracticeBank
from gabarito.templates import LANGUAGES

BLOCKS = 20_000
VARIANTS = 200  # of each side of a computed statement
PATTERN_LIMIT = 0.07
GUESS_LIMIT = 0.60
CUES = {
    "en": {
        "absolutes": r"always|never|necessarily|must|cannot|certain|whatever|whichever",
        "hedges": r"can|may|could|sometimes",
        "negations": r"not|no|never|neither|cannot",
    },
    "pt-BR": {
        "absolutes": r"(?<!nem )sempre|nunca|jamais|necessariamente|t[eê]m de|não podem?|certeza|qualquer que",
        "hedges": r"(?<!não )podem?|às vezes",
        "negations": r"não|nem|nunca|jamais|nenhuma?",
    },
}

Figure = tuple[str, float, float]  # what was measured, the share found, and its limit


def either_way(accuracy: float) -> float:
    """A rule that is usually wrong is as useful as one that is usually right."""
    return max(accuracy, 1 - accuracy)


def block_figures(bank: Bank) -> list[Figure]:
    topics = bank.topics()
    blocks = [draw_block(bank, topics[n % len(topics)], str(n).encode()) for n in range(BLOCKS)]
    keys = np.array([[id.endswith("/true") for id in block] for block in blocks])
    [(_, wins)] = Counter(map(tuple, keys)).most_common(1)
    by_position = max(either_way(keys[:, position].mean()) for position in range(BLOCK_SIZE))
    return [
        (f"best fixed pattern over {BLOCKS} blocks (chance: 6.25%)", wins / BLOCKS, PATTERN_LIMIT),
        ("best guess from the position", by_position, GUESS_LIMIT),
    ]


def wording_figures(statements: Sequence[Statement], language: str) -> list[Figure]:
    texts = [statement.text(language) for statement in statements]
    keys = np.array([statement.truth for statement in statements])
    pairs = [statement.pair for statement in statements]

    def accuracy(model: object, features: object) -> float:
        # Twins share a fold, so a statement is never judged by a model that saw its twin.
        return either_way(cross_val_score(model, features, keys, groups=pairs, cv=GroupKFold(10)).mean())

    figures = {
        f"bag of {terms}, {name}": accuracy(make_pipeline(CountVectorizer(ngram_range=(1, longest)), model), texts)
        for terms, longest in (("words", 1), ("words and word pairs", 2))
        for name, model in (("logistic regression", LogisticRegression()), ("naive Bayes", MultinomialNB()))
    }
    lengths = np.array([len(text) for text in texts])
    figures["length"] = accuracy(DecisionTreeClassifier(max_depth=1), lengths[:, None])
    figures["the longer of two twins"] = either_way((np.sign(lengths[keys] - lengths[~keys]).mean() + 1) / 2)
    for name, pattern in CUES[language].items():
        cued = [bool(re.search(rf"\b(?:{pattern})\b", text, re.IGNORECASE)) for text in texts]
        figures[f"one answer for the {sum(cued)} statements with {name}"] = either_way(keys[cued].mean())
    return [(f"{language}: {name}", share, GUESS_LIMIT) for name, share in figures.items()]


def bound_figure(bank: Bank) -> Figure:
    """How well "greater than b" is judged from b alone, by someone who has seen many variants with their keys."""
    accuracies = []
    for topic in bank.topics():
        for name in bank.generators(topic):
            variants = [
                bank.statement(topic, f"{name}/{side}", f"{side}{n}".encode())
                for n in range(VARIANTS)
                for side in ("true", "false")
            ]
            if "bound" in variants[0].numbers:
                bounds, keys = [[each.numbers["bound"]] for each in variants], [each.truth for each in variants]
                accuracies.append(cross_val_score(DecisionTreeClassifier(max_depth=1), bounds, keys).mean())
    name = f"computed: the bound alone, mean of {len(accuracies)} (worst: {max(accuracies):.0%})"
    return name, float(np.mean(accuracies)), GUESS_LIMIT


def practice_statements() -> list[Statement]:
    bank = PracticeBank()
    ids = [(topic, id) for topic in bank.topics() for id in bank.statement_ids(topic)]
    return [bank.statement(topic, id, b"") for topic, id in ids if id.startswith(PREFIX)]


def main() -> int:
    bank = Bank()
    statements = [bank.statement(topic, id, b"") for topic in bank.topics() for id in bank.statement_ids(topic)]
    # The two sides of a computed statement share their wording, and would only pull the figures towards 50%.
    fixed = [statement for statement in statements if not statement.computed]
    print(f"{len(bank.topics())} topics, {len(fixed)} fixed statements, {(len(statements) - len(fixed)) // 2} computed")
    figures = block_figures(bank)
    practice = practice_statements()
    print(f"{len(practice)} more statements only for practice")
    for language in LANGUAGES:
        figures += wording_figures(fixed, language)
        figures += [(f"practice, {name}", share, limit) for name, share, limit in wording_figures(practice, language)]
    figures.append(bound_figure(bank))
    for name, share, limit in figures:
        print(f"{name:<72} {share:6.1%}  {'within' if share < limit else 'OVER'} {limit:.0%}")
    return int(any(share >= limit for _, share, limit in figures))


if __name__ == "__main__":
    sys.exit(main())
