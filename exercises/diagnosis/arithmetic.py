"""Numbers that differ from a known solution's in the same way on every case: a sign, a factor, a shift, rounding."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from statistics import median
from typing import Any

import numpy as np

from gabarito.exercises.diagnosis.data import is_number, numbers_in, with_numbers
from gabarito.exercises.diagnosis.evidence import Evidence
from gabarito.exercises.expected import Accepts, admits, example_of, examples_of
from gabarito.exercises.standalone.values import close, plain
from gabarito.exercises.tasks import Function

_FACTORS = {
    1: None,
    1 / math.log(2): "logarithm_in_base_2",
    1 / math.log(10): "logarithm_in_base_10",
    100: "percentage",
    2: "constant_factor",
    1 / 2: "constant_factor",
}
_BY_LENGTH = {0: [], 1: ["times_length"], -1: ["divided_by_length"]}
_FEWEST_VALUES = 4  # With fewer distinct numbers than this, some factor or shift would fit by chance.
_LARGEST_FACTOR = 1e9
_MOST_PLACES = 6
_NEARLY = 0.005  # the relative error of a result that is only imprecise


@dataclass(frozen=True)
class Distortion:
    """The student's number is `factor * length ** power * expected + shift`, give or take a margin."""

    names: list[str] = field(default_factory=list)
    factors: dict[str, float] = field(default_factory=dict)  # by general mistake
    power: int = 0
    shift: float = 0.0
    margin: float = 0.0
    relative_margin: float = 0.0
    negated: bool = False

    def gives(self, evidence: Evidence, solution: Function, index: int, value: Any) -> bool:
        """Whether `solution`, so distorted, could have given `value` on a case."""
        scale = math.prod(self.factors.values()) * (-1 if self.negated else 1)
        if self.power:
            scale *= _length(evidence, index) ** self.power
        is_changed = scale != 1 or self.shift
        undone = with_numbers(value, lambda number: (number - self.shift) / scale) if is_changed else value

        def is_within(got: float, target: float) -> bool:
            return abs(got - target) < max(self.margin / abs(scale), self.relative_margin * abs(target))

        def near(got: Any, target: Any) -> bool:
            if is_number(got) and is_number(target):  # This is the usual case, and much quicker.
                return is_within(got, target)
            target = plain(target)
            return all(map(is_within, numbers_in(got), numbers_in(target))) and close(_zeroed(got), _zeroed(target), 0)

        if evidence.gives(solution, index, undone):
            return True
        return self.margin > 0 and admits(evidence.expected(solution, index), undone, near)


class Numbers:
    """The numbers in a student's results."""

    def __init__(self, evidence: Evidence, values: Sequence[Any]) -> None:
        self._evidence = evidence
        found = {index: numbers_in(values[index]) for index in evidence.usable}
        self._all = [number for numbers in found.values() for number in numbers]
        # The largest wrong number is the one that rounding disturbs least, so factors are measured on it.
        wrong = [(abs(n), i, place) for i in evidence.wrong for place, n in enumerate(found.get(i, []))]
        _, self._index, self._place = max(wrong, default=(0, -1, 0))
        self._largest = found[self._index][self._place] if wrong else 0.0
        self._lengths_vary = len({_length(evidence, index) for index in evidence.usable}) > 1
        self._varied = len(set(self._all)) >= _FEWEST_VALUES
        self._precisions = list(self._lost_precision()) if self._varied else []

    def distortions(self, solution: Function) -> Iterator[Distortion]:
        """The distortions of `solution` that are worth trying on all the cases."""
        key = self._evidence.keys[self._index]
        # The numbers of an accepted tuple or dict, such as a split or a tree, are not quantities.
        if self._index < 0 or (isinstance(key, Accepts) and isinstance(example_of(key), tuple | dict)):
            return
        yield from self._precisions
        yield Distortion(["complement"], shift=1, negated=True)
        examples = examples_of(self._evidence.expected(solution, self._index))
        targets = (each for example in examples for each in numbers_in(plain(example))[self._place : self._place + 1])
        # A shift measured from NaN would turn every result into NaN, and so fit a solution that fails.
        for target in dict.fromkeys(filter(math.isfinite, targets)):
            if self._varied:
                shift = self._largest - target
                yield Distortion(["off_by_one" if math.isclose(abs(shift), 1) else "constant_shift"], shift=shift)
            if target and 1 / _LARGEST_FACTOR < abs(ratio := self._largest / target) < _LARGEST_FACTOR:
                yield from self._scalings(ratio)

    def _scalings(self, ratio: float) -> Iterator[Distortion]:
        length = _length(self._evidence, self._index)
        for power in _BY_LENGTH if self._varied and self._lengths_vary else [0]:
            factor, names = ratio / length**power, _BY_LENGTH[power]
            usual = min(_FACTORS, key=lambda usual: abs(usual - abs(factor)))
            factors = {
                name: size
                for name, size in (("wrong_sign", -1 if factor < 0 else 1), (_FACTORS[usual], usual))
                if name and size != 1
            }
            if (factors or names) and math.isclose(abs(factor), usual, rel_tol=0.1):
                for precision in [Distortion(), *self._precisions]:
                    yield replace(precision, names=names + precision.names, factors=factors, power=power)
            if self._varied and not math.isclose(abs(factor), usual, rel_tol=_NEARLY / 100):
                yield Distortion(names, {"constant_factor" if factor > 0 else "negative_factor": factor}, power)

    def _lost_precision(self) -> Iterator[Distortion]:
        for places in range(_MOST_PLACES + 1):
            if all(math.isclose(number, round(number, places), rel_tol=1e-14) for number in self._all):
                # A margin of just under one unit covers cutting digits off, as well as rounding.
                yield Distortion(["rounded" if places else "whole_numbers"], margin=0.999999 * 10**-places)
                break
        yield Distortion(["imprecise"], margin=_NEARLY * median(map(abs, self._all)), relative_margin=_NEARLY)


def _length(evidence: Evidence, index: int) -> int:
    """The length of a case's first array or list, which is usually its number of examples."""
    arguments = evidence.cases[index].arguments
    sequences = (each for each in arguments if isinstance(each, list) or (isinstance(each, np.ndarray) and each.ndim))
    return len(next(sequences, "")) or 1


def _zeroed(value: Any) -> Any:
    return with_numbers(value, lambda _: 0)
