"""The order in which a question's answers are marked: identical ones together, and similar ones side by side."""

import hashlib
import re
import zlib
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import msgspec
import numpy as np

from gabarito.grader.desk.marking.board import Answer, Board
from gabarito.grader.desk.marking.shown import raw_cells

BLANK = "blank"
MOST_TOGETHER = 200  # identical answers on one screen
_BUCKETS = 512  # Words are hashed into this many, which keeps a large class's table small.
_CHAIN = 3000  # answers that are compared with each other at once


@dataclass
class Order:
    edition: int  # of the board
    places: dict[str, int]  # by handle, in order
    twins: dict[str, list[str]]  # for each handle, all that a marker would see as the same, itself among them


class Orderer:
    """For one question. It opens a notebook only when that has changed."""

    def __init__(self, board: Board, question: str) -> None:
        self._board, self._question = board, question
        self._order = Order(-1, {}, {})
        self._read: dict[tuple[str, str], tuple[str, str]] = {}  # a digest and the text, by handle and inputs
        self._asked: dict[str, str] = {}

    def order(self) -> Order:
        if self._order.edition != (edition := self._board.edition):
            # A handle is a keyed digest, so sorting by it shuffles the class.
            answers = [answer for _, answer in sorted(self._board.answers(self._question).items())]
            piles = self._identical(answers)
            texts = [self.reading(pile[0])[1] for pile in piles]
            chains = (
                [start + index for index in by_likeness(texts[start : start + _CHAIN])]
                for start in range(0, len(texts), _CHAIN)
            )
            ordered = [[each.handle for each in piles[index]] for chain in chains for index in chain]
            screens = (pile[i : i + MOST_TOGETHER] for pile in ordered for i in range(0, len(pile), MOST_TOGETHER))
            twins = {handle: screen for screen in screens for handle in screen}
            self._order = Order(edition, {handle: place for place, handle in enumerate(twins)}, twins)
        return self._order

    def reading(self, answer: Answer) -> tuple[str, str]:
        """A digest of all that the marker sees of an answer, and its text."""
        if (key := (answer.handle, answer.result.inputs + answer.result.engine)) not in self._read:
            answers, judged = answer.answers(), answer.item.result
            if judged.verdict == "blank" and answer.result.readable and not answers.on_paper and not judged.notices:
                digest = f"{BLANK} {judged.score}"
            elif answers.on_paper or judged.verdict == "grader_fault":
                digest = answer.handle  # We cannot tell what it says.
            else:
                # A hand-written notebook's cell may print something else because of the cells above it.
                outputs = (
                    [cell.get("outputs") for cell in raw_cells(answers, judged)] if judged.id != judged.name else []
                )
                seen = [
                    answers.digest(judged.id),
                    judged.score,
                    judged.verdict,
                    judged.notices,
                    _without_counts(outputs),
                ]
                digest = hashlib.sha256(msgspec.json.encode(seen)).hexdigest()
            self._read[key] = digest, answers.text(judged.id)[:5000]
        return self._read[key]

    def _identical(self, answers: list[Answer]) -> list[list[Answer]]:
        by_answer, piles = defaultdict(list), defaultdict(list)
        for each in answers:
            by_answer[self.reading(each)[0]].append(each)
        for digest, same in by_answer.items():
            for each in same:
                # The same number is right for one student and wrong for the next.
                piles[digest, self._question_of(each) if same[1:] and not digest.startswith(BLANK) else ""].append(each)
        return list(piles.values())

    def _question_of(self, answer: Answer) -> str:
        """A digest of what its student was asked."""
        if (key := answer.result.variant_of) not in self._asked:
            asked = self._board.offered.sheets.one(key, answer.item.result.id)
            texts = asked and [asked.statement(), asked.solution_for_marker(), asked.key(), asked.fault]
            fields = asked and [each.question for each in asked.fields()]
            self._asked[key] = hashlib.sha256(msgspec.json.encode([texts, fields])).hexdigest()
        return self._asked[key]


def _without_counts(outputs: list[list[dict[str, object]] | None]) -> list[object]:
    return [[output | {"execution_count": 0} for output in cell or ()] for cell in outputs]


def by_likeness(texts: Sequence[str]) -> list[int]:
    """Starts from the first text, and goes each time to the most alike of those that are left."""
    words = np.zeros((len(texts), _BUCKETS), np.float32)
    for row, text in zip(words, texts, strict=True):
        row[[zlib.crc32(word.encode()) % _BUCKETS for word in set(re.findall(r"\w+", text.casefold()))]] = 1
    words *= np.log((len(texts) + 1) / (words.sum(axis=0) + 0.5))  # A word that everybody uses says little.
    words /= np.maximum(np.linalg.norm(words, axis=1, keepdims=True), 1e-9)
    likeness, used, chain = words @ words.T, np.zeros(len(texts), np.float32), [0]
    for _ in texts[1:]:
        used[chain[-1]] = -np.inf
        chain.append(int(np.argmax(likeness[chain[-1]] + used)))
    return chain
