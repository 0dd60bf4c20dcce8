"""The shipped tasks: each passes its own validation, accepts every valid answer and refuses near misses."""

import copy
import math
import random
from collections import Counter
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest

from gabarito.exercises.errors import read_toml
from gabarito.exercises.lookup import SHIPPED, Catalogue
from gabarito.exercises.standalone.values import close, plain
from gabarito.exercises.validation import model_function, outcomes_of, seed_number, stress
from gabarito.exercises.visible import probed

CATALOGUE = Catalogue()
IDS = [id for path in sorted((SHIPPED / "tasks").glob("*.toml")) for id in read_toml(path, dict)]
every_task = pytest.mark.parametrize("id", IDS)


def accepts(id, answer, *arguments):
    task = CATALOGUE.get(id)
    return task.agrees(plain(answer), task.expected(arguments), arguments)


def test_there_are_enough_tasks_and_no_other_item_takes_their_ids():
    assert len(IDS) >= 28
    everywhere = Counter(id for path in SHIPPED.rglob("*.toml") for id in read_toml(path, dict))
    assert [id for id in IDS if everywhere[id] > 1] == []


@every_task
def test_validation_finds_nothing(id):
    task = CATALOGUE.get(id)
    findings = stress(task, 2)
    assert (findings.problems, findings.distinct) == ([], 2)
    assert task.entry.texts.keys() >= {"en", "pt-BR"}
    assert len(task.cases(seed_number(0))) >= 30


@every_task
def test_each_mistake_costs_points_and_is_named(id):
    task = CATALOGUE.get(id)
    cases = task.cases(seed_number(2))
    certain = [(name, function) for name, function in task.wrong_solutions() if name not in task.rare]
    assert len(certain) >= 2
    for name, function in certain:
        assessment = task.assess(cases, outcomes_of(function, cases))
        assert assessment.share < 1
        assert name in assessment.mistakes


@every_task
def test_nonsense_earns_nothing_and_wrapping_an_answer_spoils_it(id):
    task = CATALOGUE.get(id)
    case = task.cases(seed_number(3))[5]
    expected = task.expected(case.arguments)
    right = plain(task.right_answer(case.arguments))
    for answer in (None, math.nan, "0", [], {}, [math.nan], [math.nan, math.nan], [right], [[[]]]):
        assert not task.agrees(answer, expected, case.arguments), answer


