"""`gabarito validate`: items and true/false topics over many seeds, on all cores."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial

from gabarito.errors import InputError
from gabarito.exercises.standalone.values import brief, plain
from gabarito.exercises.validation import Findings, seed_number, stress
from gabarito.grader.assign.item_store import TOPIC_PREFIX, ItemStore
from gabarito.grader.course.assignment import TRUE_FALSE
from gabarito.grader.course.cores import on_all_cores
from gabarito.grader.course.course import Course
from gabarito.question_bank import Bank, draw_block, score_block
from gabarito.templates import LANGUAGES
from gabarito.templates.html import to_html


def validate(store: ItemStore, names: list[str], seeds: int) -> Iterator[Findings]:
    return on_all_cores(partial(_findings, store, seeds), names, batch=1)


def _findings(store: ItemStore, seeds: int, name: str) -> Findings:
    if not name.startswith(TOPIC_PREFIX):
        return stress(store.catalogue.get(name), seeds)
    findings = Findings(name, seeds)
    try:
        _stress_topic(store.bank, name.removeprefix(TOPIC_PREFIX), findings)
    except Exception as error:  # an author's slip is a finding
        findings.problems.append(str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}")
    return findings


def _stress_topic(bank: Bank, topic: str, findings: Findings) -> None:
    for id in bank.statement_ids(topic):
        statement = bank.statement(topic, id, seed_number(0))
        for language in LANGUAGES:
            to_html(f"{statement.text(language)}\n\n{statement.explanation(language)}")
    patterns, blocks = [], set()
    for seed in map(seed_number, range(findings.seeds)):
        statements = [bank.statement(topic, id, seed) for id in draw_block(bank, topic, seed)]
        keys = [statement.truth for statement in statements]
        if len({statement.pair for statement in statements}) < len(statements):
            raise InputError("a block holds both twins of a pair")
        if score_block(keys, keys) != 1 or score_block(keys, [None] * len(keys)) > 0:
            raise InputError("the key does not earn full marks, or a blank earns some")
        blocks.add(tuple((statement.id, brief(plain(statement.numbers))) for statement in statements))
        patterns.append(tuple(keys))
    findings.distinct = len(blocks)
    findings.commonest = Counter(patterns).most_common(1)[0][1] / len(patterns)
    findings.copied = sum(map(tuple.__eq__, patterns, patterns[1:])) / max(len(patterns) - 1, 1)


def names_to_validate(course: Course | None, store: ItemStore, asked: Sequence[str]) -> list[str]:
    """Item ids, and topics with their prefix."""
    if asked:
        return [name for each in asked for name in store.resolve(each)]
    topics, items = store.bank.topics(), store.catalogue.items()
    if not course:
        return [*(item.id for item in items), *(TOPIC_PREFIX + topic for topic in topics)]
    names = [item.id for item in items if item.private]
    names += [TOPIC_PREFIX + topic for topic in topics if store.bank.statement_ids(topic, private_only=True)]
    for assignment in map(course.assignment, course.assignment_names()):
        store.check(assignment)
        for slot in assignment.slots:
            names += [TOPIC_PREFIX + slot.settings.topic] if slot.settings.use == TRUE_FALSE else slot.uses
    return list(dict.fromkeys(names))