class Contrarian:
    """Solutions that share no code with the reference, and make every free choice at random."""

    def __init__(self, seed):
        self.random = random.Random(seed)

    def any_lowest(self, scored):
        least = min(score for score, _ in scored)
        return self.random.choice([option for score, option in scored if score < least + 1e-9])

    def cuts(self, X):
        for j, column in enumerate(X.T):
            values = sorted(set(column))
            for low, high in pairwise(values):
                yield j, low + self.random.choice([0, 0.3, 0.99]) * (high - low), column <= low

    def best_split(self, X, y):
        def cost(labels):
            return len(labels) - sum(n * n for n in Counter(labels).values()) / len(labels)

        return self.any_lowest([(cost(y[left]) + cost(y[~left]), [j, t]) for j, t, left in self.cuts(X)])

    def best_regression_split(self, X, y, smallest):
        allowed = [cut for cut in self.cuts(X) if smallest <= cut[2].sum() <= len(y) - smallest]
        return self.any_lowest([(sum(y[s].var() * s.sum() for s in (left, ~left)), (j, t)) for j, t, left in allowed])

    def best_stump(self, X, y, weights):
        cuts = list(self.cuts(X))
        if self.random.random() < 0.5:
            cuts.append((0, X[:, 0].max(), np.ones(len(y), bool)))
        return self.any_lowest(
            [(weights[np.where(left, s, -s) != y].sum(), (j, t, s)) for j, t, left in cuts for s in (-1, 1)]
        )

    def median(self, values):
        low, high = sorted(values)[(len(values) - 1) // 2], sorted(values)[len(values) // 2]
        return low + self.random.choice([0, 0.3, 1]) * (high - low) if low < high else low

    def leaf_step(self, y, f, loss):
        if loss == "log_loss":
            p = 1 / (1 + np.exp(-f))
            return (y - p).sum() / ((p * (1 - p)).sum() + 1e-9)
        return self.median(y - f) if loss == "absolute_error" else sum(y - f) / len(y)

    def huber_leaf_step(self, residuals, delta):
        grid = np.arange(residuals.min(), residuals.max() + 1e-3, 5e-4)
        slopes = np.abs((residuals - grid[:, None]).clip(-delta, delta).sum(axis=1))
        return self.random.choice(grid[slopes < slopes.min() + 1e-12])

    def predict_classes(self, tree, X):
        def predict(node, row):
            if "left" in node:
                return predict(node["right" if row[node["feature"]] > node["threshold"] else "left"], row)
            return self.any_lowest([(-count, label) for label, count in enumerate(node["counts"])])

        return pd.Series([predict(tree, row) for row in X])

    def adaboost_predict(self, stumps, alphas, X):
        def score(row):
            return sum(a * (s if row[j] <= t else -s) for (j, t, s), a in zip(stumps, alphas, strict=True))

        return tuple(self.any_lowest([(-label * score(row), label) for label in (-1.0, 1.0)]) for row in X)

    def prunings(self, node):
        """Every pruned tree, with its cost and its number of leaves. The last is the tree itself."""
        counts = node["counts"]
        found = [(sum(counts) - sum(n * n for n in counts) / sum(counts), 1, {"counts": counts, "left": None})]
        if "left" in node:
            lefts, rights = self.prunings(node["left"]), self.prunings(node["right"])
            found += [(a + b, m + n, {**node, "left": x, "right": y}) for a, m, x in lefts for b, n, y in rights]
        return found

    def prune_tree(self, tree, penalty):
        return self.any_lowest([(cost + penalty * size, pruned) for cost, size, pruned in self.prunings(tree)])

    def find_weakest_link(self, tree):
        def links(node, path):
            if "left" not in node:
                return []
            (alone, _, _), *_, (cost, size, _) = self.prunings(node)
            g = (alone - cost) / (size - 1)
            return [(g, (path, g)), *links(node["left"], path + "L"), *links(node["right"], path + "R")]

        return self.any_lowest(links(tree, ""))

    def select_penalty(self, penalties, fold_errors):
        return self.any_lowest(list(zip(sum(fold_errors), penalties, strict=True)))

    def grow_best_first(self, X, y, max_leaves):
        root = {"value": y.mean()}
        leaves = [(root, np.arange(len(y)))]
        while len(leaves) < max_leaves:
            options = [
                (sum(y[side].var() * len(side) for side in sides) - y[rows].var() * len(rows), (index, j, t, sides))
                for index, (_, rows) in enumerate(leaves)
                if len(set(y[rows])) > 1
                for j, t, left in self.cuts(X[rows])
                for sides in [(rows[left], rows[~left])]
            ]
            if not options:
                break
            index, j, t, sides = self.any_lowest(options)
            children = [{"value": y[side].mean()} for side in sides]
            leaves.pop(index)[0].update(feature=j, threshold=t, left=children[0], right=children[1])
            leaves += zip(children, sides, strict=True)
        return root

    def solution(self, task):
        """Its own version if it has one, or else the model solution on top of its versions of the prerequisites."""
        model = model_function(task)
        model.__globals__.update({id: getattr(self, id) for id in IDS if hasattr(self, id)})
        return getattr(self, task.id, model)


WITH_CHOICES = [id for id in IDS if hasattr(Contrarian, id) or id.startswith(("fit_", "grow_", "pruning_"))]


@pytest.mark.parametrize("id", WITH_CHOICES)
def test_any_way_of_breaking_ties_earns_full_marks(id):
    task = CATALOGUE.get(id)
    for seed in range(2):
        cases = task.cases(seed_number(seed))
        assessment = task.assess(cases, outcomes_of(Contrarian(seed).solution(task), cases))
        assert assessment.share == 1, task.call_text(cases[assessment.failing].arguments)


@pytest.mark.parametrize("id", WITH_CHOICES)
def test_any_way_of_breaking_ties_passes_the_visible_check(id):
    task = CATALOGUE.get(id)
    solution = Contrarian(0).solution(task)
    for arguments in task.examples():
        wanted = probed(task, task.expected(arguments), arguments)
        for _ in range(12):
            assert close(probed(task, solution(*copy.deepcopy(arguments)), arguments), wanted, task.tolerance)


LINE = np.arange(4.0)[:, None]


@pytest.mark.parametrize(
    ("answer", "right"),
    [
        ((0, 0.0), True),
        ([0, 2.99], True),
        (np.array([0, 0.5]), True),
        ((0, 1.0), False),
        ((0, 3.0), False),
        ((-1, 0.5), False),
        ((0.4, 0.5), False),
        ((0, 0.5, 0.3), False),
    ],
)
def test_a_split_is_judged_by_the_rows_that_it_sends_left(answer, right):
    assert accepts("best_split", answer, LINE, np.array([0, 1, 1, 0])) == right


def stump(threshold, left, right):
    leaves = [side if isinstance(side, dict) else {"value": side} for side in (left, right)]
    return {"feature": 0, "threshold": threshold, "left": leaves[0], "right": leaves[1]}


def test_best_first_growth_may_take_tied_leaves_in_either_order_but_no_other():
    # Both halves save 12 on their first split, and then the left one offers a split that saves 24.
    arguments = np.arange(8.0)[:, None], np.array([0.0, 6, 6, 0, 100, 104, 104, 104]), 4
    assert accepts("grow_best_first", stump(3.5, stump(0.5, 0, stump(2.5, 6, 0)), 103), *arguments)
    assert accepts("grow_best_first", stump(3.5, stump(0.5, 0, 4), stump(4.5, 100, 104)), *arguments)
    assert not accepts("grow_best_first", stump(3.5, stump(0.5, 0, 4), 103), *arguments)
    assert not accepts("grow_best_first", stump(3.5, stump(1.5, 3, 3), stump(4.5, 100, 104)), *arguments)


def test_a_pruned_tree_must_be_part_of_the_original():
    tree = {"counts": [2, 2], **stump(1.5, {"counts": [2, 0]}, {"counts": [0, 2]})}
    assert [accepts("prune_tree", tree, tree, penalty) for penalty in (1.9, 2.0, 2.1)] == [True, True, False]
    assert [accepts("prune_tree", {"counts": [2, 2]}, tree, penalty) for penalty in (1.9, 2.0)] == [False, True]
    assert not accepts("prune_tree", {**tree, "threshold": 7.0}, tree, 1.0)
    assert not accepts("prune_tree", {"counts": [4, 0]}, tree, 9.0)


def test_later_rounds_follow_the_students_own_median():
    arguments = np.array([[0.0], [0.0], [1.0], [1.0]]), np.array([0.0, 2.0, 6.0, 8.0]), 2, 0.5
    assert accepts("fit_robust_boosting", (2, [stump(0, -2, 6), stump(0, 1, 1)]), *arguments)
    assert not accepts("fit_robust_boosting", (2, [stump(0, 0, 6), stump(0, 1, 1)]), *arguments)
    assert not accepts("fit_robust_boosting", (1, [stump(0, 0, 6), stump(0, 0, 3)]), *arguments)


@pytest.mark.parametrize("id", ["grow_tree", "grow_best_first", "prune_tree"])
def test_a_returned_tree_is_drawn(id):
    task = CATALOGUE.get(id)
    arguments = task.examples()[1]
    assert "≤" in task.picture(plain(task.right_answer(arguments)), *arguments).to_svg("en")


def test_a_stump_that_takes_its_sign_from_the_majority_loses_points_for_every_student():
    task = CATALOGUE.get("best_stump")

    def by_majority(X, y, weights):
        feature, threshold, _ = task.right_answer((X, y, weights))
        return feature, threshold, 1 if y[X[:, feature] <= threshold].sum() > 0 else -1

    for student in range(30):
        cases = task.cases(b"%d" % student)
        assert task.assess(cases, outcomes_of(by_majority, cases)).share == 0
